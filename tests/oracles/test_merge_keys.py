"""Compares the small schema with kustomize's own, by patching every list of every built-in kind.

The lists come from a real API server, so that none is taken from the table that is being tested.
"""

import json

import pytest

from gitops_guard.kube.served_apis import built_in_apis
from tests.support.cluster import PROGRAMS, control_plane
from tests.support.kustomize_runs import guards_build, plain_build

pytestmark = pytest.mark.needs(*PROGRAMS, "kustomize")

# Kustomize's schema is that of 1.21.2. It lacks some APIs of the other two versions, and must not merge their lists.
KUBE_VERSIONS = ("1.15.0", "1.21.2", "1.36.0")
# These kinds are in kustomize's schema, but a server's discovery never lists them under these names.
UNLISTED = ("policy/v1beta1/Eviction", "authentication.k8s.io/v1/TokenRequest", "autoscaling/v1/Scale")
METADATA = {"properties": {"metadata": {"$ref": "#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}}}


@pytest.fixture(scope="module")
def definitions(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as plane:
        return plane.call("GET", "/openapi/v2")["definitions"]


def with_every_list(schema, side, definitions, seen=()):
    """Returns a value with two items in each list, or None if the schema has no list.

    The first item has the same keys in the base and in the patch.
    """
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        return None if name in seen else with_every_list(definitions[name], side, definitions, (*seen, name))
    if schema.get("type") == "array":
        return two_items(schema, side, definitions, seen)
    fields = schema.get("properties", {})
    values = {name: with_every_list(field, side, definitions, seen) for name, field in fields.items()}
    return {name: value for name, value in values.items() if value} or None


def two_items(schema, side, definitions, seen):
    if "$ref" not in schema["items"]:
        return ["both", side]
    first_key = schema.get("x-kubernetes-patch-merge-key", "name")
    other_keys = [key for key in schema.get("x-kubernetes-list-map-keys", []) if key != first_key]
    # Kustomize looks into no list that it replaces whole.
    is_merged = "merge" in schema.get("x-kubernetes-patch-strategy", "")
    below = with_every_list(schema["items"], side, definitions, seen) if is_merged else None
    shared = (below or {}) | dict.fromkeys([first_key, *other_keys], "both") | {f"from-{side}": True}
    # If there are several keys, only the later ones distinguish the second item from the first.
    return [shared, {first_key: "both" if other_keys else side} | dict.fromkeys(other_keys, side)]


def every_kind(definitions):
    """Returns each API and kind, with the server's schema for a kind of that name."""
    kinds = {
        f"{name['group']}/{name['version']}/{name['kind']}".lstrip("/"): schema
        for schema in definitions.values()
        for name in schema.get("x-kubernetes-group-version-kind", [])
        if not name["kind"].endswith("List") and "ObjectMeta" in str(schema.get("properties", {}).get("metadata"))
    }
    by_name = {full_name.rpartition("/")[2]: schema for full_name, schema in sorted(kinds.items())}
    older = [
        name for version in KUBE_VERSIONS for name in built_in_apis(version) if name.rpartition("/")[2][0].isupper()
    ]
    return {name: by_name.get(name.rpartition("/")[2], METADATA) for name in [*older, *UNLISTED]} | kinds


def resources(definitions, side):
    for number, (full_name, schema) in enumerate(every_kind(definitions).items()):
        api, _, kind = full_name.rpartition("/")
        body = with_every_list(schema, side, definitions)
        yield body | {"apiVersion": api, "kind": kind, "metadata": body["metadata"] | {"name": f"object-{number}"}}


def stream(bodies):
    return "\n---\n".join(map(json.dumps, bodies)).encode()


def assert_same_output(repo, bodies, patches):
    repo.write("app/all.yaml", stream(bodies)).write("app/patches.yaml", stream(patches))
    kustomization = {"namespace": "shop", "resources": ["all.yaml"], "patches": [{"path": "patches.yaml"}]}
    repo.write("app/kustomization.yaml", kustomization)
    plain = plain_build(repo.path / "app")
    assert plain.returncode == 0, plain.stderr
    output, has_small_schema, _ = guards_build(repo, "app")
    assert has_small_schema
    assert output.splitlines() == plain.stdout.splitlines()
    return output


def test_each_built_in_kind_is_patched_and_given_a_namespace_as_by_plain_kustomize(repo, definitions):
    bodies = list(resources(definitions, "base"))
    output = assert_same_output(repo, bodies, resources(definitions, "patch"))
    assert len(bodies) > 120
    assert 150 < output.count(b"from-base: true") < output.count(b"from-patch: true"), "some lists merge, and some not"


def test_a_built_in_kind_inside_another_resource_is_patched_as_by_plain_kustomize(repo, definitions):
    """Kustomize recognises a map by its `apiVersion` and `kind`, at any depth."""

    def holders(side):
        [deployment, *_] = (body for body in resources(definitions, side) if body["kind"] == "StatefulSet")
        inner = deployment | {"apiVersion": "apps/v1"}
        named = {"metadata": {"name": "holder"}}
        return [
            {"apiVersion": "example.com/v1", "kind": "Wrapper", "spec": {"object": inner}} | named,
            {"apiVersion": "apps/v1", "kind": "ControllerRevision", "data": inner} | named,
        ]

    assert b"from-base: true" in assert_same_output(repo, holders("base"), holders("patch"))
