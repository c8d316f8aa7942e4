"""Compares the APIs that a chart sees with the discovery of a real API server."""

import pytest

from tests.controllers.objects import rendered
from tests.support.cluster import PROGRAMS, control_plane, named
from tests.support.repos import EXAMPLES
from tests.support.servers import wait_for

pytestmark = pytest.mark.needs(*PROGRAMS, "kustomize", "helm")
PROBE = """apiVersion: v1
kind: ConfigMap
metadata:
  name: probe
data:
  told: {{ join " " .Capabilities.APIVersions | quote }}
"""


def definition():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    versions = [
        {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"scale": scale}},
        {"name": "v1beta1", "served": True, "storage": False, "schema": schema},
        {"name": "v1alpha1", "served": False, "storage": False, "schema": schema},
    ]
    names = {"kind": "Widget", "plural": "widgets"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions}
    return named("CustomResourceDefinition", "widgets.example.com", "apiextensions.k8s.io/v1", spec=spec)


def discovery_of(plane):
    """Returns the discovery as Helm reads it: each group version, and the kind of each resource and subresource."""
    groups = plane.call("GET", "/apis")["groups"]
    paths = ["/api/v1", *(f"/apis/{version['groupVersion']}" for group in groups for version in group["versions"])]
    found = set()
    for listed in (plane.call("GET", path) for path in paths):
        api = listed["groupVersion"]
        found.update([api], (f"{api}/{resource['kind']}" for resource in listed["resources"]))
    return found


def test_a_chart_is_told_exactly_what_a_real_server_of_that_version_serves(repo, tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as plane:
        plane.apply(definition())
        wait_for(lambda: {"example.com/v1/Widget", "example.com/v1beta1/Widget"} <= discovery_of(plane), "the kind")
        served, version = discovery_of(plane), plane.call("GET", "/version")["gitVersion"]
    repo.lay(EXAMPLES / "flux").write("charts/service/templates/probe.yaml", PROBE)
    repo.write("clusters/prod/widgets.yaml", definition())
    repo.policy(environments={"prod": {"flux": {"path": "clusters/prod", "kube_version": version}}}).land()
    assert set(rendered(repo)["ConfigMap/probe"]["data"]["told"].split()) == served
