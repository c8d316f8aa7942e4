"""Warns about connection pooler settings in which 0 means no limit."""

import re
from collections.abc import Iterator

from ...values.bounds import Bound
from .assessment import Caution

_ZERO_IS_NO_LIMIT = re.compile(r"(max(db|user)(client)?connections|defaultpoolsize)$")


def zero_cautions(name: str, bound: Bound | None = None) -> Iterator[Caution]:
    """Yields a caution if the policy reads such a setting without `unlimited`.

    With no `bound`, the setting is a term of a sum. With a `bound`, the caution is given if 0 would pass its `max`.
    """
    if not _ZERO_IS_NO_LIMIT.search(re.sub("[^a-z]", "", name.lower())):
        return
    limits = list(bound.with_nested()) if bound else []
    has_only_max = any(limit.max is not None for limit in limits) and not any(limit.unlimited for limit in limits)
    if not bound or (has_only_max and not bound.lone_fault(0)):
        problem = f"{name} may be 0, which a pooler takes as no limit, and that would pass"
        yield Caution("zero-is-unlimited", problem, f"add `unlimited: 0` to the {'bound' if bound else 'term'}")
