"""In a ceiling, `pods` is the most pods that can run, also if another object than the workload decides that."""

import pytest

from tests.rules.invariants.test_ceiling import ceiling, total
from tests.support.memory import autoscaler, container, resource, workload

ONE = "{resource: '*/api', env: ONE, times: pods}"
POD = {"spec": {"containers": [container("job", ONE="1")]}}


@pytest.fixture
def shop(open_shop):
    return open_shop.env("api", ONE="1")


def rollout(more="", reference=""):
    return resource("Rollout/canary", f"replicas: 8, workloadRef: {{kind: Deployment, name: api, {reference}}}, {more}")


@pytest.mark.parametrize(
    ("scale_down", "pods"),
    [("", 12), ("scaleDown: never", 12), ("scaleDown: onsuccess", 8), ("scaleDown: progressively", 8)],
)
def test_a_rollout_adds_its_pods_to_those_that_the_deployment_keeps(shop, scale_down, pods):
    assert total(shop.add(rollout(reference=scale_down)), ONE) == pods


def test_the_autoscaler_of_a_rollout_decides_its_pods(shop):
    assert total(shop.scale("api", 0).add(rollout(), autoscaler("Rollout/canary", 30)), ONE) == 30


@pytest.mark.parametrize(
    ("strategy", "pods"),
    [
        ("canary: {}", 10),
        ("canary: {maxSurge: 3}", 11),
        ("blueGreen: {}", 16),
        ("canary: {trafficRouting: {nginx: {}}}", 16),
        ("canary: {trafficRouting: {nginx: {}}, dynamicStableScale: true}", 10),
    ],
)
def test_the_surge_of_a_rollout_depends_on_its_strategy(shop, strategy, pods):
    assert total(shop.scale("api", 0).add(rollout(f"strategy: {{{strategy}}}")), ONE, "surge: true") == pods


def test_a_change_to_the_rollout_alone_is_judged(shop):
    ceiling(shop.scale("api", 0).add(rollout()), ONE, 10, "").land()
    [finding] = shop.set("Rollout/canary", "spec.replicas", 11).check().errors
    assert (finding.kind, finding.resource) == ("invariant", "Rollout/canary")


@pytest.mark.parametrize(("paused", "pods"), [("40", 40), ("2", 6)])
def test_paused_replicas_count_if_they_are_above_the_maximum(shop, paused, pods):
    scaler = resource("ScaledObject/s", "scaleTargetRef: {name: api}, maxReplicaCount: 6")
    scaler["metadata"]["annotations"] = {"autoscaling.keda.sh/paused-replicas": paused}
    assert total(shop.add(scaler), ONE) == pods


@pytest.mark.parametrize(("most", "pods"), [({}, 300), ({"maxReplicaCount": 4}, 12)])
def test_a_scaled_job_counts_its_jobs_times_their_parallelism(shop, most, pods):
    job = resource("ScaledJob/api", most | {"jobTargetRef": {"parallelism": 3, "template": POD}})
    assert total(shop.delete("Deployment/api").land().add(job), ONE) == pods


def knative(**annotations):
    notes = {f"autoscaling.knative.dev/{key.replace('_', '-')}": value for key, value in annotations.items()}
    return resource(
        "Service/api", {"template": POD | {"metadata": {"annotations": notes}}}, apiVersion="serving.knative.dev/v1"
    )


@pytest.mark.parametrize("doc", [knative(max_scale="7"), knative(maxScale="7")])
def test_a_knative_service_counts_its_max_scale(shop, doc):
    assert total(shop.delete("Deployment/api").land().add(doc), ONE) == 7


@pytest.mark.parametrize("doc", [knative(), knative(max_scale="0"), resource("Fleet/api", {"template": POD})])
def test_a_workload_with_no_known_maximum_is_unknown(shop, doc):
    assert ceiling(shop.delete("Deployment/api").land().add(doc), ONE, 1000).check().kinds == ["unknown"]


@pytest.mark.parametrize(("policy", "is_warned"), [("Allow", True), (None, True), ("Forbid", False)])
def test_lint_warns_of_a_cronjob_whose_runs_may_overlap(repo, policy, is_warned):
    spec = {"concurrencyPolicy": policy, "jobTemplate": {"spec": workload("Job/a", ONE="1")["spec"]}}
    rule = {"limit": 5, "sum": {"resource": "CronJob/*", "env": "ONE", "times": "pods"}}
    repo.policy(people="dana", invariants=[{"id": "a", "why": "b", "ceiling": rule}]).write(
        "a.yaml", resource("CronJob/a", spec)
    )
    assert ("may overlap" in repo.land().run("lint").out) == is_warned


def test_a_canary_step_with_a_fixed_number_of_pods_counts_as_surge(shop):
    strategy = "strategy: {canary: {trafficRouting: {nginx: {}}, steps: [{setCanaryScale: {replicas: 50}}]}}"
    assert total(shop.scale("api", 0).add(rollout(strategy)), ONE, "surge: true") == 58


@pytest.mark.parametrize(("more", "pods"), [("replicas: {max: 50}", 50), ("", 100)])
def test_an_http_scaled_object_counts_its_maximum_or_100(shop, more, pods):
    assert total(shop.add(resource("HTTPScaledObject/api", f"scaleTargetRef: {{name: api}}, {more}")), ONE) == pods
