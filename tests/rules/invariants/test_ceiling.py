import pytest

from tests.support.memory import GONE, autoscaler, container, flow, key_of, resource, workload

API, PG = "Deployment/api", "Cluster/pg"
LIMIT = f"{{resource: {PG}, field: spec.connections}}"
WORKERS = "{resource: Deployment/worker, field: spec.replicas}"
POOLS = "{resource: Deployment/*, env: POOL, times: pods}"


def ceiling(shop, sum=POOLS, limit=LIMIT, more="headroom: 20"):
    return shop.invariant(f"ceiling: {{limit: {limit}, sum: [{sum}], {more}}}")


def total(shop, sum=POOLS, more=""):
    """Returns the sum, as the finding of a ceiling with the limit 0 reports it."""
    findings = [each for each in ceiling(shop, sum, 0, more).check().findings if each.kind != "fragile"]
    assert {finding.kind for finding in findings} == {"invariant"}, findings
    return findings[0].detail["total"]


@pytest.fixture
def shop(shop):
    """The pools open 80 connections, and the ceiling allows 180."""
    return ceiling(shop.permit_all())


def test_the_ceiling_itself_passes_and_one_more_does_not(shop):
    assert shop.env("api", POOL="40").check().findings == []
    [finding] = shop.env("api", POOL="41").check().findings
    assert (finding.kind, finding.severity, finding.rule, finding.resource) == ("invariant", "error", "i1", API)
    assert (finding.detail["total"], finding.detail["allowed"]) == (184, 180)
    assert [(term["value"], term["times"], term["total"]) for term in finding.detail["terms"]] == [
        (41, [4], 164),
        (10, [2], 20),
    ]


def test_two_edits_that_pass_alone_break_the_ceiling_together(shop):
    [finding] = shop.scale("api", 8).env("api", POOL="21").check().errors
    assert finding.detail["total"] == 188
    assert finding.remedy == "POOL up to 20 passes"


def test_the_finding_points_at_the_value_that_rose(shop):
    [finding] = shop.env("api", POOL="14").scale("worker", 13).check().errors
    assert (finding.resource, finding.field, finding.detail["total"]) == ("Deployment/worker", "spec.replicas", 186)


def test_the_finding_points_at_the_limit_that_fell(shop):
    [finding] = shop.env("api", POOL="14").set(PG, "spec.connections", "95").check().errors
    assert (finding.resource, finding.detail["total"], finding.detail["allowed"]) == (PG, 76, 75)
    assert finding.remedy.startswith("spec.connections from 96 up passes")


def test_the_explanation_adds_up(shop):
    [finding] = shop.add(autoscaler(API, 8)).land().env("api", POOL="30").report().errors
    assert [note[:5] for note in finding.notes] == ["  240", "+  20", "  260"]
    assert "in all, against at most 180" in finding.notes[2]
    assert "30 × 8 pods (HorizontalPodAutoscaler/api" in finding.notes[0]


@pytest.mark.parametrize(("more", "allowed"), [("headroom: 25%", 150), ("headroom: 1", 199), ("", 200)])
def test_headroom_is_an_amount_or_a_share(shop, more, allowed):
    assert ceiling(shop, more=more).scale("api", 20).check().errors[0].detail["allowed"] == allowed


def test_a_restricted_author_cannot_raise_its_own_limit_but_a_person_can(shop):
    shop.rules(people="dana").env("api", POOL="60").set(PG, "spec.connections", "400")
    assert shop.check(author="bot").errors[0].detail["allowed"] == 180
    assert shop.check(author="dana").findings == []


def test_a_restricted_author_cannot_raise_a_factor_of_its_own_limit(shop):
    shop.add(workload("Deployment/pooler", 2, CLIENTS="50")).land()
    ceiling(shop, limit="{resource: Deployment/pooler, env: CLIENTS, times: pods}", more="surge: true")
    [finding] = shop.scale("pooler", 4).env("api", POOL="16").check().errors
    assert (finding.detail["total"], finding.detail["allowed"]) == (110, 100)


@pytest.mark.parametrize(
    ("pool", "limit", "severity"),
    [
        ("50", "200", "warning"),
        ("60", "300", "warning"),
        ("61", "200", "error"),
        ("60", "199", "error"),
        ("55", "180", "warning"),
    ],
)
def test_an_existing_excess_warns_unless_it_grows(shop, pool, limit, severity):
    shop.env("api", POOL="60").land().env("api", POOL=pool).set(PG, "spec.connections", limit)
    assert [finding.severity for finding in shop.check().findings] == [severity]


