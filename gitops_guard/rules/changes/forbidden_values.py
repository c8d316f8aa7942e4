"""Checks a forbid with `value`, which stops only the changes that give its field such a value."""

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
from ..paths import without_positions
from ..wording import one_of

_WORD = re.compile(r"""[^\s"',\[\]{}]+""")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*#(?!.*\{\{).*")
# kustomize applies the text under these keys, so it may set any field.
_PATCH_KEYS = {"patch", "patchesStrategicMerge"}
_NULL = "null"
# Marks a null or empty value. The mark differs from the text "null", so a change from one to the other counts as a new
# value.
_NOTHING = "\0"


def giving_the_value(rule: ListRule, before: Doc | None, after: Doc, changes: list[Change]) -> list[Change]:
    """Returns the changes to one document that give it a forbidden value which it did not have before."""
    old, new = (list(_forbidden_values(rule, doc)) if doc else [] for doc in (before, after))
    # An item that only moves in its list is not new.
    gained = Counter(map(_at_any_position, new)) - Counter(map(_at_any_position, old))
    paths = [path for path, text in new if _at_any_position((path, text)) in gained]
    direct = [change for change in changes if any(_is_on_the_way(change.path, path) for path in paths)]
    # If the field picks a list item by a key, an edit to that key can also bring the value under the rule.
    is_by_another_edit = paths and not direct and any(field.reads_content for field in rule.fields)
    if is_by_another_edit:
        return [max(changes, key=lambda change: shared_length(change.path, paths[0]))]
    return direct


def place_of_value(rule: ListRule, change: Change) -> Place | None:
    """Returns the place of the forbidden value in a stopped change. Returns None for a rule without `value`."""
    paths = [path for path, _ in _forbidden_values(rule, change.doc)] if rule.values else []
    nearest = max(paths, key=lambda path: shared_length(path, change.path), default=None)
    return None if nearest is None else Place(change.doc, nearest)


def values_text(rule: ListRule) -> str:
    assert rule.values
    left_out = [pattern[1:] for pattern in rule.values.patterns if pattern.startswith("!")]
    if not rule.values.wanted:
        return f"any value except {one_of(left_out)}"
    shown = [pattern or '""' for pattern in rule.values.wanted]
    wanted = f"a value like {one_of(shown)}"
    return f"{wanted}, other than {one_of(left_out)}" if left_out else wanted


def _is_on_the_way(changed: Path, path: Path) -> bool:
    return shared_length(changed, path) == min(len(changed), len(path))


def _at_any_position(found: tuple[Path, str]) -> tuple[Path, str]:
    path, text = found
    return without_positions(path), text


def _forbidden_values(rule: ListRule, doc: Doc) -> Iterator[tuple[Path, str]]:
    """Yields the path and the text of each forbidden value in a document.

    An unknown value counts, because it could be a forbidden one. Its text is made from its variables alone, so an edit
    to its known part is not a new value.
    """
    assert rule.values
    for path, value in _values_at(rule.fields, doc):
        if (unknown := as_unknown(value)) is not None:
            yield path, repr(([unknown[start:end] for start, end in unknown.gaps] or unknown, unknown.inputs))
        if value is None or isinstance(value, dict | list):
            # A map or a list here is an empty one. A glob such as `!false` is not meant to stop null or empty values.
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
    """Yields every word of a text that mentions all the steps of a field.

    The text is not parsed into fields, so any word in it may be that field's value.
    """
    text = _COMMENT_LINE.sub("", text)
    if any(all(step.strip("*") in text for step in field.steps) for field in fields):
        yield from ((path, word) for word in _WORD.findall(text))
