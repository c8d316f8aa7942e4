"""Writes the `help:` line of each finding: which values would pass, or which permit to ask for and whom to ask."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property

from ...model.changes import Change
from ...model.documents import Place
from ...model.findings import Finding, FindingKind, FirstStep, Note
from ...model.judgements import Action, Advice, Judgement, Repair, ValueEdit
from ...policy.rules import Policy
from ...values.amounts import duration_text
from ...values.data import ABSENT, same
from ..changes.coverage import permit_covers
from ..changes.permits import PermitList
from ..wording import action, edits_text, one_of, shown, whom_to_ask, written_name
from .actions import action_without_repair, is_rollback, refuses_a_stop
from .environment_rules import EnvironmentRules
from .offers import names_value, offers_for, values_at_fault, with_its_maximum
from .passing_values import PassingValues
from .rules_to_ask_for import suggest_rules
from .steps import names_a_release
from .two_steps import move_limit_first, ship_first

# Each search runs the rules dozens of times. After this many searches, a finding only states its bound.
_MOST_SEARCHES = 40
_MOST_NAMED = 4
_MOST_NEAR_MISSES = 3


def advise(
    judgement: Judgement,
    repair: Repair | None,
    environments: list[EnvironmentRules],
    policy: Policy,
    is_restricted: bool,
    secret_files: Collection[str],
) -> dict[Finding, Advice]:
    """Returns the advice for each finding. If a repair was worked out, the advice agrees with it."""
    adviser = _Adviser(judgement, repair, environments, policy, is_restricted, secret_files)
    return {finding: adviser.advice_for(finding) for finding in judgement.findings}


class _Adviser:
    def __init__(
        self,
        judgement: Judgement,
        repair: Repair | None,
        environments: list[EnvironmentRules],
        policy: Policy,
        is_restricted: bool,
        secret_files: Collection[str],
    ) -> None:
        self._judgement, self._policy, self._is_restricted = judgement, policy, is_restricted
        self._has_repair, self._repair = repair is not None, repair or Repair(passes=False)
        self._search, self._searches_left = PassingValues(environments, secret_files), _MOST_SEARCHES
        self._rules = {rules.diff.environment: rules for rules in environments}
        self._suggested_rules = suggest_rules(judgement.findings, environments, policy, secret_files)
        self._approvers = {invariant.id: invariant.approvers.wanted for invariant in policy.invariants}

    def advice_for(self, finding: Finding) -> Advice:
        advice = self._main_advice(finding)
        remedy = advice.remedy + "".join(f"; or {other_way}" for other_way in finding.alternatives)
        if not self._judgement.is_error(finding):
            return advice._replace(remedy=remedy)
        if finding.kind is FindingKind.INVARIANT and (approvers := self._approvers.get(finding.rule or "")):
            remedy += f"; in an emergency, {one_of(approvers)} may approve it"
        asked = Action.REPAIR if finding in self._repair.fixes else action_without_repair(finding)
        if finding in self._repair.fixed_by_undo or finding in self._repair.waiting:
            asked = Action.UNDO
        if not advice.suggested_rule and not finding.has_no_effect and (together := self._together(finding)):
            remedy += f"; undo it only{together}"
        return advice._replace(remedy=remedy, action=asked if self._has_repair else None, blamed=self._blamed(finding))

    def _also_broken(self, finding: Finding) -> list[Note]:
        """Returns a note if the refused change also breaks an invariant, so nobody asks for a permit in vain."""
        keys = ((change.doc.key, change.path) for change in (*finding.changes, *finding.refused_effects))
        rules = dict.fromkeys(self._broken_by[key] for key in keys if key in self._broken_by)
        return [(f"a permit is not enough, since this also breaks {' and '.join(rules)}",)] if rules else []

    @cached_property
    def _broken_by(self) -> dict[Hashable, str]:
        """Maps each edit whose undo would fix an invariant to that invariant's id. A creation has the empty path."""
        errors = (error for error in self._judgement.errors if error in self._repair.fixed_by_undo)
        return {
            (place.doc.key, path): error.rule
            for error in errors
            if error.kind is FindingKind.INVARIANT and error.rule
            for place in error.suspects
            for path in (place.path, ())
        }

    def _together(self, finding: Finding) -> str:
        companions = self._repair.undone_with.get(finding)
        return f" together with {edits_text(companions)}, which serves the same aim" if companions else ""

    def _blamed(self, finding: Finding) -> tuple[Change, Place] | None:
        """Returns the change and the place that the repair alters, if the finding points at another suspect.

        A trial's documents are copies, so they are compared by their keys.
        """
        edits = self._repair.fixes.get(finding, ())
        altered = {(place.doc.key, place.path) for edit in edits for place in edit.shown_at}
        repaired = [place for place in finding.suspects if (place.doc.key, place.path) in altered]
        if not repaired or repaired[0] == finding.suspects[0]:
            return None
        changes = self._rules[finding.environment].diff.index.meeting(repaired[0])
        return next(((change, repaired[0]) for change in changes if change.operation != "move"), None)

    def _main_advice(self, finding: Finding) -> Advice:
        policy, change = self._policy, finding.change
        if finding.has_no_effect:
            return Advice(finding.remedy + self._together(finding))
        if finding.kind is FindingKind.UNLISTED and change:
            suggested, together = self._suggested_rules[finding], self._together(finding)
            return Advice(
                f"undo it{together}, or {whom_to_ask(policy)} to add this rule under `permit`:",
                f"undo them{together}, or {whom_to_ask(policy)} to add rules such as this one under `permit`:",
                (*_near_misses(change, self._rules[finding.environment].permit_list), *self._also_broken(finding)),
                suggested_rule=suggested.own,
                shared_rule=suggested.shared,
            )
        if finding.is_about_a_release and change and is_rollback(change):
            return Advice(_rollback(finding, policy))
        if finding in self._repair.fixed_by_undo:
            return Advice("undo the edits that the other errors refuse; that fixes this too")
        if finding in self._repair.waiting:
            first = "first undo the edits that the other errors refuse, or have them permitted"
            return Advice(f"leave this edit for now; {first}, since the value that fits here depends on that")
        if refuses_a_stop(finding) and finding not in self._repair.fixes and self._judgement.is_error(finding):
            ask = whom_to_ask(policy, finding.owner)
            return Advice(f"0 pods stop the workload, and no other number does that: {ask} to stop it")
        if finding.first_step and self._judgement.is_error(finding):
            return Advice(self._in_two_steps(finding, finding.first_step))
        if finding.kind is FindingKind.OUT_OF_BOUNDS:
            way = _put_back(finding) + (self._way_to_pass(finding) or _allowed(finding))
            notes = (("use only a version that has been published",),) if finding.is_about_a_release else ()
            # "For more" would mislead an author who lowered a value that is outside the bound on the base too.
            goes_back = change and any(same(edit.value, change.old) for edit in self._repair.fixes.get(finding, ()))
            wish = "another value" if goes_back else "more"
            return Advice(f"{way}; for {wish}, {whom_to_ask(policy, finding.owner)}", notes=notes)
        if finding.kind is FindingKind.INVARIANT:
            return Advice(self._way_to_pass(finding) or self._undoing(finding) or finding.remedy)
        if finding.kind is FindingKind.UNSEEN and self._is_restricted:
            is_error = self._judgement.is_error(finding)
            lead = f"{whom_to_ask(policy)} to review it" if is_error else "this does not fail the check"
            ask = f"{lead}; for the policy's owner: "
            return Advice(ask + finding.remedy, finding.group_remedy and ask + finding.group_remedy)
        return Advice(finding.remedy, finding.group_remedy)

    def _in_two_steps(self, finding: Finding, step: FirstStep) -> str:
        if step.edit:
            way = self._way_to_pass(finding)
            return move_limit_first(finding, step.edit, way, self._judgement.errors)
        is_a_release = finding.is_about_a_release or any(names_a_release(place.path) for place in finding.suspects)
        return ship_first(finding, step, None if is_a_release else self._way_to_pass(finding), self._policy)

    def _way_to_pass(self, finding: Finding) -> str | None:
        if not self._judgement.is_error(finding):
            return None
        edits, offers = self._repair.fixes.get(finding, ()), []
        if self._stands_alone(finding) and self._searches_left:
            self._searches_left -= 1
            offers = offers_for(finding, edits, self._rules[finding.environment], self._search)
        if edits and not names_value(offers, edits[0].text.new):
            more = with_its_maximum(edits[0], finding, self._rules[finding.environment], self._search)
            return self._steps_of_repair(edits) + (f"; or {more}" if more else "")
        return "; or ".join(dict.fromkeys(offer.words for offer in offers)) or None

    def _stands_alone(self, finding: Finding) -> bool:
        """Whether only one value has to move. Only then is a range offered, as it assumes that no other value moves."""
        repair = self._repair
        if repair.undone_with.get(finding):
            return False
        if finding in repair.fixes:
            return repair.passes and len(repair.edits) == 1
        return len(values_at_fault(finding)) <= 1 or not finding.overrun

    def _steps_of_repair(self, edits: tuple[ValueEdit, ...]) -> str:
        steps = [
            f"{written_name(edit.place)} to {shown(edit.place, edit.value)} ({edit.text.file}:{edit.text.line})"
            for edit in edits[:_MOST_NAMED]
        ]
        rest = ", with the rest of the repair" if len(self._repair.edits) > len(steps) else ""
        reason = ", which keeps the capacity that there was" if rest and self._repair.keeps_capacity else ""
        return f"set {' and '.join(steps)}{rest}{reason}"

    def _undoing(self, finding: Finding) -> str | None:
        """Advises undoing the edit that breaks a total. Any other way to lower the sum could leave less than before."""
        if not self._judgement.is_error(finding):
            return None
        if finding.overrun and finding.overrun.of == "total" and finding.change:
            owner = finding.owner or "the owner of the invariant"
            change = finding.change
            return f"undo {edits_text([change]) if change.source else action(change)}, or ask {owner} for more room"
        return None


