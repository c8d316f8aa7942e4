"""Bounds on a value, and on the step from an old value to a new one. `bound_faults.py` applies them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import bound_faults
from .amounts import Amount, Number, in_unit, parse_amount, parse_limit, parse_percent
from .bound_faults import Promoted, Promotion, ValuePair
from .data import ABSENT, text_of
from .expressions import Expression
from .versions import Image

_RELEASES = {
    "patch": "a patch release",
    "compatible": "a compatible release",
    "digest": "another digest of the same tag",
}


@dataclass(frozen=True, slots=True)
class Bound:
    """The values that a rule allows. Amounts are kept as written, because the meaning of `m` depends on the field."""

    min: Any = None
    max: Any = None
    one_of: tuple[Any, ...] | None = None
    matches: Expression | None = None
    step: Any = None
    direction: str | None = None
    semver: str | tuple[str, ...] | None = None
    extract: Expression | None = None
    default: Any = ABSENT
    negated: "Bound | None" = None  # `not`
    any_of: tuple["Bound", ...] = ()
    unit: str | None = None  # the policy loader copies `unit` and `unlimited` into nested bounds
    unlimited: tuple[Any, ...] = ()
    promoted_from: Promotion | None = None

    def with_nested(self) -> Iterator["Bound"]:
        yield self
        for nested in (*self.any_of, *filter(None, [self.negated])):
            yield from nested.with_nested()

    @property
    def levels(self) -> tuple[str, ...]:
        return (self.semver,) if isinstance(self.semver, str) else self.semver or ()

    @property
    def compares_with_old(self) -> bool:
        return self.step is not None or bool(self.direction or self.semver)

    @property
    def limits_a_lone_value(self) -> bool:
        own = (self.min, self.max, self.one_of, self.matches, self.promoted_from, self.lone_negated)
        return any(limit is not None for limit in own) or any(choice.limits_a_lone_value for choice in self.any_of)

    @property
    def looks_at_the_new_value(self) -> bool:
        """Whether one of this bound's own keys reads the new value. Nested bounds do not count."""
        own = (self.min, self.max, self.one_of, self.matches, self.promoted_from, self.extract)
        return any(limit is not None for limit in own)

    @property
    def lone_negated(self) -> "Bound | None":
        """The bound under `not`, if it can be checked without an old value."""
        needs_old = not self.negated or any(nested.compares_with_old for nested in self.negated.with_nested())
        return None if needs_old else self.negated

    def amount(self, value: Any, milli: bool) -> Amount | None:
        """Parses a value from a manifest as an amount."""
        return in_unit(value, self.unit, milli) or parse_amount(value, milli)

    def limit(self, written: Any, milli: bool) -> Amount | None:
        """Parses a value from the policy as an amount."""
        return in_unit(written, self.unit, milli) or parse_limit(written, milli)

    def fault(
        self, old: Any, new: Any, milli: bool = False, is_image: bool = False, promoted: Promoted | None = None
    ) -> str | None:
        """Returns why the step from `old` to `new` is out of bounds, or None.

        A report prints the text after the new value. The text quotes neither value.
        """
        return next(bound_faults.faults(self, ValuePair(old, new, milli, False, is_image, promoted)), None)

    def lone_fault(
        self, value: Any, milli: bool = False, is_image: bool = False, promoted: Promoted | None = None
    ) -> str | None:
        """Returns why a value is out of bounds when there is no old value, or None."""
        return next(bound_faults.faults(self, ValuePair(ABSENT, value, milli, True, is_image, promoted)), None)

    def created_fault(
        self, value: Any, milli: bool = False, is_image: bool = False, promoted: Promoted | None = None
    ) -> str | None:
        """Returns why a value of a created resource is out of bounds. Keys that need an old value count as met."""
        pair = ValuePair(ABSENT, value, milli, True, is_image, promoted, is_created=True)
        fault = next(bound_faults.faults(self, pair), None)
        return fault or (bound_faults.NEGATIVE if self.slips_under(value, milli) else None)

    def image_fault(self, old: Image | None, new: Image, promoted: Promoted | None = None) -> str | None:
        """Works like `fault`, and applies the bound to the image's tag. For a created image, `old` is None."""
        tag = new.tag or ("" if new.repository else new.digest)
        old_tag = old.tag if old else ABSENT
        pair = ValuePair(old_tag, tag, False, not old, promoted=promoted, images=(old, new), is_created=not old)
        return next(bound_faults.faults(self, pair), None)

    def slips_under(self, value: Any, milli: bool) -> bool:
        """Returns whether the value is negative, and passes only because the bound has a maximum and no minimum."""
        found = self.extract and self.extract.extract(text_of(value))
        value = found.group if found else value
        if self.min is not None or self.one_of is not None:
            return False
        met = [choice for choice in self.any_of if not choice.lone_fault(value, milli)]
        is_nested = bool(met) and all(choice.slips_under(value, milli) for choice in met)
        return is_nested or bound_faults.is_below_zero(self, value, milli)

    def reach(self, old: Amount, milli: bool) -> Number | None:
        """Returns how far `step` lets the value move from `old`."""
        if (share := parse_percent(self.step)) is not None:
            return max(old.number, -old.number) * share
        step = self.limit(self.step, milli)
        return step.number if step and step.comparable(old) else None

    def interval(self, old: Any, milli: bool = False) -> tuple[Number | None, Number | None]:
        """Returns the lowest and highest value that `min`, `max`, `step` and `direction` allow. None means no limit."""
        lows = [amount.number for amount in [self.limit(self.min, milli)] if amount]
        highs = [amount.number for amount in [self.limit(self.max, milli)] if amount]
        old = self.default if old is ABSENT else old
        was_negative, may_be = (bound_faults.is_below_zero(self, value, milli) for value in (old, -1))
        lows += [0] if may_be and not was_negative else []
        if (before := self.amount(old, milli)) and not bound_faults.is_unlimited(self, old, milli):
            if (reach := self.reach(before, milli)) is not None:
                lows.append(before.number - reach)
                highs.append(before.number + reach)
            if self.direction:
                (lows if self.direction == "up" else highs).append(before.number)
        return max(lows, default=None), min(highs, default=None)

    def __str__(self) -> str:
        notes = [f"a bare number is in {self.unit}"] if self.unit else []
        notes += [f"{' or '.join(map(text_of, self.unlimited))} means no limit"] if self.unlimited else []
        return self.limits_text() + (f" ({'; '.join(notes)})" if notes else "")

    def limits_text(self) -> str:
        parts = []
        if self.min is not None and self.max is not None:
            parts.append(f"{self.min} to {self.max}")
        elif self.min is not None or self.max is not None:
            parts.append(f"at least {self.min}" if self.max is None else f"at most {self.max}")
        if self.one_of is not None:
            options = [text_of(option) for option in self.one_of]
            parts.append(options[0] if len(options) == 1 else f"one of {', '.join(options)}")
        if self.matches:
            parts.append(f"matching `{self.matches}`")
        if self.step is not None:
            parts.append(f"in steps of at most {self.step}")
        if self.direction:
            parts.append(f"only {self.direction}")
        if self.semver:
            parts.append(" or ".join(_RELEASES.get(level, f"up to a {level} release") for level in self.levels))
        if self.promoted_from:
            parts.append(f"what {self.promoted_from} has on the base")
        if self.any_of:
            parts.append(" or ".join(map(self.nested_text, self.any_of)))
        if self.negated:
            parts.append(f"not {self.nested_text(self.negated)}")
        text = ", ".join(parts) or "any value"
        return f"{text}, in `{self.extract}`" if self.extract else text

    def nested_text(self, nested: "Bound") -> str:
        is_inherited = (nested.unit, nested.unlimited) == (self.unit, self.unlimited)
        text = nested.limits_text() if is_inherited else str(nested)
        text = str(nested.min) if nested.min == nested.max and text == f"{nested.min} to {nested.max}" else text
        return f"({text})" if ", " in text or " or " in text else text
