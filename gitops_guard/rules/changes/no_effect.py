"""Reports edits that have no effect. If someone permitted such an edit, nothing would be deployed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from ...kube.workloads import AUTOSCALER_MAXIMUM, REPLICAS, autoscalers
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff, IdleEdit
from ...model.findings import WARNING, Finding, FindingKind, Note
from ...model.reach import FOR_A_WARNING
from ...values.data import ABSENT
from ...values.plurals import count
from ..wording import action
from .cause_and_effect import is_mounted

_NO_EFFECT = "has no effect on what is rendered"
_ANSWERED_BY_A_PERMIT = (FindingKind.UNLISTED, FindingKind.OUT_OF_BOUNDS)


def with_idle_edits_told(findings: list[Finding], diffs: Sequence[EnvironmentDiff]) -> list[Finding]:
    """Returns the list's findings, updated for the edits that have no effect.

    The refusal of such an edit now says that it has no effect. Each other such edit gets a warning.
    """
    idle_edits = {diff: list(_idle_edits(diff)) for diff in diffs if diff.idle}
    everywhere = (idle for edits in idle_edits.values() for idle in edits if not idle.works_elsewhere)
    by_spot = {idle.change.spot: idle for idle in everywhere}
    by_environment = {diff.environment: diff for diff in diffs}
    updated: list[Finding] = []
    refused: set[Hashable] = set()
    for finding in findings:
        spots = [change.spot for change in finding.changes] if by_spot else []
        if finding.kind in _ANSWERED_BY_A_PERMIT and spots and all(spot in by_spot for spot in spots):
            refused.update(spots)
            finding = _as_refusal(finding, by_spot[spots[0]])
        elif finding.kind in _ANSWERED_BY_A_PERMIT and len(finding.changes) == 1:
            finding = _if_autoscaled(finding, finding.changes[0], by_environment[finding.environment])
        updated.append(finding)
    for diff, edits in idle_edits.items():
        updated += _warnings([idle for idle in edits if _needs_a_warning(idle, refused)], diff.environment)
    return updated


def _idle_edits(diff: EnvironmentDiff) -> Iterator[IdleEdit]:
    state = diff.after.limited_to(FOR_A_WARNING)
    return (idle for idle in diff.idle if not (idle.change.doc.is_rendered and is_mounted(idle.change.doc, state)))


def _needs_a_warning(idle: IdleEdit, refused: set[Hashable]) -> bool:
    """Whether an edit with no effect gets a warning. The removal of a value that nothing reads gets none."""
    return idle.is_overridden or (idle.change.new is not ABSENT and idle.change.spot not in refused)


def _as_refusal(finding: Finding, idle: IdleEdit) -> Finding:
    reason = f" ({idle.reason})" if idle.reason else ""
    cure = _cure(idle)
    way_out = f"; {cure} If not," if idle.is_guess else f"; {cure}, or" if cure else ", so"
    remedy = f"it {_NO_EFFECT}{reason}{way_out} undo it"
    return replace(_without_effect(finding, remedy, idle.meant_for), notes=tuple(_notes(idle)))


def _if_autoscaled(finding: Finding, change: Change, diff: EnvironmentDiff) -> Finding:
    """Rewords the refusal of an edit to `spec.replicas` that an autoscaler would take back.

    An edit to or from 0 does have an effect, because 0 stops the autoscaler.
    """
    if change.path != REPLICAS or change.new in (ABSENT, 0) or change.old == 0 or not change.before:
        return finding
    sides = ((diff.after, change.doc), (diff.before, change.before))
    now, before = (autoscalers(state.limited_to(FOR_A_WARNING), doc) for state, doc in sides)
    if not now or not before:
        return finding
    most = AUTOSCALER_MAXIMUM[now[0].kind]
    remedy = f"{now[0].label} decides the number of pods; edit its min{most[3:]} or {most} instead, or undo it"
    return _without_effect(finding, remedy, frozenset([change.before.key]))


def _without_effect(finding: Finding, remedy: str, meant_for: frozenset[Hashable]) -> Finding:
    """Marks a finding as having no effect. `remedy` must end with "undo it", because `help:` may continue it."""
    # Programs may read `row` from every `unlisted` finding, so the key stays, with no suggested rule in it.
    no_suggested_rule = {"row": ""} if finding.kind is FindingKind.UNLISTED else {}
    detail = {**finding.detail, **no_suggested_rule, "no_effect": True}
    return replace(finding, remedy=remedy, has_no_effect=True, meant_for=meant_for, alternatives=(), detail=detail)


def _warnings(edits: list[IdleEdit], environment: str | None) -> Iterator[Finding]:
    """Yields the warnings. Values that nothing reads share one if they have the same document and reason."""
    groups: dict[Hashable, list[IdleEdit]] = defaultdict(list)
    for idle in edits:
        groups[idle.change if idle.is_overridden else (idle.change.written.doc, idle.reason)].append(idle)
    for first, *others in groups.values():
        more = {idle.change.spot for idle in others} - {first.change.spot}
        notes = [*_notes(first), *([(f"the same holds for {count(len(more), 'more value')} there",)] if more else [])]
        yield Finding(
            FindingKind.FRAGILE,
            f"{action(first.change)} {_NO_EFFECT}" + (f": {first.reason}" if first.reason else ""),
            _cure(first) or "undo it, or set a value that the build reads",
            WARNING,
            environment=environment,
            change=first.change,
            notes=tuple(notes),
        )


def _cure(idle: IdleEdit) -> str:
    if idle.cure or not idle.is_overridden:
        return idle.cure
    winner = idle.winner and (idle.winner.doc.file or idle.winner.doc.label)
    return f"make the edit in {winner or 'the overlay or values file that sets it last'}"


def _notes(idle: IdleEdit) -> list[Note]:
    return [("it is overridden", idle.winner)] if idle.winner else []
