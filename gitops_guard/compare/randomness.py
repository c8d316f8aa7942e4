"""Separates a chart's random values from the effects of a change, by rendering each side twice."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ..model.changes import Change
from ..model.documents import Doc
from ..values.data import shared_length, text_of
from .rendered_changes import change_key, compare_renders

Renders = tuple[list[Doc], list[Doc]]

_PEM = re.compile(r"-----BEGIN [A-Z ]+-----[A-Za-z0-9+/=\s]*")
_DIGIT, _DIGITS_OF_A_TIME = re.compile("[0-9]"), 6
_WORD = re.compile(r"""[^\s"',;:=@]+""")


def noise(old: Renders, new: Renders) -> set[tuple[Any, ...]]:
    """Returns the keys of the changes that are only random. Each argument has two renders of one side."""
    if old[0] == old[1] and new[0] == new[1]:
        return set()
    across = [_by_key(before, after) for before in old for after in new]
    # Values can also read the clock, through `tpl`. The time then differs between some renders, but not all.
    passing = {key for key, change in across[0].items() if is_clock(change) and not all(key in pair for pair in across)}
    in_old, in_new = _by_key(*old), _by_key(*new)
    random = {key for key in in_old.keys() & in_new.keys() if not _steady_part_differs(in_old[key], in_new[key])}
    return random | passing


def is_clock(change: Change) -> bool:
    """Returns whether the two values could be readings of a clock, a few moments apart."""
    old, new = text_of(change.old), text_of(change.new)
    return len(_DIGIT.findall(new)) >= _DIGITS_OF_A_TIME and _DIGIT.sub("0", old) == _DIGIT.sub("0", new)


def _by_key(before: list[Doc], after: list[Doc]) -> dict[tuple[Any, ...], Change]:
    return {change_key(change): change for change in compare_renders(before, after)}


def _steady_part_differs(old: Change, new: Change) -> bool:
    """Returns whether the part of a value that is not random differs between the sides.

    A random password in a URL must not hide a new host. Each argument compares two renders of one side.
    """
    first, second = ([_words(change, value) for value in (change.old, change.new)] for change in (old, new))
    return any((own[0] & own[1]) - (other[0] | other[1]) for own, other in ((first, second), (second, first)))


def _words(change: Change, value: Any) -> set[str]:
    text = text_of(value)
    if change.doc.kind == "Secret" and change.path[:1] == ("data",):
        from base64 import b64decode

        try:
            text = b64decode(text).decode()
        except ValueError:
            return set()
    words = _WORD.findall(_PEM.sub("", text))
    # Two short random values may be equal by chance.
    return set(words) if len(words) > 1 else set()


def steady_names(first: list[Doc], second: list[Doc]) -> Renders:
    """Returns two renders of one side, in which each random resource name is replaced by its fixed prefix and `*`."""
    groups: dict[Any, Renders] = defaultdict(lambda: ([], []))
    for index, (own, other) in enumerate(((first, second), (second, first))):
        known = {doc.identity for doc in other}
        for doc in own:
            if doc.identity and doc.identity not in known:
                groups[doc.identity[:3]][index].append(doc)
    renamed: dict[Doc, Doc] = {}
    for sides in groups.values():
        for pair in zip(*sides, strict=False):
            parts = [doc.name.split("-") for doc in pair]
            stem = "-".join(parts[0][: shared_length(*parts)])
            renamed |= {doc: _named(doc, f"{stem}-*") for doc in pair}
    return [renamed.get(doc, doc) for doc in first], [renamed.get(doc, doc) for doc in second]


def like_steady_names(docs: list[Doc], steady: list[Doc], is_timed: bool = False) -> list[Doc]:
    """Gives another render the names that `steady_names` chose.

    With `is_timed`, only names with a time are replaced.
    """
    stems = {(doc.kind, doc.name[:-2]) for doc in steady if doc.name.endswith("-*")}
    known = {doc.identity for doc in steady}

    def stem_of(doc: Doc) -> str | None:
        if is_timed and len(_DIGIT.findall(doc.name)) < _DIGITS_OF_A_TIME:
            return None
        fitting = [stem for kind, stem in stems if kind == doc.kind and (not stem or doc.name.startswith(f"{stem}-"))]
        return max(fitting, key=len, default=None) if doc.identity not in known else None

    return [doc if (stem := stem_of(doc)) is None else _named(doc, f"{stem}-*") for doc in docs] if stems else docs


def _named(doc: Doc, name: str) -> Doc:
    assert doc.identity
    return replace(doc.with_value(("metadata", "name"), name), identity=doc.identity._replace(name=name))
