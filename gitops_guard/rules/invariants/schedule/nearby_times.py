"""Moves a window a little earlier or later, to give candidates for a safe time, the nearest first."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ....values.amounts import duration_text, parse_seconds
from ....values.cron import WEEKDAYS, cron_fields, split_zone
from ....values.windows import DAY_AND_TIME, clock_text, is_bare_number, parse_clock, parse_day

_MINUTES_A_DAY = 24 * 60


def shifted(key: str, window: Mapping[str, Any], direction: int) -> Iterator[tuple[int, Any]]:
    """Yields pairs of the distance in seconds and the moved value.

    `key` is the window's key whose value is moved. `direction` is -1 for earlier and 1 for later.
    """
    value, seconds_first = window[key], bool(window.get("seconds"))
    if key == "cron":
        zone, cron = split_zone(value)
        fields = cron_fields(cron, seconds_first)
        if seconds_first and len(cron.split()) == 5:
            # The author most likely wrote five fields as for a CronJob, so first offer them with seconds added.
            fields = ["0", *cron.split()]
            yield 0, zone + " ".join(fields)
        elif seconds_first and len(fields) == 5:
            fields = ["0", *fields]  # a word such as @daily expands to five fields
        for minutes, time in _cron(fields[-5:], direction):
            yield 60 * minutes, zone + " ".join((*fields[:-5], time))
    elif key == "range":
        for minutes in range(30, 7 * _MINUTES_A_DAY // 2 if re.search("[A-Za-z]:", value) else _MINUTES_A_DAY, 30):
            yield 60 * minutes, _range(value, minutes * direction)
    elif key == "from" and "duration" in window:
        yield from _start(value, direction)
    elif key == "offset":
        seconds, period, duration = (parse_seconds(window[name], bare=True) for name in (key, "period", "duration"))
        # Trying a time that is not a whole minute costs sixty times as much.
        is_fine = period < 600 or any(length % 60 for length in (seconds, period, duration))
        for step in (*(range(1, 60) if is_fine else ()), *range(60, 3600, 60), *range(3600, 86400, 900)):
            if step < period and (moved := seconds + step * direction) >= 0:
                yield step, type(value)(moved) if str(value).isdigit() else duration_text(moved)


def _start(value: Any, direction: int) -> Iterator[tuple[int, Any]]:
    """Yields other start times on the same day. The day is a separate value, which is not moved."""
    is_hour = is_bare_number(value)
    start, step = (int(value) * 3600, 3600) if is_hour else (parse_clock(value), 1800)
    for time in range(start + step * direction, _MINUTES_A_DAY * 60 if direction > 0 else -1, step * direction):
        hour = f"{time // 3600:0{len(value)}}" if is_hour and isinstance(value, str) else time // 3600
        yield abs(time - start), hour if is_hour else clock_text(time)


def _cron(fields: list[str], direction: int) -> Iterator[tuple[int, str]]:
    minute, hour, *rest = fields
    if minute.isdigit() and hour.isdigit():
        start = int(hour) * 60 + int(minute)
        for moved in range(1, _MINUTES_A_DAY):
            if (time := (start + moved * direction) % _MINUTES_A_DAY) % 15 == 0:
                yield moved, " ".join((str(time % 60), str(time // 60), *rest))
    elif minute.isdigit():
        for moved in range(1, 60):
            if (time := (int(minute) + moved * direction) % 60) % 5 == 0:
                yield moved, " ".join((str(time), hour, *rest))


def _range(text: str, minutes: int) -> str:
    def move(match: re.Match[str]) -> str:
        days, time = divmod(parse_clock(match[2]) // 60 + minutes, _MINUTES_A_DAY)
        clock = clock_text(time * 60)
        if not match[1]:
            return clock
        day = WEEKDAYS[(parse_day(match[1]) + days) % 7]
        return f"{day.capitalize() if match[1][0].isupper() else day}:{clock}"

    return re.sub(DAY_AND_TIME, move, text)
