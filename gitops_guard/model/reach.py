"""Limits which builds a query to a rendered state may run. The builds that the change affects always run."""

from collections.abc import Collection
from typing import NamedTuple


class Reach(NamedTuple):
    # Globs. A chart is fetched only if it deploys to a matching namespace. None means that any chart is fetched.
    namespaces: tuple[str, ...] | None = None
    needs_words: bool = False  # if True, a build runs only if its own inputs contain the words of the query


EVERYWHERE = Reach()
NO_DOWNLOADS = Reach(namespaces=())
FOR_A_WARNING = Reach(namespaces=(), needs_words=True)


def reach_of(namespaces: Collection[str]) -> Reach:
    """Returns the reach for these namespaces. An empty namespace could be any namespace, so it sets no limit."""
    return EVERYWHERE if "" in namespaces else Reach(tuple(sorted(namespaces)))
