"""Searches for one set of values for the whole change.

Times move first, each to the nearest time that passes. Then the numbers are searched together.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from functools import cache, partial
from typing import Any

from ...model.documents import Doc, Place
from ...model.findings import Finding, FindingKind
from ...values.data import Path, text_of
from ...values.expressions import Extracted
from ..invariants.assessment import Assessment
from .actions import is_a_stop, may_be_repaired
from .edited_values import EditedValue, Showing, like, with_aliases
from .environment_rules import EnvironmentRules
from .joint_search import Way, furthest, together
from .least_capacity import RemainingCapacity
from .movables import Movable, Texts, edits_for, is_in_order, ordered_pair
from .passing_values import PassingValues
from .steps import Steps, steps_of
from .trials import Objection, OtherValue, by_invariant, out_of_bounds

_MOST_VALUES = 200
_Pair = tuple[Doc, tuple[Path, Path]]


class RepairSearch:
    """The search for a repair's values.

    `kept` has the places that no value can fix, such as an edit that is not on the list. With `capacity`, the search
    takes no step that leaves less than both the base and the proposal.
    """

    def __init__(
        self,
        errors: list[Finding],
        environments: list[EnvironmentRules],
        secret_files: Collection[str],
        kept: Collection[Place] = (),
        capacity: RemainingCapacity | None = None,
    ) -> None:
        self._errors, self._capacity = list(filter(may_be_repaired, errors)), capacity
        self.keeps_capacity = capacity is not None
        self._environments, self._search = environments, PassingValues(environments, secret_files)
        self._trials = self._search.trials
        self._broken = {by_invariant(error.rule, error.environment) for error in self._errors}
        self._tolerated: dict[Movable, frozenset[Objection]] = {}

        values = self._search.edited
        left_alone = {values[place] for place in (*kept, *filter(is_a_stop, values)) if place in values}
        self._values = {place: value for place, value in values.items() if value not in left_alone}
        suspects = self._suspects()
        joined = with_aliases([self._values[place] for place in suspects], self._values.values())
        self._values = {place: joined[value] for place, value in self._values.items()}
        out_of_bounds_errors = (error for error in errors if error.kind is FindingKind.OUT_OF_BOUNDS)
        self._out_of_bounds = {value for error in out_of_bounds_errors for value in self.values_of(error)}

        self._times: dict[Movable, str] = {}
        for error in self._errors:
            self._move_time(error)
        self._numbers = self._movable_numbers(suspects)
        self.movables = [*self._times, *self._numbers]
        self._start = [0] * len(self._numbers)
        self._binding_pairs: list[_Pair] = []

    def values_of(self, error: Finding) -> list[EditedValue]:
        return list(dict.fromkeys(self._values[place] for place in error.suspects if place in self._values))

    def best(self) -> Texts:
        """Returns the best values according to the trials in memory, with no new render.

        These numbers cannot fix an objection that remains even at their starting values, so it is tolerated.
        """
        if not self._numbers:
            return self._times
        tolerated, pairs = self._tolerated_by(self.movables), self._pairs()
        self._lift_start(self._shortfalls)
        self._lift_start(partial(self._out_of_order, pairs))

        def faults(steps: Sequence[int]) -> set[Hashable]:
            edits = edits_for(self._texts(steps))
            return {*self._trials.objections(edits, tolerated), *self._out_of_order(pairs, edits)}

        at_start = self._ease_start(faults)
        tolerated |= {fault for fault in at_start if isinstance(fault, Objection)}
        self._binding_pairs = [pair for pair in pairs if pair not in at_start or is_in_order(*pair)]
        return self.best_by(lambda texts: self._trials.passes(edits_for(texts), tolerated))

    def best_by(self, passes: Callable[[Texts], bool]) -> Texts:
        if not self._numbers:
            return self._times

        @cache
        def is_acceptable(steps: tuple[int, ...]) -> bool:
            edits = edits_for(texts := self._texts(steps))
            return not self._out_of_order(self._binding_pairs, edits) and passes(texts) and not self._shortfalls(edits)

        texts = self._texts(together(self._ways(), self._start, lambda steps: is_acceptable(tuple(steps))))
        # If nothing passes, the search ends at its start. The API server would refuse a minimum above its maximum
        # there.
        return self._times if self._out_of_order(self._binding_pairs, edits_for(texts)) else texts

    def least(self) -> Texts:
        return self._texts(self._start)

    def _lift_start(self, faults_with: Callable[[list[OtherValue]], Set[Hashable]]) -> None:
        """Raises each number's start to the first step that cures as many of these faults as the number can.

        A new value starts low. That may be fewer pods than the base has, or a maximum below its minimum.
        """

        def faults_at(index: int, step: int) -> Set[Hashable]:
            return faults_with(edits_for(self._texts([*self._start[:index], step, *self._start[index + 1 :]])))

        def is_too_low(index: int, fewest: Set[Hashable], step: int) -> bool:
            return not faults_at(index, step) <= fewest

        for index, steps in enumerate(self._numbers.values()):
            if not (left := faults_at(index, self._start[index])):
                return
            if (fewest := faults_at(index, steps.last)) < left:
                too_low = furthest(partial(is_too_low, index, fewest), self._start[index], steps.last, ())
                self._start[index] = too_low + 1

    def _ease_start(self, faults: Callable[[Sequence[int]], set[Hashable]]) -> set[Hashable]:
        """Starts a number at its proposed value if that cures a fault, and returns the faults that are left.

        An edit that is not a number, such as a new workload, may have used up the room that another edit made.
        """
        left = faults(self._start)
        for index, (movable, steps) in enumerate(self._numbers.items()):
            if left and self._is_listed(movable, steps.text(steps.last)):
                eased = [*self._start[:index], steps.last, *self._start[index + 1 :]]
                if (fewer := faults(eased)) < left:
                    self._start, left = eased, fewer
        return left

    def _texts(self, at: Sequence[int]) -> Texts:
        numbers = zip(self._numbers.items(), at, strict=True)
        return self._times | {movable: steps.text(step) for (movable, steps), step in numbers}

    def _ways(self) -> list[Way]:
        def allows(movable: Movable, step: int) -> bool:
            return self._is_listed(movable, self._numbers[movable].text(step))

        return [Way(steps.last, steps.turns(), partial(allows, movable)) for movable, steps in self._numbers.items()]

    def _is_listed(self, movable: Movable, text: str) -> bool:
        return self._trials.objections_of_list(movable.at(text)) <= self._tolerated_for(movable)

    def _tolerated_by(self, movables: Iterable[Movable]) -> set[Objection]:
        return set().union(*map(self._tolerated_for, movables))

    def _tolerated_for(self, movable: Movable) -> frozenset[Objection]:
        """Returns the objections that do not count against other values for `movable`.

        A refusal that the proposed value already had, such as a missing approval, does not count. The errors that the
        repair is for do count: a broken invariant, and the value's own bound.
        """
        if movable not in self._tolerated:
            to_cure = set(self._broken)
            if movable.value in self._out_of_bounds:
                showings = movable.value.showings
                to_cure |= {out_of_bounds(showing.place, showing.rules.diff.environment) for showing in showings}
            proposed = movable.at(movable.part.group)
            self._tolerated[movable] = frozenset(self._trials.objections([proposed], apart_from=to_cure))
        return self._tolerated[movable]

    def _pairs(self) -> list[_Pair]:
        places = (showing.place for movable in self._numbers for showing in movable.value.showings)
        return list(dict.fromkeys((place.doc, pair) for place in places if (pair := ordered_pair(place))))

    def _out_of_order(self, pairs: list[_Pair], edits: list[OtherValue]) -> set[_Pair]:
        docs = self._trials.docs(edits) if pairs else {}
        return {(doc, pair) for doc, pair in pairs if not is_in_order(docs[doc], pair)}

    def _shortfalls(self, edits: list[OtherValue]) -> Set[Hashable]:
        return self._capacity.shortfalls(self._trials.docs(edits)) if self._capacity else set()

    def _suspects(self) -> list[Place]:
        """Returns the places that the errors name, and the edited values that must move with them."""
        places = dict.fromkeys(place for error in self._errors for place in error.suspects if place in self._values)
        if self._capacity:
            places |= dict.fromkeys(place for place in self._capacity.places() if place in self._values)
        showings = [showing for place in places for showing in self._values[place].showings]
        for assessment in self._binding_readers(showings):
            places |= dict.fromkeys(place for place in self._values if place in assessment.places)
        for showing in [showing for place in places for showing in self._values[place].showings]:
            partners = (Place(showing.place.doc, path) for path in ordered_pair(showing.place) or ())
            places |= dict.fromkeys(partner for partner in partners if partner in self._values)
        return list(places)

    def _binding_readers(self, showings: list[Showing]) -> list[Assessment[Any]]:
        """Returns the invariants that could refuse other values at these places.

        An invariant that fails without giving an error has been waived, so it is left out.
        """
        as_proposed = OtherValue({showing: showing.new for showing in showings})
        waived = self._trials.objections_of_invariants([as_proposed], apart_from=self._broken)
        names = {(objection.rule, objection.environment) for objection in waived}
        return [reader for reader in as_proposed.readers if (reader.invariant.id, reader.diff.environment) not in names]

    def _movable_numbers(self, suspects: list[Place]) -> dict[Movable, Steps]:
        numbers: dict[Movable, Steps] = {}
        done = {movable.value for movable in self._times}
        for place in suspects:
            value = self._values[place]
            if value in done or len(numbers) >= _MOST_VALUES:
                continue
            at_fault = next(showing for showing in value.showings if showing.place == place)
            if any(assessment.is_time(place) for assessment in at_fault.rules.assessments):
                continue
            steps = steps_of(value, at_fault, self._search)
            if not steps or not value.text_edit(steps.written.part, ""):
                continue
            done.add(value)
            movable = Movable(value, steps.written.part, steps.shown_as)
            starts = steps.starts() if steps.needs_a_start else ()
            if start := next((text for text in starts if self._is_listed(movable, text)), None):
                steps.start_at(start)
            numbers[movable] = steps
        in_file_order = sorted(numbers, key=lambda movable: movable.value.text_edit(movable.part, "") or ())
        return {movable: numbers[movable] for movable in in_file_order}

    def _move_time(self, error: Finding) -> None:
        rules = next(rules for rules in self._environments if rules.diff.environment == error.environment)
        schedule = rules.assessment_of(error.rule)
        values = self.values_of(error)
        if not schedule or any(movable.value in values for movable in self._times):
            return
        for place in error.suspects:
            movable = self._movable_time(place) if place in self._values and schedule.is_time(place) else None
            if not movable:
                continue
            tolerated = self._tolerated_by([*self._times, movable])
            for time in map(text_of, schedule.nearby_times(error, place)):
                if self._trials.passes(edits_for(self._times | {movable: time}), tolerated):
                    self._times[movable] = time
                    return

    def _movable_time(self, place: Place) -> Movable | None:
        """Returns the movable time at a place, or None if the file does not spell out the time that the rule reads."""
        value = self._values[place]
        shown = text_of(next(showing.new for showing in value.showings if showing.place == place))
        part = Extracted(*text_of(value.new).partition(shown))
        if not part.group or not value.text_edit(part, ""):
            return None
        return Movable(value, part, partial(_with_time, shown))


def _with_time(proposed: str, showing: Showing, time: str) -> Any:
    return like(showing.new, text_of(showing.new).replace(proposed, time))
