"""Pairs deletions with creations to find renamed resources. Git does not record a rename."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ...kube.workloads import LONG_RUNNING
from ...model.changes import Change
from ...model.documents import Doc
from ...values.data import ABSENT, leaves, text_of

# A large change may have thousands of deletions and creations, and comparing every pair takes quadratic time.
_MOST_COMPARED = 2500
_NOT_CONTENT = ("apiVersion", "kind", "metadata")


class Rename(NamedTuple):
    deletion: Change
    creation: Change


def with_references(renames: Sequence[Rename], changes: Sequence[Change]) -> list[list[Change]]:
    """Returns, for each rename, its deletion, its creation, and the edits that replace the old name elsewhere."""
    by_step: dict[tuple[str, ...], list[Change]] = defaultdict(list)
    for change in changes if renames else ():
        if change.operation == "change" and isinstance(change.old, str) and isinstance(change.new, str):
            by_step[change.old, change.new].append(change)
    return [[*rename, *by_step[tuple(_name_of(half.doc) for half in rename)]] for rename in renames]


def _name_of(doc: Doc) -> str:
    return doc.name or posixpath.basename(doc.file or "")


def renames_in(changes: Sequence[Change]) -> list[Rename]:
    """Returns the likely renames among the changes.

    A wrong pair only makes an undo take back more, but a missed pair loses a resource. So a loose likeness is enough.
    """
    groups: dict[Hashable, tuple[list[Change], list[Change]]] = defaultdict(lambda: ([], []))
    for change in changes:
        if change.operation in ("delete", "create"):
            kind = "a workload" if change.doc.kind in LONG_RUNNING else change.doc.kind
            groups[kind][change.operation == "create"].append(change)
    return [rename for deletions, creations in groups.values() for rename in _paired(deletions, creations)]


def _paired(deletions: list[Change], creations: list[Change]) -> Iterator[Rename]:
    if len(deletions) * len(creations) > _MOST_COMPARED:
        # Both lists are in the order of their files, which a rename of many resources most often keeps.
        yield from map(Rename, deletions, creations)
        return
    contents = {change: _Content.of(change.doc) for change in (*deletions, *creations) if deletions and creations}
    likeness = {
        Rename(deletion, creation): _likeness(contents[deletion], contents[creation])
        for deletion in deletions
        for creation in creations
    }
    taken: set[Change] = set()
    for rename in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[rename] and taken.isdisjoint(rename):
            taken.update(rename)
            yield rename


class _Content(NamedTuple):
    doc: Doc
    fields: frozenset[Hashable]
    values: frozenset[Hashable]

    @classmethod
    def of(cls, doc: Doc) -> "_Content":
        """Summarises a document. Paths keep only map keys, since list items are often named after the resource."""
        found = [] if doc.body is ABSENT else leaves(doc.body)
        content = ((path, value) for path, value in found if path[:1] and path[0] not in _NOT_CONTENT)
        values = {(tuple(step for step in path if isinstance(step, str)), text_of(value)) for path, value in content}
        return cls(doc, frozenset(keys for keys, _ in values), frozenset(values))


def _likeness(old: _Content, new: _Content) -> float:
    """Returns a score for how alike two documents are. The score is 0 if they have too little in common."""
    has_same_name = _name_of(old.doc) == _name_of(new.doc)
    has_same_file = bool(old.doc.file) and old.doc.file == new.doc.file
    has_same_fields = 2 * len(old.fields & new.fields) >= min(len(old.fields), len(new.fields))
    if not (has_same_name or has_same_file or (old.doc.identity and has_same_fields) or old.values & new.values):
        return 0
    return 1 + has_same_name + has_same_file + len(old.values & new.values) / max(1, len(old.values | new.values))
