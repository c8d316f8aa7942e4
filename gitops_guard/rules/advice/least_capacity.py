"""Keeps a repair or an undo from leaving an amount below both the base and the proposal.

Each value of a repair lies between its old and its proposed value, but that is not enough. If a change trades a smaller
pool for more pods, the small pool with the old number of pods is less than either side had.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from typing import NamedTuple

from ...model.changes import Change
from ...model.documents import Doc, Place
from ...model.findings import Finding
from ...values.amounts import Number
from .capacity import Capacity, Measure, direction_of
from .environment_rules import EnvironmentRules


class Shortfall(NamedTuple):
    environment: str | None
    measure: Measure


class RemainingCapacity:
    """The capacity that is left after a repair or an undo. `LeastCapacity.of` creates it."""

    def __init__(self, capacities: list[Capacity], least: "LeastCapacity") -> None:
        self._capacities = {capacity.diff.environment: capacity for capacity in capacities}
        self._least = least

    def shortfalls(self, edits: Mapping[Doc, Doc] | None = None) -> set[Shortfall]:
        """Returns the amounts that are below both the base and the proposal. `edits` replaces some documents first."""
        found = set()
        for environment, capacity in self._capacities.items():
            levels = capacity.after_with(edits) if edits else capacity.after
            for measure, base in capacity.before.items():
                amount, shortfall = levels[measure].amount, Shortfall(environment, measure)
                if amount is None or base.amount is None or amount >= base.amount:
                    continue
                if self._least.is_below_proposal(shortfall, amount):
                    found.add(shortfall)
        return found

    def places(self) -> list[Place]:
        """Returns the places of all the values that the levels depend on."""
        levels = (level for capacity in self._capacities.values() for level in capacity.after.values())
        return list(dict.fromkeys(place for level in levels for place in level.places))

    def causes_of(self, shortfall: Shortfall) -> list[Change]:
        """Returns the changes that lower an amount. If none does, returns the others that may lower the level."""
        changes = self._capacities[shortfall.environment].changes_behind(shortfall.measure)
        fallen = [change for change in changes if direction_of(change) < 0]
        return fallen or [change for change in changes if direction_of(change) == 0]


class LeastCapacity:
    """The least capacity that a repair or an undo may leave of one proposal. `errors` are that proposal's errors."""

    def __init__(self, environments: list[EnvironmentRules], errors: Iterable[Finding]) -> None:
        self._proposed = {rules.diff.environment: Capacity(rules) for rules in environments}
        self._with_idle_edits = {key for error in errors for key in error.meant_for}

    def is_below_proposal(self, shortfall: Shortfall, amount: Number | float) -> bool:
        """Whether an amount that is below the base's is also below the proposal's.

        If the proposal does not touch the measure, the proposal has the base's amount, so the answer is yes.
        """
        environment, measure = shortfall
        if measure.subject and measure.subject.key in self._with_idle_edits:
            # An edit had no effect, so the proposal has less here than its author meant. Only the base counts.
            return True
        proposal = self._proposed.get(environment)
        level = proposal.after.get(measure) if proposal else None
        return level is None or level.amount is None or amount < level.amount

    def of(self, environments: list[EnvironmentRules]) -> RemainingCapacity:
        at_risk = [capacity for capacity in map(Capacity, environments) if capacity.may_fall]
        return RemainingCapacity(at_risk, self)

    def may_be_a_trade(self, undone: Collection[Change]) -> bool:
        """Whether the proposal has another edit that may lower a level once these changes are undone."""
        gone = {change.spot for change in undone}
        return any(_may_lower(capacity, gone) for capacity in self._proposed.values())

    def changes_behind(self, shortfall: Shortfall) -> list[Change]:
        capacity = self._proposed.get(shortfall.environment)
        return capacity.changes_behind(shortfall.measure) if capacity else []


def _may_lower(capacity: Capacity, gone: Set[Hashable]) -> bool:
    # An edit with no effect may gain one, as an edit to `replicas` does when an autoscaler is removed.
    if any(idle.change.spot not in gone for idle in capacity.diff.idle):
        return True
    changes = (*capacity.diff.changes, *capacity.diff.inputs)
    staying = {change for change in changes if change.spot not in gone and direction_of(change) <= 0}
    if not staying:
        return False
    return any(not staying.isdisjoint(capacity.changes_behind(measure)) for measure in capacity.before)
