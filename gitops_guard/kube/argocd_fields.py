"""Classifies every field in the `spec` of Argo CD's Applications and ApplicationSets, up to Argo CD 3.6.

A field is inert if it only says when the controller syncs, in which order or how often it retries, or if only the web
UI shows it. The guard assumes that every change is synced and pruned in the end, if need be by hand.
"""

from .spec_fields import LABEL_SELECTOR, TARGET, Fields, NotModelled, blind_spot, inert, modelled

_HELM: Fields = {
    **modelled("releaseName namespace values valuesObject valueFiles ignoreMissingValueFiles"),
    **modelled("kubeVersion apiVersions skipCrds skipSchemaValidation skipTests"),
    **inert("passCredentials version"),  # Argo CD has only one version of Helm
    "parameters": modelled("name value forceString"),
    "fileParameters": modelled("name path"),
}
_KUSTOMIZE: Fields = {
    **modelled("namespace namePrefix nameSuffix images components ignoreMissingComponents kubeVersion apiVersions"),
    **modelled("commonLabels forceCommonLabels labelWithoutSelector labelIncludeTemplates"),
    **modelled("commonAnnotations forceCommonAnnotations commonAnnotationsEnvsubst"),
    "replicas": modelled("name count"),
    "patches": {**modelled("patch path options"), "target": modelled(TARGET)},
    "version": NotModelled("builds with another program than the guard's kustomize"),
}
_SOURCE: Fields = {
    **modelled("repoURL targetRevision tagPrefix path chart ref"),
    **blind_spot("plugin"),
    **inert("name"),
    "helm": _HELM,
    "kustomize": _KUSTOMIZE,
    "directory": modelled("recurse include exclude disableExtensionFilter") | blind_spot("jsonnet"),
}
_APPLICATION: Fields = {
    **modelled("project"),
    **inert("revisionHistoryLimit"),
    "destination": modelled("name server namespace"),
    "source": _SOURCE,
    "sources": _SOURCE,
    # `syncSource` and `hydrateTo` only name the branches through which the output of `drySource` reaches the cluster.
    "sourceHydrator": {
        "drySource": _SOURCE,
        "syncSource": inert("repoURL targetBranch path"),
        "hydrateTo": inert("targetBranch"),
    },
    "ignoreDifferences": {
        **modelled("group kind name namespace jsonPointers jqPathExpressions"),
        "managedFieldsManagers": NotModelled("may hold back edits, and only the cluster knows to which fields"),
    },
    "syncPolicy": {
        **modelled("syncOptions"),
        "managedNamespaceMetadata": modelled("labels annotations"),
        "automated": inert("enabled prune selfHeal allowEmpty"),
        "retry": {**inert("limit refresh"), "backoff": inert("duration factor maxDuration")},
    },
    "info": inert("name value"),
}

_TEMPLATE: Fields = {
    # An Application is created in its ApplicationSet's namespace, whatever the template says.
    "metadata": modelled("name labels annotations finalizers") | inert("namespace"),
    "spec": _APPLICATION,
}
_GENERATOR: Fields = {
    **blind_spot("clusterDecisionResource plugin pullRequest scmProvider"),
    "selector": LABEL_SELECTOR,
    "list": {**modelled("elements elementsYaml"), "template": _TEMPLATE},
    "clusters": {**modelled("values flatList"), "selector": LABEL_SELECTOR, "template": _TEMPLATE},
    "git": {
        **modelled("repoURL revision pathParamPrefix values"),
        **inert("requeueAfterSeconds"),
        "directories": modelled("path exclude"),
        "files": modelled("path exclude"),
        "template": _TEMPLATE,
    },
}
_GENERATOR["matrix"] = {"generators": _GENERATOR, "template": _TEMPLATE}
_GENERATOR["merge"] = {"generators": _GENERATOR, "template": _TEMPLATE, **modelled("mergeKeys")}
_APPLICATION_SET: Fields = {
    **modelled("goTemplate goTemplateOptions templatePatch"),
    **inert("applyNestedSelectors"),  # since Argo CD 3.0, nested selectors always apply
    "generators": _GENERATOR,
    "template": _TEMPLATE,
    "syncPolicy": modelled("applicationsSync preserveResourcesOnDeletion"),
    "ignoreApplicationDifferences": modelled("name jsonPointers jqPathExpressions"),
    "preservedFields": inert("labels annotations"),  # these keep what other programs write on an Application
    "strategy": {
        **inert("type deletionOrder"),
        "rollingSync": {"steps": {**inert("maxUpdate"), "matchExpressions": inert("key operator values")}},
    },
}

ARGOCD_SPECS: dict[str, Fields] = {"Application": _APPLICATION, "ApplicationSet": _APPLICATION_SET}
