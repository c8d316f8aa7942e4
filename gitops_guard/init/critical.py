"""Recognises critical components by name: those that store data or run the cluster.

An upgrade of such a component may migrate data or cut off every pod, so a draft treats it more strictly.
"""

import re

from ..model.documents import Doc
from ..values.data import Path

_STORAGE = "storage|csi|ceph|rook|longhorn|openebs|linstor|piraeus|portworx|topolvm|minio|garage|seaweedfs|velero"
_DATABASES = (
    "databases?|db$|postgres(ql)?|postgis|pgvector|cnpg|cloudnative-pg|timescale(db)?|mysql|mariadb|percona|mongo(db)?"
    "|redis|valkey|dragonfly(db)?|cassandra|scylla(db)?|cockroach(db)?|clickhouse|couchdb|neo4j|influxdb|etcd"
    "|elasticsearch|opensearch|kafka|strimzi|zookeeper|rabbitmq|vault|openbao"
)
_CLUSTER = (
    "cni|cilium|calico|tigera|flannel|multus|antrea|kube-ovn|kube-proxy|kube-vip|metallb|coredns|talos|k0s|k3s|rke2"
    "|kubelet|kubeadm|kube-(apiserver|scheduler|controller-manager)|(kubernetes|kube|k8s|cluster)[-_]?(upgrade|version)"
)
_NAME = re.compile(rf"(?<![a-z])({_STORAGE}|{_DATABASES}|{_CLUSTER})(?![a-z])", re.IGNORECASE)
_ONLY_BESIDE = re.compile(r"(?i)[-_.](exporter|ui|webui|dashboards?|commander|stub|client)(?![a-z])")
# The API groups of Cluster API, upgrade controllers, OpenShift, and the tools that manage EKS, GKE and AKS.
_CLUSTER_GROUP = re.compile(
    r"cluster\.x-k8s\.io|(upgrade|provisioning)\.cattle\.io|k0sproject\.io|config\.openshift\.io|gardener\.cloud"
    r"|eksctl\.io|kops\.k8s\.io|(^|\.)(eks|container|containerservice)\.(aws|gcp|azure|cnrm|services)\."
)
_CLUSTER_KIND = re.compile(r"(?i)(kubernetes|k8s|talos|cluster|node)(upgrade|version)|controlplane|nodepool")
_CLUSTER_KEY = re.compile(r"(?i)kubernetes|k8s|control_?plane|talos|eks|gke|aks")
_CLUSTER_DEPENDENCY = re.compile(r"(?i)(dep|package)Name=\S*(kubernetes/kubernetes|kubelet|kube-apiserver|k3s|talos)\b")


def names_critical(name: str) -> bool:
    return bool(_NAME.search(re.sub(r"\.ya?ml$", "", name))) and not _ONLY_BESIDE.search(name)


def critical_words(path: str) -> list[str]:
    """Returns the critical names in the path, as spelled there. `db` is left out: as a glob it would match too much."""
    return [match[0] for match in _NAME.finditer(path) if match[0].lower() != "db"]


def critical_part(file: str) -> str:
    """Returns the path of the outermost folder, or else the file, that has a critical name. Returns "" if none has."""
    parts = file.split("/")
    return next(("/".join(parts[:end]) for end, part in enumerate(parts, 1) if names_critical(part)), "")


def describes_the_cluster(doc: Doc) -> bool:
    return doc.identity is not None and bool(
        _CLUSTER_GROUP.search(doc.identity.group) or _CLUSTER_KIND.search(doc.kind)
    )


def is_version_of_the_cluster(doc: Doc, path: Path, comment_of_bot: str) -> bool:
    """Tells whether the value is the version of Kubernetes itself.

    The evidence is the resource's kind, a key such as `kubernetes.version`, or the name in an update bot's comment.
    """
    keys = [step for step in path[-2:] if isinstance(step, str)]
    is_by_keys = len(keys) == 2 and keys[1] == "version" and bool(_CLUSTER_KEY.fullmatch(keys[0]))
    return describes_the_cluster(doc) or is_by_keys or bool(_CLUSTER_DEPENDENCY.search(comment_of_bot))
