"""Parsed values, and the typed paths into them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, Final, NamedTuple

from .unknown import Unknown, gaps_in, placeholders_of


class Absent(Enum):
    """The marker for a missing value. A missing value is different from null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


class Item(NamedTuple):
    """A list item that is identified by its `name`. `nth` distinguishes items with the same name."""

    name: str
    nth: int = 1


# A map's key, a position among a list's nameless items, or a named item.
Step = str | int | Item
Path = tuple[Step, ...]


class Embedded(str):
    """A string that contains a whole configuration file. It is parsed into fields on demand."""

    syntax: str
    reader: Callable[[str, str], Any]
    # The same text as an unknown value, if it has gaps; the fields with a gap are also unknown.
    unknown: Unknown | None = None

    @cached_property
    def fields(self) -> Any:
        """The parsed map or list, or ABSENT if the reader does not understand every line."""
        return self.reader(str(self), self.syntax)


def opened(value: Any) -> Any:
    if type(value) is Embedded and value.fields is not ABSENT:
        return value.fields
    return value


def as_unknown(value: Any) -> Unknown | None:
    """Returns the value as an `Unknown`, or None if it is known. A map or a list always counts as known."""
    if type(value) is Embedded:
        return value.unknown
    return value if isinstance(value, Unknown) else None


def steps_of(items: list[Any]) -> list[Step]:
    steps: list[Step] = []
    seen: dict[str, int] = {}
    nameless = 0
    for item in items:
        name = item.get("name") if type(item) is dict else None
        if type(name) in (str, int, Unknown):
            name = str(name)
            seen[name] = nth = seen.get(name, 0) + 1
            steps.append(Item(name, nth))
        else:
            steps.append(nameless)
            nameless += 1
    return steps


def children(value: Any) -> Iterable[tuple[Step, Any]]:
    value = opened(value)
    if type(value) is dict:
        return value.items()
    if type(value) is list:
        return zip(steps_of(value), value, strict=True)
    return ()


def slot_of(container: Any, step: Step) -> Any:
    """Returns the key or the index that a step has in a map or a list, or ABSENT."""
    if type(container) is dict:
        return step if step in container else ABSENT
    return _slots_in(container).get(step, ABSENT) if type(container) is list else ABSENT


_SHORT_LIST, _MOST_LISTS = 32, 64
# The keys are id() values. Each entry keeps a reference to its list, so that Python cannot reuse the id.
_long_lists: dict[int, tuple[list[Any], dict[Step, int]]] = {}


def _slots_in(items: list[Any]) -> dict[Step, int]:
    """Returns the index of each step in a list.

    The result is cached for long lists, because a change to every item would otherwise take quadratic time. That is
    safe because nothing alters a parsed list.
    """
    if known := _long_lists.get(id(items)):
        return known[1]
    slots = {step: index for index, step in enumerate(steps_of(items))}
    if len(items) > _SHORT_LIST:
        if len(_long_lists) >= _MOST_LISTS:
            _long_lists.clear()
        _long_lists[id(items)] = items, slots
    return slots


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        if type(value) is dict:
            value = value.get(step, ABSENT)
            continue
        value = opened(value)
        slot = slot_of(value, step)
        if slot is ABSENT:
            return ABSENT
        value = value[slot]
    return value


def map_at(value: Any, *path: Step) -> dict[str, Any]:
    found = value_at(value, path)
    return found if type(found) is dict else {}


def list_at(value: Any, *path: Step) -> list[Any]:
    found = value_at(value, path)
    return found if type(found) is list else []


def replaced(value: Any, path: Path, new: Any) -> Any:
    """Returns a copy with a new value at an existing path. Embedded text on that path is replaced by its fields."""
    if not path:
        return _with_gaps_kept(value, new)
    slot, copy = slot_of(opened(value), path[0]), opened(value).copy()
    copy[slot] = replaced(copy[slot], path[1:], new)
    return copy


def _with_gaps_kept(old: Any, new: Any) -> Any:
    """Returns the new value, marked as unknown if it still contains a placeholder of the old value."""
    if isinstance(old, Unknown) and type(new) is str and (gaps := gaps_in(new, placeholders_of(old))):
        return old.with_text(new, gaps)
    return new


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each single value at or below a path.

    A list item's `name` is yielded only if the item has no other key.
    """
    below = list(children(value))
    if not below:
        yield path, value
    named = len(below) > 1 and bool(path) and type(path[-1]) is Item
    for step, child in below:
        if not (named and step == "name"):
            yield from leaves(child, (*path, step))


def shared_length(one: Sequence[Any], other: Sequence[Any]) -> int:
    """Returns the number of leading steps that two paths have in common."""
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def same(old: Any, new: Any) -> bool:
    """Returns whether two values are equal. Unlike Python's `==`, this distinguishes `true` from `1`."""
    return bool(old == new) and (old is new or repr(old) == repr(new) or fingerprint(old) == fingerprint(new))


def fingerprint(value: Any) -> str:
    """Returns a text that is equal for equal values, in any order of their keys."""
    return json.dumps(value, sort_keys=True, default=repr)


def text_or_unknown(value: Any) -> str:
    """Works like `text_of`, but an unknown value stays unknown."""
    unknown = as_unknown(value)
    return text_of(value) if unknown is None else unknown


def text_of(value: Any) -> str:
    """Returns a scalar as the text that a program would receive."""
    return str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
