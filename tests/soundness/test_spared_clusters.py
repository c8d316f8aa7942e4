"""Skipping the clusters that cannot read an edited file never changes a verdict.

In each layout the cluster `reader` gets a workload from the folder of `owner`, by one route. An edit to that workload
breaks the ceiling only in `reader`, so a guard that wrongly skipped `reader` would pass the edit.
"""

import pytest
import yaml

from gitops_guard.compare import comparer
from tests.controllers.objects import THIS, URL, application, deployment, kustomization, patch, resource, set_spec
from tests.support.fleets import FROM_SETTINGS, POOLS, add_cluster, found, lay_fleet, set_pods, settings, stream
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

SHARED = "clusters/owner/shared"
WORKLOAD, EXTRA = f"{SHARED}/web.yaml", "clusters/reader/extra.yaml"
CHART = {"apiVersion": "v2", "name": "chart", "version": "1.0.0"}
ELSEWHERE = "https://git.example.com/tickets/tenant"
FLUX_ROUTES, ARGOCD_ROUTES = [], []


def route(routes):
    return lambda function: routes.append(function) or function


def decoy(repo, **spec):
    """Writes a Kustomization whose path, as it is written, leads to no other cluster."""
    repo.write("decoy/kustomization.yaml", {"resources": []})
    return repo.write(EXTRA, kustomization("extra", "./decoy", **spec))


def kustomized(repo, **keys):
    files = ["flux-system/gotk-sync.yaml", "settings.yaml", "apps.yaml", "extra.yaml"]
    return repo.write("clusters/reader/kustomization.yaml", {"resources": files, **keys})


def with_variable(repo, path):
    return repo.write(EXTRA, kustomization("extra", path))


def release(chart, **spec):
    spec = {"chart": {"spec": {"chart": chart, "sourceRef": THIS}}, **spec}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "extra", "flux-system", spec=spec)


@route(FLUX_ROUTES)
def a_path(repo):
    repo.write(EXTRA, kustomization("extra", f"./{SHARED}"))


@route(FLUX_ROUTES)
def a_path_two_levels_down(repo):
    repo.write(EXTRA, kustomization("extra", "./middle")).write("middle/a.yaml", kustomization("inner", f"/{SHARED}/"))


@route(FLUX_ROUTES)
def a_path_above_the_clusters(repo):
    repo.write(EXTRA, kustomization("extra", "./clusters"))
    repo.write("clusters/kustomization.yaml", {"resources": ["owner/shared"]})


@route(FLUX_ROUTES)
def no_path(repo):
    set_spec(decoy(repo), EXTRA, path=None).write("kustomization.yaml", {"resources": [SHARED]})


@route(FLUX_ROUTES)
def a_path_in_a_list(repo):
    repo.write(EXTRA, {"apiVersion": "v1", "kind": "List", "items": [kustomization("extra", SHARED)]})


@route(FLUX_ROUTES)
def a_path_with_escapes(repo):
    repo.write(EXTRA, yaml.safe_dump(kustomization("extra", SHARED), default_style='"').replace("fluxcd", "\\x66luxcd"))


@route(FLUX_ROUTES)
def a_variable(repo):
    with_variable(repo, "./clusters/${OTHER}/shared")
    repo.write("clusters/reader/settings.yaml", settings(PODS="2", OTHER="owner"))


@route(FLUX_ROUTES)
def a_variable_that_climbs(repo):
    with_variable(repo, "./decoy/${OTHER}")
    repo.write("clusters/reader/settings.yaml", settings(PODS="2", OTHER=f"../{SHARED}"))


@route(FLUX_ROUTES)
def the_default_of_a_variable(repo):
    with_variable(repo, "./clusters/${OTHER:=owner}/shared")


@route(FLUX_ROUTES)
def a_variable_that_only_another_build_has(repo):
    with_variable(repo, "./clusters/owner/${OTHER:=shared}")
    repo.write("clusters/reader/more.yaml", resource("v1", "ConfigMap", "more", "flux-system", data={"OTHER": "x"}))


@route(FLUX_ROUTES)
def a_variable_that_only_an_unused_file_has(repo):
    with_variable(repo, "./clusters/owner/${CLUSTER:=shared}")
    generator = {"name": "settings", "namespace": "flux-system", "literals": ["PODS=2"]}
    files, options = ["flux-system/gotk-sync.yaml", "apps.yaml", "extra.yaml"], {"disableNameSuffixHash": True}
    kustomized(repo, resources=files, configMapGenerator=[generator], generatorOptions=options)


@route(FLUX_ROUTES)
def a_variable_that_a_patch_sets(repo):
    with_variable(repo, "./clusters/${CLUSTER}/shared")
    kustomized(repo, patches=[patch("ConfigMap", "/data/CLUSTER", "owner")])


