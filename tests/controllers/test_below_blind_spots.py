"""A blind spot's inputs include those of the parents that are written in its files."""

import pytest

from tests.controllers.objects import BOOKING, SIZES, application, deployment, kustomization, patch, set_spec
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


def test_so_is_a_file_that_is_deleted_there(teams):
    assert len(unseen(teams.delete(DEEP))) == 1


def test_a_file_that_no_written_parent_names_is_not(teams):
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
