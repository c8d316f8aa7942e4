"""Levels of detail for the text of `scope`.

The text for one resource must fit in an agent's context, so detail is dropped step by step until it does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

MOST_BYTES = 4000
_FEW_NAMES = 3


@dataclass(frozen=True, slots=True)
class Detail:
    """Says how much the text shows. The default is everything. A number is an upper limit, and None means no limit."""

    is_brief: bool = False  # omits the terms of a sum that belong to other resources, and the chart of the week
    names: int | None = None  # names in a list of guardrails, environments, or resources that share a line
    is_aligned: bool = True
    has_credits: bool = True  # each rule's owner, and its line in the policy
    has_selectors: bool = True  # if False, a rule names only what it selects on this page
    has_value_lists: bool = True  # long lists of the values that a forbid refuses
    has_figures: bool = True  # today's figures for each invariant
    has_permit_reasons: bool = True
    has_reasons: bool = True  # the `why` of each forbid and invariant
    values: int | None = None  # lines of values for each rule
    faults: int | None = None  # faults listed for rendering, and for each invariant
    has_forbid_terms: bool = True  # if False, forbids, invariants and windows are only named
    permits: int | None = None  # permits shown in full; the others are only named
    rules_named: int | None = None

    def left_out(self) -> Iterator[str]:
        """Yields what is left out of the whole page. A list that is cut short says so itself, and is not included."""
        missing = {
            "each rule's owner and line": not self.has_credits,
            "what else the rules select": not self.has_selectors,
            "long lists of forbidden values": not self.has_value_lists,
            "the invariants' figures": not self.has_figures,
            "the permits' reasons" if self.has_reasons else "the reasons": not self.has_permit_reasons,
            "what each forbid and invariant says": not self.has_forbid_terms,
        }
        return (words for words, is_missing in missing.items() if is_missing)


def briefer_and_briefer() -> Iterator[Detail]:
    """Yields ever briefer levels of detail. The details that help least to make a passing edit are dropped first."""
    yield (detail := Detail(is_brief=True, names=_FEW_NAMES))
    yield (detail := replace(detail, is_aligned=False))
    yield (detail := replace(detail, has_credits=False))
    yield (detail := replace(detail, has_selectors=False))
    yield (detail := replace(detail, has_value_lists=False, faults=2))
    yield (detail := replace(detail, has_permit_reasons=False))
    yield (detail := replace(detail, has_figures=False))
    yield (detail := replace(detail, has_reasons=False))
    for values in (12, 8, 6, 4, 3):
        yield (detail := replace(detail, values=values))
    detail = replace(detail, has_forbid_terms=False, faults=1)
    for values in (12, 8, 6, 4, 3, 2, 1):
        yield (detail := replace(detail, values=values))
    for permits in (12, 8, 6, 4, 2, 1, 0):
        yield (detail := replace(detail, permits=permits))
    for rules_named in (40, 20, 10, 3):
        yield (detail := replace(detail, rules_named=rules_named, names=1, faults=0))
