"""Helpers that the searches for Flux's and for Argo CD's entry points share."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..compare.tree_index import TreeIndex
from ..model.documents import Doc
from ..model.states import State
from ..values.addresses import plain_address, repository_key
from ..values.globs import is_literal, path_globs
from ..values.words import Word
from .tooling import is_sample
from .writing import is_nameable, slug

_VARIABLE = re.compile(r"\$\{[^}]*\}|\{\{.*?\}\}")
_CLUSTERS = re.compile(r"(?:^|/)clusters?/([^/]+)")
_GENERIC_FOLDERS = {"flux", "flux-system", "kubernetes", "k8s", "clusters", "overlays", "argocd", "bootstrap", "config"}


@dataclass(eq=False)
class Files:
    """The files of the work tree, not rendered."""

    paths: Sequence[str]
    written: State
    index: TreeIndex
    origin: str  # the address of the remote `origin`, if there is one

    def mentioning(self, *words: str) -> list[Doc]:
        docs = self.written.candidates(None, (tuple(map(Word, words)),))
        return [doc for doc in docs if doc.file and not is_sample(doc.file) and is_nameable(doc.file)]

    @cached_property
    def folders(self) -> set[str]:
        found = {""}
        for path in self.paths:
            while (path := posixpath.dirname(path)) not in found:
                found.add(path)
        return found

    def folders_at(self, pattern: str) -> list[str]:
        if is_literal(pattern):
            return [pattern] if pattern in self.folders else []
        return sorted(filter(path_globs([pattern]).matches, self.folders))

    @cached_property
    def used(self) -> set[str]:
        """The files and folders that some kustomization has as an entry."""
        return {entry for kustomization in self.index.kustomizations for entry in self.index.entries(kustomization)}

    @cached_property
    def roots(self) -> dict[str, set[str]]:
        """Maps each folder whose kustomization no other one uses to the files that it takes resources from."""
        index = self.index
        folders = [posixpath.dirname(path) for path in index.kustomizations if not is_sample(path)]
        return {
            folder: index.reached([folder]) for folder in folders if folder not in self.used and is_nameable(folder)
        }

    @cached_property
    def listed(self) -> set[str]:
        """The files that some kustomization names."""
        return self.index.reached(self.index.kustomizations, with_patches=True)

    def own_address(self, addresses: Iterable[str]) -> str:
        """Picks this repository's address from the candidates: `origin` if it is there, or else the most common one.

        The result holds no password.
        """
        known = [address for address in addresses if is_address(address)]
        counts = Counter(map(repository_key, known))
        origin = repository_key(self.origin)
        key = origin if origin in counts else max(counts, key=lambda candidate: counts[candidate], default="")
        return next((plain_address(address) for address in known if repository_key(address) == key), "")


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.:/@~+%-]+", text)) and "/" in text and is_nameable(plain_address(text))


def folder_pattern(path: str) -> str:
    """Turns the `path` of a Flux or Argo CD object into a glob, with `*` for each variable."""
    return posixpath.normpath("/" + _VARIABLE.sub("*", path)).lstrip("/")


def is_in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def cluster_folder(path: str) -> str:
    """Returns the path up to and including `clusters/NAME`, or "" if it is not in such a folder."""
    match = _CLUSTERS.search(path)
    return path[: match.end()] if match else ""


def names_for(folders: Sequence[str]) -> dict[str, str]:
    """Returns a short name for each folder, made of the parts of its path that the folders do not all share."""
    steps = [folder.split("/") for folder in folders]
    shared = set.intersection(*map(set, steps)) if len(steps) > 1 else set()
    names: dict[str, str] = {}
    for folder, own in zip(folders, steps, strict=True):
        distinctive = [step for step in own if step not in shared and step not in _GENERIC_FOLDERS]
        name = slug("-".join(distinctive if len(folders) > 1 else distinctive[-1:])) or "cluster"
        names[folder] = f"{name}-{len(names) + 1}" if name in names.values() else name
    return names
