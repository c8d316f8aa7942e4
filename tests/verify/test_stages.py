"""Follows a merged change through every stage of `verify`, on real servers."""

import signal
import time

import pytest
import yaml

from tests.support.cluster import named
from tests.support.sites import ERROR_RATE, LIVE, outcomes, stage, workload

pytestmark = LIVE
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def take_back(site):
    site.apply(yaml.safe_load(site.repo.git("show", "HEAD^:apps/api.yaml")))


def autoscaler(most):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}
    spec = {"scaleTargetRef": target, "maxReplicas": most}
    return named("HorizontalPodAutoscaler", "api", "autoscaling/v2", spec=spec)


def test_a_repair_that_arrives_late_and_holds_through_a_restart_passes(repair):
    site = repair(synced=False, soak="3s", indicators=[ERROR_RATE], alerts=["CheckoutErrorsHigh"])
    with site.start("--restart") as running:
        running.until("applied: waiting for DB_POOL_SIZE of Deployment/api")
        site.sync()
        result = running.result()
    assert (result.status, result.findings, result.json["undo"]) == (0, [], None)
    assert outcomes(result) == dict.fromkeys(["applied", "ready", "restart", "soak", "durable", "invariants"], "passed")
    soak = stage(result, "soak")["detail"]
    [indicator], [alert] = soak["indicators"], soak["alerts"]
    assert (indicator["id"], indicator["min"], indicator["max"], alert["state"]) == ("error-rate", 0, 0, "inactive")
    assert soak["seconds"] >= 3
    pods = site.plane.call("GET", f"/api/v1/namespaces/{site.namespace}/pods")["items"]
    restarted = [pod["metadata"]["labels"]["app"] for pod in pods if RESTARTED_AT in str(pod["metadata"])]
    assert restarted == ["api"] * 4


def test_the_restart_is_made_by_a_field_manager_that_flux_leaves_alone(repair):
    site = repair()
    assert site.verify("--restart").kinds == []
    managers = site.plane.call("GET", site.path(workload("api")))["metadata"]["managedFields"]
    assert [each["manager"] for each in managers if RESTARTED_AT in str(each)] == ["flux-client-side-apply"]


def test_a_change_that_is_never_applied_fails_the_first_stage_and_skips_the_rest(repair):
    site = repair(synced=False)
    result = site.verify("--timeout", "1s", "--restart")
    assert result.kinds == ["not-applied"]
    [finding] = result.findings
    assert finding.message == 'DB_POOL_SIZE of Deployment/api should be "20", but the cluster has "15"'
    assert (finding.resource, finding.file, finding.line) == ("Deployment/api", "apps/api.yaml", 29)
    assert list(outcomes(result).values()) == ["failed", *["skipped"] * 5]
    text = site.verify("--timeout", "0s", format="text").out
    assert f"git revert {site.repo.git('rev-parse', 'HEAD')}" in text


def test_a_workload_that_never_becomes_ready_fails(live_shop):
    live_shop.repo.replace("apps/api.yaml", "api:3.2.0", "api:broken")
    result = live_shop.land().verify("--timeout", "2s")
    assert result.kinds == ["not-ready"]
    assert (result.errors[0].resource, outcomes(result)["applied"]) == ("Deployment/api", "passed")


def test_a_rollout_past_its_progress_deadline_is_not_waited_for(site):
    site.land().repo.write("api.yaml", workload("api", image="api:broken", spec={"progressDeadlineSeconds": 1}))
    [finding] = site.land().verify().errors
    assert finding.message == "Deployment/api is not ready and will not be: it exceeded its progress deadline"


def test_a_value_that_is_overwritten_at_the_restart_is_not_durable(repair):
    site = repair()
    site.plane.on_new_pod[site.namespace] = lambda pod: RESTARTED_AT in str(pod["metadata"]) and take_back(site)
    assert site.verify().kinds == []
    result = site.verify("--restart")
    assert result.kinds == ["not-durable"]
    assert result.errors[0].message.endswith('was "20", but after the restart the cluster has "15"')
    assert (outcomes(result)["ready"], outcomes(result)["restart"]) == ("passed", "failed")


def test_a_value_that_is_overwritten_during_the_soak_is_not_durable(repair):
    site = repair(soak="2m")
    with site.start() as running:
        running.until("soak: ")
        take_back(site)
        result = running.result()
    assert (result.kinds, outcomes(result)["soak"]) == (["not-durable"], "failed")


def test_an_error_rate_that_leaves_its_bound_late_in_the_soak_fails(repair):
    query = "sum(rate(late_errors_total[5m])) / sum(rate(http_requests_total[5m]))"
    site, times = repair(soak="6s", indicators=[ERROR_RATE | {"query": query}]), []
    site.metrics.values["late_errors_total"] = 0
    site.metrics.until(query)

    def fail_late(request):
        # The first request only tests the query.
        times.append(time.monotonic())
        if len(times) > 2 and times[-1] - times[1] > 4:
            site.metrics.values["late_errors_total"] = 100_000
            site.metrics.until(f"{query} > 0.01")

    with site.metrics.gateway(fail_late) as url:
        result = site.verify("--prometheus", url)
    assert result.kinds == ["indicator"]
    [finding] = result.errors
    assert (finding.rule, finding.detail["min"]) == ("error-rate", 0)
    assert finding.detail["max"] > 0.01
    assert "above the maximum of 0.01" in finding.message


