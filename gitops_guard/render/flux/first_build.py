"""The folder that a cluster syncs first often holds the very Kustomization that syncs it.

The first build then keeps only that Kustomization and its source. The rest comes from that Kustomization's own build.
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
    source: Flux  # with its path from the root of the artifact
    addresses: tuple[str, ...]

    def docs(self, docs: list[Doc]) -> list[Doc]:
        docs = super().docs(docs)
        return self._sync_objects(docs) or docs

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        """The folder's own Kustomization tells its stops. Without one, git shows no setting that others depend on."""
        return [] if self._sync_objects(docs) else build_stops(inputs)

    def _sync_objects(self, docs: list[Doc]) -> list[Doc]:
        """The Kustomization that syncs this very folder, after its source. Empty if there is none."""
        for doc in docs:
            if is_kind(doc, "Kustomization") and names_first_folder(doc, self.source, docs):
                reference = map_at(doc.body, "spec", "sourceRef")
                named = (text_at(reference, "kind"), text_at(reference, "name"))
                namespace = text_at(reference, "namespace") or doc.namespace
                own = [each for each in docs if (each.kind, each.name) == named and each.namespace in (namespace, "")]
                if (
                    is_this_repository(own[0], docs, self.addresses)
                    if own
                    else named == ("GitRepository", BOOTSTRAPPED)
                ):
                    return [*own[:1], doc]
        return []


def names_first_folder(doc: Doc, source: Flux, beside: list[Doc]) -> bool:
    """Its path may hold its own variables."""
    path = text_at(doc.body, "spec", "path")
    try:
        if "${" in path:
            variables = dict(source.variables)
            for each in beside:
                variables |= data_of(each) if is_kind(each, "ConfigMap") and each.namespace == doc.namespace else {}
            path = substituted(path, (variables | pairs_at(doc.body, "spec", "postBuild", "substitute")).get)
        return inside("", path) == source.path
    except Failed:
        return False


@dataclass(frozen=True)
class Rest(Finish):
    """Without the objects that the first build has kept, unless this build makes something else of them."""

    post_build: PostBuild
    kept: tuple[tuple[Identity | None, bytes], ...]
    made: tuple[Identity | None, ...] = ()  # by a FluxInstance. Flux applies no copy of these from git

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
