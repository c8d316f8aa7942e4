"""Applies all the rules to one comparison. Judging alters nothing, so the order of the rules does not matter."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.context import Context
from ..model.findings import ERROR, WARNING, Finding, FindingKey, FindingKind, Source
from ..model.judgements import Judgement
from ..model.sync import PartialSync
from ..model.unreadable import Unreadable
from ..policy.rules import Invariant, Policy
from .advice.environment_rules import EnvironmentRules
from .changes.budget import over_budget
from .changes.fragile import fragile
from .changes.judge_changes import judge_changes, judge_edits
from .changes.no_effect import with_idle_edits_told
from .changes.permits import PermitList
from .changes.removed_blocks import one_for_each_block
from .invariants.assessment import Assessment
from .invariants.judge_invariants import applies, assess_if_touched, findings_of
from .renamed_clusters import rules_left_behind
from .rule_set import RuleSet
from .trust import AuthorTrust, approvals_of
from .unseen import unseen


class Judged(NamedTuple):
    """A judgement, with the inputs that are needed to report it and to try other values."""

    judgement: Judgement
    comparison: Comparison
    trust: AuthorTrust
    policy: Policy
    environments: list[EnvironmentRules]


def judge(rule_set: RuleSet, comparison: Comparison, context: Context, trust: AuthorTrust) -> Judged:
    policy = rule_set.policy
    comparison = comparison.for_one_reader()
    hearing = _Hearing(rule_set, comparison, context, trust)
    found = [finding for step in RULES for finding in step(hearing)]
    findings = (*unreadable_findings(comparison.faults_met()), *found)
    edits_only_guardrails = all(map(policy.is_guardrail, comparison.files))
    judgement = Judgement(
        (*comparison.changes, *hearing.of_edits.changes),
        findings,
        {change: permit for listed in hearing.of_changes for change, permit in listed.allowed.items()},
        approvals_of(findings, policy, trust, edits_only_guardrails),
    )
    return Judged(judgement, comparison, trust, policy, hearing.environments())


def unreadable_findings(faults: Iterable[Unreadable]) -> Iterator[Finding]:
    for fault in faults:
        finding = Finding(
            FindingKind.UNREADABLE,
            fault.problem,
            fault.cure,
            WARNING if fault.in_base else ERROR,
            environment=fault.environment,
            source=Source(fault.file, fault.line) if fault.file else None,
            content=fault.content,
            needs_ci=fault.needs_ci,
            render_problem=fault.render_problem,
            detail={"fetch": "failed"} if fault.is_fetch else {},
        )
        yield finding.excused("the check goes on, and what this deploys is not judged") if fault.is_fetch else finding


class _Assessed(NamedTuple):
    assessment: Assessment[Any]
    is_new: bool
    is_retired: bool
    partial_sync: PartialSync | None = None  # set if the state leaves out edits that will not reach the cluster


@dataclass
class _Hearing:
    """The inputs and intermediate results that the steps in `RULES` share. Each result is computed on first use."""

    rule_set: RuleSet
    comparison: Comparison
    context: Context
    trust: AuthorTrust

    @property
    def applies_list(self) -> bool:
        return self.trust.is_restricted and self.rule_set.has_list

    @cached_property
    def permit_lists(self) -> dict[EnvironmentDiff, PermitList]:
        """The permit list of each environment. Empty if the list does not apply to the author."""
        diffs = self.comparison.diffs if self.applies_list else ()
        return {diff: PermitList(self.rule_set.policy, self.context, self.trust, diff.before) for diff in diffs}

    @cached_property
    def of_changes(self) -> list[Judgement]:
        return [judge_changes(diff, permit_list) for diff, permit_list in self.permit_lists.items()]

    @cached_property
    def of_edits(self) -> Judgement:
        if not self.applies_list:
            return Judgement((), ())
        return judge_edits(self.comparison, self.permit_lists[self.comparison.outside])

    @cached_property
    def assessed(self) -> dict[EnvironmentDiff, list[_Assessed]]:
        return {diff: list(self._assess(diff)) for diff in self.comparison.diffs}

    def _assess(self, diff: EnvironmentDiff) -> Iterator[_Assessed]:
        new, retired = set(self.rule_set.new), set(self.rule_set.retired)
        is_removed = diff.environment in self.comparison.removed_environments
        for invariant in (*self.rule_set.invariants, *self.rule_set.retired):
            if is_removed and not self._outlasts_cluster(invariant):
                continue
            is_new, is_retired = invariant in new, invariant in retired
            judged = replace(invariant, severity=WARNING) if is_retired else invariant
            if assessment := assess_if_touched(
                judged, diff, self.context.now, self.trust.is_restricted, is_new or is_retired
            ):
                yield _Assessed(assessment, is_new, is_retired)
        for partial in () if is_removed else diff.sync.partial_syncs:
            arrived = diff.during(partial)
            for invariant in self.rule_set.invariants:
                if assessment := assess_if_touched(
                    invariant, arrived, self.context.now, self.trust.is_restricted, False
                ):
                    yield _Assessed(assessment, invariant in new, False, partial)

    def _outlasts_cluster(self, invariant: Invariant) -> bool:
        """Whether the invariant is still judged in a cluster that the change removes.

        Most invariants are not. For a restricted author, a floor is, and so is an invariant that names the cluster.
        """
        is_for_any_name = applies(invariant, "")
        return self.trust.is_restricted and (invariant.condition.needs_resources or not is_for_any_name)

    def environments(self) -> list[EnvironmentRules]:
        return [
            EnvironmentRules(diff, self.permit_lists.get(diff), [entry.assessment for entry in assessed])
            for diff, assessed in self.assessed.items()
        ]


def _list_findings(hearing: _Hearing) -> list[Finding]:
    judgements = (*hearing.of_changes, hearing.of_edits)
    findings = one_for_each_block(finding for judgement in judgements for finding in judgement.findings)
    return with_idle_edits_told(findings, hearing.comparison.diffs) if hearing.applies_list else findings


def _budget_findings(hearing: _Hearing) -> Iterable[Finding]:
    return over_budget(hearing.rule_set.policy, hearing.comparison) if hearing.applies_list else ()


def _invariant_findings(hearing: _Hearing) -> Iterator[Finding]:
    for assessed in hearing.assessed.values():
        reported: set[FindingKey] = set()
        for assessment, is_new, is_retired, partial in assessed:
            for finding in findings_of(assessment, is_new):
                if is_retired:
                    yield replace(finding, excuse="this is the invariant as it was before the change")
                    continue
                is_fault = not finding.excuse
                if not partial:
                    yield finding
                elif is_fault and finding.key not in reported:
                    note = f"this is without the edits that will not reach the cluster: {partial.without}"
                    yield replace(finding, notes=(*finding.notes, (note,)))
                reported |= {finding.key} if is_fault else set()


def _fragile_findings(hearing: _Hearing) -> Iterable[Finding]:
    if not hearing.applies_list:
        return ()
    findings = (finding for judgement in hearing.of_changes for finding in judgement.findings)
    forbidden = {finding.change for finding in findings if finding.kind is FindingKind.FORBIDDEN and finding.change}
    return fragile(hearing.comparison.diffs, forbidden)


def _unseen_findings(hearing: _Hearing) -> Iterable[Finding]:
    entries = (entry for assessed in hearing.assessed.values() for entry in assessed)
    assessments = [entry.assessment for entry in entries if not entry.partial_sync]
    policy, invariants, comparison = hearing.rule_set.policy, hearing.rule_set.invariants, hearing.comparison
    left_behind = rules_left_behind(policy, invariants, comparison, hearing.applies_list)
    return [*unseen(policy, invariants, comparison, assessments, hearing.applies_list), *left_behind]


# This order only decides the order of findings that are on the same line in a report.
RULES: tuple[Callable[[_Hearing], Iterable[Finding]], ...] = (
    _list_findings,
    _budget_findings,
    _invariant_findings,
    _fragile_findings,
    _unseen_findings,
)
