"""The base class that evaluates an invariant: it reads both sides, and finds the change to blame for a fault."""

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
# Says whether the rules would accept another value at a place.
Passes = Callable[[Place, Any], bool]


class Caution(NamedTuple):
    """A warning for `lint`: a reason why an invariant may pass and still not do its job."""

    name: str
    problem: str
    cure: str


class Offer(NamedTuple):
    """One way to pass, which `help:` offers to the author."""

    words: str
    values: tuple[str, ...] = ()  # the values that `words` mentions


class Assessment(ABC, Generic[_Condition]):
    """The evaluation of one invariant on the base and on the proposal, in one environment."""

    grain: ClassVar[int] = 0  # the smallest step by which a repair moves an amount that this kind reads

    def __init__(
        self, invariant: Invariant, diff: EnvironmentDiff, now: datetime, is_restricted: bool, is_whole: bool = True
    ) -> None:
        self.is_whole = is_whole  # False if it is enough to judge the resources that the change touches
        self.invariant, self.diff, self.now, self.is_restricted = invariant, diff, now, is_restricted
        self.condition = cast(_Condition, invariant.condition)
        self.before, self.after = Reader(diff.before), Reader(in_sight(invariant.condition, diff))
        # The documents, from both sides, that the invariant is about. Its limits and factors are not among them.
        self.subjects: list[Doc] = []
        self.measure()

    @abstractmethod
    def measure(self) -> None:
        """Reads the values on both sides, through the readers `before` and `after`."""

    @abstractmethod
    def faults(self) -> list[Finding]:
        """Returns the `invariant` findings. Values that could not be read are in `after.unknowns` instead."""

    def doubts(self) -> list[Finding]:
        """Returns warnings about anything that the assessment could not take into account."""
        return []

    @abstractmethod
    def holds_with(self, doc: Doc, edited: Doc) -> bool:
        """Whether the invariant would give no error if `edited` replaced `doc`, a document that it reads."""

    def holds_with_all(self, edits: Mapping[Doc, Doc]) -> bool:
        """Like `holds_with`, for several documents at once. A kind that judges documents together overrides this."""
        return all(self.holds_with(doc, edited) for doc, edited in edits.items())

    def edited_state(self, edits: Mapping[Doc, Doc]) -> State:
        state = self.after.state
        for doc, edited in edits.items():
            state = EditedState(state, doc, edited)
        return state

    def is_time(self, place: Place) -> bool:
        """Whether the value at this place is a start time."""
        return False

    def nearby_times(self, fault: Finding, at: Place) -> Iterator[Any]:
        """Yields other values for a start time, the nearest first."""
        return iter(())

    def explain(self, first: Collection[Doc] = ()) -> list[Note]:
        """Returns the invariant's figures on the proposed side, for `scope`.

        If some figures must be left out, those of the documents in `first` are left out last.
        """
        return []

    def explained_terms(self, first: Collection[Doc] = ()) -> list[Doc | None]:
        """Returns the document of each term that `explain` lists. Its first notes are those terms, in this order."""
        return []

    def cautions(self) -> Iterable[Caution]:
        """Returns the cautions that `lint` warns about."""
        return ()

    def may_refuse_less(self) -> bool:
        """Whether a smaller amount than a passing one may fail. If so, `help:` must name both ends of a range."""
        condition = self.invariant.condition
        return bool(condition.unlimited()) or any(
            bound.unlimited or bound.any_of or bound.negated for bound in condition.bounds()
        )

    def depends_on(self, place: Place) -> bool:
        """Whether another value at this place could alter the invariant's result."""
        return place in self.places

    def selects(self, selector: Selector, doc: Doc) -> bool:
        """Whether a document on the proposed side counts as selected. It does also if the change only hides it."""
        return selector.matches(doc, self.diff.environment) or self.after.state.is_out_of_sight(doc, selector)

    def suggest(self, fault: Finding, at: Place, passes: Passes, name: str) -> list[Offer] | None:
        """Returns other values that pass at the place `at`, whose value the author knows as `name`.

        None means that this kind has no search of its own, so the caller searches amounts.
        """
        return None

    @cached_property
    def places(self) -> set[Place]:
        return set(self.after.reads)

    @cached_property
    def altered(self) -> list[Place]:
        """The places that the invariant reads and whose value differs between the sides, or exists on only one.

        The base's places come last, and are marked as `gone`.
        """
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
        """Returns a finding that points at the first suspect that was changed, or else at `at`.

        A kind that can find several faults in one environment passes `subject` to distinguish them.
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
        """Returns the changed documents that the invariant reads.

        They are the suspects if no altered value explains a fault, as when a new label brings a resource in.
        """
        read = {place.doc for reader in (self.after, self.before) for place in reader.reads}
        return [Place(doc) for doc in self.diff.index.by_doc if doc in read]
