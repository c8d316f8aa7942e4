"""Tests the Kubernetes version and the APIs that a chart sees in `.Capabilities`."""

import pytest

from tests.controllers.objects import PERSON, application, errors, kustomization, rendered, resource

pytestmark = pytest.mark.needs("kustomize", "helm")
PROBE, MONITORS = "charts/service/templates/probe.yaml", "monitoring.example.com/v1/Monitor"


def definition(is_served=True, **more):
    spec = {
        "group": "monitoring.example.com",
        "scope": "Namespaced",
        "names": {"kind": "Monitor", "plural": "monitors"},
        "versions": [{"name": "v1", "served": is_served, "storage": True, **more}],
    }
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "monitors.monitoring.example.com", spec=spec)


def printing(*expressions):
    lines = "".join(f"  answer-{index}: {{{{ {text} | quote }}}}\n" for index, text in enumerate(expressions))
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: probe\ndata:\n{lines}"


def has(api):
    return f'.Capabilities.APIVersions.Has "{api}"'


def answers(repo):
    return [answer == "true" for answer in rendered(repo)["ConfigMap/probe"]["data"].values()]


def with_definition(flux, **spec):
    flux.write("crds/monitors.yaml", definition())
    return flux.write("clusters/prod/crds.yaml", kustomization("crds", "./crds", prune=True, **spec))


@pytest.mark.parametrize(
    ("version", "expected"),
    [("1.22.3", [False, True, True]), ("v1.25.0-eks-1", [True, True, False]), (None, [True, False, False])],
)
def test_the_built_in_apis_are_those_of_the_version(flux, version, expected):
    apis = ["autoscaling/v2/HorizontalPodAutoscaler", "autoscaling/v2beta2", "policy/v1beta1"]
    source = {"path": "clusters/prod"} | ({"kube_version": version} if version else {})
    flux.write(PROBE, printing(*map(has, apis))).policy(environments={"prod": {"flux": source}})
    assert answers(flux) == expected


def test_a_removed_api_is_gone_however_a_template_asks(flux):
    ways = [
        '$.Capabilities.APIVersions.Has "{}"',
        '"{}" | .Capabilities.APIVersions.Has',
        '$told.APIVersions.Has "{}"',
        '$passed.context.Capabilities.APIVersions.Has "{}"',
        'has "{}" .Capabilities.APIVersions',
    ]
    questions = [way.format(api) for api in ("admissionregistration.k8s.io/v1", "batch/v1beta1") for way in ways]
    variables = '{{ $told := .Capabilities }}{{ $passed := dict "context" $ }}\n'
    flux.write(PROBE, variables + printing(*questions))
    assert answers(flux) == [True] * len(ways) + [False] * len(ways)


def test_a_chart_sees_the_api_of_a_written_definition_while_it_is_served(flux):
    with_definition(flux).write(PROBE, printing(has(MONITORS), has("monitoring.example.com/v1")))
    assert answers(flux) == [True, True]
    assert answers(flux.write("crds/monitors.yaml", definition(is_served=False))) == [False, False]


def test_a_chart_does_not_see_a_definition_in_another_cluster_or_in_a_chart(flux):
    with_definition(flux, kubeConfig={"secretRef": {"name": "other"}})
    flux.write("charts/service/crds/monitors.yaml", definition()).write(PROBE, printing(has(MONITORS)))
    assert answers(flux) == [False]


def test_a_new_definition_causes_the_chart_changes_that_it_turns_on(flux):
    flux.replace("charts/service/templates/deployment.yaml", ".Values.hostNetwork", has(MONITORS)).land()
    assert ("no-host-network", "Deployment/booking") in errors(with_definition(flux).check())


@pytest.mark.parametrize(
    ("question", "edited"),
    [(".Capabilities.KubeVersion.Minor", definition(is_served=False)), (has(MONITORS), definition(deprecated=True))],
)
def test_an_edit_to_a_definition_renders_no_chart_that_it_cannot_alter(flux, builds, question, edited):
    with_definition(flux).write(PROBE, printing(question)).policy(invariants=[]).land()
    flux.write("crds/monitors.yaml", edited).check(*PERSON)
    assert {type(build).__name__ for build in builds} == {"Kustomize"}


def test_charts_listed_by_hand_see_the_definitions_of_the_other_builds(flux):
    flux.write("crds/monitors.yaml", definition()).write("crds/kustomization.yaml", {"resources": ["monitors.yaml"]})
    flux.write(PROBE, printing(has(MONITORS), has("apps/v1/Deployment")))
    flux.policy(environments={"prod": {"helm": {"chart": "charts/service"}, "kustomize": "crds"}})
    assert answers(flux) == [True, True]


def test_a_chart_sees_a_definition_that_its_own_child_deploys(argocd):
    argocd.write("crds/monitors.yaml", definition()).write("charts/root/templates/crds.yaml", application("c", "crds"))
    argocd.write("charts/root/Chart.yaml", {"apiVersion": "v2", "name": "root", "version": "1.0.0"})
    argocd.write("charts/root/templates/probe.yaml", printing(has(MONITORS)))
    argocd.policy(environments={"prod": {"argocd": {"from": {"helm": {"chart": "charts/root"}}}}})
    assert answers(argocd) == [True]


def test_helm_charts_in_a_listed_kustomization_see_the_definitions_of_their_own_build(flux):
    flux.write("monitors.yaml", definition()).write(PROBE, printing(has(MONITORS), has("apps/v1/Deployment")))
    flux.write("kustomization.yaml", {"resources": ["monitors.yaml"], "helmCharts": [{"name": "service"}]})
    assert answers(flux.policy(environments={"prod": {"kustomize": "."}})) == [True, True]
    flux.policy(invariants=[]).land().write("monitors.yaml", definition(is_served=False))
    assert "ConfigMap/probe" in [change.resource for change in flux.check(*PERSON).changes]
