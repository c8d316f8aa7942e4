"""Kubernetes deletes all that a Namespace holds along with it, so forbids see those deletions too."""

from collections.abc import Iterable

from ..model.changes import Change
from ..model.documents import Doc
from ..model.states import State
from ..values.words import either, word_in


def deleted_with_namespaces(changes: Iterable[Change], after: State) -> list[Change]:
    deletions = []
    for change in changes:
        if change.operation != "delete" or not _is_namespace(change.doc):
            continue
        name, cause = change.doc.name, change.source or change
        if any(map(_is_namespace, after.named("Namespace", name))):
            continue
        for doc in after.candidates(None, either([word_in(name)])):
            if doc.namespace == name and not doc.is_cluster_scoped and doc.cluster == change.doc.cluster:
                deletions.append(Change("delete", doc, None, environment=after.environment, source=cause))
    return deletions


def _is_namespace(doc: Doc) -> bool:
    return doc.identity is not None and doc.identity[:2] == ("", "Namespace")
