"""Lists the APIs that a cluster's discovery reports, each as `group/version` and as `group/version/Kind`."""

import re
from functools import cache

from ..model.documents import Doc
from ..values.data import list_at, map_at, text_of, value_at

DEFINITION = "CustomResourceDefinition"
_DEFINITION_GROUP = "apiextensions.k8s.io"
# The table below is complete up to Kubernetes 1.NEWEST_MINOR. That version is also used if none is given.
NEWEST_MINOR = 36
_STILL_SERVED = 1000

# What an API server serves by default. A row has the API, the first minor version that serves these kinds, the first
# that no longer does, and the kinds. Those of subresources, such as Scale, are listed too, since Helm passes them on.
_BUILT_IN = (
    ("v1", 0, _STILL_SERVED, "Binding ComponentStatus ConfigMap Endpoints Event Eviction LimitRange Namespace Node"),
    ("v1", 0, _STILL_SERVED, "PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController"),
    ("v1", 0, _STILL_SERVED, "ResourceQuota Scale Secret Service ServiceAccount TokenRequest NodeProxyOptions"),
    ("v1", 0, _STILL_SERVED, "PodAttachOptions PodExecOptions PodPortForwardOptions PodProxyOptions"),
    ("v1", 0, _STILL_SERVED, "ServiceProxyOptions"),
    ("admissionregistration.k8s.io/v1", 16, _STILL_SERVED, "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", 16, _STILL_SERVED, "ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", 30, _STILL_SERVED, "ValidatingAdmissionPolicy"),
    ("admissionregistration.k8s.io/v1", 30, _STILL_SERVED, "ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1", 36, _STILL_SERVED, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1beta1", 9, 22, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io/v1", 16, _STILL_SERVED, "CustomResourceDefinition"),
    ("apiextensions.k8s.io/v1beta1", 7, 22, "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", 10, _STILL_SERVED, "APIService"),
    ("apiregistration.k8s.io/v1beta1", 7, 22, "APIService"),
    ("apps/v1", 9, _STILL_SERVED, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"),
    ("apps/v1beta1", 6, 16, "ControllerRevision Deployment Scale StatefulSet"),
    ("apps/v1beta2", 8, 16, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"),
    ("authentication.k8s.io/v1", 6, _STILL_SERVED, "TokenReview"),
    ("authentication.k8s.io/v1", 28, _STILL_SERVED, "SelfSubjectReview"),
    ("authentication.k8s.io/v1beta1", 4, 22, "TokenReview"),
    ("authorization.k8s.io/v1", 6, _STILL_SERVED, "LocalSubjectAccessReview SubjectAccessReview"),
    ("authorization.k8s.io/v1", 6, _STILL_SERVED, "SelfSubjectAccessReview SelfSubjectRulesReview"),
    ("authorization.k8s.io/v1beta1", 4, 22, "LocalSubjectAccessReview SubjectAccessReview"),
    ("authorization.k8s.io/v1beta1", 4, 22, "SelfSubjectAccessReview SelfSubjectRulesReview"),
    ("autoscaling/v1", 2, _STILL_SERVED, "HorizontalPodAutoscaler"),
    ("autoscaling/v2", 23, _STILL_SERVED, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta1", 8, 25, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta2", 12, 26, "HorizontalPodAutoscaler"),
    ("batch/v1", 2, _STILL_SERVED, "Job"),
    ("batch/v1", 21, _STILL_SERVED, "CronJob"),
    ("batch/v1beta1", 8, 25, "CronJob"),
    ("certificates.k8s.io/v1", 19, _STILL_SERVED, "CertificateSigningRequest"),
    ("certificates.k8s.io/v1beta1", 6, 22, "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", 14, _STILL_SERVED, "Lease"),
    ("coordination.k8s.io/v1beta1", 12, 22, "Lease"),
    ("discovery.k8s.io/v1", 21, _STILL_SERVED, "EndpointSlice"),
    ("discovery.k8s.io/v1beta1", 17, 25, "EndpointSlice"),
    ("events.k8s.io/v1", 19, _STILL_SERVED, "Event"),
    ("events.k8s.io/v1beta1", 9, 25, "Event"),
    ("extensions/v1beta1", 2, 22, "Ingress"),
    ("extensions/v1beta1", 2, 16, "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet Scale"),
    ("flowcontrol.apiserver.k8s.io/v1", 29, _STILL_SERVED, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 20, 26, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 23, 29, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 26, 32, "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", 7, _STILL_SERVED, "NetworkPolicy"),
    ("networking.k8s.io/v1", 19, _STILL_SERVED, "Ingress IngressClass"),
    ("networking.k8s.io/v1", 33, _STILL_SERVED, "IPAddress ServiceCIDR"),
    ("networking.k8s.io/v1beta1", 14, 22, "Ingress"),
    ("networking.k8s.io/v1beta1", 18, 22, "IngressClass"),
    ("node.k8s.io/v1", 20, _STILL_SERVED, "RuntimeClass"),
    ("node.k8s.io/v1beta1", 14, 25, "RuntimeClass"),
    ("policy/v1", 21, _STILL_SERVED, "PodDisruptionBudget"),
    ("policy/v1beta1", 5, 25, "PodDisruptionBudget PodSecurityPolicy"),
    ("rbac.authorization.k8s.io/v1", 8, _STILL_SERVED, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("rbac.authorization.k8s.io/v1beta1", 6, 22, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("resource.k8s.io/v1", 34, _STILL_SERVED, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
    ("scheduling.k8s.io/v1", 14, _STILL_SERVED, "PriorityClass"),
    ("scheduling.k8s.io/v1beta1", 11, 22, "PriorityClass"),
    ("storage.k8s.io/v1", 6, _STILL_SERVED, "StorageClass"),
    ("storage.k8s.io/v1", 13, _STILL_SERVED, "VolumeAttachment"),
    ("storage.k8s.io/v1", 17, _STILL_SERVED, "CSINode"),
    ("storage.k8s.io/v1", 18, _STILL_SERVED, "CSIDriver"),
    ("storage.k8s.io/v1", 24, _STILL_SERVED, "CSIStorageCapacity"),
    ("storage.k8s.io/v1", 34, _STILL_SERVED, "VolumeAttributesClass"),
    ("storage.k8s.io/v1beta1", 4, 22, "StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1beta1", 14, 22, "CSIDriver CSINode"),
    ("storage.k8s.io/v1beta1", 21, 27, "CSIStorageCapacity"),
)


@cache
def built_in_apis(kube_version: str | None) -> tuple[str, ...]:
    """Returns the APIs that a version of Kubernetes serves by default.

    A version that cannot be parsed gets the newest APIs, and Helm then refuses it with its own message.
    """
    written = re.match(r"v?1\.([0-9]{1,3})\b", kube_version or "")
    minor = int(written[1]) if written else NEWEST_MINOR
    names: set[str] = set()
    for api, added_in, removed_in, kinds in _BUILT_IN:
        if added_in <= minor < removed_in:
            names.update([api], (f"{api}/{kind}" for kind in kinds.split()))
    return tuple(sorted(names))


def is_definition(doc: Doc) -> bool:
    return doc.identity is not None and (doc.identity.group, doc.kind) == (_DEFINITION_GROUP, DEFINITION)


def defined_apis(definition: Doc) -> list[str]:
    """Returns the APIs that a CustomResourceDefinition adds to the discovery."""
    spec = map_at(definition.body, "spec")
    group, kind = text_of(spec.get("group", "")), text_of(map_at(spec, "names").get("kind", ""))
    # A definition of the API version v1beta1 may name its only version in `version`.
    versions = list_at(spec, "versions") or [spec | {"name": spec.get("version", ""), "served": True}]
    names = []
    for version in map(map_at, versions):
        if version.get("served") is not True:
            continue
        api = f"{group}/{text_of(version.get('name', ''))}"
        has_scale = type(value_at(version, ("subresources", "scale"))) is dict
        # The API server refuses other names, and Helm would split one at a comma.
        if re.fullmatch(r"[a-z0-9][a-z0-9.-]*/[a-z0-9-]+/[A-Za-z0-9-]+", f"{api}/{kind}"):
            names += [api, f"{api}/{kind}", *([f"{api}/Scale"] if has_scale else [])]
    return names
