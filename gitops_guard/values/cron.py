"""Parses cron expressions as the Kubernetes CronJob controller does. No Python library reads them the same way.

Other programs also accept a time zone prefix and a field for seconds, so both are optional here.
"""

import re
from datetime import date
from functools import cache
from typing import NamedTuple

from ..errors import InvalidValue

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAYS = tuple(name[:3] for name in DAY_NAMES)
_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Cron(NamedTuple):
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    either_day: bool
    seconds: frozenset[int] = frozenset({0})

    def runs_on(self, day: date) -> bool:
        if day.month not in self.months:
            return False
        by_date, by_weekday = day.day in self.days, day.isoweekday() % 7 in self.weekdays
        return (by_date or by_weekday) if self.either_day else (by_date and by_weekday)


def split_zone(text: str) -> tuple[str, str]:
    """Returns a `CRON_TZ=` or `TZ=` prefix with the space that follows it, and the rest of the text."""
    match = re.match(r"(?:CRON_)?TZ=\S+\s+", text)
    return (match[0], text[match.end() :]) if match else ("", text)


def cron_fields(text: str, seconds_first: bool = False) -> list[str]:
    """Splits an expression into fields. With `seconds_first`, five fields lack the weekday, so `*` is added."""
    fields = text.split()
    return [*fields, "*"] if seconds_first and len(fields) == 5 else _SHORTHANDS.get(text, text).split()


@cache
def parse_cron(text: str, of_cronjob: bool = True, seconds_first: bool = False) -> Cron:
    try:
        if text.startswith("@every"):
            raise ValueError("it counts from whenever it was created, so its times cannot be known")
        if "TZ" in text and of_cronjob:
            raise ValueError("Kubernetes takes the time zone from `timeZone` only")
        fields = cron_fields(text, seconds_first)
        seconds, _ = _field(fields.pop(0) if len(fields) == 6 and not of_cronjob else "0", "second", 0, 59)
        if len(fields) != 5:
            raise ValueError(f"it needs five{'' if of_cronjob else ' or six'} fields, not {len(fields)}")
        minutes, _ = _field(fields[0], "minute", 0, 59)
        hours, _ = _field(fields[1], "hour", 0, 23)
        days, any_day = _field(fields[2], "day", 1, 31)
        months, _ = _field(fields[3], "month", 1, 12, _MONTHS)
        weekdays, any_weekday = _field(fields[4], "weekday", 0, 6, (WEEKDAYS[6], *WEEKDAYS[:6]))
    except ValueError as error:
        raise InvalidValue(f"`{text}` is not a usable cron schedule: {error}", "one such as 0 2 * * sun") from None
    return Cron(minutes, hours, days, months, weekdays, not (any_day or any_weekday), seconds)


def _field(text: str, what: str, least: int, most: int, names: tuple[str, ...] = ()) -> tuple[frozenset[int], bool]:
    """Returns the values of one cron field, and whether the field counts as `*`."""

    def number(word: str) -> int:
        if word.lower() in names:
            return names.index(word.lower()) + least
        if not _is_number(word) or not least <= int(word) <= most:
            raise ValueError(f"the {what} must be {least} to {most}, not `{word}`")
        return int(word)

    values: set[int] = set()
    star = False
    for part in filter(None, text.split(",")):
        span, slash, stride = part.partition("/")
        if slash and not (_is_number(stride) and int(stride)):
            raise ValueError(f"the step in `{part}` must be a number above 0")
        step = int(stride) if slash else 1
        first, dash, last = span.partition("-")
        if first in ("*", "?"):
            start, end = least, most
            star = star or step == 1
        else:
            start = number(first)
            end = number(last) if dash else most if slash else start
        if start > end:
            raise ValueError(f"the range `{span}` runs backwards")
        values.update(range(start, end + 1, step))
    return frozenset(values), star


def _is_number(word: str) -> bool:
    return re.fullmatch(r"\+?[0-9]{1,18}", word) is not None
