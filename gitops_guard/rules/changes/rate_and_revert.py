"""`rate` and `revert`: what the base's recent commits did."""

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
    # One Kind/name may stand in the folders of several clusters.
    return doc.identity, doc.file


class _PastIndex:
    """For each resource, its part of the past changes, by the commit's position in the history."""

    def __init__(self, commits: Sequence[PastChange], environment: str | None) -> None:
        self._environment = environment
        self._by_resource: dict[object, dict[int, PastChange]] = defaultdict(dict)
        self._unrendered = {position: each for position, each in enumerate(commits) if each.edited}
        for position, each in enumerate(commits):
            self._add(position, each.time, each.changes)

    def of(self, doc: Doc) -> list[tuple[int, PastChange]]:
        for position in [position for position, each in self._unrendered.items() if each.may_alter(doc)]:
            commit = self._unrendered.pop(position)
            self._add(position, commit.time, commit.render())
        return sorted(self._by_resource.get(_key(doc), {}).items())

    def _add(self, position: int, time: datetime, changes: list[Change]) -> None:
        for change in (each for each in changes if each.environment == self._environment):
            self._by_resource[_key(change.doc)].setdefault(position, PastChange(time, [])).changes.append(change)


def _earlier(context: Context, seconds: int, doc: Doc, environment: str | None) -> Iterator[PastChange]:
    """What each commit did to a resource, newest first. A move carries its past along."""
    if (seconds, environment) not in context.cache:
        context.cache[seconds, environment] = _PastIndex(context.past(seconds, environment), environment)
    index, newest = context.cache[seconds, environment], 0
    place: Doc | None = doc
    while place:
        commits, place = index.of(place), None
        for position, commit in commits:
            if position >= newest:
                yield commit
                if place := next((each.before for each in commit.changes if each.operation == "move"), None):
                    newest = position + 1
                    break


class RateUse(NamedTuple):
    used: int
    left: int
    opens: int | None  # when one more change is allowed, if none is left


def rate_use(rule: ListRule, doc: Doc, environment: str | None, context: Context) -> RateUse | None:
    """How much of the rule's rate this resource has used. None if the rule has no rate."""
    if not rule.rate:
        return None
    earlier = _earlier(context, rule.rate.per, doc, environment)
    times = sorted(time for time, changes, *_ in earlier if any(permit_covers(rule, change) for change in changes))
    left = max(0, rule.rate.max - len(times))
    return RateUse(len(times), left, None if left else int(times[-rule.rate.max].timestamp()) + rule.rate.per + 1)


def former_values(rule: ListRule, change: Change, context: Context) -> list[Any]:
    """What `revert` lets the field go back to, newest first."""
    if not rule.revert or change.operation != "change" or not change.before or not change.path:
        return []
    values = []
    for commit in _earlier(context, rule.revert, change.before, change.environment):
        for each in commit.changes:
            if each.operation == "change" and each.path == change.path:
                values.append(each.old)
            elif each.operation == "delete" and (value := value_at(each.doc.body, change.path)) is not ABSENT:
                values.append(value)
    return values


def is_revert(rule: ListRule, change: Change, context: Context) -> bool:
    return any(not differences(value, change.new, change.path) for value in former_values(rule, change, context))
