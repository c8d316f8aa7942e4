"""A build that fails on both sides hides the builds below it. A change to those builds must not pass silently."""

import pytest

from tests.controllers.objects import (
    BOOKING,
    MAILER,
    RELEASE,
    SIZES,
    application,
    deployment,
    kustomization,
    patch,
    set_spec,
)
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

STRAY = "todo: tidy up\n"


def unseen(result):
    return [finding for finding in result.findings if finding.kind == "unseen"]


def broken(repo, file, content=STRAY, **policy):
    return repo.write(file, content).policy(permit=PERMIT_ALL, unseen="error", **policy).land()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [(RELEASE, "12", "400"), ("charts/service/values.yaml", "pods:", "more: 1\npods:")],
    ids=["one level down", "two levels down"],
)
def test_a_change_below_a_failed_first_build_is_unseen(flux, file, old, new):
    [finding] = unseen(broken(flux, "clusters/prod/notes.yaml").replace(file, old, new).check())
    assert (finding.severity, finding.environment, finding.file) == ("error", "prod", file)
    assert "also on the base" in finding.message


def test_a_change_below_a_failed_build_is_a_warning_by_default(flux):
    result = broken(flux, "clusters/prod/notes.yaml").policy(unseen=None).land().replace(RELEASE, "12", "400").check()
    assert (result.status, [finding.severity for finding in unseen(result)]) == (0, ["warning"])


def test_a_file_that_no_written_parent_names_is_out_of_reach(flux):
    assert broken(flux, "clusters/prod/notes.yaml").write("elsewhere/a.yaml", STRAY).check().findings == []


def test_ignore_does_not_hide_what_a_failed_build_would_read(flux):
    result = broken(flux, "clusters/prod/notes.yaml", ignore=["apps/**"]).replace(RELEASE, "12", "400").check()
    assert RELEASE in unseen(result)[0].message


UNTRACEABLE = {
    "a patch": {"patches": [patch("Kustomization", "/spec/path", "./elsewhere")]},
    "a variable": {"postBuild": {"substitute": {"FOLDER": "elsewhere"}}},
}


@pytest.mark.parametrize("keys", UNTRACEABLE.values(), ids=UNTRACEABLE)
def test_any_file_is_in_reach_where_a_parent_may_get_another_path(flux, keys):
    path = "./${FOLDER}" if "postBuild" in keys else "./apps/mailer"
    flux.write("clusters/prod/teams.yaml", kustomization("teams", "./teams", **keys))
    flux.write("teams/one.yaml", kustomization("one", path)).write("elsewhere/a.yaml", {"kind": "Unread"})
    [finding] = unseen(broken(flux, "teams/notes.yaml").write("elsewhere/a.yaml", {"kind": "Other"}).check())
    assert "Kustomization/teams" in finding.message


def test_a_kustomization_that_does_not_parse_could_list_any_file_beside_it(flux):
    broken(flux, "apps/booking/kustomization.yaml", "resources: [release.yaml\n")
    assert len(unseen(flux.replace(RELEASE, "12", "400").check())) == 1


def test_a_failed_build_with_no_parents_reaches_only_its_own_inputs(flux):
    broken(flux, "apps/mailer/notes.yaml")
    assert flux.replace(RELEASE, "12", "13").check().findings == []


def test_a_config_map_that_a_release_in_a_failed_build_reads_is_in_reach(flux):
    set_spec(flux, MAILER, index=1, valuesFrom=[{"kind": "ConfigMap", "name": "sizes"}])
    broken(flux, "apps/mailer/kustomization.yaml", {"resources": ["release.yaml", "gone.yaml"]})
    flux.replace(SIZES, '"3"', '"4"')
    assert ["Kustomization/mailer" in finding.message for finding in unseen(flux.check())] == [True]


def test_one_failed_build_is_reported_once(flux):
    broken(flux, "clusters/prod/notes.yaml").replace(RELEASE, "12", "400")
    assert len(unseen(set_spec(flux, BOOKING, interval="1h").check())) == 1


def test_a_change_below_a_failed_application_is_unseen(argocd):
    argocd.write("applications/more.yaml", application("more", "more"))
    argocd.write("more/big.yaml", application("big", "big")).write("big/big.yaml", deployment("big"))
    broken(argocd, "more/kustomization.yaml", {"resources": ["big.yaml", "gone.yaml"]})
    found = unseen(argocd.write("big/big.yaml", deployment("big", 400)).check())
    assert any("Application/more" in finding.message for finding in found)
