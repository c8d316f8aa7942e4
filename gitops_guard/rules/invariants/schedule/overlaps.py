"""Finds where windows overlap, and shows the overlap in words and as a picture."""

from datetime import UTC, datetime, tzinfo

from ....model.findings import Note
from ....values.timeline import Timeline
from ....values.windows import DAY
from ...windows import WindowMatch

_COLUMNS = 48
_SECONDS_A_COLUMN = (1, 5, 15, 60, 300, 900, 1800)


def moment_text(instant: int, zone: tzinfo = UTC, with_day: bool = True) -> str:
    moment = datetime.fromtimestamp(instant, zone)
    clock = moment.strftime("%H:%M:%S" if moment.second else "%H:%M")
    return f"{moment:%a %Y-%m-%d} {clock}" if with_day else clock


def describe_clash(timeline: Timeline, at: int, matches: list[WindowMatch]) -> list[Note]:
    """Returns notes that give each window's times near `at`, in UTC and in its own zone, and draw them on one axis."""
    width = max(len(match.label) for match in matches)
    notes: list[Note] = []
    longest = 0
    for match in matches:
        bits, zone = timeline.lay(match.window).open, match.window.zone
        near = next(
            (time for time in (at, at - timeline.tick, timeline.first(bits)) if time and timeline.has(bits, time)), None
        )
        text = match.window.text + ("" if zone is UTC else f", {zone}")
        if near is not None and near <= at:
            start, end = timeline.span_at(bits, near)
            longest = max(longest, end - start)
            local = "" if zone is UTC else f", {_span(start, end, zone)} {zone}"
            text = f"{_span(start, end, UTC)} UTC{local} ({match.window.text})"
        notes.append((f"{match.label:{width}}  {text}", *([match.place] if match.place else [])))
    step = next((step for step in _SECONDS_A_COLUMN if step * _COLUMNS >= 3 * (longest or DAY)), _SECONDS_A_COLUMN[-1])
    first = (at - step * _COLUMNS // 3) // (12 * step) * (12 * step)
    times = range(first, first + step * _COLUMNS, step)
    axis = "".join(f"{moment_text(time, with_day=False):12}" for time in times[::12])
    notes.append((f"{'UTC':{width}}  {axis}".rstrip(),))
    for match in matches:
        bits = timeline.lay(match.window).open
        bar = "".join("#" if timeline.between(bits, time, time + step) else "." for time in times)
        notes.append((f"{match.label:{width}}  {bar}",))
    return notes


def _span(start: int, end: int, zone: tzinfo) -> str:
    with_day = end - start >= DAY
    return f"{moment_text(start, zone, with_day)}–{moment_text(end, zone, with_day)}"


class WindowSet:
    """A union of many windows, so that one window can be compared with all of them at once."""

    def __init__(self, timeline: Timeline, matches: list[WindowMatch]) -> None:
        self._timeline, self._matches = timeline, matches
        self._own: dict[object, int] = {}
        self._open_at: dict[int, list[WindowMatch]] = {}
        for match in matches:
            bits, known = timeline.lay(match.window).open, self._own.get(match.identity)
            self._own[match.identity] = bits | known if known else bits
        self.open = self._shared = 0  # the times when at least one window is open, and at least two
        for bits in self._own.values():
            self._shared |= self.open & bits
            self.open |= bits

    def first_met_by(self, match: WindowMatch) -> tuple[int, WindowMatch] | None:
        """Returns the first instant at which the window overlaps another window of the set, and that other window."""
        timeline, own = self._timeline, self._own.get(match.identity)
        others = self._shared | (self.open ^ own) if own else self.open
        if not (at := timeline.first(timeline.lay(match.window).open & others)):
            return None
        if at not in self._open_at:
            self._open_at[at] = [
                other for other in self._matches if timeline.between(timeline.lay(other.window).open, at, at + 1)
            ]
        return at, next(other for other in self._open_at[at] if other.identity != match.identity)