@route(FLUX_ROUTES)
def a_variable_for_a_whole_spec(repo):
    repo.write(EXTRA, kustomization("extra", "") | {"spec": "${SPEC}"})
    spec = f"{{path: {SHARED}, sourceRef: {{kind: GitRepository, name: flux-system}}}}"
    repo.write("clusters/reader/settings.yaml", settings(PODS="2", SPEC=spec))


@route(FLUX_ROUTES)
def a_json_patch(repo):
    kustomized(decoy(repo), patches=[patch("Kustomization", "/spec/path", SHARED, name="extra")])


@route(FLUX_ROUTES)
def a_patch_in_a_file(repo):
    repo.write("patches/path.txt", {"kind": "Any", "metadata": {"name": "any"}, "spec": {"path": SHARED}})
    kustomized(decoy(repo), patches=[{"path": "../../patches/path.txt", "target": {"name": "extra"}}])


@route(FLUX_ROUTES)
def a_patch_of_the_parent(repo):
    patches = [patch("Kustomization", "/spec/path", SHARED, name="extra")]
    set_spec(decoy(repo), "clusters/reader/flux-system/gotk-sync.yaml", 1, patches=patches)


@route(FLUX_ROUTES)
def a_patch_that_removes_the_path(repo):
    removal = {"target": {"name": "extra"}, "patch": "- op: remove\n  path: /spec/path\n"}
    kustomized(decoy(repo), patches=[removal]).write("kustomization.yaml", {"resources": [SHARED]})


@route(FLUX_ROUTES)
def a_patch_that_copies_a_field(repo):
    copy = {"target": {"name": "extra"}, "patch": "- op: copy\n  from: /spec/interval\n  path: /spec/path\n"}
    kustomized(decoy(repo, interval=SHARED), patches=[copy])


@route(FLUX_ROUTES)
def a_replacement(repo):
    target = {"select": {"name": "extra"}, "fieldPaths": ["spec.path"]}
    repo.write("clusters/reader/settings.yaml", settings(PODS="2", FOLDER=SHARED))
    origin = {"kind": "ConfigMap", "fieldPath": "data.FOLDER"}
    kustomized(decoy(repo), replacements=[{"source": origin, "targets": [target]}])


@route(FLUX_ROUTES)
def a_transformer(repo):
    prefix = resource("builtin", "PrefixSuffixTransformer", "prefix", prefix="clusters/owner/")
    repo.write("middle/prefix.yaml", prefix | {"fieldSpecs": [{"path": "spec/path"}]})
    repo.write("middle/kustomization.yaml", {"resources": ["a.yaml"], "transformers": ["prefix.yaml"]})
    repo.write("middle/a.yaml", kustomization("inner", "shared")).write(EXTRA, kustomization("extra", "middle"))


@route(FLUX_ROUTES)
def the_resources_of_a_kustomization(repo):
    repo.append("overlays/reader/kustomization.yaml", f"- ../../{SHARED}\n")


@route(FLUX_ROUTES)
def a_component_of_the_parent(repo):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": [f"../{SHARED}"]}
    decoy(repo, components=["../part"]).write("part/kustomization.yaml", component)


@route(FLUX_ROUTES)
def an_included_repository(repo):
    include = [{"repository": {"name": "flux-system"}, "fromPath": SHARED, "toPath": "copy"}]
    spec = {"url": URL, "include": include}
    repo.write(
        EXTRA,
        stream(source("both", URL) | {"spec": spec}, kustomization("extra", "copy", sourceRef=THIS | {"name": "both"})),
    )


def source(name, url):
    return resource("source.toolkit.fluxcd.io/v1", "GitRepository", name, "flux-system", spec={"url": url})


def tenant(url):
    return stream(source("tenant", url), kustomization("extra", SHARED, sourceRef=THIS | {"name": "tenant"}))


def generated(*copied):
    copies = [{"from": f"@own/{path}", "to": "@artifact/"} for path in copied]
    spec = {"sources": [THIS | {"alias": "own"}], "artifacts": [{"name": "made", "copy": copies}]}
    generator = resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "maker", "flux-system", spec=spec)
    return stream(generator, kustomization("extra", "./", sourceRef={"kind": "ExternalArtifact", "name": "made"}))


@route(FLUX_ROUTES)
def a_second_source_with_this_address(repo):
    repo.write(EXTRA, tenant(f"{URL}.git"))


@route(FLUX_ROUTES)
def a_source_whose_address_is_patched(repo):
    kustomized(repo.write(EXTRA, tenant(ELSEWHERE)), patches=[patch("GitRepository", "/spec/url", URL, name="tenant")])


