"""Checks `budget`, the size limit of one proposal. An edit that appears in several environments counts once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from ...model.changes import Change
from ...model.comparisons import Comparison
from ...model.findings import Finding, FindingKind, Overrun
from ...policy.rules import Policy
from ..wording import whom_to_ask


def over_budget(policy: Policy, comparison: Comparison) -> Iterator[Finding]:
    # A new version of a chart is one change, whatever it does to the chart's resources.
    causes = (cause for diff in comparison.diffs for cause in diff.causes if not cause.is_written)
    effects = {effect for cause in causes for effect in cause.effects}
    changes = [change for change in comparison.changes if change not in effects]
    for name, limit in policy.budget.items():
        count, what = (_changes(changes), name) if name == "changes" else (_resources(changes), "resources and files")
        if count > limit:
            yield Finding(
                FindingKind.BUDGET,
                f"the proposal has {count} {what}; the budget is {limit}",
                f"split it into smaller proposals, or {whom_to_ask(policy)}",
                owner=policy.owner,
                source=policy.budget_source,
                subject=name,
                overrun=Overrun(name, count - limit),
                detail={"of": name, "count": count, "allowed": limit},
            )


def _changes(changes: list[Change]) -> int:
    return _count(
        (change.environment, (_edited_file(change), change.doc.label, change.operation, change.path))
        for change in changes
    )


def _resources(changes: list[Change]) -> int:
    files = defaultdict(set)
    for change in changes:
        files[change.environment, change.doc.label, change.doc.namespace, change.doc.file].add(_edited_file(change))
    return _count((environment, (label, frozenset(edited))) for (environment, label, *_), edited in files.items())


def _edited_file(change: Change) -> str | None:
    return change.written.doc.file


def _count(items: Iterable[tuple[str | None, Hashable]]) -> int:
    """Counts (environment, key) pairs. A key counts as often as it occurs in the environment that has it most often."""
    most: Counter[Hashable] = Counter()
    for (_, key), times in Counter(items).items():
        most[key] = max(times, most[key])
    return most.total()
