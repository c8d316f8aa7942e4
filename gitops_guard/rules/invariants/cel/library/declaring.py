"""Helpers that declare CEL functions.

The engine has no type for a quantity or a URL, so such a value is a map with one key.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

# The engine picks an overload by its arguments' types, so `any` expands to these types. Null would clash.
_ANY = ("bool", "int", "uint", "double", "string", "bytes", "duration", "timestamp", "list", "map")


class Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    result: str
    is_member: bool
    run: Callable[..., Any]


def declare(signature: str, run: Callable[..., Any]) -> list[Function]:
    """Returns one overload for each choice of types in a signature such as `map.add(map|int) map`."""
    head, _, rest = signature.partition("(")
    parameters, _, result = rest.partition(") ")
    receiver, _, name = head.partition(".")
    is_member = bool(name) and receiver in _ANY
    written = [*([receiver] if is_member else []), *filter(None, parameters.split(", "))]
    choices = product(*(_ANY if parameter == "any" else parameter.split("|") for parameter in written))
    return [Function(name if is_member else head, kinds, result, is_member, run) for kinds in choices]


def wrap(kind: str, content: Any) -> dict[str, Any]:
    """Returns the map that represents a value. Equal values need equal content, because `==` compares the maps."""
    return {f"@{kind}": content}


def unwrap(kind: str, value: dict[str, Any]) -> Any:
    if f"@{kind}" not in value:
        raise ValueError(f"this function is for a value that {kind}() made")
    return value[f"@{kind}"]


def accepts(parse: Callable[..., object]) -> Callable[..., bool]:
    """Returns a test for whether `parse` accepts its arguments. For example, it makes `isQuantity` from `quantity`."""

    def is_accepted(*arguments: Any) -> bool:
        try:
            parse(*arguments)
        except ValueError:
            return False
        return True

    return is_accepted
