"""Locates a change on the base and in the proposal, for fields that pick list items by their content."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...diff.lists import pair_items
from ...model.changes import Change
from ...model.documents import Place
from ...values.data import ABSENT, Path, opened, same, slot_of, value_at
from ...values.fields import Field
from ...values.flags import Flag, flag_in


class Values(NamedTuple):
    """The old and the new value of a change. For a flag, these are the flag's values and not the list's items."""

    old: Any
    new: Any
    flag: str = ""

    @property
    def edit(self) -> str | None:
        """`add` or `remove` if the change only adds or only removes the value, and otherwise None."""
        if (self.old is ABSENT) == (self.new is ABSENT):
            return None
        return "add" if self.old is ABSENT else "remove"


class Side(NamedTuple):
    body: Any
    path: Path
    is_cut: bool = False  # True if the list item on the path exists only on the other side


def sides_of(change: Change) -> list[tuple[Side, Side]]:
    """Returns the possible pairs of an old and a new location of the change.

    An item with no name may have a different position on each side, depending on how the lists were paired.
    """
    assert change.before and change.after
    found = [_walk(change, change.before.body, change.after.body, as_set) for as_set in (False, True)]
    return [pair for pair in found if _fits(change, pair[0])]


def _fits(change: Change, old: Side) -> bool:
    """Whether this old location agrees with the change.

    A change does not record whether a list was paired as a set, but its old value can rule out one pairing.
    """
    if old.is_cut:
        return change.old is ABSENT and change.item is not None
    return change.is_reorder or change.old is ABSENT or same(value_at(old.body, old.path), change.old)


def _walk(change: Change, before: Any, after: Any, as_set: bool) -> tuple[Side, Side]:
    path, old_path = change.path, list(change.path)
    old, new = before, after
    for depth, step in enumerate(path):
        old, new = opened(old), opened(new)
        if type(old) is list and type(new) is list:
            if change.item == depth + 1:
                is_added = change.old is ABSENT
                return Side(before, tuple(old_path), is_added), Side(after, path, not is_added)
            old_steps, _, pairs = pair_items(old, new, path[:depth], as_set)
            partner = {right: left for left, right in pairs}.get(slot_of(new, step))
            if partner is None:
                return Side(before, tuple(old_path), True), Side(after, path)
            old_path[depth] = old_steps[partner]
        old, new = value_at(old, (old_path[depth],)), value_at(new, (step,))
    return Side(before, tuple(old_path)), Side(after, path)


def covers_both(field: Field, change: Change) -> bool:
    """Whether the field picks the changed item on every side where the item exists. A permit needs this."""
    if not field.covers(change.path):
        return False
    if not field.reads_content:
        return True
    pairs = sides_of(change)
    return bool(pairs) and all(_chooses_both(field, change, pair) for pair in pairs)


def _chooses_both(field: Field, change: Change, pair: tuple[Side, Side]) -> bool:
    chosen = [side for side in pair if not side.is_cut and field.covers(side.path, side.body)]
    if not chosen:
        return False
    items = field if field.names_a_flag else field.picked_items or field
    reach = items.depth_in(chosen[0].path, chosen[0].body) or 0
    # A side that lacks only something inside the picked item still has the picked item.
    present = [
        side
        for side in pair
        if not (side.is_cut and (change.item or 0) <= reach) and value_at(side.body, side.path[:reach]) is not ABSENT
    ]
    flags = {flag.name for side in present if field.names_a_flag and (flag := flag_in(side.body, side.path))}
    return len(flags) < 2 and all(items.covers(side.path, side.body) for side in present)


def covers_either(field: Field, change: Change) -> bool:
    """Whether the field picks the changed item on at least one side. This is enough for a forbid."""
    if not field.covers(change.path):
        return False
    return any(field.covers(side.path, side.body) for pair in sides_of(change) for side in pair if not side.is_cut)


def values_of(fields: tuple[Field, ...], change: Change) -> Values:
    """Returns the old and the new value that a rule with these fields judges.

    If the changed item is not part of the flag on one side, that side uses the flag's value from elsewhere in the list.
    """
    found = [values for field in fields if field.names_a_flag for values in _flag_values(field, change)]
    if not found:
        return Values(change.old, change.new)
    # One shell line has many flags, and most of them do not change, so prefer one that does.
    return min(found, key=_how_quiet) if any(field.looks_inside for field in fields) else found[0]


def flag_to_repair(fields: tuple[Field, ...], change: Change, place: Place) -> Flag | None:
    """Returns the flag that the change alters, among the flags that the fields find at its place."""
    flags = [flag for field in fields for flag in field.flags_at(place.doc.body, place.path)]
    if not flags:
        # The item belongs to another flag. A rule that covers the whole list may still bound that flag's value.
        return flag_in(place.doc.body, place.path) if any(field.names_a_flag for field in fields) else None
    altered = values_of(fields, change).flag if change.operation == "change" else ""
    return next((flag for flag in reversed(flags) if flag.name == altered), flags[-1])


def _how_quiet(values: Values) -> tuple[bool, bool, bool]:
    return values.edit != "add", values.edit != "remove", same(values.old, values.new)


def _flag_values(field: Field, change: Change) -> Iterator[Values]:
    if not covers_either(field, change):
        return
    old_side, new_side = sides_of(change)[0]
    old_flags, new_flags = (
        {} if side.is_cut else {flag.name: flag.value for flag in field.flags_at(side.body, side.path)}
        for side in (old_side, new_side)
    )
    for name in new_flags | old_flags:
        old = old_flags[name] if name in old_flags else _last_value(field, old_side, name)
        new = new_flags[name] if name in new_flags else _last_value(field, new_side, name)
        yield Values(old, new, name)


def _last_value(field: Field, side: Side, name: str) -> Any:
    """Returns the flag's last value in the list that contains the side's item."""
    items = opened(value_at(side.body, side.path[:-1]))
    flag_step = field.split(len(field.steps) - 1)[1]
    values = [match.value for match in flag_step.matches(items) if match.flag == name] if type(items) is list else []
    return values[-1] if values else ABSENT
