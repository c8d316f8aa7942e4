"""Adds the Namespace that an Application labels through `syncPolicy.managedNamespaceMetadata`."""

from dataclasses import dataclass, replace
from typing import Any

from ...model.documents import Doc
from ...read.files import read_manifests
from ...values.data import value_at
from ..applied import Applied
from ..specs import as_json, pairs_at, text_at, texts_at

# With this annotation, Argo CD treats the Namespace as one of the Application's resources, and may delete it.
_TRACKING = "argocd.argoproj.io/tracking-id"


@dataclass(frozen=True, kw_only=True)
class WithNamespace(Applied):
    """Adds the Namespace to a build's output, unless that output already has a manifest for it."""

    manifest: bytes
    is_tracked: bool

    def docs(self, docs: list[Doc]) -> list[Doc]:
        managed = super().docs(read_manifests(self.manifest).docs or [])
        applied = super().docs(docs)
        written = {doc.identity for doc in applied}
        added = (replace(doc, is_untracked=not self.is_tracked) for doc in managed if doc.identity not in written)
        return [*added, *applied]

    def spelled(self, text: str) -> str:
        return f"{super().spelled(text)}\n{self.manifest.decode()}"


def with_namespace(spec: Any, cluster: str) -> WithNamespace | None:
    """Returns the step that adds the managed Namespace, or None if there is none.

    Argo CD sets the metadata only with the sync option `CreateNamespace=true`.
    """
    name = text_at(spec, "destination", "namespace")
    managed = value_at(spec, ("syncPolicy", "managedNamespaceMetadata"))
    if (
        not name
        or type(managed) is not dict
        or "CreateNamespace=true" not in texts_at(spec, "syncPolicy", "syncOptions")
    ):
        return None
    metadata = {key: pairs for key in ("labels", "annotations") if (pairs := pairs_at(managed, key))}
    manifest = as_json({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name} | metadata})
    is_tracked = _TRACKING in metadata.get("annotations", ())
    return WithNamespace(namespace=name, cluster=cluster, manifest=manifest, is_tracked=is_tracked)
