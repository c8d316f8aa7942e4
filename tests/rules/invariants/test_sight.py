"""Ways to hide a resource from an invariant, and the `unseen` finding that they get."""

import pytest
import yaml

from tests.rules.invariants.test_ceiling import API, PG, ceiling
from tests.support.memory import GONE, resource, workload

CHART = "apiVersion: v2\nname: apps\nversion: 1.0.0\n"


@pytest.fixture
def shop(open_shop):
    """The pools open 80 connections, and the ceiling allows 180."""
    return ceiling(open_shop)


def verdict(shop, **context):
    return sorted((each.kind, each.severity) for each in shop.check(**context).findings)


BROKEN, UNSEEN = ("invariant", "error"), ("unseen", "warning")


class TestHiding:
    def by_label(self, shop):
        return ceiling(shop, "{labels: {tier: web}, env: POOL, times: pods}").set(API, "metadata.labels.tier", "back")

    def test_a_resource_that_a_label_hides_still_counts(self, shop):
        assert verdict(self.by_label(shop)) == [UNSEEN]
        assert verdict(shop.env("api", POOL="99")) == [BROKEN, UNSEEN]

    def test_a_resource_that_moves_out_of_the_selected_files_still_counts(self, shop):
        ceiling(shop, "{file: shop/deploy*, env: POOL, times: pods}").move(API, "other/api.yaml").env("api", POOL="99")
        assert verdict(shop) == [BROKEN, UNSEEN]

    def test_a_resource_that_a_new_chart_turns_into_a_template_still_counts(self, shop):
        shop.move(API, "apps/templates/api.yaml").land().write("apps/Chart.yaml", CHART)
        assert verdict(shop) == [UNSEEN]
        assert verdict(shop.env("worker", POOL="70")) == [BROKEN, UNSEEN]

    def test_a_resource_that_is_hidden_from_require_is_still_judged(self, shop):
        shop.invariant("require: {labels: {tier: web}, env: POOL, bound: {max: 20}}")
        assert verdict(shop.set(API, "metadata.labels", GONE).env("api", POOL="99")) == [BROKEN, UNSEEN]

    def test_a_limit_follows_its_label_to_another_resource(self, shop):
        ceiling(shop, limit="{labels: {role: main}, field: spec.connections}").set(PG, "metadata.labels.role", "main")
        shop.add(resource("Cluster/next", "connections: '200'")).land()
        assert verdict(shop.set(PG, "metadata.labels", GONE).set("Cluster/next", "metadata.labels.role", "main")) == [
            UNSEEN
        ]

    def test_a_deletion_hides_nothing(self, shop):
        assert verdict(shop.delete(API).env("worker", POOL="80")) == []

    @pytest.mark.parametrize(("pool", "findings"), [("15", [UNSEEN]), ("99", [("invariant", "warning")])])
    def test_a_person_who_adds_a_file_to_ignore_gets_a_warning(self, shop, pool, findings):
        shop.rules(people="dana").env("api", POOL=pool).policy["ignore"] = shop.file_of(API)
        assert verdict(shop, author="dana") == findings

    def test_a_persons_new_ignore_excuses_no_fault_in_another_file(self, shop):
        shop.rules(people="dana").env("worker", POOL="99").policy["ignore"] = shop.file_of(API)
        assert BROKEN in verdict(shop, author="dana")

    def test_the_unseen_key_sets_the_severity_of_hiding_a_resource(self, shop):
        self.by_label(shop).rules(people="dana", approvers="sam", unseen="error")
        assert verdict(shop, author="dana") == [("unseen", "error")]
        assert verdict(shop, approved_by=["sam"]) == [UNSEEN]
        assert verdict(shop.rules(unseen="ignore")) == []


def test_a_resource_outside_every_environment_is_unseen_if_an_invariant_would_select_it(shop):
    shop.rules(environments={"prod": {"files": "shop/**"}})
    shop.invariant("environment: prod, ceiling: {limit: 180, sum: {resource: Deployment/*, env: POOL}}")
    assert verdict(shop.add(resource("Service/till", namespace="attic"))) == []
    [finding] = shop.add(workload("Deployment/till", namespace="attic")).check().findings
    assert (finding.kind, finding.resource, finding.rule) == ("unseen", "Deployment/till", "i1")


