"""How much the text of a scope says. For one resource it must fit an agent's context, so detail gives way in steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

MOST_BYTES = 4000
_FEW_NAMES = 3


@dataclass(frozen=True, slots=True)
class Detail:
    """By default, everything. A number is the most that is shown, and None is no limit."""

    is_brief: bool = False  # without what does not concern the subject: others' terms of a sum, and the week's chart
    names: int | None = None  # in a list of guardrails, environments, or those who share a line
    is_aligned: bool = True
    has_credits: bool = True  # each rule's owner, and its line in the policy
    has_selectors: bool = True  # else a rule names what it selects on this page
    has_value_lists: bool = True  # the values that a forbid is about
    has_figures: bool = True  # of the invariants
    has_permit_reasons: bool = True
    has_reasons: bool = True  # of the forbids and the invariants
    values: int | None = None  # lines of values for each rule
    faults: int | None = None  # of what does not render, and of each invariant
    has_forbid_terms: bool = True  # else forbids, invariants and windows are only named
    permits: int | None = None  # the others are only named
    rows_named: int | None = None

    def left_out(self) -> Iterator[str]:
        """What is missing throughout the page. A list that is cut short says so itself."""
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
    """What helps least to make a passing edit goes first."""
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
    for rows_named in (40, 20, 10, 3):
        yield (detail := replace(detail, rows_named=rows_named, names=1, faults=0))
