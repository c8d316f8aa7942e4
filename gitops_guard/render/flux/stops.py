"""Finds what Flux's kustomize-controller would refuse, although kustomize renders it."""

from collections.abc import Iterator

from ...kube.marks import FLUX, flux_mark
from ...kube.scopes import DEFINED_KIND, is_built_in, is_cluster_scoped
from ...model.documents import Doc, Identity
from ...values.data import value_at
from ..inputs import BuildInputs, Stop
from ..specs import text_at
from .envsubst import Use

# All of Flux's own kinds are namespaced. The scope of any other custom kind is known only if git has its CRD.
_FLUX_GROUPS = (".toolkit.fluxcd.io", ".extensions.fluxcd.io")


def unset_variable(use: Use, is_certain: bool) -> Stop:
    who = (
        "Flux refuses it"
        if is_certain
        else "Flux refuses it by default from 2.9 on, and earlier versions make it empty"
    )
    problem = f"the variable ${{{use.name}}} has no value and no default: {who}"
    cure = (
        f"write $${{{use.name}}} if Flux is to leave it alone, as in a script; "
        f"or set it under `postBuild`; or give it a default, as in ${{{use.name}:=value}}"
    )
    return Stop(problem, cure, use.written, is_certain)


def build_stops(inputs: BuildInputs) -> list[Stop]:
    """Returns the problems that would stop Flux whatever the Kustomization's settings are."""
    if not inputs.needs_helm:
        return []
    problem = "Flux runs kustomize without Helm, so it cannot build `helmCharts`"
    return [Stop(problem, "deploy the chart with a HelmRelease", "helmCharts")]


def apply_stops(docs: list[Doc], decrypts: bool) -> Iterator[Stop]:
    for doc in docs:
        if not decrypts and _needs_decryption(doc):
            problem = f"{doc.label} is encrypted with SOPS, and its Kustomization has no `decryption`"
            yield Stop(problem, "set `decryption: {provider: sops}` in the Kustomization, with its key", "sops:")
    applied = [doc for doc in docs if _is_applied(doc) or _defines_namespaced_kind(doc)]
    yield from namespace_stops(applied, "set its `metadata.namespace`, or `targetNamespace` in its Kustomization")


def namespace_stops(docs: list[Doc], cure: str) -> Iterator[Stop]:
    defined = {_defined_kind(doc) for doc in docs if _defines_namespaced_kind(doc)}
    for doc in docs:
        if doc.identity and not doc.namespace and _is_namespaced(doc.identity, defined):
            yield Stop(f"{doc.label} has no namespace, and Flux does not give it a default one", cure)


def _needs_decryption(doc: Doc) -> bool:
    is_encrypted = doc.kind == "Secret" and doc.body.get("apiVersion") == "v1" and "sops" in doc.body
    return is_encrypted and text_at(doc.body, "metadata", "annotations", FLUX + "decrypt").lower() != "disabled"


def _defines_namespaced_kind(doc: Doc) -> bool:
    return doc.kind == "CustomResourceDefinition" and value_at(doc.body, ("spec", "scope")) == "Namespaced"


def _defined_kind(definition: Doc) -> tuple[str, str]:
    return text_at(definition.body, "spec", "group"), text_at(definition.body, *DEFINED_KIND)


def _is_namespaced(identity: Identity, defined: set[tuple[str, str]]) -> bool:
    """Returns whether the kind is known to be namespaced. If its scope is not known, returns False."""
    group, kind = identity.group, identity.kind
    if is_cluster_scoped(group, kind) or "${" in group + kind:
        return False
    return is_built_in(group) or group.endswith(_FLUX_GROUPS) or (group, kind) in defined


def _is_applied(doc: Doc) -> bool:
    return not flux_mark(doc, None, "reconcile: disabled", "ssa: Ignore")
