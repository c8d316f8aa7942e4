"""Undoes selected changes, either in a value or as edits to the text that holds the value."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..model.changes import Change
from ..model.documents import Doc
from ..read.editor import as_file, as_text, documents_in, edited
from ..read.embedded import embedded
from ..read.field_edits import FieldAction, FieldEdit, Keys, keys_of
from ..read.names import MANIFEST
from ..values.data import ABSENT, Embedded, Path, Step, opened, same
from ..values.fields import Field
from .documents import OrderedLists
from .leaves import reads_as_set
from .lists import pair_items


def reverted(old: Any, new: Any, changes: Iterable[Change], ordered: Sequence[Field] = ()) -> Any:
    """Returns `new` with the given changes undone. The changes must be among the `differences` of the two values."""
    return _Revert(changes, ordered).value(old, new, ())


def restoring_edits(
    changes: Iterable[Change], file: str, content: bytes, ordered: OrderedLists | None = None
) -> list[FieldEdit]:
    """Returns the edits that undo these changes in the proposed `content` of a file. Raises CannotEdit."""
    edits, gone = [], set()
    by_docs: dict[tuple[Doc, Doc], list[Change]] = defaultdict(list)
    for change in changes:
        before, after = change.before, change.after
        if change.operation == "change" and before and after:
            by_docs[before, after].append(change)
            continue
        if after and after.file == file:
            gone.add(after)
            edits.append(FieldEdit(FieldAction.REMOVE, keys_of(after.address)))
        if before and before.file == file:
            end = len(documents_in(before.syntax, content))
            edits.append(FieldEdit(FieldAction.ADD, (end,), before.body, keys_of(before.address)))
    for (before, after), own in by_docs.items():
        if after.file == file and after not in gone:
            # The original text of a document that has moved is in another file.
            old = _Located(before.body, keys_of(before.address) if before.file == file else None)
            revert = _Revert(own, ordered(before, after) if ordered else ())
            edits += revert.edits(old, after.body, keys_of(after.address), ())
    return edits


class _Located(NamedTuple):
    """An old value, and its keys in the original text."""

    value: Any
    keys: Keys | None

    def at(self, key: str | int) -> "_Located":
        return _Located(self.value[key], self.keys and (*self.keys, key))

    def keys_if_it_is(self, value: Any) -> Keys | None:
        return self.keys if same(self.value, value) else None


_NOWHERE = _Located(ABSENT, None)


class _ListItem(NamedTuple):
    step: Step
    old_index: int | None
    new_index: int | None


class _Revert:
    def __init__(self, changes: Iterable[Change], ordered: Sequence[Field]) -> None:
        self._ordered = ordered
        # A removed item is identified by its old position, which another item may have now.
        self._whole: set[Path] = set()
        self._removed: set[Path] = set()
        self._reordered: set[Path] = set()
        for change in changes:
            is_removed = change.item is not None and change.new is ABSENT
            chosen = self._reordered if change.is_reorder else self._removed if is_removed else self._whole
            chosen.add(change.path[: change.item])
        paths = (*self._whole, *self._removed, *self._reordered)
        self._ways = {path[:length] for path in paths for length in range(len(path) + 1)}

    def value(self, old: Any, new: Any, path: Path) -> Any:
        if path in self._whole:
            return old
        if path not in self._ways:
            return new
        if Embedded in (type(old), type(new)):
            return self._text(old, new, path)
        kind = type(new) if type(new) in (dict, list) and (new or type(old) not in (dict, list)) else type(old)
        if kind not in (dict, list):
            return new
        sides: list[Any] = [side if type(side) is kind else kind() for side in (old, new)]
        olds, news = sides
        result = self._map(olds, news, path) if kind is dict else self._list(olds, news, path)
        if result or type(old) is type(new):
            return result
        return new if type(old) is kind else old

    def _text(self, old: Any, new: Any, path: Path) -> Any:
        if any(type(side) is Embedded and side.syntax != MANIFEST for side in (old, new)):
            return old
        fields = self.value(opened(old), opened(new), path)
        if same(fields, opened(old)):
            return old
        return embedded(json.dumps(fields, ensure_ascii=False), ".yaml") if type(fields) in (dict, list) else fields

    def _map(self, old: dict[str, Any], new: dict[str, Any], path: Path) -> dict[str, Any]:
        values = ((key, self.value(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))) for key in new | old)
        return {key: value for key, value in values if value is not ABSENT}

    def _list(self, old: list[Any], new: list[Any], path: Path) -> list[Any]:
        values = []
        for step, old_index, new_index in self._items(old, new, path):
            was = ABSENT if old_index is None else old[old_index]
            values.append(was if new_index is None else self.value(was, new[new_index], (*path, step)))
        return [value for value in values if value is not ABSENT]

    def _items(self, old: list[Any], new: list[Any], path: Path) -> list[_ListItem]:
        """Returns the items of the new list and the restored items, in their final order."""
        old_steps, new_steps, pairs = pair_items(old, new, path, reads_as_set(old, new, path, self._ordered))
        old_index_of = {new_index: old_index for old_index, new_index in pairs}
        items = [_ListItem(step, old_index_of.get(index), index) for index, step in enumerate(new_steps)]
        if path in self._reordered:
            items.sort(key=lambda item: len(old) if item.old_index is None else item.old_index)
        for index in sorted(set(range(len(old))) - set(old_index_of.values())):
            if (*path, old_steps[index]) in self._removed:
                earlier = [at for at, item in enumerate(items) if item.old_index is not None and item.old_index < index]
                items.insert(max(earlier, default=-1) + 1, _ListItem(old_steps[index], index, None))
        return items

    def edits(self, old: _Located, new: Any, keys: Keys, path: Path) -> Iterator[FieldEdit]:
        """Yields the smallest edits that undo the changes in the value that the new text has at `keys`."""
        if path not in self._ways:
            return
        if not self._keeps_members(opened(old.value), opened(new), path):
            wanted = self.value(old.value, new, path)
            if wanted is ABSENT:
                yield FieldEdit(FieldAction.REMOVE, keys)
            elif not same(wanted, new):
                yield FieldEdit(FieldAction.SET, keys, wanted, old.keys_if_it_is(wanted))
        elif type(new) is Embedded:
            yield self._edit_in_text(old, new, keys, path)
        elif type(new) is dict:
            yield from self._map_edits(old if type(old.value) is dict else _Located({}, None), new, keys, path)
        else:
            yield from self._list_edits(old if type(old.value) is list else _Located([], None), new, keys, path)

    def _keeps_members(self, old: Any, new: Any, path: Path) -> bool:
        """Returns whether a map or a list has members both before and after, so that it can be edited in place."""
        if type(new) not in (dict, list) or not new or path in self._whole or path in self._reordered:
            return False
        wanted = self.value(old, new, path)
        return type(wanted) is type(new) and bool(wanted)

    def _edit_in_text(self, old: _Located, new: Embedded, keys: Keys, path: Path) -> FieldEdit:
        """Edits an embedded file like any other file, and returns an edit that sets its new text as one value."""
        content, index = as_file(new)
        original, old_fields = b"", _NOWHERE
        if opened(old.value) is not old.value:
            original, old_index = as_file(old.value)
            old_fields = _Located(opened(old.value), (old_index,))
        edits = list(self.edits(old_fields, opened(new), (index,), path))
        text = as_text(new, edited(new.syntax, content, edits, original))
        return FieldEdit(FieldAction.SET, keys, text, old.keys_if_it_is(text))

    def _map_edits(self, old: _Located, new: dict[str, Any], keys: Keys, path: Path) -> Iterator[FieldEdit]:
        for key, value in new.items():
            yield from self.edits(old.at(key) if key in old.value else _NOWHERE, value, (*keys, key), (*path, key))
        previous = None
        for key in old.value:
            if key in new:
                previous = key
            elif (wanted := self.value(old.value[key], ABSENT, (*path, key))) is not ABSENT:
                yield FieldEdit(FieldAction.ADD, (*keys, key), wanted, old.at(key).keys_if_it_is(wanted), previous)

    def _list_edits(self, old: _Located, new: list[Any], keys: Keys, path: Path) -> Iterator[FieldEdit]:
        following = 0
        for step, old_index, new_index in self._items(old.value, new, path):
            was = _NOWHERE if old_index is None else old.at(old_index)
            if new_index is None:
                yield FieldEdit(FieldAction.ADD, (*keys, following), was.value, was.keys)
            else:
                yield from self.edits(was, new[new_index], (*keys, new_index), (*path, step))
                following = new_index + 1
