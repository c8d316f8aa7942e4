"""The lists whose order counts because a row names one of their items by position."""

from dataclasses import replace

from ..diff.documents import OrderedLists
from ..model.documents import Doc
from ..model.selectors import Selector
from ..policy.rules import Policy
from ..values.fields import Field


def ordered_lists(policy: Policy) -> OrderedLists | None:
    rows = [(row.selector, row.fields) for row in (*policy.permits, *policy.forbids)]
    references = (each for invariant in policy.invariants for each in invariant.condition.references())
    rows += [(each.selector or Selector(), each.fields) for each in references]
    # An input is compared once for all environments, and the name that it is written with may not be the rendered one.
    named = [
        (replace(selector, environment=None, namespace=None, file=None), each)
        for selector, fields in rows
        for field in fields
        for each in field.lists_by_position()
    ]

    def lists_in(before: Doc, after: Doc) -> list[Field]:
        return [each for selector, each in named if selector.matches(before, None) or selector.matches(after, None)]

    return lists_in if named else None
