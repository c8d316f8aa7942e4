"""A blind spot's inputs include those of the parents that are written in its files."""

import pytest

from tests.controllers.objects import BOOKING, SIZES, application, deployment, kustomization, patch, resource, set_spec
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

DEEP = "deep/big.yaml"


def unseen(repo):
    return [finding for finding in repo.check().findings if finding.kind == "unseen"]


@pytest.fixture
def teams(flux):
    """A remote base hides Kustomization/teams, whose files name `middle`, whose files name `deep`."""
    resources = ["https://example.com/a.yaml", "middle.yaml"]
    flux.write("clusters/prod/teams.yaml", kustomization("teams", "./teams"))
    flux.write("teams/kustomization.yaml", {"resources": resources, "patches": [patch("Secret", "/type", "Opaque")]})
    flux.write("teams/middle.yaml", kustomization("middle", "./middle"))
    flux.write("middle/deep.yaml", kustomization("deep", "./deep", targetNamespace="deep"))
    flux.write(DEEP, {"kind": "Unread"}).write("deep/other.yaml", {"kind": "Unread"})
    return flux.policy(permit=PERMIT_ALL, unseen="error").land()


def test_an_edit_two_levels_down_is_unseen(teams):
    [finding] = unseen(teams.write(DEEP, {"kind": "Other"}))
    assert (finding.file, "Kustomization/teams" in finding.message) == (DEEP, True)


def test_a_file_that_is_deleted_two_levels_down_is_unseen(teams):
    assert len(unseen(teams.delete(DEEP))) == 1


def test_a_file_that_no_written_parent_names_is_not_reported(teams):
    assert unseen(teams.write("elsewhere/a.yaml", {"kind": "Other"})) == []


def test_an_object_is_in_reach_only_if_a_written_parent_reads_it(teams):
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]}
    set_spec(teams, "middle/deep.yaml", postBuild=variables, dependsOn=[{"name": "booking"}]).land()
    assert unseen(set_spec(teams, BOOKING, interval="1h")) == []
    assert len(unseen(teams.replace(SIZES, '"3"', '"4"'))) == 1


def test_a_path_with_a_variable_reaches_every_folder_that_it_could_be(teams):
    teams.write("middle/deep.yaml", kustomization("deep", "./sites/${SITE}")).land()
    assert unseen(teams.write("elsewhere/a.yaml", {"kind": "Other"})) == []
    assert len(unseen(teams.write("sites/eu/a.yaml", {"kind": "Other"}))) == 1


def test_the_applications_in_a_plugins_folder_are_followed(argocd):
    argocd.write("applications/more.yaml", application("more", "more", plugin={"name": "vault"}))
    argocd.write("more/big.yaml", application("big", "deep")).write(DEEP, deployment("big"))
    argocd.policy(permit=PERMIT_ALL, unseen="error").land()
    assert unseen(argocd.write("elsewhere/a.yaml", {"kind": "Other"})) == []
    assert any("Application/more" in finding.message for finding in unseen(argocd.write(DEEP, deployment("big", 9))))


KEEP_DATA = [{"id": "keep-data", "resource": "PersistentVolumeClaim/*", "operation": "delete", "why": "Data."}]


@pytest.fixture
def with_a_claim(argocd):
    argocd.write("deep/base/claim.yaml", resource("v1", "PersistentVolumeClaim", "data"))
    argocd.write("deep/base/big.yaml", deployment("big"))
    argocd.write("deep/base/kustomization.yaml", {"resources": ["big.yaml", "claim.yaml"]})
    return argocd.policy(permit=PERMIT_ALL, forbid=KEEP_DATA, invariants=None)


def generator(path, **clusters):
    template = {"metadata": {"name": "big"}, "spec": application("big", path)["spec"]}
    generators = [{"clusters": {"selector": {"matchLabels": {"big": "yes"}}, **clusters}}]
    return resource(
        "argoproj.io/v1alpha1", "ApplicationSet", "big", "argocd", spec={"generators": generators, "template": template}
    )


@pytest.mark.parametrize(
    "parent",
    [
        generator("sites/eu"),
        generator("{{path}}", values={"glob": "sites/*"}),
        generator("sites/{{name}}"),
        generator("{{values.root}}/{{name}}", values={"root": "sites"}),
    ],
)
def test_the_folders_of_a_generator_with_unknown_clusters_are_in_reach_with_their_bases(with_a_claim, parent):
    repo = with_a_claim.write("sites/eu/kustomization.yaml", {"resources": ["../../deep/base"]})
    repo.write("applications/big.yaml", parent).land()
    assert unseen(repo.write("elsewhere/a.yaml", {"kind": "Other"})) == []
    repo.write("deep/base/kustomization.yaml", {"resources": ["big.yaml"]})
    assert ["ApplicationSet/big" in finding.message for finding in unseen(repo)] == [True]
    assert [error.rule for error in repo.check().errors] == ["keep-data"]


def test_an_entry_that_is_dropped_in_a_blind_spot_deletes_its_resources(with_a_claim):
    remote = "https://example.com/a.yaml"
    repo = with_a_claim.write("deep/base/kustomization.yaml", {"resources": [remote, "claim.yaml"]})
    repo.write("applications/big.yaml", application("big", "deep/base")).land()
    assert [
        error.rule for error in repo.write("deep/base/kustomization.yaml", {"resources": [remote]}).check().errors
    ] == ["keep-data"]


def test_lint_accepts_a_forbid_that_matches_only_inside_a_blind_spot(with_a_claim):
    repo = with_a_claim.write(
        "deep/base/kustomization.yaml", {"resources": ["https://example.com/a.yaml", "claim.yaml"]}
    )
    repo.write("applications/big.yaml", application("big", "deep/base"))
    assert repo.policy(forbid=[KEEP_DATA[0] | {"resource": "PersistentVolumeClaim/data"}]).run("lint").status == 0
