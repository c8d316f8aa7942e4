"""Adds the namespace, labels and annotations that a controller sets on each resource when it applies it."""

from dataclasses import dataclass, replace
from typing import Any

from ..kube.controllers import ARGOCD_PARENTS, is_kind
from ..kube.marks import HELM_HOOK
from ..model.documents import Doc, identity_of
from ..values.data import ABSENT, map_at
from .plans import Finish


@dataclass(frozen=True, kw_only=True)
class Applied(Finish):
    namespace: str = ""  # for the resources that have none
    labels: tuple[tuple[str, str], ...] = ()
    annotations: tuple[tuple[str, str], ...] = ()
    cluster: str = ""
    labels_hooks: bool = True  # whether Helm's hooks get the labels and annotations too

    def docs(self, docs: list[Doc]) -> list[Doc]:
        return [self._applied(doc) for doc in docs if doc.identity]

    def spelled(self, text: str) -> str:
        return f"{text}\n{self.namespace} {self.labels} {self.annotations}"

    def _applied(self, doc: Doc) -> Doc:
        namespace = "" if doc.is_cluster_scoped else doc.namespace or self.namespace
        # Applications and ApplicationSets live in Argo CD's own cluster, so they get no destination cluster.
        cluster = "" if is_kind(doc, *ARGOCD_PARENTS) else self.cluster
        adds_pairs = bool(self.labels or self.annotations) and self._gets_labels(doc)
        if namespace == doc.namespace and not adds_pairs:
            return replace(doc, cluster=cluster) if cluster else doc
        body = self._with_metadata(doc.body, namespace, adds_pairs)
        deployed = ABSENT if doc.deployed is ABSENT else self._with_metadata(doc.deployed, namespace, adds_pairs)
        return replace(doc, body=body, identity=identity_of(body), deployed=deployed, cluster=cluster)

    def _gets_labels(self, doc: Doc) -> bool:
        """Returns whether the resource gets the labels and annotations.

        Flux adds them to a release in a post-renderer, which never sees the files of `crds/`.
        """
        is_hook = HELM_HOOK in map_at(doc.body, "metadata", "annotations")
        return not doc.is_chart_crd and (self.labels_hooks or not is_hook)

    def _with_metadata(self, body: dict[str, Any], namespace: str, adds_pairs: bool) -> dict[str, Any]:
        metadata = body["metadata"] | {"namespace": namespace}
        if not namespace:
            del metadata["namespace"]
        for key, pairs in (("labels", self.labels), ("annotations", self.annotations)):
            metadata |= {key: map_at(metadata, key) | dict(pairs)} if pairs and adds_pairs else {}
        return body | {"metadata": metadata}
