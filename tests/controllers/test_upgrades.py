"""Flux upgrades a release that exists, and installs a new one."""

import pytest

from tests.controllers.objects import PERSON, RELEASE, errors, rendered, set_spec, totals

pytestmark = pytest.mark.needs("kustomize", "helm")
TEMPLATE, PASSWORD = "charts/service/templates/deployment.yaml", "charts/service/templates/password.yaml"
NEEDS_PASSWORD = """{{- if and .Release.IsUpgrade .Values.login (not (lookup "v1" "Secret" "tickets" "login")) }}
{{- fail "give the password" }}
{{- end }}
"""
HOST_NETWORK = ("no-host-network", "Deployment/booking")


@pytest.fixture
def stepped(flux):
    """Its chart starts with one pod, and takes the wanted number when it is upgraded."""
    return flux.replace(TEMPLATE, "{{ .Values.pods }}", "{{ ternary 1 .Values.pods .Release.IsInstall }}").land()


def with_values(repo, **values):
    return set_spec(repo, RELEASE, values={"pods": 3, "connections": 12} | values)


def test_a_release_of_the_base_is_an_upgrade_on_both_sides(stepped):
    assert rendered(stepped)["Deployment/booking"]["spec"]["replicas"] == 3
    result = with_values(stepped, pods=9).check()
    assert [(change.old, change.new) for change in result.changes if change.resource == "Deployment/booking"] == [
        (3, 9)
    ]
    assert totals(result) == [108]


def test_a_new_release_is_an_install(flux):
    release = flux.read(RELEASE)
    flux.replace(TEMPLATE, ".Values.hostNetwork", ".Release.IsInstall").delete(RELEASE).land()
    assert HOST_NETWORK in errors(flux.write(RELEASE, release).check())


@pytest.mark.parametrize("spec", [{"releaseName": "tickets"}, {"storageNamespace": "a"}, {"targetNamespace": "a"}])
def test_a_release_with_another_name_or_namespace_is_installed_anew(flux, spec):
    flux.replace(TEMPLATE, ".Values.hostNetwork", ".Release.IsInstall").land()
    assert "no-host-network" in dict(errors(set_spec(flux, RELEASE, **spec).check()))


@pytest.mark.parametrize("strategy", ["Reinstall", "InPlaceUpdate"])
def test_another_chart_name_is_an_install_unless_it_is_updated_in_place(flux, strategy):
    flux.replace(TEMPLATE, ".Values.hostNetwork", ".Release.IsInstall")
    set_spec(flux, RELEASE, upgrade={"chartNameChangeStrategy": strategy}).land()
    result = flux.replace("charts/service/Chart.yaml", "name: service", "name: other").check()
    assert any(error.rule == "no-host-network" for error in result.errors) == (strategy == "Reinstall")


def test_the_install_is_judged_where_only_the_upgrade_fails(flux):
    with_values(flux.write(PASSWORD, NEEDS_PASSWORD), login=True).land()
    result = with_values(flux, login=True, pods=9).check()
    assert (totals(result), result.warnings) == ([108], [])


@pytest.mark.parametrize("fails_on_base", [True, False])
def test_an_upgrade_that_fails_on_one_side_shows_no_false_change(stepped, fails_on_base):
    with_values(stepped.write(PASSWORD, NEEDS_PASSWORD), login=fails_on_base).land()
    result = with_values(stepped, login=not fails_on_base, connections=13).check(*PERSON)
    assert result.errors == []
    assert [change.new for change in result.changes if change.resource == "Deployment/booking"] == ["13"]


def test_a_chart_that_fails_as_an_install_too_is_unreadable(flux):
    assert flux.write(PASSWORD, '{{ fail "never" }}').check(*PERSON).kinds == ["unreadable"]
