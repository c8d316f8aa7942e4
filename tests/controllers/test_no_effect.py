"""An edit with no effect is reported as such, with the reason, and no permit is offered for it."""

import re

import pytest
import yaml

from tests.controllers.objects import BOOKING, RELEASE, SIZES, deployment, resource, set_spec
from tests.support.estates import CONNECTIONS, Estate, Service, permit
from tests.support.repos import NOW, PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

VALUES = "values/booking.yaml"
API = Service("api")
PERMITS = [permit("scale", "scale"), permit("memory", "change", field="**.limits.memory")]


def refusal(repo):
    [error] = repo.check().errors
    assert (error.action, error.detail["no_effect"], error.detail.get("row", "")) == ("undo", True, "")
    return re.fullmatch(r"it has no effect on what is rendered(.*?)(, so|, or| If not,) undo it", error.remedy)[1]


def permitted(repo):
    return repo.policy(permit=PERMIT_ALL).land()


def warnings(repo):
    result = repo.check()
    assert result.status == 0
    return [
        (warning.message.partition(" has no effect on what is rendered")[2], warning.remedy)
        for warning in result.warnings
    ]


@pytest.mark.parametrize("layout", ["flux", "argocd"])
@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"poool": 20}, " (the chart names no key `poool`); did you mean `pool`?"),
        ({"host": "a.example.com"}, " (the chart names no key `host`); did you mean `ingress.host`?"),
        ({"ingres": {"host": "a"}}, " (the chart names no key `ingres`); did you mean `ingress`?"),
        ({"zzz": 1}, " (the chart names no key `zzz`)"),
        ({"logLevel": "info"}, " (the chart has that value by default)"),
        (
            {"ingress": {"host": "a"}},
            " (the chart reads it only under `if .Values.ingress.enabled`); "
            "if you want it, turn on `ingress.enabled` too",
        ),
    ],
)
def test_a_refusal_gives_the_reason_and_the_nearest_key(repo, layout, values, said):
    Estate(repo, layout).land(API).write(API._replace(more=values))
    assert refusal(repo) == said


def test_for_replicas_under_an_autoscaler_the_help_names_the_autoscalers_limits(repo):
    scaling = API._replace(autoscaler=(2, 5))
    Estate(repo, "flux").land(scaling).write(scaling._replace(replicas=9))
    reason, cure = refusal(repo).split("; ")
    assert reason == " (HorizontalPodAutoscaler/api decides the number of pods)"
    assert cure == "set `autoscaling.min` or `autoscaling.max` instead"


def test_a_value_out_of_bounds_that_has_no_effect_is_not_repaired(argocd):
    argocd.policy(permit=[{"id": "p", "file": VALUES, "operation": "change", "field": "*", "bound": {"max": 9}}]).land()
    assert "did you mean `connections`" in refusal(argocd.append(VALUES, "conections: 50\n"))
    assert argocd.check().json["repair"]["edits"] == []


def test_a_parameter_that_overrides_a_values_file_is_named_with_its_line(argocd):
    text = argocd.append(VALUES, "pods: 5\n").run("check", "--now", NOW).out
    assert "it is overridden (Application/booking, applications/booking.yaml:20)" in text
    assert refusal(argocd) == "; make the edit in applications/booking.yaml"


def with_values_from(flux, values):
    config = resource("v1", "ConfigMap", "values", data={"values.yaml": yaml.safe_dump(values)})
    return flux.write("apps/booking/values.yaml", config)


@pytest.fixture
def with_config(flux):
    set_spec(
        with_values_from(flux, {"hostNetwork": False}), RELEASE, valuesFrom=[{"kind": "ConfigMap", "name": "values"}]
    )
    return permitted(flux)


def test_inline_values_override_those_of_a_config_map(with_config):
    with_values_from(with_config, {"hostNetwork": False, "connections": 20})
    assert warnings(with_config) == [("", f"make the edit in {RELEASE}")]


def test_values_that_move_to_another_place_get_no_warning(with_config):
    many = {f"unused{number}": number for number in range(5)}
    set_spec(with_config, RELEASE, values={"pods": "${BOOKING_PODS}", "connections": 12, **many}).land()
    with_values_from(with_config, {"hostNetwork": False, "connections": 12, **many})
    assert warnings(set_spec(with_config, RELEASE, values={"pods": "${BOOKING_PODS}"})) == []


def test_a_mistyped_variable_is_reported(flux):
    said = (": no manifest uses the variable BOOKING_POD", "did you mean `BOOKING_PODS`?")
    assert warnings(permitted(flux).append(SIZES, '  BOOKING_POD: "5"\n')) == [said]
    flux.git("checkout", ".")
    assert warnings(flux.append(BOOKING, '    substitute: {BOOKING_POD: "5"}\n')) == [said]


def test_a_config_map_that_a_workload_reads_too_has_an_effect(flux):
    reader = deployment("reader", envFrom=[{"configMapRef": {"name": "sizes"}}])
    reader["metadata"]["namespace"] = "flux-system"
    permitted(flux.write("clusters/prod/reader.yaml", reader))
    [warning] = flux.append(SIZES, '  FOR_THE_READER: "5"\n').check().warnings
    assert "restartedAt" in warning.remedy and "no effect" not in warning.message


