"""A values file in a chart's folder is an input only of the builds that name it, or whose templates may read it."""

import pytest

from tests.controllers.objects import THIS, URL, application, errors, resource

pytestmark = pytest.mark.needs("kustomize", "helm")
CHART = "charts/service"
TEMPLATE = f"{CHART}/templates/deployment.yaml"


def source(repo, kind, name, file):
    if kind == "helm":
        return {"helm": {"chart": CHART, "values": [f"{CHART}/{file}"]}}
    if kind == "kustomize":
        chart = {"name": "service", "valuesFile": f"../../{CHART}/{file}"}
        repo.write(
            f"envs/{name}/kustomization.yaml", {"helmGlobals": {"chartHome": "../../charts"}, "helmCharts": [chart]}
        )
        return {"kustomize": f"envs/{name}"}
    if kind == "argocd":
        repo.write(f"envs/{name}/app.yaml", application("app", CHART, helm={"valueFiles": [file]}))
        return {"argocd": f"envs/{name}/app.yaml"}
    chart = {
        "chart": CHART,
        "sourceRef": THIS,
        "reconcileStrategy": "Revision",
        "valuesFiles": [f"{CHART}/values.yaml", f"{CHART}/{file}"],
    }
    release = resource(
        "helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", "flux-system", spec={"chart": {"spec": chart}}
    )
    repo.write(f"envs/{name}/app.yaml", release)
    return {"flux": f"envs/{name}"}


def deploy(repo, kind, pattern="values-{}.yaml"):
    environments = {name: source(repo, kind, name, pattern.format(name)) for name in ("dev", "prod")}
    for name in environments:
        repo.write(f"{CHART}/{pattern.format(name)}", "pods: 1\n")
    permit = [{"id": "dev", "environment": "dev", "operation": "change"}]
    return repo.policy(repository=URL, environments=environments, permit=permit, invariants=None)


@pytest.mark.parametrize("kind", ["helm", "kustomize", "flux", "argocd"])
@pytest.mark.parametrize("pattern", ["values-{}.yaml", "env/{}.yaml"])
def test_an_edit_to_a_values_file_builds_only_its_own_environment(flux, builds, kind, pattern):
    deploy(flux, kind, pattern).land().write(f"{CHART}/{pattern.format('dev')}", "pods: 2\n")
    result = flux.check()
    assert (result.findings, [each.environment for each in result.changes]) == ([], ["dev"])
    assert [build for build in builds if pattern.format("prod") in repr(build) or "envs/prod')" in repr(build)] == []


@pytest.mark.parametrize("kind", ["flux", "argocd"])
def test_an_edit_to_a_values_file_of_a_blind_spot_is_unseen_only_in_its_own_environment(flux, kind):
    dependency = "dependencies: [{name: queue, version: 1.0.0, repository: 'https://charts.example.com'}]\n"
    deploy(flux, kind).append(f"{CHART}/Chart.yaml", dependency).land().write(f"{CHART}/values-dev.yaml", "pods: 2\n")
    assert [(each.kind, each.severity, each.environment) for each in flux.check().findings] == [
        ("unseen", "warning", "dev")
    ]


@pytest.mark.parametrize("kind", ["helm", "kustomize", "flux", "argocd"])
@pytest.mark.parametrize(
    "read",
    [
        '.Files.Get "values-dev.yaml"',
        '.Files.Get (print "values-" "dev.yaml")',
        '(index . "Files").Get "values-dev.yaml"',
    ],
)
def test_a_values_file_that_a_template_reads_is_judged_wherever_it_has_an_effect(flux, kind, read):
    deploy(flux, kind).replace(TEMPLATE, ".Values.pods", f"({read} | fromYaml).pods").land()
    result = flux.write(f"{CHART}/values-dev.yaml", "pods: 2\n").check()
    assert [(each.kind, each.environment) for each in result.errors] == [("unlisted", "prod")]


def test_a_values_file_that_a_template_links_to_is_judged_by_its_effect(flux):
    deploy(flux, "helm").write(f"{CHART}/values-dev.yaml", resource("v1", "ConfigMap", "a", data={"b": "1"}))
    flux.link(f"{CHART}/templates/linked.yaml", "../values-dev.yaml").land()
    assert ("unlisted", "ConfigMap/a") in errors(flux.replace(f"{CHART}/values-dev.yaml", "'1'", "'2'").check())


def test_a_new_template_named_values_yaml_is_still_chart_code(flux):
    deploy(flux, "argocd").land().write(f"{CHART}/templates/values.yaml", resource("v1", "ConfigMap", "a"))
    assert {each.environment for each in flux.check().changes if each.operation == "create"} >= {"dev", "prod"}