@pytest.mark.parametrize("target", ["field: '**.env[POOL].value'", "env: POOL"])
def test_under_require_a_container_may_not_lose_the_value(shop, target):
    shop.invariant(f"require: {{resource: {API}, {target}, bound: {{max: 20}}}}").sidecar("api", POOL="1").land()
    [finding] = shop.env("api", POOL=GONE).check().errors
    assert finding.message.endswith(" in api")
    assert verdict(shop.set(API, "**.containers[api]", GONE)) == []


class TestSecondCopies:
    @pytest.mark.parametrize(("first", "second"), [("shop", None), (None, "shop")])
    def test_a_copy_with_no_namespace_is_a_second_copy(self, shop, first, second):
        shop.add(resource("ConfigMap/db", namespace=first, data={"POOL": "10"})).env("worker", POOL=GONE)
        shop.env_from("worker", "ConfigMap/db").land().permit("resource: ConfigMap/*, operation: create")
        result = shop.add(resource("ConfigMap/db", namespace=second, data={"POOL": "500"})).check()
        assert sorted((each.kind, each.field) for each in result.errors) == [
            ("unknown", "data.POOL"),
            ("unlisted", "data.POOL"),
        ]

    def test_the_same_name_in_another_namespace_is_not_a_second_copy(self, shop):
        assert verdict(shop.add(workload(API, namespace="other", POOL="1"))) == []


class TestFilesThatDoNotParse:
    def broken(self, pool, bad="note: {{ owner }"):
        return f"{bad}\n---\n{yaml.safe_dump(workload('Deployment/reports', 2, POOL=pool))}"

    def test_the_valid_documents_of_a_broken_file_count(self, shop):
        [finding] = shop.write("r.yaml", self.broken("40")).land().env("worker", POOL="45").check().findings
        assert finding.detail["total"] == 230

    def test_an_edit_to_a_valid_document_of_a_broken_file_is_judged_at_its_line(self, shop):
        [finding] = (
            shop.write("r.yaml", self.broken("1")).land().write("r.yaml", text := self.broken("77")).check().errors
        )
        assert (finding.kind, text.split("\n")[finding.line - 1].strip()) == ("invariant", "value: '77'")
        assert shop.forbid("resource: Deployment/reports, env: POOL").check().kinds == ["forbidden", "invariant"]

    def test_a_broken_document_that_may_contain_the_value_is_a_warning(self, shop):
        shop.write("r.yaml", "kind: Deployment\nenv: [{name: POOL, value: {{ 1 }\n").land()
        assert verdict(shop.scale("api", 5)) == [("unknown", "warning")]
        assert verdict(shop.land().write("r.yaml", "kind: Deployment\nenv: [{name: POOL, value: {{ 99 }\n")) == [
            ("unknown", "warning")
        ]


def test_an_existing_unknown_does_not_block_another_edit_to_its_file(shop):
    for name in ("api", "worker"):
        shop.env(name, POOL=GONE).env_from(name, "ConfigMap/db")
    shop.files[shop.file_of(API)].append(resource("ConfigMap/db", data={"POOL": "${POOL}"}))
    assert verdict(shop.land().env("api", LOG="debug")) == [("unknown", "warning")]


def test_a_window_that_is_read_through_extract_is_offered_a_time_in_the_same_text(shop):
    window = "{range: {resource: ConfigMap/db, field: data.opts, extract: 'window:(\\S+)'}}"
    shop.invariant(f"schedule: {{window: {window}, avoid: {{range: '03:00-04:00'}}}}")
    shop.add(resource("ConfigMap/db", data={"opts": "v:1 window:01:00-01:30"})).land()
    [finding] = shop.set("ConfigMap/db", "data.opts", "v:1 window:03:00-03:30").check().errors
    assert '"v:1 window:02:30-03:00" or "v:1 window:04:00-04:30"' in finding.remedy


def test_a_workload_that_becomes_another_kind_still_counts(shop):
    shop.delete(API).add(workload("Rollout/api", 4, POOL="99"))
    assert verdict(shop) == [BROKEN, UNSEEN]