def test_a_block_gets_one_warning_and_its_removal_none(flux):
    permitted(flux).append(RELEASE, "    autoscaling: {enabled: true, min: 2, max: 5}\n")
    assert [reason for reason, _ in warnings(flux)] == [": the chart names no key `autoscaling`"]
    assert warnings(flux.land().replace(RELEASE, "    autoscaling: {enabled: true, min: 2, max: 5}\n", "")) == []


def test_a_value_of_a_blind_spot_may_have_any_effect(flux):
    set_spec(permitted(flux), "apps/mailer/release.yaml", values={"anything": 1})
    assert [finding for finding in flux.check().findings if finding.kind == "fragile"] == []


def test_a_shared_value_that_one_environment_uses_gets_no_warning_in_the_other(repo):
    Estate(repo, "argocd").land(API)
    repo.write("shared.yaml", {"pool": 7}).write("on.yaml", {"ingress": {"enabled": True}})
    sources = {"prod": ["shared.yaml", "on.yaml"], "staging": ["shared.yaml"]}
    environments = {name: {"helm": {"chart": "chart", "values": files}} for name, files in sources.items()}
    permitted(repo.policy(environments=environments))
    assert warnings(repo.append("shared.yaml", "ingress: {host: a.example.com}\n")) == []
    assert len(warnings(repo.append("shared.yaml", "poool: 3\n"))) == 2


def test_the_suggested_key_of_a_subchart_starts_with_the_subcharts_name(repo):
    estate = Estate(repo, "argocd")
    repo.write("chart/charts/cache/Chart.yaml", {"apiVersion": "v2", "name": "cache", "version": "1.0.0"})
    repo.write("chart/charts/cache/values.yaml", {"entries": 100})
    estate.land(API).write(API._replace(more={"entries": 5}))
    assert refusal(repo).endswith("did you mean `cache.entries`?")


def test_an_image_that_no_manifest_has_is_not_offered_a_permit(repo):
    repo.write("app/api.yaml", deployment("api")).write("app/kustomization.yaml", {"resources": ["api.yaml"]})
    repo.policy(environments={"prod": {"kustomize": "app"}}).land()
    assert refusal(repo.append("app/kustomization.yaml", "images: [{name: ap, newTag: '2'}]\n")) == ""


def test_a_key_that_sets_the_replicas_is_recognised_under_any_name(repo):
    scaling, estate = API._replace(autoscaler=(2, 5)), Estate(repo, "argocd")
    estate.land(scaling, permit=[])
    repo.replace("chart/templates/deployment.yaml", ".Values.replicas", ".Values.size").land()
    estate.write(scaling._replace(more={"size": 9}))
    assert refusal(repo).endswith("set `autoscaling.min` or `autoscaling.max` instead")


@pytest.mark.parametrize(
    ("old", "new"),
    [("replicas: 4", "replicaCount: 6"), ("memory: 512Mi", "resources: {limits: {memory: 1Gi}}")],
)
def test_undoing_a_wrong_key_brings_back_the_one_that_it_replaced(repo, old, new):
    estate = Estate(repo, "argocd").land(API, permit=PERMITS)
    base, [error] = estate.levels(), repo.replace("values/api.yaml", old, new).check().errors
    assert (
        error.detail["no_effect"] and f"undo it together with the removal of {old.partition(':')[0]} (" in error.remedy
    )
    assert (estate.fix("--undo").status, estate.levels()) == (0, base)


def test_a_smaller_pool_is_undone_together_with_a_pod_count_that_had_no_effect(argocd):
    argocd.write(VALUES, "connections: 6\npods: 8\n")
    assert "undo it together with the edit to connections (values/booking.yaml:1)" in argocd.check().errors[0].remedy
    assert (argocd.run("fix", "--undo", "--now", NOW).status, argocd.read(VALUES)) == (0, "connections: 12\n")


def test_the_key_for_a_new_autoscalers_default_maximum_is_named(repo):
    Estate(repo, "flux").land(API, max_connections=45, permit=PERMIT_ALL, invariants=[CONNECTIONS])
    repo.replace("chart/values.yaml", "max: 4", "max: 100").land()
    [error] = repo.append("apps/api.yaml", "    autoscaling: {enabled: true}\n").check().errors
    assert error.remedy == "the chart's value autoscaling.max, which the change does not set, up to 4 passes"


def test_a_mistyped_key_in_a_charts_own_values_is_not_taken_for_a_default(repo):
    repo.write("chart/charts/cache/Chart.yaml", {"apiVersion": "v2", "name": "cache", "version": "1.0.0"})
    Estate(repo.write("chart/charts/cache/values.yaml", {"entries": 100}), "argocd").land(API)
    said = refusal(repo.append("chart/values.yaml", "cache: {entrys: 5}\n"))
    assert said == " (the chart names no key `cache.entrys`); did you mean `cache.entries`?"


def test_the_default_of_a_new_key_may_be_overridden_from_the_start(repo):
    estate = Estate(repo, "argocd").land(API, permit=PERMIT_ALL)
    repo.replace("chart/templates/deployment.yaml", ".Values.logLevel", ".Values.level")
    estate.write(API._replace(more={"level": "debug"}))
    assert warnings(repo.append("chart/values.yaml", "level: info\n")) == []
