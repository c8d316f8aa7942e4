"""Terraform's numeric functions, and its conversions of single values."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from ..conversions import convert, to_number
from ..faults import Invalid, Unsure
from ..numbers import Counted, Number, SignedZero, result_of
from ..values import BOOL, NUMBER, STRING, Value, as_secret, sequence
from .table import a_sequence, anything, function

_LONGEST_RANGE = 1024

for _type in (STRING, NUMBER, BOOL):
    function(f"to{_type.kind}", anything)(partial(convert, wanted=_type))

function("sensitive", anything)(as_secret)
# The value stays masked, since a report is read more widely than a plan.
function("nonsensitive", anything)(anything)


def _extreme(choose: Callable[[tuple[Number, ...]], Number], *numbers: Number) -> Value:
    return choose(numbers)


function("min", to_number, rest=to_number)(partial(_extreme, min))
function("max", to_number, rest=to_number)(partial(_extreme, max))


@function("abs", to_number)
def _abs(number: Number) -> Value:
    return result_of(abs(Fraction(number)), number) if number else 0


def _to_whole(towards: Callable[[Number], int], number: Number) -> Value:
    return number if isinstance(number, int) else towards(number)


function("ceil", to_number)(partial(_to_whole, math.ceil))
function("floor", to_number)(partial(_to_whole, math.floor))


@function("pow", to_number, to_number)
def _pow(base: Number, exponent: Number) -> Value:
    """Terraform computes this with 53 bits of precision, so only a small whole result is certain."""
    is_whole = isinstance(base, int) and isinstance(exponent, int) and not isinstance(base, SignedZero)
    if not is_whole or not 0 <= exponent <= 53 or abs(result := int(base) ** int(exponent)) >= 2**53:
        raise Unsure
    return Counted(result)


def _numbers(value: Value) -> list[Number]:
    return [to_number(item) for item in a_sequence(value).items]


@function("sum", _numbers)
def _sum(numbers: list[Number]) -> Value:
    if not numbers:
        raise Invalid("the list is empty")
    return reduce(lambda total, number: result_of(total + number, total, number), numbers)


@function("range", to_number, rest=to_number)
def _range(*numbers: Number) -> Value:
    if len(numbers) > 3:
        raise Invalid("it takes at most three arguments")
    if not all(type(number) in (int, Counted) for number in numbers):
        raise Unsure
    start, end, *given = (0, int(numbers[0])) if len(numbers) == 1 else map(int, numbers)
    step = given[0] if given else -1 if end < start else 1
    if step == 0 or (end - start) * step < 0 or abs(end - start) > _LONGEST_RANGE * abs(step):
        raise Unsure if start == end else Invalid(f"the step must reach the end in at most {_LONGEST_RANGE} items")
    return sequence(map(Counted, range(start, end, step)), "list", NUMBER)
