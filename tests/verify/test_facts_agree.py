"""Checks the guard's built-in facts about Kubernetes against a real API server's discovery and OpenAPI."""

import re

from gitops_guard.kube.scopes import is_cluster_scoped
from gitops_guard.kube.sets import KEYED, is_set
from tests.support.sites import LIVE

pytestmark = LIVE

# Every list of a built-in kind that the guard reads as a set. The API calls these lists `atomic`, but that is only
# about merging: no description says that their order matters.
SETS = {
    "Capabilities": {"add", "drop"},
    "ClusterRole": {"rules"},
    "ClusterRoleBinding": {"subjects"},
    "LabelSelector": {"matchExpressions"},
    "LabelSelectorRequirement": {"values"},
    "NodeSelectorRequirement": {"values"},
    "NodeSelectorTerm": {"matchExpressions", "matchFields"},
    "PersistentVolumeClaimSpec": {"accessModes"},
    "PodSpec": {"tolerations"},
    "PolicyRule": {"apiGroups", "nonResourceURLs", "resourceNames", "resources", "verbs"},
    "Role": {"rules"},
    "RoleBinding": {"subjects"},
}
ROOTS = ("Deployment", "PersistentVolumeClaim", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "Ingress")


def test_the_guard_and_the_server_agree_on_which_kinds_are_cluster_scoped(servers):
    call = servers[0].call
    versions = [each["groupVersion"] for group in call("GET", "/apis")["groups"] for each in group["versions"]]
    lists = [call("GET", "/api/v1"), *(call("GET", f"/apis/{version}") for version in versions)]
    served = {
        (listed["groupVersion"].rpartition("/")[0], each["kind"]): not each["namespaced"]
        for listed in lists
        for each in listed["resources"]
        if "/" not in each["name"]
    }
    assert len(served) > 50
    assert {kind for kind, is_wide in served.items() if is_cluster_scoped(*kind) != is_wide} == set()


def lists_in(definitions, name, path=()):
    """Yields each list inside a type: the type that holds it, its path, its schema and a sample item."""
    for key, schema in definitions[name].get("properties", {}).items():
        is_list = schema.get("type") == "array"
        below = (schema["items"] if is_list else schema).get("$ref", "").rpartition("/")[2]
        if is_list:
            sample = dict.fromkeys(definitions[below].get("properties", ())) if below else "text"
            yield name.rpartition(".")[2], (*path, key), schema, sample
        if below and key != "status":
            yield from lists_in(definitions, below, (*path, key, 0) if is_list else (*path, key))


def test_the_api_gives_no_order_to_the_lists_that_the_guard_reads_as_sets(servers):
    definitions = servers[0].call("GET", "/openapi/v2")["definitions"]
    roots = [name for name in definitions if name.startswith("io.k8s.api.") and name.rpartition(".")[2] in ROOTS]
    found = {}
    for owner, path, schema, sample in (each for root in roots for each in lists_in(definitions, root)):
        if is_set(path, [sample]):
            found.setdefault(owner, set()).add(path[-1])
            assert not re.search(r"\b(order|first|precedence)\b", schema["description"]), path
        elif path[-1] in KEYED and owner in ("PodSpec", "Container"):
            assert schema["x-kubernetes-list-type"] == "map", path
    assert found == SETS
