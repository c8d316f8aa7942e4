"""Drafts the forbids that any owner would agree to, for the kinds of resource that the repository has.

With `--open`, only a forbid can stop an edit in the open folder. So the draft then has more forbids, and they also
cover things that the repository does not have yet.
"""

import re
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
from .writing import RuleKeys, first_that_fit, is_nameable, one_or_list

_PRIVILEGES = ("privileged", "hostNetwork", "hostPID", "hostIPC", "hostPath", "capabilities.add")
_CLUSTER_RBAC = ("ClusterRole", "ClusterRoleBinding")
_ADDRESSES = {
    **dict.fromkeys(("GitRepository", "OCIRepository", "HelmRepository"), ("spec.url",)),
    "Bucket": ("spec.endpoint",),
    "HelmRelease": ("spec.chart.spec.sourceRef", "spec.chartRef"),
    **dict.fromkeys(ARGOCD_PARENTS, ("**.repoURL",)),
}
# These fields are in Chart.yaml, a kustomization, the file of kustomize's chart generator, and a helmfile.
_WRITTEN_ADDRESSES = ("dependencies[*].repository", "helmCharts[*].repo", "repo", "repositories[*].url")
_PRUNE = {"Kustomization": ("spec.prune",), **dict.fromkeys(ARGOCD_PARENTS, ("**.automated.prune",))}
# These fields decide which release a parent manages, where it deploys, and with whose rights.
_OF_FLUX = ("spec.targetNamespace", "spec.serviceAccountName", "spec.kubeConfig")
_IDENTITIES = {
    "Kustomization": (*_OF_FLUX, "spec.sourceRef"),
    "HelmRelease": (*_OF_FLUX, "spec.releaseName", "spec.storageNamespace", "spec.chart.spec.chart"),
    "ResourceSet": ("spec.serviceAccountName",),
    **dict.fromkeys(ARGOCD_PARENTS, ("**.spec.project", "**.spec.destination", "**.helm.releaseName")),
}
_CLAIMS = ("PersistentVolume", "PersistentVolumeClaim")
_IMAGES = ("**.image", "**.images", "**.*Image", "**.imageName", "**.image*ag")
_REGISTRIES = ("**.image.registry", "**.imageRegistry")
_SWITCHES = ("persistence.**", "postgresql", "mysql", "mariadb", "mongodb")
_OFF = (False, 0, "", "null")  # Helm treats these values as "off"
_CLUSTER_KINDS = ("*Upgrade", "*.upgrade.cattle.io", "*.*cluster.x-k8s.io", "FluxInstance", "*WebhookConfiguration")
_VOLUMES = ("**.volumes[*]", "**.volumeClaimTemplates", "**.persistence")
_WITH_A_HOST = ("*.*/*", "*:*/*")
_LOCALHOST = "localhost"  # the one host that needs neither a dot nor a port
_DOCKER_HUB = "docker.io"  # the registry of an image that names no host
_HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+)?|localhost")
_LINES_OF_HOSTS = 4
_WORDS = ("fluxcd.", "argoproj.io", "ClusterRole", "containers", "image", "Image", "repo")


def drafted_forbids(survey: Survey) -> list[RuleKeys]:
    mentioning = survey.mentioning_or_rendered(Word("Namespace", whole=True), *map(Word, (*STORAGE_WORDS, *_WORDS)))
    docs = [doc for doc in mentioning if not is_tooling(doc.file or "") and doc.kind != DEFINITION]
    is_open = bool(survey.open)
    # Flux builds every kustomization itself. Without Flux, a kustomization may be a blind spot, or in no environment.
    sources = [source for listed in survey.environments.values() for source in listed if "terraform" not in source]
    is_all_built = bool(sources) and all("flux" in source for source in sources) and not survey.deployments.left_out
    forbids = [*_data(docs, is_open, is_all_built), *_access(docs, is_open), *_sources(docs), *_parents(docs, is_open)]
    return [*forbids, *_for_an_open_folder(docs, is_all_built), *_images(docs, survey)] if is_open else forbids


