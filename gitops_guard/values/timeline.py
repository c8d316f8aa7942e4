"""Represents time windows as bit sets, so that four years of them can be compared in a few operations."""

from collections.abc import Container, Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from .windows import DAY, WEEK, Once, Periodic, Scheduled, Weekly, Window

FOUR_YEARS = 1461 * DAY
MOST_INTERVALS = 5_000_000
_EPOCH = date(1970, 1, 1)
_FIRST_MONDAY = 4 * DAY
# Local time is computed this far beyond both ends of a timeline. No time zone has a larger offset.
_MARGIN = 2 * DAY


class Laid(NamedTuple):
    """A window as two bit sets: when it opens, and when it is open. Bit N is the Nth tick of a timeline."""

    openings: int
    open: int


def too_many_intervals(window: Window) -> bool:
    return isinstance(window.shape, Periodic) and FOUR_YEARS // window.shape.period > MOST_INTERVALS


def length_that_tells(windows: Iterable[Window], every: int = 0) -> int:
    """Returns how many seconds to look ahead. If all windows repeat, two of their common cycles show every case."""
    cycles = [_cycle(window) for window in windows]
    return min(FOUR_YEARS, 2 * lcm(*cycles) + every + _MARGIN) if all(cycles) else FOUR_YEARS


def _cycle(window: Window) -> int:
    """Returns the seconds after which a window repeats, or 0 if that depends on the calendar or on a time zone."""
    shape = window.shape
    if isinstance(shape, Periodic):
        return shape.period
    if isinstance(shape, Once) or window.zone is not UTC:
        return 0
    return WEEK if isinstance(shape, Weekly) or (len(shape.cron.days), len(shape.cron.months)) == (31, 12) else 0


