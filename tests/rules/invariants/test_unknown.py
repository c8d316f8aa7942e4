"""An invariant that cannot be worked out never passes silently."""

import pytest

from tests.support.memory import GONE, autoscaler, flow, key_of, resource, workload

API, PG = "Deployment/api", "Cluster/pg"
POOLS = "{resource: '*/*', env: POOL, times: pods}"


def ceiling(shop, sum=POOLS, limit=f"{{resource: {PG}, field: spec.connections}}"):
    return shop.invariant(f"ceiling: {{limit: {limit}, sum: [{sum}], surge: true}}")


@pytest.fixture
def shop(shop):
    return ceiling(shop.permit_all())


CAUSES = {
    "${POOL}": lambda shop: shop.env("api", POOL="${POOL}"),
    "negative": lambda shop: shop.env("api", POOL="-1"),
    'is ""': lambda shop: shop.set(API, "**.env[POOL].value", GONE),
    "mixes durations": lambda shop: shop.env("api", POOL="5s"),
    "comes from Secret/db": lambda shop: shop.add(resource("Secret/db", stringData={"n": "5"})).env(
        "api", POOL=key_of("Secret/db", "n")
    ),
    "is not in the repository": lambda shop: shop.env("api", POOL=key_of("ConfigMap/none", "n")),
    "has no key n": lambda shop: shop.add(resource("ConfigMap/x")).env("api", POOL=key_of("ConfigMap/x", "n")),
    "running pod": lambda shop: shop.env("api", POOL={"fieldRef": {"fieldPath": "metadata.name"}}),
    "nothing matches spec.connections": lambda shop: shop.delete(PG),
    "nothing matches POOL": lambda shop: shop.delete(API).delete("Deployment/worker"),
    "2 matches": lambda shop: shop.add(resource(PG, "connections: 999", namespace="other")),
    '"lots"': lambda shop: shop.set(PG, "spec.connections", "lots"),
    "Cluster/pg is written twice": lambda shop: shop.write("patch.yaml", resource(PG, "connections: 999")),
    "Deployment/api is written twice": lambda shop: shop.write("patch.yaml", resource(API, "replicas: 50")),
    "Autoscaler/api is written twice": lambda shop: shop.write("two.yaml", autoscaler(API, 5), autoscaler(API, 6)),
    "ConfigMap/x, which is written twice": lambda shop: shop.write(
        "two.yaml", *[resource("ConfigMap/x", data={"n": "1"})] * 2
    ).env("api", POOL=key_of("ConfigMap/x", "n")),
    "one on each node": lambda shop: shop.add(workload("DaemonSet/agent", POOL="1")),
    "not a workload": lambda shop: shop.add(resource("Widget/x", "env: {POOL: 1}")),
    "has no maxReplicas": lambda shop: shop.add(autoscaler(API, None)),
    "replicas of Deployment/api is -2": lambda shop: shop.scale("api", -2),
    "maxSurge": lambda shop: shop.set(API, "spec.strategy.rollingUpdate.maxSurge", "${SURGE}"),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_an_unknown_invariant_is_an_error_if_the_base_could_work_it_out(shop, cause):
    [finding] = CAUSES[cause](shop).check().errors
    assert (finding.kind, finding.rule) == ("unknown", "i1")
    assert cause in finding.message


@pytest.mark.parametrize("cause", CAUSES)
def test_an_existing_unknown_only_warns_until_a_value_that_the_invariant_reads_is_altered(shop, cause):
    CAUSES[cause](shop).land().set("CronJob/vacuum", "spec.suspend", True)
    assert [(each.kind, each.severity) for each in shop.check().findings] == [("unknown", "warning")]
    if cause != "nothing matches POOL":
        assert shop.scale("worker", 3).check().kinds == ["unknown"]


def test_an_existing_unknown_does_not_block_an_edit_to_a_value_that_the_invariant_does_not_read(shop):
    assert shop.env("api", POOL="${POOL}").land().env("api", LOG="debug").check().kinds == []


def test_a_second_cause_is_an_error_beside_an_existing_one(shop):
    shop.env("api", POOL="${POOL}").land().write("patch.yaml", resource("Deployment/worker", "paused: true"))
    assert "Deployment/worker is written twice" in shop.check().errors[0].message


def test_an_edit_to_the_replicas_of_an_existing_second_copy_is_an_error(shop):
    shop.write("patch.yaml", resource(API, "replicas: 5")).land().set("patch.yaml", "spec.replicas", 50)
    assert shop.check().kinds == ["unknown"]


def test_a_second_copy_is_seen_without_the_labels_that_select_its_original(shop):
    ceiling(shop, "{labels: {tier: web}, env: POOL, times: pods}").write("patch.yaml", resource(API, "replicas: 50"))
    assert shop.check().kinds == ["unknown"]


def test_fixing_an_unknown_value_passes(shop):
    assert shop.env("api", POOL="${POOL}").land().env("api", POOL="15").check().findings == []


def test_a_field_of_a_secret_is_not_read(shop):
    shop.add(resource("Secret/db", stringData={"n": "5"})).land().scale("api", 5)
    assert ceiling(shop, limit="{resource: Secret/db, field: stringData.n}").check().kinds == ["unknown"]


@pytest.mark.parametrize("times", ["{pods: Deployment/none}", "{pods: '*/*'}", "{field: spec.none}", "{env: LOG}"])
def test_a_factor_that_cannot_be_worked_out_makes_the_sum_unknown(shop, times):
    assert ceiling(shop, f"{{resource: {API}, env: POOL, times: {times}}}").env("api", POOL="1").check().kinds == [
        "unknown"
    ]


def test_a_factor_of_the_limit_that_cannot_be_worked_out_makes_the_ceiling_unknown(shop):
    ceiling(shop, limit=f"{{resource: {PG}, field: spec.connections, times: pods}}")
    assert shop.scale("api", 5).check().kinds == ["unknown"]


def test_the_pods_of_a_workload_that_is_written_twice_are_unknown(shop):
    ceiling(shop, f"{{resource: {API}, env: POOL, times: {{pods: Deployment/worker}}}}")
    assert shop.write("patch.yaml", resource("Deployment/worker", "replicas: 1")).check().kinds == ["unknown"]


@pytest.mark.parametrize(("url", "more"), [("x", ""), ("n=1&n=99", ""), ("n=1&n=99", ", default: 5")])
def test_extract_must_match_exactly_once(shop, url, more):
    ceiling(shop.env("api", URL="n=5").land(), f"{{resource: {API}, env: URL, extract: 'n=(\\d+)'{more}}}")
    assert "exactly once" in shop.env("api", URL=url).check().errors[0].message


def test_a_source_outside_the_repository_is_passed_over_with_a_warning(shop):
    shop.add(workload("Deployment/web")).env_from("web", "Secret/sealed").land().scale("api", 5)
    [finding] = shop.check().findings
    assert (finding.kind, finding.severity, finding.resource) == ("unknown", "warning", "Deployment/web")
    assert shop.scale("api", 50).check().kinds == ["invariant"]


def test_where_env_overrides_that_source_only_an_edit_to_its_workload_warns(shop):
    assert len(shop.env_from("worker", "Secret/sealed").check().warnings) == 1
    assert shop.land().scale("api", 5).check().findings == []


def test_an_invariant_that_reads_an_unreadable_file_is_not_judged(shop):
    assert shop.write(shop.file_of(PG), "kind: [\n").scale("api", 5).check().kinds == ["unreadable"]


def test_outside_every_environment_an_invariant_that_finds_nothing_is_skipped(shop):
    shop.rules(environments={"prod": {"files": "shop/**"}}).add(resource(PG, "connections: 1", namespace="attic"))
    assert [(each.kind, each.severity) for each in shop.check().findings] == [("unseen", "warning")]


class TestLosingAValue:
    def test_a_workload_that_stays_cannot_drop_its_value(self, shop):
        [finding] = shop.env("api", POOL=GONE).check().errors
        assert (finding.kind, finding.resource) == ("unknown", API)
        assert "loses POOL" in finding.message

    def test_a_value_may_be_dropped_if_the_term_has_a_default(self, shop):
        ceiling(shop, "{resource: Deployment/*, env: POOL, default: 10}")
        assert shop.env("api", POOL=GONE).check().findings == []

    def test_a_value_cannot_be_dropped_by_renaming_its_container(self, shop):
        assert shop.env("api", POOL=GONE).set(API, "**.containers[api].name", "web").check().kinds == ["unknown"]

    def test_a_value_cannot_be_dropped_by_emptying_its_source(self, shop):
        shop.add(resource("ConfigMap/x", data={"POOL": "5"})).env("api", POOL=GONE).env_from(
            "api", "ConfigMap/x"
        ).land()
        assert shop.set("ConfigMap/x", "data.POOL", GONE).check().kinds == ["unknown"]

    def test_a_workload_or_a_container_may_go_with_its_value(self, shop):
        shop.sidecar("api", POOL="5").land().delete("Deployment/worker").set(API, "**.containers[side]", GONE)
        assert shop.check().findings == []

    @pytest.mark.parametrize("target", ["env: POOL", "field: '**.env[POOL].value'"])
    def test_a_container_that_stays_may_not_drop_its_value(self, shop, target):
        ceiling(shop, f"{{resource: Deployment/*, {target}}}").sidecar("api", POOL="5").land()
        assert shop.set(API, "**.containers[side].env", []).check().kinds == ["unknown"]

    def test_a_value_cannot_be_dropped_together_with_the_label_that_selects_its_resource(self, shop):
        ceiling(shop, "{labels: {tier: web}, env: POOL}").set("Deployment/worker", "metadata.labels.tier", "web").land()
        assert shop.set(API, "metadata.labels", GONE).env("api", POOL=GONE).check().kinds == ["unknown"]

    @pytest.mark.parametrize(
        ("roles", "lost"),
        [
            ("web: {pool: 1, extra: 1}", None),
            ("web: {extra: 1}, mail: {pool: 1}", "roles.web.pool"),
            ("web: {pool: 1, extra: 1}, mail: {n: 1}", "roles.mail.pool"),
        ],
    )
    def test_a_match_of_each_may_go_but_not_drop_a_value(self, shop, roles, lost):
        shop.write("values.yaml", flow("roles: {web: {pool: 1, extra: 1}, mail: {pool: 1}}")).land()
        ceiling(shop, "{file: values.yaml, each: roles.*, field: [pool, extra]}").set(
            "values.yaml", "roles", flow(roles)
        )
        assert [each.message.split("loses ")[1].split(",")[0] for each in shop.check().errors] == (
            [lost] if lost else []
        )

    @pytest.mark.parametrize(
        ("roles", "kinds"), [("web: {pool: 1}", []), ("web: {pool: 1}, mail: {n: 1}", ["unknown"])]
    )
    def test_a_match_of_a_star_may_go_but_not_drop_a_value(self, shop, roles, kinds):
        shop.write("values.yaml", flow("roles: {web: {pool: 1}, mail: {pool: 1}}")).land()
        ceiling(shop, "{file: values.yaml, field: roles.*.pool}").set("values.yaml", "roles", flow(roles))
        assert shop.check().kinds == kinds

    def test_setting_what_was_left_to_the_default_loses_nothing(self, shop):
        ceiling(shop, "{resource: Deployment/*, env: EXTRA, default: 1}")
        assert shop.env("api", EXTRA="2").check().findings == []

    def test_removing_every_match_of_each_from_a_file_loses_nothing(self, shop):
        shop.write("a.yaml", flow("roles: {web: {pool: 1}}")).write("b.yaml", flow("roles: {web: {pool: 1}}")).land()
        ceiling(shop, "{file: [a.yaml, b.yaml], each: roles.*, field: pool}").set("a.yaml", "roles", {})
        assert shop.check().findings == []


def test_an_edit_to_an_existing_second_copy_is_seen_without_the_labels_that_select_its_original(shop):
    ceiling(shop, "{labels: {tier: web}, env: POOL, times: pods}").write(
        "patch.yaml", resource(API, "replicas: 5")
    ).land()
    assert shop.set("patch.yaml", "spec.replicas", 50).check().kinds == ["unknown"]


def test_deleting_the_source_of_an_optional_variable_makes_the_sum_unknown(shop):
    shop.add(resource("ConfigMap/x"), workload("Deployment/web", POOL=key_of("ConfigMap/x", "n", optional=True))).land()
    ceiling(shop, "{resource: Deployment/*, env: POOL}")
    assert shop.delete("ConfigMap/x").check().kinds == ["unknown"]


def test_a_partly_known_sum_is_not_judged_against_the_limit(shop):
    shop.env("api", POOL="60").env("worker", POOL="${POOL}").land().env("api", LOG="debug")
    assert [(each.kind, each.severity) for each in shop.check().findings] == [("unknown", "warning")]


@pytest.mark.parametrize(("limit", "kinds"), [("105", []), ("104", ["invariant"])])
def test_a_change_that_fixes_an_unknown_limit_is_judged_by_the_new_limit(shop, limit, kinds):
    shop.set(PG, "spec.connections", "${MOST}").land().set(PG, "spec.connections", limit)
    assert shop.check().kinds == kinds


class TestAVariableThatExpandsToAnUnknownOne:
    @pytest.fixture
    def shop(self, shop):
        secret = resource("Secret/db", stringData={"password": "heron"})
        return shop.add(secret).env("api", PASSWORD=key_of("Secret/db", "password"), URL="//db?n=5").land()

    @pytest.mark.parametrize(
        ("url", "kinds"),
        [
            ("//app:$(PASSWORD)@db?n=5", []),
            ("//app:$(PASSWORD)@db?n=500", ["invariant"]),
            ("//db?n=5$(PASSWORD)", ["unknown"]),
            ("//db?n=$(NOWHERE)", ["unknown"]),
            ("//app:$(PASSWORD)@db", []),
            ("//db?$(NOWHERE)", ["unknown"]),
            ("//db?$$(ESCAPED)", []),
        ],
    )
    def test_the_known_part_is_read_and_no_default_applies_after_a_placeholder_at_the_end(self, shop, url, kinds):
        ceiling(shop, f"{{resource: {API}, env: URL, extract: 'n=(\\d+)', default: 1}}")
        assert shop.env("api", URL=url).check().kinds == kinds

    @pytest.mark.parametrize(
        ("url", "cause"),
        [
            ("$(PASSWORD)@db", "holds $(PASSWORD), which comes from Secret/db"),
            ("$(NOWHERE)@db", "holds $(NOWHERE), and no earlier variable has that name"),
        ],
    )
    @pytest.mark.parametrize("bound", ["{matches: '.+'}", "{not: {one_of: [x]}}"])
    def test_a_partly_unknown_value_meets_no_bound(self, shop, url, cause, bound):
        shop.invariant(f"require: {{resource: {API}, env: URL, bound: {bound}}}")
        [finding] = shop.env("api", URL=url).check().errors
        assert (finding.kind, finding.message) == ("unknown", f"it cannot be worked out: URL of {API} {cause}")

    def test_a_partly_unknown_value_passes_a_require_with_no_bound(self, shop):
        shop.invariant(f"require: {{resource: {API}, env: URL}}")
        assert shop.env("api", URL="$(PASSWORD)@db").check().findings == []
