"""Parsed values, and the typed paths into them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, Final, NamedTuple

from .unknown import Unknown, gaps_in, placeholders_of


class Absent(Enum):
    """No value at all, which is not null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


class Item(NamedTuple):
    """A list item that goes by its name; `nth` tells repeated names apart."""

    name: str
    nth: int = 1


# A map's key, a position among a list's nameless items, or a named item.
Step = str | int | Item
Path = tuple[Step, ...]


class Embedded(str):
    """Text that is a configuration file of its own, opened into fields on demand."""

    syntax: str
    reader: Callable[[str, str], Any]
    unknown: Unknown | None = None  # the same text, if it has gaps; the fields that hold those are unknown too

    @cached_property
    def fields(self) -> Any:
        """A map or a list; ABSENT if the reader cannot account for every line."""
        return self.reader(str(self), self.syntax)


def opened(value: Any) -> Any:
    if type(value) is Embedded and value.fields is not ABSENT:
        return value.fields
    return value


def as_unknown(value: Any) -> Unknown | None:
    """None for a value that is known. A map or a list is known, whatever it holds."""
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
    """The key or index at which a map or list holds a step, or ABSENT."""
    if type(container) is dict:
        return step if step in container else ABSENT
    return _slots_in(container).get(step, ABSENT) if type(container) is list else ABSENT


_SHORT_LIST, _MOST_LISTS = 32, 64
# By id(). Each entry holds on to its list, so that the id stays that list's own.
_long_lists: dict[int, tuple[list[Any], dict[Step, int]]] = {}


def _slots_in(items: list[Any]) -> dict[Step, int]:
    """Remembered for long lists, or a change to every item would take quadratic time. No parsed list is altered."""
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
    """A copy with another value at a path that exists. Embedded text on the way becomes its fields."""
    if not path:
        return _with_gaps_kept(value, new)
    slot, copy = slot_of(opened(value), path[0]), opened(value).copy()
    copy[slot] = replaced(copy[slot], path[1:], new)
    return copy


def _with_gaps_kept(old: Any, new: Any) -> Any:
    """An edit that leaves a placeholder in the text leaves the value unknown."""
    if isinstance(old, Unknown) and type(new) is str and (gaps := gaps_in(new, placeholders_of(old))):
        return old.with_text(new, gaps)
    return new


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every leaf at or below a path. An item's name is one only where the item holds nothing else."""
    below = list(children(value))
    if not below:
        yield path, value
    named = len(below) > 1 and bool(path) and type(path[-1]) is Item
    for step, child in below:
        if not (named and step == "name"):
            yield from leaves(child, (*path, step))


def shared_length(one: Sequence[Any], other: Sequence[Any]) -> int:
    """How many steps two paths have in common from their start."""
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def same(old: Any, new: Any) -> bool:
    """Equality that tells `true` from `1`, as Python's does not."""
    return bool(old == new) and (old is new or repr(old) == repr(new) or fingerprint(old) == fingerprint(new))


def fingerprint(value: Any) -> str:
    """Text that is equal for equal values, whatever the order of their keys."""
    return json.dumps(value, sort_keys=True, default=repr)


def text_or_unknown(value: Any) -> str:
    """As `text_of`, but an unknown value stays unknown."""
    unknown = as_unknown(value)
    return text_of(value) if unknown is None else unknown


def text_of(value: Any) -> str:
    """A scalar as a program would get it."""
    return str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
