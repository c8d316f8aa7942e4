"""Expands a policy's fleets into environments, for one tree or for both sides of a change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import PolicyError
from .fleets import Fleet, Listing
from .placeholders import Values, filled
from .rules import Environment, Policy


class _Member(NamedTuple):
    fleet: Fleet
    values: Values

    @property
    def paths(self) -> list[str]:
        return self.fleet.paths(self.values)


def environments_in(policy: Policy, sides: Sequence[Listing]) -> list[dict[str, Environment]]:
    """Returns the environments of each side, by name. Raises PolicyError.

    All sides get the same names. If a side lacks a cluster, that environment has no sources on that side.
    """
    fixed = {name: environment for name, environment in policy.environments.items() if not environment.fleet}
    members: dict[str, _Member] = {}
    for fleet in policy.fleets:
        matches = list(_matches(fleet, sides)) if _is_at_hand(fleet, sides) else []
        if not matches:
            fixed[fleet.name] = fleet.unexpanded(is_there=not _is_at_hand(fleet, sides))
        for values in matches:
            name, member = filled(fleet.name, values), _Member(fleet, values)
            if name not in fixed and not policy.leaves_out(name):
                members[name] = _one_of(name, members.get(name, member), member)
    by_side = []
    for side in sides:
        expanded = [fleet.environment(values, side) for _, (fleet, values) in sorted(members.items())]
        in_order = sorted([*fixed.values(), *expanded], key=lambda environment: environment.source.line or 0)
        by_side.append({environment.name: environment for environment in in_order})
    return by_side


def _is_at_hand(fleet: Fleet, sides: Sequence[Listing]) -> bool:
    return all(side(git) is not None for side in sides for git in fleet.repositories)


def _matches(fleet: Fleet, sides: Sequence[Listing]) -> Iterator[Values]:
    for side in sides:
        yield from fleet.whole_matches(side)
    if len(sides) > 1:
        # A new cluster counts even if it has only one of its sources. Otherwise a change could hide the cluster from
        # every rule by leaving one source out.
        on_base = fleet.matches_of_one_source(sides[0])
        yield from (values for values in fleet.matches_of_one_source(sides[-1]) if values not in on_base)


def _one_of(name: str, first: _Member, second: _Member) -> _Member:
    """Chooses between two matches that give the same name, and raises PolicyError if their paths differ.

    If the paths are the same, the entry with more literal text in its name wins.
    """
    if first == second:
        return first
    if first.paths == second.paths:
        return min(first, second, key=lambda member: sum(map(len, member.values.values())))
    file, line = second.fleet.source
    problem = f"both {', '.join(first.paths)} and {', '.join(second.paths)} give an environment the name `{name}`"
    cure = "write the names under `environments` so that they differ, or rename one of those paths"
    raise PolicyError(file, line or 1, problem, cure)
