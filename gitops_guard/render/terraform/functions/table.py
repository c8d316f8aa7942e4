"""Declares and calls functions. A parameter is declared as a reader, which checks and converts its argument."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ..conversions import convert, to_number, to_text
from ..faults import Invalid, Unsure
from ..numbers import whole
from ..values import (
    ANY,
    STRING,
    Collection,
    Null,
    Opaque,
    Type,
    Value,
    derived,
    is_wholly_known,
    made_from,
    may_be_text,
    unmarked,
)

Reader = Callable[[Value], Any]
_Code = TypeVar("_Code", bound=Callable[..., Value])


class _Function(NamedTuple):
    code: Callable[..., Value]
    parameters: tuple[Reader, ...]
    rest: Reader | None


_FUNCTIONS: dict[str, _Function] = {}


def function(name: str, *parameters: Reader, rest: Reader | None = None) -> Callable[[_Code], _Code]:
    """Registers a function. `rest` reads any further arguments. The function may raise Invalid or Unsure."""

    def declare(code: _Code) -> _Code:
        _FUNCTIONS[name] = _Function(code, parameters, rest)
        return code

    return declare


def call_function(name: str, arguments: list[Value]) -> Value:
    """Calls a function by name. The result is unknown if the guard cannot evaluate the call. Raises Invalid."""
    if name not in _FUNCTIONS:
        return derived(f"{name}()", *arguments)
    code, parameters, rest = _FUNCTIONS[name]
    readers = [*parameters, *([rest] * (len(arguments) - len(parameters)) if rest else [])]
    if len(readers) != len(arguments):
        raise Invalid(f"{name}() takes {'at least ' * bool(rest)}{len(parameters)} arguments")
    pairs = list(zip(readers, arguments, strict=True))
    try:
        result = code(*(read(argument) for read, argument in pairs))
    except Unsure:
        return derived(f"{name}()", *arguments)
    except Invalid as error:
        raise Invalid(f"in {name}(), {error}") from None
    # The readers in _KEEP_MARKS leave each item's marks on it, so only the other arguments mark the result.
    return made_from(result, *(argument for read, argument in pairs if read not in _KEEP_MARKS))


def anything(value: Value) -> Value:
    return value


def collection(value: Value) -> Collection:
    """Reads any collection. Its items may be unknown."""
    if isinstance(value, Opaque):
        raise Unsure
    if not isinstance(value, Collection):
        raise Invalid("a list or a map is needed")
    return value


def a_map(value: Value) -> Collection:
    if not (found := collection(value)).is_mapping:
        raise Invalid("a map is needed")
    return found


def a_sequence(value: Value) -> Collection:
    """Reads a tuple, a list or a set."""
    if (found := collection(value)).is_mapping:
        raise Invalid("a list is needed")
    return found


def ordered(value: Value) -> Collection:
    if (found := a_sequence(value)).kind == "set":
        raise Invalid("a list is needed, and a set has no order")
    return found


def exactly_known(value: Value) -> Value:
    """Reads a value for a function that compares or prints it, and so must know both the value and its type."""
    if not is_wholly_known(value) or may_be_text(value):
        raise Unsure
    return unmarked(value)


def known_list(value: Value) -> Collection:
    return a_sequence(exactly_known(convert(a_sequence(value), Type("list", ANY))))


def integer(value: Value) -> int:
    return whole(to_number(value))


def text_list(value: Value) -> list[str | None]:
    items = a_sequence(convert(a_sequence(value), Type("list", STRING))).items
    return [None if isinstance(item, Null) else to_text(item) for item in items]


def ascii_text(value: Value) -> str:
    """Reads only ASCII, because Terraform counts grapheme clusters, and follows Go's rules for letter case."""
    text = to_text(value)
    if not text.isascii() or "\r\n" in text:
        raise Unsure
    return text


def without_nulls(items: list[str | None]) -> list[str]:
    if None in items:
        raise Invalid("an item is null")
    return [item for item in items if item is not None]


_KEEP_MARKS = (anything, collection, a_map, a_sequence, ordered)
