"""Resolves a window in a policy to real time windows, by reading its references in a state."""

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
    """One real time window. A window in a policy has several matches if it selects several resources."""

    label: str
    window: Window
    places: dict[str, Place]  # where each value is written, by its key in the window
    key: Any  # The key is the same on both sides of a change, and for the same match in `window` and in `avoid`.
    values: dict[str, Any]  # the values as they were read, after any `extract`

    @property
    def meaning(self) -> tuple[Any, ...]:
        return self.key, self.window.shape, str(self.window.zone), self.window.suspended

    @property
    def identity(self) -> tuple[Any, ...]:
        """Distinguishes this match from a match with the same key in another file."""
        return self.key, self.place and self.place.doc.file

    @property
    def place(self) -> Place | None:
        return next((self.places[key] for key in (*_TIMES, *self.places) if key in self.places), None)


def window_matches(spec: WindowSpec, reader: Reader) -> list[WindowMatch]:
    matches: list[WindowMatch] = []
    if spec.cronjobs and not spec.cronjobs.applies_in(reader.state.environment):
        return matches
    for found in _cronjobs(spec, reader) if spec.cronjobs else _matches(spec.values, reader, None):
        places = {key: part.place for key, part in found.items() if part.place}
        place = next((places[key] for key in _TIMES if key in places), None)
        label = place.doc.label if place and (spec.cronjobs or not spec.name) else spec.name
        if any(part.is_opaque for part in found.values()):
            continue
        values = {key: part.value for key, part in found.items() if part.value is not ABSENT}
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
    """Returns the resource's kind if the place is its `spec.schedule`. The kind decides how the cron text is read."""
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
        own = {key: part._replace(value=ABSENT) if part.value is None else part for key, part in own.items()}
        for given in _matches(spec.values, reader, doc):
            yield own | given | {key: part for key, part in own.items() if part.value is not ABSENT}


def _matches(values: dict[str, Any], reader: Reader, doc: Doc | None) -> Iterator[dict[str, Found]]:
    """Yields one set of the window's values for each match of the leading reference.

    The leading reference is the one with the most matches.
    """
    plain = {key: Found(value, key, None) for key, value in values.items() if not isinstance(value, Reference)}
    references = {key: values[key] for key in sorted(values, key=lambda key: key not in _TIMES) if key not in plain}
    found = {key: reader.by_document(reference, doc, whole=key == "days") for key, reference in references.items()}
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
    """Returns the reference's match that belongs to the same window as `leader`.

    If the reference selects `owner`, the match must be in `owner`. Another resource's value does not fill the gap.
    """
    if not reference.selector or reference.selector.matches(owner, reader.state.environment):
        matches = found.get(owner, [])
    else:
        matches = [match for in_doc in islice(found.values(), 2) for match in in_doc]
    if len(matches) > 1 and leader.place and owner in found:
        closeness = [
            shared_length(candidate.place.path, leader.place.path) if candidate.place else 0 for candidate in matches
        ]
        closest = max(closeness)
        matches = [candidate for candidate, close in zip(matches, closeness, strict=True) if close == closest]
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
    until: int | None  # when the window next opens or closes, if that is within a year
    names: str


def open_now(specs: Sequence[WindowSpec], state: State, now: datetime) -> OpenNow:
    """Returns whether any of these windows is open now, and until when."""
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
