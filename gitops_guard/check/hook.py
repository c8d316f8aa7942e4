"""The pre-commit hook does not block a commit for a fault that it neither causes nor can fix."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from ..model.findings import Finding, FindingKey
from ..model.judgements import Judgement
from ..values.data import fingerprint


def as_hook_judges(judgement: Judgement, errors_of_head: Callable[[], list[Finding]]) -> Judgement:
    judgement = judgement.waiving({error: "CI will settle this" for error in judgement.errors if error.needs_ci})
    if not judgement.errors:
        return judgement
    of_head: dict[FindingKey, list[Finding]] = defaultdict(list)
    for error in errors_of_head():
        of_head[error.key].append(error)
    existing = [error for error in judgement.errors if any(_adds_nothing(error, old) for old in of_head[error.key])]
    return judgement.waiving(dict.fromkeys(existing, "HEAD already has this fault, and CI will still refuse it"))


def _adds_nothing(error: Finding, old: Finding) -> bool:
    """A sum may come nearer to its limit. Any other fault must stay just as it was."""
    if error.overrun:
        return not error.exceeds(old)
    return _figures(error) == _figures(old)


def _figures(finding: Finding) -> Hashable:
    """The message is only compared, never read: it holds the figures of faults that have no change."""
    change = finding.change
    if not change:
        return finding.rule, finding.message, finding.content
    proposed = change.doc.body if change.operation == "create" else change.new
    return finding.rule, finding.message, change.doc.file, change.path, change.doc.stamp or fingerprint(proposed)
