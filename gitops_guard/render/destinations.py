"""The key `destination`, which says which clusters an environment takes in."""

from collections.abc import Sequence

from ..values.globs import Globs


def takes_in(destinations: Sequence[str], names: Sequence[str]) -> bool:
    """`names` are those of one cluster. One must match, and a `!` must leave none out. No globs take in all."""
    wanted = Globs([pattern.rstrip("/") for pattern in destinations])
    kept = Globs([pattern for pattern in wanted.patterns if pattern.startswith("!")] or ["*"])
    return not wanted or (any(map(wanted.matches, names)) and all(map(kept.matches, names)))
