"""The rules that a proposal is judged by."""

from collections.abc import Sequence
from typing import NamedTuple

from ..policy.rules import Invariant, Policy


class RuleSet(NamedTuple):
    policy: Policy
    invariants: Sequence[Invariant]
    new: Sequence[Invariant] = ()  # of those, the ones that the proposal adds or alters
    retired: Sequence[Invariant] = ()  # the base's that it removes or alters
    has_list: bool = True
