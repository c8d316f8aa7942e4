"""Takes back the edits that errors point at, and leaves the other edits of the same files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import yaml

from ...diff.leaves import differences
from ...diff.revert import reverted
from ...model.changes import Change
from ...model.documents import PLAIN, Doc
from ...model.findings import Finding
from ...read.exact_text import ExactText, parseable
from ...read.files import read_file
from ...read.names import MANIFEST
from ...read.spans import LINES, locate, text_of_file
from ...repo.trees import EditedTree, Edits
from ...values.data import ABSENT, Embedded, Path, value_at
from .yaml_entries import YamlText, with_old_entry, with_old_value, without_entry

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_COMMENT = re.compile(r"(?:^|\s)(#.*)")


def taken_back(tree: EditedTree, errors: Iterable[Finding]) -> EditedTree:
    """A file in which the edits cannot be told apart goes back as a whole."""
    by_file: dict[str, list[Change]] = defaultdict(list)
    entries: Edits = {}
    for error in errors:
        changes = [each.source or each for each in (error.change, *error.related) if each]
        for change in changes:
            for file in {doc.file for doc in change.docs if doc.file}:
                by_file[file].append(change)
        if not changes and error.kind in ("unreadable", "policy") and error.source:
            entries[error.source.file] = tree.base.entry(error.source.file)
    for file in by_file.keys() - entries.keys():
        entry, content = tree.entry(file), _without(tree, file, by_file[file])
        entries[file] = tree.blobs.add(content, entry.mode) if entry and content else tree.base.entry(file)
    return EditedTree(tree.base, tree.edits | entries)


def _without(tree: EditedTree, file: str, changes: list[Change]) -> bytes | None:
    entries = tree.base.entry(file), tree.entry(file)
    if not entries[1] or not all(each.is_file for each in entries if each):
        return None
    if any(each.doc.syntax in (PLAIN, LINES) for each in changes):
        return None
    base, content = tree.base.read(file) if entries[0] else b"", tree.read(file)
    groups: dict[object, list[Change]] = defaultdict(list)
    for change in changes:
        groups[change.doc.key].append(change)
    try:
        for own in groups.values():
            content = _document_without(file, base, content, own)
    except (yaml.YAMLError, LookupError, UnicodeError):
        return None
    old, new = ([doc.body for doc in read_file(file, each).docs or ()] for each in (base, content))
    comments = [set(_COMMENT.findall(text_of_file(each))) for each in (base, content)]
    return content if new and (old != new or comments[1] - comments[0]) else None


def _document_without(file: str, base: bytes, content: bytes, changes: list[Change]) -> bytes:
    old, new = (_find(file, each, changes[0].doc) for each in (base, content))
    is_whole = any(each.operation != "change" or not each.before for each in changes)
    if not old or not new:
        return _document_back(file, content, old, new) if is_whole else content
    paths = [each.path for each in changes]
    found = [Change("change", old, new, **each._asdict()) for each in differences(old.body, new.body)]
    blocks = {_block(each) for each in found if any(path[: len(each.path)] == each.path for path in paths)}
    # A list's item comes and goes as a whole.
    chosen = [each for each in found if _block(each) in blocks]
    wanted = reverted(old.body, new.body, chosen)
    units = dict.fromkeys(_unit(each, found, chosen) for each in chosen)
    # Items that go by position: the added ones leave from the last, then the removed come back from the first.
    for path, way in (*(each for each in reversed(units) if each[1] != "put"), *(e for e in units if e[1] == "put")):
        content = ExactText.of(content).encoded(_text_without(old, _find(file, content, new) or new, path, way))
    if not (result := _find(file, content, new)) or differences(wanted, result.body):
        raise LookupError
    return content


def _find(file: str, content: bytes, doc: Doc) -> Doc | None:
    docs = read_file(file, content, doc.syntax == MANIFEST).docs if content else None
    return next((each for each in docs or () if each.key == doc.key), None)


def _block(change: Change) -> tuple[Path, bool]:
    return change.path[: change.item], change.new is ABSENT


def _unit(change: Change, found: list[Change], chosen: list[Change]) -> tuple[Path, str]:
    """The largest entry that comes or goes with the change, and what is to be done to it."""
    if change.is_reorder or ABSENT not in (change.old, change.new):
        return change.path, "replace"
    way, lacking = ("drop", change.docs[0]) if change.old is ABSENT else ("put", change.doc)
    for length in range(1, len(change.path) + 1):
        path = change.path[:length]
        there = value_at(lacking.body, path)
        if all(each in chosen for each in found if each.path[:length] == path):
            if there is ABSENT:
                return path, way
            if length != change.item and (not there or not isinstance(there, dict | list | Embedded)):
                return path, "replace"
        if length == change.item:
            return path, way
    return change.path, way


def _text_without(old: Doc, new: Doc, path: Path, way: str) -> str:
    texts = ExactText.of(old.content).text, ExactText.of(new.content).text
    is_inside_text = any(type(value_at(new.body, path[:length])) is Embedded for length in range(len(path)))
    if new.syntax == MANIFEST and not is_inside_text:
        path = (*(step for index in new.address[1:] for step in ("items", index)), *path)
        proposed, base = YamlText(texts[1], new.address[0]), YamlText(texts[0], old.address[0])
        if way == "drop":
            return without_entry(proposed, path)
        return (with_old_entry if way == "put" else with_old_value)(proposed, base, path)
    # One setting on each line.
    was, now = locate(old, path), locate(new, path)
    if not was or not now:
        raise LookupError
    olds, lines = (_LINE.findall(text) for text in texts)
    if way == "put":
        at = 0
        with suppress(ValueError):
            at = lines.index(olds[was.line - 2]) + 1 if was.line > 1 else 0
        lines.insert(at or min(was.line - 1, len(lines)), olds[was.line - 1])
    else:
        lines[now.line - 1 : now.line] = [] if way == "drop" else [olds[was.line - 1]]
    return "".join(lines)


def _document_back(file: str, content: bytes, old: Doc | None, new: Doc | None) -> bytes:
    """Takes out a document that is new in the file, or puts back one that left it."""
    doc = old or new
    if not doc:
        return content
    parts = _DOCUMENT_START.split(ExactText.of(doc.content).text)
    own = [
        part
        for part in parts
        if [each.identity for each in read_file(file, parseable(part).encode()).docs or ()] == [doc.identity]
    ]
    if len(own) != 1:
        raise LookupError
    if new:
        return ExactText.of(content).encoded("".join(part for part in parts if part is not own[0]))
    text = ExactText.of(content).text
    newline = "\r\n" if "\r\n" in text else "\n"
    start = ("" if text.endswith("\n") else newline) + ("" if own[0].startswith("---") else f"---{newline}")
    return ExactText.of(content).encoded(text + start + own[0])
