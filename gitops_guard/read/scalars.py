"""Reads YAML scalars as kubectl does: first as Go's YAML 1.1, and then through JSON."""

import math
import re
import struct
from typing import Any

_WORDS: dict[str, Any] = {"": None, "~": None}
for _value, _words in ((True, "y yes on true"), (False, "n no off false"), (None, "null")):
    for _word in _words.split():
        _WORDS.update(dict.fromkeys((_word, _word.capitalize(), _word.upper()), _value))

_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TAG = "tag:yaml.org,2002:"
_INT64 = 2**63


def _resolve(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError("an infinite or undefined number has no JSON form; quote it")
    digits = text.replace("_", "")
    if text[0] == ".":
        return _float(digits, text) if _FRACTION.fullmatch(text) else text
    if match := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if match["octal"] else 0)
        if -_INT64 <= number < (_INT64 if digits[0] == "+" else 2 * _INT64):
            return number
    if re.fullmatch(r"0b[-+][01]{1,63}", digits):
        return int(digits[2:], 2)
    return _float(digits, text) if _FLOAT.fullmatch(digits) else text


def _float(digits: str, text: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else text


def _tagged(text: str, tag: str) -> Any:
    name = tag.removeprefix(_TAG) if tag.startswith(_TAG) else ""
    if name == "binary":
        from base64 import b64decode

        try:
            return b64decode(re.sub(r"[\r\n]", "", text), validate=True).decode(errors="replace")
        except ValueError:
            raise ValueError("a !!binary value is not base64") from None
    wanted = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}.get(name)
    if not wanted:
        return text
    value = _resolve(text)
    if type(value) not in wanted:
        raise ValueError(f"a value does not fit its tag !!{name}")
    return float(value) if name == "float" else value


def read_scalar(text: str, tag: str | None, is_plain: bool) -> Any:
    """Returns the value of a scalar before its conversion to JSON, which `as_value` and `as_key` do."""
    if tag:
        return _tagged(text, tag)
    return _resolve(text) if is_plain else text


def as_value(value: Any) -> Any:
    """Converts a number as JSON does: `1.0` becomes 1, and an integer that does not fit 64 bits becomes a float."""
    if type(value) is float and value.is_integer() and abs(value) < _INT64:
        from decimal import Decimal

        return int(Decimal(repr(value)))
    if type(value) is int and not -_INT64 <= value < _INT64:
        return float(value)
    return value


def as_key(value: Any) -> str:
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is int and value < _INT64:
        return str(value)
    if type(value) is float:
        return _float32_text(value)
    if type(value) is not str:
        raise ValueError(
            "YAML reads {{ }} as a map with a map for a key" if type(value) is dict else "a key is not text"
        )
    return value


def _float32_text(value: float) -> str:
    def rounded(number: float) -> float:
        try:
            return float(struct.unpack("f", struct.pack("f", number))[0])
        except OverflowError:
            return math.copysign(math.inf, number)

    single = rounded(value)
    if math.isinf(single):
        return ".inf" if single > 0 else "-.inf"
    digits = next(count for count in range(9) if rounded(float(f"{single:.{count}e}")) == single)
    scientific = f"{single:.{digits}e}"
    exponent = int(scientific.partition("e")[2])
    return scientific if not -4 <= exponent < max(6, min(digits + 1, 21)) else f"{single:.{max(0, digits - exponent)}f}"
