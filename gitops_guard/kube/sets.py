"""Names the lists whose order does not matter to Kubernetes. A test compares them with a real API server's OpenAPI."""

from typing import Any

from ..values.data import Path

# Lists of named items, which are merged by name.
KEYED = ("containers", "volumes", "volumeMounts", "ports", "imagePullSecrets", "dependsOn")
_SETS = ("tolerations", "accessModes", "matchExpressions", "matchFields")
_OF_RULE = ("verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs")


def is_set(path: Path, items: list[Any]) -> bool:
    """Returns whether a list's order does not matter.

    Only the end of its path and its items are looked at, so that such a list is recognised in Helm values too.
    """
    outer, parent, key = (None, None, None, *path)[-3:]
    if key == "rules":
        # An Ingress, Prometheus and an audit policy have `rules` too, and take the first that matches.
        return all(type(item) is dict and "verbs" in item and item.keys() <= set(_OF_RULE) for item in items)
    if key == "subjects":
        return all(type(item) is dict and "kind" in item for item in items)
    return (
        key in _SETS
        or (key in _OF_RULE and outer == "rules" and all(isinstance(item, str) for item in items))
        or (key in ("add", "drop") and parent == "capabilities")
        or (key == "values" and outer in ("matchExpressions", "matchFields"))
    )
