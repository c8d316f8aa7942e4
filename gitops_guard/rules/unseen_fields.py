"""Reports changes to those fields of Flux and Argo CD objects whose effect the guard does not work out."""

from collections.abc import Hashable, Iterator

from ..kube.argocd_fields import ARGOCD_SPECS
from ..kube.controllers import is_kind
from ..kube.flux_fields import FLUX_SPECS, OPERATOR_SPECS
from ..kube.spec_fields import Fields, UnseenField, unseen_fields
from ..model.changes import Change
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.findings import Finding, FindingKind
from ..policy.rules import ArgoCD, Flux, Policy
from ..values.fields import path_text

_SPECS = FLUX_SPECS | OPERATOR_SPECS | ARGOCD_SPECS


def changes_to_unseen_fields(policy: Policy, comparison: Comparison) -> Iterator[Finding]:
    """Yields one finding for each field. A change that is already unseen for another reason gets no second finding."""
    reported = {spot.change for spot in comparison.unseen}
    for diff in comparison.environments:
        environment = policy.environments.get(diff.environment or "")
        if environment and any(isinstance(source, Flux | ArgoCD) for source in environment.builds):
            yield from (finding for finding in _findings(diff) if finding.change not in reported)


def _findings(diff: EnvironmentDiff) -> Iterator[Finding]:
    found: dict[Hashable, tuple[Change, UnseenField]] = {}
    for change in diff.changes:
        if change.doc.is_rendered and is_kind(change.doc, *_SPECS):
            for field in _fields_of(change):
                found.setdefault((change.doc.key, field.path), (change, field))
    # A field in an ApplicationSet's template appears again in each Application, so only the set is reported.
    sets = {change.doc.key for change, _ in found.values() if change.doc.kind == "ApplicationSet"}
    for subject, (change, field) in found.items():
        if not (change.parents and change.parents[-1].key in sets):
            problem, cure = _words_for(change, field)
            yield Finding(
                FindingKind.UNSEEN, problem, cure, environment=diff.environment, change=change, subject=subject
            )


def _fields_of(change: Change) -> Iterator[UnseenField]:
    table: Fields = {"spec": _SPECS[change.doc.kind]}
    if change.operation != "change":
        yield from unseen_fields(table, ("spec",), change.doc.body.get("spec"))
    elif change.path[:1] == ("spec",):
        yield from unseen_fields(table, change.path, change.old)
        yield from unseen_fields(table, change.path, change.new)


def _words_for(change: Change, field: UnseenField) -> tuple[str, str]:
    name = path_text(field.path)
    unseen = f"what this does to {change.doc.label} is not seen"
    if field.effect:
        return f"{unseen}: {name} {field.effect}", f"leave {name} as it was, or have a person review the change"
    cure = "check its spelling and its indentation; if the controller has such a field, have a person review the change"
    return f"{unseen}: the guard does not know the field {name}", cure
