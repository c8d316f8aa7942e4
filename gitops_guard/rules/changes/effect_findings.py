"""Writes the refusals under Flux and Argo CD: one finding for each refused edit, however many effects it has."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ...kube.controllers import is_control_field, only_feeds_a_build
from ...model.changes import Cause, Change
from ...model.findings import ERROR, Finding, FindingKind, Note
from ..wording import action
from .cause_and_effect import HOLDS_SETTINGS, CauseAndEffect, is_feed, spells_out, under_file_permits
from .created import created_refusal
from .limit_notes import with_limits_explained

_MOST_NAMED = 5


def findings_for_refused(refused: list[Change], levels: CauseAndEffect) -> Iterator[Finding]:
    refusals = _Refusals(refused, levels)
    for edit, changes in refusals.by_edit().items():
        if finding := refusals.finding_for(edit, changes):
            yield finding


def finding_for_itself(change: Change, levels: CauseAndEffect) -> Finding:
    """Returns the finding for a refused change that has neither a cause nor an effect."""
    finding = levels.own_verdict(change)
    assert isinstance(finding, Finding)
    return with_limits_explained(finding, levels)


class _Refusals:
    def __init__(self, refused: list[Change], levels: CauseAndEffect) -> None:
        self._refused, self._levels = dict.fromkeys(refused), levels

    def by_edit(self) -> dict[Cause | Change, list[Change]]:
        """Groups the topmost refused changes by the edit that they come from.

        Their refused effects are not listed, because the same finding reports them.
        """
        uppermost = [change for change in self._refused if not self._has_refused_cause(change)]
        groups: dict[Cause | Change, list[Change]] = defaultdict(list)
        reported = set[Change]()
        # Changes that cause each other have no topmost change, so the loop also visits all the other changes.
        for change in (*uppermost, *self._refused):
            if change not in reported:
                reported.update(self._with_effects([change], self._refused))
                groups[self._edit_of(change)].append(change)
        return groups

    def finding_for(self, edit: Cause | Change, changes: list[Change]) -> Finding | None:
        """Returns the finding for one edit, or None if a forbid or a failed build already reports it."""
        speakers = [speaker for change in changes for speaker in self._speaking_for(change, set())]
        if not speakers:
            return None
        # If a permit covers the edit as it is written, its refusal tells the author more than `unlisted` does.
        causes = (cause for change in changes for cause in self._levels.causes_of(change))
        speakers += under_file_permits(causes, self._levels.permit_list)
        findings = [finding for finding in map(self._finding_of, speakers) if finding]
        if not findings:
            return None
        all_refused = self._with_effects(changes, self._refused)
        finding = self._explained(min(findings, key=self._least_telling_last), all_refused)
        if finding.kind is FindingKind.UNLISTED:
            return self._with_what_needs_a_permit(finding, edit, changes, all_refused)
        return finding

    def _finding_of(self, change: Change) -> Finding | None:
        verdict = self._levels.own_verdict(change)
        if not isinstance(verdict, Finding):
            return None
        # A creation whose causes are permitted needs no permit, so it can only fail on a bound.
        if change.operation == "create" and self._levels.has_permitted_causes(change):
            return created_refusal(change, self._levels.permit_list) or verdict
        return verdict

    def _least_telling_last(self, finding: Finding) -> tuple[bool, ...]:
        # A workload may drop `spec.replicas` once its new autoscaler passes, so the autoscaler's finding comes first.
        awaits_autoscaler = bool(finding.change and self._levels.new_autoscalers.taking_over(finding.change))
        return awaits_autoscaler, finding.severity != ERROR, finding.needs_ci, finding.kind is FindingKind.UNLISTED

    def _with_what_needs_a_permit(
        self, finding: Finding, edit: Cause | Change, uppermost: list[Change], all_refused: list[Change]
    ) -> Finding:
        """Adds the changes that a suggested permit must name to an `unlisted` finding.

        A permit for a change also allows its effects, but only within its limits. Other effects must be named too.
        """
        past_limits = [change for change in all_refused if self._is_past_limits(change, uppermost)]
        needing = dict.fromkeys([*uppermost, *past_limits])
        related = tuple(change for change in needing if change is not finding.change)
        finding = replace(finding, related=related, refused_effects=tuple(all_refused))
        if not isinstance(edit, Cause) or any(change.is_chart_code for change in edit.changes):
            return finding
        if any(self._is_past_limits(change, edit.changes) for change in all_refused):
            return finding
        return replace(finding, written_edit=edit.changes)

    def _is_past_limits(self, effect: Change, permitted: Sequence[Change]) -> bool:
        """Whether a new permit for just these changes may fail to allow the effect."""
        only_creates = all(change.operation == "create" for change in permitted)
        if is_control_field(effect.doc, effect.path) or (only_creates and effect.operation != "create"):
            return True
        return self._levels.permit_list.restricts(effect) or self._levels.limit_on(effect) is not None

    def _has_refused_cause(self, effect: Change) -> bool:
        return any(change in self._refused for cause in self._levels.causes_of(effect) for change in cause.changes)

    def _with_effects(self, changes: list[Change], among: Collection[Change]) -> list[Change]:
        """Returns each change, followed by those of its direct and indirect effects that are in `among`."""
        result: list[Change] = []
        for change in changes:
            found, pending = {change: None}, deque([change])
            while pending:
                cause = self._levels.as_cause(pending.popleft())
                fresh = [effect for effect in cause.effects if effect in among and effect not in found] if cause else []
                found |= dict.fromkeys(fresh)
                pending += fresh
            result += found
        return result

    def _edit_of(self, change: Change) -> Cause | Change:
        written = next((cause for cause in self._levels.causes_of(change) if cause.is_written), None)
        if not written:
            return change
        # Each document of a created or deleted file gets its own finding.
        is_whole_document = change.operation != "change" and spells_out(written, change)
        return change if is_whole_document else written

    def _speaking_for(self, change: Change, visited: set[Change]) -> list[Change]:
        """Returns the changes whose refusal may be reported for this change.

        They are the change itself and, if it is a feed, its refused effects.
        """
        if change in visited:
            return []
        cause = self._levels.as_cause(change)
        if not cause or not is_feed(cause):
            return [change]
        visited.add(change)
        refused_effects = [effect for effect in cause.effects if effect in self._refused]
        speakers = [speaker for effect in refused_effects for speaker in self._speaking_for(effect, visited)]
        is_stopped_below = cause.breaks_a_build or any(effect in self._levels.stopped for effect in cause.effects)
        is_reported_elsewhere = not speakers and (is_stopped_below or bool(refused_effects))
        return [] if is_reported_elsewhere else [change, *speakers]

    def _explained(self, finding: Finding, all_refused: list[Change]) -> Finding:
        """Returns the finding with notes on the other refused changes that its edit leads to."""
        change = finding.change
        assert change
        effects = set(self._with_effects([change], set(all_refused)))
        others = [other for other in all_refused if self._is_worth_naming(other, change, effects)]
        named = [action(other) for other in others[:_MOST_NAMED]]
        if named:
            more = f", and {len(others) - len(named)} more" if len(others) > len(named) else ""
            lead = "it leads to" if others[0] in effects else "the same edit leads to"
            notes: list[Note] = [(f"{lead} {'; '.join(named)}{more}",)]
            finding = replace(finding, detail={**finding.detail, "effects": named})
        else:
            notes = self._why_effects_do_not_help(change)
        return with_limits_explained(replace(finding, notes=(*finding.notes, *notes)), self._levels)

    def _is_worth_naming(self, other: Change, change: Change, effects: set[Change]) -> bool:
        is_a_step_between = other not in effects and self._levels.as_cause(other) is not None
        only_repeats_the_edit = change.doc.is_written and action(other) == action(change)
        return other is not change and not is_a_step_between and not only_repeats_the_edit

    def _why_effects_do_not_help(self, change: Change) -> list[Note]:
        cause = self._levels.as_cause(change)
        if cause and cause.has_unseen_effects:
            return [("it is judged as it is written, because not all of its effects can be rendered",)]
        if not cause and only_feeds_a_build(change.doc, change.path) and change.doc.kind not in HOLDS_SETTINGS:
            return [("it is judged as it is written, because it alters nothing that is rendered",)]
        return []
