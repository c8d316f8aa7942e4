"""Follows `moved` blocks, and the moves that Terraform makes by itself when a resource gains or loses `count`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...read.hcl.tree import Block
from .addresses import Address
from .faults import MOST_MODULE_LEVELS, OverLimit

_MOST_FORMER = 200
_Names = tuple[tuple[str, str], ...]


class Move(NamedTuple):
    """One `moved` block. Both of its addresses start at the root."""

    source: Address
    target: Address
    block: Block

    @property
    def keeps_keys(self) -> bool:
        """Returns whether the move applies to all instances, which it does if neither address has a key.

        If either has a key, an address without a key means a single instance.
        """
        return self.source[-1].key is None and self.target[-1].key is None

    def applied(self, address: Address, start: Address, end: Address) -> Address | None:
        """Returns the new address when `start` moves to `end`, or None if `address` is not within `start`."""
        last = address[len(start) - 1]
        if address[: len(start) - 1] != start[:-1] or not (self.keeps_keys or last == start[-1]):
            return None
        return *end[:-1], end[-1]._replace(key=last.key) if self.keeps_keys else end[-1], *address[len(start) :]


def _names(address: Address) -> _Names:
    return tuple((step.kind, step.name) for step in address)


class Moves:
    def __init__(self, moves: list[Move]) -> None:
        self._by_source: dict[_Names, list[Move]] = defaultdict(list)
        self._by_target: dict[_Names, list[Move]] = defaultdict(list)
        for move in moves:
            self._by_source[_names(move.source)].append(move)
            self._by_target[_names(move.target)].append(move)

    def away_from(self, address: Address) -> Move | None:
        """Returns a move away from this address, if any.

        Terraform refuses such a move while the address is declared.
        """
        moves = self._by_source.get(_names(address), ())
        return next((move for move in moves if move.applied(address, move.source, move.target)), None)

    def former(self, address: Address) -> list[Address]:
        """Returns the addresses from which Terraform would move an object to this one, the latest first."""
        found = [address]
        for later in found:
            earlier = [*self._by_count(later, is_declared=later is address), *self._by_blocks(later)]
            found += [one for one in dict.fromkeys(earlier) if one not in found and len(one) <= MOST_MODULE_LEVELS + 1]
            if len(found) > _MOST_FORMER:
                raise OverLimit(f"a resource is past the limit of {_MOST_FORMER} moves", "remove old `moved` blocks")
        return found[1:]

    def _by_count(self, address: Address, is_declared: bool) -> Iterator[Address]:
        last, names = address[-1], _names(address)
        # OpenTofu 1.11 also moves a module in this way. Terraform destroys its resources, so it is not a move here.
        is_named_in_a_move = names in self._by_source or names in self._by_target
        if is_declared and last.key in (None, 0) and last.kind != "module" and not is_named_in_a_move:
            yield *address[:-1], last._replace(key=0 if last.key is None else None)

    def _by_blocks(self, address: Address) -> Iterator[Address]:
        for length in range(len(address), 0, -1) if self._by_target else ():
            for move in self._by_target.get(_names(address[:length]), ()):
                if earlier := move.applied(address, move.target, move.source):
                    yield earlier
