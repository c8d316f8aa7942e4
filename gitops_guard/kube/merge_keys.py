"""Names the lists that kustomize merges item by item in a strategic merge patch.

Kustomize takes these from the OpenAPI schema of Kubernetes 1.21.2, whatever the cluster runs. So a newer list or API,
such as `autoscaling/v2`, must not be added here: kustomize replaces those lists whole.
"""

from typing import NamedTuple

SCHEMA_VERSION = "v1.21.2"


class MergedBy(NamedTuple):
    """A list whose items are paired by these keys. With no key, it is a set of texts."""

    keys: tuple[str, ...] = ()
    items: str = ""  # the type of its items, if they hold such lists too


# For each field that leads to a merged list: that list, the name of one of the TYPES, or the fields below it.
Fields = dict[str, "MergedBy | str | Fields"]

_BY_NAME = MergedBy(("name",))
_CONDITIONS: Fields = {"conditions": MergedBy(("type",))}
_EPHEMERAL_CONTAINER: Fields = {
    "env": _BY_NAME,
    "volumeDevices": MergedBy(("devicePath",)),
    "volumeMounts": MergedBy(("mountPath",)),
}
_WORKLOAD: Fields = {"spec": {"template": "PodTemplateSpec"}, "status": "Conditions"}

TYPES: dict[str, Fields] = {
    "Metadata": {"finalizers": MergedBy(), "ownerReferences": MergedBy(("uid",))},
    "Conditions": _CONDITIONS,
    "Container": _EPHEMERAL_CONTAINER | {"ports": MergedBy(("containerPort", "protocol"))},
    "EphemeralContainer": _EPHEMERAL_CONTAINER,
    "Volume": {"ephemeral": {"volumeClaimTemplate": {"metadata": "Metadata"}}},
    "PodTemplateSpec": {"metadata": "Metadata", "spec": "PodSpec"},
    "PodSpec": {
        "containers": MergedBy(("name",), "Container"),
        "initContainers": MergedBy(("name",), "Container"),
        "ephemeralContainers": MergedBy(("name",), "EphemeralContainer"),
        "hostAliases": MergedBy(("ip",)),
        "imagePullSecrets": _BY_NAME,
        "topologySpreadConstraints": MergedBy(("topologyKey", "whenUnsatisfiable")),
        "volumes": MergedBy(("name",), "Volume"),
    },
}

# The fields of each kind besides its `metadata`. A kind that is only in KINDS has no other merged list.
_OWN_FIELDS: dict[str, Fields] = {
    "DaemonSet Deployment Job ReplicaSet ReplicationController StatefulSet": _WORKLOAD,
    "CronJob": {"spec": {"jobTemplate": {"metadata": "Metadata", "spec": {"template": "PodTemplateSpec"}}}},
    "Pod": {"spec": "PodSpec", "status": _CONDITIONS | {"podIPs": MergedBy(("ip",))}},
    "PodTemplate": {"template": "PodTemplateSpec"},
    "Service": {"spec": {"ports": MergedBy(("port", "protocol"))}, "status": "Conditions"},
    "ServiceAccount": {"secrets": _BY_NAME},
    "MutatingWebhookConfiguration ValidatingWebhookConfiguration": {"webhooks": _BY_NAME},
    "APIService Namespace PersistentVolumeClaim PodDisruptionBudget": {"status": "Conditions"},
    "Node": {"spec": {"podCIDRs": MergedBy()}, "status": _CONDITIONS | {"addresses": MergedBy(("type",))}},
    "CSINode": {"spec": {"drivers": _BY_NAME}},
    "ComponentStatus": _CONDITIONS,
    # Its data is a whole resource. Without this entry, kustomize would merge that resource's lists by its own kind.
    "ControllerRevision": {"data": {}},
}

_STABLE_AND_BETA = "v1 v1beta1"
# Each row has a group, its versions, and the kinds that all those versions have.
KINDS = (
    ("", "v1", "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume"),
    ("", "v1", "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service"),
    ("", "v1", "ServiceAccount"),
    ("admissionregistration.k8s.io", _STABLE_AND_BETA, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io", _STABLE_AND_BETA, "CustomResourceDefinition"),
    ("apiregistration.k8s.io", _STABLE_AND_BETA, "APIService"),
    ("apps", "v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("authentication.k8s.io", _STABLE_AND_BETA, "TokenReview"),
    ("authentication.k8s.io", "v1", "TokenRequest"),
    ("authorization.k8s.io", _STABLE_AND_BETA, "LocalSubjectAccessReview SubjectAccessReview"),
    ("authorization.k8s.io", _STABLE_AND_BETA, "SelfSubjectAccessReview SelfSubjectRulesReview"),
    ("autoscaling", "v1 v2beta1 v2beta2", "HorizontalPodAutoscaler"),
    ("autoscaling", "v1", "Scale"),
    ("batch", _STABLE_AND_BETA, "CronJob"),
    ("batch", "v1", "Job"),
    ("certificates.k8s.io", _STABLE_AND_BETA, "CertificateSigningRequest"),
    ("coordination.k8s.io", _STABLE_AND_BETA, "Lease"),
    ("discovery.k8s.io", _STABLE_AND_BETA, "EndpointSlice"),
    ("events.k8s.io", _STABLE_AND_BETA, "Event"),
    ("extensions", "v1beta1", "Ingress"),
    ("flowcontrol.apiserver.k8s.io", "v1beta1", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io", _STABLE_AND_BETA, "Ingress IngressClass"),
    ("networking.k8s.io", "v1", "NetworkPolicy"),
    ("node.k8s.io", _STABLE_AND_BETA, "RuntimeClass"),
    ("policy", _STABLE_AND_BETA, "PodDisruptionBudget"),
    ("policy", "v1beta1", "Eviction PodSecurityPolicy"),
    ("rbac.authorization.k8s.io", _STABLE_AND_BETA, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("scheduling.k8s.io", _STABLE_AND_BETA, "PriorityClass"),
    ("storage.k8s.io", _STABLE_AND_BETA, "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("storage.k8s.io", "v1beta1", "CSIStorageCapacity"),
)


def fields_of(kind: str) -> Fields:
    own = next((fields for kinds, fields in _OWN_FIELDS.items() if kind in kinds.split()), {})
    return {"metadata": "Metadata", **own}
