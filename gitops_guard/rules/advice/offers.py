"""Finds the other values that `help:` offers for one error. Each value has passed a trial."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from ...kube.secrets import is_secret
from ...model.changes import Change
from ...model.documents import Place
from ...model.findings import Finding, FindingKind
from ...model.judgements import ValueEdit
from ...values.amounts import parse_amount
from ...values.data import ABSENT, same, value_at
from ..changes.rate_and_revert import former_values
from ..invariants.assessment import Offer
from ..wording import located, name_of, one_of, shown, written_name
from .environment_rules import EnvironmentRules
from .movables import is_in_order, ordered_pair
from .passing_values import PassingValues
from .passing_versions import releases_that_pass
from .steps import names_a_release
from .value_names import ValueName

_MOST_TRIED = 3


def offers_for(
    error: Finding, repair_edits: Sequence[ValueEdit], rules: EnvironmentRules, search: PassingValues
) -> list[Offer]:
    """Returns the offers for an error. If the repair moves a value for this error, only that value is searched."""
    moved = [place for place in values_at_fault(error) if not repair_edits or place in repair_edits[0].shown_at]
    if repair_edits and error.overrun and len(moved) > 1:
        # One written value is in several terms of the sum. The repair's own text names that value and its line.
        return []
    suspects = [place for place in moved[:_MOST_TRIED] if not is_secret(place.doc, place.path, "")]
    offers: list[Offer] = []
    for place in suspects:
        if value_at(place.doc.body, place.path) is not ABSENT:
            has_several_docs = any(other.doc is not place.doc for other in suspects)
            offers += _at_place(error, place, ValueName(place, rules, search, has_several_docs), rules, search)
    change = error.change
    if not change or change.operation != "change" or not change.after or change.is_reorder:
        return offers
    if error.kind is FindingKind.INVARIANT:
        return offers or _as_it_was(error, change, rules, search)
    return [*offers, *_former_values(change, rules, search)] if offers else []


def names_value(offers: list[Offer], text: str) -> bool:
    """Whether an offer names this value, or a longer value that contains it as a word."""
    word = re.compile(rf"(?<![\w.]){re.escape(text)}(?![\w.])")
    return any(word.search(value) for offer in offers for value in offer.values)


def values_at_fault(error: Finding) -> list[Place]:
    """Returns the error's suspects. For a created resource that breaks a total, returns only the amounts.

    A total also reads fields that are not amounts, such as the target of a new autoscaler.
    """
    amounts = [place for place in error.suspects if parse_amount(value_at(place.doc.body, place.path), milli=True)]
    is_created = bool(error.change and error.change.operation == "create")
    return amounts if error.overrun and is_created and amounts else list(error.suspects)


def with_its_maximum(edit: ValueEdit, error: Finding, rules: EnvironmentRules, search: PassingValues) -> str | None:
    """Says how far a minimum could go if the author also raised its maximum.

    This applies if the change does not edit the maximum, so that the maximum holds the repair back.
    """
    for place in (place for place in error.suspects if place in edit.shown_at):
        pair = ordered_pair(place)
        if not pair or pair[0] != place.path or is_in_order(place.doc, pair):
            continue
        maximum = Place(place.doc, pair[1])
        if maximum in search.edited or not (ranges := search.amounts(rules, place, along=maximum)):
            continue
        most = ranges[-1].high
        if most and not is_in_order(place.doc.with_value(place.path, most), pair):
            name = located(maximum) if maximum.doc.is_written else f"{name_of(maximum)} of {maximum.doc.label}"
            return f"up to {most} passes if you raise {name} to match, which `fix` leaves alone"
    return None


def _at_place(
    error: Finding, place: Place, name: ValueName, rules: EnvironmentRules, search: PassingValues
) -> Iterator[Offer]:
    assessment = rules.assessment_of(error.rule)
    own_offers = assessment.suggest(error, place, partial(search.passes, rules), name.of_text) if assessment else None
    # Do not offer the release that an earlier stage runs now, because the author needs another release.
    find_ranges = search.amounts if error.is_about_a_release or names_a_release(place.path) else search.ranges
    if own_offers is not None:
        yield from own_offers
    elif ranges := find_ranges(rules, place):
        if assessment and not assessment.may_refuse_less() and len(ranges) == 1 and ranges[0].is_below:
            ranges = [ranges[0]._replace(low=None)]
        ends = tuple(end for passing in ranges for end in (passing.low, passing.high) if end is not None)
        yield Offer(f"{name.of_amount(ranges[0].after)} {one_of(map(str, ranges))} passes", ends)
    if error.change and (releases := releases_that_pass(error.change, rules, search)):
        yield Offer(f"{name.of_text} passes at {releases}")


def _as_it_was(error: Finding, change: Change, rules: EnvironmentRules, search: PassingValues) -> list[Offer]:
    place, written = Place(change.doc, change.path), change.written
    if written.operation != "change" or not written.path or written.old is ABSENT:
        written = change
    name, old = written_name(Place(written.doc, written.path)), shown(place, written.old)
    if ABSENT not in (change.old, change.new) and search.passes(rules, place, change.old):
        return [Offer(f"{name} as it was, {old}, passes", (old,))]
    if change.new is ABSENT and change.path:
        return [Offer(f"put back {name}, which was {old}; or {error.remedy}", (old,))]
    return []


def _former_values(change: Change, rules: EnvironmentRules, search: PassingValues) -> Iterator[Offer]:
    """Yields the earlier values that a permit with `revert` lets the field go back to."""
    if change.new is ABSENT or not rules.permit_list:
        return
    place, context = Place(change.doc, change.path), rules.permit_list.context
    former = [value for permit in search.permits_at(rules, place) for value in former_values(permit, change, context)]
    for value in former[:_MOST_TRIED]:
        if value is not ABSENT and not same(value, change.old) and search.passes(rules, place, value):
            yield Offer(f"go back to {shown(place, value)}", (shown(place, value),))
