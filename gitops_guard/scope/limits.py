"""Works out how far each value may change right now. The ranges come from the same rules that `check` runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..model.changes import Change
from ..model.comparisons import EnvironmentDiff
from ..model.context import Context
from ..model.documents import Place
from ..model.findings import ERROR, FindingKind
from ..policy.rules import ArgoCD, Flux, ListRule, Policy
from ..rules.advice.edited_values import Showing
from ..rules.advice.environment_rules import EnvironmentRules
from ..rules.advice.passing_values import PassingValues, Range
from ..rules.advice.trials import OtherValue
from ..rules.changes.coverage import operation_at
from ..rules.changes.effect_limits import grant_of
from ..rules.changes.forbids import in_force, stopped_by_manifest
from ..rules.changes.permits import PermitList
from ..rules.changes.promotion import sources_of
from ..rules.changes.rate_and_revert import RateUse, former_values, rate_use
from ..rules.invariants.judge_invariants import assess_all
from ..rules.trust import trust_of
from ..values.amounts import parse_amount, reads_milli
from ..values.data import ABSENT, Path, same, text_of, value_at
from ..workspace.inventory import Inventory, Match
from ..workspace.rule_targets import covers_all_fields, edit_at, is_beside_a_tag, paths_under, stopping
from .governors import PageDocument, Tie


@dataclass(slots=True)
class ValueLimits:
    """The limits on one current value. An empty path means the whole document."""

    match: Match
    path: Path
    ranges: list[Range] = field(default_factory=list)
    is_pinned: bool = False  # True for an amount if no other value would pass
    limited_by: list[str] = field(default_factory=list)
    forbidden_by: str | None = None
    rate: RateUse | None = None
    reverts: list[Any] = field(default_factory=list)


class _SharedPassingValues(PassingValues):
    """Searches for passing values. A value in a file that several environments read must pass in all of them."""

    def __init__(self, environments: list[EnvironmentRules], inventory: Inventory) -> None:
        super().__init__(environments)
        self._all, self._inventory = environments, inventory

    def permits_at(self, rules: EnvironmentRules, place: Place) -> list[ListRule]:
        """Returns only the permits that apply now.

        The bound of an inactive permit could hide a gap between the others.
        """
        if not (permit_list := rules.permit_list):
            return []
        permits = filter(permit_list.applies_now, super().permits_at(rules, place))
        rates = {rule: rate_use(rule, place.doc, rules.diff.environment, permit_list.context) for rule in permits}
        return [rule for rule, rate in rates.items() if not rate or rate.left]

    def other_value(self, rules: EnvironmentRules, place: Place, value: Any) -> OtherValue:
        environments = [rules]
        if place.doc.file:
            holders = self._inventory.role_of(place.doc.file).holders
            for other in self._all:
                if other.diff is not rules.diff:
                    # An environment that does not deploy the file may still have an invariant that reads it.
                    environments.append(
                        other if other.diff.environment in holders else other._replace(permit_list=None)
                    )
        change = edit_at(Match(rules.diff, place.doc), place.path)
        return OtherValue({Showing(environment, change, place): value for environment in environments})


class Scope:
    """Works out the limits under a policy. If `subjects` is given, only the limits that concern those documents."""

    def __init__(
        self, policy: Policy, inventory: Inventory, context: Context, subjects: list[PageDocument] | None
    ) -> None:
        self.policy, self.inventory, self.context, self.subjects = policy, inventory, context, subjects
        self.subject_of = {subject.match: subject for subject in subjects or ()}
        self.trust = trust_of(policy, context)
        # `revert` is worked out separately, since an earlier value may lie anywhere outside a range.
        forward = replace(policy, permits=[replace(rule, revert=None) for rule in policy.permits])
        self.permit_lists = {diff: PermitList(policy, context, self.trust, diff.after) for diff in inventory.diffs}
        self.environments = {
            diff: EnvironmentRules(
                diff,
                PermitList(forward, context, self.trust, diff.after) if self.trust.is_restricted else None,
                assess_all(policy, diff, context.now, self.trust.is_restricted),
            )
            for diff in inventory.diffs
        }
        self._search = _SharedPassingValues(list(self.environments.values()), inventory)

    def concerning(self, rules: list[ListRule]) -> list[ListRule]:
        """Returns the rules to show. If the author is unknown, rules for specific authors are shown too."""
        author = self.trust.author
        return [
            rule
            for rule in (rules if self.trust.is_restricted else ())
            if (not rule.authors or not author or rule.authors.matches(author))
            and (self.subjects is None or self.subjects_of(rule))
        ]

    def subjects_of(self, rule: ListRule) -> list[PageDocument]:
        return [subject for subject in self.subjects or () if self._is_about(rule, subject)]

    def _is_about(self, rule: ListRule, subject: PageDocument) -> bool:
        if not subject.is_selected_by(rule):
            return False
        if rule not in self.policy.permits or subject.tie is Tie.NAMED:
            return True
        if self.inventory.is_source(subject.match.doc):
            return False
        may_be_for_other_keys = subject.parts is not None and rule.has_target
        return not may_be_for_other_keys or any(map(subject.holds, paths_under(rule, subject.match.doc)))

    def selected(self, rule: ListRule) -> list[Match]:
        if self.subjects is None:
            matches = list(self.inventory.select(rule.selector))
        else:
            matches = [
                subject.match for subject in self.subjects_of(rule) if not self.inventory.is_source(subject.match.doc)
            ]
        return [match for match in matches if not (match.doc.file and self.policy.is_guardrail(match.doc.file))]

    def permit_list_for(self, rule: ListRule) -> PermitList:
        """Returns the permits of the first environment in which the rule selects something.

        Its windows are read there.
        """
        first = next(iter(self.selected(rule)), None) if rule.during else None
        return self.permit_lists[first.diff if first else self.inventory.comparison.outside]

    def targets(self, rule: ListRule) -> list[tuple[Match, Path]]:
        """Returns the values to list under a rule.

        A rule for whole documents lists any only if it has a bound or a rate.
        """
        if covers_all_fields(rule) and not rule.bound:
            return [(match, ()) for match in self.selected(rule)] if rule.rate else []
        found = ((match, path) for match in self.selected(rule) for path in paths_under(rule, match.doc))
        return [
            (match, path) for match, path in found if self.holds(match, path) and not is_beside_a_tag(rule, match, path)
        ]

    def holds(self, match: Match, path: Path) -> bool:
        """Tells whether the page is about this value."""
        return self.subjects is None or (match in self.subject_of and self.subject_of[match].holds(path))

    def read_by(self, invariant_id: str) -> list[tuple[Match, Path]]:
        """Returns the amounts that an invariant reads. Only invariants limit an author who is not restricted."""
        return [
            (match, place.path)
            for rules in self.environments.values()
            for assessment in rules.assessments
            if assessment.invariant.id == invariant_id
            for place in dict.fromkeys(assessment.after.reads)
            if parse_amount(value_at(place.doc.body, place.path), reads_milli(place.path))
            and self.holds(match := Match(rules.diff, place.doc), place.path)
        ]

    def limits(self, rule: ListRule | None, match: Match, path: Path) -> ValueLimits:
        rules, place, edit = self.environments[match.diff], Place(match.doc, path), edit_at(match, path)
        limits = ValueLimits(match, path)
        limits.limited_by = [assessment.invariant.id for assessment in rules.assessments if place in assessment.places]
        if rule:
            permit_list = self.permit_lists[match.diff]
            limits.forbidden_by = self._forbidding(match.diff, edit)
            limits.rate = rate_use(rule, match.doc, match.diff.environment, self.context)
            if limits.forbidden_by or rule not in permit_list.permits or not permit_list.applies_now(rule):
                return limits
            limits.reverts = list(self._reverts(rule, rules, edit))
            if limits.rate and not limits.rate.left:
                return limits
            if operation_at(rule, match.doc, path) == "image":
                promotable = self._search.promotable(rules, place) if sources_of(rule) else []
                limits.ranges = [span for span in promotable if span.high != text_of(edit.old)]
                return limits
        if path and edit.old is not ABSENT and not self._is_limited_by_effects(rules, place):
            ranges = self._search.ranges(rules, place)
            limits.ranges = [span for span in ranges if not _is_only(span, edit)]
            limits.is_pinned = bool(ranges) and not limits.ranges
        return limits

    def _is_limited_by_effects(self, rules: EnvironmentRules, place: Place) -> bool:
        """Tells whether the value's range depends on rendering.

        Under a permit with no bound, the bounds on the value's effects still apply, and only rendering shows those.
        """
        environment = self.policy.environments.get(rules.diff.environment or "")
        if not environment or not any(isinstance(source, Flux | ArgoCD) for source in environment.builds):
            return False
        if not rules.permit_list or not any(rule.bound or rule.approvers for rule in rules.permit_list.permits):
            return False
        return any(grant_of(rule, place.doc).gives_way for rule in self._search.permits_at(rules, place))

    def _forbidding(self, diff: EnvironmentDiff, edit: Change) -> str | None:
        rules = [
            rule for rule in self.policy.forbids if rule.severity == ERROR and in_force(rule, self.permit_lists[diff])
        ]
        by_manifest = (
            rule for rule in rules if edit.doc.is_rendered and any(stopped_by_manifest(rule, [edit], diff.after))
        )
        if rule := stopping(rules, edit) or next(by_manifest, None):
            return rule.id
        if edit.doc.kind not in ("ConfigMap", "Secret") or not edit.path or edit.old is ABSENT:
            return None
        showing = Showing(self.environments[diff], edit, Place(edit.doc, edit.path))
        objections = self._search.trials.objections_of_list(OtherValue({showing: text_of(edit.old) + "0"}))
        forbidding = {objection.rule for objection in objections if objection.kind is FindingKind.FORBIDDEN}
        return next((rule.id for rule in rules if rule.id in forbidding), None)

    def _reverts(self, rule: ListRule, rules: EnvironmentRules, edit: Change) -> Iterator[Any]:
        if not rule.revert or edit.old is ABSENT:
            return
        earlier = {repr(value): value for value in former_values(rule, edit, self.context) if value is not ABSENT}
        listed = rules._replace(permit_list=self.permit_lists[rules.diff])
        for value in earlier.values():
            if not same(value, edit.old) and self._search.passes(listed, Place(edit.doc, edit.path), value):
                yield value


def _is_only(span: Range, edit: Change) -> bool:
    """Tells whether the range holds only the current value, which always passes because it is not a change."""
    if span.high is None or (span.low or "0") != span.high:
        return False
    milli = reads_milli(edit.path)
    now = parse_amount(edit.old, milli)
    if not parse_amount(span.high, milli):
        return span.high == text_of(edit.old)
    return now == parse_amount(span.high, milli) if now else span.high in text_of(edit.old)
