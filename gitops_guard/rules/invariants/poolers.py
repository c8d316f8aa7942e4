"""The settings of a connection pooler in which 0 means no limit."""

import re
from collections.abc import Iterator

from ...values.bounds import Bound
from .assessment import Caution

_ZERO_IS_NO_LIMIT = re.compile(r"(max(db|user)(client)?connections|defaultpoolsize)$")


def zero_cautions(name: str, bound: Bound | None = None) -> Iterator[Caution]:
    """For a setting that is read with no `unlimited`: in a sum, or under a bound that would let 0 pass its `max`."""
    if not _ZERO_IS_NO_LIMIT.search(re.sub("[^a-z]", "", name.lower())):
        return
    limits = list(bound.with_nested()) if bound else []
    has_only_max = any(each.max is not None for each in limits) and not any(each.unlimited for each in limits)
    if not bound or (has_only_max and not bound.lone_fault(0)):
        problem = f"{name} may be 0, which a pooler takes as no limit, and that would pass"
        yield Caution("zero-is-unlimited", problem, f"add `unlimited: 0` to the {'bound' if bound else 'term'}")
