"""Tests how a controller differs from `helm template`: dependencies, post-renderers and the chart's version."""

import shutil

import pytest

from tests.controllers.objects import PERSON, RELEASE, errors, patch, rendered, resource, set_spec
from tests.support.remotes import helm

pytestmark = pytest.mark.needs("kustomize", "helm")
CHART = "charts/service/Chart.yaml"
CLAIM = resource("v1", "PersistentVolumeClaim", "cache", spec={"accessModes": ["ReadWriteOnce"]})


@pytest.fixture(params=["flux", "argocd"])
def either(request):
    return request.getfixturevalue(request.param)


def chart(name, version="1.0.0", **ranges):
    dependencies = [{"name": key, "version": text, "repository": f"file://../{key}"} for key, text in ranges.items()]
    return {"apiVersion": "v2", "name": name, "version": version, "dependencies": dependencies}


def with_cache(repo, wanted):
    return repo.write("charts/cache/Chart.yaml", chart("cache")).write(CHART, chart("service", cache=wanted))


def lock(repo):
    """Writes the lock file, with the digest that Helm itself computes."""
    helm(repo.path, "dependency", "update", "charts/service")
    shutil.rmtree(repo.path / "charts/service/charts")
    return repo


def test_a_local_dependency_that_leaves_its_range_stops_the_build(either):
    with_cache(either, "^1.0.0").land()
    assert either.write("charts/cache/Chart.yaml", chart("cache", "1.4.0")).check(*PERSON).errors == []
    error, *_ = either.write("charts/cache/Chart.yaml", chart("cache", "2.0.0")).check(*PERSON).errors
    assert error.kind == "unreadable" and "charts/cache" in error.message


def test_a_range_that_the_base_also_violates_is_not_an_error(either):
    with_cache(either, "^3.0.0").land()
    assert either.write("charts/cache/Chart.yaml", chart("cache", "2.0.0")).check(*PERSON).errors == []


def test_a_lock_file_pins_a_local_dependency_to_one_version(either):
    lock(with_cache(either, "^1.0.0")).land()
    assert either.write("charts/cache/Chart.yaml", chart("cache", "1.4.0")).check(*PERSON).kinds[:1] == ["unreadable"]
    assert lock(either).check(*PERSON).errors == []


def test_an_outdated_lock_file_stops_argo_cd_but_not_flux(either, request):
    lock(with_cache(either, "^1.0.0")).land()
    body = chart("service", cache=">=1.0.0 <3.0.0")
    body["dependencies"][0] |= {"tags": ["a"], "alias": "store", "import-values": [{"parent": "b", "child": "c"}]}
    is_flux = request.node.callspec.params["either"] == "flux"
    assert [error.kind for error in either.write(CHART, body).check(*PERSON).errors[:1]] == (
        [] if is_flux else ["unreadable"]
    )
    assert lock(either).check(*PERSON).errors == []


def test_the_dependency_of_a_dependency_is_not_deployed_unless_it_is_committed_there(either):
    with_cache(either, "1.0.0").write("charts/cache/Chart.yaml", chart("cache", disk="1.0.0"))
    either.write("charts/disk/Chart.yaml", chart("disk")).write("charts/service/templates/claim.yaml", CLAIM).land()
    either.delete("charts/service/templates/claim.yaml").write("charts/disk/templates/claim.yaml", CLAIM)
    assert ("keep-data", "PersistentVolumeClaim/cache") in errors(either.check())
    shutil.copytree(either.path / "charts/disk", either.path / "charts/cache/charts/disk")
    assert "PersistentVolumeClaim/cache" in rendered(either)


def test_flux_gives_the_files_of_crds_no_common_metadata_and_no_post_renderer(flux):
    def definition(name):
        return f"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: {name}\n"

    flux.write(
        "charts/service/crds/two.yaml", f"{definition('a')}---\n# Source: old/templates/b.yaml\n{definition('b')}"
    )
    flux.write("charts/service/charts/sub/Chart.yaml", chart("sub"))
    flux.write("charts/service/charts/sub/crds/c.yaml", definition("c"))
    flux.write("charts/service/templates/crds/d.yaml", definition("d"))
    renderer = {"kustomize": {"patches": [patch("CustomResourceDefinition", "/spec", {"group": "patched"})]}}
    made = rendered(set_spec(flux, RELEASE, postRenderers=[renderer], commonMetadata={"labels": {"team": "a"}}))
    definitions = [made[f"CustomResourceDefinition/{name}"] for name in "abcd"]
    marks = [("spec" in body, "labels" in body["metadata"]) for body in definitions]
    assert marks == [(False, False)] * 3 + [(True, True)]


@pytest.mark.parametrize(("strategy", "hook_is_altered"), [("separate", True), ("nohooks", False)])
def test_a_hook_and_a_resource_of_one_name_are_post_rendered_apart(flux, strategy, hook_is_altered):
    account = "---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: app, annotations: {{{}}} }} }}\n".format
    flux.write("charts/service/templates/accounts.yaml", account("a: b") + account("helm.sh/hook: pre-upgrade"))
    renderer = {"kustomize": {"patches": [patch("ServiceAccount", "/secrets", [])]}}
    set_spec(
        flux, RELEASE, postRenderStrategy=strategy, postRenderers=[renderer], commonMetadata={"labels": {"a": "b"}}
    )
    objects = [entry["object"] for entry in flux.run("render", "--format", "json").json["resources"]]
    marks = [("secrets" in body, "labels" in body["metadata"]) for body in objects if body["kind"] == "ServiceAccount"]
    assert marks == [(True, True), (hook_is_altered, hook_is_altered)]


@pytest.mark.parametrize("is_packed", [False, True])
def test_under_revision_a_charts_version_has_a_suffix_that_no_commit_alters(flux, is_packed):
    def label():
        return rendered(flux)["Deployment/booking"]["metadata"]["labels"]["helm.sh/chart"]

    if is_packed:
        helm(flux.path, "package", "charts/service", "--destination", "packed")
        flux.replace("clusters/prod/flux-system.yaml", "  interval: 1m\n", "  interval: 1m\n  ignore: /docs\n")
        flux.replace(RELEASE, "charts/service", "packed/service-1.0.0.tgz").land()
    assert label().startswith("service-1.0.0+")
    result = flux.replace(RELEASE, "connections: 12", "connections: 13").check()
    assert [change.new for change in result.changes if change.resource == "Deployment/booking"] == ["13"]
    flux.replace(RELEASE, "Revision", "ChartVersion")
    assert label() == "service-1.0.0"
