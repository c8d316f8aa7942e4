"""Measures an environment's capacity before and after a change: its totals, pods, CPU and memory, and resources."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from ...kube.workloads import AUTOSCALERS, LONG_RUNNING, REPLICAS, SCALE_TARGET, autoscalers, containers
from ...model.changes import Change
from ...model.documents import Doc, Place
from ...model.reach import FOR_A_WARNING
from ...model.states import EditedState, State
from ...values.amounts import Number, parse_amount, reads_milli
from ...values.data import ABSENT, leaves, map_at, text_of, value_at
from ..invariants.ceiling.pods import most_pods
from ..invariants.floor.pods import fewest_pods
from ..invariants.totals.assessment import TotalAssessment
from ..invariants.totals.sums import Part
from ..references import Reader
from .environment_rules import EnvironmentRules
from .renames import Rename, renames_in

_NO_EDITS: Mapping[Doc, Doc] = MappingProxyType({})


class Subject(NamedTuple):
    """Identifies a document of the base. The file is needed because several files may contain one resource."""

    key: Hashable
    file: str | None


class Measure(NamedTuple):
    """The name of one amount. It is the same in a proposal and in its repair, even if either renames a resource."""

    subject: Subject | None  # None for a whole total
    what: Hashable


class Level(NamedTuple):
    amount: Number | float | None  # None if the amount cannot be worked out, and infinite if there is no limit
    places: tuple[Place, ...] = ()  # the values that the amount is worked out from


Levels = dict[Measure, Level]
_NOTHING = Level(0)


class Capacity:
    """The capacity of one environment. Only the totals and the resources that the change touches are measured."""

    def __init__(self, rules: EnvironmentRules) -> None:
        self.diff = diff = rules.diff
        self._totals = [assessment for assessment in rules.assessments if isinstance(assessment, TotalAssessment)]
        self._changes = [change for change in diff.changes if change not in diff.as_written]
        self._base, self._proposed = (state.limited_to(FOR_A_WARNING) for state in (diff.before, diff.after))

    @cached_property
    def _renames(self) -> list[Rename]:
        return renames_in(self.diff.changes)

    @cached_property
    def may_fall(self) -> bool:
        """False if the change only raises amounts, as most changes do. Nothing needs to be measured then."""
        return any(direction_of(change) <= 0 for change in (*self.diff.changes, *self.diff.inputs))

    @cached_property
    def before(self) -> Levels:
        levels = {Measure(_subject(doc), "exists"): Level(1, (Place(doc),)) for doc in self._deleted}
        for total in self._totals:
            levels |= self._of_total(total, total.base.parts)
        for old in self._workloads:
            levels |= _of_workload(_subject(old), old, self._base)
        return levels

    @cached_property
    def after(self) -> Levels:
        return self.after_with(_NO_EDITS)

    def after_with(self, edits: Mapping[Doc, Doc]) -> Levels:
        """Returns the level of each measure in `before`, with the edited documents in place of the proposed ones."""
        renamed = (rename.deletion.doc for rename in self._renames)
        levels = {Measure(_subject(doc), "exists"): Level(1) for doc in renamed}
        for total in self._totals:
            fresh = total.parts_with(edits)
            levels |= self._of_total(total, [fresh.get(part, part) for part in total.proposed.parts])
        state = self._proposed
        for doc, edited in edits.items():
            state = EditedState(state, doc, edited)
        for old, new in self._workloads.items():
            if new:
                levels |= _of_workload(_subject(old), edits.get(new, new), state)
        return {measure: levels.get(measure, _NOTHING) for measure in self.before}

    def changes_behind(self, measure: Measure) -> list[Change]:
        """Returns the changes to the values that a measure is worked out from."""
        places = (*self.before.get(measure, _NOTHING).places, *self.after.get(measure, _NOTHING).places)
        return list(dict.fromkeys(change for place in places for change in self.diff.index.meeting(place)))

    @cached_property
    def _deleted(self) -> list[Doc]:
        return [change.doc for change in self._changes if change.operation == "delete" and change.doc.identity]

    @cached_property
    def _former(self) -> dict[Doc, Doc]:
        """Maps each changed or renamed document to its version on the base."""
        changed = {change.after: change.before for change in self._changes if change.after and change.before}
        return changed | {creation.doc: deletion.doc for deletion, creation in self._renames}

    @cached_property
    def _workloads(self) -> dict[Doc, Doc | None]:
        """Maps each base workload that is changed, or whose autoscaler is changed, to its proposed version."""
        olds = [change.before for change in self._changes if change.before and _has_pod_count(change.before)]
        scalers = dict.fromkeys(doc for change in self._changes for doc in change.docs if doc.kind in AUTOSCALERS)
        for scaler in scalers:
            target = map_at(scaler.body, *SCALE_TARGET)
            olds += self._base.around(scaler, text_of(target.get("kind", "Deployment")), text_of(target.get("name")))
        becomes: dict[Doc, Doc | None] = dict.fromkeys(self._deleted)
        becomes |= {old: new for new, old in self._former.items()}
        return {old: becomes[old] if old in becomes else self._unchanged(old) for old in dict.fromkeys(olds)}

    def _unchanged(self, old: Doc) -> Doc | None:
        return next((doc for doc in self._proposed.same_as(old) if doc.file == old.file), None)

    def _of_total(self, total: TotalAssessment, parts: Iterable[Part]) -> Levels:
        """Returns the whole sum and each resource's share, so a repair cannot shrink one workload to fit another."""
        groups: dict[Subject | None, list[Part]] = defaultdict(list)
        for part in parts:
            groups[_subject(self._former.get(part.doc, part.doc))].append(part)
            groups[None].append(part)
        return {Measure(subject, ("total", total.invariant.id)): _sum_of(own) for subject, own in groups.items()}


