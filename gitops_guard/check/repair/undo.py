"""Takes back the edits that errors point at, and leaves the other edits of the same files."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...diff.leaves import differences
from ...diff.revert import restoring_edits
from ...model.changes import Change
from ...model.documents import Doc
from ...model.findings import Finding
from ...read.editor import edited
from ...read.exact_text import ExactText
from ...read.field_edits import CannotEdit
from ...read.files import read_file
from ...read.spans import text_of_file
from ...read.syntaxes import SYNTAXES
from ...repo.trees import EditedTree, Edits
from ...values.data import ABSENT, Path

_COMMENT = re.compile(r"(?:^|\s)(#.*)")


def taken_back(tree: EditedTree, errors: Iterable[Finding], more: Iterable[Change] = ()) -> EditedTree:
    """Returns the tree with these edits undone. If a file's edits cannot be separated, the whole file is reverted."""
    changes = list(more)
    entries: Edits = {}
    for error in errors:
        changes += error.changes
        if not error.change and error.kind in ("unreadable", "policy") and error.source:
            entries[error.source.file] = tree.base.entry(error.source.file)
    by_file: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        # The values of a resource that is switched off again would stay behind with no effect.
        for edit in (change.written, *(change.value_sources or {}).values()):
            for file in {doc.file for doc in edit.docs if doc.file}:
                by_file[file].append(edit)
    for file in by_file.keys() - entries.keys():
        entry, content = tree.entry(file), _without(tree, file, by_file[file])
        entries[file] = tree.blobs.add(content, entry.mode) if entry and content else tree.base.entry(file)
    return EditedTree(tree.base, tree.edits | entries)


def _without(tree: EditedTree, file: str, changes: list[Change]) -> bytes | None:
    """Returns the file's content without these changes.

    Returns None if the whole file must be reverted, or if none of the author's work would be left in it.
    """
    old_entry, new_entry = tree.base.entry(file), tree.entry(file)
    if not new_entry or not new_entry.is_file or (old_entry and not old_entry.is_file):
        return None
    if any(change.doc.syntax not in SYNTAXES for change in changes):
        return None
    syntax = changes[0].doc.syntax
    base, proposed = tree.base.read(file) if old_entry else b"", tree.read(file)
    old_docs, new_docs = _docs(file, syntax, base), _docs(file, syntax, proposed)
    try:
        edits = restoring_edits(_as_written(changes, old_docs, new_docs), file, proposed)
        content = edited(syntax, proposed, edits, base)
    except CannotEdit:
        return None
    # Rewriting a value turns each invalid byte in it into U+FFFD, which would corrupt the file.
    if _replacement_characters(content) > _replacement_characters(base) + _replacement_characters(proposed):
        return None
    left = _values(_docs(file, syntax, content))
    has_other_values = left != _values(old_docs)
    return content if left and (has_other_values or _comments(content) - _comments(base)) else None


def _as_written(changes: list[Change], old_docs: list[Doc], new_docs: list[Doc]) -> list[Change]:
    """Returns the differences between the two versions of one file that contain these changes."""
    by_key: dict[tuple[object, ...], list[Change]] = defaultdict(list)
    for change in changes:
        by_key[change.doc.key].append(change)
    olds, news = ({doc.key: doc for doc in reversed(docs)} for docs in (old_docs, new_docs))
    written = []
    for key, own in by_key.items():
        old, new = olds.get(key), news.get(key)
        comes_or_goes = any(change.operation != "change" or not change.before for change in own)
        if old and new:
            written += _changes_at({change.path for change in own}, old, new)
        elif comes_or_goes and new:
            written.append(Change("create", None, new))
        elif comes_or_goes and old:
            # The item of a List would come back outside of its List.
            if len(old.address) > 1:
                raise CannotEdit
            written.append(Change("delete", old, None))
    return written


def _changes_at(paths: set[Path], old: Doc, new: Doc) -> list[Change]:
    """Returns the differences at these paths.

    A list item is added or removed whole, so its other fields are included.
    """
    found = [Change("change", old, new, **difference._asdict()) for difference in differences(old.body, new.body)]
    at_or_above = {path[:length] for path in paths for length in range(len(path) + 1)}
    blocks = {_block(change) for change in found if change.path in at_or_above}
    return [change for change in found if _block(change) in blocks]


def _block(change: Change) -> tuple[Path, bool]:
    return change.path[: change.item], change.new is ABSENT


def _docs(file: str, syntax: str, content: bytes) -> list[Doc]:
    docs = read_file(file, content, syntax).docs if content else None
    return docs or []


def _values(docs: list[Doc]) -> list[tuple[str, object]]:
    """Returns the documents' contents in sorted order, because a restored resource is put at the end of its file."""
    return sorted(((str(doc.identity), doc.body) for doc in docs), key=lambda pair: pair[0])


def _comments(content: bytes) -> set[str]:
    return set(_COMMENT.findall(text_of_file(content)))


def _replacement_characters(content: bytes) -> int:
    return ExactText.of(content).text.count("\ufffd")
