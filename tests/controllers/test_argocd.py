import os

import pytest
import yaml

from tests.controllers.objects import (
    PERSON,
    URL,
    application,
    deployment,
    errors,
    rendered,
    resource,
    set_spec,
    totals,
)
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")


APP, VENUES = "applications/booking.yaml", "applications/venues.yaml"
CLUSTERS = [{"name": name, "server": f"https://{name}.example.com"} for name in ("eu", "us")]


def on_two_clusters(argocd, **keys):
    """booking runs on eu and on us, and the database on eu."""
    argocd.replace("applications/data.yaml", "server: https://kubernetes.default.svc", "name: eu")
    argocd.replace(APP, "kubernetes.default.svc", "eu.example.com")
    argocd.write(
        "applications/us.yaml",
        application(
            "us",
            "charts/service",
            {"name": "us", "namespace": "tickets"},
            helm={"releaseName": "booking", "values": "pods: 2"},
        ),
    )
    return argocd.policy(
        environments={"prod": {"argocd": {"from": {"files": "root.yaml"}, "clusters": CLUSTERS, **keys}}}
    ).land()


@pytest.mark.parametrize("destination", ["eu", "https://eu.*"])
def test_only_resources_for_the_destination_belong_to_the_environment(argocd, destination):
    on_two_clusters(argocd, destination=destination)
    assert {name for name in rendered(argocd) if "Application" not in name} == {
        "Deployment/booking",
        "Cluster/tickets",
        "PersistentVolumeClaim/receipts",
    }
    assert totals(argocd.replace(APP, '"3"', '"9"').check()) == [108]


def test_a_change_for_another_destination_is_judged_by_the_list_and_is_unseen(argocd):
    on_two_clusters(argocd, destination="eu")
    result = argocd.replace("applications/us.yaml", "pods: 2", "pods: 90").check()
    assert (result.kinds, [(each.kind, each.resource) for each in result.warnings]) == (
        ["unlisted"],
        [("unseen", "Application/us")],
    )


def test_a_destination_that_matches_nothing_is_exit_2(argocd):
    assert on_two_clusters(argocd, destination="asia").replace(APP, '"3"', '"4"').check().status == 2


def test_namesakes_on_two_clusters_are_two_resources(argocd):
    result = on_two_clusters(argocd).replace(APP, '"3"', '"8"').check()
    assert (
        totals(result),
        [(each.old, each.new) for each in result.changes if each.resource == "Deployment/booking"],
    ) == ([112], [(3, 8)])


@pytest.mark.parametrize("keys", [{}, {"destination": "eu"}])
def test_a_move_to_another_cluster_is_a_deletion_on_the_old_cluster(argocd, keys):
    on_two_clusters(argocd, **keys).policy(permit=PERMIT_ALL, invariants=None).land()
    found = errors(argocd.replace("applications/data.yaml", "name: eu", "name: us").check())
    assert found == [("keep-data", "Cluster/tickets"), ("keep-data", "PersistentVolumeClaim/receipts")]


def test_another_spelling_of_the_same_cluster_deletes_nothing(argocd):
    on_two_clusters(argocd).policy(permit=PERMIT_ALL).land()
    assert argocd.replace("applications/data.yaml", "name: eu", "server: https://eu.example.com").check().findings == []


def test_a_label_on_a_cluster_secret_creates_applications(argocd):
    secret = resource("v1", "Secret", "eu", "argocd", stringData=CLUSTERS[0])
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster", "gates": "few"}
    generator = {"clusters": {"selector": {"matchLabels": {"gates": "many"}}, "values": {"x": "y"}}}
    set_spec(argocd, VENUES, generators=[generator]).replace(VENUES, ".venue", ".name").write(
        "applications/eu.yaml", secret
    )
    argocd.replace("charts/service/values.yaml", "pods: 1", "pods: 20").land()
    [finding] = argocd.replace("applications/eu.yaml", "few", "many").check(*PERSON).errors
    assert (finding.detail["total"], finding.file) == (116, "applications/eu.yaml")


