"""The CEL functions for lists and regular expressions, and the one that `transformMap` builds its result with."""

from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from .....values.expressions import Expression
from .declaring import declare


def _comparable(items: list[Any]) -> list[Any]:
    kinds = {float if type(item) is int else type(item) for item in items}
    if len(kinds) > 1 or kinds & {list, dict, type(None)}:
        raise ValueError("the list's items cannot be compared with each other")
    return items


def _filled(items: list[Any]) -> list[Any]:
    if not items:
        raise ValueError("an empty list has no least or greatest item")
    return _comparable(items)


def _sum(items: list[Any]) -> int | float:
    kinds = {type(item) for item in items}
    if len(kinds) > 1 or not kinds <= {int, float}:
        raise ValueError("sum() adds integers, or doubles")
    total: int | float = sum(items)
    if type(total) is int and not -(2**63) <= total < 2**63:
        raise ValueError("integer overflow")
    return total


def _positions(items: list[Any], wanted: Any) -> list[int]:
    is_bool = isinstance(wanted, bool)
    return [index for index, item in enumerate(items) if item == wanted and isinstance(item, bool) == is_bool] or [-1]


@lru_cache(maxsize=64)
def _expression(pattern: str) -> Expression:
    try:
        return Expression(pattern)
    except ValueError:
        # The pattern may come from a manifest, so the message does not show it.
        raise ValueError("find() and findAll() take an RE2 expression") from None


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    return list(islice(_expression(pattern).find_all(text), None if most < 0 else most))


def _inserted(built: dict[Any, Any], entries: dict[Any, Any]) -> dict[Any, Any]:
    if not built.keys().isdisjoint(entries):
        raise ValueError("a key is put into the map twice")
    return built | entries


FUNCTIONS = [
    *declare("list.isSorted() bool", lambda items: all(one <= other for one, other in pairwise(_comparable(items)))),
    *declare("list.sum() dyn", _sum),
    *declare("list.min() dyn", lambda items: min(_filled(items))),
    *declare("list.max() dyn", lambda items: max(_filled(items))),
    *declare("list.indexOf(any) int", lambda items, wanted: _positions(items, wanted)[0]),
    *declare("list.lastIndexOf(any) int", lambda items, wanted: _positions(items, wanted)[-1]),
    *declare("string.find(string) string", lambda text, pattern: "".join(_find_all(text, pattern, 1))),
    *declare("string.findAll(string) list", _find_all),
    *declare("string.findAll(string, int) list", _find_all),
    # The engine declares these functions but does not implement them. A plain `map` would clash with its declaration.
    *declare("cel.@mapInsert(string_map, string_map) map", _inserted),
    *declare("cel.@mapInsert(map, string|int|bool, any) map", lambda built, key, value: _inserted(built, {key: value})),
]
