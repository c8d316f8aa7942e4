"""Numbers, Kubernetes quantities and durations, compared exactly."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from ..errors import InvalidValue
from .data import Path, text_of
from .fields import setting_name
from .unknown import Unknown

Number = int | Fraction

_BINARY = {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", 1)}
_DECIMAL = {prefix: 1000**power for power, prefix in enumerate("kMGTPE", 1)}
_SMALL = {"m": Fraction(1, 10**3), "u": Fraction(1, 10**6), "n": Fraction(1, 10**9)}
# The size suffixes of Redis and of Postgres. Both are read in any letter case.
_REDIS = {f"{prefix}b": 1024**power for power, prefix in enumerate("kmgt", 1)}
_POSTGRES = {f"{prefix}B": 1024**power for power, prefix in enumerate("kMGT", 1)}
_SUFFIXES: dict[str, Number] = {"": 1, **_BINARY, **_DECIMAL, **_SMALL, **_REDIS, **_POSTGRES}
_SECONDS: dict[str, Number] = {
    "w": 604800,
    "d": 86400,
    "h": 3600,
    "m": 60,
    "min": 60,
    "s": 1,
    "sec": 1,
    "ms": _SMALL["m"],
    "us": _SMALL["u"],
    "µs": _SMALL["u"],
    "ns": _SMALL["n"],
}
_DIGITS = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_QUANTITY = re.compile(rf"([+-]?{_DIGITS})(?:([eE][+-]?[0-9]{{1,3}})|([KMGTPE]i|[numkMGTPE]))?")
_DURATION_PART = re.compile(rf"({_DIGITS})(min|sec|ms|us|µs|ns|[wdhms])")
_SIZE = re.compile(rf"([+-]?{_DIGITS})([kKmMgGtT][bB])")
_BARE = re.compile(rf"[+-]?{_DIGITS}(?:[eE][+-]?[0-9]{{1,3}})?")
_LONGEST = 64


class Amount(NamedTuple):
    number: Number
    is_duration: bool = False

    def comparable(self, other: "Amount") -> bool:
        return self.is_duration == other.is_duration or not self.number or not other.number


def reads_milli(path: Path, flag: str = "") -> bool:
    """Returns whether the suffix `m` means milli at this path, or in this flag. Otherwise `m` means minutes."""
    return "resources" in path or "cpu" in setting_name(path, flag).lower()


def _exact(number: Number) -> Number:
    return int(number) if number.denominator == 1 else number


def _is_readable(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Unknown) and len(value) <= _LONGEST


def parse_amount(value: Any, milli: bool = False) -> Amount | None:
    if type(value) is int:
        return Amount(value)
    text = repr(value) if type(value) is float else value
    if not _is_readable(text):
        return None
    text = text.strip()
    if text.isascii() and text.isdigit():
        return Amount(int(text))
    match = _QUANTITY.fullmatch(text)
    if match and (milli or match[3] != "m"):
        return Amount(_exact(Fraction(match[1] + (match[2] or "")) * _SUFFIXES[match[3] or ""]))
    if size := _SIZE.fullmatch(text):
        # Kubernetes refuses `64mb` under `resources`.
        return None if milli else Amount(_exact(Fraction(size[1]) * _REDIS[size[2].lower()]))
    unsigned = text.removeprefix("-")
    parts = _DURATION_PART.findall(unsigned)
    if not parts or "".join(digits + unit for digits, unit in parts) != unsigned:
        return None
    seconds = _exact(sum(Fraction(digits) * _SECONDS[unit] for digits, unit in parts))
    return Amount(seconds if unsigned == text else -seconds, is_duration=True)


def parse_limit(written: Any, milli: bool) -> Amount | None:
    """Parses an amount in a policy. Unlike a manifest, a policy may write `1gb` for any field."""
    return parse_amount(written, milli) or parse_amount(written)


def parse_unit(unit: str, milli: bool = False) -> Amount | None:
    """Parses a unit such as `ms` or `Mi`, or a multiple such as the `8kB` of Postgres."""
    amount = parse_limit(unit if unit[:1].isdigit() else f"1{unit}", milli)
    return amount if amount and amount.number > 0 and not is_bare(unit) else None


def is_bare(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and _BARE.fullmatch(value.strip()) is not None)


def in_unit(value: Any, unit: str | None, milli: bool) -> Amount | None:
    """Returns a bare number as an amount in this unit. Returns None for any other value, or if there is no unit."""
    one, count = (parse_unit(unit, milli), parse_amount(value)) if unit and is_bare(value) else (None, None)
    return Amount(_exact(count.number * one.number), one.is_duration) if one and count else None


def is_among(value: Any, options: Iterable[Any], parse: Callable[[Any], Amount | None] = parse_amount) -> bool:
    """Returns whether the value is one of these amounts or words in any spelling: `0s` is 0, and `Off` is `off`."""
    if isinstance(value, Unknown):
        return False
    for option in options:
        amount, listed = parse(value), parse(option)
        if amount and listed and amount.number == listed.number and amount.comparable(listed):
            return True
        if text_of(value).lower() == text_of(option).lower() or (value is False and option in ("off", "no")):
            return True
    return False


def parse_percent(value: Any) -> Fraction | None:
    if _is_readable(value) and re.fullmatch(rf"{_DIGITS} ?%", value):
        return Fraction(value[:-1].strip()) / 100
    return None


def parse_seconds(value: Any, bare: bool = False) -> int:
    """Parses a duration into whole seconds. With `bare`, a plain number counts as seconds."""
    amount = parse_amount(value)
    if amount is None or amount.number < 0 or not (amount.is_duration or bare or amount.number == 0):
        raise InvalidValue(f"`{value}` is not a duration", "one such as 90s, 45m, 2h or 8d")
    if amount.number.denominator != 1:
        raise InvalidValue(f"`{value}` is not a whole number of seconds", "a duration such as 90s")
    return int(amount.number)


def plain_number(number: Number) -> int | float:
    """Returns the number as an int or a float, which JSON can represent."""
    return int(number) if number.denominator == 1 or not -(2**53) < number < 2**53 else float(number)


def number_text(number: Number) -> str:
    """Formats a number with up to nine decimals. A float would not always keep that many."""
    whole, decimals = divmod(round(abs(Fraction(number)) * 10**9), 10**9)
    return f"{'-' if number < 0 else ''}{whole}.{decimals:09}".rstrip("0").rstrip(".")


def duration_text(seconds: Number) -> str:
    if seconds < 0:
        return "-" + duration_text(-seconds)
    if seconds.denominator != 1:
        return number_text(seconds * 1000) + "ms"
    text = ""
    for unit in "dhms":
        count, seconds = divmod(seconds, _SECONDS[unit])
        text += f"{count}{unit}" if count else ""
    return text or "0s"


class Notation(NamedTuple):
    """The style in which a value is written, so that nearby numbers can be written in the same style.

    `unit` is the smallest step between such numbers.
    """

    unit: Number = 1
    suffix: str = ""
    is_duration: bool = False
    milli: bool = False
    bare_unit: Number = 0  # if set, a number is written with no suffix, as a multiple of this unit

    def text(self, number: Number) -> str:
        if self.bare_unit:
            return number_text(Fraction(number) / self.bare_unit)
        if self.is_duration and self.suffix:
            # Postgres takes one unit only, and has no `m`.
            unit = next((suffix for suffix in (self.suffix, "s") if number % _SECONDS[suffix] == 0), "ms")
            return number_text(Fraction(number) / _SECONDS[unit]) + unit if number else "0"
        if self.is_duration:
            # Go's durations, which most programs take, have no days.
            hours, rest = divmod(number, 3600)
            text = f"{hours}h{duration_text(rest) if rest else ''}" if hours >= 24 else duration_text(number)
            # In a field where `m` means milli, `2m` would not be read as two minutes.
            return f"{text}0s" if self.milli and _QUANTITY.fullmatch(text) else text
        if not number:
            return "0"
        if self.suffix in _SMALL and number.denominator == 1:
            return str(number)
        suffix = self.suffix
        family = next((sizes for sizes in (_BINARY, _DECIMAL, _REDIS, _POSTGRES) if suffix in sizes), {})
        for larger, size in family.items():
            if number % size == 0 and size > _SUFFIXES[suffix]:
                suffix = larger
        return number_text(Fraction(number) / _SUFFIXES[suffix]) + suffix


def figure_text(number: Number, suffix: str, rounded: Callable[[Fraction], int]) -> str:
    """Formats an amount for a report, in one unit and to four significant digits. Only decimals are rounded."""
    count = Fraction(number) / _SUFFIXES[suffix]
    scale = 1
    while count and abs(count) * scale < 1000 and scale < 10**9:
        scale *= 10
    return number_text(Fraction(rounded(count * scale), scale)) + (suffix if number else "")


def suffix_of(value: Any, milli: bool) -> str | None:
    """Returns the suffix of a size or a count. The suffix is empty for a bare number, and None for other values."""
    amount, text = parse_limit(value, milli), str(value).strip()
    if not amount or amount.is_duration:
        return None
    if size := _SIZE.fullmatch(text):
        return next(known for known in (_REDIS if size[2].islower() else _POSTGRES) if known.lower() == size[2].lower())
    quantity = _QUANTITY.fullmatch(text)
    return (quantity and quantity[3]) or ""


def notation_of(value: Any, milli: bool = False) -> Notation:
    amount = parse_amount(value, milli)
    text = str(value).strip()
    if amount and amount.is_duration:
        word = text[-3:] if text.endswith(("min", "sec")) else ""
        return Notation(_SMALL["m"] if text.endswith("ms") else 1, word, is_duration=True, milli=milli)
    if amount and (size := _SIZE.fullmatch(text)):
        kilo, mega, *_ = _REDIS if size[2].islower() else _POSTGRES
        suffix = kilo if size[2][0] in "kK" else mega
        return Notation(_SUFFIXES[suffix], suffix)
    match = _QUANTITY.fullmatch(text)
    if not match or not amount:
        return Notation()
    if suffix := match[3]:
        if _SUFFIXES[suffix] > _BINARY["Mi"]:
            suffix = "Mi" if suffix in _BINARY else "M"
        return Notation(_SUFFIXES[suffix], suffix)
    if milli and amount.number.denominator != 1:
        return Notation(_SMALL["m"], "m")
    return Notation(_exact(Fraction(1, 10 ** min(9, len(match[1].partition(".")[2])))))
