"""Models how the API server changes an object: it adds defaults, drops zero values, and normalises amounts."""

from typing import Any

from ..model.documents import Doc
from ..values.amounts import parse_amount
from ..values.data import ABSENT, Item, Path, map_at, same, text_of

_BUILT_IN_GROUPS = ("admissionregistration", "apiextensions", "networking", "node", "rbac", "scheduling", "storage")
# Defaults by the last key of the path, used when `managedFields` cannot say who set a value. The OpenAPI schema lists
# no defaults for built-in kinds.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "allocateLoadBalancerNodePorts": (True,),
    "apiGroup": ("", "rbac.authorization.k8s.io"),
    "apiVersion": ("v1",),
    "backoffLimit": (6,),
    "completionMode": ("NonIndexed",),
    "completions": (1,),
    "concurrencyPolicy": ("Allow",),
    "defaultMode": (0o644,),
    "dnsPolicy": ("ClusterFirst",),
    "expirationSeconds": (3600,),
    "externalTrafficPolicy": ("Cluster",),
    "failedJobsHistoryLimit": (1,),
    "failureThreshold": (3,),
    "internalTrafficPolicy": ("Cluster",),
    "ipFamilyPolicy": ("SingleStack",),
    "minReplicas": (1,),
    "parallelism": (1,),
    "partition": (0,),
    "periodSeconds": (10,),
    "podManagementPolicy": ("OrderedReady",),
    "progressDeadlineSeconds": (600,),
    "protocol": ("TCP",),
    "reclaimPolicy": ("Delete",),
    "replicas": (1,),
    "resources": ({},),
    "restartPolicy": ("Always",),
    "revisionHistoryLimit": (10,),
    "schedulerName": ("default-scheduler",),
    "scheme": ("HTTP",),
    "securityContext": ({},),
    "selectPolicy": ("Max",),
    "sessionAffinity": ("None",),
    "successThreshold": (1,),
    "successfulJobsHistoryLimit": (3,),
    "suspend": (False,),
    "terminationGracePeriodSeconds": (30,),
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    "timeoutSeconds": (1,),
    "type": ("ClusterIP", "Opaque", "RollingUpdate", ""),
    "volumeBindingMode": ("Immediate",),
    "volumeMode": ("Filesystem",),
    "whenDeleted": ("Retain",),
    "whenScaled": ("Retain",),
}
# `false` and `0` are dropped for these keys only. For other keys they are real values, as in `runAsUser: 0`.
_ZERO_IS_UNSET = (
    *("hostIPC", "hostNetwork", "hostPID", "paused", "publishNotReadyAddresses", "readOnly", "stdin", "stdinOnce"),
    *("tty", "globalDefault", "hostPort", "initialDelaySeconds", "minReadySeconds", "nodePort", "divisor"),
    *("failureThreshold", "periodSeconds", "successThreshold", "timeoutSeconds"),
)
_EMPTY_IS_SET = ("emptyDir", "namespaceSelector", "podSelector", "selector", "storageClassName")
_FREE_MAPS = ("annotations", "binaryData", "data", "hard", "labels", "matchLabels", "nodeSelector", "stringData")
_QUANTITY_MAPS = ("capacity", "default", "defaultRequest", "hard", "limits", "max", "min", "overhead", "requests")
_QUANTITY_KEYS = ("averageValue", "cpu", "divisor", "memory", "size", "sizeLimit", "storage", "targetAverageValue")


def is_built_in(doc: Doc) -> bool:
    group = doc.identity.group if doc.identity else ""
    return "." not in group or (group.endswith(".k8s.io") and group.partition(".")[0] in _BUILT_IN_GROUPS)


def is_free_form(path: Path) -> bool:
    """Tells whether the path is in a map of user-chosen keys, such as labels, which the server leaves alone."""
    return any(step in _FREE_MAPS for step in path[:-1]) or "values" in path[:2]


def is_default(doc: Doc, path: Path, value: Any) -> bool:
    """Tells whether the server gives a built-in kind this value when the field is not set."""
    key, parent = path[-1], map_at(doc.body, *path[:-1])
    if key == "imagePullPolicy":
        image = text_of(parent.get("image")).rpartition("/")[2]
        is_latest = image.partition("@")[0].endswith(":latest") or ":" not in image
        return bool(value == ("Always" if is_latest else "IfNotPresent"))
    if key == "targetPort":
        return same(value, parent.get("port"))
    if key in ("maxSurge", "maxUnavailable") and "rollingUpdate" in path:
        return same(value, "25%" if doc.kind == "Deployment" else int(key == "maxUnavailable"))
    if path[-2:] == ("httpGet", "path"):
        return bool(value == "/")
    # In other places these keys have another default or none, such as a webhook's timeout or a sidecar's
    # `restartPolicy`.
    if key in ("periodSeconds", "timeoutSeconds") and not any(str(step).endswith("Probe") for step in path):
        return False
    if key == "restartPolicy" and "containers" not in parent:
        return False
    return any(same(value, default) for default in _DEFAULTS.get(str(key), ()))


def default_in(schema: Any, path: Path) -> Any:
    """Returns the default that a custom resource's OpenAPI schema gives at the path, or ABSENT."""
    default = ABSENT
    for step in path:
        inherited = map_at(default).get(step, ABSENT) if isinstance(step, str) else ABSENT
        schema = map_at(schema, "items") if isinstance(step, int | Item) else map_at(schema, "properties", step)
        default = schema.get("default", ABSENT) if inherited is ABSENT else inherited
    return default


def counts_as_unset(doc: Doc, path: Path, value: Any) -> bool:
    """Tells whether the server treats the value as if it had not been sent."""
    if value is None:
        return True
    if value or not is_built_in(doc) or is_free_form(path) or not isinstance(path[-1], str):
        return False
    if type(value) in (bool, int):
        return path[-1] in _ZERO_IS_UNSET or doc.kind == "CustomResourceDefinition"
    return path[-1] not in _EMPTY_IS_SET or doc.kind == "Service"


def means_the_same(doc: Doc, path: Path, sent: Any, served: Any) -> bool:
    if same(sent, served) or (sent == {} and type(served) is dict):
        return True
    if doc.kind == "Secret" and path[0] == "data" and isinstance(sent, str):
        return bool("".join(sent.split()) == served)
    if "hard" not in path and is_free_form(path) and "resources" not in path[2:]:
        return False
    parent = path[-2] if len(path) > 1 else None
    if parent in _QUANTITY_MAPS or path[-1] in _QUANTITY_KEYS or path[-2:] == ("target", "value"):
        amount = parse_amount(sent, milli=True)
        return amount is not None and amount == parse_amount(served, milli=True)
    # An operator's webhook writes `1h` back as `1h0m0s`.
    amount = parse_amount(sent)
    is_respelled = not is_built_in(doc) and isinstance(served, str) and served.endswith("s")
    return is_respelled and amount is not None and amount == parse_amount(served)
