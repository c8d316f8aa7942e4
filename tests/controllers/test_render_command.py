import json
import re

import pytest

from gitops_guard.read.files import read_manifests
from tests.controllers.objects import (
    SIZES,
    rendered,
    resource,
    set_spec,
)

pytestmark = pytest.mark.needs("kustomize", "helm")


def test_the_tree_shows_parents_children_and_blind_spots(flux, snapshot):
    snapshot.snapshot_dir = "tests/snapshots/render"
    snapshot.assert_match(flux.run("render", "--format", "tree").out, "flux.txt")


def test_json_names_each_resources_environment_and_parent(flux):
    data = flux.run("render", "--format", "json").json
    parents = {each["object"]["kind"]: (each["environment"], each["parent"]) for each in data["resources"]}
    assert (parents["GitRepository"], parents["Deployment"]) == (("prod", None), ("prod", "HelmRelease/booking"))
    assert [(each["environment"], each["resource"]) for each in data["unseen"]] == [("prod", "HelmRelease/mailer")]


def test_yaml_holds_the_same_objects_as_kubectl_reads_them(flux):
    data = {"a": "y", "b": "1e3", "c": "two\n::error::lines\n", "d": "0o7", "e": "\x1b[0m"}
    flux.write("apps/mailer/odd.yaml", json.dumps(resource("v1", "ConfigMap", "odd", data=data)))
    text = flux.run("render").out
    assert [doc.body for doc in read_manifests(text.encode()).docs] == [
        each["object"] for each in flux.run("render", "--format", "json").json["resources"]
    ]
    assert (rendered(flux)["ConfigMap/odd"]["data"], re.search(r"(?m)^\s*::|\x1b", text)) == (data, None)


def test_a_revision_is_rendered_in_place_of_the_work_tree(flux):
    flux.replace(SIZES, '"3"', '"5"')
    assert [rendered(flux, *args)["Deployment/booking"]["spec"]["replicas"] for args in ((), ("--rev", "HEAD"))] == [
        5,
        3,
    ]


def test_the_environment_option_renders_one_environment_of_a_listed_source(overlays):
    data = overlays.run("render", "--format", "json", "--environment", "staging").json
    assert {each["environment"] for each in data["resources"]} == {"staging"}
    assert overlays.run("render", "--environment", "stage").status == 2


def test_with_no_environments_render_prints_the_manifests_as_written(shop):
    assert rendered(shop)["Deployment/api"]["spec"]["replicas"] == 4


def test_secrets_are_masked_wherever_they_go(flux):
    flux.write(
        "clusters/prod/vault.yaml", resource("v1", "Secret", "vault", "flux-system", stringData={"KEY": "heron"})
    )
    set_spec(flux, "clusters/prod/mailer.yaml", postBuild={"substituteFrom": [{"kind": "Secret", "name": "vault"}]})
    data = {"a": "key=${KEY}", "url": "db://app:heron2@db/x", "values.yaml": "db: {password: stork}\npods: 7\n"}
    flux.write("apps/mailer/settings.yaml", resource("v1", "ConfigMap", "settings", data=data))
    text = flux.run("render").out
    assert (re.search("heron|stork", text), "pods: 7" in text) == (None, True)
