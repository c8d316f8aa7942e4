"""Lists the kinds that have no namespace. A test compares the built-in ones with a real API server's discovery."""

from typing import Any

from ..values.data import value_at

_BUILT_IN = {
    "": "ComponentStatus Namespace Node PersistentVolume",
    "admissionregistration.k8s.io": "*",
    "apiextensions.k8s.io": "*",
    "apiregistration.k8s.io": "*",
    "authentication.k8s.io": "SelfSubjectReview TokenReview",
    "authorization.k8s.io": "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
    "extensions": "PodSecurityPolicy",
    "flowcontrol.apiserver.k8s.io": "*",
    "internal.apiserver.k8s.io": "*",
    "networking.k8s.io": "IPAddress IngressClass ServiceCIDR",
    "node.k8s.io": "*",
    "policy": "PodSecurityPolicy",
    "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
    "resource.k8s.io": "DeviceClass DeviceTaintRule ResourcePoolStatusRequest ResourceSlice",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    "storagemigration.k8s.io": "*",
}
_ADD_ONS = {
    "apiextensions.crossplane.io": "CompositeResourceDefinition Composition CompositionRevision EnvironmentConfig",
    "argoproj.io": "ClusterAnalysisTemplate ClusterWorkflowTemplate",
    "authorization.openshift.io": "ClusterRole ClusterRoleBinding",
    "capsule.clastix.io": "CapsuleConfiguration GlobalTenantResource Tenant",
    "cert-manager.io": "ClusterIssuer",
    "cilium.io": "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig CiliumBGPPeeringPolicy "
    "CiliumCIDRGroup CiliumClusterwideEnvoyConfig CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy "
    "CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool TracingPolicy",
    "config.openshift.io": "*",
    "constraints.gatekeeper.sh": "*",
    "crd.projectcalico.org": "BGPConfiguration BGPPeer FelixConfiguration GlobalNetworkPolicy GlobalNetworkSet IPPool",
    "external-secrets.io": "ClusterExternalSecret ClusterPushSecret ClusterSecretStore",
    "gateway.networking.k8s.io": "GatewayClass",
    "generators.external-secrets.io": "ClusterGenerator",
    "groupsnapshot.storage.k8s.io": "VolumeGroupSnapshotClass VolumeGroupSnapshotContent",
    "karpenter.k8s.aws": "*",
    "karpenter.sh": "*",
    "keda.sh": "ClusterTriggerAuthentication",
    "kyverno.io": "ClusterCleanupPolicy ClusterPolicy GlobalContextEntry",
    "machineconfiguration.openshift.io": "*",
    "mutations.gatekeeper.sh": "*",
    "nvidia.com": "ClusterPolicy",
    "pkg.crossplane.io": "*",
    "policies.kyverno.io": "DeletingPolicy GeneratingPolicy ImageValidatingPolicy MutatingPolicy ValidatingPolicy",
    "policy.networking.k8s.io": "*",
    "policy.sigstore.dev": "*",
    "postgresql.cnpg.io": "ClusterImageCatalog",
    "project.openshift.io": "*",
    "projectcalico.org": "BGPConfiguration BGPPeer FelixConfiguration GlobalNetworkPolicy GlobalNetworkSet IPPool",
    "security.openshift.io": "SecurityContextConstraints",
    "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
    "templates.gatekeeper.sh": "*",
    "trust.cert-manager.io": "Bundle",
    "user.openshift.io": "*",
}
_KINDS = {group: frozenset(kinds.split()) for group, kinds in (_BUILT_IN | _ADD_ONS).items()}
DEFINITIONS = ("CustomResourceDefinition", "CompositeResourceDefinition")
DEFINED_KIND = ("spec", "names", "kind")


def is_cluster_scoped(group: str, kind: str) -> bool:
    kinds = _KINDS.get(group, ())
    return kind in kinds or "*" in kinds


def is_built_in(group: str) -> bool:
    return group in _BUILT_IN or "." not in group


def defines_cluster_scope(definition: Any, group: str, kind: str) -> bool:
    if (value_at(definition, ("spec", "group")), value_at(definition, DEFINED_KIND)) != (group, kind):
        return False
    scope = value_at(definition, ("spec", "scope"))
    # Crossplane's v1 API has no `scope`, and every kind that it defines is cluster-scoped.
    is_legacy = definition.get("apiVersion") == "apiextensions.crossplane.io/v1" and scope != "Namespaced"
    return is_legacy or scope in ("Cluster", "LegacyCluster")
