"""Finds, without rendering, the resources that are deleted when a kustomization stops listing them."""

import posixpath
from collections.abc import Iterable, Iterator

from ..diff.files import FileEdit
from ..kube.controllers import SKIP_MARKER
from ..model.changes import Change
from ..model.documents import Doc
from ..read.files import decode
from ..repo.trees import EditedTree, Tree
from ..values.data import ABSENT, leaves
from .file_state import ParseCache
from .tree_index import TreeIndex, is_kustomization


def implied_deletions(changes: list[Change], tree: EditedTree, parse_cache: ParseCache) -> Iterator[Change]:
    causes: dict[str, list[Change]] = {}
    for change in changes:
        if is_kustomization(change.doc.file or ""):
            causes.setdefault(change.doc.file or "", []).append(change)
    moves = {change.old: change for change in changes if change.operation == "move" and change.doc.identity}
    if not causes and not moves:
        return
    old, new = parse_cache.index(tree.base), parse_cache.index(tree)

    def resources(side: Tree, files: Iterable[str]) -> list[Doc]:
        side.load(files := sorted(files))
        return [doc for file in files for doc in parse_cache.docs(side, file) if doc.identity]

    # A kustomization is identified by its folder, because its file can have any of three names.
    folders = {posixpath.dirname(path) for path in causes}
    listed_anew = {file for folder in folders for file in new.reached([folder]) - old.reached([folder])}
    kept = {doc.identity for doc in resources(tree, listed_anew | new.reached(_synced_anew(changes)))}
    kept |= {change.doc.identity for change in changes if change.operation == "delete"}
    # A resource may also move from a listed file to an unlisted file.
    for kustomization in old.kustomizations if moves else ():
        if moved := [moves[file] for file in old.entries(kustomization) if file in moves]:
            causes.setdefault(kustomization, []).extend(moved)
    for kustomization, own in causes.items():
        folder = posixpath.dirname(kustomization)
        after = new.reached([folder])
        before = old.reached([folder]) or _left_out(folder, old, new)
        gone = resources(tree.base, (before - after) | (before & moves.keys())) if after else []
        still = {doc.identity for doc in resources(tree, after)} if gone else set()
        for doc in gone:
            if doc.identity not in kept and doc.identity not in still:
                kept.add(doc.identity)
                dropping = (
                    edit
                    for edit in own
                    if isinstance(edit.old, str) and doc.file in old.reached([old.resolve(kustomization, edit.old)])
                )
                source = moves.get(doc.file) or next(dropping, own[0])
                yield Change("delete", doc, None, environment=source.environment, source=source)


def _left_out(folder: str, old: TreeIndex, new: TreeIndex) -> set[str]:
    """Returns the manifests that a new kustomization in this folder leaves out.

    Flux and Argo CD deploy a whole folder until it gets a kustomization. After that they deploy only what is listed.
    """
    listed = {file for index in (old, new) for file in index.reached(index.kustomizations, with_patches=True)}
    return {
        path
        for path in old.tree.entries
        if posixpath.dirname(path) == folder and path not in listed and old.is_manifest(path)
    }


def _synced_anew(changes: list[Change]) -> Iterator[str]:
    """Yields the folders that the change makes a Flux Kustomization or an Argo CD Application point at."""
    for change in (
        change for change in changes if change.doc.kind in ("Kustomization", "Application") and change.after
    ):
        values = leaves(change.doc.body) if change.operation == "create" else [(change.path, change.new)]
        for path, value in values:
            if path[-1:] == ("path",) and value is not ABSENT:
                yield posixpath.normpath(str(value)).lstrip("/")


def skipped_by_argocd(files: Iterable[FileEdit], environment: str | None) -> Iterator[Change]:
    """Yields a deletion for each resource of a file that gains the comment that makes Argo CD skip the file."""
    for file in files:
        old, new = (any(SKIP_MARKER in decode(doc.content) for doc in docs[:1]) for docs in (file.old, file.new))
        if new and not old:
            yield from (Change("delete", doc, None, environment=environment) for doc in file.old if doc.identity)
