import pytest

from tests.support.memory import GONE, container, key_of, resource, workload

API, PG = "Deployment/api", "Cluster/pg"
INSTANCES = "resource: Cluster/*, field: spec.instances"
POOL = "resource: Deployment/*, env: POOL"


def require(shop, text):
    return shop.permit_all().invariant(f"require: {{{text}}}")


def verdict(shop):
    return [(finding.kind, finding.severity) for finding in shop.check().findings]


BROKEN, EXISTING, UNKNOWN = [("invariant", "error")], [("invariant", "warning")], [("unknown", "error")]


@pytest.mark.parametrize(
    ("value", "expected"),
    [(2, []), (1, BROKEN), (-1, BROKEN), (GONE, BROKEN), (None, BROKEN), ("two", BROKEN), ("${N}", UNKNOWN)],
)
def test_the_value_must_be_there_and_within_its_bound(shop, value, expected):
    require(shop, f"{INSTANCES}, bound: {{min: 2}}").set(PG, "spec.instances", value)
    assert verdict(shop) == expected
    assert [finding.field for finding in shop.check().errors] == ["spec.instances"] * len(expected)


@pytest.mark.parametrize(
    ("bound", "value", "expected"),
    [
        ("max: 5", -1, UNKNOWN),
        ("max: 0", -1, UNKNOWN),
        ("max: 5", 0, []),
        ("min: -1, max: 5", -1, []),
        ("max: -1", -2, []),
        ("one_of: [-1, 3]", -1, []),
        ("extract: 'n=(.+)', max: 5", "n=-1", UNKNOWN),
    ],
)
def test_a_negative_value_does_not_slip_under_a_maximum(shop, bound, value, expected):
    assert verdict(require(shop, f"{INSTANCES}, bound: {{{bound}}}").set(PG, "spec.instances", value)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("default: 2, bound: {min: 2}", []),
        ("default: 1, bound: {min: 2}", BROKEN),
        ("bound: {min: 2, default: 2}", []),
        ("default: 1, bound: {min: 2, default: 2}", BROKEN),
        ("bound: {min: 2, extract: 'n=(\\d+)', default: 2}", []),
        ("bound: {min: 2, extract: 'n=(\\d+)', default: n=2}", []),
    ],
)
def test_a_default_is_judged_in_place_of_a_missing_value(shop, text, expected):
    assert verdict(require(shop, f"{INSTANCES}, {text}").set(PG, "spec.instances", GONE)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [(1, 1, EXISTING), (GONE, GONE, EXISTING), (0, 1, BROKEN), (GONE, 1, BROKEN), (1, GONE, BROKEN)],
)
def test_require_only_warns_if_the_base_had_the_same_value_or_lacked_it_too(shop, old, new, expected):
    require(shop, f"{INSTANCES}, bound: {{min: 2}}").set(PG, "spec.instances", old).land()
    shop.set(PG, "spec", {"connections": "201"} | ({} if new is GONE else {"instances": new}))
    assert verdict(shop) == expected


def test_a_new_resource_is_not_excused_by_an_old_one(shop):
    require(shop, f"{INSTANCES}, bound: {{min: 2}}").set(PG, "spec.instances", GONE).land().add(resource("Cluster/new"))
    assert [(each.severity, each.resource) for each in shop.check().findings] == [
        ("error", "Cluster/new"),
        ("warning", PG),
    ]


def test_a_new_fault_is_not_excused_by_an_old_one_that_reads_the_same_configmap(shop):
    shop.add(resource("ConfigMap/x", data={"n": "50"})).env("api", POOL=key_of("ConfigMap/x", "n")).land()
    require(shop, f"{POOL}, bound: {{max: 20}}").env("worker", POOL=key_of("ConfigMap/x", "n"))
    assert verdict(shop) == BROKEN + EXISTING


def test_an_edit_to_the_configmap_that_a_required_value_comes_from_is_judged(shop):
    shop.add(resource("ConfigMap/x", data={"n": "5"})).env("api", POOL=key_of("ConfigMap/x", "n")).land()
    [finding] = require(shop, f"{POOL}, bound: {{max: 20}}").set("ConfigMap/x", "data.n", "21").check().errors
    assert (finding.resource, finding.remedy) == ("ConfigMap/x", "n up to 20 passes")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["nice", "serve", "--workers=4"], EXISTING),
        (["serve", "--workers=4", "--workers=4"], BROKEN + EXISTING),
        (["serve", "--workers=2"], []),
        (["serve"], BROKEN),
    ],
)
def test_an_argument_is_judged_at_any_position(shop, args, expected):
    require(shop, f"resource: {API}, field: '**.args[*]', bound: {{extract: 'workers=(\\d+)', max: 2}}")
    assert verdict(shop.set(API, "**.args", args)) == expected


def test_a_star_over_containers_requires_the_value_in_each_container(shop):
    require(shop, f"resource: {API}, field: '**.containers[*].resources.limits.memory', bound: {{max: 1Gi}}")
    [finding] = shop.sidecar("api").check().errors
    assert finding.message == "Deployment/api lacks resources.limits.memory in side"


