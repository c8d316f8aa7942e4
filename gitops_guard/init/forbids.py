"""Forbids that any owner would sign, where the tree has something for them.

With an open folder a forbid is all that stands against an edit. So there are more of them, and they also name what
the tree does not have yet.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..kube.controllers import ARGOCD_PARENTS, FLUX_PARENTS, is_kind
from ..kube.secrets import is_secret
from ..kube.served_apis import DEFINITION
from ..kube.workloads import LONG_RUNNING
from ..model.documents import Doc
from ..values.addresses import login_in
from ..values.data import leaves, text_of
from ..values.fields import Field
from ..values.globs import Globs
from ..values.words import Word
from .stored_data import CORE_KINDS, STORAGE_WORDS, is_release_with_volumes, kind_that_stores
from .survey import Survey
from .tooling import is_tooling
from .writing import Row, alone_or_listed, first_that_fit, is_nameable, one_or_list

_PRIVILEGES = ("privileged", "hostNetwork", "hostPID", "hostIPC", "hostPath", "capabilities.add")
_CLUSTER_RBAC = ("ClusterRole", "ClusterRoleBinding")
_ADDRESSES = {
    **dict.fromkeys(("GitRepository", "OCIRepository", "HelmRepository"), ("spec.url",)),
    "Bucket": ("spec.endpoint",),
    "HelmRelease": ("spec.chart.spec.sourceRef", "spec.chartRef"),
    **dict.fromkeys(ARGOCD_PARENTS, ("**.repoURL",)),
}
_WRITTEN_ADDRESSES = ("dependencies[*].repository", "helmCharts[*].repo", "repositories[*].url")
_PRUNE = {"Kustomization": ("spec.prune",), **dict.fromkeys(ARGOCD_PARENTS, ("**.automated.prune",))}
# These say which release a parent is, where it deploys, and with whose rights.
_OF_FLUX = ("spec.targetNamespace", "spec.serviceAccountName", "spec.kubeConfig")
_IDENTITIES = {
    "Kustomization": (*_OF_FLUX, "spec.sourceRef"),
    "HelmRelease": (*_OF_FLUX, "spec.releaseName", "spec.storageNamespace", "spec.chart.spec.chart"),
    "ResourceSet": ("spec.serviceAccountName",),
    **dict.fromkeys(ARGOCD_PARENTS, ("**.spec.project", "**.spec.destination", "**.helm.releaseName")),
}
_CLAIMS = ("PersistentVolume", "PersistentVolumeClaim")
_IMAGES = ("**.image*", "**.*Image")
_VOLUMES = ("**.volumes[*]", "**.volumeClaimTemplates", "**.persistence")
_WITH_A_HOST = ("*.*/*", "*://*")
_LINES_OF_HOSTS = 5
_WORDS = ("fluxcd.", "argoproj.io", "ClusterRole", "containers", "image", "Image", "repositor", "helmCharts")


def forbid_rows(survey: Survey) -> list[Row]:
    mentioning = survey.mentioning_or_rendered(Word("Namespace", whole=True), *map(Word, (*STORAGE_WORDS, *_WORDS)))
    docs = [doc for doc in mentioning if not is_tooling(doc.file or "") and doc.kind != DEFINITION]
    is_open = bool(survey.open)
    rows = [*_data(docs, is_open), *_access(docs, is_open), *_sources(docs), *_parents(docs, is_open)]
    return [*rows, *_images(docs, survey)] if is_open else rows


def _data(docs: list[Doc], is_open: bool) -> Iterator[Row]:
    kinds = [kind for kind in map(kind_that_stores, docs) if kind]
    if is_open:
        # What a remote chart holds is not seen, so no application may go. A definition takes all its objects along.
        parents = [doc.kind for doc in docs if is_kind(doc, *FLUX_PARENTS, *ARGOCD_PARENTS)]
        present = [*kinds, *(parents or (doc.kind for doc in docs if doc.kind in LONG_RUNNING))]
        kinds = [*present, *CORE_KINDS, "StatefulSet", DEFINITION] if present else []
    if kinds:
        why = "Deleting one of these can delete stored data, which no revert brings back."
        # Where nothing is rendered, a move to another folder may hand a resource to another parent, which deletes it.
        operation = ["delete", "move"] if is_open else "delete"
        yield {"id": "keep-data", "resource": _all_of(kinds), "operation": operation, "why": why}
    if is_open:
        keys: Row = {"operation": "remove", "field": list(_VOLUMES)}
        yield {
            "id": "keep-volumes",
            **keys,
            "why": "Without its volume, a pod loses its data, or Helm deletes the claim.",
        }
        keys = {"operation": "change", "field": "**.persistence.**.enabled", "value": False}
        yield {"id": "keep-persistence", **keys, "why": "Helm then deletes the claim."}
        if any(doc.kind in _CLAIMS for doc in docs):
            keys = {"resource": _all_of(_CLAIMS), "operation": "change", "field": "spec"}
            yield {"id": "keep-claims", **keys, "why": "These store data, so a person looks at each edit."}
    elif any(map(is_release_with_volumes, docs)):
        row = {"id": "keep-release-data", "resource": "HelmRelease/*", "operation": ["delete", "remove"]}
        why = "Uninstalling a release, or dropping its persistence, can delete its volumes."
        yield {**row, "field": "spec.values.persistence", "why": why}


def _access(docs: list[Doc], is_open: bool) -> Iterator[Row]:
    images = Field("**.image")
    runs_pods = is_open or any(
        is_kind(doc, "HelmRelease", *ARGOCD_PARENTS) or any(images.find(doc.body)) for doc in docs
    )
    if runs_pods:
        keys: Row = {"field": [f"**.{field}" for field in _PRIVILEGES], "value": "!false"}
        yield {"id": "no-host-access", **keys, "why": "A privileged pod, or one on the host, owns its node."}
    if runs_pods or any(doc.kind in _CLUSTER_RBAC for doc in docs):
        keys = {"operation": ["create", "change"], "field": ["rules", "aggregationRule", "roleRef", "subjects"]}
        why = "These grant rights in every namespace."
        yield {"id": "no-cluster-rbac", "resource": _all_of(_CLUSTER_RBAC), **keys, "why": why}


def _sources(docs: list[Doc]) -> Iterator[Row]:
    why = "Whoever owns an address decides what is deployed from it."
    if keys := _present(docs, _ADDRESSES):
        yield {"id": "keep-sources", **keys, "why": why}
    fields = [Field(text) for text in _WRITTEN_ADDRESSES]
    if written := [field.text for doc in docs for field in fields if doc.file and any(field.find(doc.body))]:
        keys = {"file": "**/*.y*ml", "operation": "change", "field": one_or_list(written)}
        yield {"id": "keep-chart-sources", **keys, "why": why}


def _parents(docs: list[Doc], is_open: bool) -> Iterator[Row]:
    if is_open and (keys := _present(docs, _PRUNE, _IDENTITIES)):
        why = "These decide where it deploys, with whose rights, and what it deletes. Another release starts empty."
        yield {"id": "keep-deployers", **keys, "why": why}
    elif keys := _present(docs, _PRUNE):
        why = "Turning it on deletes what git does not list; turning it off leaves deleted things running."
        yield {"id": "keep-prune", **keys, "why": why}


def _images(docs: list[Doc], survey: Survey) -> Iterator[Row]:
    keys: Row = {"field": [*_IMAGES, "**.tag"], "value": ["latest", "*:latest"]}
    yield {"id": "no-latest", **keys, "why": "It runs other code after each restart. Pin a version or a digest."}
    sources = [text for texts in _ADDRESSES.values() for text in texts if text.endswith(("url", "URL"))]
    fields = [*_IMAGES, *dict.fromkeys(sources), *_WRITTEN_ADDRESSES]
    known = first_that_fit(_known_addresses(fields, docs, survey), _LINES_OF_HOSTS)
    keys = {"field": fields, "value": alone_or_listed([*_WITH_A_HOST, *(f"!{glob}" for glob in sorted(known))])}
    yield {"id": "known-addresses", **keys, "why": "A person looks at a registry or a source that is new here."}


def _known_addresses(fields: list[str], docs: list[Doc], survey: Survey) -> list[str]:
    """An image's host, and a source's host and owner. Hosts of images come first, since each release names one."""
    has_a_host = Globs(_WITH_A_HOST).matches
    found = Counter[str]()
    for doc in (doc for doc in docs if doc.file not in survey.secret_files):
        values = (
            leaf for field in fields for path, match in Field(field).find(doc.body) for leaf in leaves(match, path)
        )
        for path, value in values:
            if has_a_host(text := text_of(value)) and not login_in(text) and not is_secret(doc, path, value):
                steps = text.partition("?")[0].split("/")
                length = 4 if "://" in text else 1
                start = "/".join(steps[:length])
                found[f"{start}/*" if steps[length:] else start] += is_nameable(start)
    return sorted(+found, key=lambda glob: ("://" in glob, -found[glob], glob))


def _present(docs: list[Doc], *tables: Mapping[str, tuple[str, ...]]) -> Row:
    """Each table has the fields of some kinds."""
    kinds = {doc.kind for doc in docs for table in tables if is_kind(doc, *table)}
    fields = one_or_list(field for kind in kinds for table in tables for field in table.get(kind, ()))
    return {"resource": _all_of(kinds), "operation": "change", "field": fields} if kinds else {}


def _all_of(kinds: Iterable[str]) -> Any:
    return one_or_list(f"{kind}/*" for kind in kinds)
