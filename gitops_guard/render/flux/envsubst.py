"""Substitutes `${NAME}` and its variants as Flux does. The syntax looks like bash's, but differs in many ways."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from ...read.faults import MOST_BYTES
from ..go_globs import go_glob
from ..processes import Failed

# The value of a variable: "" if it is not set, and None if that cannot be known.
Lookup = Callable[[str], str | None]

_MOST_NESTED = 50
_LONGEST_TRIMMED = 4096
_CURE = "write $${ for a dollar sign and a brace that Flux is to leave alone"
_SIGN = re.compile(r"\$[${]")
_NAME = re.compile(r"#?\w+")
_OPERATOR = re.compile(r":[-=?+]|=|:|[,^]{1,2}|/[/#%]?|##?|%%?|")
_TO_BRACE, _TO_COLON = re.compile(r"(?:(?!\$\{)[^}])+"), re.compile(r"(?:(?!\$\{)[^:}])+")
_PATTERN, _REPLACEMENT = (re.compile(rf"(?:\$\$|\\[/\\]|(?!\$\{{)[^{end}])++") for end in "/}")
_COLONS, _SLASHES = re.compile(":+"), re.compile("/+")
_ESCAPE = re.compile(r"\$(\$)|\\([/\\])")
_DEFAULTS = (":-", ":=", ":?", ":+", "=")


class Use(NamedTuple):
    """One place where a text uses a variable."""

    name: str
    written: str  # from `${` to `}`
    has_default: bool


def uses_in(text: str) -> list[Use]:
    """Returns every use of a variable. That includes uses inside a default, because Flux always evaluates those."""
    reader = _Reader(text, lambda name: None, "$")
    _read(text, reader, is_lenient=True)
    return reader.uses


def substituted(
    text: str, lookup: Lookup, is_lenient: bool = False, unknown_sign: str = "$", defaulted: Collection[str] = ()
) -> str:
    """Returns the text with its variables substituted. Raises Failed.

    With `is_lenient`, an expression that Flux cannot read stays unchanged. A variable that cannot be known becomes
    `${NAME}`, with `unknown_sign` as its first character. A variable in `defaulted` takes its default wherever it has
    one.
    """
    return _read(text, _Reader(text, lookup, unknown_sign, defaulted), is_lenient)


def _read(text: str, reader: "_Reader", is_lenient: bool) -> str:
    parts, size = [], 0
    while sign := _SIGN.search(text, reader.at):
        parts.append(text[reader.at : sign.start()])
        reader.at = sign.end()
        try:
            parts.append("$" if sign[0] == "$$" else reader.expression(0))
        except Failed:
            if not is_lenient:
                raise
            parts.append(sign[0])
            reader.at = sign.end()
        if (size := size + len(parts[-1])) > MOST_BYTES:
            return text if is_lenient else _too_long()
    return "".join(parts) + text[reader.at :]


def _too_long() -> str:
    raise Failed("its variables expand past the limit of 20 MB per resource", "use shorter values", is_past_limit=True)


class _Reader:
    def __init__(self, text: str, lookup: Lookup, unknown_sign: str, defaulted: Collection[str] = ()) -> None:
        self._text, self._lookup, self.at = text, lookup, 0
        self._unknown_sign, self._defaulted = unknown_sign, defaulted
        self._name = ""
        self.uses: list[Use] = []

    def expression(self, depth: int) -> str:
        """Reads one expression, starting just after its `${`, and returns its value."""
        self._name, start = "", self.at - len("${")
        if depth > _MOST_NESTED:
            raise Failed(f"its variables are nested more than {_MOST_NESTED} deep", "flatten them")
        self._name = name = self._take(_NAME)
        operator = "length" if name[0] == "#" else self._take(_OPERATOR)
        arguments = self._arguments(operator, depth + 1)
        if not self._skip("}"):
            raise self._error()
        name = name.lstrip("#")
        self.uses.append(Use(name, self._text[start : self.at], operator in _DEFAULTS))
        value = "" if operator in _DEFAULTS and name in self._defaulted else self._lookup(name)
        return f"{self._unknown_sign}{{{name}}}" if value is None else _applied(operator, value, arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        arguments = []
        if operator in _DEFAULTS:
            while not self._is_at("}"):
                arguments.append(self._argument(_TO_BRACE, depth))
        elif operator == ":":
            arguments.append(self._argument(_TO_COLON, depth))
            if not self._is_at("}") and self._take(_COLONS):
                arguments.append(self._argument(_TO_BRACE, depth))
        elif operator.startswith(("#", "%")):
            arguments.append(self._argument(_TO_BRACE, depth))
        elif operator.startswith("/"):
            arguments.append(self._argument(_PATTERN, depth))
            if self._take(_SLASHES) and not self._is_at("}"):
                arguments.append(self._argument(_REPLACEMENT, depth))
        return arguments

    def _argument(self, pattern: re.Pattern[str], depth: int) -> str:
        if self._skip("${"):
            return self.expression(depth)
        text = self._take(pattern)
        return _ESCAPE.sub(lambda escape: escape[0][1], text) if pattern in (_PATTERN, _REPLACEMENT) else text

    def _is_at(self, sign: str) -> bool:
        return self._text.startswith(sign, self.at)

    def _skip(self, sign: str) -> bool:
        is_there = self._is_at(sign)
        self.at += len(sign) * is_there
        return is_there

    def _take(self, pattern: re.Pattern[str]) -> str:
        if not (match := pattern.match(self._text, self.at)):
            raise self._error()
        self.at = match.end()
        return match[0]

    def _error(self) -> Failed:
        return Failed(f"Flux cannot read a variable that starts with `${{{self._name}`", _CURE)


def _applied(operator: str, value: str, arguments: list[str]) -> str:
    if operator == "length":
        return str(len(value.encode(errors="replace")))
    if operator in (",", ",,", "^", "^^"):
        end = len(value) if len(operator) == 2 else 1
        change = str.lower if operator[0] == "," else str.upper
        # Go never turns one letter into two, as Python does with ß.
        return "".join(new if len(new := change(old)) == 1 else old for old in value[:end]) + value[end:]
    if operator == ":":
        return _part(value, arguments)
    if operator.startswith("/"):
        return _replaced(operator, value, *arguments)
    if operator.startswith("#"):
        return _trimmed(value, arguments[0], len(operator) == 2)
    if operator.startswith("%"):
        return _trimmed(value[::-1], arguments[0][::-1], len(operator) == 2)[::-1]
    return value or "".join(arguments)


def _part(value: str, arguments: list[str]) -> str:
    if not all(re.fullmatch(r"[-+]?[0-9]{1,18}", argument) for argument in arguments):
        return value
    content, (start, *length) = value.encode(errors="replace"), map(int, arguments)
    start = max(0, len(content) + start) if start < 0 else start
    if length and length[0] < 0 and start + length[0] < len(content):
        raise Failed(
            "a substring of a variable has a negative length", "give a positive length, counted from its start"
        )
    return content[start : start + length[0] if length else None].decode(errors="replace")


def _replaced(operator: str, value: str, old: str, new: str | None = None) -> str:
    if operator in ("/", "//"):
        if (value.count(old) * len(new or "")) > MOST_BYTES:
            return _too_long()
        return value.replace(old, new or "", 1 if operator == "/" else -1)
    if new is None:
        return value
    if operator == "/#":
        return new + value.removeprefix(old) if value.startswith(old) else value
    return value.removesuffix(old) + new if value.endswith(old) else value


def _trimmed(value: str, pattern: str, is_longest: bool) -> str:
    if len(value) > _LONGEST_TRIMMED:
        raise Failed(f"a variable of more than {_LONGEST_TRIMMED} characters is trimmed", "use a shorter value")
    lengths = range(len(value), 0, -1) if is_longest else range(1, len(value) + 1)
    matches = go_glob(pattern, "crosses")
    return value[next((length for length in lengths if matches(value[:length])), 0) :]
