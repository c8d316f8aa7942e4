"""Parses the forms of a time window from plain values."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from ..errors import InvalidValue
from .amounts import duration_text, parse_seconds
from .cron import DAY_NAMES, Cron, parse_cron, split_zone
from .data import as_unknown, text_of

DAY = 86400
WEEK = 7 * DAY
# One end of a range: an optional day, and a time.
DAY_AND_TIME = r"(?:([A-Za-z]+):)?([0-9]{1,2}(?:(?::[0-9]{2})? ?[AaPp][Mm]|:[0-9]{2}))"
_RANGE = re.compile(f"{DAY_AND_TIME} ?- ?{DAY_AND_TIME}")
_CLOCK = re.compile(r"([0-9]{1,2})(?::([0-9]{2}))?(?: ?([ap])m)?", re.IGNORECASE)


class Scheduled(NamedTuple):
    """A window that opens on a cron schedule, and stays open for `duration` seconds of elapsed time."""

    cron: Cron
    duration: int


class Weekly(NamedTuple):
    """A window in wall-clock time. Each span has a start, in seconds from Monday 00:00, and a length."""

    spans: tuple[tuple[int, int], ...]


class Once(NamedTuple):
    start: int
    end: int


class Periodic(NamedTuple):
    period: int
    offset: int
    duration: int


class Window(NamedTuple):
    shape: Scheduled | Weekly | Once | Periodic
    zone: tzinfo
    suspended: bool
    text: str


# The required and the optional keys of each form. Every form may also have `timezone` and `suspend`.
FORMS = {
    "cron": ({"cron", "duration"}, {"seconds"}),
    "range": ({"range"}, set()),
    "period": ({"period", "duration"}, {"offset"}),
    "start": ({"start", "end"}, set()),
    "from": ({"from", "to"}, {"days", "minute"}),
    "duration": ({"from", "duration"}, {"days", "minute"}),
    "days": ({"days"}, set()),
}


def form_of(keys: set[str]) -> str:
    keys = keys - {"timezone", "suspend"}
    for form, (needed, optional) in FORMS.items():
        if needed <= keys <= needed | optional:
            return form
    raise InvalidValue(
        "these keys make no window",
        "{cron, duration}, {days, from, to}, {days, from, duration}, {start, end}, {range}, "
        "{period, offset, duration}, or a selector of CronJobs and a duration",
    )


def parse_window(values: Mapping[str, Any], of_cronjob: bool = False) -> Window:
    """Parses a window. With `of_cronjob`, `cron` is a CronJob's schedule, which has no seconds and no zone prefix."""
    unknowns = {key: unknown for key, value in values.items() if (unknown := as_unknown(value)) is not None}
    # The parser's errors quote the text. That helps with a placeholder, but an opaque text may be a secret.
    if not any(unknown.is_opaque for unknown in unknowns.values()):
        window = _parse_text(values, of_cronjob)
        if not unknowns:
            return window
    key, unknown = next(iter(unknowns.items()))
    raise InvalidValue(f"its `{key}` {unknown.cause}")


def _parse_text(values: Mapping[str, Any], of_cronjob: bool) -> Window:
    prefix, cron = ("", text_of(values.get("cron"))) if of_cronjob else split_zone(text_of(values.get("cron")))
    zone = parse_zone(prefix.partition("=")[2].strip() or values.get("timezone", "UTC"))
    suspended = text_of(values.get("suspend", False)).lower()
    if suspended not in ("true", "false"):
        raise InvalidValue(f"`suspend` must be true or false, not `{suspended}`")
    if (form := form_of(set(values))) != "cron":
        shape, text = _shape(form, values, zone)
        return Window(shape, zone, suspended == "true", text)
    duration, seconds_first = _length(values["duration"], bare=False), bool(values.get("seconds")) and not of_cronjob
    note = " (seconds first)" if seconds_first and len(cron.split()) == 5 else ""
    scheduled = Scheduled(parse_cron(cron, of_cronjob, seconds_first), duration)
    return Window(scheduled, zone, suspended == "true", f"{cron}{note} for {duration_text(duration)}")


def parse_zone(name: Any) -> tzinfo:
    from zoneinfo import ZoneInfo

    if name == "UTC":
        return UTC
    try:
        if name in ("localtime", "posixrules"):
            raise KeyError(name)
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        raise InvalidValue(f"`{name}` is not a time zone", "one such as Europe/Amsterdam or UTC") from None