def test_a_firing_alert_fails_the_soak(repair):
    site = repair(soak="1m", alerts=["CheckoutErrorsHigh"])
    try:
        with site.start() as running:
            running.until("soak: ")
            site.metrics.values["checkout_is_failing"] = 1
            result = running.result()
    finally:
        site.metrics.values["checkout_is_failing"] = 0
        site.metrics.until('absent(ALERTS{alertname="CheckoutErrorsHigh"})')
    assert (result.kinds, result.errors[0].rule) == (["alert"], "CheckoutErrorsHigh")
    assert "is firing" in result.errors[0].message


def test_no_data_nan_one_bad_series_and_a_missing_alert_rule_each_fail_the_soak(repair):
    two_series = 'vector(0) or label_replace(vector(2), "pod", "b", "", "")'
    queries = {"empty": "no_such_metric", "nan": "vector(0) / 0", "one-of-two": two_series, "fine": "scalar(vector(1))"}
    indicators = [{"id": name, "query": query, "bound": {"max": 1}} for name, query in queries.items()]
    result = repair(soak="1m", indicators=indicators, alerts=["CheckoutErrorHigh", "AlwaysPending"]).verify()
    assert {finding.rule: (finding.kind, finding.message.partition(",")[0]) for finding in result.errors} == {
        "empty": ("indicator", "empty has no data"),
        "nan": ("indicator", "nan is NaN"),
        "one-of-two": ("indicator", "one-of-two is 2"),
        "CheckoutErrorHigh": ("alert", "the alert CheckoutErrorHigh has no rule in Prometheus"),
    }
    assert "did you mean `CheckoutErrorsHigh`?" in [finding.remedy for finding in result.errors]
    assert [finding.rule for finding in result.warnings] == ["AlwaysPending"]


def test_a_live_autoscaler_that_breaks_the_ceiling_is_an_error(repair):
    site = repair()
    site.apply(autoscaler(most=8))
    assert site.verify().kinds == []
    site.apply(autoscaler(most=9))
    result = site.verify()
    assert (result.kinds, outcomes(result)["invariants"]) == (["invariant"], "failed")
    [finding] = result.errors
    assert (finding.rule, finding.detail["total"], finding.detail["allowed"]) == ("db-connections", 200, 180)


def test_a_ceiling_that_the_base_broke_is_a_warning_only_while_the_cluster_is_as_written(live_shop):
    live_shop.repo.replace("apps/api.yaml", '"15"', '"90"').land().replace("apps/api.yaml", '"90"', '"50"')
    result = live_shop.land().verify()
    assert (result.kinds, [finding.detail["total"] for finding in result.warnings]) == ([], [220])
    live_shop.apply(autoscaler(most=5))
    assert [finding.detail["total"] for finding in live_shop.verify().errors] == [270]


def test_a_ceiling_that_the_change_itself_broke_is_an_error(live_shop):
    live_shop.repo.replace("apps/api.yaml", '"15"', '"50"')
    assert [finding.detail["total"] for finding in live_shop.land().verify().errors] == [220]


def test_invariants_count_objects_that_only_the_cluster_has_in_the_same_namespace(repair):
    site = repair()
    stranger = workload("reports", env=[{"name": "DB_POOL_SIZE", "value": "100"}])
    site.plane.apply(stranger, "default")
    assert site.verify().kinds == []
    site.apply(stranger)
    vacuum = named("CronJob", "db-vacuum", "batch/v1")
    site.plane.merge(site.path(vacuum), {"spec": {"schedule": "0 3 * * *"}})
    assert sorted(finding.rule for finding in site.verify().errors) == ["db-connections", "vacuum-clear-of-batch"]


def test_the_change_cannot_drop_the_indicator_that_it_fails(live_shop):
    live_shop.repo.policy(verify={"indicators": [ERROR_RATE | {"query": "vector(1)"}]}).land()
    live_shop.repo.policy(verify=None).replace("apps/api.yaml", '"15"', '"20"')
    assert live_shop.land().verify().kinds == ["indicator"]


def test_our_restart_may_overwrite_the_restart_annotation_of_the_change(site):
    api = workload("api")
    site.repo.write("api.yaml", api)
    api["spec"]["template"]["metadata"]["annotations"] = {RESTARTED_AT: "2026-01-01T00:00:00Z"}
    site.land().repo.write("api.yaml", api)
    result = site.land().verify("--restart")
    assert (result.kinds, outcomes(result)["restart"]) == ([], "passed")


@pytest.mark.parametrize("synced, news", [(False, "applied: waiting"), (True, "soak: ")])
def test_ctrl_c_ends_verify_without_a_traceback(repair, synced, news):
    with repair(synced, soak="2m").start() as running:
        running.until(news)
        running.process.send_signal(signal.SIGINT)
        result = running.result()
    assert (result.status, result.out) == (130, "")
    assert "the change is not verified" in result.err
    assert "Traceback" not in result.err
