"""Works out what a cluster must hold once a change has arrived, and which parts of the change it cannot show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..kube.workloads import REPLICAS, autoscalers
from ..model.changes import Change
from ..model.comparisons import EnvironmentDiff
from ..model.documents import PLAIN, Doc, Place, identity_of
from ..values.data import ABSENT, Path, children, leaves, map_at, opened, slot_of, value_at
from ..values.fields import path_text, short_text

_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")
_SERVERS_OWN = ("creationTimestamp", "generation", "managedFields", "name", "namespace", "resourceVersion", "uid")


@dataclass(eq=False, frozen=True, slots=True)
class Expectation:
    """A value that the cluster must hold. With no path, the object must exist, or be gone if `new` is ABSENT."""

    change: Change
    doc: Doc  # as deployed, with generators' hashes in the names
    path: Path = ()
    old: Any = ABSENT
    new: Any = ABSENT

    @property
    def is_deletion(self) -> bool:
        return not self.path and self.new is ABSENT

    @property
    def label(self) -> str:
        return f"{short_text(self.path)} of {self.doc.label}" if self.path else self.doc.label


@dataclass(frozen=True, slots=True)
class Unverifiable:
    change: Change
    label: str
    reason: str
    cure: str = "check it by other means"


@dataclass(slots=True)
class VerifyPlan:
    expectations: list[Expectation] = field(default_factory=list)
    unverifiable: list[Unverifiable] = field(default_factory=list)
    diffs: list[EnvironmentDiff] = field(default_factory=list)  # the diffs that the expectations come from


def as_deployed(doc: Doc) -> Doc:
    return doc if doc.deployed is ABSENT else replace(doc, body=doc.deployed, identity=identity_of(doc.deployed))


def plan_of(diffs: Sequence[EnvironmentDiff], namespace: str, with_outside_files: bool) -> VerifyPlan:
    """Returns what to verify for these diffs. `namespace` is the default for resources that name none."""
    plan = VerifyPlan()
    for diff in diffs:
        known = len(plan.expectations)
        created = {change.doc for change in diff.changes if change.operation == "create"}
        deployed = {change.doc: as_deployed(change.doc) for change in diff.changes}
        for change in diff.changes:
            # The creation of a second copy already covers its differences from the first.
            if change.operation == "change" and change.doc in created:
                continue
            if hidden := _why_hidden(change, diff, namespace, with_outside_files):
                plan.unverifiable.append(Unverifiable(change, change.doc.label, *hidden))
                continue
            for expectation in _expectations(change, deployed[change.doc]):
                if reason := _why_value_hidden(expectation, diff):
                    plan.unverifiable.append(Unverifiable(change, expectation.label, reason))
                else:
                    plan.expectations.append(expectation)
        plan.expectations += _new_hashes(diff, deployed)
        plan.diffs += [diff] if len(plan.expectations) > known else []
    return plan


def _why_hidden(
    change: Change, diff: EnvironmentDiff, namespace: str, with_outside_files: bool
) -> tuple[str, ...] | None:
    doc = change.doc
    if diff.is_outside_environments and not diff.after.owns(doc):
        return ("it is an input of a build, so only its effects are verified",)
    if not doc.identity or doc.syntax == PLAIN:
        return "it is not a Kubernetes resource", "if it is an input of Helm or kustomize, declare `environments`"
    if not doc.is_for_a_cluster:
        return "it is not a Kubernetes resource", "check it with Terraform's own plan"
    if diff.is_outside_environments and not with_outside_files:
        return "it lies outside the environments that are named", "verify it without --environment"
    if change.operation == "move":
        return ("a move to another file alters no value",)
    if "${" in doc.name + doc.namespace or doc.name.endswith("-*") or doc.has_generated_name:
        return ("its name is only known when it is deployed",)
    annotations = map_at(doc.body, "metadata", "annotations")
    if any(key in annotations for key in _HOOKS) or annotations.get("config.kubernetes.io/local-config") == "true":
        return ("it is a hook or local configuration, which does not stay in the cluster",)
    if doc.kind == "Secret" and "sops" in doc.body:
        return ("it is encrypted with SOPS",)
    if change.operation == "delete":
        others = [other for other in diff.after.named(doc.kind, doc.name) if other.identity]
        address = (doc.identity.group, doc.namespace or namespace)
        if any(other.identity and (other.identity.group, other.namespace or namespace) == address for other in others):
            return "another document still declares it", "if that is a patch or a base, declare `environments`"
    return None


def _why_value_hidden(expectation: Expectation, diff: EnvironmentDiff) -> str | None:
    path, new = expectation.path, expectation.new
    if not path:
        return None
    if path[0] == "sops" or (isinstance(new, str) and new.startswith("ENC[")):
        return "it is encrypted with SOPS"
    if path[0] in ("apiVersion", "status") or (path[0] == "metadata" and path[-1] in _SERVERS_OWN and len(path) == 2):
        return "the server does not keep it as it is sent"
    if "${" in path_text(path) or path[-1] == "$patch":
        return "the path of the field is only known when it is deployed"
    if path == REPLICAS and new is ABSENT and autoscalers(diff.after, expectation.change.doc):
        return "it is left to an autoscaler, which may keep the old number"
    return None


def _expectations(change: Change, doc: Doc) -> Iterator[Expectation]:
    if change.operation == "delete":
        yield Expectation(change, doc)
    elif change.operation == "create":
        yield Expectation(change, doc, new=doc.body)
        metadata = {key: value for key, value in doc.body["metadata"].items() if key not in _SERVERS_OWN}
        sent = {key: value for key, value in doc.body.items() if key not in ("apiVersion", "kind", "status", "sops")}
        for path, value in leaves(sent | {"metadata": metadata}):
            if path != ("metadata",):
                yield Expectation(change, doc, path, new=value)
    # A scalar that is replaced by a map or a list is not expected to be gone. The new fields are checked instead.
    elif change.new is not ABSENT or change.kept != len(change.path):
        assert change.before and change.after
        path, old = _with_hashes(change.before, change.path, change.old)
        path, new = (path, ABSENT) if change.new is ABSENT else _with_hashes(change.after, change.path, change.new)
        yield Expectation(change, doc, path, old, new)


def _with_hashes(doc: Doc, path: Path, value: Any) -> tuple[Path, Any]:
    """Returns the path and its value as they are deployed, with the generators' hashes in names."""
    if doc.deployed is ABSENT or value_at(doc.body, path) != value:
        return path, value
    plain, deployed, steps = doc.body, doc.deployed, []
    for step in path:
        plain, deployed = opened(plain), opened(deployed)
        if (slot := slot_of(plain, step)) is ABSENT:
            return path, value
        steps.append(list(children(deployed))[slot][0] if type(plain) is list else step)
        plain, deployed = plain[slot], deployed[slot]
    return tuple(steps), deployed


def _new_hashes(diff: EnvironmentDiff, deployed: dict[Doc, Doc]) -> Iterator[Expectation]:
    """Yields expectations that readers use the new name of a generated ConfigMap or Secret, which has a new hash."""
    renamed = {
        deployed[change.doc].name: change
        for change in diff.changes
        if change.operation == "change" and deployed[change.doc].name != change.doc.name
    }
    for doc in diff.after.candidates(None, ()) if renamed else ():
        if doc.deployed is ABSENT or doc.kind in ("ConfigMap", "Secret") or not doc.identity:
            continue
        reader = as_deployed(doc)
        for path, value in leaves(reader.body):
            if isinstance(value, str) and value in renamed:
                yield Expectation(renamed[value], reader, path, new=value)


def place_of(expectation: Expectation) -> Place | None:
    """Returns the place that a finding points to, or None if that is the change's own place."""
    change = expectation.change
    is_own = change.operation != "create" and expectation.doc.kind == change.doc.kind
    return None if is_own else Place(expectation.doc, expectation.path)