def test_a_file_of_a_git_generator_is_allowed_by_its_effect_and_refused_at_its_line(argocd):
    set_spec(
        argocd, VENUES, generators=[{"git": {"repoURL": URL, "revision": "main", "files": [{"path": "venues/*.yaml"}]}}]
    )
    argocd.append(VENUES, "        helm: {values: 'pods: {{ .pods }}'}\n").write(
        "venues/club.yaml", "venue: club\npods: 1\n"
    ).land()
    assert argocd.replace("venues/club.yaml", "1", "2").check().findings == []
    [finding] = argocd.replace("venues/club.yaml", "2", "13").check().errors
    assert (finding.kind, finding.file, finding.line) == ("out-of-bounds", "venues/club.yaml", 2)


def test_of_several_sources_the_last_copy_wins(argocd):
    argocd.write("first/a.yaml", deployment("twice", 50)).write("second/a.yaml", deployment("twice", 1))
    app = application("twice", "first")
    app["spec"]["sources"] = [app["spec"].pop("source"), {"repoURL": URL, "path": "second"}]
    argocd.write("applications/twice.yaml", app).land()
    assert totals(argocd.replace("second/a.yaml", "name: twice", "name: other").check(*PERSON)) == [44 + 204]


def test_an_application_that_deploys_itself_is_one_resource(argocd):
    argocd.move("root.yaml", "applications/root.yaml").policy(
        environments={"prod": {"argocd": "applications/root.yaml"}}
    ).land()
    assert errors(argocd.replace("applications/root.yaml", "project: default", "project: other").check()) == [
        ("unlisted", "Application/root")
    ]


@pytest.mark.parametrize("start", [{"kustomize": "start"}, {"helm": {"chart": "start"}}, {"flux": "start/templates"}])
def test_any_other_source_gives_the_first_applications(argocd, start):
    argocd.move("root.yaml", "start/templates/root.yaml").write(
        "start/kustomization.yaml", {"resources": ["templates/root.yaml"]}
    )
    argocd.write("start/Chart.yaml", {"apiVersion": "v2", "name": "start", "version": "1.0.0"})
    argocd.policy(environments={"prod": {"argocd": {"from": start}}}).land()
    assert totals(argocd.replace(APP, '"3"', '"9"').check()) == [116]


def test_more_than_five_thousand_builds_are_refused_before_any_runs(argocd, builds):
    lists = [{"list": {"elements": [{key: str(number)} for number in range(80)]}} for key in ("venue", "other")]
    result = set_spec(argocd, VENUES, generators=[{"matrix": {"generators": lists}}]).check(*PERSON)
    assert (result.status, "5,000 builds" in result.err, len(builds) < 10) == (2, True, True)


@pytest.mark.parametrize(
    "helm",
    [{"valueFiles": ["../../../x.yaml"]}, {"fileParameters": [{"name": "a=/etc/hostname,b", "path": "values.yaml"}]}],
)
def test_no_option_reads_outside_the_repository(argocd, helm):
    assert argocd.write("applications/odd.yaml", application("odd", "charts/service", helm=helm)).check(
        *PERSON
    ).kinds == ["unreadable"]


@pytest.mark.parametrize(
    "spec",
    [
        None,
        [],
        {"source": 1},
        {"sources": [1, None]},
        {"sources": {"a": 1}},
        {"generators": [1, {}, {"list": 1}, {"git": []}], "template": 3},
    ],
)
@pytest.mark.parametrize("kind", ["Application", "ApplicationSet"])
def test_an_object_of_any_shape_gives_a_verdict(argocd, kind, spec):
    argocd.write("applications/odd.yaml", resource("argoproj.io/v1alpha1", kind, "odd", spec=spec))
    assert argocd.check().status == 1


def test_a_chart_that_makes_more_of_itself_is_refused_after_few_builds(argocd, builds):
    copy = yaml.safe_dump(application("{{ $.Release.Name }}{{ . }}", "charts/more"))
    argocd.write("charts/more/templates/more.yaml", "{{ range until 3 }}\n---\n" + copy + "{{ end }}")
    argocd.write("charts/more/Chart.yaml", {"apiVersion": "v2", "name": "more", "version": "1.0.0"})
    result = argocd.write("applications/more.yaml", application("a", "charts/more")).check(*PERSON)
    assert (result.status, "20 levels" in result.err, len(builds) < 20 * (os.cpu_count() + 1)) == (2, True, True)


def test_help_names_the_one_line_that_several_terms_of_a_sum_come_from(argocd):
    result = argocd.replace("charts/service/values.yaml", "connections: 4", "connections: 80").check("--author", "dana")
    assert [error.remedy for error in result.errors] == ["set connections to 32 (charts/service/values.yaml:3)"]
