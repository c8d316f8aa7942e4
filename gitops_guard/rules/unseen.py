"""Makes the `unseen` findings, which say that a change has an effect that the guard cannot work out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..model.changes import Change
from ..model.comparisons import Comparison, EnvironmentDiff, Override, Unseen
from ..model.documents import Place
from ..model.findings import ERROR, WARNING, Finding, FindingKind
from ..policy.rules import Invariant, Policy
from ..values.fields import path_text
from .invariants.assessment import Assessment
from .invariants.sight import out_of_sight
from .unseen_fields import changes_to_unseen_fields

_IGNORE = "ignore"
_LIST_THEM = "to have them fetched, list their addresses under `remote` in the base branch's policy"


def unseen(
    policy: Policy,
    invariants: Sequence[Invariant],
    comparison: Comparison,
    assessments: list[Assessment[Any]],
    is_restricted: bool,
) -> list[Finding]:
    graded = [
        (finding_about(spot), _severity_of(spot, policy, is_restricted))
        for spot in comparison.unseen
        if spot.is_blinding or _has_rules(policy, invariants, spot.environment)
    ]
    in_fields = changes_to_unseen_fields(policy, comparison)
    others = [
        *(finding for finding in in_fields if _has_rules(policy, invariants, finding.environment)),
        *_outside(invariants, comparison.outside, assessments),
        *(finding for assessment in assessments for finding in _hidden(assessment)),
        *_overridden(comparison.overrides, assessments),
    ]
    graded += [(finding, policy.unseen) for finding in others]
    return [
        replace(finding, severity=severity, owner=finding.owner or policy.owner)
        for finding, severity in graded
        if severity != _IGNORE
    ]


def _has_rules(policy: Policy, invariants: Sequence[Invariant], environment: str | None) -> bool:
    """Whether a forbid or an invariant applies in the environment, so that an unseen effect could break it."""
    has_forbid = any(forbid.selector.applies_in(environment) for forbid in policy.forbids)
    return has_forbid or any(invariant.applies_in(environment) for invariant in invariants)


def _severity_of(spot: Unseen, policy: Policy, is_restricted: bool) -> str:
    """Returns a blind spot's severity. `except` accepts an existing blind spot, but not one that the change makes."""
    if spot.is_blinding:
        return ERROR if is_restricted else policy.unseen
    if policy.unseen != ERROR or not spot.doc:
        return policy.unseen
    is_accepted = any(selector.matches(spot.doc, spot.environment) for selector in policy.accepted_blind_spots)
    return WARNING if is_accepted else ERROR


def finding_about(spot: Unseen) -> Finding:
    detail: dict[str, Any] = {"blinds": True} if spot.is_blinding else {}
    return Finding(
        FindingKind.UNSEEN,
        spot.problem,
        spot.cure,
        environment=spot.environment,
        change=spot.change,
        place=Place(spot.doc) if spot.doc and not spot.change else None,
        subject=(spot.doc and spot.doc.key, spot.is_blinding),
        detail=detail | ({"unlisted": spot.unlisted} if spot.unlisted else {}),
        group_remedy=_LIST_THEM if spot.unlisted else "",
        blind_spot=spot.doc,
    )


def _outside(
    invariants: Sequence[Invariant], diff: EnvironmentDiff, assessments: list[Assessment[Any]]
) -> Iterator[Finding]:
    if not diff.is_outside_environments:
        return
    # A reference with `file` may read a file outside its environment, and then the invariant does count that file.
    of_environments = (assessment for assessment in assessments if assessment.diff is not diff)
    seen = {place.doc for assessment in of_environments for place in assessment.after.reads}
    selectors = [
        (invariant, replace(selector, environment=None))
        for invariant in invariants
        for selector in invariant.condition.selectors()
    ]
    for change in diff.changes:
        doc = change.after
        if not doc or not doc.identity or doc in seen or change.operation == "move" or not diff.after.owns(doc):
            continue
        seen.add(doc)
        if invariant := next((invariant for invariant, selector in selectors if selector.matches(doc, None)), None):
            message = f"{doc.label} is in no environment, so {invariant.id} does not count it with what is deployed"
            cure = f"if it is deployed, add {doc.file} to its environment; if it is not, list it under `ignore`"
            yield invariant.finding(FindingKind.UNSEEN, message, cure, change=change)


def _hidden(assessment: Assessment[Any]) -> Iterator[Finding]:
    diff, invariant = assessment.diff, assessment.invariant
    hidden = {
        new: old for selector in invariant.condition.selectors() for new, old in out_of_sight(selector, diff).items()
    }
    read = {place.doc for place in assessment.before.reads} if hidden else set()
    for after, before in hidden.items():
        if before in read:
            message = f"{invariant.id} would no longer see {after.label}, which the change does not delete"
            cure = "keep it where the invariant's selector finds it, or have the rule's owner fix the selector"
            change = max(diff.index.of(after), key=_hides, default=None)
            place = None if change else Place(after)
            yield invariant.finding(
                FindingKind.UNSEEN, message, cure, environment=diff.environment, change=change, place=place
            )


def _hides(change: Change) -> bool:
    return change.operation == "move" or change.path[:2] == ("metadata", "labels")


def _overridden(overrides: Sequence[Override], assessments: list[Assessment[Any]]) -> Iterator[Finding]:
    """Yields one finding for each changed object that has an override which the guard does not apply.

    A source with no such changed object gets at most one finding for all its overrides.
    """
    reported_objects, reported_sources = set[object](), set[object]()
    for override in sorted(overrides, key=lambda override: not override.change):
        source = (override.environment, override.source)
        if override.change and (source, override.place.doc.key) not in reported_objects:
            reported_objects.add((source, override.place.doc.key))
            reported_sources.add(source)
            yield Finding(
                FindingKind.UNSEEN, *_words_for(override), environment=override.environment, change=override.change
            )
        elif not override.change and source not in reported_sources and (finding := _read_below(override, assessments)):
            reported_sources.add(source)
            yield finding


def _read_below(override: Override, assessments: list[Assessment[Any]]) -> Finding | None:
    """Returns a finding for an unchanged override if an invariant reads a changed value that it may affect."""
    for assessment in assessments:
        if assessment.diff.environment != override.environment:
            continue
        if place := next((place for place in assessment.altered if place.doc in override.rendered), None):
            finding = assessment.finding(FindingKind.UNSEEN, *_words_for(override), [place], None)
            return replace(finding, subject=override.source, notes=(("the override", override.place),))
    return None


def _words_for(override: Override) -> tuple[str, str]:
    doc, field = override.place.doc, path_text(override.place.path)
    source = "an `argocd`" if doc.kind.startswith("Application") else "a `flux`"
    message = f"{doc.label} overrides {override.source} with {field}, which the guard does not apply"
    return message, f"make {override.environment} {source} source, which follows it"
