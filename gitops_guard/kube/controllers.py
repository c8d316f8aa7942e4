"""Describes the objects of Flux and Argo CD, and what their fields do to a build."""

from ..model.documents import Doc
from ..values.data import Path, text_of, value_at
from .marks import OPERATOR, annotation_path
from .resource_sets import plain_field_of_entry

_SOURCES = "source.toolkit.fluxcd.io"
INSTANCE, INPUT_PROVIDER = "FluxInstance", "ResourceSetInputProvider"
FILE_SOURCES = ("GitRepository", "OCIRepository", "Bucket")
OF_OPERATOR = ("ResourceSet", INPUT_PROVIDER, INSTANCE)
GROUPS = {
    "Kustomization": "kustomize.toolkit.fluxcd.io",
    "HelmRelease": "helm.toolkit.fluxcd.io",
    "ArtifactGenerator": "source.extensions.fluxcd.io",
    **dict.fromkeys(("GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket"), _SOURCES),
    "ExternalArtifact": _SOURCES,
    **dict.fromkeys(OF_OPERATOR, "fluxcd.controlplane.io"),
    "Application": "argoproj.io",
    "ApplicationSet": "argoproj.io",
    "ConfigMap": "",
    "Secret": "",
}
FLUX_PARENTS = ("Kustomization", "HelmRelease", "ResourceSet")
SKIP_MARKER = "+argocd:skip-file-rendering"  # Argo CD skips a file that has this, even in a comment
ARGOCD_PARENTS = ("Application", "ApplicationSet")
_CAN_BE_SUSPENDED = ("Kustomization", "HelmRelease", "GitRepository", "OCIRepository", "HelmChart")
_SUSPEND: Path = ("spec", "suspend")
_SKIP_RECONCILE: Path = ("metadata", "annotations", "argocd.argoproj.io/skip-reconcile")
_RECONCILE: Path = annotation_path(OPERATOR + "reconcile")
TRUE_IN_GO = ("1", "t", "T", "true", "True", "TRUE")  # as Go's strconv.ParseBool reads it


def _in_each_source(fields: str) -> str:
    return " ".join(
        f"{key}.{field}" for key in ("source", "sources", "sourceHydrator.drySource") for field in fields.split()
    )


# These tables list fields under `spec`, without list indexes. `_FEEDS` is for `only_feeds_a_build`, and `_CONTROLS` for
# `is_control_field`.
_FEEDS = {
    "Kustomization": "patches images postBuild.substitute",
    "HelmRelease": "values postRenderers",
    "ResourceSet": "inputs",
    INPUT_PROVIDER: "defaultValues",
    "Application": _in_each_source(
        "helm.values helm.valuesObject helm.valueFiles helm.parameters helm.fileParameters "
        "kustomize.images kustomize.patches kustomize.replicas"
    ),
}
_OF_FLUX = "suspend serviceAccountName kubeConfig sourceRef url endpoint bucketName"
_CONTROLS = {
    **dict.fromkeys(("GitRepository", "OCIRepository", "HelmRepository", "Bucket"), _OF_FLUX),
    "ResourceSet": "serviceAccountName inputsFrom",
    "Kustomization": f"{_OF_FLUX} path prune deletionPolicy",
    "HelmRelease": f"{_OF_FLUX} chart.spec.chart chart.spec.sourceRef chartRef",
    "HelmChart": f"{_OF_FLUX} chart",
    INPUT_PROVIDER: "type url serviceAccountName",
    INSTANCE: "sync.kind sync.name sync.url sync.ref sync.path",
    "ArtifactGenerator": "sources artifacts pathPattern",
    "Application": "project destination.server destination.name syncPolicy.automated sourceHydrator.syncSource "
    + _in_each_source("repoURL path chart"),
}


def is_kind(doc: Doc, *kinds: str) -> bool:
    """Returns whether a document has one of these kinds. The API group counts too, since other APIs reuse the names."""
    return doc.kind in kinds and doc.identity is not None and doc.identity.group == GROUPS[doc.kind]


