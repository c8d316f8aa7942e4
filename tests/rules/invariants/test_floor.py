"""Tests of `floor`, and of `unlimited` in both floors and ceilings."""

import pytest

from tests.support.memory import GONE, cronjob, resource, workload

POOLS = "sum: {resource: Deployment/*, env: POOL, times: pods}"
TARGET = "scaleTargetRef: {kind: Deployment, name: api}"
PAUSED = 'metadata.annotations["autoscaling.keda.sh/paused-replicas"]'


def test_the_total_is_at_least_the_limit_plus_headroom(open_shop):
    open_shop.invariant(f"floor: {{limit: 50, headroom: 20%, {POOLS}}}")
    assert open_shop.env("api", POOL="10").check().kinds == []
    [error] = open_shop.env("api", POOL="9").check().errors
    assert error.message == "POOL could add up to only 56; at least 60 is needed"
    assert (error.detail["total"], error.detail["needed"], error.remedy) == (56, 60, "POOL from 10 up passes")


@pytest.mark.parametrize(
    ("kind", "spec", "paused", "replicas", "pods"),
    [
        ("HorizontalPodAutoscaler", "minReplicas: 2", None, 4, 2),
        ("HorizontalPodAutoscaler", "minReplicas: 6", None, 1, 6),
        ("HorizontalPodAutoscaler", "maxReplicas: 9", None, 4, 1),
        ("HorizontalPodAutoscaler", "minReplicas: 6", None, 0, 0),
        ("ScaledObject", "maxReplicaCount: 9", None, 4, 0),
        ("ScaledObject", "minReplicaCount: 3", None, 4, 3),
        ("ScaledObject", "minReplicaCount: 3, idleReplicaCount: 0", None, 4, 0),
        ("ScaledObject", "minReplicaCount: 3", "1", 4, 1),
        ("ScaledObject", "minReplicaCount: 3", "9", 4, 3),
        ("HTTPScaledObject", "replicas: {max: 9}", None, 4, 0),
        ("HTTPScaledObject", "replicas: {min: 2, max: 9}", None, 4, 2),
        ("HTTPScaledObject", "replicas: {min: 6, max: 9}", None, 1, 6),
    ],
)
def test_pods_is_the_fewest_that_may_run(open_shop, kind, spec, paused, replicas, pods):
    open_shop.invariant(f"floor: {{limit: 999, {POOLS}}}").add(resource(f"{kind}/api", f"{spec}, {TARGET}"))
    if paused:
        open_shop.set(f"{kind}/api", PAUSED, paused)
    [finding] = (finding for finding in open_shop.scale("api", replicas).check().findings if finding.rule == "i1")
    assert finding.detail["total"] == pods * 15 + 20


def test_an_http_scaled_object_counts_only_where_it_scales_the_workload(open_shop):
    skips = 'metadata.annotations["httpscaledobject.keda.sh/skip-scaledobject-creation"]'
    open_shop.invariant(f"floor: {{limit: 50, {POOLS}}}")
    open_shop.add(resource("HTTPScaledObject/other", "scaleTargetRef: {kind: StatefulSet, name: api}"))
    open_shop.add(resource("HTTPScaledObject/api", TARGET)).set("HTTPScaledObject/api", skips, "true")
    assert open_shop.check().findings == []
    assert open_shop.land().set("HTTPScaledObject/api", skips, "false").check().kinds == ["invariant"]


def test_a_job_may_have_no_pods(open_shop):
    open_shop.invariant("floor: {limit: 1, sum: {resource: CronJob/*, field: spec.size, times: pods}}")
    assert open_shop.add(cronjob("mail", "0 0 * * *", size=5)).check().errors[0].detail["total"] == 0


def test_a_change_may_improve_a_broken_floor_without_meeting_it_but_may_not_cut_further(open_shop):
    open_shop.invariant(f"floor: {{limit: 100, {POOLS}}}")
    result = open_shop.env("api", POOL="16").check()
    assert (result.kinds, [each.rule for each in result.warnings]) == ([], ["i1"])
    assert open_shop.env("api", POOL="14").check().kinds == ["invariant"]


