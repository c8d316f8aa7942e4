"""Joins the findings for a removed block, such as a probe, so that it gets one finding and not one for each field."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from ...model.changes import Change
from ...model.findings import Finding
from ...values.data import ABSENT, Path
from ..wording import action


def removed_block(change: Change) -> Path | None:
    """Returns the path of the outermost entry that was removed together with this value."""
    return change.path[: change.kept + 1] if change.new is ABSENT and change.kept is not None else None


def one_for_each_block(findings: Iterable[Finding]) -> list[Finding]:
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[_block_key(finding)].append(finding)
    return [_joined(first, others) if others else first for first, *others in groups.values()]


def _block_key(finding: Finding) -> Hashable:
    """Returns a key that is equal for the findings that can be joined.

    A finding can be joined only if its message does not depend on the value, as "is forbidden" does not.
    """
    change = finding.change
    if change and finding.predicate and (block := removed_block(change)):
        return finding.kind, finding.rule, finding.environment, change.before, block
    return finding


def _joined(first: Finding, others: list[Finding]) -> Finding:
    assert first.change
    block = removed_block(first.change) or ()
    related = (change for other in others for change in (other.change, *other.related) if change)
    message = f"{action(replace(first.change, path=block))} {first.predicate}"
    return replace(first, message=message, block=block, related=(*first.related, *related))
