"""Rules that distinguish a rendered document from the file that it came from."""

import pytest

from tests.support.memory import resource, workload

API = "Deployment/api"


@pytest.mark.needs("kustomize")
class TestKustomize:
    @pytest.fixture
    def shop(self, shop):
        shop.write("base/kustomization.yaml", {"resources": ["web.yaml"]}).write(
            "base/web.yaml", workload("Deployment/web", POOL="5")
        )
        for name in ("prod", "test"):
            shop.write(f"{name}/kustomization.yaml", {"resources": ["../base"], "namespace": name})
        return shop.land().permit_all().rules(environments={name: {"kustomize": name} for name in ("prod", "test")})

    def patch(self, shop, name, replicas):
        return shop.set(f"{name}/kustomization.yaml", "replicas", [{"name": "web", "count": replicas}])

    def test_the_budget_counts_an_edit_to_the_base_once_and_one_to_each_overlay_twice(self, shop):
        assert shop.rules(budget={"changes": 1}).scale("web", 2).check().kinds == []
        assert self.patch(self.patch(shop.land(), "prod", 3), "test", 4).check().kinds == ["budget"]

    def test_a_forbid_with_file_reads_that_file_as_written(self, shop):
        [finding] = (
            shop.forbid("file: 'base/**', field: spec.replicas").scale("web", 2).env("web", POOL="6").check().errors
        )
        assert (finding.kind, finding.file, finding.field) == ("forbidden", "base/web.yaml", "spec.replicas")

    def test_a_forbid_with_file_stops_the_removal_of_a_resource_that_has_the_field(self, shop):
        shop.forbid("file: 'base/**', field: spec.replicas").write("base/web.yaml", resource("ConfigMap/x"))
        assert shop.check().kinds == ["forbidden"]

    def test_the_rule_to_ask_for_names_the_environment(self, shop):
        [finding] = self.patch(shop.rules(permit=[]), "prod", 3).check().errors
        assert (
            finding.detail["row"]
            == "{id: web-scale, resource: Deployment/web, environment: prod, operation: scale, bound: {min: 1, max: 3}}"
        )

    def test_a_forbid_without_file_sees_the_output_alone(self, shop):
        shop.forbid("resource: Deployment/web, namespace: shop").scale("web", 2)
        assert shop.check().kinds == []

    def test_a_base_that_does_not_render_does_not_block_its_repair(self, shop):
        shop.set("prod/kustomization.yaml", "resources", ["../none"]).land().set(
            "prod/kustomization.yaml", "resources", ["../base"]
        )
        result = shop.check()
        assert (result.kinds, [finding.kind for finding in result.warnings]) == ([], ["unreadable"])

    def test_a_value_offered_for_the_base_passes_in_every_environment(self, shop):
        self.patch(shop, "test", 2).land().invariant(
            "ceiling: {limit: 20, sum: {resource: Deployment/web, env: POOL, times: pods}}"
        )
        assert [finding.remedy for finding in shop.env("web", POOL="30").check().errors] == ["POOL up to 10 passes"] * 2

    def test_a_resource_as_written_is_not_a_second_copy_of_its_own_render(self, shop):
        shop.set("prod/kustomization.yaml", "namespace", "shop").land().env("web", POOL="20")
        assert shop.invariant("ceiling: {limit: 20, sum: {file: 'base/**', env: POOL}}").check().findings == []

    def test_a_term_with_file_cannot_lose_its_value(self, shop):
        shop.write("base/web.yaml", workload("Deployment/web", POOL="5"), workload(API, POOL="5")).write(
            "base/x.yaml", workload("Deployment/x", POOL="5")
        )
        shop.set("base/kustomization.yaml", "resources", ["web.yaml", "x.yaml"]).land().set("base/x.yaml", "**.env", [])
        assert set(shop.invariant("ceiling: {limit: 20, sum: {file: 'base/**', env: POOL}}").check().kinds) == {
            "unknown"
        }


@pytest.mark.needs("helm")
def test_a_charts_code_needs_a_permit_with_file(shop):
    shop.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    shop.write("chart/crds/x.yaml", resource("Widget/x", "size: 1", namespace=None)).land().set(
        "chart/crds/x.yaml", "spec.size", 2
    )
    shop.rules(environments={"prod": {"helm": {"chart": "chart"}}})
    assert shop.permit("resource: '*/*', operation: any").check().kinds == ["unlisted"]
    assert shop.permit_all().check().kinds == []