def _data(docs: list[Doc], is_open: bool, is_all_built: bool) -> Iterator[RuleKeys]:
    kinds = [kind for kind in map(kind_that_stores, docs) if kind]
    if is_open:
        # The guard cannot see inside a remote chart, so no application may be deleted. Deleting a
        # CustomResourceDefinition deletes all its objects.
        parents = [doc.kind for doc in docs if is_kind(doc, *FLUX_PARENTS, *ARGOCD_PARENTS)]
        present = [*kinds, *(parents or (doc.kind for doc in docs if doc.kind in LONG_RUNNING))]
        kinds = [*present, *CORE_KINDS, "StatefulSet", DEFINITION] if present else []
    if kinds:
        why = "Deleting one of these can delete stored data, which no revert brings back."
        # Moving a file may give its resources to another parent, and the old parent deletes them. Only rendering would
        # show that, so without it a move is forbidden.
        operation = ["delete", "move"] if is_open and not is_all_built else "delete"
        yield {"id": "keep-data", "resource": _all_of(kinds), "operation": operation, "why": why}
    if not is_open and any(map(is_release_with_volumes, docs)):
        keys = {"id": "keep-release-data", "resource": "HelmRelease/*", "operation": ["delete", "remove"]}
        why = "Uninstalling a release, or dropping its persistence, can delete its volumes."
        yield {**keys, "field": "spec.values.persistence", "why": why}


def _access(docs: list[Doc], is_open: bool) -> Iterator[RuleKeys]:
    images = Field("**.image")
    runs_pods = is_open or any(
        is_kind(doc, "HelmRelease", *ARGOCD_PARENTS) or any(images.find(doc.body)) for doc in docs
    )
    if runs_pods:
        keys: RuleKeys = {"field": [f"**.{field}" for field in _PRIVILEGES], "value": "!false"}
        yield {"id": "no-host-access", **keys, "why": "A privileged pod, or one on the host, owns its node."}
    if runs_pods or any(doc.kind in _CLUSTER_RBAC for doc in docs):
        keys = {"operation": ["create", "change"], "field": ["rules", "aggregationRule", "roleRef", "subjects"]}
        why = "These grant rights in every namespace."
        yield {"id": "no-cluster-rbac", "resource": _all_of(_CLUSTER_RBAC), **keys, "why": why}


def _sources(docs: list[Doc]) -> Iterator[RuleKeys]:
    why = "Whoever owns an address decides what is deployed from it."
    if keys := _present(docs, _ADDRESSES):
        yield {"id": "keep-sources", **keys, "why": why}
    fields = [Field(text) for text in _WRITTEN_ADDRESSES]
    if written := [field.text for doc in docs for field in fields if doc.file and any(field.find(doc.body))]:
        keys = {"file": "**/*.y*ml", "operation": "change", "field": one_or_list(written)}
        yield {"id": "keep-chart-sources", **keys, "why": why}


def _parents(docs: list[Doc], is_open: bool) -> Iterator[RuleKeys]:
    if is_open and (keys := _present(docs, _PRUNE, _IDENTITIES)):
        why = "These set where a parent deploys, its rights, and what it deletes. A renamed release starts empty."
        yield {"id": "keep-deployers", **keys, "why": why}
    elif keys := _present(docs, _PRUNE):
        why = "Turning prune on deletes what git does not list; turning it off leaves deleted resources running."
        yield {"id": "keep-prune", **keys, "why": why}


