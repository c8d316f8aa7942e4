"""Finds the *maker* of a created parent: the existing parent above it.

Also finds what the maker deployed on the base.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

from ..kube.authority import is_parent
from ..model.changes import Change
from ..model.documents import Doc
from ..render.graph import Graph


class Makers:
    def __init__(self, base: Graph) -> None:
        self._base = base

    def noted_in(self, change: Change) -> Change:
        """Returns the change with its `maker` and `siblings`, if it creates a parent."""
        if change.operation != "create" or not is_parent(change.doc):
            return change
        # A new parent has deployed nothing yet, so the search continues with the parent above it.
        for levels, maker in enumerate(reversed(change.parents), 1):
            if maker.key in self._on_base:
                return replace(change, maker=maker, siblings=tuple(self._made[maker.key, levels]))
        return replace(change, siblings=tuple(self._made[None, len(change.parents) + 1]))

    @cached_property
    def _on_base(self) -> set[Hashable]:
        return {node.named_by.key for node in self._base.nodes if node.named_by}

    @cached_property
    def _made(self) -> dict[tuple[Hashable, int], dict[Doc, None]]:
        """The base's parents, by their maker and their depth below it.

        The maker None is the environment's own source.
        """
        made: dict[tuple[Hashable, int], dict[Doc, None]] = defaultdict(dict)
        for node in self._base.nodes:
            if node.named_by:
                makers = [None, *(parent.key for parent in node.parents[:-1])]
                for levels, maker in enumerate(reversed(makers), 1):
                    made[maker, levels][node.named_by] = None
        return made
