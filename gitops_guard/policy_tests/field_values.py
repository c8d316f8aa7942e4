"""Sets or removes one value for a test, as a person would: YAML aliases change with it, and comments stay."""

from typing import Any

from ..model.documents import Doc
from ..read.editor import as_file, as_text, edited_as_by_hand
from ..read.field_edits import CannotEdit, FieldAction, FieldEdit, Keys, keys_of
from ..read.files import read_file
from ..values.data import ABSENT, Embedded, Item, Path, opened, same, slot_of, text_of, value_at


def with_value(doc: Doc, path: Path, value: Any) -> bytes:
    """Returns the document's file with the value set at the path, which need not exist yet.

    ABSENT removes the value. Raises CannotEdit.
    """
    content = edited_as_by_hand(doc.syntax, doc.content, [_edit_for(doc.body, keys_of(doc.address), path, value)])
    docs = read_file(doc.file or "", content, doc.syntax).docs or ()
    found = [value_at(reread.body, path) for reread in docs if reread.address == doc.address]
    # After an item is removed from a list, the next item has its position, so the path cannot be checked.
    is_shifted = value is ABSENT and not isinstance(path[-1], str)
    if not found or not (is_shifted or _reads_as(found[0], value)):
        raise CannotEdit
    return content


def _edit_for(current: Any, keys: Keys, path: Path, value: Any) -> FieldEdit:
    """Returns the edit to make. `keys` lead from the file's root to `current`, and `path` continues from there."""
    if not path:
        return FieldEdit(FieldAction.REMOVE if value is ABSENT else FieldAction.SET, keys, value)
    if type(current) is Embedded:
        if opened(current) is current:
            raise CannotEdit
        content, index = as_file(current)
        content = edited_as_by_hand(current.syntax, content, [_edit_for(opened(current), (index,), path, value)])
        return FieldEdit(FieldAction.SET, keys, as_text(current, content))
    if (slot := slot_of(current, path[0])) is not ABSENT:
        return _edit_for(current[slot], (*keys, slot), path[1:], value)
    built = _built(path, value)
    if type(current) not in (dict, list):
        return FieldEdit(FieldAction.SET, keys, built)
    if type(current) is not type(built):
        raise CannotEdit
    if type(current) is list:
        return FieldEdit(FieldAction.ADD, (*keys, len(current)), built[0])
    [(key, child)] = built.items()
    return FieldEdit(FieldAction.ADD, (*keys, key), child, after=next(reversed(current), None))


def _built(path: Path, value: Any) -> Any:
    """Wraps the value in the maps and lists that the path describes."""
    for step in reversed(path):
        if isinstance(step, Item):
            if not isinstance(value, dict):
                raise CannotEdit
            value = [{"name": step.name, **value}]
        else:
            value = [value] if isinstance(step, int) else {step: value}
    return value


def _reads_as(found: Any, value: Any) -> bool:
    if ABSENT in (found, value):
        return found is value
    return same(found, value) or found == value or text_of(found) == text_of(value)