@route(FLUX_ROUTES)
def a_patch_to_the_name_of_the_source(repo):
    patches = [patch("Kustomization", "/spec/sourceRef/name", "flux-system", name="extra")]
    kustomized(repo.write(EXTRA, tenant(ELSEWHERE)), patches=patches)


@route(FLUX_ROUTES)
def a_generated_artifact(repo):
    repo.write(EXTRA, generated("clusters/*/shared/web.yaml"))


@route(FLUX_ROUTES)
def a_parent_inside_a_generated_artifact(repo):
    repo.write(EXTRA, generated("middle/**")).write("middle/a.yaml", kustomization("inner", SHARED))


@route(FLUX_ROUTES)
def a_chart_that_makes_a_parent(repo):
    repo.write("chart/Chart.yaml", CHART).write(EXTRA, release("./chart", values={"of": "owner"}))
    repo.write("chart/templates/a.yaml", kustomization("inner", "clusters/{{ .Values.of }}/shared"))


@route(FLUX_ROUTES)
def a_chart_that_prints_its_values(repo):
    repo.write("chart/Chart.yaml", CHART).write("chart/templates/a.yaml", "{{ toYaml .Values.extra }}\n")
    repo.write(EXTRA, release("./chart", values={"extra": kustomization("inner", SHARED)}))


@route(FLUX_ROUTES)
def a_resource_set(repo):
    spec = {"inputs": [{"of": "owner"}], "resources": [kustomization("inner", "clusters/<< inputs.of >>/shared")]}
    repo.write(EXTRA, resource("fluxcd.controlplane.io/v1", "ResourceSet", "extra", "flux-system", spec=spec))


@route(ARGOCD_ROUTES)
def an_application(repo):
    repo.write(EXTRA, application("extra", SHARED))


@route(ARGOCD_ROUTES)
def one_of_several_sources(repo):
    app = application("extra", SHARED)
    app["spec"]["sources"] = [app["spec"].pop("source")]
    repo.write(EXTRA, app)


@route(ARGOCD_ROUTES)
def a_link_to_a_folder(repo):
    repo.link("linked", SHARED).write(EXTRA, application("extra", "overlay"))
    repo.write("overlay/kustomization.yaml", {"resources": ["../linked"]})


@route(ARGOCD_ROUTES)
def a_link_to_a_file(repo):
    repo.link("plain/web.yaml", f"../{WORKLOAD}").write(EXTRA, application("extra", "plain"))


@route(ARGOCD_ROUTES)
def a_git_generator(repo):
    generator = {"git": {"repoURL": URL, "directories": [{"path": "clusters/*/shared"}]}}
    template = {"metadata": {"name": "{{path.basename}}"}, "spec": application("", "{{path}}")["spec"]}
    spec = {"generators": [generator], "template": template}
    repo.write(EXTRA, resource("argoproj.io/v1alpha1", "ApplicationSet", "extra", "argocd", spec=spec))


def printing_chart(repo):
    return repo.write("chart/Chart.yaml", CHART).write("chart/templates/a.yaml", "{{ toYaml .Values }}\n")


@route(ARGOCD_ROUTES)
def a_values_file(repo):
    printing_chart(repo).write(EXTRA, application("extra", "chart", helm={"valueFiles": [f"../{WORKLOAD}"]}))


@route(ARGOCD_ROUTES)
def a_values_file_of_another_source(repo):
    app = application("extra", "chart", helm={"valueFiles": [f"$values/{WORKLOAD}"]})
    app["spec"]["sources"] = [app["spec"].pop("source"), {"repoURL": URL, "ref": "values"}]
    printing_chart(repo).write(EXTRA, app)


@route(ARGOCD_ROUTES)
def a_file_of_overrides(repo):
    printing_chart(repo).write("chart/.argocd-source.yaml", {"helm": {"valueFiles": [f"/{WORKLOAD}"]}})
    repo.write(EXTRA, application("extra", "chart"))


def lay_flux(repo):
    return lay_fleet(repo, "owner", "reader", "third")


def lay_argocd(repo):
    repo.write("shop/api.yaml", deployment("api", pods=2, pool=10))
    for name in ("owner", "reader", "third"):
        repo.write(f"clusters/{name}/shop.yaml", application("shop", "shop"))
    environments = {"{cluster}": {"argocd": "clusters/{cluster}/*.yaml"}}
    return repo.policy(repository=URL, environments=environments, permit=PERMIT_ALL, invariants=[POOLS])


def with_workload(repo):
    repo.write(f"{SHARED}/kustomization.yaml", {"resources": ["web.yaml"]})
    return repo.write(WORKLOAD, deployment("web", pods=1, pool=10))


