"""Four times the rules, changes and resources take about four times the work. Calls are counted, not timed."""

import cProfile
import pstats

import pytest

from tests.support.memory import Memory, autoscaler, cronjob, key_of, resource, workload

POOLS = "ceiling: {limit: 1, sum: {resource: Deployment/*, env: POOL, times: pods}}"


def rules_for_each_workload(shop, names):
    shop.add(*(workload(f"Deployment/{name}") for name in names)).land()
    shop.add(*(workload(f"Deployment/{name}", 2) for name in names))
    shop.permit(*(f"resource: Deployment/{name}, operation: scale" for name in names))
    shop.forbid(*(f"resource: Deployment/{name}, env: AUTH" for name in names))
    shop.invariant(
        *(f"require: {{resource: Deployment/{name}, field: spec.replicas, bound: {{min: 1}}}}" for name in names)
    )


def a_configmap_for_each_workload(shop, names):
    shop.add(*(workload(f"Deployment/{name}", POOL=key_of(f"ConfigMap/{name}", "A")) for name in names))
    shop.add(*(resource(f"ConfigMap/{name}", data={"A": "2"}) for name in names)).land()
    shop.add(*(resource(f"ConfigMap/{name}", data={"A": "1"}) for name in names))
    shop.invariant(POOLS).forbid("resource: Deployment/*, env: POOL")


def one_name_in_many_namespaces(shop, names):
    shop.add(*(autoscaler("Deployment/web", 2, name) for name in names))
    shop.add(*(workload("Deployment/web", 2, name, POOL="1") for name in names)).land()
    shop.add(*(workload("Deployment/web", 1, name, POOL="1") for name in names)).invariant(POOLS)


def many_jobs_that_avoid_each_other(shop, names):
    shop.add(*(cronjob(name, f"{number % 7 + 1} {number // 7} * * *") for number, name in enumerate(names)))
    jobs = "{resource: CronJob/*, duration: 1m}"
    shop.land().add(cronjob("new", "1 0 * * *")).invariant(f"schedule: {{window: {jobs}, avoid: {jobs}}}")


def many_variables_in_one_container(shop, names):
    shop.add(workload("Deployment/web", **dict.fromkeys(names, "2"))).land()
    shop.add(workload("Deployment/web", **dict.fromkeys(names, "1"))).forbid("resource: Deployment/*, env: '*'")
    shop.invariant("ceiling: {limit: 1, sum: {resource: Deployment/*, env: '*'}}")


def calls(story, size):
    shop = Memory().permit_all()
    story(shop, [f"app{number}" for number in range(size)])
    profile = cProfile.Profile()
    assert profile.runcall(shop.report).changes
    return sum(
        count
        for _, _, _, _, callers in pstats.Stats(profile).stats.values()
        for (file, _, _), (count, *_) in callers.items()
        if "gitops_guard" in file
    )


@pytest.mark.parametrize(
    "story",
    [
        rules_for_each_workload,
        a_configmap_for_each_workload,
        one_name_in_many_namespaces,
        many_jobs_that_avoid_each_other,
        many_variables_in_one_container,
    ],
)
def test_the_rules_grow_in_step_with_their_input(story):
    assert calls(story, 160) < 4.4 * calls(story, 40)


def test_the_last_of_hundreds_of_invariants_is_judged_like_the_first():
    shop = Memory()
    rules_for_each_workload(shop, [f"app{number}" for number in range(300)])
    assert [finding.rule for finding in shop.scale("app0", 0).scale("app299", 0).check().errors] == ["i1", "i300"]
