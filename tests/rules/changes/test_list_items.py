"""`[KEY=VALUE]`, `[--flag]`, and the operations `add` and `remove`."""

import pytest

from tests.support.memory import GONE, key_of, resource, workload

ARGS = "**.containers[api].args"
DEV, PROD = {"cluster": "dev", "replicas": 1}, {"cluster": "prod", "replicas": 6}


def with_items(shop, old, new):
    return shop.write("set.yaml", {"items": old}).land().write("set.yaml", {"items": new}).check()


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ([PROD, DEV], [PROD, DEV | {"replicas": 2}], set()),
        ([PROD], [DEV, PROD], set()),
        ([DEV, PROD], [PROD], set()),
        ([DEV, PROD], [DEV | {"zones": ["a"]}, PROD], set()),
        ([DEV, PROD], [DEV, PROD | {"replicas": 0}], {"unlisted"}),
        ([PROD], [PROD | {"cluster": "dev"}], {"unlisted"}),
        ([DEV], [DEV | {"cluster": "prod"}], {"unlisted"}),
        ([DEV, PROD], [DEV], {"unlisted"}),
        ([DEV], [{"replicas": 1}], {"unlisted"}),
        # The second item is edited, and moves to the position of the first.
        ([DEV, {"x": 1}, PROD], [{"x": 1}, PROD | {"cluster": "dev"}], {"unlisted"}),
    ],
)
def test_a_permit_picks_an_item_only_if_it_has_the_key_and_value_on_each_side(shop, old, new, kinds):
    shop.permit("file: set.yaml, operation: change, field: 'items[cluster=dev]'")
    assert set(with_items(shop, old, new).kinds) == kinds


@pytest.mark.parametrize(
    ("new", "is_stopped"),
    [
        ([PROD | {"replicas": 0}], True),
        ([PROD | {"cluster": "live"}], True),
        ([], True),
        ([PROD, PROD], True),
        ([DEV, PROD], False),
        ([PROD | {"zone": "a"}], False),
    ],
)
def test_a_forbid_follows_the_item_and_not_its_position(shop, new, is_stopped):
    shop.permit("file: set.yaml, operation: any").forbid("file: set.yaml, field: 'items[cluster=prod].replicas'")
    assert set(with_items(shop, [PROD], new).kinds) == ({"forbidden"} if is_stopped else set())


@pytest.mark.parametrize("pick", ["name=api", "image='*/api:*'", 'resources.limits.cpu="500m"'])
def test_a_pick_may_use_a_plain_value_a_glob_or_a_nested_key(shop, pick):
    shop.rules(
        permit={"id": "p", "resource": "Deployment/*", "operation": "change", "field": f"**.containers[{pick}].env"}
    )
    assert [each.resource for each in shop.env("api", POOL="1").env("worker", POOL="1").check().errors] == [
        "Deployment/worker"
    ]


def test_a_maps_key_that_looks_like_a_pick_or_a_flag_is_still_that_key(shop):
    shop.permit("file: set.yaml, operation: change, field: ['items[a=b]', 'items[--c]'], bound: {max: 2}")
    assert with_items(shop, {"a=b": 1, "--c": 1}, {"a=b": 2, "--c": 3}).kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("new", "kinds"),
    [
        (["serve", "--workers=5"], set()),
        (["serve", "--workers", "5"], set()),
        (["--workers=5", "serve"], set()),
        (["serve", "--workers=7"], {"out-of-bounds"}),
        (["serve", "--workers", "7"], {"out-of-bounds"}),
        (["serve", "--workers=4", "--workers=7"], {"out-of-bounds"}),
        (["serve"], {"out-of-bounds"}),
        (["serve", "--workers-max=5"], {"unlisted"}),
        (["serve", "--workers=4", "5"], {"unlisted"}),
        (["serve", "--workers", "--debug"], {"out-of-bounds", "unlisted"}),
    ],
)
def test_a_permit_for_a_flag_bounds_its_value(shop, new, kinds):
    shop.permit("resource: Deployment/api, operation: change, field: '**.args[--workers]', bound: {step: 2}")
    assert set(shop.set("Deployment/api", ARGS, new).check().kinds) == kinds


@pytest.mark.parametrize(
    ("new", "is_stopped"),
    [
        (["--port", "81"], True),
        (["--port", "--debug", "80"], True),
        (["--other", "80"], True),
        (["--port", "80", "--port=81"], True),
        (["--debug", "--port", "80"], False),
        (["--port=80"], False),
    ],
)
def test_a_forbid_for_a_flag_stops_what_alters_its_value(shop, new, is_stopped):
    shop.permit("file: set.yaml, operation: any").forbid("file: set.yaml, field: 'items[--port]'")
    assert set(with_items(shop, ["--port", "80"], new).kinds) == ({"forbidden"} if is_stopped else set())