@pytest.fixture
def both_ways(repo, monkeypatch):
    """Returns a function that gives a check's result and the clusters that it skipped.

    The function asserts that the result is the same when no cluster is skipped.
    """

    def check():
        spare, names = comparer._spared, []

        def noted(*args):
            spared = spare(*args)
            names.append(spared.names if spared else [])
            return spared

        with monkeypatch.context() as patched:
            patched.setattr(comparer, "_spared", noted)
            result = repo.check()
            patched.setattr(comparer, "_spared", lambda *args: None)
            assert result.json == repo.check().json
        return result, names[0]

    return check


@pytest.mark.parametrize("way", [*FLUX_ROUTES, *ARGOCD_ROUTES])
def test_a_cluster_that_reads_the_folder_of_another_cluster_is_judged(repo, both_ways, way):
    way(with_workload(lay_flux(repo) if way in FLUX_ROUTES else lay_argocd(repo)))
    repo.policy(invariants=[POOLS | {"environment": "reader"}]).land()
    repo.replace(WORKLOAD, "replicas: 1", "replicas: 9")
    result, spared = both_ways()
    assert ("pools", "reader") in found(result.errors)
    assert "third" in spared


@pytest.mark.parametrize("extra", [tenant(ELSEWHERE), generated("apps/shop/claim.yaml")], ids=["tenant", "artifact"])
def test_a_matching_path_in_another_source_does_not_cause_a_build(repo, both_ways, extra):
    with_workload(lay_flux(repo)).write(EXTRA, extra).land().replace(WORKLOAD, "replicas: 1", "replicas: 2")
    assert both_ways()[1] == ["reader", "third"]


def test_a_new_file_that_a_cluster_already_names_counts_as_its_input(repo, both_ways):
    decoy(lay_flux(repo), components=[f"../{SHARED}"], ignoreMissingComponents=True).land()
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "namespace": "shop"}
    component["resources"] = ["web.yaml"]
    repo.write(f"{SHARED}/kustomization.yaml", component).write(WORKLOAD, deployment("web", pods=9, pool=10))
    assert ("pools", "reader") in found(both_ways()[0].errors)


def test_an_invariant_that_reads_the_edited_file_is_judged_in_every_cluster(repo, both_ways):
    ceiling = POOLS["ceiling"] | {"limit": {"file": "clusters/owner/limits.json", "field": "most"}}
    set_pods(lay_flux(repo), "reader", 9).write("clusters/owner/limits.json", '{"most": 100}')
    repo.policy(invariants=[POOLS | {"ceiling": ceiling}]).land().write("clusters/owner/limits.json", '{"most": 50}')
    assert found(both_ways()[0].errors) == [("pools", "reader")]


def test_the_files_of_a_skipped_cluster_do_not_count_as_outside_every_environment(repo, both_ways):
    lay_flux(repo).write("clusters/third/big.yaml", deployment("big", pods=8, pool=10))
    repo.write("loose/web.yaml", deployment("web", pods=1, pool=10)).land()
    repo.replace("loose/web.yaml", "replicas: 1", "replicas: 9")
    result, spared = both_ways()
    assert (result.errors, spared) == ([], ["owner", "reader", "third"])


def test_a_sourceignore_file_reaches_every_cluster(repo, both_ways):
    lay_flux(repo).write("clusters/reader/claim.yaml", resource("v1", "PersistentVolumeClaim", "own")).land()
    repo.write(".sourceignore", "clusters/reader/claim.yaml\n")
    assert found(both_ways()[0].errors) == [("keep", "reader")]


def test_a_flux_instance_outside_the_folder_of_a_cluster_still_affects_that_cluster(repo, both_ways):
    sync = {"kind": "GitRepository", "url": URL, "ref": "refs/heads/main", "path": "clusters/reader"}
    instance = resource("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "flux-system", spec={"sync": sync})
    lay_flux(repo).delete("clusters/reader/flux-system/gotk-sync.yaml").write("setup/flux.yaml", instance).land()
    repo.replace("setup/flux.yaml", "refs/heads/main", "refs/heads/mine")
    assert set(found(both_ways()[0].errors)) == {("unseen", "reader")}


@pytest.mark.parametrize("path", ["./overlays/{name}", "./overlays/${{CLUSTER}}"])
@pytest.mark.parametrize("edited", ["clusters/c3/settings.yaml", "overlays/c3/kustomization.yaml"])
def test_an_edit_to_one_cluster_builds_only_that_one(repo, builds, edited, path):
    lay_fleet(repo)
    for name in (f"c{number}" for number in range(8)):
        apps = kustomization("apps", path.format(name=name), postBuild=FROM_SETTINGS)
        add_cluster(repo, name).write(f"clusters/{name}/apps.yaml", apps)
    repo.land().append(edited, "  MORE: x\n" if "settings" in edited else "commonAnnotations: {more: x}\n")
    assert repo.check().errors == []
    assert {build.folder for build in builds} == {"clusters/c3", "overlays/c3"}