def source_address(source: Doc) -> str:
    """Returns the address of a Flux source. A Bucket has no `url`, so its endpoint, name and prefix are joined."""
    keys = ("endpoint", "bucketName", "prefix") if source.kind == "Bucket" else ("url",)
    parts = (value_at(source.body, ("spec", key)) for key in keys)
    return "/".join(part.strip("/") for part in parts if part and isinstance(part, str))


def suspension_of(doc: Doc) -> Path | None:
    """Returns the field that suspends a parent or a source, or None if it is not suspended."""
    if is_kind(doc, *_CAN_BE_SUSPENDED) and value_at(doc.body, _SUSPEND) is True:
        return _SUSPEND
    if is_kind(doc, *OF_OPERATOR) and text_of(value_at(doc.body, _RECONCILE)).lower() == "disabled":
        return _RECONCILE
    is_skipped = is_kind(doc, "Application") and value_at(doc.body, _SKIP_RECONCILE) in TRUE_IN_GO
    return _SKIP_RECONCILE if is_skipped else None


def only_feeds_a_build(doc: Doc, path: Path) -> bool:
    """Returns whether a field is only an input to a build.

    Such fields are values, parameters, patches, images, variables, a generator's elements or files, and a ResourceSet's
    inputs.
    """
    keys = _keys(path)
    if is_kind(doc, "ConfigMap", "Secret"):
        return keys[:1] in (("data",), ("stringData",), ("binaryData",))
    if is_kind(doc, "ApplicationSet") and (inner := _in_generator(keys)):
        return inner[1] in ("elements", "elementsYaml", "values", "files", "directories")
    if is_kind(doc, "ResourceSet") and (in_entry := plain_field_of_entry(doc, path)):
        # A field with a template action is left out. An action is code, which may act differently on later inputs.
        return not is_control_field(*in_entry)
    return _lies_in(_FEEDS, doc, keys)


def is_control_field(doc: Doc, path: Path) -> bool:
    """Returns whether a field controls what a parent deploys, where, or with which rights.

    Examples are an address, a path, `prune`, `suspend`, a project and a service account.
    """
    keys = _keys(path)
    if is_kind(doc, "ApplicationSet") and (inner := _in_generator(keys)):
        return inner[1] == "repoURL"
    return _lies_in(_CONTROLS, doc, keys) or (is_kind(doc, *OF_OPERATOR) and path == _RECONCILE)


def _keys(path: Path) -> tuple[str, ...]:
    return tuple(step for step in path if type(step) is str)


def _in_generator(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Returns a field's keys from the kind of its innermost generator on.

    Returns () if the field is not in a generator, or is in the generator's template.
    """
    keys = keys[2:] if keys[:2] == ("spec", "generators") else ()
    while keys[:2] in (("matrix", "generators"), ("merge", "generators")):
        keys = keys[2:]
    return keys if len(keys) > 1 and keys[1] != "template" else ()


def _lies_in(table: dict[str, str], doc: Doc, keys: tuple[str, ...]) -> bool:
    if doc.kind not in GROUPS or not is_kind(doc, doc.kind):
        return False
    kind = doc.kind
    if kind == "ApplicationSet" and "template" in keys:
        kind, keys = "Application", keys[keys.index("template") + 1 :]
    fields = (("spec", *field.split(".")) for field in table.get(kind, "").split())
    return any(keys[: len(field)] == field for field in fields)


def target_namespace(parent: Doc) -> str:
    """Returns the namespace that a parent deploys to, or "" if it names none."""
    paths = (("spec", "targetNamespace"), ("spec", "destination", "namespace"))
    written = (value_at(parent.body, path) for path in paths)
    default = parent.namespace if parent.kind == "HelmRelease" else ""
    return next((name for name in written if isinstance(name, str) and name), default)
