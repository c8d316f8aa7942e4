"""The folders that Flux clusters sync first."""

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
    """One for each cluster, and this repository's address if the tree tells it."""
    docs = files.mentioning("toolkit.fluxcd.io", "fluxcd.controlplane.io", "instance:")
    syncs = [sync for doc in docs for sync in _operator_syncs(doc)]
    kustomizations = [doc for doc in docs if is_kind(doc, "Kustomization")]
    named = [_in_repository(folder_pattern(text_at(sync, "path")), files) for sync in syncs]
    named += [_path(doc) for doc in kustomizations if doc.name == BOOTSTRAPPED and _has_path(doc)]
    used = {entry for each in files.index.kustomizations for entry in files.index.entries(each)}
    folders = {each for pattern in named for each in files.folders_at(pattern) if each == pattern or each not in used}
    unnamed = _unnamed(files, kustomizations, folders)
    folders |= {each for each in unnamed if cluster_folder(each)} or (set() if folders else unnamed)
    names = names_for(sorted(filter(is_nameable, folders)))
    addresses = [text_at(sync, "url") for sync in syncs] or list(_addresses(files, docs, kustomizations))
    return {name: [{"flux": folder or "."}] for folder, name in names.items()}, files.own_address(addresses)


def _operator_syncs(doc: Doc) -> Iterator[dict[str, object]]:
    """The Flux Operator is told where to start in a FluxInstance, or in the values of the chart that makes one."""
    values = map_at(doc.body, "spec", "values") if doc.identity else doc.body
    sync = map_at(doc.body, "spec", "sync") if doc.kind == "FluxInstance" else map_at(values, "instance", "sync")
    if text_at(sync, "path"):
        yield sync


def _in_repository(path: str, files: Files) -> str:
    """An artifact may be pushed from a subfolder, and then its paths start there."""
    return path if files.folders_at(path) else f"**/{path}"


def tenant_environments(files: Files, builds: list[tuple[str, dict[str, Any]]]) -> Environments:
    """A tenant's repository has HelmReleases, and the Kustomizations that sync them stand in the fleet's.

    `builds` are its overlays and charts. With no overlay for them, each stage's folder or top folder is taken.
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
    """The folders with Kustomizations that no Kustomization deploys."""
    holders = {doc.file or "" for doc in kustomizations if _has_path(doc)}
    folders = {folder for folder, reached in files.roots.items() if reached & holders}
    folders |= {cluster_folder(posixpath.dirname(each)) or posixpath.dirname(each) for each in holders - files.listed}
    folders = {each.removesuffix(f"/{BOOTSTRAPPED}") for each in folders}
    # One that names the folder that it lies in keeps itself up to date, and is still where the cluster starts.
    deployed = known | {
        folder
        for doc in filter(_has_path, kustomizations)
        for folder in files.folders_at(_path(doc))
        if not is_in(doc.file or "", folder)
    }
    folders = {each for each in folders if not any(is_in(each, other) or is_in(other, each) for other in known)}
    folders = {each for each in folders if not any(is_in(each, other) for other in deployed)}
    return {each for each in folders if not any(is_in(each, other) for other in folders - {each})}


def _addresses(files: Files, docs: list[Doc], kustomizations: list[Doc]) -> Iterator[str]:
    sources = [
        doc for doc in docs if is_kind(doc, "GitRepository", "OCIRepository") and text_at(doc.body, "spec", "url")
    ]
    bootstrapped = [doc for doc in sources if doc.name == BOOTSTRAPPED]
    references = [
        map_at(doc.body, "spec", "sourceRef") for doc in kustomizations if _path(doc) and files.folders_at(_path(doc))
    ]
    named = [
        doc for each in references for doc in sources if (each.get("kind"), each.get("name")) == (doc.kind, doc.name)
    ]
    is_implied = any(each.get("name") == BOOTSTRAPPED for each in references)
    yield from (text_at(doc.body, "spec", "url") for doc in bootstrapped or ([] if is_implied else named))
    if is_implied and not bootstrapped:
        yield files.origin
