"""The `schedule` invariant: a window must avoid other windows, stay inside them, or open often enough."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import merge
from itertools import takewhile
from typing import Any, NamedTuple, Self

from ....model.documents import Doc, Place
from ....model.findings import Finding, FindingKind
from ....model.selectors import Selector
from ....policy.condition import Condition
from ....policy.located import Located
from ....policy.parts import Names, Reference, WindowSpec, references_in, value_text
from ....values.amounts import duration_text, parse_seconds
from ....values.cron import split_zone
from ....values.data import ABSENT, text_of, value_at
from ....values.fields import short_text
from ....values.timeline import FOUR_YEARS, Timeline, length_that_tells
from ....values.windows import DAY
from ...references import Reader
from ...windows import WindowMatch, window_matches
from ...wording import instant_text, one_of, shown
from ..assessment import Assessment, Caution, Offer, Passes
from .nearby_times import shifted
from .overlaps import WindowSet, describe_clash, moment_text

# The unit of cost is one window laid out by the minute over four years. This many take a few seconds.
_MOST_COST = 30_000
_COST_OF_SECONDS = 40
_FIRST_LOOKS = (2 * DAY, 60 * DAY)


class Windows(NamedTuple):
    judged: list[WindowMatch]
    avoid: list[WindowMatch]
    within: list[WindowMatch]


class Clash(NamedTuple):
    is_existing: bool
    at: int
    rule: str
    sides: list[WindowMatch]  # the judged window first

    @property
    def windows(self) -> frozenset[object]:
        """Identifies the clash. For two judged windows, the result is the same from the side of either one."""
        return frozenset(side.identity for side in self.sides)


class ScheduleAssessment(Assessment["Schedule"]):
    grain = 60

    def measure(self) -> None:
        self._cost = 0
        self.base, self.proposed = self._windows(self.before), self._windows(self.after)
        self.subjects = [place.doc for reader in (self.after, self.before) for place in reader.reads]
        self._timelines: dict[tuple[int, int, int], Timeline] = {}
        moved = self.invariant.moved_windows
        unmoved = self._windows(Reader(self.diff.before), without=moved) if moved else self.base
        self._old_judged, self._old_avoid, self._old_within = ({match.meaning for match in side} for side in unmoved)
        self._note_losses()

    def faults(self) -> list[Finding]:
        # Altered windows go first, so a clash between two judged windows is reported on the altered one.
        judged = sorted(self.proposed.judged, key=lambda match: match.meaning in self._old_judged)
        first_clashes: dict[frozenset[object], Clash] = {}
        for clashes in self._clashes(self.proposed._replace(judged=judged), is_partial=bool(self.after.unknowns)):
            if clash := min(clashes, key=lambda candidate: (candidate.is_existing, candidate.at), default=None):
                first_clashes.setdefault(clash.windows, clash)
        altered = {(place.doc.key, place.path): place for place in reversed(self.altered)}
        timeline = self._timeline(self.proposed)
        return [self._finding(clash, timeline, altered) for clash in first_clashes.values()]

    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        return self.holds_with_all({doc: edited})

    def holds_with_all(self, edits: Mapping[Doc, Doc]) -> bool:
        """Whether the edits cause no new clash.

        Once the trials have cost too much, the result is always False, so no untested time is offered.
        """
        if self._cost > _MOST_COST:
            return False
        reader, own = Reader(self.edited_state(edits)), set(edits.values())
        windows = self._windows(reader)

        def is_edited(match: WindowMatch) -> bool:
            return any(place.doc in own for place in match.places.values())

        # The times of earlier trials are not tried again, so their layouts can be dropped.
        needed = {match.window for side in (*self.proposed, *windows) for match in side}
        for timeline in self._timelines.values():
            timeline.keep_only(needed)
        trials = [windows]
        if not any(map(is_edited, windows.within)):
            judged, avoided = (list(filter(is_edited, side)) for side in (windows.judged, windows.avoid))
            trials = [windows._replace(judged=judged), *([windows._replace(avoid=avoided)] if avoided else [])]
        ticks = 60 // self._timeline(windows, _FIRST_LOOKS[0]).tick
        # A window that is not in whole minutes is slow to lay out. Most clashes come early, so try short periods first.
        whole = self._length(windows)
        for length in (*(look for look in _FIRST_LOOKS if ticks > 1 and 4 * look < whole), whole):
            weight = _COST_OF_SECONDS * ticks if ticks > 1 else 1
            self._cost += sum(map(len, windows)) * max(1, weight * length // FOUR_YEARS)
            clashes = (
                clash for trial in trials for of_window in self._clashes(trial, False, length) for clash in of_window
            )
            if reader.unknowns or any(not clash.is_existing and any(map(is_edited, clash.sides)) for clash in clashes):
                return False
        return True

    def is_time(self, place: Place) -> bool:
        return any(match.place == place for side in self.proposed for match in side)

    def nearby_times(self, fault: Finding, at: Place) -> Iterator[Any]:
        return (time for _, time in merge(*(self._moved(fault, at, way) for way in (1, -1)), key=lambda move: move[0]))

    def suggest(self, fault: Finding, at: Place, passes: Passes, name: str) -> list[Offer]:
        if not (owner := self._owner(at)) or not (place := owner.place):
            return []
        found = [
            next((move for move in self._moved(fault, at, way) if passes(place, move[1])), None) for way in (1, -1)
        ]
        nearest = [time for _, time in sorted(filter(None, found), key=lambda move: move[0])]
        times = [shown(place, time) for time in dict.fromkeys(nearest)]
        if not times:
            return []
        return [Offer(f"the nearest {name} that passes is {one_of(times)}", tuple(times))]

    def _owner(self, place: Place) -> WindowMatch | None:
        return next((match for side in self.proposed for match in side if place in match.places.values()), None)

    def _moved(self, fault: Finding, at: Place, direction: int) -> Iterator[tuple[int, Any]]:
        if fault.detail.get("rule") == "every" or not (owner := self._owner(at)) or not (place := owner.place):
            return
        key = next(key for key, written_at in owner.places.items() if written_at == place)
        text = text_of(value_at(place.doc.body, place.path))
        extracts = (reference.extract.extract(text) for reference in self.condition.references() if reference.extract)
        frame = next((part for part in extracts if part and part.group == owner.values[key]), None)
        for seconds, time in takewhile(lambda _: self._cost <= _MOST_COST, shifted(key, owner.values, direction)):
            yield seconds, f"{frame.before}{time}{frame.after}" if frame else time

    def cautions(self) -> Iterator[Caution]:
        for match in (match for side in self.proposed for match in side if _lacks_a_field(match)):
            yield Caution("five-fields", _five_fields(match), "write all six, with the seconds first")

    def _windows(self, reader: Reader, without: frozenset[str] = frozenset()) -> Windows:
        condition = self.condition
        sides = (
            [spec for spec in specs if spec.name not in without]
            for specs in (condition.windows, condition.avoid, condition.within)
        )
        return Windows(*([match for spec in specs for match in window_matches(spec, reader)] for specs in sides))

    def _length(self, windows: Windows) -> int:
        return length_that_tells((match.window for side in windows for match in side), self.condition.every or 0)

    def _timeline(self, windows: Windows, length: int = FOUR_YEARS) -> Timeline:
        every = [match.window for side in windows for match in side]
        timeline = Timeline(self.now, every, min(length, self._length(windows)), self.condition.every or 60)
        if timeline.frame not in self._timelines:
            self._timelines = dict([*self._timelines.items(), (timeline.frame, timeline)][-len(_FIRST_LOOKS) - 2 :])
        return self._timelines[timeline.frame]

    def _note_losses(self) -> None:
        """Records an obstacle for each resource that drops its window.

        Such a resource still has a window, but its operator now picks a time that the guard does not know.
        """
        selectors = self.condition.selectors()
        holders = {match.place.doc.key for side in self.proposed for match in side if match.place}
        holders |= {unknown.place.doc.key for unknown in self.after.unknowns if unknown.place}
        for place in (match.place for match in (*self.base.judged, *self.base.avoid)):
            if not place or place.doc.key in holders or place.doc not in self.diff.touched_set:
                continue
            for doc in self.after.state.same_as(place.doc)[:1]:
                if value_at(doc.body, place.path) in (ABSENT, None) and any(
                    self.selects(selector, doc) for selector in selectors
                ):
                    cause = f"{doc.label} loses {short_text(place.path)}, and when it would open instead is not known"
                    self.after.give_up(
                        cause, Place(doc), "keep the value, or ask the invariant's owner for a `default`"
                    )

    def _clashes(self, windows: Windows, is_partial: bool, length: int = FOUR_YEARS) -> Iterator[list[Clash]]:
        """Yields, for each judged window, its first clash with `avoid`, `within` and `every`.

        `is_partial` means that some window is unknown. `within` is then not judged.
        """
        timeline = self._timeline(windows, length)
        avoided = {
            is_old: WindowSet(
                timeline, [other for other in windows.avoid if (other.meaning in self._old_avoid) == is_old]
            )
            for is_old in (False, True)
        }
        inside = WindowSet(timeline, windows.within).open
        is_same_inside = {other.meaning for other in windows.within} == self._old_within
        for match in windows.judged:
            laid, is_same, clashes = timeline.lay(match.window), match.meaning in self._old_judged, []
            for is_old, window_set in avoided.items():
                if met := window_set.first_met_by(match):
                    clashes.append(Clash(is_same and is_old, met[0], "avoid", [match, met[1]]))
            if windows.within and not is_partial and (at := timeline.first(laid.open & ~inside)):
                clashes.append(Clash(is_same and is_same_inside, at, "within", [match, *windows.within]))
            if self.condition.every and (at := timeline.first(timeline.overdue(laid.openings, self.condition.every))):
                clashes.append(Clash(is_same, at, "every", [match]))
            yield clashes

    def _finding(self, clash: Clash, timeline: Timeline, altered: dict[Any, Place]) -> Finding:
        match, *others = clash.sides
        when = f"{moment_text(clash.at)} UTC"
        if clash.rule == "every":
            period = duration_text(self.condition.every or 0)
            lapse = "it is suspended" if match.window.suspended else f"by {when} it has not"
            message = f"{match.label} must open at least once in {period}; {lapse}"
            remedy = "do not suspend it" if match.window.suspended else f"let it open at least once in every {period}"
        else:
            names = one_of(dict.fromkeys(other.label for other in others))
            verb, cure = ("overlap", "clear of") if clash.rule == "avoid" else ("be open outside", "inside")
            message, remedy = f"{match.label} would {verb} {names}, first on {when}", f"keep it {cure} {names}"
        own = [(place.doc.key, place.path) for side in clash.sides for place in side.places.values()]
        suspects = [altered[key] for key in own if key in altered] or self.altered[:20] or self.changed_places()
        shown_sides = clash.sides[:6]
        notes = [] if clash.rule == "every" else describe_clash(timeline, clash.at, shown_sides)
        notes += [(_five_fields(side),) for side in shown_sides if _lacks_a_field(side)]
        finding = self.finding(
            FindingKind.INVARIANT,
            message,
            remedy,
            [] if clash.is_existing else suspects,
            match.place,
            subject=clash.windows,
            detail={"at": instant_text(clash.at), "rule": clash.rule, "windows": [side.label for side in clash.sides]},
            notes=tuple(notes),
        )
        return finding.excused("the change alters neither side of it") if clash.is_existing else finding


@dataclass(frozen=True)
class Schedule(Condition):
    windows: tuple[WindowSpec, ...]
    avoid: tuple[WindowSpec, ...]
    within: tuple[WindowSpec, ...]
    every: int | None
    assessment = ScheduleAssessment

    @classmethod
    def compile(cls, at: Located, names: Names) -> Self:
        if not any(key in at for key in ("avoid", "within", "every")):
            raise at.error("this schedule asks nothing of its window", "add `avoid`, `within` or `every`")
        windows, avoid, within = (tuple(map(names.window, at[key].each())) for key in ("window", "avoid", "within"))
        every = at["every"].parsed(parse_seconds) if "every" in at else None
        if every is not None and not 0 < every <= 4 * 366 * DAY:
            raise at["every"].error(
                "`every` must be above 0, and within the four years that are judged", "write a duration such as 8d"
            )
        return cls(windows, avoid, within, every)

    def describe(self) -> str:
        asks = [f"stays clear of {_names(self.avoid)}"] if self.avoid else []
        asks += [f"stays inside {_names(self.within)}"] if self.within else []
        asks += [f"opens at least every {duration_text(self.every)}"] if self.every else []
        return f"{_names(self.windows)} {' and '.join(asks)}"

    def subjects(self) -> list[Selector | None]:
        return [spec.cronjobs for spec in self.windows]

    def references(self) -> list[Reference]:
        return references_in(value for spec in self.shown_windows() for value in spec.values.values())

    def selectors(self) -> list[Selector]:
        return super().selectors() + [spec.cronjobs for spec in (*self.avoid, *self.within) if spec.cronjobs]

    def shown_windows(self, only_expiring: bool = False) -> list[WindowSpec]:
        # A `within` window in the past is already an error, so `lint` need not warn about it.
        return [*self.windows, *self.avoid, *(() if only_expiring else self.within)]


def _lacks_a_field(match: WindowMatch) -> bool:
    place = match.places.get("cron")
    is_five = len(split_zone(text_of(match.values.get("cron")))[1].split()) == 5
    return bool(is_five and match.values.get("seconds") and place and place.doc.kind != "CronJob")


def _five_fields(match: WindowMatch) -> str:
    return f"the five fields of {match.label} start with seconds, so the second one is the minute and not the hour"


def _names(specs: tuple[WindowSpec, ...]) -> str:
    return ", ".join(
        spec.name or str(spec.cronjobs or " ".join(f"{key} {value_text(value)}" for key, value in spec.values.items()))
        for spec in specs
    )
