"""A forbid with `value`, which stops only the changes that give its field such a value."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...model.changes import Change
from ...model.documents import PLAIN, Doc, Place
from ...policy.rules import ListRule
from ...read.files import decode
from ...values.data import Embedded, Path, as_unknown, leaves, shared_length, text_of
from ...values.fields import Field
from ..wording import one_of

_WORD = re.compile(r"""[^\s"',\[\]{}]+""")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*#(?!.*\{\{).*")
# kustomize applies the text under these keys, so it may set any field.
_PATCH_KEYS = {"patch", "patchesStrategicMerge"}
_NULL = "null"
# It differs from the text "null", so a change from one to the other still gives the field a new value.
_NOTHING = "\0"


def giving_the_value(rule: ListRule, before: Doc | None, after: Doc, changes: list[Change]) -> list[Change]:
    """Of the changes to one document, those after which it has a forbidden value that it did not have before."""
    old, new = (list(_forbidden_values(rule, doc)) if doc else [] for doc in (before, after))
    # An item that only moves in its list is not new.
    gained = Counter(map(_without_positions, new)) - Counter(map(_without_positions, old))
    paths = [path for path, text in new if _without_positions((path, text)) in gained]
    direct = [change for change in changes if any(_is_on_the_way(change.path, path) for path in paths)]
    # An edit to the key by which the field picks a list's item can bring the value under the field too.
    is_by_another_edit = paths and not direct and any(field.reads_content for field in rule.fields)
    if is_by_another_edit:
        return [max(changes, key=lambda change: shared_length(change.path, paths[0]))]
    return direct


def place_of_value(rule: ListRule, change: Change) -> Place | None:
    """Where a change that the rule stops has the forbidden value. None for a rule without `value`."""
    paths = [path for path, _ in _forbidden_values(rule, change.doc)] if rule.values else []
    nearest = max(paths, key=lambda path: shared_length(path, change.path), default=None)
    return None if nearest is None else Place(change.doc, nearest)


def values_text(rule: ListRule) -> str:
    assert rule.values
    left_out = [pattern[1:] for pattern in rule.values.patterns if pattern.startswith("!")]
    if not rule.values.wanted:
        return f"any value but {one_of(left_out)}"
    shown = [pattern or '""' for pattern in rule.values.wanted]
    wanted = f"a value like {one_of(shown)}"
    return f"{wanted}, other than {one_of(left_out)}" if left_out else wanted


def _is_on_the_way(changed: Path, path: Path) -> bool:
    return shared_length(changed, path) == min(len(changed), len(path))


def _without_positions(found: tuple[Path, str]) -> tuple[Path, str]:
    path, text = found
    return tuple(step for step in path if type(step) is not int), text


def _forbidden_values(rule: ListRule, doc: Doc) -> Iterator[tuple[Path, str]]:
    """An unknown value could be a forbidden one. It goes by its variables, so its known part may still be edited."""
    assert rule.values
    for path, value in _values_at(rule.fields, doc):
        if (unknown := as_unknown(value)) is not None:
            yield path, repr(([unknown[start:end] for start, end in unknown.gaps] or unknown, unknown.inputs))
        if value is None or isinstance(value, dict | list):
            # A leaf is a map or a list only if it is empty. A glob such as `!false` is not meant to stop these.
            if _NULL in rule.values.wanted:
                yield path, _NOTHING
        elif rule.values.matches(text_of(value)):
            yield path, text_of(value)


def _values_at(fields: tuple[Field, ...], doc: Doc) -> Iterator[tuple[Path, Any]]:
    if doc.syntax == PLAIN:
        yield from _words_in(decode(doc.content), fields, ())
        return
    for match in (match for field in fields for match in field.matches(doc.body)):
        yield from (((*match.path, *path), value) for path, value in leaves(match.value))
    for path, value in leaves(doc.body):
        if type(value) is Embedded or (isinstance(value, str) and not _PATCH_KEYS.isdisjoint(path[-2:])):
            yield from _words_in(value, fields, path)


def _words_in(text: str, fields: tuple[Field, ...], path: Path) -> Iterator[tuple[Path, str]]:
    """Text has no fields. If it spells every step of one, any word of it may be that field's value."""
    text = _COMMENT_LINE.sub("", text)
    if any(all(step.strip("*") in text for step in field.steps) for field in fields):
        yield from ((path, word) for word in _WORD.findall(text))