def test_an_excess_is_not_excused_if_the_base_cannot_be_worked_out(shop):
    shop.env("api", POOL="60").env("worker", POOL="${POOL}").land().env("api", POOL="50").env("worker", POOL="1")
    assert shop.check().kinds == ["invariant"]


def test_an_existing_excess_is_not_reported_if_the_change_touches_nothing_that_the_ceiling_reads(shop):
    shop.env("api", POOL="60").land().add(resource("ConfigMap/other")).set("CronJob/vacuum", "spec.suspend", True)
    assert shop.check().findings == []


def test_an_invariant_with_severity_warning_only_warns(shop):
    shop.invariant(f"severity: warning, ceiling: {{limit: 1, sum: {POOLS}}}").scale("api", 5)
    assert [finding.severity for finding in shop.check().findings] == ["warning"]


def test_a_label_that_brings_a_resource_into_the_sum_is_blamed(shop):
    ceiling(shop, "{labels: {tier: web}, env: POOL, times: pods}", 70, "")
    [finding] = shop.set("Deployment/worker", "metadata.labels.tier", "web").check().errors
    assert (finding.detail["total"], finding.field) == (80, "metadata.labels.tier")


def test_quantities_and_durations_add_up_in_their_own_units(shop):
    ceiling(shop, "{resource: Deployment/*, field: '**.limits.cpu', times: pods}, 250m", "2750m", "")
    assert shop.scale("api", 5).check().kinds == []
    assert shop.scale("api", 6).check().errors[0].detail["total"] == 3.25
    ceiling(
        shop.scale("api", 4).env("api", WAIT="30s").land(), f"{{resource: {API}, env: WAIT, times: 2}}, 1m", "3m", ""
    )
    assert shop.env("api", WAIT="1m").check().kinds == []
    assert shop.env("api", WAIT="61s").check().errors[0].detail["total"] == 182


class TestPods:
    def sum_with(self, shop, *docs, sum=POOLS, more=""):
        return total(shop.add(*docs).env("worker", POOL="0"), sum, more)

    @pytest.mark.parametrize(
        ("scaler", "pods"),
        [
            (autoscaler(API, 8), 8),
            (autoscaler(API, 3), 4),
            (autoscaler(API, 8, namespace=None), 8),
            (autoscaler(API, 8, namespace="other"), 4),
            (autoscaler("StatefulSet/api", 8), 4),
            (resource("ScaledObject/x", "scaleTargetRef: {name: api}, maxReplicaCount: 6"), 6),
            (resource("ScaledObject/x", "scaleTargetRef: {name: api}"), 100),
        ],
    )
    def test_pods_is_the_larger_of_replicas_and_an_autoscalers_maximum(self, shop, scaler, pods):
        assert self.sum_with(shop, scaler) == 15 * pods

    @pytest.mark.parametrize(("replicas", "pods"), [(GONE, 1), (None, 1), (0, 0), ("3", 3)])
    def test_replicas_are_read_as_the_cluster_reads_them(self, shop, replicas, pods):
        assert total(shop.scale("api", replicas)) == 15 * pods + 20

    def test_an_edit_to_the_autoscaler_alone_is_judged(self, shop):
        [finding] = shop.add(autoscaler(API, 11)).check().errors
        assert (finding.field, finding.detail["total"], finding.remedy) == (
            "spec.maxReplicas",
            185,
            "spec.maxReplicas up to 10 passes",
        )

    def test_pointing_an_autoscaler_at_another_workload_is_judged(self, shop):
        shop.add(autoscaler("Deployment/worker", 11)).land().set(
            "HorizontalPodAutoscaler/worker", "**.scaleTargetRef.name", "api"
        )
        assert [finding.field for finding in shop.check().errors] == ["spec.scaleTargetRef.name"]

    @pytest.mark.parametrize(
        ("kind", "spec", "pods"),
        [
            ("Job", "parallelism: 3, template: TEMPLATE", 3),
            ("Job", "template: TEMPLATE", 1),
            ("CronJob", "jobTemplate: {spec: {parallelism: 5, template: TEMPLATE}}", 5),
            ("StatefulSet", "replicas: 2, template: TEMPLATE", 2),
            ("CloneSet", "template: TEMPLATE", 1),
            ("Pooler", "replicas: 6, env: {POOL: 7}", 6),
            ("Pod", "containers: [{name: a, env: [{name: POOL, value: '7'}]}]", 1),
        ],
    )
    def test_other_kinds_of_workload_are_counted_and_have_no_surge(self, shop, kind, spec, pods):
        spec = spec.replace("TEMPLATE", "{spec: {containers: [{name: a, env: [{name: POOL, value: '7'}]}]}}")
        term = "{resource: '*/x', env: POOL, times: pods}"
        assert total(shop.add(resource(f"{kind}/x", spec)), term, "surge: true") == 7 * pods

    @pytest.mark.parametrize(
        ("strategy", "pods"),
        [
            ("", 7),
            ("rollingUpdate: {maxSurge: null}", 7),
            ("type: Recreate", 5),
            ("rollingUpdate: {maxSurge: 3}", 8),
            ("rollingUpdate: {maxSurge: 0}", 5),
            ("rollingUpdate: {maxSurge: 50%}", 8),
        ],
    )
    def test_surge_is_added_to_the_most_pods_and_rounded_up(self, shop, strategy, pods):
        shop.set(API, "spec.strategy", flow(strategy))
        assert self.sum_with(shop, autoscaler(API, 5), more="surge: true") == 15 * pods