def test_help_offers_a_flags_values_in_its_own_notation(shop):
    shop.permit("file: set.yaml, operation: change, field: 'items[--maxmemory]', bound: {min: 32Mi, max: 1Gi}")
    for old, new in ((["--maxmemory", "64mb"], ["--maxmemory", "2gb"]), (["--maxmemory=64mb"], ["--maxmemory=2gb"])):
        [error] = with_items(shop, old, new).errors
        assert error.message == '--maxmemory of set.yaml would be "2gb", which is above the maximum of 1Gi'
        assert "from 32mb to 1gb passes" in error.remedy


def test_a_created_resource_meets_a_flags_bound(shop):
    shop.permit(
        "resource: Deployment/*, operation: create",
        "resource: Deployment/*, operation: change, field: '**.args[--workers]', bound: {max: 8}",
    ).add(workload("Deployment/mail"))
    for workers, kinds in (("8", []), ("9", ["out-of-bounds"])):
        assert shop.set("Deployment/mail", "**.containers[mail].args", ["--workers", workers]).check().kinds == kinds


def test_an_invariant_reads_a_flag_and_help_offers_its_values(open_shop):
    open_shop.invariant(
        "ceiling: {limit: 20, sum: {resource: Deployment/api, field: '**.args[--workers]', times: pods}}"
    )
    [error] = open_shop.set("Deployment/api", ARGS, ["serve", "--workers=6"]).check().errors
    assert (error.detail["total"], "up to 5 passes" in error.remedy) == (24, True)


@pytest.mark.parametrize(
    ("new", "kinds"),
    [([DEV, PROD, PROD], []), ([PROD], []), ([PROD, {"cluster": "prod"}], ["unknown"]), ([PROD] * 3, ["invariant"])],
)
def test_a_sum_of_picked_items_ignores_their_positions(shop, new, kinds):
    shop.permit("file: set.yaml, operation: any")
    for term in ("field: 'items[cluster=prod].replicas'", "each: 'items[cluster=prod]', field: replicas"):
        shop.invariant(f"ceiling: {{limit: 12, sum: {{file: set.yaml, {term}}}}}")
        assert with_items(shop, [PROD, PROD], new).kinds == kinds


@pytest.mark.parametrize(
    ("operation", "new", "kinds"),
    [
        ("add", ["SELECT", "UPDATE", "INSERT"], []),
        ("add", ["SELECT", "UPDATE", "DROP"], ["out-of-bounds"]),
        ("add", ["SELECT", "INSERT"], ["unlisted"]),
        ("add", ["SELECT"], ["unlisted"]),
        ("remove", ["SELECT"], []),
        ("remove", ["UPDATE"], ["out-of-bounds"]),
        ("remove", ["SELECT", "UPDATE", "INSERT"], ["unlisted"]),
    ],
)
def test_add_and_remove_allow_only_their_own_kind_of_edit_within_the_bound(shop, operation, new, kinds):
    shop.permit(f"file: set.yaml, operation: {operation}, field: items, bound: {{one_of: [INSERT, UPDATE]}}")
    assert with_items(shop, ["SELECT", "UPDATE"], new).kinds == kinds


def test_a_second_flag_that_overrides_the_first_does_not_count_as_add(shop):
    shop.permit("file: set.yaml, operation: add, field: 'items[--port]'")
    assert with_items(shop, ["--debug"], ["--debug", "--port=80"]).kinds == []
    assert with_items(shop, ["--port=80"], ["--port=80", "--port=81"]).kinds == ["unlisted"]


@pytest.mark.parametrize("target", ["", ", env: LOG", ", field: '**.env'"])
def test_a_forbid_of_remove_lets_a_value_change(open_shop, target):
    open_shop.forbid(f"resource: Deployment/api, operation: remove{target}")
    assert open_shop.env("api", LOG="debug", NEW="1").check().kinds == []
    assert open_shop.env("api", LOG=GONE).check().kinds == ["forbidden"]


def test_a_forbid_of_add_sees_a_variable_that_a_configmap_brings(open_shop):
    open_shop.add(resource("ConfigMap/settings", data={"A": "1"})).env_from("api", "ConfigMap/settings")
    open_shop.env("worker", A=key_of("ConfigMap/settings", "A")).land()
    open_shop.forbid("resource: Deployment/*, operation: add, env: [A, DEBUG]")
    assert open_shop.set("ConfigMap/settings", "data.A", "2").check().kinds == []
    assert open_shop.set("ConfigMap/settings", "data.DEBUG", "1").check().kinds == ["forbidden"]
