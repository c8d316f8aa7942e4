"""The CEL functions for quantities and versions, which share `compareTo`, `isLessThan` and `isGreaterThan`."""

import math
import re
from fractions import Fraction
from typing import Any

from .....values.amounts import parse_amount
from .declaring import accepts, declare, unwrap, wrap

_NUMBER = "(0|[1-9][0-9]*)"
_PRE_RELEASE = "(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_PRE_RELEASE}(?:\.{_PRE_RELEASE})*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)
_NANO = 10**9


def quantity(written: str | int | float) -> dict[str, Any]:
    """Parses a quantity. A number is accepted too: `cpu: 2` is a number in git, and a string in the API server."""
    amount = parse_amount(written, milli=True)
    if amount is None or amount.is_duration or str(written) != str(written).strip():
        raise ValueError("quantity() was given something that is not a quantity")
    nanos = math.ceil(abs(Fraction(amount.number)) * _NANO)
    return _quantity_of(Fraction(nanos if amount.number > 0 else -nanos, _NANO))


def _quantity_of(number: Fraction) -> dict[str, Any]:
    return wrap("quantity", str(number))


def _number(value: dict[str, Any] | int) -> Fraction:
    return Fraction(value if isinstance(value, int) else unwrap("quantity", value))


def _as_integer(value: dict[str, Any]) -> int:
    if (number := _number(value)).denominator != 1 or not -(2**63) <= number < 2**63:
        raise ValueError("the quantity is not an integer")
    return int(number)


def semver(text: str, normalize: bool = False) -> dict[str, Any]:
    if not (match := _SEMVER.fullmatch(_normalized(text) if normalize else text)):
        raise ValueError("semver() was given something that is not a version such as 1.2.3")
    return wrap("semver", [*map(int, match.groups()[:3]), match[4] or ""])


def _normalized(text: str) -> str:
    """Returns the version with three numbers, and without a `v` or leading zeros."""
    parts = [re.sub(r"^0+(?=[0-9])", "", part) for part in text.removeprefix("v").split(".", 2)]
    return ".".join([*parts, "0", "0"][:3])


def _rank(value: dict[str, Any]) -> Any:
    *numbers, pre_release = unwrap("semver", value)
    parts = [(0, int(part), "") if part.isdigit() else (1, 0, part) for part in pre_release.split(".")]
    return numbers, not pre_release, parts


def _compare(one: dict[str, Any], other: dict[str, Any]) -> int:
    left, right = map(_rank if "@semver" in one else _number, (one, other))
    return int(left > right) - int(left < right)


FUNCTIONS = [
    *declare("quantity(string|int|double) map", quantity),
    *declare("isQuantity(string|int|double) bool", accepts(quantity)),
    *declare("map.sign() int", lambda value: _compare(value, quantity(0))),
    *declare("sign(map) int", lambda value: _compare(value, quantity(0))),
    *declare("map.isInteger() bool", accepts(_as_integer)),
    *declare("map.asInteger() int", _as_integer),
    *declare("map.asApproximateFloat() double", lambda value: float(_number(value))),
    *declare("map.add(map|int) map", lambda one, other: _quantity_of(_number(one) + _number(other))),
    *declare("map.sub(map|int) map", lambda one, other: _quantity_of(_number(one) - _number(other))),
    *declare("semver(string) map", semver),
    *declare("semver(string, bool) map", semver),
    *declare("isSemver(string) bool", accepts(semver)),
    *declare("isSemver(string, bool) bool", accepts(semver)),
    *declare("map.major() int", lambda value: unwrap("semver", value)[0]),
    *declare("map.minor() int", lambda value: unwrap("semver", value)[1]),
    *declare("map.patch() int", lambda value: unwrap("semver", value)[2]),
    *declare("map.compareTo(map) int", _compare),
    *declare("map.isLessThan(map) bool", lambda one, other: _compare(one, other) < 0),
    *declare("map.isGreaterThan(map) bool", lambda one, other: _compare(one, other) > 0),
]
