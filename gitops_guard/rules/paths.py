"""Helpers for the paths of values in a document."""

from ..values.data import Path


def without_positions(path: Path) -> Path:
    """Returns the path without its list indexes, so that an item keeps its path when it moves in its list."""
    return tuple(step for step in path if type(step) is not int)
