"""Reports what a person's edit of `ignore` hides from the invariants, because such an edit takes effect at once."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ..model.comparisons import Comparison
from ..model.documents import Doc, Place
from ..model.findings import ERROR, Finding, FindingKind
from ..policy.rules import Invariant, Policy
from ..rules.invariants.judge_invariants import assess_if_touched, findings_of


def hidden_by_ignore(
    proposed: Policy,
    invariants: Sequence[Invariant],
    comparison: Comparison,
    known: Sequence[Finding],
    now: datetime,
    level: str,
) -> Iterator[Finding]:
    """Yields the findings about files that the proposal newly ignores.

    `comparison` must be made with the base's `ignore`. `level` is the severity of `unseen`.
    """
    told = {finding.key for finding in known}
    for diff in comparison.diffs:
        for invariant in invariants:
            assessment = assess_if_touched(invariant, diff, now, is_restricted=False, is_new=True)
            if not assessment:
                continue
            read = (place.doc for place in assessment.after.reads)
            hidden = next((doc for doc in read if doc.file and proposed.ignores(doc.file)), None)
            if not hidden:
                continue
            faults = [fault for fault in findings_of(assessment) if fault.key not in told]
            yield from (fault.excused(f"the change's own `ignore` hides {hidden.file}") for fault in faults)
            if level == ERROR or (level != "ignore" and not faults):
                yield _no_longer_seen(invariant, hidden, diff.environment, level)


def _no_longer_seen(invariant: Invariant, doc: Doc, environment: str | None, severity: str) -> Finding:
    message = f"{invariant.id} would no longer see {doc.label}, since `ignore` comes to cover its file"
    cure = f"if it is deployed, keep {doc.file} out of `ignore`"
    return invariant.finding(
        FindingKind.UNSEEN, message, cure, severity=severity, environment=environment, place=Place(doc)
    )