def test_a_restricted_author_cannot_lower_the_limit_in_the_same_change(open_shop):
    open_shop.set("Cluster/pg", "spec.connections", 80).land().rules(people=["dana"])
    open_shop.invariant(f"floor: {{limit: {{resource: Cluster/pg, field: spec.connections}}, {POOLS}}}")
    open_shop.set("Cluster/pg", "spec.connections", 65).scale("api", 3)
    assert (open_shop.check().kinds, open_shop.check(author="dana").kinds) == (["invariant"], [])


def test_a_resource_that_is_no_longer_selected_or_is_deleted_counts_as_0(open_shop):
    open_shop.invariant("floor: {limit: 60, sum: {labels: {tier: web}, env: POOL, times: pods}}")
    [error] = open_shop.set("Deployment/api", "metadata.labels.tier", "other").check().errors
    assert (error.kind, error.detail["total"]) == ("invariant", 0)
    [error] = open_shop.invariant(f"floor: {{limit: 60, {POOLS}}}").delete("Deployment/api").check().errors
    assert error.detail["total"] == 20


def test_a_removed_value_makes_the_floor_unknown(open_shop):
    assert open_shop.invariant(f"floor: {{limit: 1, {POOLS}}}").env("api", POOL=GONE).check().kinds == ["unknown"]


class TestUnlimited:
    TERM = "sum: {resource: Deployment/*, env: POOL, times: pods, unlimited: [0, -1]}"

    @pytest.mark.parametrize("value", ["0", "-1"])
    def test_an_unlimited_term_breaks_a_ceiling(self, open_shop, value):
        [error] = open_shop.invariant(f"ceiling: {{limit: 100, {self.TERM}}}").env("api", POOL=value).check().errors
        assert error.message == f"POOL of Deployment/api is {value}, which means no limit; 100 is the most allowed"
        assert (error.detail["total"], error.remedy) == (None, "POOL from 1 to 20 passes")

    def test_an_unlimited_term_meets_a_floor(self, open_shop):
        assert open_shop.invariant(f"floor: {{limit: 80, {self.TERM}}}").env("api", POOL="0").check().findings == []

    def test_if_the_base_has_an_unlimited_term_only_a_change_for_the_worse_fails(self, open_shop):
        open_shop.invariant(f"ceiling: {{limit: 100, {self.TERM}}}").env("api", POOL="0").land()
        assert open_shop.env("api", POOL="90").check().kinds == []
        assert open_shop.env("api", POOL="0").scale("api", 3).check().kinds == []
        assert open_shop.scale("api", 5).check().kinds == ["invariant"]
        assert open_shop.scale("api", 4).env("worker", POOL="0").check().kinds == ["invariant"]
        assert open_shop.env("worker", POOL="51").check().kinds == ["invariant"]

    def test_an_unlimited_term_with_no_pods_adds_nothing(self, open_shop):
        open_shop.invariant(f"ceiling: {{limit: 100, {self.TERM}}}").add(workload("Deployment/spare", 0, POOL="0"))
        assert open_shop.check().findings == []

    def test_a_limit_that_is_lifted_counts_from_the_next_change(self, open_shop):
        open_shop.invariant(
            f"ceiling: {{limit: {{resource: Cluster/pg, field: spec.connections, unlimited: 0}}, {POOLS}}}"
        )
        assert open_shop.set("Cluster/pg", "spec.connections", 0).env("api", POOL="90").check().kinds == ["invariant"]
        assert open_shop.land().env("api", POOL="900").check().findings == []
        assert open_shop.set("Cluster/pg", "spec.connections", 200).check().kinds == ["invariant"]


def test_a_limit_may_be_written_in_megabytes(open_shop):
    open_shop.invariant("ceiling: {limit: 1gb, sum: {resource: Deployment/*, field: '**.limits.memory'}}")
    for memory, kinds in (("1Gi", []), ("1025Mi", ["invariant"])):
        assert open_shop.set("Deployment/api", "**.limits.memory", memory).check().kinds == kinds
