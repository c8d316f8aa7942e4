"""Handles the first folder that a cluster syncs, which often contains the Kustomization that syncs it.

In that case the first build keeps only that Kustomization and its source. The other resources come from the
Kustomization's own build.
"""

from dataclasses import dataclass

from ...kube.controllers import is_kind
from ...model.documents import Doc, Identity
from ...policy.rules import Flux
from ...read.files import read_manifests
from ...values.data import fingerprint, map_at
from ..applied import Applied
from ..inputs import BuildInputs, Stop
from ..plans import Finish
from ..processes import Failed
from ..specs import data_of, inside, pairs_at, text_at
from .envsubst import substituted
from .sources import is_this_repository
from .start import BOOTSTRAPPED
from .stops import build_stops
from .substitution import PostBuild


@dataclass(frozen=True, kw_only=True)
class FirstBuild(Applied):
    source: Flux  # its path is relative to the root of the artifact
    addresses: tuple[str, ...]

    def docs(self, docs: list[Doc]) -> list[Doc]:
        docs = super().docs(docs)
        return self._sync_objects(docs) or docs

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        """Returns the problems that would stop Flux.

        If the folder has its own Kustomization, that build reports them. Otherwise git shows none of its settings, so
        only the problems that depend on no setting are returned.
        """
        return [] if self._sync_objects(docs) else build_stops(inputs)

    def _sync_objects(self, docs: list[Doc]) -> list[Doc]:
        """Returns the source and the Kustomization that sync this folder, or an empty list if there is no such
        Kustomization.
        """
        for doc in docs:
            if is_kind(doc, "Kustomization") and names_first_folder(doc, self.source, docs):
                reference = map_at(doc.body, "spec", "sourceRef")
                named = (text_at(reference, "kind"), text_at(reference, "name"))
                namespace = text_at(reference, "namespace") or doc.namespace
                sources = [
                    other for other in docs if (other.kind, other.name) == named and other.namespace in (namespace, "")
                ]
                is_from_this_repository = (
                    is_this_repository(sources[0], docs, self.addresses)
                    if sources
                    else named == ("GitRepository", BOOTSTRAPPED)
                )
                if is_from_this_repository:
                    return [*sources[:1], doc]
        return []


def names_first_folder(doc: Doc, source: Flux, beside: list[Doc]) -> bool:
    """Returns whether a Kustomization's `path`, with its variables substituted, is the cluster's first folder."""
    path = text_at(doc.body, "spec", "path")
    try:
        if "${" in path:
            variables = dict(source.variables)
            for other in beside:
                variables |= data_of(other) if is_kind(other, "ConfigMap") and other.namespace == doc.namespace else {}
            path = substituted(path, (variables | pairs_at(doc.body, "spec", "postBuild", "substitute")).get)
        return inside("", path) == source.path
    except Failed:
        return False


@dataclass(frozen=True)
class Rest(Finish):
    """Finishes the build of the Kustomization that syncs the first folder.

    The objects that the first build kept are left out, unless this build gives them a different `spec`.
    """

    post_build: PostBuild
    kept: tuple[tuple[Identity | None, bytes], ...]
    made: tuple[Identity | None, ...] = ()  # made by a FluxInstance; Flux applies no copy of these from git

    def text(self, text: bytes) -> bytes:
        return self.post_build.text(text)

    def marked_text(self, text: bytes) -> bytes | None:
        return self.post_build.marked_text(text)

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        return self.post_build.stops(texts, docs, inputs)

    def spelled(self, text: str) -> str:
        return self.post_build.spelled(text)

    def docs(self, docs: list[Doc]) -> list[Doc]:
        kept = {
            (identity, _spec(doc)) for identity, text in self.kept for doc in read_manifests(self.text(text)).docs or ()
        }
        identities = {identity for identity, _ in kept}
        docs = [doc for doc in docs if doc.identity not in self.made]
        return self.post_build.docs(
            [doc for doc in docs if doc.identity not in identities or (doc.identity, _spec(doc)) not in kept]
        )


def _spec(doc: Doc) -> str:
    return fingerprint(map_at(doc.body, "spec"))
