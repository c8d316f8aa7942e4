"""The rules that a proposal is judged by."""

from collections.abc import Sequence
from typing import NamedTuple

from ..policy.rules import Invariant, Policy


class RuleSet(NamedTuple):
    policy: Policy
    invariants: Sequence[Invariant]
    new: Sequence[Invariant] = ()  # the invariants that the proposal adds or alters; a subset of `invariants`
    retired: Sequence[Invariant] = ()  # the base's invariants that the proposal removes or alters
    has_list: bool = True
