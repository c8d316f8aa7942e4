"""An unknown variable with a default blinds the guard if a chart uses the variable for more than printing."""

import pytest

from tests.controllers.objects import BOOKING, RELEASE, kustomization, resource, set_spec
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

OUTSIDE = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}, {"kind": "Secret", "name": "vault"}]}
BRANCHING = "    hostNetwork: ${HOST:=false}\n"
PRINTING = """\
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Values.team | default "none" }}-key
  annotations:
    {{ .Values.team | default "none" }}/hash: {{ toJson .Values | sha256sum | quote }}
data:
  team: {{ printf "team=%v" .Values.team | b64enc }}
  token: {{ randAlphaNum 12 | b64enc }}
stringData:
  app.yaml: |
    team: {{ toJson .Values.team }}
    log: info
"""


@pytest.fixture
def flux(flux):
    return set_spec(flux, BOOKING, postBuild=OUTSIDE).policy(permit=PERMIT_ALL).land()


def blinded(flux):
    return [finding for finding in flux.check().errors if finding.kind == "unseen"]


def test_a_chart_that_branches_on_the_variable_is_reported_at_the_edit(flux):
    [finding] = blinded(flux.append(RELEASE, BRANCHING))
    assert (finding.file, finding.line) == (RELEASE, 18)
    assert "HelmRelease/booking" in finding.message and "${HOST}" in finding.message


def test_editing_the_default_of_a_variable_that_a_chart_branches_on_blinds_the_guard(flux):
    assert blinded(flux.append(RELEASE, BRANCHING.replace("false", "true"))) == []
    assert len(blinded(flux.land().replace(RELEASE, ":=true", ":=false"))) == 1


def test_a_chart_that_only_prints_the_variable_does_not_blind_the_guard(flux):
    flux.write("charts/service/templates/key.yaml", PRINTING).land()
    assert blinded(flux.append(RELEASE, "    image: app:${TAG:=1}\n    team: ${TEAM:=tickets}\n")) == []


def test_a_variable_that_the_base_already_has_blocks_nothing_else(flux):
    flux.append(RELEASE, BRANCHING).land()
    assert blinded(flux.append(RELEASE, "    image: app:${TAG:=1}\n").replace(RELEASE, "12", "11")) == []


def test_a_variable_that_the_policy_gives_is_known(flux):
    flux.policy(environments={"prod": {"flux": {"path": "clusters/prod", "variables": {"HOST": "false"}}}}).land()
    assert blinded(flux.append(RELEASE, BRANCHING)) == []


def test_the_variable_is_followed_through_a_config_map(flux):
    flux.write("apps/booking/values.yaml", resource("v1", "ConfigMap", "values", data={"values.yaml": "a: b\n"}))
    set_spec(flux, RELEASE, valuesFrom=[{"kind": "ConfigMap", "name": "values"}]).land()
    assert len(blinded(flux.replace("apps/booking/values.yaml", "a: b", BRANCHING.strip()))) == 1


def test_the_variable_is_followed_through_a_child_kustomization(flux):
    flux.move(RELEASE, "apps/inner/release.yaml").append("apps/inner/release.yaml", "    hostNetwork: ${INNER}\n")
    variables = {"substitute": {"BOOKING_PODS": "3", "INNER": "false"}}
    child = kustomization("inner", "./apps/inner", targetNamespace="tickets", postBuild=variables)
    child["spec"]["sourceRef"] = child["spec"]["sourceRef"] | {"namespace": "flux-system"}
    flux.write("apps/booking/inner.yaml", child).land()
    assert len(blinded(flux.replace("apps/booking/inner.yaml", "'false'", "${HOST:=false}"))) == 1


def with_values_map(flux, values):
    return flux.write("apps/booking/values.yaml", resource("v1", "ConfigMap", "values", data={"values.yaml": values}))


@pytest.mark.parametrize(("values", "count"), [(BRANCHING.strip(), 1), ("image: app:${TAG:=1}", 0)])
def test_a_release_that_starts_to_read_an_existing_variable_is_checked(flux, values, count):
    with_values_map(flux, values).land()
    assert len(blinded(set_spec(flux, RELEASE, valuesFrom=[{"kind": "ConfigMap", "name": "values"}]))) == count


def test_a_release_that_stops_overriding_the_variable_blinds_the_guard(flux):
    with_values_map(flux, BRANCHING.strip()).append(RELEASE, "    hostNetwork: false\n")
    set_spec(flux, RELEASE, valuesFrom=[{"kind": "ConfigMap", "name": "values"}]).land()
    assert len(blinded(flux.replace(RELEASE, "    hostNetwork: false\n", ""))) == 1


def test_another_release_that_has_always_branched_on_the_variable_is_not_blamed(flux):
    other = flux.read(RELEASE).replace("name: booking", "name: other") + BRANCHING
    flux.write("apps/booking/other.yaml", other).land()
    assert blinded(flux.append(RELEASE, "    image: app:${HOST:=false}\n")) == []


def test_a_chart_may_print_the_variable_where_its_braces_are_not_valid_yaml(flux):
    flux.append("charts/service/templates/deployment.yaml", "          args: [--log={{ .Values.log }}]\n").land()
    assert flux.append(RELEASE, "    log: ${LOG:=info}\n").check().kinds == []
    assert len(blinded(flux.append(RELEASE, BRANCHING))) == 1
