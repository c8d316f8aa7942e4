"""Works out when each window is open in the coming week."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ..model.comparisons import EnvironmentDiff
from ..policy.parts import WindowSpec
from ..policy.rules import Invariant, ListRule
from ..rules.references import Reader
from ..rules.windows import WindowMatch, window_matches
from ..values.timeline import Timeline
from ..values.windows import DAY, WEEK

SLOT = 2 * 3600


class WindowWeek(NamedTuple):
    match: WindowMatch
    environments: list[str]
    is_open: bool
    until: int | None  # when the window next opens or closes; None if not within a year
    slots: list[bool]  # for each SLOT from midnight UTC today, whether the window is open at some time in it


def midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0)


def window_weeks(
    rules: list[ListRule], invariants: list[Invariant], diffs: Sequence[EnvironmentDiff], now: datetime
) -> list[WindowWeek]:
    """Returns the windows that the rules use. A window that is the same in several environments is listed once."""
    found: dict[object, tuple[WindowMatch, list[str]]] = {}
    for diff in diffs:
        for spec in _specs(rules, invariants, diff):
            for match in window_matches(spec, Reader(diff.after)):
                _, names = found.setdefault((match.label, match.meaning[1:]), (match, []))
                if match.place and diff.environment and diff.environment not in names:
                    names.append(diff.environment)
    return [_week(match, names, now) for match, names in found.values()]


def _specs(rules: list[ListRule], invariants: list[Invariant], diff: EnvironmentDiff) -> Iterator[WindowSpec]:
    yield from (spec for rule in rules for spec in rule.during)
    for invariant in invariants:
        if invariant.applies_in(diff.environment):
            yield from invariant.condition.shown_windows()


def _week(match: WindowMatch, environments: list[str], now: datetime) -> WindowWeek:
    year = Timeline(now, [match.window], length=366 * DAY)
    bits = year.lay(match.window).open
    is_open = year.has(bits, year.now)
    start = int(midnight(now).timestamp())
    slots = [year.between(bits, time, time + SLOT) for time in range(start, start + WEEK, SLOT)]
    return WindowWeek(match, environments, is_open, year.first(~bits if is_open else bits), slots)
