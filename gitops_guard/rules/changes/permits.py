"""Judges one change against the permits. Permits add up, so one permit that allows the change is enough."""

from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ...model.changes import Change
from ...model.context import Context
from ...model.documents import Doc, Place
from ...model.findings import Finding, FindingKind
from ...model.indexes import RuleIndex
from ...model.states import State
from ...policy.rules import ListRule, Policy
from ...values.amounts import Number, duration_text, reads_milli
from ...values.data import ABSENT
from ...values.fields import short_text
from ...values.versions import LEVELS
from ..trust import AuthorTrust
from ..wording import action, instant_text, one_of, shown
from .coverage import bound_fault, operation_of, permit_covers
from .created import created_refusal
from .promotion import Promotions
from .rate_and_revert import is_revert, rate_use
from .sides import Values, values_of

if TYPE_CHECKING:
    from ..windows import OpenNow

# If several permits refuse a change, the guard reports the refusal that is the easiest to cure.
_PRECEDENCE = (FindingKind.NEEDS_APPROVAL, FindingKind.OUT_OF_BOUNDS, FindingKind.OUTSIDE_WINDOW, FindingKind.RATE)


class PermitList:
    """The permits and forbids that apply to one author, at one time, in one environment."""

    def __init__(self, policy: Policy, context: Context, trust: AuthorTrust, base: State) -> None:
        self.policy, self.context, self.trust = policy, context, trust
        self.base = base
        self.promotions = Promotions(base, context.base_of)
        self._windows: dict[ListRule, OpenNow] = {}
        self.permits = list(filter(self.is_for_author, policy.permits))

    @cached_property
    def _permits(self) -> RuleIndex[ListRule]:
        return RuleIndex((rule.selector, rule) for rule in self.policy.permits)

    @cached_property
    def forbids(self) -> RuleIndex[ListRule]:
        return RuleIndex((rule.selector, rule) for rule in self.policy.forbids)

    def is_for_author(self, rule: ListRule) -> bool:
        author = self.trust.author
        return not rule.authors or bool(author and rule.authors.matches(author))

    def permits_on(self, doc: Doc, environment: str | None) -> list[ListRule]:
        """Returns the permits that select a document, for any author."""
        return self._permits.selecting([doc], environment)

    def covering(self, change: Change) -> list[ListRule]:
        """Returns this author's permits that cover the change, whether or not they allow it."""
        rules = self.permits_on(change.doc, change.environment)
        return [rule for rule in rules if self.is_for_author(rule) and permit_covers(rule, change)]

    def window_of(self, rule: ListRule) -> "OpenNow":
        """Returns whether the rule's window is open. The base is read, so a change cannot open its own window."""
        from ..windows import open_now

        if rule not in self._windows:
            self._windows[rule] = open_now(rule.during, self.base, self.context.now)
        return self._windows[rule]

    def judge(self, change: Change) -> ListRule | Finding:
        """Returns the permit that allows the change, or a finding that says why none does."""
        refusals = []
        for rule in self.covering(change):
            if not (refusal := self.refusal(rule, change)):
                return (change.operation == "create" and created_refusal(change, self)) or rule
            refusals.append((rule, refusal))
        if refusals:
            return self._nearest_refusal(change, refusals)
        predicate = "is not on the list"
        return Finding(
            FindingKind.UNLISTED,
            f"{action(change)} {predicate}",
            owner=self.policy.owner,
            environment=change.environment,
            change=change,
            predicate=predicate,
        )

    def _nearest_refusal(self, change: Change, refusals: list[tuple[ListRule, Finding]]) -> Finding:
        """Returns the refusal of the permit that comes nearest to allowing the change. It also names the others."""
        _, nearest = min(refusals, key=lambda pair: (_PRECEDENCE.index(pair[1].kind), _miss(pair[0], change)))
        others = [(rule, refusal) for rule, refusal in refusals if refusal is not nearest]
        alternatives = []
        for rule, refusal in others:
            if refusal.kind is not FindingKind.OUT_OF_BOUNDS:
                alternatives.append(f"{rule.id} would allow it: {refusal.remedy}")
            elif nearest.kind is FindingKind.NEEDS_APPROVAL and rule.bound and self.applies_now(rule):
                alternatives.append(f"keep to {rule.id}, which needs none: {rule.bound}")
        return replace(
            nearest,
            environment=change.environment,
            change=change,
            needs_ci=any(refusal.needs_ci for _, refusal in refusals),
            other_refusals=tuple((refusal.kind, rule.id) for rule, refusal in others),
            alternatives=tuple(alternatives),
        )

    def refusal(self, rule: ListRule, change: Change) -> Finding | None:
        """Returns why a permit that covers the change does not allow it, or None if it does allow it."""
        if fault := self._bound_fault(rule, change):
            return self._out_of_bounds(rule, change, fault)
        return self._closed(rule, change) or self._spent(rule, change) or self._unapproved(rule, change)

    def restricts(self, change: Change) -> bool:
        """Whether no permit allows the change, and at least one refuses it because of its bound or its approvers."""
        rules = self.covering(change)
        if not all(self.refusal(rule, change) for rule in rules):
            return False
        bounded = [rule for rule in rules if rule.bound and change.operation == "change"]
        is_out_of_bounds = any(self._bound_fault(rule, change) for rule in bounded)
        return is_out_of_bounds or any(self._unapproved(rule, change) for rule in rules)

    def _bound_fault(self, rule: ListRule, change: Change) -> str | None:
        fault = bound_fault(rule, change, self.promotions.at(rule, Place(change.doc, change.path)))
        return fault if fault and not is_revert(rule, change, self.context) else None

    def _out_of_bounds(self, rule: ListRule, change: Change, fault: str) -> Finding:
        place = Place(change.doc, change.path)
        values = values_of(rule.fields, change) if change.operation == "change" else Values(ABSENT, ABSENT)
        if values.new is ABSENT or change.is_reorder:
            message = f"{action(change)} {fault}"
        else:
            name, value = values.flag or short_text(change.path), shown(place, values.new)
            message = f"{name} of {change.doc.label} would be {value}, which {fault}"
        is_versioned = any(bound.semver for bound in rule.bound.with_nested()) if rule.bound else False
        return rule.finding(
            FindingKind.OUT_OF_BOUNDS,
            message,
            suspects=(place,),
            needs_ci=self.promotions.needs_ci(rule),
            is_about_a_release=bool(change.path) and (is_versioned or operation_of(rule, change) == "image"),
            detail={"bound": str(rule.bound or "")},
            first_step=self.promotions.first_step(rule, place, partial(bound_fault, rule, change)),
        )

    def applies_now(self, rule: ListRule) -> bool:
        is_open = not rule.during or bool(self.window_of(rule).is_open)
        return is_open and (not rule.approvers or self.trust.approver_among(rule.approvers) is not None)

    def _closed(self, rule: ListRule, change: Change) -> Finding | None:
        if not rule.during or (window := self.window_of(rule)).is_open:
            return None
        if window.until:
            remedy = f"check again from {instant_text(window.until)}"
        else:
            problem = "has to be fixed" if window.is_open is None else "does not open within a year"
            remedy = f"undo it, or ask {rule.owner or 'the owner of the rule'}: its window {problem}"
        message = f"{action(change)} is permitted only during {window.names}"
        return rule.finding(
            FindingKind.OUTSIDE_WINDOW, message, remedy, detail={"opens": window.until and instant_text(window.until)}
        )

    def _spent(self, rule: ListRule, change: Change) -> Finding | None:
        use = rate_use(rule, change.before or change.doc, change.environment, self.context)
        if not rule.rate or not use or not use.opens or is_revert(rule, change, self.context):
            return None
        free = instant_text(use.opens)
        limit = f"{rule.rate.max} in {duration_text(rule.rate.per)}"
        message = f"{action(change)} would be change number {use.used + 1}, where the rule allows {limit}"
        return rule.finding(
            FindingKind.RATE, message, f"check again from {free}", detail={"used": use.used, "opens": free}
        )

    def _unapproved(self, rule: ListRule, change: Change) -> Finding | None:
        if not rule.approvers or self.trust.approver_among(rule.approvers):
            return None
        remedy = f"ask {one_of(rule.approvers.wanted or ['an approver'])} to approve the pull request"
        return rule.finding(FindingKind.NEEDS_APPROVAL, f"{action(change)} needs an approval", remedy, needs_ci=True)


def _miss(rule: ListRule, change: Change) -> tuple[int, Number]:
    """Returns how far a change is from a permit's bound, so that the nearest of several permits can be chosen."""
    if not (bound := rule.bound):
        return 0, 0
    milli = reads_milli(change.path)
    new, (low, high) = bound.amount(change.new, milli), bound.interval(change.old, milli)
    gaps = [0 if low is None else low - new.number, 0 if high is None else new.number - high] if new else []
    return min((LEVELS.index(level) for level in bound.levels if level in LEVELS), default=0), max([0, *gaps])
