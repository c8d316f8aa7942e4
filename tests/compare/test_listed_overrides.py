"""If a Flux or Argo CD object overrides a source that the policy lists by hand, the override is `unseen`."""

import pytest

from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

FLUX = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: orders}\nspec: {%s}\n"
APP = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: search}\nspec: {source: {%s}}\n"
SET = (
    "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: orders}\n"
    "spec: {generators: [{list: {elements: [{env: prod}]}}], template: {spec: {source: {path: 'overlays/{{env}}'}}}}\n"
)
VARIABLES = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {REPLICAS: '%d'}\n"


def unseen(repo):
    return sorted((each.environment, each.file) for each in repo.check().findings if each.kind == "unseen")


@pytest.fixture
def overlays(overlays):
    return overlays.policy(permit=PERMIT_ALL)


@pytest.mark.parametrize(
    ("spec", "is_unseen"),
    [
        ("path: overlays/prod, targetNamespace: other", True),
        ("path: overlays/prod, namePrefix: eu-", True),
        ("path: elsewhere", True),
        ("path: overlays/prod, interval: 5m", False),
    ],
)
def test_a_new_namespace_prefix_or_path_is_unseen(overlays, spec, is_unseen):
    overlays.write("sync.yaml", FLUX % "path: overlays/prod").land().write("sync.yaml", FLUX % spec)
    assert unseen(overlays) == [("prod", "sync.yaml")] * is_unseen


def test_an_unchanged_target_namespace_is_not_reported(overlays):
    overlays.write("sync.yaml", FLUX % "path: overlays/prod, targetNamespace: orders").land()
    assert unseen(overlays.replace("overlays/prod/size.yaml", "4", "5")) == []


@pytest.mark.parametrize("name", ["variables", "other"])
def test_a_change_to_a_config_map_is_unseen_only_if_it_is_substituted(overlays, name):
    spec = "path: overlays/prod, postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}"
    overlays.write("sync.yaml", FLUX % spec).write("map.yaml", VARIABLES % (name, 2)).land()
    assert unseen(overlays.write("map.yaml", VARIABLES % (name, 50))) == [("prod", "map.yaml")] * (name == "variables")


def test_a_change_to_a_components_file_is_unseen(overlays):
    overlays.write("sync.yaml", FLUX % "path: overlays/prod, components: [../../big]")
    overlays.write("big/kustomization.yaml", "kind: Component\n").land()
    overlays.append("big/kustomization.yaml", "replicas: [{name: orders, count: 50}]\n")
    assert unseen(overlays) == [("prod", "big/kustomization.yaml")]


def test_a_change_to_the_generator_of_a_set_with_a_templated_path_is_unseen(overlays):
    overlays.write("set.yaml", SET).land().replace("set.yaml", "env: prod", "env: prod, replicas: 50")
    assert unseen(overlays) == [("prod", "set.yaml"), ("staging", "set.yaml")]


def test_a_new_argocd_source_file_is_unseen(overlays):
    file = "overlays/prod/.argocd-source.yaml"
    overlays.write("app.yaml", APP % "path: overlays/prod").land().write(file, "kustomize: {images: [other]}\n")
    assert unseen(overlays) == [("prod", file)]


def test_a_change_to_a_values_file_that_the_policy_does_not_list_is_unseen(chart):
    chart.policy(permit=PERMIT_ALL).write("values/more.yaml", "replicas: 2\n")
    chart.write("app.yaml", APP % "path: charts/search, helm: {valueFiles: [../../values/more.yaml]}").land()
    assert ("prod", "values/more.yaml") in unseen(chart.write("values/more.yaml", "replicas: 50\n"))
