"""One Flux that applies to several clusters."""

import pytest

from tests.controllers.objects import deployment, kustomization, rendered, resource, set_spec
from tests.controllers.operator import placed, unseen
from tests.controllers.syncs import ANYTHING

pytestmark = pytest.mark.needs("kustomize")

POOLS = {"limit": 100, "sum": {"resource": "Deployment/*", "env": "DB_POOL_SIZE", "times": "pods"}}


def sent_to(cluster, reference="secretRef", **spec):
    return kustomization(cluster, f"./{cluster}", kubeConfig={reference: {"name": cluster}}, **spec)


@pytest.fixture
def hub(repo):
    """The hub and each of two spokes run 60 connections, where 100 are allowed."""
    repo.policy(permit=ANYTHING, invariants=[{"id": "pools", "why": "Each database takes 100.", "ceiling": POOLS}])
    repo.write("hub/eu-1.yaml", sent_to("eu-1")).write("hub/us-1.yaml", sent_to("us-1", "configMapRef"))
    for cluster in ("hub", "eu-1", "us-1"):
        repo.write(f"{cluster}/app.yaml", placed(deployment(cluster, 6, 10)))
    return repo


def taking_in(repo, **destinations):
    sources = {name: {"flux": {"path": "hub", "destination": globs}} for name, globs in destinations.items()}
    return repo.policy(environments=sources).land()


@pytest.mark.parametrize(
    ("destination", "expected"),
    [("eu-*", ["eu-1"]), ("us-1", ["us-1"]), ("in-cluster", ["hub"]), (["*", "!in-cluster"], ["eu-1", "us-1"])],
)
def test_destination_selects_by_kubeconfig(hub, destination, expected):
    found = rendered(taking_in(hub, some=destination))
    assert sorted(body["metadata"]["name"] for body in found.values() if body["kind"] == "Deployment") == expected


def test_each_cluster_has_its_own_total(hub):
    taking_in(hub, hub="in-cluster", eu="eu-*", us="us-*")
    assert set_spec(hub, "eu-1/app.yaml", replicas=9).check().findings == []
    result = set_spec(hub, "eu-1/app.yaml", replicas=11).check()
    assert [(error.environment, error.detail["total"]) for error in result.errors] == [("eu", 110)]


@pytest.mark.parametrize(
    ("edit", "cluster"),
    [
        (lambda repo: set_spec(repo, "us-1/app.yaml", replicas=7), "us-1"),
        (lambda repo: set_spec(repo, "hub/app.yaml", replicas=11), "in-cluster"),
        (lambda repo: repo.delete("hub/us-1.yaml"), "us-1"),
        (lambda repo: set_spec(repo, "hub/us-1.yaml", kubeConfig={"secretRef": {"name": "lab"}}), "lab"),
    ],
)
def test_a_change_for_a_cluster_in_no_environment_is_unseen(hub, edit, cluster):
    [(_, message)] = unseen(edit(taking_in(hub, eu="eu-*")).check())
    assert f"deploys to {cluster}," in message


def test_a_change_that_only_leads_to_a_known_cluster_is_seen(hub):
    assert (
        set_spec(taking_in(hub, eu="eu-*"), "hub/eu-1.yaml", commonMetadata={"labels": {"a": "b"}}).check().findings
        == []
    )


def test_flux_objects_in_another_cluster_deploy_there_and_read_its_variables(hub):
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]}
    hub.write("eu-1/jobs.yaml", kustomization("jobs", "./jobs", postBuild=variables))
    for cluster, pods in (("hub", "1"), ("eu-1", "3")):
        hub.write(f"{cluster}/sizes.yaml", resource("v1", "ConfigMap", "sizes", "flux-system", data={"PODS": pods}))
    hub.write("jobs/app.yaml", placed(deployment("jobs", "${PODS}")))
    assert rendered(taking_in(hub, eu="eu-*"))["Deployment/jobs"]["spec"]["replicas"] == 3
    assert "Deployment/jobs" not in rendered(taking_in(hub, hub="in-cluster"))


def test_a_destination_that_matches_nothing_is_an_error(hub):
    result = taking_in(hub, asia="asia-*").run("render")
    assert result.status == 2
    assert "matches asia-*" in result.err


def test_a_blind_spot_for_a_cluster_in_no_environment_is_unseen(hub):
    spec = {"chartRef": {"kind": "OCIRepository", "name": "mail"}, "kubeConfig": {"secretRef": {"name": "us-1"}}}
    hub.write("hub/mail.yaml", resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "mail", "flux-system", spec=spec))
    [(_, message)] = unseen(set_spec(taking_in(hub, eu="eu-*"), "hub/mail.yaml", values={"pods": 9}).check())
    assert message.startswith("HelmRelease/mail deploys to us-1")