def _rollback(finding: Finding, policy: Policy) -> str:
    permit = next(permit for permit in policy.permits if permit.id == finding.rule)
    window = f"one only to a version of the last {duration_text(permit.revert)}" if permit.revert else "none"
    lead = f"this is a rollback, and {permit.id} allows {window}; do not make up a newer version"
    wanted = "a longer `revert`" if permit.revert else "`revert`"
    return f"{lead}: {whom_to_ask(policy, finding.owner)} for {wanted} on that rule"


def _put_back(finding: Finding) -> str:
    """Advises undoing a removal that exposes a default. No line of the change has the refused value then."""
    change = finding.change
    if not change or change.operation != "change" or change.new is ABSENT or change.written.operation == "create":
        return ""
    return f"undo {edits_text([change])}; " if change.written.new is ABSENT and change.written.old is not ABSENT else ""


def _allowed(finding: Finding) -> str:
    change = finding.change
    is_removal = change and change.operation == "change" and change.path and change.new is ABSENT
    allows = f"{finding.rule} allows: {finding.detail['bound'] or 'another tag or digest of the same image'}"
    return f"keep the value; {allows}" if is_removal else allows


def _near_misses(change: Change, permit_list: PermitList | None) -> tuple[Note, ...]:
    """Returns notes on the permits that seem to allow a change, and why they do not."""
    assert permit_list
    notes: list[Note] = []
    selecting = (permit for doc in change.docs for permit in permit_list.permits_on(doc, change.environment))
    for permit in dict.fromkeys(selecting):
        if permit_covers(permit, change):
            notes.append((f"{permit.id} covers it, but only for {permit.authors}",))
        elif any(permit_covers(permit, replace(change, before=doc, after=doc)) for doc in change.docs):
            notes.append((f"{permit.id} would cover it, but must select it both before and after the change",))
    written = change.source
    if written and change.doc.is_rendered and not change.parents:
        for permit in permit_list.permits_on(written.doc, change.environment):
            in_any_file = replace(permit, selector=replace(permit.selector, file=None))
            if permit.selector.file and (permit_covers(permit, written) or permit_covers(in_any_file, change)):
                notes.append((f"{permit.id} selects by `file`, but this is judged as rendered, and so has no file",))
    return tuple(notes[:_MOST_NEAR_MISSES])
