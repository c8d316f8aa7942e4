"""Decides how the two versions of an edited file are compared: as documents, as a plain file, or not at all."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model.changes import Change
from ..model.documents import PLAIN, Doc
from ..model.unreadable import Unreadable
from ..read.files import Reading
from ..read.markers import Marker, image_markers
from ..read.names import MANIFEST, is_json, syntax_of
from ..values.data import fingerprint


class FileVersion(NamedTuple):
    plain: Doc  # the file as bytes
    reading: Reading


@dataclass(slots=True)
class FileEdit:
    whole: Change  # the whole edit, seen as a change to a plain file
    before: FileVersion | None
    after: FileVersion | None
    old: list[Doc] = field(default_factory=list)
    new: list[Doc] = field(default_factory=list)
    unreadable: Unreadable | None = None
    alters_markers: bool = False

    @property
    def good_docs(self) -> tuple[list[Doc], list[Doc]]:
        """Returns the documents that do parse in the old and new versions of a file, when both versions have errors."""
        old, new = (side.reading.good_docs if side else [] for side in (self.before, self.after))
        return (old, new) if new or not self.new or self.new[0].syntax == PLAIN else ([], [])


def file_edit(
    path: str, before: FileVersion | None, after: FileVersion | None, moved_from: FileVersion | None = None
) -> FileEdit:
    operation = "change" if before and after else "create" if after else "delete"
    edit = FileEdit(Change(operation, before.plain if before else None, after.plain if after else None), before, after)
    old, new = (side.reading.docs if side else [] for side in (before, after))
    earlier = before or moved_from
    if after and (unreadable := _new_fault(path, earlier.reading if earlier else Reading(), after)):
        edit.unreadable, edit.old = unreadable, old or (before.reading.good_docs if before else [])
        return edit
    as_plain = old is None or new is None
    is_broken = any(side and side.reading.error for side in (before, after))
    # Outside YAML and JSON files, if either version cannot be parsed, both are compared as plain files. The same
    # applies to JSON with comments.
    if not as_plain or (syntax_of(path) == MANIFEST and (is_broken or not is_json(path))):
        edit.old, edit.new = list(old or []), list(new or [])
    else:
        edit.old, edit.new = ([doc for doc in docs or [] if doc.identity] for docs in (old, new))
    if before and after and not as_plain:
        edit.alters_markers = _markers(before) != _markers(after)
    if as_plain or edit.alters_markers:
        edit.old += [before.plain] if before else []
        edit.new += [after.plain] if after else []
    return edit


def moved_as_they_were(edits: dict[str, FileEdit]) -> dict[str, FileEdit]:
    """Recomputes the edits of files that only moved, so that their existing errors do not count as new."""
    gone = {edit.before.plain.stamp: edit.before for edit in edits.values() if edit.before and not edit.after}
    return {
        path: file_edit(path, None, edit.after, gone.get(edit.after.plain.stamp))
        if edit.unreadable and edit.after and not edit.before
        else edit
        for path, edit in edits.items()
    }


def _new_fault(path: str, before: Reading, after: FileVersion) -> Unreadable | None:
    content = after.plain.content
    if (error := after.reading.error) and not before.error:
        return Unreadable(path, error.line, error.problem, error.cure, content=content)
    existing = Counter((ambiguity.problem, fingerprint(ambiguity.content)) for ambiguity in before.ambiguities)
    for ambiguity in after.reading.ambiguities:
        existing[key := (ambiguity.problem, fingerprint(ambiguity.content))] -= 1
        if existing[key] < 0:
            return Unreadable(path, ambiguity.line, ambiguity.problem, ambiguity.cure, content=content)
    return None


def moved_markers(changes: list[Change], files: Mapping[str, FileEdit]) -> list[Change]:
    """Returns a change to the destination file for each moved document whose `$imagepolicy` markers differ."""
    found = {}
    for change in changes:
        if change.operation != "move" or change.doc.syntax == PLAIN:
            continue
        old, new = (files[doc.file or ""] for doc in change.docs)
        markers = [
            {mark: count for mark, count in image_markers(doc.content, [doc]).items() if mark.path is not None}
            for doc in change.docs
        ]
        if markers[0] != markers[1] and old.before and new.after and not new.alters_markers:
            found[change.new] = Change("change", old.before.plain, new.after.plain, environment=change.environment)
    return list(found.values())


def _markers(side: FileVersion) -> Counter[Marker]:
    return image_markers(side.plain.content, side.reading.docs or [])
