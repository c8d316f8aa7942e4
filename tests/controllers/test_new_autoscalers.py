"""Adding an autoscaler may drop `spec.replicas`."""

import pytest
import yaml

from tests.controllers.objects import RELEASE, deployment, errors, resource, set_spec
from tests.support.advice import with_suggested_rules

SCALE = {"id": "scale", "resource": "*/*", "operation": "scale", "bound": {"min": 1, "max": 12}}
NEW_SCALERS = {"id": "scalers", "resource": ["HorizontalPodAutoscaler/*", "ScaledObject/*"], "operation": "create"}
STAYS = ("scale", "Deployment/web")


def autoscaler(target="web", most=6, namespace=None, kind="Deployment"):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": kind, "name": target}, "maxReplicas": most}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", namespace, spec=spec)


@pytest.fixture
def web(repo):
    return repo.write("prod/web.yaml", deployment("web", pods=2)).policy(permit=[SCALE, NEW_SCALERS])


def drop_replicas(repo):
    return set_spec(repo, "prod/web.yaml", replicas=None)


KEDA = resource("keda.sh/v1alpha1", "ScaledObject", "web", spec={"scaleTargetRef": {"name": "web"}})


@pytest.mark.parametrize("scaler", [autoscaler(), KEDA])
def test_a_workload_that_gets_a_permitted_autoscaler_may_drop_its_replicas(web, scaler):
    result = drop_replicas(web.land()).write("scalers/web.yaml", scaler).check()
    assert (result.kinds, {change.rule for change in result.changes}) == ([], {"scalers"})


@pytest.mark.parametrize("scaler", [autoscaler("api"), autoscaler(namespace="other"), autoscaler(kind="StatefulSet")])
def test_an_autoscaler_for_another_workload_does_not_count(web, scaler):
    assert errors(drop_replicas(web.land()).write("prod/scaler.yaml", scaler).check()) == [STAYS]


def test_an_autoscaler_beside_another_copy_of_the_workload_does_not_count(web):
    web.write("staging/web.yaml", deployment("web")).land()
    assert errors(drop_replicas(web).write("staging/scaler.yaml", autoscaler()).check()) == [STAYS]


def test_an_autoscaler_that_the_base_already_has_does_not_count(web):
    assert errors(drop_replicas(web.write("prod/scaler.yaml", autoscaler()).land()).check()) == [STAYS]


def test_a_refused_autoscaler_does_not_count_and_the_repair_fixes_both_errors(web):
    result = drop_replicas(web.land()).write("prod/scaler.yaml", autoscaler(most=50)).check()
    assert errors(result) == [STAYS, ("scale", "HorizontalPodAutoscaler/web")]
    assert "the field may go once creating HorizontalPodAutoscaler/web is allowed" in web.check(format="text").out
    repair = result.json["repair"]
    assert (repair["passes"], [edit["value"] for edit in repair["edits"]]) == (True, [12])


def test_a_new_autoscaler_does_not_allow_another_replica_count(web):
    set_spec(web.land(), "prod/web.yaml", replicas=50).write("prod/scaler.yaml", autoscaler())
    assert errors(web.check()) == [STAYS]


def test_a_forbid_still_sees_the_removal(web):
    web.policy(forbid=[{"id": "fixed", "resource": "Deployment/*", "field": "spec.replicas", "why": "No."}]).land()
    assert errors(drop_replicas(web).write("prod/scaler.yaml", autoscaler()).check()) == [("fixed", "Deployment/web")]


def test_a_permit_that_excludes_the_workload_does_not_allow_the_removal(web):
    web.policy(permit=[SCALE, NEW_SCALERS | {"resource": "!Deployment/web"}]).land()
    assert errors(drop_replicas(web).write("prod/scaler.yaml", autoscaler()).check()) == [STAYS]


@pytest.mark.needs("kustomize", "helm")
def test_one_chart_value_may_add_the_autoscaler_and_drop_the_replicas(flux):
    replicas = "  replicas: {{ .Values.pods }}\n"
    flux.replace(
        "charts/service/templates/deployment.yaml",
        replicas,
        f"{{{{ if not .Values.auto }}}}\n{replicas}{{{{ end }}}}\n",
    )
    scaler = "{{ if .Values.auto }}\n" + yaml.safe_dump(autoscaler("booking")) + "{{ end }}"
    flux.write("charts/service/templates/scaler.yaml", scaler).land().append(RELEASE, "    auto: true\n")
    result = flux.check()
    assert result.kinds == ["unlisted"]
    assert with_suggested_rules(flux, result).kinds == []
    flux.git("stash")
    assert flux.policy(permit=[SCALE, NEW_SCALERS]).land().append(RELEASE, "    auto: true\n").check().kinds == []
