"""Resolves a `sourceRef` to the files behind it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from ...kube.controllers import GROUPS, is_kind, source_address
from ...model.documents import Doc, Place
from ...values.addresses import repository_key
from ...values.data import list_at, map_at
from ..controller import View
from ..inputs import Layout, Remote
from ..other_repositories import checked_out
from ..plans import Artifact, Blind, Revision
from ..processes import Failed
from ..specs import inside, is_set, known, text_at, texts_at
from .artifact_generator import generated_artifact
from .copies import Copies
from .ignore import without_ignored
from .start import BOOTSTRAPPED as BOOTSTRAPPED
from .start import Start, start_of

COMMIT_THE_OBJECT = "commit that object to this repository"
# Flux does not ask a repository for its default branch.
_BRANCH_WITHOUT_REF = "master"
_MOST_NESTED = 10


def source_of(view: View, reference: Any, namespace: str) -> Doc:
    """Returns the source object that a reference names. Raises Blind."""
    kind, name = text_at(reference, "kind"), known(text_at(reference, "name"), "the name of its source")
    found = view.find(kind, text_at(reference, "namespace") or namespace, name) if kind in GROUPS else None
    if not found:
        raise Blind(f"its source, {kind}/{name}, is not in the environment", COMMIT_THE_OBJECT)
    return found


def artifact_of(view: View, reference: Any, owner: Doc, depth: int = 0) -> Artifact:
    """Returns the files of the source that a reference names. Raises Blind, Pending or Failed."""
    kind, name = text_at(reference, "kind"), text_at(reference, "name")
    namespace = text_at(reference, "namespace") or owner.namespace
    if depth > _MOST_NESTED:
        raise Failed(f"{kind}/{name} is made from itself", "do not let a source include itself")
    if kind == "ExternalArtifact":
        return generated_artifact(view, namespace, name, lambda inner, doc: artifact_of(view, inner, doc, depth + 1))
    if (kind, name) == ("GitRepository", BOOTSTRAPPED) and not view.copies(kind, namespace, name):
        own = Artifact(view.layout, revision=Revision("", Place(owner)))
        return without_ignored(first_repository(view) if view.git else own, "", ())
    source = source_of(view, reference, owner.namespace)
    spec = map_at(source.body, "spec")
    folders = tuple(folder + "/" for path in texts_at(spec, "sparseCheckout") if (folder := inside("", path)))
    artifact = _with_included(_checked_out(view, source), view, source, depth)
    return without_ignored(artifact, text_at(spec, "ignore"), folders)


def first_repository(view: View) -> Artifact:
    """Returns the repository that the cluster syncs first. Raises Blind, Pending or Failed."""
    return checked_out(view.git, view) if view.git else Artifact(view.layout)


def own_addresses(view: View) -> tuple[str, ...]:
    """Returns the addresses that the policy gives for the repository which the cluster syncs first."""
    return (repository_key(view.git.url),) if view.git else view.environment.repository


def start_in(view: View) -> Start:
    """Returns how the cluster starts to sync. Raises Blind, Pending or Failed."""
    return start_of(first_repository(view).layout, view.first_folder, own_addresses(view))


def below_root(repository: Artifact, root: str) -> Artifact:
    """Returns only the files below `root`, because an artifact that was pushed from a subfolder holds nothing else."""
    if not root:
        return repository
    layout = repository.layout

    def cut_to_root() -> tuple[Layout, Callable[[str], str | None]]:
        entries = {path[len(root) + 1 :]: layout.tree.entries[path] for path in layout.below(root)}
        return layout.with_only(entries), lambda path: repository.own_path(f"{root}/{path}")

    files, in_repository = layout.once_per_tree(("below root", root), cut_to_root)
    return replace(repository, layout=files, in_repository=in_repository)


def is_this_repository(source: Doc, named_like_bootstrap: Iterable[Doc], addresses: tuple[str, ...]) -> bool:
    """Returns whether a source has one of `addresses`, or the address of the GitRepository from `flux bootstrap`.

    That GitRepository is named flux-system. If several have that name, the one in the flux-system namespace counts.
    """
    named = [doc for doc in named_like_bootstrap if is_kind(doc, "GitRepository") and doc.name == BOOTSTRAPPED]
    own = [doc for doc in named if doc.namespace == BOOTSTRAPPED] or named
    return _key(source) in (*addresses, *map(_key, own))


def _key(source: Doc) -> str:
    return repository_key(source_address(source))


def _is_first_source(source: Doc, start: Start, view: View) -> bool:
    """Returns whether a source has the address of the cluster's first source, if that is made by a FluxInstance or is
    rooted in a subfolder.
    """
    if not start.instance and not start.root:
        return False
    firsts = view.copies(source.kind, start.namespace, start.name)
    return any(_key(first) == _key(source) and not first.cluster for first in firsts)


def _checked_out(view: View, source: Doc) -> Artifact:
    url, ref = source_address(source), map_at(source.body, "spec", "ref")
    key = next((key for key in ("commit", "digest", "name", "semver", "tag", "branch") if text_at(ref, key)), "branch")
    revision = text_at(ref, key)
    addresses = (*view.environment.repository, *own_addresses(view))
    start = start_in(view)
    is_first = _is_first_source(source, start, view)
    if url and (is_first or is_this_repository(source, view.copies("GitRepository", "", BOOTSTRAPPED), addresses)):
        root = start.root if is_first else ""
        if view.git and _key(source) not in view.environment.repository:
            return below_root(first_repository(view), root)
        is_branch = key in ("name", "branch")
        name = revision.removeprefix("refs/heads/") if is_branch else f"{key} {revision}"
        name = name or (_BRANCH_WITHOUT_REF if source.kind == "GitRepository" else "")
        # The policy does not list this address, so a change of address must count as a change of revision.
        name = name if _key(source) in view.environment.repository else f"{_key(source)} {name}"
        name = f"{name} from {root}" if root else name
        return below_root(Artifact(view.layout, revision=Revision(name, Place(source, ("spec",)))), root)
    if source.kind == "OCIRepository":
        from ..remote.charts import artifact_in_registry

        return artifact_in_registry(registry_artifact(source), view)
    if source.kind != "GitRepository":
        cure = "if it holds this repository's files as they are, list its address under `repository`"
        raise Blind(f"its files come from {source.label}, and the guard fetches no bucket", cure)
    from ..remote.git import other_repository

    revision = {"tag": "refs/tags/", "branch": "refs/heads/"}.get(key, "") + (revision or _BRANCH_WITHOUT_REF)
    return other_repository(view, known(url, "its address"), known(revision, "its revision"), key == "semver")


def registry_artifact(source: Doc) -> Remote:
    """Returns the artifact that an OCIRepository names.

    A digest wins over a range, and a range over a tag. Raises Blind.
    """
    spec = map_at(source.body, "spec")
    address, _, name = known(text_at(spec, "url"), "its address").rstrip("/").rpartition("/")
    key = next((key for key in ("digest", "semver") if text_at(spec, "ref", key)), "tag")
    if key == "semver" and text_at(spec, "ref", "semverFilter"):
        raise Blind(f"{source.label} picks its version with a `semverFilter`", "pin a tag or a digest")
    # Renovate pins a tag by writing the digest after it.
    version = text_at(spec, "ref", key).rpartition("@")[2] or "latest"
    return Remote(
        "chart",
        address,
        None,
        name=name,
        version=version,
        is_plain_http=is_set(spec, "insecure"),
        is_by_flux=True,
        is_range=key == "semver",
        media_type=text_at(spec, "layerSelector", "mediaType"),
    )


def _with_included(artifact: Artifact, view: View, source: Doc, depth: int) -> Artifact:
    included = list_at(source.body, "spec", "include")
    if not included:
        return artifact
    copies = Copies(view.layout)
    copies.add_folder(artifact, "", "")
    for entry in included:
        name = text_at(entry, "repository", "name")
        other = artifact_of(view, {"kind": "GitRepository", "name": name}, source, depth + 1)
        copies.add_folder(other, inside("", text_at(entry, "fromPath")), inside("", text_at(entry, "toPath") or name))
    return copies.artifact()
