"""Matches clusters against the policy key `destination`, which says which clusters belong to an environment."""

from collections.abc import Sequence

from ..values.globs import Globs


def takes_in(destinations: Sequence[str], names: Sequence[str]) -> bool:
    """Returns whether the cluster with these names belongs to the environment.

    One name must match a glob, and no name may be excluded by a `!` glob. With no globs, every cluster belongs.
    """
    wanted = Globs([pattern.rstrip("/") for pattern in destinations])
    kept = Globs([pattern for pattern in wanted.patterns if pattern.startswith("!")] or ["*"])
    return not wanted or (any(map(wanted.matches, names)) and all(map(kept.matches, names)))
