"""A HelmRelease in a source that is listed by hand is not rendered, so a change to it is unseen."""

import pytest

from tests.controllers.objects import MAILER, PERSON, resource, set_spec

pytestmark = pytest.mark.needs("kustomize", "helm")
OTHER = "apps/mailer/other.yaml"
SOURCES = "source.toolkit.fluxcd.io/v1"


@pytest.fixture(params=[{"kustomize": "apps/mailer"}, {"files": "apps/mailer/**"}], ids=str)
def listed(request, flux):
    flux.write("apps/mailer/kustomization.yaml", {"resources": ["release.yaml", "other.yaml"]})
    flux.write(OTHER, resource("v1", "ConfigMap", "settings", data={"values.yaml": "a: 1"}))
    return flux.policy(environments={"prod": request.param}, invariants=None).land()


def unseen(repo):
    return [(each.resource, "HelmRelease/mailer" in each.message) for each in repo.check(*PERSON).findings]


def test_a_change_to_the_release_is_unseen(listed):
    assert unseen(listed.replace(MAILER, "5.2.0", "5.3.0")) == [("HelmRelease/mailer", True)]


def test_a_change_to_the_releases_source_is_unseen(listed):
    assert unseen(listed.replace(MAILER, "charts.example", "other.example")) == [("HelmRepository/vendor", True)]


def test_a_change_to_the_source_of_the_releases_helm_chart_is_unseen(listed):
    spec = {"chart": "mailer", "sourceRef": {"kind": "HelmRepository", "name": "vendor"}}
    listed.write(OTHER, resource(SOURCES, "HelmChart", "mailer", spec=spec))
    set_spec(listed, MAILER, 1, chart=None, chartRef={"kind": "HelmChart", "name": "mailer"}).land()
    assert unseen(listed.replace(MAILER, "charts.example", "other.example")) == [("HelmRepository/vendor", True)]


def test_a_change_to_a_config_map_is_unseen_only_if_the_release_takes_values_from_it(listed):
    assert unseen(listed.replace(OTHER, "a: 1", "a: 2")) == []
    set_spec(listed, MAILER, 1, valuesFrom=[{"kind": "ConfigMap", "name": "settings"}]).land()
    assert unseen(listed.replace(OTHER, "a: 2", "a: 3")) == [("ConfigMap/settings", True)]


def test_a_change_to_the_release_is_not_reported_without_forbids_or_invariants(listed):
    assert unseen(listed.policy(forbid=None).land().replace(MAILER, "5.2.0", "5.3.0")) == []


def test_only_the_flux_environment_reports_a_release_that_a_listed_source_also_has(flux):
    flux.policy(environments={"prod": {"flux": "clusters/prod"}, "mail": {"files": "apps/mailer/**"}}).land()
    assert [each.environment for each in flux.replace(MAILER, "5.2.0", "5.3.0").check(*PERSON).findings] == ["prod"]
