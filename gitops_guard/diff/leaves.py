"""Lists the fields in which two values differ."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..kube.sets import is_set
from ..values.amounts import parse_amount
from ..values.data import ABSENT, Embedded, Path, children, leaves, opened, same
from ..values.fields import Field, step_text
from .lists import order_matters, pair_items


class Difference(NamedTuple):
    path: Path
    old: Any
    new: Any
    kept: int | None = None
    is_reorder: bool = False
    item: int | None = None


def differences(old: Any, new: Any, path: Path = (), ordered: Sequence[Field] = ()) -> list[Difference]:
    """Returns each field that differs.

    `ordered` names lists whose order counts even if Kubernetes treats them as sets.
    """
    return list(_differences(old, new, path, ordered))


def _differences(old: Any, new: Any, path: Path, ordered: Sequence[Field]) -> Iterator[Difference]:
    if old == new and same(old, new):
        return
    if type(old) is Embedded and type(new) is Embedded and opened(old) is not old and opened(new) is not new:
        old, new = old.fields, new.fields
    if type(old) is dict and type(new) is dict:
        for key in new | old:
            was, now = old.get(key, ABSENT), new.get(key, ABSENT)
            if was is not now and not (type(was) is str and type(now) is str and was == now):
                yield from _differences(was, now, (*path, key), ordered)
    elif type(old) is list and type(new) is list:
        yield from _in_lists(old, new, path, ordered)
    elif not _same_quantity(old, new, path):
        yield from _leaf_by_leaf(old, new, path)


def reads_as_set(old: list[Any], new: list[Any], path: Path, ordered: Sequence[Field]) -> bool:
    return is_set(path, old + new) and not any(field.depth_in(path) == len(path) for field in ordered)


def _in_lists(old: list[Any], new: list[Any], path: Path, ordered: Sequence[Field]) -> Iterator[Difference]:
    as_set = reads_as_set(old, new, path, ordered)
    old_steps, new_steps, pairs = pair_items(old, new, path, as_set)
    old_order = [left for left, _ in pairs]
    if not as_set and old_order != sorted(old_order) and order_matters(path[-1] if path else None, new, pairs):
        yield Difference(path, [*map(step_text, old_steps)], [*map(step_text, new_steps)], is_reorder=True)
    partner = {right: old[left] for left, right in pairs}
    for index, (step, value) in enumerate(zip(new_steps, new, strict=True)):
        yield from _differences(partner.get(index, ABSENT), value, (*path, step), ordered)
    for index in sorted(set(range(len(old))) - set(old_order)):
        yield from _leaf_by_leaf(old[index], ABSENT, (*path, old_steps[index]))


def _leaf_by_leaf(old: Any, new: Any, path: Path) -> Iterator[Difference]:
    """Yields the differences between two values whose parts cannot be paired any further."""
    old_is_leaf, new_is_leaf = (not any(True for _ in children(side)) for side in (old, new))
    has_both = old is not ABSENT and new is not ABSENT
    if (isinstance(old, str) and isinstance(new, str)) or (old_is_leaf and new_is_leaf and has_both):
        yield Difference(path, old, new)
        return
    start = len(path) if has_both else max(0, len(path) - 1)

    def item(below: Path) -> int | None:
        return next((index + 1 for index in range(start, len(below)) if type(below[index]) is not str), None)

    if old is not ABSENT and (new_is_leaf or not _is_empty(old)):
        kept = len(path) - (new is ABSENT)
        yield from (Difference(below, value, ABSENT, kept, item=item(below)) for below, value in leaves(old, path))
    if new is not ABSENT and (old_is_leaf or not _is_empty(new)):
        yield from (Difference(below, ABSENT, value, item=item(below)) for below, value in leaves(new, path))


def _is_empty(value: Any) -> bool:
    return value is None or value in ({}, [])


def _same_quantity(old: Any, new: Any, path: Path) -> bool:
    """Returns whether two values under `resources` are the same quantity, such as `0.5` and `500m`.

    Not every value there is a quantity. For example, the version `1.10` is not the same as `1.1`.
    """
    if "resources" not in path[:-1]:
        return False
    is_known = path[-2] in ("limits", "requests") or path[-1] in ("cpu", "memory", "storage")
    if not is_known and not any(isinstance(side, str) and side[-1:].isalpha() for side in (old, new)):
        return False
    amount = parse_amount(old, milli=True)
    return amount is not None and not amount.is_duration and amount == parse_amount(new, milli=True)
