"""Finds the changes between two renders. Changes to checksums are left out."""

from collections import Counter
from typing import Any

from ..diff.documents import OrderedLists, compare_docs
from ..kube.workloads import is_checksum
from ..model.changes import Change
from ..model.documents import TERRAFORM, Doc, Identity
from .terraform_changes import as_terraform_plans


def compare_renders(
    old: list[Doc], new: list[Doc], environment: str | None = None, ordered: OrderedLists | None = None
) -> list[Change]:
    if len(clusters := dict.fromkeys(doc.cluster for doc in (*old, *new))) > 1:
        sides = ([[doc for doc in side if doc.cluster == name] for side in (old, new)] for name in clusters)
        return [change for before, after in sides for change in compare_renders(before, after, environment, ordered)]
    # An Application's labels add to a Namespace's manifest. The two are compared separately, because neither is a later
    # version of the other.
    if layered := _with_manifest_and_labels(old) | _with_manifest_and_labels(new):
        labels = {doc for doc in (*old, *new) if doc.is_untracked and doc.identity in layered}
        parts = ([[doc for doc in side if (doc in labels) is part] for side in (old, new)] for part in (False, True))
        return [change for before, after in parts for change in compare_renders(before, after, environment, ordered)]
    # If a resource has several copies, the last one wins. So their order matters even if their contents stay the same.
    duplicates = {
        key for side in (old, new) for key, count in Counter(doc.identity for doc in side).items() if count > 1
    }
    shared = {doc for doc in set(old).intersection(new) if doc.identity not in duplicates}
    old, new = ([doc for doc in side if doc not in shared] for side in (old, new))
    changes = compare_docs(old, new, environment, ordered)
    return as_terraform_plans([change for change in changes if not _is_checksum(change)])


def _with_manifest_and_labels(docs: list[Doc]) -> set[Identity | None]:
    labelled = {doc.identity for doc in docs if doc.is_untracked}
    return {doc.identity for doc in docs if doc.identity in labelled and not doc.is_untracked} if labelled else set()


def _is_checksum(change: Change) -> bool:
    if change.doc.syntax == TERRAFORM:
        return False
    return is_checksum(("template", *change.path) if change.doc.kind == "Pod" else change.path)


def change_key(change: Change) -> tuple[Any, ...]:
    return change.doc.key, change.operation, change.path
