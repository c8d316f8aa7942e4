"""Finds what a tree's kustomizations list and where its links lead, without rendering anything."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

from ..model.documents import Doc
from ..read.files import read_file
from ..read.kustomization import NAMES, as_list, folded, is_inline, secret_files, texts
from ..read.names import MANIFEST, syntax_of
from ..repo.trees import LINK, EditedTree, Tree

_ENTRIES = ("resources", "bases", "components")


def is_kustomization(path: str) -> bool:
    return path.endswith(NAMES) and posixpath.basename(path) in NAMES


def link_target(tree: Tree, path: str) -> str | None:
    """Returns the path with its links resolved, or None if it leads out of the repository."""
    from ..render.inputs import InputFinder, Layout

    return InputFinder(Layout(tree)).resolve("", path, None)


class TreeIndex:
    def __init__(self, tree: Tree, base: "TreeIndex | None", read: Callable[[Tree, str], list[Doc]]) -> None:
        """`read` parses any file as a manifest. The index of an edited tree starts from the index of its `base`."""
        self.tree, self._read = tree, read
        own = tree.edits if base and isinstance(tree, EditedTree) else tree.entries
        found = [path for path, entry in own.items() if entry and (entry.mode == LINK or path.endswith(NAMES))]
        self._paths: list[str] = found + [path for path in (base._paths if base else ()) if path not in own]
        self.searches: dict[Hashable, list[str]] = {}  # the cached results of the word search in this tree
        self.kustomizations = sorted(filter(is_kustomization, self._paths))

    @cached_property
    def links(self) -> dict[str, str]:
        """The target of each link that stays inside the repository."""
        links = [path for path in self._paths if (entry := self.tree.entry(path)) and entry.mode == LINK]
        self.tree.load(links)
        return {link: target for link in links if (target := link_target(self.tree, link)) is not None}

    def resolve(self, kustomization: str, written: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(kustomization), written))
        return (link_target(self.tree, path) if self.links else None) or ("" if path == "." else path)

    @cached_property
    def _links_by_target(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for link, target in self.links.items():
            found.setdefault(target, []).append(link)
        return found

    def aliases(self, path: str) -> list[str]:
        """Returns the other paths that links give to a manifest."""
        if not self.links or not self.is_manifest(path):
            return []
        parts = path.split("/")
        return [
            "/".join((link, *parts[length:]))
            for length in range(len(parts) + 1)
            for link in self._links_by_target.get("/".join(parts[:length]), ())
        ]

    def is_manifest(self, path: str) -> bool:
        return syntax_of(path) == MANIFEST or path in self.odd_manifests

    @cached_property
    def odd_manifests(self) -> frozenset[str]:
        """The files that are used as manifests although their names do not end like a manifest's."""
        listed = [path for kustomization in self.kustomizations for path in self.entries(kustomization)]
        listed += [target for link, target in self.links.items() if syntax_of(link) == MANIFEST]
        odd = (path for path in listed if syntax_of(path) != MANIFEST)
        return frozenset(path for path in odd if (entry := self.tree.entry(path)) and entry.is_file)

    @cached_property
    def _bodies(self) -> dict[str, list[dict[str, Any]]]:
        files = {path: self.links.get(path, path) for path in self.kustomizations}
        self.tree.load(files.values())
        return {path: [folded(doc.body) for doc in self._read(self.tree, file)] for path, file in files.items()}

    def entries(self, kustomization: str) -> list[str]:
        """Returns the files and folders that a kustomization takes resources from."""
        bodies = self._bodies.get(kustomization, ())
        return [
            self.resolve(kustomization, entry) for body in bodies for key in _ENTRIES for entry in texts(body.get(key))
        ]

    def _patches(self, kustomization: str) -> Iterator[str]:
        for body in self._bodies.get(kustomization, ()):
            paths = [folded(patch).get("path") for patch in as_list(body.get("patches"))]
            for written in texts([*paths, *as_list(body.get("patchesstrategicmerge"))]):
                yield self.resolve(kustomization, written)

    def reached(self, paths: Iterable[str], with_patches: bool = False) -> set[str]:
        """Returns the files that these files and folders lead to through kustomizations, at any depth."""
        found, pending = set[str](), list(paths)
        while pending:
            if (path := pending.pop()) in found:
                continue
            if not self.tree.entry(path):
                pending += [file for name in NAMES if (file := posixpath.join(path, name)) in self._bodies]
                continue
            found.add(path)
            pending += [*self.entries(path), *(self._patches(path) if with_patches else ())]
        return found

    @cached_property
    def secret_files(self) -> set[str]:
        """The files that become values of Secrets."""
        return {
            self.resolve(kustomization, written)
            for kustomization, bodies in self._bodies.items()
            for body in bodies
            for holder in (body, {"secretgenerator": list(self._secret_plugins(kustomization, body))})
            for written in secret_files(holder)
        }

    def _secret_plugins(self, kustomization: str, body: dict[str, Any]) -> Iterator[Any]:
        for written in texts(body.get("generators")):
            if is_inline(written):
                docs = read_file("inline.yaml", written.encode(errors="replace")).docs or []
            else:
                files = self.reached([self.resolve(kustomization, written)])
                docs = [doc for file in sorted(files) for doc in self._read(self.tree, file)]
            yield from (doc.body for doc in docs if "secret" in str(folded(doc.body).get("kind")).lower())
