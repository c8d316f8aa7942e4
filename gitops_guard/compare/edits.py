"""Groups changes into edits, and takes some edits back."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..diff.documents import OrderedLists
from ..diff.files import FileEdit
from ..diff.revert import restoring_edits, reverted
from ..model.changes import Change, Edit
from ..model.documents import PLAIN, Doc
from ..read.editor import edited, written_anew
from ..read.field_edits import CannotEdit
from ..read.names import MANIFEST
from ..read.syntaxes import SYNTAXES
from ..repo.trees import EditedTree, Edits
from ..values.data import ABSENT


def edits_of(changes: list[Change], files: Mapping[str, FileEdit]) -> list[Edit]:
    opaque = {doc.file for change in changes for doc in change.docs if doc.syntax == PLAIN}
    groups: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        file = files.get(change.doc.file or "")
        comes_or_goes = file and change.operation in ("create", "delete") and not (file.before and file.after)
        if comes_or_goes or change.doc.file in opaque:
            groups[change.doc.file].append(change)
        elif change.item is not None:
            groups[change.doc, change.path[: change.item], change.new is ABSENT].append(change)
        else:
            groups[change].append(change)
    return [tuple(group) for group in groups.values()]


def files_of(edit: Edit) -> set[str]:
    return {doc.file for change in edit for doc in change.docs if doc.file}


def edits_by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    """Groups edits by the files that they touch. A file with no edits maps to an empty list."""
    by_file: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        for path in files_of(edit):
            by_file[path].append(edit)
    return by_file


def doc_without(changes: list[Change], ordered: OrderedLists | None) -> Doc | None:
    """Returns the document of these changes, with the changes taken back."""
    before, after = changes[0].before, changes[0].after
    if not before or not after:
        return before
    return replace(after, body=reverted(before.body, after.body, changes, ordered(before, after) if ordered else ()))


class TrialTrees:
    """Makes the trees for trials: the proposal with some of its edits taken back."""

    def __init__(
        self, tree: EditedTree, files: Mapping[str, FileEdit], edits: Iterable[Edit], ordered: OrderedLists | None
    ) -> None:
        self._tree, self._files, self._ordered = tree, files, ordered
        self._by_file = edits_by_file(edits)

    def rewritten(self, edits: Iterable[Edit]) -> set[str]:
        """Returns the files of these edits that have several edits. A trial rewrites them, so YAML loses its layout."""
        return {path for edit in edits for path in files_of(edit) if len(self._by_file[path]) > 1}

    def without(self, edits: Collection[Edit], rewritten: set[str]) -> EditedTree:
        tree, own = self._tree, {path for edit in edits for path in files_of(edit)}
        entries: Edits = {path: tree.base.entry(path) for path in own}
        for path in rewritten:
            changes = [change for edit in self._by_file[path] if edit in edits for change in edit]
            content = self._content(path, changes)
            is_there = content or (tree.entry(path) and tree.base.entry(path))
            entries[path] = tree.blobs.add(content) if is_there else None
        return EditedTree(tree.base, tree.edits | entries) if entries else tree

    def _content(self, path: str, changes: list[Change]) -> bytes:
        file = self._files[path]
        docs = [doc for doc in file.new if doc.syntax != PLAIN]
        syntax = next((doc.syntax for doc in (*docs, *file.old) if doc.syntax != PLAIN), MANIFEST)
        if SYNTAXES[syntax].has_aliases:
            # In the text, taking back an edit at an anchor would also take back the edits at its aliases.
            return written_anew(syntax, self._bodies(path, docs, changes))
        original, proposed = (version.plain.content if version else b"" for version in (file.before, file.after))
        try:
            return edited(syntax, proposed, restoring_edits(changes, path, proposed, self._ordered), original)
        except CannotEdit:
            # The edits then show no effect, so the rules judge them as they are written.
            return proposed

    def _bodies(self, path: str, docs: list[Doc], changes: list[Change]) -> list[Any]:
        bodies: dict[Doc, Any] = {doc: doc.body for doc in docs}
        by_doc: dict[Doc, list[Change]] = defaultdict(list)
        for change in changes:
            if change.operation == "change":
                by_doc[change.doc].append(change)
                continue
            if change.after:
                bodies.pop(change.after, None)
            if change.before and change.before.file == path:
                bodies[change.before] = change.before.body
        for doc in by_doc.keys() & bodies.keys():
            bodies[doc] = (doc_without(by_doc[doc], self._ordered) or doc).body
        return list(bodies.values())