def _for_an_open_folder(docs: list[Doc], is_all_built: bool) -> Iterator[RuleKeys]:
    keys: RuleKeys = {"operation": "remove", "field": list(_VOLUMES)}
    yield {"id": "keep-volumes", **keys, "why": "Without its volume, a pod loses its data, or Helm deletes the claim."}
    keys = {"operation": "change", "field": [f"**.{key}.enabled" for key in _SWITCHES], "value": list(_OFF)}
    yield {"id": "keep-persistence", **keys, "why": "Turning this off makes Helm delete the claim."}
    if any(doc.kind in _CLAIMS for doc in docs):
        keys = {"resource": _all_of(_CLAIMS), "operation": "change", "field": "spec"}
        yield {"id": "keep-claims", **keys, "why": "These store data, so only a person edits them."}
    names = [
        "**.fullnameOverride",
        "**.nameOverride",
        *([] if is_all_built else ["namespace", "namePrefix", "nameSuffix"]),
    ]
    yield {"id": "keep-names", "operation": "change", "field": names, "why": "A claim with a new name starts empty."}
    if not is_all_built:
        keys = {"field": "**.$patch*", "value": "delete"}
        yield {"id": "no-deleting-patch", **keys, "why": "A patch that is not rendered could delete a claim unnoticed."}
    keys = {"resource": _all_of(_CLUSTER_KINDS), "operation": "create"}
    yield {"id": "keep-cluster", **keys, "why": "These upgrade or govern the whole cluster."}


def _images(docs: list[Doc], survey: Survey) -> Iterator[RuleKeys]:
    keys: RuleKeys = {"field": [*_IMAGES, "**.tag"], "value": ["latest", "*:latest"]}
    yield {"id": "no-latest", **keys, "why": "`latest` can run new code after any restart. Pin a version or a digest."}
    sources = [text for texts in _ADDRESSES.values() for text in texts if text.endswith(("url", "URL"))]
    fields = [*_IMAGES, *dict.fromkeys(sources), *_WRITTEN_ADDRESSES]
    known = first_that_fit(
        dict.fromkeys([f"{_DOCKER_HUB}/*", *_known_addresses(list(map(Field, fields)), docs, survey)]), _LINES_OF_HOSTS
    )
    keys = {"field": fields, "value": [*_WITH_A_HOST, *(f"!{glob}" for glob in sorted(known)), f"{_LOCALHOST}/*"]}
    why = "A person must add a new address to this rule first."
    yield {"id": "known-addresses", **keys, "why": why}
    registries = list(map(Field, _REGISTRIES))
    written = [text_of(value) for doc in docs for field in registries for _, value in field.find(doc.body)]
    hosts = [*(glob.removesuffix("/*") for glob in known if "://" not in glob), *filter(_HOST.fullmatch, written)]
    shown = first_that_fit(dict.fromkeys(hosts), lines=2)
    keys = {"field": list(_REGISTRIES), "value": ["*.*", "*:*", *(f"!{host}" for host in sorted(shown)), _LOCALHOST]}
    yield {"id": "known-registries", **keys, "why": why}


def _known_addresses(fields: list[Field], docs: list[Doc], survey: Survey) -> list[str]:
    """Returns globs for the addresses in use: the host of each image, and the host and owner of each source.

    Image hosts come first, because the list may be cut short and every image update needs its host.
    """
    has_a_host = Globs([*_WITH_A_HOST, f"{_LOCALHOST}/*"]).matches
    found = Counter[str]()
    for doc in (doc for doc in docs if doc.file not in survey.secret_files):
        values = (pair for field in fields for path, match in field.find(doc.body) for pair in leaves(match, path))
        for path, value in values:
            if has_a_host(text := text_of(value)) and not login_in(text) and not is_secret(doc, path, value):
                steps = text.partition("?")[0].split("/")
                length = 4 if "://" in text else 1
                start = "/".join(steps[:length])
                found[f"{start}/*" if steps[length:] else start] += is_nameable(start)
    return sorted(+found, key=lambda glob: ("://" in glob, -found[glob], glob))


def _present(docs: list[Doc], *tables: Mapping[str, tuple[str, ...]]) -> RuleKeys:
    """Returns the keys of a forbid for the kinds that `docs` has. Each table maps a kind to its fields."""
    kinds = {doc.kind for doc in docs for table in tables if is_kind(doc, *table)}
    fields = one_or_list(field for kind in kinds for table in tables for field in table.get(kind, ()))
    return {"resource": _all_of(kinds), "operation": "change", "field": fields} if kinds else {}


def _all_of(kinds: Iterable[str]) -> Any:
    return one_or_list(f"{kind}/*" for kind in kinds)
