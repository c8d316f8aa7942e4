"""Implements `rate` and `revert`, which depend on the base's recent commits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ...diff.leaves import differences
from ...model.changes import Change
from ...model.context import Context, PastChange
from ...model.documents import Doc
from ...policy.rules import ListRule
from ...values.data import ABSENT, value_at
from .coverage import permit_covers


def _key(doc: Doc) -> Any:
    # The same Kind/name may be written in the folders of several clusters.
    return doc.identity, doc.file


class _PastIndex:
    """Indexes the past changes by resource, and then by the commit's position in the history."""

    def __init__(self, commits: Sequence[PastChange], environment: str | None) -> None:
        self._environment = environment
        self._by_resource: dict[object, dict[int, PastChange]] = defaultdict(dict)
        self._unrendered = {position: commit for position, commit in enumerate(commits) if commit.edited}
        for position, commit in enumerate(commits):
            self._add(position, commit.time, commit.changes)

    def of(self, doc: Doc) -> list[tuple[int, PastChange]]:
        for position in [position for position, commit in self._unrendered.items() if commit.may_alter(doc)]:
            commit = self._unrendered.pop(position)
            self._add(position, commit.time, commit.render())
        return sorted(self._by_resource.get(_key(doc), {}).items())

    def _add(self, position: int, time: datetime, changes: list[Change]) -> None:
        for change in (change for change in changes if change.environment == self._environment):
            self._by_resource[_key(change.doc)].setdefault(position, PastChange(time, [])).changes.append(change)


def _earlier(context: Context, seconds: int, doc: Doc, environment: str | None) -> Iterator[PastChange]:
    """Yields each commit's changes to one resource, newest first. The history follows the resource through a move."""
    if (seconds, environment) not in context.cache:
        context.cache[seconds, environment] = _PastIndex(context.past(seconds, environment), environment)
    index, newest = context.cache[seconds, environment], 0
    place: Doc | None = doc
    while place:
        commits, place = index.of(place), None
        for position, commit in commits:
            if position >= newest:
                yield commit
                if place := next((change.before for change in commit.changes if change.operation == "move"), None):
                    newest = position + 1
                    break


class RateUse(NamedTuple):
    used: int
    left: int
    opens: int | None  # when one more change is allowed, if none is left


def rate_use(rule: ListRule, doc: Doc, environment: str | None, context: Context) -> RateUse | None:
    """Returns how much of the rule's rate this resource has used, or None if the rule has no rate."""
    if not rule.rate:
        return None
    earlier = _earlier(context, rule.rate.per, doc, environment)
    times = sorted(time for time, changes, *_ in earlier if any(permit_covers(rule, change) for change in changes))
    left = max(0, rule.rate.max - len(times))
    return RateUse(len(times), left, None if left else int(times[-rule.rate.max].timestamp()) + rule.rate.per + 1)


def former_values(rule: ListRule, change: Change, context: Context) -> list[Any]:
    """Returns the values that `revert` lets the field go back to, newest first."""
    if not rule.revert or change.operation != "change" or not change.before or not change.path:
        return []
    values = []
    for commit in _earlier(context, rule.revert, change.before, change.environment):
        for earlier in commit.changes:
            if earlier.operation == "change" and earlier.path == change.path:
                values.append(earlier.old)
            elif earlier.operation == "delete" and (value := value_at(earlier.doc.body, change.path)) is not ABSENT:
                values.append(value)
    return values


def is_revert(rule: ListRule, change: Change, context: Context) -> bool:
    return any(not differences(value, change.new, change.path) for value in former_values(rule, change, context))
