"""What all kinds of invariant share: the values read on both sides, and the change that a fault points at."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc, Place
from ...model.findings import Finding, FindingKind, Note
from ...model.selectors import Selector
from ...model.states import EditedState, State
from ...policy.rules import Invariant
from ...values.data import ABSENT, fingerprint, value_at
from ..references import Reader
from .sight import in_sight

_Condition = TypeVar("_Condition")
# Whether the rules accept another value at a place.
Passes = Callable[[Place, Any], bool]


class Caution(NamedTuple):
    """Why an invariant may hold and still not do its job."""

    name: str
    problem: str
    cure: str


class Offer(NamedTuple):
    """One way to pass, for `help:`."""

    words: str
    values: tuple[str, ...] = ()  # those that the words name


class Assessment(ABC, Generic[_Condition]):
    """One invariant, worked out on both sides of one environment."""

    grain: ClassVar[int] = 0  # the smallest step in which a repair moves an amount that it reads

    def __init__(
        self, invariant: Invariant, diff: EnvironmentDiff, now: datetime, held: bool, is_whole: bool = True
    ) -> None:
        self.is_whole = is_whole  # False: it is enough to judge what the change touches
        self.invariant, self.diff, self.now, self.held = invariant, diff, now, held
        self.condition = cast(_Condition, invariant.condition)
        self.before, self.after = Reader(diff.before), Reader(in_sight(invariant.condition, diff))
        self.subjects: list[Doc] = []  # of either side: what it is about, without its limits and factors
        self.measure()

    @abstractmethod
    def measure(self) -> None:
        """Reads both sides, through `before` and `after`."""

    @abstractmethod
    def faults(self) -> list[Finding]:
        """The `invariant` findings. What is unknown is in `after.unknowns`."""

    def doubts(self) -> list[Finding]:
        """Warnings about what it could not take into account."""
        return []

    @abstractmethod
    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        """Whether a document that it reads, replaced by an edited one, would cause no error."""

    def holds_with_all(self, edits: Mapping[Doc, Doc]) -> bool:
        """As `holds_with`, for several at once. A kind that judges documents together overrides it."""
        return all(self.holds_with(doc, edited) for doc, edited in edits.items())

    def edited_state(self, edits: Mapping[Doc, Doc]) -> State:
        state = self.after.state
        for doc, edited in edits.items():
            state = EditedState(state, doc, edited)
        return state

    def is_time(self, place: Place) -> bool:
        """Whether the value there says when something starts."""
        return False

    def nearby_times(self, fault: Finding, at: Place) -> Iterator[Any]:
        """Other values for a time, the nearest first."""
        return iter(())

    def explain(self, first: Collection[Doc] = ()) -> list[Note]:
        """Its figures on the proposed side, for `scope`. Those of the `first` documents are the last to be left out."""
        return []

    def cautions(self) -> Iterable[Caution]:
        """For `lint` to warn of."""
        return ()

    def may_refuse_less(self) -> bool:
        """Whether an amount below one that passes may fail, so that `help:` must name both ends of a range."""
        condition = self.invariant.condition
        return bool(condition.unlimited()) or any(
            each.unlimited or each.any_of or each.negated for each in condition.bounds()
        )

    def depends_on(self, place: Place) -> bool:
        """Whether another value there could alter its verdict."""
        return place in self.places

    def selects(self, selector: Selector, doc: Doc) -> bool:
        """Whether a document of the proposed side counts as a match."""
        return selector.matches(doc, self.diff.environment) or self.after.state.is_out_of_sight(doc, selector)

    def suggest(self, fault: Finding, at: Place, passes: Passes, name: str) -> list[Offer] | None:
        """Other values that pass, for the value that its author calls `name`. With None, amounts are searched."""
        return None

    @cached_property
    def places(self) -> set[Place]:
        return set(self.after.reads)

    @cached_property
    def altered(self) -> list[Place]:
        """What it reads with another value, or on one side only. The base's come last, and are `gone`."""
        shared = self.places.intersection(self.before.reads)
        sides = [
            [place for place in dict.fromkeys(reader.reads) if place not in shared]
            for reader in (self.after, self.before)
        ]
        values: list[dict[Any, list[str]]] = [defaultdict(list), defaultdict(list)]
        for side, places in zip(values, sides, strict=True):
            for doc, path, _ in places:
                if (value := value_at(doc.body, path)) is not ABSENT:
                    side[doc.key, path].append(fingerprint(value))
        return [
            place._replace(gone=is_base)
            for is_base, places in zip((False, True), sides, strict=True)
            for place in places
            if values[0].get((place.doc.key, place.path)) != values[1].get((place.doc.key, place.path))
        ]

    def _change_at(self, place: Place) -> Change | None:
        meeting = self.diff.index.meeting(place)
        return next((change for change in meeting if change.operation != "move" and not change.is_reorder), None)

    def finding(
        self, kind: FindingKind, message: str, remedy: str, suspects: Iterable[Place], at: Place | None, **more: Any
    ) -> Finding:
        """A finding that points at the first suspect that was changed, or else at `at`.

        A kind that can find several faults in one environment tells them apart with `subject`.
        """
        suspects = list(suspects)
        blamed = [(place, change) for place in suspects if (change := self._change_at(place))]
        change, place = self._culprit(blamed, suspects, at)
        return self.invariant.finding(
            kind,
            message,
            remedy,
            environment=self.diff.environment,
            change=change,
            place=place,
            suspects=tuple(place for place, _ in blamed if not place.gone),
            **{"subject": (), **more},
        )

    def _culprit(
        self, blamed: list[tuple[Place, Change]], suspects: list[Place], at: Place | None
    ) -> tuple[Change | None, Place | None]:
        if blamed:
            place, change = blamed[0]
            return change, place if change.operation == "create" else None
        if nearby := next((change for place in suspects for change in self.diff.index.of(place.doc)), None):
            return nearby, None
        if suspects and not suspects[0].gone and not at:
            return None, suspects[0]
        return None, at

    def changed_places(self) -> list[Place]:
        """For a fault that no altered value explains, such as one that a new label brings."""
        read = {place.doc for reader in (self.after, self.before) for place in reader.reads}
        return [Place(doc) for doc in self.diff.index.by_doc if doc in read]
