"""Classifies every field in the `spec` of Flux's parents and sources, from its beta APIs up to Flux 2.9.

A field is inert if it only says when the controller acts, how long it waits, how it signs in, what it checks first, or
what it does after a failure. Whatever its value, the controller deploys the same resources or fails to deploy any.
"""

from .spec_fields import LABEL_SELECTOR, TARGET, Fields, NotModelled, blind_spot, inert, modelled

_SECRET = inert("name")
_REFERENCE = modelled("kind name namespace") | inert("apiVersion")
_ACCESS_FROM: Fields = {"namespaceSelectors": inert("matchLabels")}
_VERIFY: Fields = {
    **inert("mode provider"),
    "matchOIDCIdentity": inert("issuer subject"),
    "secretRef": _SECRET,
    "trustedRootSecretRef": _SECRET,
}
_PATCHES: Fields = {
    "patches": {**modelled("patch"), "target": modelled(TARGET)},
    "images": modelled("name newName newTag digest"),
}
_PARENT: Fields = {
    **modelled("suspend targetNamespace"),
    **inert("interval timeout serviceAccountName"),
    "commonMetadata": modelled("labels annotations"),
    "dependsOn": modelled("name namespace") | inert("readyExpr"),
    "healthCheckExprs": inert("apiVersion kind current inProgress failed"),
    "kubeConfig": {
        "configMapRef": modelled("name"),
        "secretRef": {**modelled("name"), "key": NotModelled("may name another cluster", ("value", "value.yaml"))},
    },
}

_OLD_PATCHES = NotModelled("patches resources, in a form that Flux has dropped")
_KUSTOMIZATION: Fields = {
    **_PARENT,
    **_PATCHES,
    **modelled("path components ignoreMissingComponents namePrefix nameSuffix buildMetadata"),
    **modelled("force prune deletionPolicy"),
    **inert("retryInterval wait validation"),
    "sourceRef": _REFERENCE,
    "decryption": {**modelled("provider"), **inert("serviceAccountName"), "secretRef": _SECRET},
    "healthChecks": inert("apiVersion kind name namespace"),
    "ignore": {**modelled("paths"), "target": modelled(TARGET)},
    "postBuild": {**modelled("substitute substituteStrategy"), "substituteFrom": modelled("kind name optional")},
    "patchesJson6902": _OLD_PATCHES,
    "patchesStrategicMerge": _OLD_PATCHES,
}

_CHART: Fields = {
    **modelled("chart version reconcileStrategy valuesFile valuesFiles ignoreMissingValuesFiles"),
    **inert("interval"),
    "sourceRef": _REFERENCE,
    "verify": _VERIFY,
}
# Helm's `force` overwrites a resource in place. Unlike a Kustomization's `force`, it does not delete the resource.
_HELM_ACTION = inert("timeout disableWait disableWaitForJobs serverSideApply force cleanupOnFail")
_INSTALL_OR_UPGRADE: Fields = {
    **_HELM_ACTION,
    **modelled("crds disableHooks disableSchemaValidation"),
    **inert("disableOpenAPIValidation disableTakeOwnership"),
    "remediation": inert("retries strategy ignoreTestFailures remediateLastFailure"),
    "strategy": inert("name retryInterval"),
}
_HELM_RELEASE: Fields = {
    **_PARENT,
    **modelled("releaseName storageNamespace values postRenderStrategy"),
    **inert("maxHistory persistentClient"),
    "chart": {"metadata": inert("labels annotations"), "spec": _CHART},
    "chartRef": _REFERENCE,
    "valuesFrom": modelled("kind name valuesKey targetPath optional literal"),
    "postRenderers": {"kustomize": _PATCHES | blind_spot("patchesJson6902 patchesStrategicMerge")},
    # `createNamespace` makes only the empty Namespace that the release needs anyway, and never deletes it.
    "install": _INSTALL_OR_UPGRADE | modelled("skipCRDs") | inert("createNamespace replace"),
    "upgrade": _INSTALL_OR_UPGRADE | modelled("preserveValues chartNameChangeStrategy"),
    "rollback": _HELM_ACTION | inert("disableHooks recreate"),
    "uninstall": inert("timeout disableWait disableHooks keepHistory deletionPropagation"),
    "test": {**modelled("enable"), **inert("timeout ignoreFailures"), "filters": inert("name exclude")},
    "driftDetection": {**inert("mode"), "ignore": {**inert("paths"), "target": inert(TARGET)}},
    "waitStrategy": inert("name"),
}

