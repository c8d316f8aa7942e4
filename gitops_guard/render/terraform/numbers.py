"""Models Terraform's numbers, which are binary floats of 512 bits, as fractions that are rounded in the same way."""

import re
from decimal import Context, Decimal
from fractions import Fraction

from .faults import Invalid, Unsure

Number = int | Fraction
_BITS = 512
_LARGEST = 2**400
_DECIMAL = re.compile(r"[+-]?(?:[0-9]{1,100}\.?[0-9]{0,100}|\.[0-9]{1,100})(?:[eE][+-]?[0-9]{1,2})?")
_OTHER_SPELLINGS = re.compile(r"[+-]?(?:[0-9.]+(?:[eEpP][+-]?[0-9]+)?|[Ii]nf)")


class Counted(int):
    """A length or an index. Terraform stores these in fewer bits, so it rounds their quotients earlier."""


class SignedZero(int):
    """A zero that Terraform may print as -0."""


def rounded(number: Number) -> Number:
    if not -_LARGEST < number < _LARGEST or number.denominator > _LARGEST << _BITS:
        raise Unsure
    if number.denominator == 1:
        return number if isinstance(number, int) else number.numerator
    exponent = abs(number.numerator).bit_length() - number.denominator.bit_length()
    if abs(Fraction(number)) >= Fraction(2) ** exponent:
        exponent += 1
    unit = Fraction(2) ** (exponent - _BITS)
    result = round(number / unit) * unit
    return result.numerator if result.denominator == 1 else result


def result_of(exact: Number, *operands: Number) -> Number:
    if exact == 0 and any(operand < 0 or isinstance(operand, SignedZero) for operand in operands):
        return SignedZero()
    if all(isinstance(operand, Counted) for operand in operands):
        if exact.denominator != 1 or abs(exact.numerator) >= 2**53:
            raise Unsure
        return Counted(exact)
    return rounded(int(exact) if exact.denominator == 1 else exact)


def negated(number: Number) -> Number:
    return result_of(-number, number) if number else SignedZero()


def quotient(dividend: Number, divisor: Number) -> Number:
    if not divisor:
        raise Unsure  # infinity
    return result_of(Fraction(dividend) / divisor, dividend, divisor)


def remainder(dividend: Number, divisor: Number) -> Number:
    if not divisor or dividend.denominator != 1 or divisor.denominator != 1:
        raise Unsure
    return result_of(dividend - divisor * int(Fraction(dividend) / divisor), dividend, divisor)


def whole(number: Number) -> int:
    if not isinstance(number, int):
        raise Invalid("a whole number is needed")
    return number


def number_in(text: str) -> Number:
    if not _DECIMAL.fullmatch(text):
        raise Unsure if _OTHER_SPELLINGS.fullmatch(text) else Invalid("a number is needed")
    number = rounded(Fraction(Decimal(text)))
    return SignedZero() if not number and text.startswith("-") else number


def number_text(number: Number) -> str:
    """Returns the shortest decimal that reads back as this number."""
    if isinstance(number, SignedZero):
        raise Unsure
    if isinstance(number, int):
        return str(int(number))
    decimal = Context(prec=60).divide(number.numerator, number.denominator).normalize(Context(prec=60))
    if rounded(Fraction(decimal)) != number:
        raise Unsure
    return format(decimal, "f")


def plain_number(number: Number) -> int | float:
    """Converts a number for a document. A sum of decimals may miss a whole number by one bit, and is then rounded."""
    if isinstance(number, int):
        return int(number)
    return int(float(number)) if float(number).is_integer() else float(number)
