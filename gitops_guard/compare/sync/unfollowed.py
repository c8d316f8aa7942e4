"""Finds risky edits to a parent whose resources the guard does not see.

The guard can only say that they are at risk.
"""

from collections.abc import Iterator, Sequence

from ...kube.cascades import RELEASE_IDENTITY, cascades, content_of, reinstalls_for_chart_name, release_of
from ...kube.controllers import is_kind
from ...model.changes import Change
from ...model.sync import Fate, Outcome
from ...values.data import value_at
from ...values.fields import path_text
from .parents import Parents

_CHART = ("spec", "chart", "spec")


def of_unfollowed_parents(changes: Sequence[Change], parents: Parents) -> Iterator[Outcome]:
    created = {content_of(change.doc): change.doc for change in changes if change.operation == "create"}
    for change in changes:
        doc = change.doc
        if change.operation == "delete":
            successor = created.get(content_of(doc) or ("", ""))
            if successor and cascades(doc) and not parents.is_followed(doc):
                problem = f"deleting {doc.label} can delete its resources before {successor.label} takes them over"
                cure = "first, in a change of its own, suspend the old parent or remove its finalizer"
                yield Outcome(Fate.DELETED, change, problem, cure)
        elif change.before and _reinstalls(change) and not parents.is_followed(change.before):
            edit = f"another {path_text(change.path)} for {doc.label}"
            problem = f"{edit} uninstalls the release, its volumes included, and installs another"
            cure = "first annotate what must stay with helm.sh/resource-policy: keep"
            yield Outcome(Fate.DELETED, change, problem, cure)


def _reinstalls(change: Change) -> bool:
    if not is_kind(change.doc, "HelmRelease"):
        return False
    if change.path == (*_CHART, "chart"):
        # From any other source, that field is a folder and not the chart's name.
        is_name = value_at(change.doc.body, (*_CHART, "sourceRef", "kind")) == "HelmRepository"
        return is_name and reinstalls_for_chart_name(change.doc)
    return change.path in RELEASE_IDENTITY and len({str(release_of(doc)) for doc in change.docs}) > 1