def parse_time(value: Any, zone: tzinfo = UTC, end_of_day: bool = False) -> datetime:
    text = str(value)
    try:
        moment = datetime.fromisoformat(text)
        if end_of_day and _is_date(text):
            moment += timedelta(days=1)
        if not 1970 <= moment.year <= 9000:
            raise ValueError(text)
    except (ValueError, OverflowError):
        raise InvalidValue(f"`{text}` is not a date or time", "2026-12-25 or 2026-12-25T18:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _shape(form: str, values: Mapping[str, Any], zone: tzinfo) -> tuple[Weekly | Once | Periodic, str]:
    if form == "period":
        period, duration = _length(values["period"]), _length(values["duration"])
        offset = parse_seconds(values.get("offset", 0), bare=True) % period
        text = f"{duration_text(duration)} in every {duration_text(period)}, from {duration_text(offset)} on"
        return Periodic(period, offset, duration), text
    if form == "start":
        start, end = parse_time(values["start"], zone), parse_time(values["end"], zone, end_of_day=True)
        if end.timestamp() <= start.timestamp():
            raise InvalidValue(f"the window ends ({values['end']}) before it starts ({values['start']})", "a later end")
        return Once(int(start.timestamp()), int(end.timestamp())), f"{values['start']} to {values['end']}"
    if form == "range":
        return _range(text_of(values["range"])), str(values["range"])
    written = values.get("days", "mon-sun")
    days = ",".join(map(str, written)) if isinstance(written, list) else str(written)
    opens = opening_time(values)
    begins = values["from"] if isinstance(values.get("from"), str) and not _is_by_hour(values) else clock_text(opens)
    if form == "duration":
        duration = _length(values["duration"], bare=False)
        if duration % 60:
            raise InvalidValue("the duration of a window with `from` is whole minutes", "one such as 45m")
        shape = Weekly(tuple(((day * DAY + opens) % WEEK, min(duration, WEEK)) for day in sorted(_days(days))))
        hours = f"{begins} for {duration_text(duration)}"
    else:
        shape = _daily(_days(days), opens, parse_clock(values.get("to", "24:00")))
        hours = f"{begins}-{values['to']}" if form == "from" else "all day"
    return shape, f"{days if 'days' in values else 'daily'} {hours}"


def is_bare_number(value: Any) -> bool:
    return bool(re.fullmatch("[0-9]{1,2}", text_of(value)))


def _is_by_hour(values: Mapping[str, Any]) -> bool:
    return "minute" in values or is_bare_number(values.get("from"))


def opening_time(values: Mapping[str, Any]) -> int:
    """Returns the opening time in seconds from midnight. `from: {hour, minute}` arrives as `from` and `minute`."""
    if not _is_by_hour(values):
        return parse_clock(values.get("from", "00:00"))
    hour, minute = values["from"], values.get("minute", 0)
    for name, value, most in (("hour", hour, 23), ("minute", minute, 59)):
        if not is_bare_number(value) or int(value) > most:
            raise InvalidValue(f"`{value}` is not a valid {name}", f"a number from 0 to {most}")
    return int(hour) * 3600 + int(minute) * 60


def clock_text(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}"


def _length(value: Any, bare: bool = True) -> int:
    seconds = parse_seconds(value, bare)
    if not seconds:
        raise InvalidValue("a window's duration and period must be above 0", "one such as 45m")
    return seconds


def parse_clock(value: Any) -> int:
    if isinstance(value, str) and (match := _CLOCK.fullmatch(value)) and (match[2] or match[3]):
        hours, minutes = int(match[1]), int(match[2] or 0)
        if minutes < 60 and (hours <= 12 if match[3] else hours * 60 + minutes <= 1440):
            hours = hours % 12 + 12 * (match[3].lower() == "p") if match[3] else hours
            return hours * 3600 + minutes * 60
    raise InvalidValue(f"`{value}` is not a time of day", 'one such as "02:30" or 9pm')


def parse_day(word: str) -> int:
    word = word.strip().lower()
    for index, name in enumerate(DAY_NAMES):
        if len(word) >= 2 and name.startswith(word):
            return index
    raise InvalidValue(f"`{word}` is not a day", "mon, tue, wed, thu, fri, sat or sun")


def _days(text: str) -> set[int]:
    days: set[int] = set()
    for part in text.split(","):
        first, dash, last = part.partition("-")
        start = parse_day(first)
        days.update((start + ahead) % 7 for ahead in range((parse_day(last) - start) % 7 + 1 if dash else 1))
    return days


def _daily(days: set[int], opens: int, closes: int) -> Weekly:
    return Weekly(tuple(((day * DAY + opens) % WEEK, (closes - opens) % DAY or DAY) for day in sorted(days)))


def _range(text: str) -> Weekly:
    match = _RANGE.fullmatch(text.strip())
    if not match or (match[3] and not match[1]):
        raise InvalidValue(f"`{text}` is not a range", "sun:03:00-sun:04:00, Sat:00:00-04:00 or 03:00-04:00")
    opens, closes = parse_clock(match[2]), parse_clock(match[4])
    if not match[3]:
        return _daily({parse_day(match[1])} if match[1] else set(range(7)), opens, closes)
    start = parse_day(match[1]) * DAY + opens
    return Weekly(((start % WEEK, (parse_day(match[3]) * DAY + closes - start) % WEEK or WEEK),))