def direction_of(change: Change) -> int:
    """Returns 1 if an amount rises, -1 if it falls, and 0 for any other change."""
    old, new = (parse_amount(value, reads_milli(change.path)) for value in (change.old, change.new))
    # An amount of 0 or less often means no limit.
    if not old or not new or not old.comparable(new) or old.number <= 0:
        return 0
    return (new.number > old.number) - (new.number < old.number)


def _subject(doc: Doc) -> Subject:
    return Subject(doc.key, doc.file)


def _has_pod_count(doc: Doc) -> bool:
    return doc.kind in (*LONG_RUNNING, "Job", "CronJob") or value_at(doc.body, REPLICAS) is not ABSENT


def _sum_of(parts: list[Part]) -> Level:
    places = tuple(place for part in parts for place in part.reader.reads)
    if any(part.reader.unknowns for part in parts):
        return Level(None, places)
    return Level(sum(math.inf if line.is_endless else line.total for part in parts for line in part.lines), places)


def _of_workload(subject: Subject, workload: Doc, state: State) -> Levels:
    pods = _pods_of(workload, state)
    levels = {Measure(subject, name): level for name, level in pods.items()}
    for name, place, amount in _resource_amounts(workload):
        levels[Measure(subject, name)] = Level(amount, (place,))
        for count_name, count in pods.items():
            product = None if count.amount is None else amount * count.amount
            levels[Measure(subject, (name, count_name))] = Level(product, (place, *count.places))
    return levels


def _pods_of(workload: Doc, state: State) -> dict[str, Level]:
    reader = Reader(state)
    fewest = fewest_pods(reader, workload)
    # A ceiling counts `spec.replicas` beside an autoscaler's maximum, but the pods do not stay at that number.
    has_replicas = value_at(workload.body, REPLICAS) not in (ABSENT, 0)
    is_driven = has_replicas and autoscalers(state, workload)
    most = most_pods(reader, workload.with_value(REPLICAS, 1) if is_driven else workload, surge=False)
    counts = {"fewest pods": fewest, "most pods": most}
    return {name: Level(count.pods if count else None, tuple(reader.reads)) for name, count in counts.items()}


def _resource_amounts(workload: Doc) -> Iterator[tuple[Hashable, Place, Number]]:
    """Yields the requests and limits of each container.

    The key leaves out the name of a workload's only container, because a rename often changes that name too.
    """
    found = list(containers(workload))
    for start, container in found:
        name = start[-2:] if len(found) > 1 else ()
        for path, value in leaves(container.get("resources"), ("resources",)):
            if amount := parse_amount(value, milli=True):
                yield (*name, *path), Place(workload, (*start, *path)), amount.number
