"""Finds the lists whose order matters, because a rule names one of their items by position."""

from dataclasses import replace

from ..diff.documents import OrderedLists
from ..model.documents import Doc
from ..model.selectors import Selector
from ..policy.rules import Policy
from ..values.fields import Field


def ordered_lists(policy: Policy) -> OrderedLists | None:
    selections = [(rule.selector, rule.fields) for rule in (*policy.permits, *policy.forbids)]
    references = (reference for invariant in policy.invariants for reference in invariant.condition.references())
    selections += [(reference.selector or Selector(), reference.fields) for reference in references]
    # An input is compared once for all environments, and its written name may differ from its rendered name. So the
    # selectors are widened.
    named = [
        (replace(selector, environment=None, namespace=None, file=None), pattern)
        for selector, fields in selections
        for field in fields
        for pattern in field.lists_by_position()
    ]

    def lists_in(before: Doc, after: Doc) -> list[Field]:
        return [
            pattern for selector, pattern in named if selector.matches(before, None) or selector.matches(after, None)
        ]

    return lists_in if named else None
