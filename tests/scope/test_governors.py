"""The scope of a workload includes its autoscaler, its ConfigMaps, its parent, and the files that they come from."""

import pytest

from tests.scope.layouts import (
    AUTOSCALER_TEMPLATE,
    SCALE,
    SETTINGS,
    autoscaler,
    config_map,
    data_of_scope,
    deployment,
    resource,
    text_of_scope,
    value_of_scope,
    values_of_scope,
)
from tests.support.repos import EXAMPLES

renders = pytest.mark.needs("kustomize", "helm")
VALUES = {"id": "values", "resource": "HelmRelease/*", "operation": "change", "field": "spec.values"}


def listed(repo, subject):
    return {(value["resource"], value["name"]) for value in values_of_scope(repo, subject)}


def keda(kind, **spec):
    return resource("keda.sh/v1alpha1", kind, "web", spec={"scaleTargetRef": {"name": "web"}, **spec})


@pytest.mark.parametrize(
    ("scaler", "field"),
    [
        (autoscaler("web"), "spec.maxReplicas"),
        (keda("ScaledObject", maxReplicaCount=5), "spec.maxReplicaCount"),
        (keda("HTTPScaledObject", replicas={"max": 5}), "spec.replicas.max"),
    ],
)
def test_an_autoscaler_is_listed_and_decides_the_pods(repo, scaler, field):
    http = SCALE | {"id": "http", "resource": "HTTPScaledObject/*", "operation": "change", "field": "spec.replicas"}
    repo.write("web.yaml", deployment("web")).write("scaler.yaml", scaler).write("other.yaml", autoscaler("other"))
    text = text_of_scope(repo.policy(permit=[SCALE, http]).land(), "Deployment/web")
    assert f"{field}: 5 now, " in text
    assert f"{scaler['kind']}/web decides how many pods Deployment/web has" in text
    assert "web.yaml" not in text
    assert "HorizontalPodAutoscaler/other" not in text
    assert "other.yaml" not in text
    assert value_of_scope(repo, "Deployment/web", "spec.replicas", None)["decided_by"] == f"{scaler['kind']}/web"


def test_the_whole_page_does_not_offer_the_replicas_of_an_autoscaled_workload(repo):
    repo.write("web.yaml", deployment("web")).write("scaler.yaml", autoscaler("web")).policy(permit=[SCALE]).land()
    assert "spec.replicas: leave it alone, since HorizontalPodAutoscaler/web" in repo.run("scope").out


def test_the_autoscaler_of_a_rollout_governs_the_deployment_that_it_runs(repo):
    reference = {"kind": "Deployment", "name": "web"}
    scaler = autoscaler("canary")
    scaler["spec"]["scaleTargetRef"]["kind"] = "Rollout"
    repo.write("rollout.yaml", resource("argoproj.io/v1alpha1", "Rollout", "canary", spec={"workloadRef": reference}))
    repo.write("web.yaml", deployment("web")).write("scaler.yaml", scaler).policy(permit=[SCALE]).land()
    assert ("HorizontalPodAutoscaler/canary", "spec.maxReplicas") in listed(repo, "Deployment/web")


MOUNT = {"name": "config", "mountPath": "/etc/web"}
VOLUME = {"name": "config", "configMap": {"name": "tuning"}}
ONLY_B = {"name": "config", "configMap": {"name": "tuning", "items": [{"key": "B", "path": "b"}]}}


@pytest.mark.parametrize(
    ("reading", "keys"),
    [
        ({"envFrom": [{"configMapRef": {"name": "tuning"}}]}, "AB"),
        ({"envFrom": [{"configMapRef": {"name": "tuning"}}], "env": [{"name": "A", "value": "1"}]}, "B"),
        ({"env": [{"name": "X", "valueFrom": {"configMapKeyRef": {"name": "tuning", "key": "A"}}}]}, "A"),
        ({"volumes": [VOLUME], "volumeMounts": [MOUNT]}, "AB"),
        ({"volumes": [VOLUME], "volumeMounts": [MOUNT | {"subPath": "A"}]}, "A"),
        ({"volumes": [ONLY_B], "volumeMounts": [MOUNT]}, "B"),
        ({}, ""),
    ],
)
def test_only_the_keys_that_the_workload_reads_are_listed(repo, reading, keys):
    repo.write("web.yaml", deployment("web", **reading)).write("tuning.yaml", config_map("tuning", A="4", B="6"))
    repo.policy(permit=[SETTINGS]).land()
    assert listed(repo, "Deployment/web") == {("ConfigMap/tuning", f"data.{key}") for key in keys}


def test_a_permit_for_another_key_is_left_out_and_a_forbid_on_the_config_map_is_not(repo):
    reading = [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "tuning", "key": "A"}}}]
    repo.write("web.yaml", deployment("web", env=reading)).write("tuning.yaml", config_map("tuning", A="4", B="6"))
    forbid = {"id": "keep", "resource": "ConfigMap/tuning", "operation": "delete", "why": "It is needed."}
    data = data_of_scope(repo.policy(permit=[SETTINGS | {"field": "data.B"}], forbid=[forbid]).land(), "Deployment/web")
    assert (data["permits"], [rule["applies_to"] for rule in data["forbids"]]) == ([], [["ConfigMap/tuning"]])


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_secret_stays_masked(repo, format):
    sources = [{"configMapRef": {"name": "tuning"}}, {"secretRef": {"name": "keys"}}]
    repo.write("web.yaml", deployment("web", envFrom=sources))
    repo.write("tuning.yaml", config_map("tuning", URL="pg://app:hunter2@db", COPY="correct-horse-42"))
    repo.write("keys.yaml", resource("v1", "Secret", "keys", stringData={"TOKEN": "correct-horse-42"}))
    repo.policy(permit=[{"id": "all", "resource": "*/*", "operation": "change", "field": ["data", "stringData"]}])
    text = text_of_scope(repo.land(), "Deployment/web", "--format", format)
    assert "data.URL" in text
    assert not any(secret in text for secret in ("hunter2", "correct-horse"))