class TestTerms:
    @pytest.mark.parametrize(
        ("times", "expected"),
        [
            ("3", 45),
            ("[pods, 2]", 120),
            ("{field: spec.replicas}", 60),
            ("{field: spec.threads, default: 3}", 45),
            (f"{{resource: {PG}, field: spec.instances}}", 45),
            ("{pods: Deployment/worker}", 30),
            ("{pods: Deployment/*}", 90),
            ("{field: '**.args[*]', extract: 'workers=(\\d+)'}", 60),
        ],
    )
    def test_times_takes_a_number_pods_or_a_reference(self, shop, times, expected):
        shop.add(workload("Deployment/worker", 50, namespace="other")).land().env("api", LOG="x")
        assert total(shop, f"{{resource: {API}, env: POOL, times: {times}}}") == expected

    @pytest.mark.parametrize(
        "term",
        [
            f"{{resource: {API}, env: POOL, times: {{pods: Deployment/worker}}}}",
            f"{{resource: {API}, env: POOL, times: {{resource: Deployment/worker, field: spec.replicas}}}}",
            f"{{resource: {API}, field: spec.x, default: {WORKERS}, times: 15}}",
            f"{{resource: {API}, env: POOL, times: {{field: spec.x, default: {WORKERS}}}}}",
        ],
    )
    def test_an_edit_to_a_value_in_another_resource_is_judged(self, shop, term):
        [finding] = ceiling(shop, term).scale("worker", 13).check().errors
        assert (finding.detail["total"], finding.remedy) == (195, "spec.replicas up to 12 passes")

    def test_each_makes_a_term_of_every_match(self, shop):
        shop.write(
            "values.yaml", flow("size: 2, roles: {web: {n: 4, pool: 20, extra: 5}, mail: {pool: 7}, idle: {n: 9}}")
        )
        term = "{file: values.yaml, each: roles.*, field: [pool, extra], times: {field: n, default: %s}}"
        assert total(shop, term % 1) == 107
        assert total(shop, term % "{field: size}") == 114
        assert total(shop, term % "{field: pool}") == 149

    def test_each_with_env_reads_its_own_match_alone(self, shop):
        shop.write("values.yaml", flow("web: {n: 4, env: {POOL: 20}}, mail: {n: 1, env: {POOL: 7}}"))
        assert total(shop, "{file: values.yaml, each: '*', env: POOL, times: {field: n}}") == 87

    def test_each_with_no_field_takes_the_match_itself(self, shop):
        assert total(shop.write("values.yaml", flow("pools: {a: 3, b: 4}")), "{file: values.yaml, each: pools.*}") == 7

    def test_a_resource_that_never_had_the_value_counts_nothing_or_the_default(self, shop):
        shop.add(workload("Deployment/web", 3)).scale("api", 5)
        assert total(shop) == 95
        assert total(shop, "{resource: Deployment/*, env: POOL, default: 5, times: pods}") == 110

    def test_a_default_applies_to_each_of_several_variables(self, shop):
        assert total(shop.scale("api", 5), f"{{resource: {API}, env: [POOL, OVERFLOW], default: 10}}") == 25

    def test_null_and_an_empty_map_are_no_value(self, shop):
        shop.write("values.yaml", flow("a: 3, b: null, c: {}"))
        assert total(shop, "{file: values.yaml, field: [a, b, c], default: 10}") == 23

    def test_extract_takes_a_number_from_a_url(self, shop):
        shop.env("api", URL="postgres://db/shop?connection_limit=12")
        assert total(shop, "{resource: Deployment/*, env: URL, extract: 'connection_limit=(\\d+)', times: pods}") == 48

    def test_a_default_applies_where_extract_finds_nothing(self, shop):
        shop.env("api", URL="postgres://db/shop")
        assert total(shop, f"{{resource: {API}, env: URL, extract: 'limit=(\\d+)', default: 9}}") == 9


