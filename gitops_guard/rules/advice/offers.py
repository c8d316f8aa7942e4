"""The other values that `help:` offers for one error. Each has passed a trial."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from ...kube.secrets import is_secret
from ...model.changes import Change
from ...model.documents import Place
from ...model.findings import Finding, FindingKind
from ...model.judgements import ValueEdit
from ...values.data import ABSENT, same, value_at
from ..changes.rate_and_revert import former_values
from ..invariants.assessment import Offer
from ..wording import name_of, one_of, shown
from .environment_rules import EnvironmentRules
from .passing_values import PassingValues
from .passing_versions import releases_that_pass

_MOST_TRIED = 3


def offers_for(
    error: Finding, repair_edits: Sequence[ValueEdit], rules: EnvironmentRules, search: PassingValues
) -> list[Offer]:
    """Where the repair moves a value for this error, only that value is searched."""
    moved = [place for place in error.suspects if not repair_edits or place in repair_edits[0].shown_at]
    if repair_edits and error.overrun and len(moved) > 1:
        # One written value is in several terms of the sum. The repair's own words name that value and its line.
        return []
    suspects = [place for place in moved[:_MOST_TRIED] if not is_secret(place.doc, place.path, "")]
    offers: list[Offer] = []
    for place in suspects:
        if value_at(place.doc.body, place.path) is not ABSENT:
            has_several_docs = any(other.doc is not place.doc for other in suspects)
            name = f"{name_of(place)} of {place.doc.label}" if has_several_docs else name_of(place)
            offers += _at_place(error, place, name, rules, search)
    change = error.change
    if not change or change.operation != "change" or not change.after or change.is_reorder:
        return offers
    if error.kind is FindingKind.INVARIANT:
        return offers or _as_it_was(error, change, rules, search)
    return [*offers, *_former_values(change, rules, search)] if offers else []


def names_value(offers: list[Offer], text: str) -> bool:
    """Whether an offer names this value, or a longer one that has it as a word."""
    word = re.compile(rf"(?<![\w.]){re.escape(text)}(?![\w.])")
    return any(word.search(value) for offer in offers for value in offer.values)


def _at_place(
    error: Finding, place: Place, name: str, rules: EnvironmentRules, search: PassingValues
) -> Iterator[Offer]:
    assessment = rules.assessment_of(error.rule)
    own_offers = assessment.suggest(error, place, partial(search.passes, rules)) if assessment else None
    if own_offers is not None:
        yield from own_offers
    elif ranges := search.ranges(rules, place):
        if assessment and not assessment.may_refuse_less() and len(ranges) == 1 and ranges[0].is_below:
            ranges = [ranges[0]._replace(low=None)]
        part = f" with `{ranges[0].after}`" if ranges[0].after else ""
        ends = tuple(end for passing in ranges for end in (passing.low, passing.high) if end is not None)
        yield Offer(f"{name}{part} {one_of(map(str, ranges))} passes", ends)
    if error.change and (releases := releases_that_pass(error.change, rules, search)):
        yield Offer(f"{name} passes at {releases}")


def _as_it_was(error: Finding, change: Change, rules: EnvironmentRules, search: PassingValues) -> list[Offer]:
    place = Place(change.doc, change.path)
    name, old = name_of(place), shown(place, change.old)
    if ABSENT not in (change.old, change.new) and search.passes(rules, place, change.old):
        return [Offer(f"{name} as it was, {old}, passes", (old,))]
    if change.new is ABSENT and change.path:
        return [Offer(f"put back {name}, which was {old}; or {error.remedy}", (old,))]
    return []


def _former_values(change: Change, rules: EnvironmentRules, search: PassingValues) -> Iterator[Offer]:
    """What a permit with `revert` lets the value go back to."""
    if change.new is ABSENT or not rules.permit_list:
        return
    place, context = Place(change.doc, change.path), rules.permit_list.context
    former = [value for permit in search.rows_at(rules, place) for value in former_values(permit, change, context)]
    for value in former[:_MOST_TRIED]:
        if value is not ABSENT and not same(value, change.old) and search.passes(rules, place, value):
            yield Offer(f"go back to {shown(place, value)}", (shown(place, value),))
