"""Finds the edits that alter no resource but still count as changes: edits to the value of a variable.

The author of such an edit expects it to have an effect, and a root that the policy does not list may read the value.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from ...model.changes import Change, Edit
from ...model.comparisons import IdleEdit
from ...values.data import ABSENT, Path, leaves, same, text_of, value_at
from ..nodes import Node
from .evaluation import Evaluated
from .modules import Setting
from .plain import plain


class _Written(NamedTuple):
    variable: str
    path: Path  # inside the variable's value


def values_without_effect(edit: Edit, old: Node | None, new: Node | None) -> Iterator[IdleEdit]:
    for change in edit if new else ():
        assert new
        file = change.doc.file or ""
        cures = (_cure(written, file, old, new) for written in _values_set_by(change, file in new.files.values))
        if cure := next(filter(None, cures), None):
            yield IdleEdit(change, cure=cure)


def _values_set_by(change: Change, is_variable_file: bool) -> Iterator[_Written]:
    if change.operation == "create" and is_variable_file:
        yield from (_Written(str(path[0]), path[1:]) for path, _ in leaves(change.doc.body) if path)
    if change.operation != "change" or change.new is ABSENT or change.is_reorder or not change.path:
        return
    if change.old is not ABSENT and text_of(change.old) == text_of(change.new):
        return
    path = change.path
    if is_variable_file:
        yield _Written(str(path[0]), path[1:])
    elif change.doc.kind == "variable" and path[0] == "default":
        yield _Written(change.doc.name, path[1:])
    elif not change.doc.identity and path[0] == "variable" and path[2:3] == ("default",):
        yield _Written(str(path[1]), path[3:])  # in JSON


def _cure(written: _Written, file: str, old: Node | None, new: Node) -> str:
    """Returns advice on why the edit has no effect.

    The result is empty if the edit only gives the variable the value that it had, or gives a new variable its value.
    """
    name = written.variable
    settings = [setting for setting in _settings(new, name) if file in setting.files]
    if not settings:
        return f"check the spelling: the root declares no variable `{name}`"
    if not (winning := [setting for setting in settings if setting.winner == file]):
        return f"make the edit in {settings[0].winner or 'the call of its module or the policy'}, which sets it last"
    now = plain(winning[0].value)
    # The path is cut at the first index, because a set orders its items differently from how they are written.
    keys = tuple(takewhile(lambda step: isinstance(step, str), written.path))
    if value_at(now, keys) is ABSENT:
        return f"check the spelling: the type of var.{name} has no such attribute"
    before: list[Any] = [value_at(plain(setting.value), keys) for setting in _settings(old, name)]
    if all(value is ABSENT for value in before) or any(same(value, value_at(now, keys)) for value in before):
        return ""
    return f"make the edit where it counts: no resource depends on this part of var.{name}"


def _settings(node: Node | None, name: str) -> list[Setting]:
    settings = node.result.settings if node and isinstance(node.result, Evaluated) else []
    return [setting for setting in settings if setting.name == name]
