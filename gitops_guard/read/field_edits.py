"""Describes an edit to one field of a file, independently of the file's syntax."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from ..values.data import ABSENT

# The index of a document in its file, and then the keys of maps and the indexes of lists.
Keys = tuple[str | int, ...]


class CannotEdit(Exception):
    """The text is laid out in a way that the editor cannot follow."""


class FieldAction(Enum):
    SET = "set"
    ADD = "add"
    REMOVE = "remove"


class FieldEdit(NamedTuple):
    """An edit to one field. Its indexes refer to the file as it is before any edit is made."""

    action: FieldAction
    keys: Keys  # an item or a document is added in front of the one that has this index
    value: Any = ABSENT
    # The keys of the value in the original text, if it is to be restored as it was written.
    original: Keys | None = None
    after: str | None = None  # the key that an added key follows; with None it comes first


def keys_of(address: tuple[int, ...]) -> Keys:
    """Returns the keys that lead to a document, which may be an item of a List."""
    return (address[0], *(key for index in address[1:] for key in ("items", index)))


def applied(container: Any, edits: Sequence[FieldEdit], depth: int = 0) -> Any:
    """Returns a copy of a map or a list with the edits applied.

    The first `depth` keys of each edit lead to the container.
    """
    result, removed = container.copy(), set()
    deeper: dict[str | int, list[FieldEdit]] = defaultdict(list)
    added: dict[str | int, list[Any]] = defaultdict(list)
    for edit in edits:
        key = edit.keys[depth]
        if len(edit.keys) > depth + 1:
            deeper[key].append(edit)
        elif edit.action is FieldAction.REMOVE:
            removed.add(key)
        elif edit.action is FieldAction.ADD and type(container) is list:
            added[key].append(edit.value)
        else:
            result[key] = edit.value
    for key, inner_edits in deeper.items():
        result[key] = applied(container[key], inner_edits, depth + 1)
    if type(container) is dict:
        return {key: value for key, value in result.items() if key not in removed}
    items = []
    for index, item in enumerate(result):
        items += added[index]
        if index not in removed:
            items.append(item)
    return items + added[len(result)]