@renders
@pytest.mark.parametrize(
    ("example", "chart", "workload"),
    [("helm", "search", "search"), ("flux", "service", "booking"), ("argocd", "service", "booking")],
)
def test_an_autoscaler_from_a_chart_is_listed_with_its_range(repo, example, chart, workload):
    repo.lay(EXAMPLES / example).write(f"charts/{chart}/templates/hpa.yaml", AUTOSCALER_TEMPLATE)
    repo.append(f"charts/{chart}/values.yaml", "mostPods: 5\n").policy(permit=[SCALE], invariants=None).land()
    value = value_of_scope(repo, f"Deployment/{workload}", "spec.maxReplicas")
    assert (value["value"], value["room"]) == (5, [{"min": "1", "max": "20"}])
    assert value_of_scope(repo, f"Deployment/{workload}", "spec.replicas")["decided_by"]


@renders
def test_an_autoscaler_in_one_overlay_decides_the_pods_only_there(overlays):
    overlays.write("overlays/prod/hpa.yaml", autoscaler("orders")).policy(permit=[SCALE])
    overlays.replace("overlays/prod/kustomization.yaml", "  - ../../base\n", "  - ../../base\n  - hpa.yaml\n").land()
    assert [each["environment"] for each in data_of_scope(overlays, "Deployment/orders")["autoscaled"]] == ["prod"]
    assert not value_of_scope(overlays, "Deployment/orders", "spec.replicas", "staging")["decided_by"]
    assert value_of_scope(overlays, "Deployment/orders", "spec.maxReplicas")["file"] == "overlays/prod/hpa.yaml"


@renders
def test_a_permit_for_the_values_of_the_workloads_release_is_listed(repo):
    repo.lay(EXAMPLES / "flux").policy(permit=[VALUES]).land()
    value = value_of_scope(repo, "Deployment/booking", "spec.values.connections")
    assert (value["resource"], value["file"], value["line"]) == ("HelmRelease/booking", "apps/booking/release.yaml", 17)


@renders
def test_a_permit_for_the_parameters_of_the_workloads_application_is_listed(repo):
    permit = VALUES | {"resource": "Application/*", "field": "spec.source.helm.parameters[*].value"}
    repo.lay(EXAMPLES / "argocd").policy(permit=[permit]).land()
    assert listed(repo, "Deployment/booking") == {("Application/booking", "spec.source.helm.parameters[pods].value")}


@renders
def test_the_value_for_the_pods_of_an_autoscaled_release_is_not_offered(repo):
    repo.lay(EXAMPLES / "flux").write("charts/service/templates/hpa.yaml", AUTOSCALER_TEMPLATE)
    repo.append("apps/booking/release.yaml", "    mostPods: 5\n").policy(permit=[VALUES]).land()
    decided = {value["name"]: bool(value["decided_by"]) for value in values_of_scope(repo, "Deployment/booking")}
    assert decided == {"spec.values.pods": True, "spec.values.connections": False, "spec.values.mostPods": False}


@renders
def test_a_value_that_only_another_workload_of_the_release_reads_is_left_out(repo):
    template = repo.lay(EXAMPLES / "flux").read("charts/service/templates/deployment.yaml")
    template = template.replace("{{ .Release.Name }}", "worker").replace(".Values.pods", ".Values.workers")
    repo.write("charts/service/templates/worker.yaml", template)
    repo.append("apps/booking/release.yaml", "    workers: 2\n").policy(permit=[VALUES]).land()
    sharing = {value["name"]: value["shared_with"] for value in values_of_scope(repo, "Deployment/booking")}
    worker = {"resource": "Deployment/worker", "namespace": "tickets", "environment": "prod"}
    assert sharing == {"spec.values.pods": [], "spec.values.connections": [worker]}


@renders
def test_only_the_cluster_variables_that_the_workload_uses_are_listed(repo):
    repo.lay(EXAMPLES / "flux").append("clusters/prod/sizes.yaml", '  MAILER_PODS: "2"\n')
    assert listed(repo.policy(permit=[SETTINGS]).land(), "Deployment/booking") == {
        ("ConfigMap/sizes", "data.BOOKING_PODS")
    }


@renders
@pytest.mark.parametrize(("subject", "folder"), [("Deployment/booking", "booking"), ("HelmRelease/mailer", "mailer")])
def test_rules_that_select_the_file_of_the_workloads_release_are_listed(repo, subject, folder):
    permits = [{"id": name, "file": f"apps/{name}/**", "operation": "any"} for name in ("booking", "mailer")]
    forbid = {"id": "no-suspending", "file": "apps/**", "field": "spec.suspend", "why": "Nothing would be deployed."}
    repo.lay(EXAMPLES / "flux").policy(permit=permits, forbid=[forbid]).land()
    data = data_of_scope(repo, subject)
    assert [rule["rule"] for rule in (*data["permits"], *data["forbids"])] == [folder, "no-suspending"]
    assert f"covers apps/{folder}/release.yaml" in text_of_scope(repo, subject)
