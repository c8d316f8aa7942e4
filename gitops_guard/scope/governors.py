"""What governs a resource: its autoscaler, its ConfigMaps, the parent that deploys it, and the files behind those."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from ..kube.authority import is_parent
from ..kube.configmaps import mounted_keys
from ..kube.env import resolve_env
from ..kube.workloads import AUTOSCALERS, autoscalers, containers, is_workload, rollouts
from ..model.documents import Doc
from ..policy.rules import ListRule
from ..values.data import Path, map_at, shared_length
from ..workspace.inventory import Match
from .builds import Builds, in_state, is_chart

if TYPE_CHECKING:
    from ..render.nodes import Node


class Tie(Enum):
    """Why a document is on the page."""

    NAMED = auto()
    BESIDE = auto()  # it is deployed with the named resource: an autoscaler, a Rollout or a ConfigMap
    ABOVE = auto()  # it decides a build: a parent, or its source, values or variables
    INPUT = auto()  # a build reads it from a file


class Subject(NamedTuple):
    match: Match
    named: Match  # the resource that it governs
    tie: Tie = Tie.NAMED
    parts: frozenset[Path] | None = None  # of a ConfigMap, the keys that the named resource reads
    rendered: Match | None = None  # what a manifest or a patch becomes

    def is_selected_by(self, rule: ListRule) -> bool:
        """A rule with no `file` judges what an input renders to, and never the input itself."""
        if self.tie is Tie.INPUT and not rule.selector.file:
            return False
        return rule.selector.matches(self.match.doc, self.match.diff.environment)

    def holds(self, path: Path) -> bool:
        return self.parts is None or not path or path[:2] in self.parts


def with_governors(named: list[Match], builds: Builds) -> list[Subject]:
    """The named resources come first. A document that governs several of them is listed once, with the keys of all."""
    found = {match: Subject(match, match) for match in named}
    for subject in (subject for match in named for subject in _governors(match, builds)):
        known = found.setdefault(subject.match, subject)
        if known.parts is not None:
            found[subject.match] = known._replace(parts=subject.parts and known.parts | subject.parts)
    return list(found.values())


def deciding_autoscalers(match: Match) -> list[Doc]:
    """Those that overwrite the workload's `spec.replicas`."""
    return autoscalers(match.diff.after, match.doc, AUTOSCALERS) if is_workload(match.doc) else []


def config_keys(match: Match) -> dict[Doc, set[Path]]:
    """The keys that a workload reads of each ConfigMap. One that a later variable overrides is not read."""
    state, workload = match.diff.after, match.doc
    keys: dict[Doc, set[Path]] = {}
    for path, container in containers(workload):
        for setting in resolve_env(state, workload, path, container, bool).settings.values():
            if setting.place.doc.kind == "ConfigMap":
                keys.setdefault(setting.place.doc, set()).add(setting.place.path)
    for name, key in mounted_keys(workload):
        for config in state.around(workload, "ConfigMap", name):
            held = ((section, each) for section in ("data", "binaryData") for each in map_at(config.body, section))
            keys.setdefault(config, set()).update(path for path in held if key in (None, path[1]))
    return keys


def _governors(named: Match, builds: Builds) -> Iterator[Subject]:
    deployed = [Subject(named, named), *_beside(named)]
    above = [found for subject in deployed for found in _above(subject, builds)]
    yield from (*deployed, *above)
    for subject in (*deployed, *above):
        yield from _inputs(subject, builds)


def _beside(named: Match) -> Iterator[Subject]:
    if not is_workload(named.doc):
        return
    runners = [Match(named.diff, rollout) for rollout in rollouts(named.diff.after, named.doc)]
    scalers = [Match(named.diff, scaler) for runner in (named, *runners) for scaler in deciding_autoscalers(runner)]
    yield from (Subject(match, named, Tie.BESIDE) for match in (*runners, *scalers))
    for config, keys in config_keys(named).items():
        yield Subject(Match(named.diff, config), named, Tie.BESIDE, frozenset(keys))


def _above(subject: Subject, builds: Builds) -> Iterator[Subject]:
    """The parents up to the first Kustomization or Application. Those further up deploy much else, and are left out."""
    match: Match | None = subject.match
    if is_parent(subject.match.doc):
        for asked_for in builds.asked_for_by(subject.match):
            yield from _read_by(asked_for, subject.named)
    while match and (node := builds.yielding(match)) and node.named_by:
        is_generated = node.named_by.kind in ("ApplicationSet", "ResourceSet")
        if match.doc.kind in ("Kustomization", "Application") and not is_generated:
            return
        yield from _read_by(node, subject.named)
        match = builds.parent_of(match)


def _read_by(node: Node, named: Match) -> Iterator[Subject]:
    for doc in node.reads:
        if doc.kind == "Secret" or not (match := in_state(named, doc)):
            continue
        if doc.kind == "ConfigMap" and node.named_by and node.named_by.kind == "Kustomization":
            # A cluster's variables serve all its applications.
            text = "\n".join(node.texts)
            if used := frozenset[Path](("data", key) for key in map_at(doc.body, "data") if "${" + key in text):
                yield Subject(match, named, Tie.ABOVE, used)
        elif doc is node.named_by or not _is_this_repository(doc, node):
            yield Subject(match, named, Tie.ABOVE)


def _is_this_repository(doc: Doc, node: Node) -> bool:
    """The source that a parent gets the repository's own files from says nothing about one workload."""
    return doc.kind in ("GitRepository", "OCIRepository", "FluxInstance") and bool(node.inputs.paths)


def _inputs(subject: Subject, builds: Builds) -> Iterator[Subject]:
    """The documents that a rule with `file` may select: manifests, patches, kustomizations, values and templates."""
    policy, diff = builds.workspace.policy, subject.match.diff
    node = builds.yielding(subject.match)
    if not node or not any(rule.selector.file for rule in (*policy.permits, *policy.forbids)):
        return
    manifests = builds.manifests_of(subject.match)
    for manifest in manifests:
        yield Subject(Match(diff, manifest), subject.named, Tie.INPUT, subject.parts, subject.match)
    if subject.tie is not Tie.ABOVE or subject.match.doc.kind == "HelmRelease":
        # A build may have hundreds of kustomizations, and a brief page names only the first few.
        files = sorted(builds.files_of(node), key=lambda file: -_nearness(file, manifests))
        for doc in builds.workspace.read(files):
            if is_chart(node) or not doc.identity:
                yield Subject(Match(diff, doc), subject.named, Tie.INPUT)


def _nearness(file: str, manifests: list[Doc]) -> int:
    """How many folders the file has in common with the nearest manifest."""
    return max((shared_length(file.split("/"), (doc.file or "").split("/")) for doc in manifests), default=0)
