"""Which source Argo CD builds, under which name, and what it tells the charts."""

import pytest

from tests.controllers.objects import PERSON, URL, application, blind_spots, rendered, resource, set_spec, totals

pytestmark = pytest.mark.needs("kustomize", "helm")

APP, VENUES = "applications/booking.yaml", "applications/venues.yaml"
CHART = {"repoURL": URL, "targetRevision": "main", "path": "charts/service"}
ASKS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: told}
data:
  minor: "{{ .Capabilities.KubeVersion.Minor }}"
  kinds: "{{ range list "apps/v1/Deployment" "listed/v1" "own/v1" "a.example.com/v1/Widget" }}
    {{- if $.Capabilities.APIVersions.Has . }}{{ . }} {{ end }}{{ end }}"
"""
OF_CLUSTER = {"minor": "31", "kinds": "apps/v1/Deployment listed/v1 a.example.com/v1/Widget "}


def with_source(repo, **keys):
    return repo.policy(environments={"prod": {"argocd": {"from": {"files": "root.yaml"}, **keys}}})


def pods_of(repo, name="booking"):
    return rendered(repo)[f"Deployment/{name}"]["spec"]["replicas"]


@pytest.mark.parametrize("decoy", [{}, {"chart": "other"}])
def test_the_hydrator_wins_over_the_other_sources(argocd, decoy):
    dry = CHART | {"helm": {"values": "pods: 30"}} | decoy
    set_spec(argocd, APP, sources=[CHART], sourceHydrator={"drySource": dry})
    assert totals(argocd.check(*PERSON)) == [128]


def test_a_null_hydrator_is_ignored(argocd):
    assert pods_of(argocd.append(APP, "  sourceHydrator: null\n")) == 3


@pytest.mark.parametrize(
    ("of_argocd", "of_application", "pods"),
    [("argocd", "argocd", 5), ("argocd", "sales", 7), ("gitops", "gitops", 5), ("gitops", "sales", 7)],
)
def test_an_application_outside_argocds_namespace_has_its_namespace_in_its_name(
    argocd, of_argocd, of_application, pods
):
    for file in ("root.yaml", VENUES, "applications/data.yaml"):
        argocd.write(file, argocd.read(file).replace("namespace: argocd", f"namespace: {of_argocd}"))
    argocd.replace(APP, "namespace: argocd", f"namespace: {of_application}")
    for name, count in (("booking", "5"), (f"{of_application}_booking", "7")):
        override = {"helm": {"parameters": [{"name": "pods", "value": count}]}}
        argocd.write(f"charts/service/.argocd-source-{name}.yaml", override)
    assert pods_of(argocd) == pods


def test_the_namespaced_name_is_in_argocd_app_name_and_not_in_the_release_name(argocd):
    argocd.write("values/sales_booking.yaml", "pods: 2\n").replace(APP, "namespace: argocd", "namespace: sales")
    assert (
        pods_of(set_spec(argocd, APP, source=CHART | {"helm": {"valueFiles": ["/values/$ARGOCD_APP_NAME.yaml"]}})) == 2
    )


def test_only_a_plugin_gets_the_version_of_kubernetes_as_a_variable(argocd):
    with_source(argocd, kube_version="1.31", api_versions=["a/v1"])
    assert pods_of(argocd.replace(APP, '"3"', '"3$KUBE_VERSION$KUBE_API_VERSIONS"')) == 3


def test_another_tag_prefix_is_another_revision(argocd):
    set_spec(argocd, APP, source=CHART | {"targetRevision": "1.2.0"}).land()
    assert "unseen" in argocd.append(APP, "    tagPrefix: booking/\n").check().kinds


def with_asking_chart(repo, folder):
    versions = [{"name": "v1", "served": True, "storage": True}]
    spec = {"group": "a.example.com", "names": {"kind": "Widget"}, "scope": "Namespaced", "versions": versions}
    definition = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.a.example.com", spec=spec)
    repo.write("data/widgets.yaml", definition).write(f"{folder}/values.yaml", "")
    repo.write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": "asks", "version": "1.0.0"})
    return with_source(repo.write(f"{folder}/templates/told.yaml", ASKS), kube_version="1.31", api_versions="listed/v1")


@pytest.mark.parametrize("tool", ["helm", "kustomize"])
@pytest.mark.parametrize(
    ("options", "told"),
    [({}, OF_CLUSTER), ({"kubeVersion": "1.29.0", "apiVersions": ["own/v1"]}, {"minor": "29", "kinds": "own/v1 "})],
)
def test_a_chart_is_told_what_the_cluster_has_unless_its_application_says_otherwise(argocd, tool, options, told):
    with_asking_chart(argocd, "base/charts/asks").write("base/kustomization.yaml", {"helmCharts": [{"name": "asks"}]})
    argocd.write("overlay/kustomization.yaml", {"resources": ["../base"]})
    path = "overlay" if tool == "kustomize" else "base/charts/asks"
    argocd.write("applications/asks.yaml", application("asks", path, **{tool: options}))
    assert rendered(argocd)["ConfigMap/told"]["data"] == told


def test_a_version_in_helm_charts_wins_over_that_of_the_application(argocd):
    with_asking_chart(argocd, "base/charts/asks")
    argocd.write("base/kustomization.yaml", {"helmCharts": [{"name": "asks", "kubeVersion": "1.28.0"}]})
    argocd.write("applications/asks.yaml", application("asks", "base", kustomize={"kubeVersion": "1.29.0"}))
    assert rendered(argocd)["ConfigMap/told"]["data"] == OF_CLUSTER | {"minor": "28"}


@pytest.mark.parametrize(
    ("selector", "gates"),
    [
        ({}, ["dev", "in-cluster"]),
        ({"matchLabels": {}}, ["dev", "in-cluster"]),
        ({"matchLabels": {"tier": "dev"}}, ["dev"]),
        ({"matchLabels": {"tier": "prod"}}, []),
    ],
)
def test_a_selector_that_matches_no_known_cluster_is_a_blind_spot(argocd, selector, gates):
    with_source(argocd, clusters=[{"name": "dev", "server": "https://dev.example.com", "labels": {"tier": "dev"}}])
    set_spec(argocd, VENUES, generators=[{"clusters": {"selector": selector}}]).replace(VENUES, ".venue", ".name")
    names = [name.removeprefix("Application/gate-") for name in rendered(argocd) if name.startswith("Application/gate")]
    assert (sorted(names), list(blind_spots(argocd))) == (gates, [] if gates else ["ApplicationSet/venues"])


def test_in_a_matrix_the_combinations_for_known_clusters_are_still_judged(argocd):
    with_source(argocd, clusters=[{"name": "eu", "server": "https://eu.example.com", "labels": {"venue": "arena"}}])
    venues = {"list": {"elements": [{"venue": "arena"}, {"venue": "opera"}]}}
    clusters = {"clusters": {"selector": {"matchLabels": {"venue": "{{ .venue }}"}}}}
    set_spec(argocd, VENUES, generators=[{"matrix": {"generators": [venues, clusters]}}])
    assert (pods_of(argocd, "gate-arena"), list(blind_spots(argocd))) == (1, ["ApplicationSet/venues"])