_SOURCE: Fields = {
    **modelled("suspend"),
    **inert("interval timeout provider serviceAccountName"),
    "accessFrom": _ACCESS_FROM,
    "secretRef": _SECRET,
    "certSecretRef": _SECRET,
    "proxySecretRef": _SECRET,
}
_GIT_REPOSITORY: Fields = {
    **_SOURCE,
    **modelled("url ignore sparseCheckout"),
    **blind_spot("recurseSubmodules"),
    **inert("gitImplementation"),
    "ref": modelled("branch tag semver name commit"),
    "include": {**modelled("fromPath toPath"), "repository": modelled("name")},
    "verify": _VERIFY,
}
_OCI_REPOSITORY: Fields = {
    **_SOURCE,
    **modelled("url ignore insecure"),
    "ref": modelled("tag semver digest") | blind_spot("semverFilter"),
    "layerSelector": modelled("mediaType operation"),
    "verify": _VERIFY,
}
_BUCKET: Fields = {
    **_SOURCE,
    **blind_spot("endpoint bucketName prefix ignore"),
    **inert("region insecure"),
    "sts": {**inert("endpoint provider"), "secretRef": _SECRET, "certSecretRef": _SECRET},
}
_ARTIFACT_GENERATOR: Fields = {
    **modelled("pathPattern"),
    "sources": modelled("alias kind name namespace"),
    "artifacts": {
        **modelled("name"),
        **inert("revision originRevision"),
        "copy": modelled("from to exclude strategy"),
    },
    "commonMetadata": inert("labels annotations"),  # applies to the ExternalArtifacts, not to their content
}

FLUX_SPECS: dict[str, Fields] = {
    "Kustomization": _KUSTOMIZATION,
    "HelmRelease": _HELM_RELEASE,
    "GitRepository": _GIT_REPOSITORY,
    "OCIRepository": _OCI_REPOSITORY,
    # `type` only repeats what the scheme of `url` says.
    "HelmRepository": _SOURCE | modelled("url insecure") | inert("type passCredentials"),
    "HelmChart": {**_CHART, **modelled("suspend"), "accessFrom": _ACCESS_FROM},
    "Bucket": _BUCKET,
    # This only records which object made the artifact.
    "ExternalArtifact": {"sourceRef": inert("apiVersion kind name namespace")},
    "ArtifactGenerator": _ARTIFACT_GENERATOR,
}

# The Flux Operator's objects.
_TEMPLATES = modelled("resources resourcesTemplate")
_RESOURCE_SET: Fields = {
    **_TEMPLATES,
    **modelled("inputs"),
    **inert("serviceAccountName wait"),
    "commonMetadata": modelled("labels annotations"),
    "dependsOn": modelled("kind name namespace") | inert("apiVersion ready readyExpr"),
    "inputStrategy": modelled("name includeEmptyProviders"),
    "inputsFrom": {**modelled("name"), **inert("apiVersion kind"), "selector": LABEL_SELECTOR},
    "steps": _TEMPLATES | inert("name timeout"),
}
_INPUT_PROVIDER: Fields = {
    **modelled("type defaultValues"),
    **blind_spot("url filter skip selectors"),
    **inert("serviceAccountName insecure"),
    "secretRef": _SECRET,
    "certSecretRef": _SECRET,
    "schedule": inert("cron timeZone window"),
}
# Flux's own controllers are not part of a render, so the fields that only configure them are inert.
_INSTANCE: Fields = {
    **inert("components wait migrateResources"),
    "distribution": modelled("version") | inert("registry variant imagePullSecret artifact artifactPullSecret"),
    "commonMetadata": modelled("labels annotations"),
    "cluster": inert(
        "type size domain networkPolicy multitenant multitenantWorkloadIdentity objectLevelWorkloadIdentity "
        "tenantDefaultServiceAccount tenantDefaultDecryptionServiceAccount tenantDefaultKubeConfigServiceAccount"
    ),
    "sharding": inert("key shards storage"),
    "storage": inert("class size"),
    "kustomize": {"patches": _PATCHES["patches"]},
    "sync": modelled("name kind url ref path") | inert("interval pullSecret provider"),
}

OPERATOR_SPECS: dict[str, Fields] = {
    "ResourceSet": _RESOURCE_SET,
    "ResourceSetInputProvider": _INPUT_PROVIDER,
    "FluxInstance": _INSTANCE,
}
