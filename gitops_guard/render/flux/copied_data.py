"""Fills in the ConfigMaps and Secrets of a ResourceSet whose data the Flux Operator copies from another object."""

from dataclasses import replace
from typing import Any

from ...kube.configmaps import has_unknown_data
from ...kube.controllers import is_kind
from ...kube.marks import OPERATOR
from ...model.documents import Doc
from ...values.data import map_at
from ...values.unknown import Unknown
from ..controller import View
from ..plans import BlindSpot, Plan
from ..processes import Failed
from ..specs import ENCRYPTED, data_of, text_at
from .sources import COMMIT_THE_OBJECT

_COPY_FROM, _KUBECONFIG_FROM = OPERATOR + "copyFrom", OPERATOR + "convertKubeConfigFrom"
_OF_KUBECONFIG = ("address", "ca.crt")
_CAUSE = "is copied from an object that is not in the repository"


def with_copied_data(body: Any, resource_set: Doc, view: View, plan: Plan) -> Any:
    """Returns the object with the data that its `copyFrom` annotation names. Raises Failed.

    If the environment lacks the original, `data` becomes null, and `with_unknown_data` later marks it as unknown.
    """
    kind, original = body["kind"], _annotation(body, _COPY_FROM)
    if not original or body["apiVersion"] != "v1" or kind not in ("ConfigMap", "Secret"):
        return body
    if original.count("/") != 1 and "${" not in original:
        raise Failed(f"`{original}` under {_COPY_FROM} is not NAMESPACE/NAME", "write it in that form")
    namespace, _, name = original.partition("/")
    copies = [doc for doc in view.copies(kind, namespace, name) if doc.cluster == resource_set.cluster]
    view.reads += copies
    if not copies or any(has_unknown_data(copy) or data_of(copy) != data_of(copies[0]) for copy in copies):
        plan.unknowns.append(BlindSpot(f"it copies {kind}/{name}, which is not in the repository", COMMIT_THE_OBJECT))
        return {key: value for key, value in body.items() if key != "stringData"} | {"data": None}
    source, data = copies[0].body, data_of(copies[0])
    if kind == "ConfigMap":
        binary = map_at(source, "binaryData")
        return body | {"data": data} | ({"binaryData": binary} if binary else {})
    plan.secrets |= {value for value in data.values() if ENCRYPTED not in value}
    return {"type": text_at(source, "type") or "Opaque"} | body | {"data": map_at(body, "data"), "stringData": data}


def with_unknown_data(doc: Doc) -> Doc:
    if not is_kind(doc, "ConfigMap", "Secret"):
        return doc
    if (original := _annotation(doc.body, _COPY_FROM)) and doc.body.get("data") is None:
        return replace(doc, body=doc.body | {"data": Unknown(f"(a copy of {original})", _CAUSE, COMMIT_THE_OBJECT)})
    if doc.kind == "ConfigMap" and (original := _annotation(doc.body, _KUBECONFIG_FROM)):
        unknown = Unknown(f"(from {original})", "is taken from a kubeconfig in a Secret")
        return replace(doc, body=doc.body | {"data": dict.fromkeys(_OF_KUBECONFIG, unknown) | map_at(doc.body, "data")})
    return doc


def _annotation(body: Any, key: str) -> str:
    return text_at(body, "metadata", "annotations", key)
