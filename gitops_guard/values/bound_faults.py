"""Explains why a value is out of a bound.

A report prints each fault after the new value, as in "12 is above the maximum of 10". A fault never quotes a value from
a manifest.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .amounts import Number, is_among
from .data import ABSENT, as_unknown, text_of, text_or_unknown
from .dated_tags import dated_order
from .expressions import Expression
from .unknown import Unknown
from .versions import Image, Incomparable, parse_release, pulls_latest, release_fault

if TYPE_CHECKING:
    from .bounds import Bound

NEGATIVE = Incomparable("is negative, and that often means no limit")
_BOOLEAN_WORDS = {True: ("y", "yes", "on", "true"), False: ("n", "no", "off", "false")}

_LONGEST_CHOICES = 90


class NotKnown(Incomparable):
    """The fault of a value that cannot be known."""


class Promotion(NamedTuple):
    """The value of `promoted_from`: either an environment or a folder."""

    environment: str | None = None
    folder: str | None = None

    def __str__(self) -> str:
        return self.environment or f"{self.folder}/"


# Returns the values that the source of a promotion has for the field, or the reason why they cannot be read.
Promoted = Callable[[Promotion], list[Any] | Incomparable]


class ValuePair(NamedTuple):
    old: Any
    new: Any
    milli: bool
    is_lone: bool  # there is no old value, so the keys that compare with an old value are skipped
    is_image: bool = False  # the value is a whole image
    promoted: Promoted | None = None
    images: tuple[Image | None, Image] | None = None  # if set, `old` and `new` are the tags of these images
    extracts: tuple[Expression, ...] = ()  # the `extract` expressions that have been applied to `old` and `new`
    is_negated: bool = False
    is_created: bool = False  # there is no old value because the resource is new


def faults(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    narrowed = _narrowed(bound, pair)
    if isinstance(narrowed, str):
        yield narrowed
        return
    yield from _of_unknown(bound, narrowed)
    for check in (_of_limits, _of_text, _of_sign, _of_step, _of_release, _of_promotion, _of_any_of, _of_not):
        yield from check(bound, narrowed)


def is_unlimited(bound: "Bound", value: Any, milli: bool) -> bool:
    return is_among(value, bound.unlimited, lambda option: bound.amount(option, milli))


def is_below_zero(bound: "Bound", value: Any, milli: bool) -> bool:
    """Returns whether the value is negative, under a bound that has `max` but neither `min` nor `one_of`."""
    if bound.max is None or bound.min is not None or bound.one_of is not None:
        return False
    amount, most = bound.amount(value, milli), bound.limit(bound.max, milli)
    return bool(amount and most and amount.number < 0 <= most.number)


def _narrowed(bound: "Bound", pair: ValuePair) -> ValuePair | str:
    """Returns the pair with `default` and `extract` applied, or a fault if that is not possible."""
    old, new = (bound.default if side is ABSENT else side for side in (pair.old, pair.new))
    extract = bound.extract
    if new is ABSENT:
        return Incomparable("leaves no value to check against the bound")
    if old is ABSENT and not pair.is_lone and (bound.compares_with_old or extract):
        return Incomparable("has no old value to be compared with")
    if not extract:
        return pair._replace(old=old, new=new)
    before, after = extract.extract(text_of(old)), extract.extract(text_of(new))
    if pair.is_lone:
        if not after:
            return Incomparable(f"does not match `{extract}` exactly once")
    elif before and after:
        if (before.before, before.after) != (after.before, after.after):
            return Incomparable(f"alters the text around `{extract}`")
    elif not (after and pair.old is ABSENT) and not (before and pair.new is ABSENT):
        return Incomparable(f"cannot be compared: `{extract}` must match once on each side")
    old = before.group_in(old) if before else old
    new = after.group_in(new) if after else new
    return pair._replace(old=old, new=new, is_image=False, extracts=(*pair.extracts, extract))


def _of_unknown(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    """Refuses an unknown value. The other checks read such a value as text, and that text might pass."""
    compares_with_old = bound.compares_with_old and not pair.is_lone
    has_not = (bound.lone_negated if pair.is_lone else bound.negated) is not None
    new, old = _unknown_in_new(bound, pair), as_unknown(pair.old)
    if new is not None and (bound.looks_at_the_new_value or compares_with_old or has_not):
        yield NotKnown(f"{new.cause}, and so meets no bound")
    elif old is not None and compares_with_old:
        yield NotKnown(f"cannot be compared with the old value, which {old.cause}")


def _unknown_in_new(bound: "Bound", pair: ValuePair) -> Unknown | None:
    """Returns the unknown part of the new value, if there is one.

    A bound on an image applies to its tag. So an unknown repository counts only if it could alter the result.
    """
    if not pair.images:
        return as_unknown(pair.new)
    image = pair.images[1]
    may_hold_the_tag = not image.tag
    reads_whole_image = pair.is_negated and not pair.extracts and bool(bound.matches or bound.one_of)
    return as_unknown(image.repository) if may_hold_the_tag or reads_whole_image else None


def _of_limits(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    if bound.min is None and bound.max is None:
        return
    if is_unlimited(bound, pair.new, pair.milli):
        yield from [f"means no limit, and so is above the maximum of {bound.max}"] if bound.max is not None else []
        return
    amount = bound.amount(pair.new, pair.milli)
    for written, sign, word in ((bound.min, -1, "below the minimum"), (bound.max, 1, "above the maximum")):
        if written is None:
            continue
        limit = bound.limit(written, pair.milli)
        if not amount or not limit or not amount.comparable(limit):
            yield Incomparable(f"cannot be compared with {written}")
        elif (amount.number - limit.number) * sign > 0:
            yield f"is {word} of {written}"


def _of_text(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    if bound.one_of is None and not bound.matches:
        return
    value = pair.new
    is_scalar = value is not None and not isinstance(value, dict | list)
    kind = str if is_scalar else Incomparable
    image = pair.images and pair.images[1]
    whole = [f"{image.repository}:{image.tag or value}"] if image else []
    if bound.one_of is not None and not any(
        _is_option(bound, pair, option) or option in whole for option in bound.one_of
    ):
        yield kind(f"is not one of {', '.join(text_of(option) for option in bound.one_of)}")
    # An expression under `not` excludes an image if it matches either the tag or the whole image.
    texts = [text_of(value), *(whole if pair.is_negated and not pair.extracts else [])]
    if bound.matches and not (is_scalar and any(map(bound.matches.matches_whole, texts))):
        yield kind(f"does not match `{bound.matches}`")


def _is_option(bound: "Bound", pair: ValuePair, option: Any) -> bool:
    value, milli = pair.new, pair.milli
    if isinstance(value, bool):
        return text_of(option).lower() in _BOOLEAN_WORDS[value]
    amount, listed = bound.amount(value, milli), bound.limit(option, milli)
    if amount and listed and (bound.unit or pair.is_negated) and not _is_dotted(value, option):
        return amount.number == listed.number and amount.comparable(listed)
    # A parsed number has lost its spelling (1.0 is read as 1), so it is compared as an amount.
    if (milli or type(value) in (int, float)) and amount:
        return amount == listed
    return text_of(value) == text_of(option)


def _is_dotted(*values: Any) -> bool:
    """Returns whether all values are texts such as `1.10`, which may be a different version than `1.1`."""
    return all(isinstance(value, str) and "." in value and value[-1:].isdigit() for value in values)


def _of_sign(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    was, now = (is_below_zero(bound, value, pair.milli) for value in (pair.old, pair.new))
    if now and not was and not pair.is_lone:
        yield NEGATIVE


def _of_step(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    # `semver` already implies `direction: up`. Versions cannot be compared as amounts: 1.2.3 is not an amount, and 1.10
    # would be below 1.9.
    direction = None if bound.semver and bound.direction == "up" else bound.direction
    if pair.is_lone or (bound.step is None and not direction):
        return
    before, after = bound.amount(pair.old, pair.milli), bound.amount(pair.new, pair.milli)
    was_endless, is_endless = (is_unlimited(bound, value, pair.milli) for value in (pair.old, pair.new))
    moved: Number | None
    reach: Number | None
    if (was_endless or is_endless) and (before or was_endless) and (after or is_endless):
        moved, reach = is_endless - was_endless, 0
    elif before and after and before.comparable(after):
        moved, reach = after.number - before.number, bound.reach(before, pair.milli)
    else:
        moved, reach = dated_order(text_of(pair.old), text_of(pair.new)), None
    if moved is None:
        yield Incomparable("cannot be compared with the old value")
        return
    if direction and moved and (moved > 0) != (direction == "up"):
        yield f"goes {'up' if moved > 0 else 'down'}, and it may only go {direction}"
    if bound.step is not None and reach is None:
        yield Incomparable(f"cannot be compared with a step of {bound.step}")
    elif bound.step is not None and reach is not None and not -reach <= moved <= reach:
        yield f"is a step of more than {bound.step}"


def _of_release(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    if pair.is_lone or not bound.semver:
        return
    before, after = _releases(pair)
    fault = release_fault(before, after, bound.levels) if before and after else Incomparable("is not a version")
    yield from [fault] if fault else []


def _releases(pair: ValuePair) -> tuple[Image | None, Image | None]:
    if not pair.images:
        return parse_release(text_of(pair.old)), parse_release(text_of(pair.new))
    old, new = pair.images
    if not old or not pair.extracts:
        return old, new
    # `extract` narrows the tag. The repository and the digest still count.
    return old._replace(tag=text_of(pair.old)), new._replace(tag=text_of(pair.new))


def _of_promotion(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    if not (source := bound.promoted_from):
        return
    values = pair.promoted(source) if pair.promoted else []
    if isinstance(values, Incomparable):
        yield values
        return
    parts = [_compared(bound, pair, value) for value in values]
    found = set(parts)
    own = pair.images[1] if pair.images and not pair.extracts else _spelling(bound, pair, pair.new)
    if found <= {None}:
        yield Incomparable(f"cannot be promoted: {source} has no such value on the base")
    elif len(found) > 1:
        yield Incomparable(f"cannot be promoted: {source} has several values for it on the base")
    elif own not in found:
        yield f"is not what {source} has on the base"
    for unknown in (part for part in parts if isinstance(part, Unknown)):
        yield NotKnown(f"cannot be promoted: what {source} has on the base {unknown.cause}")


def _compared(bound: "Bound", pair: ValuePair, value: Any) -> object:
    """Returns the part of a promoted value that the bound applies to, or None if the value has no such part."""
    if value is ABSENT:
        return None
    if pair.images:
        image = parse_release(text_of(value))
        if not image or not pair.extracts:
            return image
        value = image.tag
    for extract in pair.extracts:
        if not (found := extract.extract(text_of(value))):
            return None
        value = found.group_in(value)
    return _spelling(bound, pair, value)


def _spelling(bound: "Bound", pair: ValuePair, value: Any) -> object:
    return (bound.amount(value, pair.milli) if pair.milli or bound.unit else None) or text_or_unknown(value)


def _of_any_of(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    choices = [choice for choice in bound.any_of if not pair.is_lone or choice.limits_a_lone_value]
    faults_by_choice = [list(faults(choice, pair)) for choice in choices]
    if not faults_by_choice or not all(faults_by_choice):
        return
    has_choice_that_needs_old = len(choices) < len(bound.any_of)
    is_known = _unknown_in_new(bound, pair) is None
    if has_choice_that_needs_old and pair.is_created and is_known and not pair.is_negated:
        return
    # The text of an unknown value may seem to meet a choice. "is not" would confuse the reader, so this fault is first.
    yield from (first for first, *_ in faults_by_choice if isinstance(first, NotKnown))
    is_incomparable = any(isinstance(fault, Incomparable) for of_choice in faults_by_choice for fault in of_choice)
    kind = Incomparable if is_incomparable else str
    listed = " or ".join(map(bound.nested_text, choices))
    is_short = len(listed) <= _LONGEST_CHOICES
    yield kind(f"is not {listed}" if is_short else f"{faults_by_choice[0][0]}, and meets no other bound under `any_of`")


def _of_not(bound: "Bound", pair: ValuePair) -> Iterator[str]:
    if not (negated := bound.lone_negated if pair.is_lone else bound.negated):
        return
    pair = pair._replace(is_negated=not pair.is_negated)
    spellings = [(pair, "is")]
    if pair.images and (image := pair.images[1]).repository and not image.tag and not image.digest:
        spellings = [(pair._replace(new="latest"), "has no tag, and so is latest, which is")]
    elif pair.is_image and isinstance(pair.new, str) and pulls_latest(pair.new):
        spellings.append((pair._replace(new=f"{pair.new}:latest"), "has no tag, and so is latest, which is"))
    for spelled, verb in spellings:
        found = list(faults(negated, spelled))
        yield from (fault for fault in found if isinstance(fault, Incomparable))
        if not found:
            yield f"{verb} ruled out by `not`: {bound.nested_text(negated)}"
