"""Finds the edits that clearly belong together, without running a full check."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from ...kube.workloads import AUTOSCALER_MAXIMUM, REPLICAS, SCALE_TARGET
from ...model.changes import Change
from ...model.comparisons import Comparison
from ...model.findings import Finding
from ...rules.advice.renames import renames_in, with_references
from ...values.data import ABSENT, value_at


class SameAim:
    """Groups edits that have one aim.

    These are: the two halves of a rename, an autoscaler and the `replicas` that it replaces, and a file and its entry
    in a kustomization.
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def companions_of(self, error: Finding) -> list[Change]:
        found = {change.spot: change for change in error.changes}
        pending = [change for change in error.changes if _comes_or_goes(change) or _comes_or_goes(change.written)]
        # Companions form chains: a renamed resource may be in a renamed file, which has an entry in a kustomization.
        while pending:
            for companion in self._groups.get(pending.pop().spot, ()):
                if companion.spot not in found:
                    found[companion.spot] = companion
                    pending.append(companion)
        return [change for change in found.values() if change not in error.changes]

    @cached_property
    def _groups(self) -> dict[Hashable, list[Change]]:
        groups: dict[Hashable, list[Change]] = defaultdict(list)
        for diff in self._comparison.diffs:
            renames = with_references(renames_in(diff.changes), diff.changes)
            for group in (*renames, *_autoscalers_with_replicas(diff.changes)):
                for change in filter(_comes_or_goes, group):
                    groups[change.spot] += group
        for group in _files_with_entries([edit.change for edit in self._comparison.edits]):
            for change in group:
                groups[change.spot] += group
        return groups


def _comes_or_goes(change: Change) -> bool:
    return ABSENT in (change.old, change.new)


def _autoscalers_with_replicas(changes: Sequence[Change]) -> Iterator[list[Change]]:
    replicas = (change for change in changes if change.path == REPLICAS and _comes_or_goes(change))
    by_workload = {(change.doc.namespace, change.doc.name): change for change in replicas}
    for change in changes if by_workload else ():
        if change.doc.kind in AUTOSCALER_MAXIMUM and change.operation in ("create", "delete"):
            target = change.doc.namespace, str(value_at(change.doc.body, (*SCALE_TARGET, "name")))
            yield [change, by_workload[target]] if target in by_workload else []


def _files_with_entries(edits: Sequence[Change]) -> Iterator[list[Change]]:
    """Yields each added or deleted file with the edit that names it. A build fails if it names a file that is gone."""
    by_file: dict[str, list[Change]] = defaultdict(list)
    for edit in edits:
        if edit.operation in ("create", "delete") and edit.doc.file:
            by_file[edit.doc.file].append(edit)
    for edit in edits if by_file else ():
        folder = posixpath.dirname(edit.doc.file or "")
        for name in (value for value in (edit.old, edit.new) if isinstance(value, str) and edit.path):
            if named := by_file.get(posixpath.normpath(posixpath.join(folder, name))):
                yield [edit, *named]