class Timeline:
    """The time from `now` on, in the longest ticks that these windows allow: a minute, or a divisor of a minute."""

    def __init__(self, now: datetime, windows: Iterable[Window], length: int = FOUR_YEARS, unit: int = 60) -> None:
        self.now = int(now.timestamp())
        self.tick = gcd(60, unit)
        lead = 0
        for window in windows:
            shape = window.shape
            if isinstance(shape, Scheduled):
                self.tick = gcd(self.tick, shape.duration, *shape.cron.seconds)
                lead = max(lead, min(shape.duration, 2 * FOUR_YEARS))
            elif not isinstance(shape, Weekly):
                self.tick = gcd(self.tick, *shape)
        # The timeline starts in the past, because a window that opened before now may still be open.
        self._origin = (self.now - lead) // DAY * DAY - DAY
        self._size = -((self._origin - self.now - length) // self.tick)
        self._first = (self.now - self._origin) // self.tick
        self.ahead = _ones(self._first, self._size)
        self._laid: dict[Window, Laid] = {}

    @property
    def frame(self) -> tuple[int, int, int]:
        """The origin, tick and size. Bit sets from two timelines can be combined if their frames are equal."""
        return self._origin, self.tick, self._size

    def first(self, bits: int) -> int | None:
        """Returns the first instant of a bit set from now on, in seconds since the epoch."""
        bits &= self.ahead
        return max(self.now, self._time(_lowest(bits))) if bits else None

    def has(self, bits: int, instant: int) -> bool:
        return instant >= self._origin and bool(bits >> self._index(instant) & 1)

    def span_at(self, bits: int, instant: int) -> tuple[int, int]:
        """Returns the start and the end of the unbroken run of set bits that contains an instant."""
        index = self._index(instant)
        start = (~bits & _ones(0, index)).bit_length()
        return self._time(start), self._time(index + _lowest(~(bits >> index)))

    def between(self, bits: int, start: int, end: int) -> bool:
        """Returns whether the bit set contains any instant of a half-open interval."""
        return bool(bits & _ones(max(0, self._index(start)), max(0, self._index(end - 1) + 1)))

    def overdue(self, openings: int, every: int) -> int:
        """Returns the instants at which `every` seconds have passed since now and since the last opening."""
        return self.ahead & ~self._stretch(openings & self.ahead | 1 << self._first, every)

    def lay(self, window: Window) -> Laid:
        if window not in self._laid:
            self._laid[window] = Laid(0, 0) if window.suspended else self._lay(window)
        return self._laid[window]

    def keep_only(self, windows: Container[Window]) -> None:
        """Frees the bit sets of all other windows. Each set may take megabytes."""
        self._laid = {window: laid for window, laid in self._laid.items() if window in windows}

    def _index(self, instant: int) -> int:
        return (instant - self._origin) // self.tick

    def _time(self, index: int) -> int:
        return self._origin + index * self.tick

    def _lay(self, window: Window) -> Laid:
        shape = window.shape
        if isinstance(shape, Once):
            start, end = (min(max(self._index(instant), 0), self._size) for instant in shape)
            return Laid(_ones(start, min(start + 1, end)), _ones(start, end))
        if isinstance(shape, Periodic):
            phase = (shape.offset - self._origin) % shape.period
            openings = self._repeat(1, shape.period, self._size) << min(phase // self.tick, self._size)
            carried = min(max(0, phase - shape.period + shape.duration) // self.tick, self._size)
            return Laid(openings, self._stretch(openings, shape.duration) | _ones(0, carried))
        if isinstance(shape, Scheduled):
            openings = self._from_local(self._cron_days(shape), window.zone)
            return Laid(openings, self._stretch(openings, shape.duration))
        open_ = self._from_local(self._weeks(shape.spans), window.zone)
        starts = self._from_local(self._weeks((start, self.tick) for start, _ in shape.spans), window.zone)
        return Laid(starts | (open_ & ~(open_ << 1)), open_)

    def _cron_days(self, shape: Scheduled) -> int:
        per_minute = 60 // self.tick
        minute = sum(1 << second // self.tick for second in shape.cron.seconds)
        hour = sum(minute << number * per_minute for number in shape.cron.minutes)
        day = sum(hour << number * 60 * per_minute for number in shape.cron.hours)
        busy, idle = (bits.to_bytes(180 * per_minute, "little") for bits in (day, 0))
        days = _dates(self._origin - _MARGIN, self._time(self._size) + _MARGIN)
        return int.from_bytes(b"".join(busy if shape.cron.runs_on(on_date) else idle for on_date in days), "little")

    def _weeks(self, spans: Iterable[tuple[int, int]]) -> int:
        week = 0
        for start, length in spans:
            week |= _ones(start // self.tick, (start + length) // self.tick)
        # Start one week earlier, for a span that continues past Sunday.
        skipped = (self._origin - _MARGIN - _FIRST_MONDAY) % WEEK + WEEK
        return self._repeat(week, WEEK, self._size + 3 * WEEK // self.tick) >> skipped // self.tick

    def _from_local(self, local: int, zone: tzinfo) -> int:
        """Converts bits from local time to UTC. A skipped local time never occurs, and a repeated one occurs twice."""
        stretches: dict[int, int] = {}
        for start, end, offset in _offsets(zone, self._origin, self._time(self._size)):
            stretches[offset] = stretches.get(offset, 0) | _ones(self._index(start), self._index(end))
        bits = 0
        for offset, stretch in stretches.items():
            bits |= local >> (_MARGIN + offset) // self.tick & stretch
        return bits

    def _repeat(self, bits: int, period: int, size: int) -> int:
        stride = period // self.tick
        while stride < size:
            bits |= (bits & _ones(0, size - stride)) << stride
            stride *= 2
        return bits

    def _stretch(self, bits: int, duration: int) -> int:
        ticks, done = min(duration // self.tick, self._size), 1
        while done < ticks:
            step = min(done, ticks - done)
            bits |= bits << step
            done += step
        return bits


def _ones(start: int, end: int) -> int:
    return ((1 << end - start) - 1) << start if end > start else 0


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


@lru_cache(maxsize=8)
def _dates(start: int, end: int) -> list[date]:
    return [_EPOCH + timedelta(days=day) for day in range(start // DAY, end // DAY + 1)]


@lru_cache(maxsize=64)
def _offsets(zone: tzinfo, start: int, end: int) -> list[tuple[int, int, int]]:
    """Returns the start, end and offset of each period in which a zone keeps one offset from UTC."""

    def offset(instant: int) -> int:
        return int((datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()).total_seconds())

    stretches = []
    since, current = start, offset(start)
    for day in range(start, end, DAY):
        early, late = day, min(day + DAY, end)
        if offset(late) == current:
            continue
        while late - early > 1:
            middle = (early + late) // 2
            early, late = (middle, late) if offset(middle) == current else (early, middle)
        stretches.append((since, late, current))
        since, current = late, offset(late)
    return [*stretches, (since, end, current)]
