"""Judges invariants on the live objects of a cluster."""

from dataclasses import replace
from datetime import datetime

from ..model.comparisons import EnvironmentDiff
from ..model.findings import ERROR, Finding, FindingKind
from ..model.states import State
from ..policy.rules import Invariant
from ..rules.invariants.judge_invariants import assess, findings_of


def judge_live(invariant: Invariant, diff: EnvironmentDiff, live: State, now: datetime) -> list[Finding] | None:
    """Returns the invariant's findings in the cluster, or None if it does not apply to this environment.

    A fault is only a warning if both commits have it too, and the cluster is no worse than either of them.
    """
    if not invariant.applies_in(diff.environment):
        return None
    from_head = assess(invariant, EnvironmentDiff(diff.after, live, changes=()), now, is_restricted=False)
    if diff.is_outside_environments and not from_head.before.reads:
        return None
    findings = findings_of(from_head, is_new=True)
    in_head = {unknown.cause for unknown in from_head.before.unknowns}
    is_existing = all(unknown.cause in in_head for unknown in from_head.after.unknowns)
    if any(finding.kind is FindingKind.INVARIANT and finding.severity != ERROR for finding in findings):
        from_base = assess(invariant, EnvironmentDiff(diff.before, live, changes=()), now, is_restricted=False)
        by_base = {fault.key: fault for fault in from_base.faults()}
        findings = [finding if finding.severity == ERROR else by_base.get(finding.key, finding) for finding in findings]
    judged = []
    for finding in findings:
        if finding.kind is FindingKind.UNKNOWN and is_existing:
            finding = finding.excused("the repository cannot work it out either")
        elif invariant.condition.is_per_resource and finding.place and not diff.after.same_as(finding.place.doc):
            finding = finding.excused("the repository does not hold this object")
        judged.append(replace(finding, message=f"in the cluster, {finding.message}"))
    return judged
