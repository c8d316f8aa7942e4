"""Lists the fields that the API server does not allow to change."""

from typing import Any

from ..model.documents import Doc
from ..values.amounts import parse_amount
from ..values.data import ABSENT, Path, value_at
from .scopes import is_built_in

_SELECTOR = "spec.selector"
# No field below these may be added, removed or changed.
IMMUTABLE = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet"), (_SELECTOR,)),
    "StatefulSet": (_SELECTOR, "spec.volumeClaimTemplates", "spec.serviceName"),
    "Job": ("spec.template",),
    "PersistentVolumeClaim": ("spec.accessModes", _SELECTOR, "spec.dataSource", "spec.dataSourceRef"),
    "PersistentVolume": (
        "spec.csi.driver",
        "spec.csi.volumeHandle",
        "spec.nfs",
        "spec.hostPath.path",
        "spec.local.path",
    ),
    "StorageClass": ("provisioner", "parameters"),
    **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), ("roleRef",)),
}
# The API server fills these in, so adding or removing one in a manifest may change nothing.
IMMUTABLE_ONCE_SET = {
    "StatefulSet": ("spec.podManagementPolicy",),
    "PersistentVolumeClaim": ("spec.storageClassName", "spec.volumeMode", "spec.volumeName"),
    "StorageClass": ("reclaimPolicy", "volumeBindingMode"),
    "Service": ("spec.clusterIP",),
    "Secret": ("type",),
}
CLAIM_SIZE: Path = ("spec", "resources", "requests", "storage")
_DATA = ("data", "binaryData", "stringData")
_FILLED_IN = {"apiVersion", "apiGroup", "kind", "volumeMode", "creationTimestamp", "status"}


def immutable_field(before: Doc, path: Path, old: Any, new: Any, is_certain: bool = True) -> str | None:
    """Returns the immutable field that an edit alters, or None.

    If `is_certain` is false, a field that the edit may alter counts too.
    """
    if not before.identity or not is_built_in(before.identity.group):
        return None
    kind, is_replaced = before.kind, ABSENT not in (old, new)
    if kind == "PersistentVolumeClaim" and path == CLAIM_SIZE:
        was, now = parse_amount(old), parse_amount(new)
        return ".".join(map(str, path)) if was and now and now.number < was.number else None
    if kind in ("ConfigMap", "Secret") and path[:1] and path[0] in _DATA:
        return str(path[0]) if value_at(before.body, ("immutable",)) is True else None
    if not is_replaced and _FILLED_IN.intersection(path):
        return None
    fields = (*IMMUTABLE.get(kind, ()), *(IMMUTABLE_ONCE_SET.get(kind, ()) if is_replaced or not is_certain else ()))
    return next((field for field in fields if path[: field.count(".") + 1] == tuple(field.split("."))), None)
