"""From a window in a policy to the windows that it stands for in a state."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from ..model.documents import Doc, Place
from ..model.states import State
from ..policy.parts import Reference, WindowSpec
from ..values.data import ABSENT, shared_length
from ..values.timeline import Timeline, too_many_intervals
from ..values.windows import DAY, Once, Window, parse_window
from .references import Found, Reader

_CRONJOB = {"cron": ("spec", "schedule"), "timezone": ("spec", "timeZone"), "suspend": ("spec", "suspend")}
_TIMES = ("cron", "range", "offset", "from", "start")


class WindowMatch(NamedTuple):
    """One match of a window."""

    label: str
    window: Window
    places: dict[str, Place]  # where each of its values is written, by the window's key
    key: Any  # the same on both sides of a change, and for the same match in `window` and in `avoid`
    values: dict[str, Any]  # as they were read, after any `extract`

    @property
    def meaning(self) -> tuple[Any, ...]:
        return self.key, self.window.shape, str(self.window.zone), self.window.suspended

    @property
    def identity(self) -> tuple[Any, ...]:
        """Tells it from a namesake in another file."""
        return self.key, self.place and self.place.doc.file

    @property
    def place(self) -> Place | None:
        return next((self.places[key] for key in (*_TIMES, *self.places) if key in self.places), None)


def window_matches(spec: WindowSpec, reader: Reader) -> list[WindowMatch]:
    matches: list[WindowMatch] = []
    if spec.cronjobs and not spec.cronjobs.applies_in(reader.state.environment):
        return matches
    for found in _cronjobs(spec, reader) if spec.cronjobs else _matches(spec.values, reader, None):
        places = {key: each.place for key, each in found.items() if each.place}
        place = next((places[key] for key in _TIMES if key in places), None)
        label = place.doc.label if place and (spec.cronjobs or not spec.name) else spec.name
        if any(part.is_opaque for part in found.values()):
            continue
        values = {key: each.value for key, each in found.items() if each.value is not ABSENT}
        kind = _scheduled_kind(places.get("cron"))
        if kind == "ScheduledBackup" and not (isinstance(cron := spec.values.get("cron"), Reference) and cron.extract):
            values["seconds"] = True
        try:
            window = parse_window(values, of_cronjob=kind == "CronJob")
            if too_many_intervals(window):
                raise ValueError("it is past the limit of 5 million intervals a schedule")
        except ValueError as error:
            for part in found.values():
                reader.withdraw(part)
            reader.give_up(f"{label or 'the window'}: {error}", place, "write a schedule that can be worked out")
            continue
        key = (place.doc.key, place.path) if place else spec.name or repr(spec.values)
        matches.append(WindowMatch(label or window.text, window, places, key, values))
    return matches


def _scheduled_kind(place: Place | None) -> str | None:
    """The kind of resource whose own schedule lies there. It decides how the fields are read."""
    return place.doc.kind if place and place.path == _CRONJOB["cron"] else None


def _cronjobs(spec: WindowSpec, reader: Reader) -> Iterator[dict[str, Found]]:
    assert spec.cronjobs
    selected = reader.state.select(spec.cronjobs)
    docs = [doc for doc in selected if doc.kind == "CronJob" or reader.at(doc, _CRONJOB["cron"]) is not ABSENT]
    if not docs:
        reader.finds_nothing(str(spec.cronjobs))
    for doc in docs:
        own = {key: Found(reader.at(doc, path), key, Place(doc, path)) for key, path in _CRONJOB.items()}
        if not reader.is_single(doc, spec.cronjobs):
            continue
        if own["cron"].value is ABSENT:
            reader.give_up(f"{doc.label} has no spec.schedule", Place(doc), "give it one")
            continue
        own = {key: each._replace(value=ABSENT) if each.value is None else each for key, each in own.items()}
        for given in _matches(spec.values, reader, doc):
            yield own | given | {key: each for key, each in own.items() if each.value is not ABSENT}


def _matches(values: dict[str, Any], reader: Reader, doc: Doc | None) -> Iterator[dict[str, Found]]:
    """One set of values for each match of the reference that has the most."""
    plain = {key: Found(value, key, None) for key, value in values.items() if not isinstance(value, Reference)}
    references = {key: values[key] for key in sorted(values, key=lambda key: key not in _TIMES) if key not in plain}
    found = {key: reader.by_document(each, doc, whole=key == "days") for key, each in references.items()}
    for key in (key for key in found if not found[key]):
        reader.finds_nothing(f"{values[key].target} in {values[key].selector or (doc and doc.label)}")
    if not found:
        yield plain
    if not found or not all(found.values()):
        return
    leading = max(found, key=lambda key: sum(map(len, found[key].values())))
    for owner, leaders in found[leading].items():
        for leader in leaders:
            chosen = plain | {leading: leader}
            for key in (key for key in found if key != leading):
                if match := _partner(references[key], found[key], owner, leader, reader):
                    chosen[key] = match
            if len(chosen) == len(values):
                yield chosen


def _partner(
    reference: Reference, found: dict[Doc, list[Found]], owner: Doc, leader: Found, reader: Reader
) -> Found | None:
    """The reference's match that belongs to the same window as the leader. One resource lends none to another."""
    if not reference.selector or reference.selector.matches(owner, reader.state.environment):
        matches = found.get(owner, [])
    else:
        matches = [match for each in islice(found.values(), 2) for match in each]
    if len(matches) > 1 and leader.place and owner in found:
        closeness = [shared_length(each.place.path, leader.place.path) if each.place else 0 for each in matches]
        closest = max(closeness)
        matches = [each for each, close in zip(matches, closeness, strict=True) if close == closest]
    if not matches:
        reader.give_up(
            f"{owner.label} has no {reference.target}", Place(owner), "set it, or ask the rule's owner for a `default`"
        )
    elif len(matches) > 1:
        reader.give_up(
            f"a window's {reference.target} has several matches", leader.place, "ask the rule's owner to narrow it"
        )
    return matches[0] if len(matches) == 1 else None


def has_passed(window: Window, now: datetime) -> bool:
    return isinstance(window.shape, Once) and window.shape.end <= now.timestamp()


class OpenNow(NamedTuple):
    is_open: bool | None  # None if that cannot be worked out
    until: int | None  # when that next changes, if within a year
    names: str


def open_now(specs: Sequence[WindowSpec], state: State, now: datetime) -> OpenNow:
    """Whether any of these windows is open."""
    reader = Reader(state)
    windows = [match.window for spec in specs for match in window_matches(spec, reader)]
    timeline = Timeline(now, windows, length=366 * DAY)
    bits = 0
    for window in windows:
        bits |= timeline.lay(window).open
    is_open = timeline.has(bits, timeline.now)
    names = ", ".join(spec.name or "a window" for spec in specs)
    if reader.unknowns and not is_open:
        return OpenNow(None, None, f"{names}, which cannot be worked out: {reader.unknowns[0].cause}")
    return OpenNow(is_open, timeline.first(~bits if is_open else bits), names)
