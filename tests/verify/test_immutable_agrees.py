"""Each field that `fragile` calls immutable is one that a real API server refuses to change."""

import copy

import pytest

from gitops_guard.kube.immutable import IMMUTABLE, IMMUTABLE_ONCE_SET
from tests.support.cluster import named
from tests.support.memory import Memory
from tests.support.sites import LIVE, workload

pytestmark = LIVE

RBAC = "rbac.authorization.k8s.io"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
VOLUME = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "2Gi"}}
VOLUME |= {"nfs": {"server": "nfs.example.com", "path": "/a"}}
ROLE = {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}}
STATEFUL = {"serviceName": "a", "podManagementPolicy": "Parallel"}
STATEFUL |= {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}], "replicas": 0}
CLASS = {"provisioner": "example.com/a", "parameters": {"type": "ssd"}, "reclaimPolicy": "Delete"}
CLASS |= {"volumeBindingMode": "Immediate", "allowVolumeExpansion": True}
JOB = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a:1"}]}}}
BODIES = {
    **{kind: workload("a", kind) for kind in ("Deployment", "DaemonSet", "ReplicaSet")},
    "StatefulSet": workload("a", "StatefulSet", spec=STATEFUL),
    "Job": named("Job", "a", "batch/v1", spec=JOB),
    "PersistentVolumeClaim": named(
        "PersistentVolumeClaim",
        "a",
        spec=CLAIM | {"storageClassName": "grows", "volumeMode": "Filesystem", "volumeName": "a"},
    ),
    "PersistentVolume": named("PersistentVolume", "a", spec=VOLUME),
    "StorageClass": named("StorageClass", "grows", "storage.k8s.io/v1", **CLASS),
    "RoleBinding": named("RoleBinding", "a", f"{RBAC}/v1", **ROLE),
    "ClusterRoleBinding": named("ClusterRoleBinding", "a", f"{RBAC}/v1", **ROLE),
    "Service": named("Service", "a", spec={"clusterIP": "10.0.0.8", "ports": [{"port": 80}]}),
    "Secret": named("Secret", "a", type="example.com/a", immutable=True, data={"a": "YQ=="}),
    "ConfigMap": named("ConfigMap", "a", immutable=True, data={"a": "b"}),
}
SELECTOR = ("spec.selector.matchExpressions", [{"key": "app", "operator": "Exists"}])
EDITS = [
    *((kind, *SELECTOR) for kind in ("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet")),
    ("StatefulSet", "spec.volumeClaimTemplates[0].spec.resources.requests.storage", "4Gi"),
    ("StatefulSet", "spec.serviceName", "b"),
    ("StatefulSet", "spec.podManagementPolicy", "OrderedReady"),
    ("Job", "spec.template.spec.containers[a].image", "a:2"),
    ("PersistentVolumeClaim", "spec.accessModes", ["ReadWriteMany"]),
    ("PersistentVolumeClaim", "spec.storageClassName", "other"),
    ("PersistentVolumeClaim", "spec.volumeMode", "Block"),
    ("PersistentVolumeClaim", "spec.resources.requests.storage", "1Gi"),
    ("PersistentVolumeClaim", "spec.volumeName", "b"),
    ("PersistentVolumeClaim", *SELECTOR),
    ("PersistentVolumeClaim", "spec.dataSource", {"kind": "PersistentVolumeClaim", "name": "b"}),
    ("PersistentVolumeClaim", "spec.dataSourceRef", {"kind": "PersistentVolumeClaim", "name": "b"}),
    ("PersistentVolume", "spec.nfs.path", "/b"),
    ("StorageClass", "provisioner", "example.com/b"),
    ("StorageClass", "parameters.type", "hdd"),
    ("StorageClass", "reclaimPolicy", "Retain"),
    ("StorageClass", "volumeBindingMode", "WaitForFirstConsumer"),
    ("RoleBinding", "roleRef.name", "edit"),
    ("ClusterRoleBinding", "roleRef.name", "edit"),
    ("Service", "spec.clusterIP", "10.0.0.9"),
    ("Secret", "type", "example.com/b"),
    ("Secret", "data.a", "Yg=="),
    ("ConfigMap", "data.a", "c"),
]
HARMLESS = [
    ("PersistentVolumeClaim", "spec.resources.requests.storage", "4Gi"),
    ("StatefulSet", "spec.template.spec.containers[a].image", "a:2"),
    ("Deployment", "spec.template.metadata.labels.tier", "web"),
    ("Job", "spec.parallelism", 2),
]


ON_SOME_NODE = {"matchExpressions": [{"key": "disk", "operator": "Exists"}]}
OTHER_VOLUMES = {
    "spec.csi.driver": {"csi": {"driver": "a.example.com", "volumeHandle": "a"}},
    "spec.csi.volumeHandle": {"csi": {"driver": "a.example.com", "volumeHandle": "a"}},
    "spec.hostPath.path": {"hostPath": {"path": "/a"}},
    "spec.local.path": {"local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [ON_SOME_NODE]}}},
}
EDITS += [("PersistentVolume", field, "b") for field in OTHER_VOLUMES]


def both_verdicts(site, kind, field, value):
    """Returns whether the guard warns, and the server's refusal, or "" if the server accepts the edit."""
    body, repository = copy.deepcopy(BODIES[kind]), Memory().permit_all()
    if kind == "PersistentVolume":
        # A PersistentVolume has no namespace, so each test needs its own name.
        body["metadata"]["name"] = field.lower()
    if field in OTHER_VOLUMES:
        body["spec"] = {key: value for key, value in VOLUME.items() if key != "nfs"} | OTHER_VOLUMES[field]
    site.apply(BODIES["StorageClass"], body)
    if kind == "PersistentVolumeClaim":
        # Only a bound claim may be resized at all.
        site.plane.merge(f"{site.path(body)}/status", {"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}})
    result = repository.write("a.yaml", body).land().set("a.yaml", field, value).check()
    warns = any("the API server will refuse it" in each.message for each in result.warnings)
    try:
        site.apply(repository.files["a.yaml"][0])
    except OSError as refusal:
        return warns, str(refusal)
    return warns, ""


@pytest.mark.parametrize(("kind", "field", "value"), EDITS)
def test_the_server_refuses_what_fragile_warns_of(site, kind, field, value):
    warns, refusal = both_verdicts(site, kind, field, value)
    reasons = ("immutable", "Forbidden", "cannot change", "may not change", "must match primary")
    assert (warns, any(reason in refusal for reason in reasons)) == (True, True), refusal


@pytest.mark.parametrize(("kind", "field", "value"), HARMLESS)
def test_the_guard_and_the_server_both_accept_edits_to_mutable_fields(site, kind, field, value):
    assert both_verdicts(site, kind, field, value) == (False, "")


def test_every_field_of_the_tables_is_tried():
    listed = [(kind, each) for table in (IMMUTABLE, IMMUTABLE_ONCE_SET) for kind in table for each in table[kind]]
    assert [each for each in listed if not any(e[0] == each[0] and e[1].startswith(each[1]) for e in EDITS)] == []