class TestVariablesAsTheKubeletReadsThem:
    MAP = "ConfigMap/pool"

    @pytest.fixture
    def shop(self, shop):
        return shop.add(resource(self.MAP, data={"POOL": "30", "OL": "40"})).land()

    def test_the_last_entry_wins(self, shop):
        shop.get(API, "**.env").append({"name": "POOL", "value": "50"})
        assert total(shop) == 220

    def test_each_container_counts(self, shop):
        shop.sidecar("worker", POOL="7").set(API, "spec.template.spec.initContainers", [container("init", POOL="1")])
        assert total(shop) == 98

    def test_an_environment_key_as_charts_have_it_does_not_hide_the_containers_env(self, shop):
        shop.env("api", POOL="60").set(API, "**.containers[api].environment", {"POOL": "1"})
        assert total(shop) == 260

    @pytest.mark.parametrize(
        ("edit", "pool"),
        [
            (lambda shop, source: shop.env("api", POOL=key_of(source, "OL")), 40),
            (lambda shop, source: shop.env_from("api", source), 15),
            (lambda shop, source: shop.env("api", POOL=GONE).env_from("api", source), 30),
            (
                lambda shop, source: (
                    shop.env("api", POOL=GONE).env_from("api", source).env_from("api", source, prefix="PO")
                ),
                40,
            ),
            (lambda shop, source: shop.env("api", POOL="$(OL)").env_from("api", source), 40),
            (
                lambda shop, source: shop.env("api", POOL=key_of(source, "NONE", optional=True)).env_from(
                    "api", source
                ),
                30,
            ),
        ],
    )
    def test_sources_are_followed_and_env_wins(self, shop, edit, pool):
        assert total(edit(shop, self.MAP)) == 4 * pool + 20

    def test_an_edit_to_the_source_alone_is_judged_and_blamed(self, shop):
        shop.add(resource(self.MAP, namespace="other", data={"POOL": "1"})).env(
            "api", POOL=key_of(self.MAP, "POOL")
        ).land()
        [finding] = shop.set("shop/configmap-pool.yaml", "data.POOL", "41").check().errors
        assert (finding.resource, finding.detail["total"], finding.remedy) == (
            self.MAP,
            184,
            "POOL up to 40 passes",
        )

    def test_a_source_that_the_change_creates_is_judged(self, shop):
        shop.add(workload("Deployment/web", 3)).env_from("web", "ConfigMap/later").land()
        assert shop.add(resource("ConfigMap/later", data={"POOL": "34"})).check().errors[0].detail["total"] == 182


