"""Handles a Namespace that an Application only labels, through `managedNamespaceMetadata`.

Argo CD does not track such a Namespace, and never deletes it. Argo CD adds the labels to those in the Namespace's
manifest.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ..model.changes import Change
from ..model.documents import Doc
from ..render.nodes import Node
from ..render.specs import merged, text_at
from ..values.data import map_at
from ..values.words import Word

if TYPE_CHECKING:
    from .build_diff import BuildDiff
    from .rendered_state import EnvironmentBuilds


def forget_unlabelled(builds: list["BuildDiff"]) -> None:
    """Removes a Namespace from the base's side if an Application stops labelling it. The cluster does not change."""
    old_parents: dict[Hashable, set[Hashable]] = defaultdict(set)
    new_parents: dict[Hashable, set[Hashable]] = defaultdict(set)
    of_manifest: dict[Hashable, set[Hashable]] = defaultdict(set)
    for build in builds:
        for doc in _namespaces(build.before):
            (old_parents if doc.is_untracked else of_manifest)[doc.key].add(_parent_of(build))
        for doc in _namespaces(build.after):
            new_parents[doc.key].add(_parent_of(build))

    def is_compared(doc: Doc, parent: Hashable) -> bool:
        afterwards, owners = new_parents[doc.key], of_manifest[doc.key]
        if owners and owners.isdisjoint(afterwards):
            return False  # the parent that drops the manifest prunes the Namespace, and these labels do not keep it
        has_successor = bool(afterwards - old_parents[doc.key] - owners)
        return parent in afterwards or has_successor

    for build in builds if old_parents else ():
        build.before = [doc for doc in build.before if not doc.is_untracked or is_compared(doc, _parent_of(build))]


def _parent_of(build: "BuildDiff") -> Hashable:
    parent = build.node.named_by
    return parent.key if parent else None


def _namespaces(docs: list[Doc]) -> list[Doc]:
    return [doc for doc in docs if doc.kind == "Namespace"]


def with_labels_merged(docs: list[Doc]) -> list[Doc]:
    """Merges each Namespace's manifest with the Application's labels, because the cluster has only one Namespace."""
    labelled = {doc.key for doc in docs if doc.is_untracked}
    if not labelled:
        return docs
    manifests = [doc for doc in docs if doc.key in labelled and not doc.is_untracked]
    found = [doc for doc in docs if doc not in manifests and not doc.is_untracked]
    for managed in (doc for doc in docs if doc.is_untracked):
        found += [_merged(manifest, managed) for manifest in manifests if manifest.key == managed.key] or [managed]
    return found


@lru_cache(maxsize=4096)
def _merged(manifest: Doc, managed: Doc) -> Doc:
    """Returns the merged Namespace. It is cached, because the rules compare documents by object identity."""
    return replace(manifest, body=merged(manifest.body, managed.body))


def merged_behind(changes: Iterable[Change], nodes: list[Node], builds: "EnvironmentBuilds") -> list[Doc]:
    """Returns both sides of each changed, merged Namespace. A change names one part, but invariants need the whole."""
    specs = (map_at(node.named_by.body, "spec") for node in nodes if node.named_by)
    labelling = (spec for spec in specs if "managedNamespaceMetadata" in map_at(spec, "syncPolicy"))
    labelled = {text_at(spec, "destination", "namespace") for spec in labelling}
    keys = {change.doc.key: change.doc.name for change in changes if change.doc.kind == "Namespace"}
    found = []
    for key, name in keys.items():
        for is_base in (True, False) if name in labelled else ():
            answer = builds.answer(((Word(name),), (Word("Namespace"),)), is_base)
            found += [doc for doc in answer.docs if doc.key == key]
    return found
