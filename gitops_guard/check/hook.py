"""Relaxes the verdict for the pre-commit hook: a commit is not blocked for a fault that it cannot cause or fix."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from ..model.findings import Finding, FindingKey
from ..model.judgements import Judgement
from ..values.data import fingerprint


def as_hook_judges(judgement: Judgement, errors_of_head: Callable[[], list[Finding]]) -> Judgement:
    """Returns the judgement with two sorts of errors waived: those that only CI can decide, and those that HEAD has."""
    judgement = judgement.waiving({error: "CI will settle this" for error in judgement.errors if error.needs_ci})
    if not judgement.errors:
        return judgement
    of_head: dict[FindingKey, list[Finding]] = defaultdict(list)
    for error in errors_of_head():
        of_head[error.key].append(error)
    existing = [error for error in judgement.errors if any(_adds_nothing(error, old) for old in of_head[error.key])]
    return judgement.waiving(dict.fromkeys(existing, "HEAD already has this fault, and CI will still refuse it"))


def _adds_nothing(error: Finding, old: Finding) -> bool:
    """Whether an error is no worse than HEAD's. A sum may move toward its limit; any other fault must be unchanged."""
    if error.overrun:
        return not error.exceeds(old)
    return _figures(error) == _figures(old)


def _figures(finding: Finding) -> Hashable:
    """Returns a value that identifies a fault and its numbers.

    The message is compared, but never parsed. For a fault with no change, only the message has the numbers.
    """
    change = finding.change
    if not change:
        return finding.rule, finding.message, finding.content
    proposed = change.doc.body if change.operation == "create" else change.new
    return finding.rule, finding.message, change.doc.file, change.path, change.doc.stamp or fingerprint(proposed)
