"""Suggests a permit for each `unlisted` finding. The findings of one edit in several environments share a permit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.changes import Change
from ...model.findings import Finding, FindingKind
from ...model.reach import NO_DOWNLOADS
from ...model.states import State
from ...policy.rules import Policy
from ...values.data import text_of
from ...values.fields import short_text
from ..changes.created import places_out_of_bounds
from ..changes.permits import PermitList
from .environment_rules import EnvironmentRules
from .suggested_rules import rule_for_all

_MOST_LOOKED_UP = 20


class RulesToAskFor(NamedTuple):
    own: str
    shared: str = ""  # one permit that covers this edit and the same edit to other resources


def suggest_rules(
    findings: Sequence[Finding], environments: list[EnvironmentRules], policy: Policy, secret_files: Collection[str]
) -> dict[Finding, RulesToAskFor]:
    of_one_edit: dict[Hashable, list[Finding]] = defaultdict(list)
    repeats: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.kind is FindingKind.UNLISTED and not finding.has_no_effect and (change := finding.change):
            source = change.written
            what = change.operation, change.doc.kind, change.path, source.doc.file, source.doc.address, source.path
            of_one_edit[what, None if finding.environment else finding].append(finding)
            repeats[change.operation, short_text(change.path), text_of(change.old), text_of(change.new)].append(finding)

    taken_ids = Counter(rule.id for rule in policy.rules)
    bases = {rules.diff.environment: rules.diff.before for rules in environments}
    permit_lists = {rules.diff.environment: rules.permit_list for rules in environments}
    suggested: dict[Finding, RulesToAskFor] = {}
    for index, group in enumerate(of_one_edit.values()):
        changes = _changes(group, permit_lists)
        first = changes[0]
        # Looking for a resource of the same name costs a search or more builds. Naming the namespace is never wrong.
        needs_namespace = index >= _MOST_LOOKED_UP or bool(first.parents) or _has_namesake(first, bases)
        if written := _written_edit(group, changes):
            rule = rule_for_all(written, taken_ids, secret_files, by_file=True)
        else:
            effects = [effect for finding in group for effect in finding.refused_effects]
            rule = rule_for_all(changes, taken_ids, secret_files, needs_namespace, effects=effects)
        suggested |= dict.fromkeys(group, RulesToAskFor(rule))
    for group in repeats.values():
        changes = _changes(group, permit_lists)
        if len({suggested[finding].own for finding in group}) > 1 and all(change.doc.resource for change in changes):
            shared = rule_for_all(changes, Counter(rule.id for rule in policy.rules), secret_files)
            suggested |= {finding: suggested[finding]._replace(shared=shared) for finding in group}
    return suggested


def _has_namesake(change: Change, bases: dict[str | None, State]) -> bool:
    doc = change.doc
    others = bases[change.environment].limited_to(NO_DOWNLOADS).named(doc.kind, doc.name) if doc.identity else ()
    return any(other.namespace != doc.namespace for other in others)


def _changes(findings: list[Finding], permit_lists: dict[str | None, PermitList | None]) -> list[Change]:
    """Returns all the changes that the suggested permit must cover."""
    refused = dict.fromkeys(change for finding in findings for change in finding.changes)
    creations = (change for change in refused if change.operation == "create")
    values = (
        value for change in creations for value in _values_out_of_bounds(change, permit_lists[change.environment])
    )
    return [*refused, *values]


def _values_out_of_bounds(creation: Change, permit_list: PermitList | None) -> list[Change]:
    """Returns a change for each created value that is out of bounds.

    A permit to create does not lift any bound, so the suggested permit must cover these values too.
    """
    places = places_out_of_bounds(creation, permit_list) if permit_list else []
    # The suggested permit has no bound, so only the paths matter.
    return [replace(creation, operation="change", path=place.path, new=None) for place in places]


def _written_edit(findings: list[Finding], changes: list[Change]) -> list[Change]:
    """Returns the edit as it is written, if the suggested permit should name it and not its effects.

    Under Flux and Argo CD, one permit for an edit is narrower than one permit for effects of several shapes.
    """
    shapes = {(change.operation, change.path) for change in changes}
    if len(shapes) < 2 or not all(finding.written_edit for finding in findings):
        return []
    return [replace(change, environment=finding.environment) for finding in findings for change in finding.written_edit]