class TestSeveralPlaces:
    @pytest.fixture
    def clusters(self, open_shop):
        """Folders for two clusters, with the same resource names in each."""
        for name, most in (("a", 10), ("b", 50)):
            open_shop.write(f"{name}/web.yaml", workload("Deployment/web", POOL=key_of("ConfigMap/pool", "POOL")))
            open_shop.write(f"{name}/scaler.yaml", autoscaler("Deployment/web", most))
            open_shop.write(f"{name}/pool.yaml", resource("ConfigMap/pool", data={"POOL": "10"}))
        return open_shop.land()

    @pytest.mark.parametrize("times", ["pods", "{pods: Deployment/web}"])
    def test_file_picks_one_copy_with_its_own_autoscaler_and_configmap(self, clusters, times):
        ceiling(clusters, f"{{resource: Deployment/web, file: 'b/**', env: POOL, times: {times}}}", 500, "")
        assert clusters.set("a/pool.yaml", "data.POOL", "99").check().kinds == []
        assert clusters.set("b/pool.yaml", "data.POOL", "11").check().errors[0].detail["total"] == 550

    def test_the_copy_that_file_picks_cannot_drop_the_value(self, clusters):
        clusters.write("b/other.yaml", workload("Deployment/other", POOL="1")).land()
        ceiling(clusters, "{file: 'b/**', env: POOL}").set("b/web.yaml", "**.env", [])
        assert clusters.check().kinds == ["unknown"]

    @pytest.mark.parametrize(
        ("outside", "inside", "failing"),
        [("", "", ["a", "b"]), ("environment: b,", "", ["b"]), ("", "environment: a,", ["a"])],
    )
    def test_each_environment_has_its_own_sum(self, clusters, outside, inside, failing):
        clusters.rules(environments={name: {"files": f"{name}/**"} for name in "ab"})
        clusters.invariant(
            f"{outside} ceiling: {{limit: 500, sum: {{{inside} resource: Deployment/web, env: POOL, times: pods}}}}"
        )
        clusters.set("a/pool.yaml", "data.POOL", "51").set("b/pool.yaml", "data.POOL", "11")
        assert [(each.kind, each.environment) for each in clusters.check().errors] == [
            ("invariant", name) for name in failing
        ]

    def test_a_term_for_another_environment_is_left_out(self, clusters):
        clusters.rules(environments={name: {"files": f"{name}/**"} for name in "ab"})
        ceiling(clusters, f"{POOLS}, {{environment: b, resource: Job/*, env: POOL}}", 200, "")
        assert clusters.set("a/pool.yaml", "data.POOL", "20").check().kinds == []

    def test_a_limit_in_a_file_outside_every_environment_is_judged_in_each(self, clusters):
        clusters.rules(environments={name: {"files": f"{name}/**"} for name in "ab"}).write("db.yaml", {"most": 500})
        ceiling(
            clusters.land(), "{resource: Deployment/web, env: POOL, times: pods}", "{file: db.yaml, field: most}", ""
        )
        [finding] = clusters.set("db.yaml", "most", 499).check().findings
        assert (finding.severity, finding.environment, finding.file) == ("error", "b", "db.yaml")

    def test_a_sum_that_reads_only_one_environments_files_is_judged_only_there(self, clusters):
        clusters.rules(environments={name: {"files": f"{name}/**"} for name in "ab"})
        ceiling(clusters, "{file: a/pool.yaml, field: data.POOL}", 10, "").set("a/pool.yaml", "data.POOL", "11")
        assert [finding.environment for finding in clusters.check().errors] == ["a"]
        clusters.invariant("environment: b, ceiling: {limit: 10, sum: {file: a/pool.yaml, field: data.POOL}}")
        assert [finding.environment for finding in clusters.check().errors] == ["b"]

    def test_many_namespaces_with_the_same_names_keep_their_own_autoscalers(self, open_shop):
        for number in range(40):
            name, namespace = f"Deployment/web{number % 35}", f"n{number}"
            open_shop.add(workload(name, 1, namespace, POOL="1"), autoscaler(name, number + 1, namespace))
        assert total(open_shop) == 80 + 820

    def test_the_other_terms_still_count_beside_a_term_for_another_environment(self, clusters):
        clusters.rules(environments={name: {"files": f"{name}/**"} for name in "ab"})
        ceiling(clusters, f"{POOLS}, {{environment: b, resource: Job/*, env: POOL}}", 200, "")
        assert clusters.set("a/pool.yaml", "data.POOL", "21").check().kinds == ["invariant"]

    def test_the_files_outside_every_environment_have_a_sum_of_their_own(self, shop):
        assert shop.rules(environments={"test": {"files": "test/**"}}).scale("api", 11).check().kinds == ["invariant"]


def test_a_limit_may_not_fall_below_a_sum_of_fixed_amounts(shop):
    assert ceiling(shop, "100, 50").set(PG, "spec.connections", "169").check().errors[0].detail["total"] == 150
