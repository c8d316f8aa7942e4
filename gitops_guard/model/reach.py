"""How much work a question to a rendered state is worth. The builds that the change reaches always run."""

from collections.abc import Collection
from typing import NamedTuple


class Reach(NamedTuple):
    # Globs. Only a chart that deploys to such a namespace is fetched. With None, any chart is.
    namespaces: tuple[str, ...] | None = None
    needs_words: bool = False  # a build runs only if its own inputs spell out what is looked for


EVERYWHERE = Reach()
NO_DOWNLOADS = Reach(namespaces=())
FOR_A_WARNING = Reach(namespaces=(), needs_words=True)


def reach_of(namespaces: Collection[str]) -> Reach:
    """A namespace that is not written could be any."""
    return EVERYWHERE if "" in namespaces else Reach(tuple(sorted(namespaces)))
