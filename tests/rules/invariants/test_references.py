"""The values that a reference finds, tested through the sum that they add up to."""

import pytest

from tests.support.memory import GONE, flow, key_of, resource, workload

API = "Deployment/api"
VALUES = flow(
    "pools: {a: null, b: 4, c: 3}, env: {A: 2, B: 5, CPU: 500m, IDLE: 0, WAIT: 30s}, resources: {a: 1},"
    "args: [go, --fast], urls: {a: 'n=1', b: plain}, db: {pool: 1}, cache: {pool: 2}"
)


def ceiling(shop, terms, limit=0):
    return shop.permit_all().invariant(f"ceiling: {{limit: {limit}, sum: [{terms}]}}")


def outcome(shop):
    return [finding.detail.get("total", finding.kind) for finding in shop.check().errors]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("field: pools", 7),
        ("each: pools, field: '*'", 7),
        ("env: [A, B]", 7),
        ("env: CPU", 0.5),
        ("env: B, times: 500m", 2.5),
        ("field: resources.b, default: 500m", 0.5),
        ("env: A, times: {pods: Deployment/worker}", 4),
        ("field: none, default: many", "unknown"),
        ("field: none, default: {field: nor.this}", "unknown"),
        ("field: 'args[*]', extract: 'n=(\\d+)', times: 1}, {file: v.yaml, env: A", "unknown"),
        ("field: urls.*, extract: 'n=(\\d+)'", "unknown"),
    ],
)
def test_a_term_adds_up_the_values_that_its_reference_finds(shop, terms, expected):
    assert outcome(ceiling(shop.write("v.yaml", VALUES), f"{{file: v.yaml, {terms}}}")) == [expected]


def test_a_fixed_amount_may_come_first_and_is_read_as_a_duration_beside_durations(shop):
    assert outcome(ceiling(shop.write("v.yaml", VALUES), "1m, {file: v.yaml, env: [IDLE, WAIT]}")) == [90]


def test_a_field_that_is_only_a_star_finds_every_value(shop):
    assert outcome(ceiling(shop.write("v.yaml", {"a": 1, "b": 2}), "{file: v.yaml, field: '*'}")) == [3]


def test_pods_in_another_namespace_count_where_the_resources_own_has_none(shop):
    shop.add(workload("Deployment/pooler", 3, "data"))
    assert outcome(ceiling(shop, f"{{resource: {API}, env: POOL, times: {{pods: Deployment/pooler}}}}")) == [45]


def test_an_edit_to_one_of_several_factors_in_another_resource_is_judged(shop):
    ceiling(shop, f"{{resource: {API}, env: POOL, times: [2, {{pods: Deployment/worker}}]}}", 60)
    assert outcome(shop.scale("worker", 3)) == [90]


def test_two_copies_of_a_resource_in_the_selected_files_make_the_sum_unknown(shop):
    shop.write("shop/patch.yaml", resource(API, "replicas: 9"))
    assert outcome(ceiling(shop, "{file: 'shop/**', env: POOL, times: pods}", 100)) == ["unknown"]


def test_file_picks_the_configmap_of_a_required_value_and_of_a_factor(shop):
    for name in "ab":
        shop.write(f"{name}/web.yaml", workload("Deployment/web", POOL=key_of("ConfigMap/x", "POOL")))
        shop.write(f"{name}/x.yaml", resource("ConfigMap/x", data={"POOL": "5"}))
    shop.land().set("a/x.yaml", "data.POOL", "6")
    assert outcome(ceiling(shop, "{file: 'a/**', field: spec.replicas, times: {env: POOL}}")) == [6]
    assert (
        outcome(shop.invariant("require: {resource: Deployment/web, file: 'a/**', env: POOL, bound: {max: 6}}")) == []
    )


def test_a_new_resource_that_counts_only_by_default_makes_an_unknown_sum_an_error(shop):
    ceiling(shop, "{resource: Deployment/*, env: POOL, default: 5}", 100).env("api", POOL="${POOL}").land()
    assert outcome(shop.add(workload("Deployment/new"))) == ["unknown"]


def test_a_default_from_another_resource_replaces_a_dropped_value(shop):
    ceiling(shop, f"{{resource: {API}, env: POOL, default: {{resource: Cluster/pg, field: spec.instances}}}}", 100)
    assert outcome(shop.env("api", POOL=GONE)) == []


def test_a_named_field_is_lost_even_if_its_parent_goes_with_it(shop):
    ceiling(shop.write("v.yaml", VALUES).land(), "{file: v.yaml, field: [db.pool, cache.pool]}", 100)
    assert outcome(shop.set("v.yaml", "cache", GONE)) == ["unknown"]


@pytest.mark.parametrize(
    ("field", "part"), [("'**.limits.memory'", "resources"), ("[SPEC.api.size, SPEC.side.size]", "size")]
)
def test_a_field_may_be_removed_with_its_whole_container_but_not_alone(shop, field, part):
    shop.sidecar("api").set(API, "**.containers[side].resources.limits.memory", "1Gi")
    shop.set(API, "**.containers[api].size", 1).set(API, "**.containers[side].size", 1).land()
    ceiling(shop, f"{{resource: {API}, field: {field.replace('SPEC', 'spec.template.spec.containers')}}}", "9Gi")
    assert outcome(shop.set(API, f"**.containers[side].{part}", GONE)) == ["unknown"]
    assert outcome(shop.set(API, "**.containers[side]", GONE)) == []


def test_arguments_in_which_extract_finds_nothing_are_unknown_beside_others(shop):
    ceiling(shop, "{resource: Deployment/*, field: '**.args[*]', extract: 'workers=(\\d+)'}", 100)
    assert outcome(shop.set("Deployment/worker", "**.containers[worker].args", ["--workers", "500"])) == ["unknown"]
