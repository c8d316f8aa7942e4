"""A rendered resource belongs to the manifest that it is written in."""

import pytest

from tests.controllers.objects import BOOKING, RELEASE, SIZES, errors, patch, resource, set_spec
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

DATABASE = "apps/booking/database.yaml"
FEWER_INSTANCES = patch("Cluster", "/spec/instances", 1)


def forbidding(repo, **keys):
    return repo.policy(
        permit=PERMIT_ALL, forbid=[{"id": "keep", "why": "It must stay.", **keys}], invariants=None
    ).land()


@pytest.mark.parametrize(
    ("keys", "is_stopped"),
    [
        ({"file": DATABASE}, True),
        ({"file": ["docs/**", f"./{DATABASE}"], "field": "spec.instances"}, True),
        ({"file": DATABASE, "field": "spec.storage"}, False),
        ({"file": DATABASE, "operation": "delete"}, False),
        ({"file": "apps/booking/data*.yaml"}, False),
        ({"file": RELEASE}, False),
    ],
)
def test_a_forbid_that_names_a_manifest_sees_a_patch_to_its_resource(flux, keys, is_stopped):
    result = set_spec(forbidding(flux, **keys), BOOKING, patches=[FEWER_INSTANCES]).check()
    assert errors(result) == [("keep", "Cluster/tickets")] * is_stopped


def test_the_finding_names_the_manifest(flux):
    result = set_spec(forbidding(flux, file=DATABASE), BOOKING, patches=[FEWER_INSTANCES]).check()
    assert result.errors[0].message.endswith(f"is forbidden: it is written in {DATABASE}")


def test_an_edit_to_the_manifest_itself_gets_one_finding(flux):
    result = forbidding(flux, file=DATABASE).replace(DATABASE, "instances: 2", "instances: 1").check()
    assert errors(result) == [("keep", "Cluster/tickets")]


def test_a_component_that_is_dropped_deletes_the_resource_of_its_manifest(flux):
    forbidding(flux, file="components/receipts/claim.yaml", operation="delete")
    assert errors(set_spec(flux, BOOKING, components=None).check()) == [("keep", "PersistentVolumeClaim/receipts")]


def test_a_charts_template_is_not_a_manifest(flux):
    assert (
        forbidding(flux, file="charts/service/templates/deployment.yaml").replace(SIZES, '"3"', '"4"').check().kinds
        == []
    )


def test_under_argo_cd_a_resource_belongs_to_its_file_in_a_plain_folder(argocd):
    forbidding(argocd, file="data/receipts.yaml").delete("applications/data.yaml")
    assert errors(argocd.check()) == [("keep", "PersistentVolumeClaim/receipts")]


def settings(name, size="1"):
    return resource("v1", "ConfigMap", name, data={"size": size})


@pytest.fixture
def teams(repo):
    """Writes four ConfigMaps that their written names do not distinguish, a generated one, and a patch."""
    for team in ("red", "blue"):
        repo.write(f"{team}/db.yaml", settings("db")).write(f"{team}/long.yaml", settings("prod-db"))
        repo.write(f"{team}/kustomization.yaml", {"resources": ["db.yaml", "long.yaml"], "namespace": team})
    repo.write("prod/patch.yaml", resource("v1", "ConfigMap", "db", "blue", data={"more": "1"}))
    return overlay(repo).policy(environments={"prod": {"kustomize": "prod"}})


def overlay(repo, *patches):
    generator = {"name": "db", "namespace": "green", "literals": ["size=1"]}
    body = {"resources": ["../red", "../blue"], "namePrefix": "prod-", "nameSuffix": "-eu"}
    more = {"configMapGenerator": [generator], "patches": [{"path": "patch.yaml"}, *patches]}
    return repo.write("prod/kustomization.yaml", body | more)


@pytest.mark.parametrize(
    ("file", "stopped"),
    [
        ("red/db.yaml", [("red", "ConfigMap/prod-db-eu")]),
        ("blue/long.yaml", [("blue", "ConfigMap/prod-prod-db-eu")]),
        ("prod/patch.yaml", []),
    ],
)
def test_prefixes_suffixes_and_namespaces_do_not_mislead(teams, file, stopped):
    result = overlay(forbidding(teams, file=file), patch("ConfigMap", "/data/size", "2")).check()
    assert [(error.namespace, error.resource) for error in result.errors] == stopped


def test_a_patch_that_removes_all_annotations_does_not_hide_the_manifest(flux):
    annotations = patch("Cluster", "/metadata/annotations", {"team": "data"})
    forbidding(set_spec(flux, BOOKING, patches=[annotations], namePrefix="eu-"), file=DATABASE)
    result = set_spec(flux, BOOKING, patches=[annotations, FEWER_INSTANCES]).check()
    assert errors(result) == [("keep", "Cluster/eu-tickets")]


def test_a_name_from_a_variable_does_not_hide_the_manifest(flux):
    flux.replace(DATABASE, "name: tickets", "name: ${NAME}").append(SIZES, "  NAME: sold\n")
    result = set_spec(forbidding(flux, file=DATABASE), BOOKING, patches=[FEWER_INSTANCES]).check()
    assert errors(result) == [("keep", "Cluster/sold")]
