"""Finds Flux's entry points: the folder that each cluster syncs first."""

import posixpath
from collections.abc import Iterator
from typing import Any

from ..kube.controllers import is_kind
from ..model.documents import Doc
from ..render.flux.sources import BOOTSTRAPPED
from ..render.specs import text_at
from ..values.data import map_at
from .entry_points import Files, cluster_folder, folder_pattern, is_in, names_for
from .stages import stage_in
from .survey import Environments
from .writing import is_nameable, slug


def flux_environments(files: Files) -> tuple[Environments, str]:
    """Returns one environment for each cluster, and this repository's address if the files give it."""
    docs = files.mentioning("toolkit.fluxcd.io", "fluxcd.controlplane.io", "instance:")
    syncs = [sync for doc in docs for sync in _operator_syncs(doc)]
    kustomizations = [doc for doc in docs if is_kind(doc, "Kustomization")]
    named = [_in_repository(folder_pattern(text_at(sync, "path")), files) for sync in syncs]
    named += [_path(doc) for doc in kustomizations if doc.name == BOOTSTRAPPED and _has_path(doc)]
    folders = {
        folder
        for pattern in named
        for folder in files.folders_at(pattern)
        if folder == pattern or folder not in files.used
    }
    unnamed = _unnamed(files, kustomizations, folders)
    folders |= {folder for folder in unnamed if cluster_folder(folder)} or (set() if folders else unnamed)
    names = names_for(sorted(filter(is_nameable, folders)))
    addresses = [text_at(sync, "url") for sync in syncs] or list(_addresses(files, docs, kustomizations))
    return {name: [{"flux": folder or "."}] for folder, name in names.items()}, files.own_address(addresses)


def _operator_syncs(doc: Doc) -> Iterator[dict[str, object]]:
    """Yields the Flux Operator's `sync` settings, from a FluxInstance or the values of the chart that makes one."""
    values = map_at(doc.body, "spec", "values") if doc.identity else doc.body
    sync = map_at(doc.body, "spec", "sync") if doc.kind == "FluxInstance" else map_at(values, "instance", "sync")
    if text_at(sync, "path"):
        yield sync


def _in_repository(path: str, files: Files) -> str:
    """Returns a glob for the folder. An OCI artifact may be pushed from a subfolder, and then its paths start there."""
    return path if files.folders_at(path) else f"**/{path}"


def tenant_environments(files: Files, builds: list[tuple[str, dict[str, Any]]]) -> Environments:
    """Returns the environments of a tenant's repository, whose HelmReleases another repository's Kustomizations sync.

    `builds` are the tenant's overlays and charts. If no overlay includes the HelmReleases, the folder of each stage is
    used, or else the top-level folder.
    """
    releases = (doc for doc in files.mentioning("helm.toolkit.fluxcd.io") if is_kind(doc, "HelmRelease"))
    holders = {doc.file or "" for doc in releases if _names_a_source(doc)}
    overlays = [(name, build) for name, build in builds if "kustomize" in build]
    if any(files.roots.get(build["kustomize"].removeprefix("."), set()) & holders for _, build in overlays):
        return as_flux_sources(overlays)
    roots = [root for root, reached in files.roots.items() if reached & holders]
    loose = set(filter(None, map(posixpath.dirname, holders - files.listed)))
    folders = roots if len(roots) == 1 and not loose else sorted(set(map(_stage_or_top_folder, (*roots, *loose))))
    return as_flux_sources([(slug(stage_in(folder)) or "cluster", {"kustomize": folder or "."}) for folder in folders])


def as_flux_sources(overlays: list[tuple[str, dict[str, Any]]]) -> Environments:
    environments: Environments = {}
    for name, build in overlays:
        environments.setdefault(name, []).append({"flux": build["kustomize"]})
    return environments


def _names_a_source(release: Doc) -> bool:
    return bool(map_at(release.body, "spec", "chartRef") or map_at(release.body, "spec", "chart", "spec", "sourceRef"))


def _stage_or_top_folder(folder: str) -> str:
    steps = folder.split("/")
    return "/".join(steps[: steps.index(stage) + 1 if (stage := stage_in(folder)) else 1])


def _has_path(doc: Doc) -> bool:
    return bool(text_at(doc.body, "spec", "path"))


def _path(doc: Doc) -> str:
    return folder_pattern(text_at(doc.body, "spec", "path"))


def _unnamed(files: Files, kustomizations: list[Doc], known: set[str]) -> set[str]:
    """Returns the folders that hold Flux Kustomizations and that no other Kustomization deploys."""
    holders = {doc.file or "" for doc in kustomizations if _has_path(doc)}
    folders = {folder for folder, reached in files.roots.items() if reached & holders}
    folders |= {cluster_folder(posixpath.dirname(file)) or posixpath.dirname(file) for file in holders - files.listed}
    folders = {folder.removesuffix(f"/{BOOTSTRAPPED}") for folder in folders}
    # A Kustomization that points to its own folder only keeps itself up to date. That folder is still an entry point.
    deployed = known | {
        folder
        for doc in filter(_has_path, kustomizations)
        for folder in files.folders_at(_path(doc))
        if not is_in(doc.file or "", folder)
    }
    folders = {folder for folder in folders if not any(is_in(folder, other) or is_in(other, folder) for other in known)}
    folders = {folder for folder in folders if not any(is_in(folder, other) for other in deployed)}
    return {folder for folder in folders if not any(is_in(folder, other) for other in folders - {folder})}


def _addresses(files: Files, docs: list[Doc], kustomizations: list[Doc]) -> Iterator[str]:
    sources = [
        doc for doc in docs if is_kind(doc, "GitRepository", "OCIRepository") and text_at(doc.body, "spec", "url")
    ]
    bootstrapped = [doc for doc in sources if doc.name == BOOTSTRAPPED]
    references = [
        map_at(doc.body, "spec", "sourceRef") for doc in kustomizations if _path(doc) and files.folders_at(_path(doc))
    ]
    named = [
        doc
        for reference in references
        for doc in sources
        if (reference.get("kind"), reference.get("name")) == (doc.kind, doc.name)
    ]
    is_implied = any(reference.get("name") == BOOTSTRAPPED for reference in references)
    yield from (text_at(doc.body, "spec", "url") for doc in bootstrapped or ([] if is_implied else named))
    if is_implied and not bootstrapped:
        yield files.origin