def test_a_workload_need_not_have_init_containers_but_needs_containers(shop):
    require(shop, f"resource: {API}, field: '**.initContainers[*].command', bound: {{matches: '.+'}}").scale("api", 5)
    assert verdict(shop) == []
    assert verdict(shop.set(API, "spec.template.spec.initContainers", [container("init")])) == BROKEN
    require(shop.land(), "resource: Job/*, field: '**.containers[*].image', bound: {matches: '.+'}").add(
        resource("Job/x")
    )
    assert verdict(shop) == BROKEN


def test_naming_a_container_requires_the_value_only_in_that_container(shop):
    require(shop, f"resource: {API}, field: '**.containers[api].resources.limits.memory', bound: {{max: 1Gi}}")
    assert verdict(shop.sidecar("api")) == []


def test_each_of_several_variables_is_required(shop):
    require(shop, f"resource: {API}, env: [POOL, LOG], bound: {{matches: '.+'}}")
    assert [finding.message for finding in shop.env("api", LOG=GONE).check().errors] == ["Deployment/api lacks LOG"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop: shop.env("api", POOL=key_of("Secret/db", "n")),
        lambda shop: shop.write("patch.yaml", resource(API, "replicas: 5")),
        lambda shop: shop.delete(API).delete("Deployment/worker"),
    ],
)
def test_a_value_that_cannot_be_worked_out_gives_only_an_unknown_finding(shop, edit):
    assert verdict(edit(require(shop, f"{POOL}, bound: {{max: 20}}"))) == UNKNOWN


def test_a_selector_for_one_environment_asks_nothing_of_the_others(shop):
    shop.rules(people="dana", environments={"prod": {"files": "shop/**"}, "test": {"files": "test/**"}})
    shop.write("test/x.yaml", workload("Deployment/x")).land()
    rule = {"environment": "prod", "resource": "Cluster/*", "field": "spec.instances", "bound": {"min": 2}}
    shop.policy["invariants"] = [{"id": "new", "why": "It must.", "require": rule}]
    assert shop.check(author="dana").findings == []


def test_require_is_judged_outside_every_environment_too(shop):
    require(shop.rules(environments={"test": {"files": "test/**"}}), f"{INSTANCES}, bound: {{min: 2}}")
    assert verdict(shop.set(PG, "spec.instances", 1)) == [*BROKEN, ("unseen", "warning")]


def test_require_is_not_judged_if_its_resource_has_become_unreadable(shop):
    require(shop, "resource: Cluster/*, field: spec.backup, bound: {min: 1}").write(shop.file_of(PG), "kind: [\n")
    assert verdict(shop.add(resource("Cluster/other", "backup: 0"))) == [("unreadable", "error")]


def test_a_fault_in_one_container_does_not_excuse_it_in_another(shop):
    require(shop, f"resource: {API}, env: POOL, bound: {{max: 10}}").sidecar("api", POOL="5").land()
    assert verdict(shop.env("api", POOL="5").set(API, "**.containers[side].env[POOL].value", "15")) == BROKEN


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("bound: {max: 5}", [1, 5], []),
        ("bound: {max: 5}", [1, 6], BROKEN),
        ("bound: {extract: 'n=(\\d+)', max: 5}", "3", BROKEN),
        ("bound: {matches: '.+'}", "${N}", []),
        ("bound: {matches: '.+'}", -1, []),
        ("bound: {one_of: [-1, 3], max: 5}", -1, []),
        ("default: -1, bound: {max: 5}", GONE, UNKNOWN),
    ],
)
def test_require_judges_lists_placeholders_and_negative_values_by_their_bound(shop, text, value, expected):
    assert verdict(require(shop, f"{INSTANCES}, {text}").set(PG, "spec.instances", value)) == expected


def test_a_star_over_anything_but_containers_judges_only_the_matches_that_have_the_value(shop):
    require(shop, "file: v.yaml, field: roles.*.db.pool, bound: {max: 5}")
    assert verdict(shop.write("v.yaml", {"roles": {"web": {"db": {"pool": 5}}, "idle": {"a": 1}}})) == []


def test_a_named_init_container_must_be_there(shop):
    require(shop, "resource: Job/*, field: '**.initContainers[migrate].image', bound: {matches: '.+'}")
    assert verdict(shop.add(resource("Job/x"))) == BROKEN


class TestOptional:
    PINNED = "require: {resource: '*/*', field: '**.image', optional: true, bound: {not: {matches: '(.*:)?latest'}}}"

    @pytest.mark.parametrize(
        ("image", "kinds"),
        [
            ("web:2", []),
            ("${REGISTRY}/web:2", []),
            ("web:latest", ["invariant"]),
            ("a.io:5000/web", ["invariant"]),
            ("web:${TAG}", ["unknown"]),
        ],
    )
    def test_only_a_value_that_is_there_is_judged(self, open_shop, image, kinds):
        open_shop.invariant(self.PINNED).set("Cluster/pg", "spec.instances", 2)
        assert open_shop.set("Deployment/api", "**.image", image).check().kinds == kinds

    def test_a_value_may_go_and_a_resource_without_one_may_be_written_twice(self, open_shop):
        open_shop.invariant(self.PINNED).write("patch.yaml", resource("Cluster/pg", "instances: 1"))
        assert [each for each in open_shop.set("Deployment/api", "**.image", GONE).check().findings if each.rule] == []
