"""Changes that seem to be covered by a rule but are not, and edits that seem to be changes but are not."""

import pytest

from tests.support.memory import GONE, container, resource, workload

API, POD = "Deployment/api", "spec.template.spec"
RBAC = {"apiVersion": "rbac.authorization.k8s.io/v1"}


def crd(scope, kind="CustomResourceDefinition", version="apiextensions.k8s.io/v1"):
    spec = {"group": "example.com", "names": {"kind": "Gate"}} | ({"scope": scope} if scope else {})
    return resource(f"{kind}/gates.example.com", spec, None, apiVersion=version)


GATE = resource("Gate/main", "open: true", apiVersion="example.com/v1")


class TestClusterScope:
    @pytest.mark.parametrize("namespaces", ["shop", "'*'", "['!kube-system']"])
    @pytest.mark.parametrize(
        "doc",
        [
            resource("ClusterRoleBinding/admin", **RBAC),
            resource("Namespace/other", apiVersion="v1"),
            resource("ClusterIssuer/ca", apiVersion="cert-manager.io/v1"),
            resource("K8sAllowedRepos/all", apiVersion="constraints.gatekeeper.sh/v1beta1"),
        ],
        ids=lambda doc: doc["kind"],
    )
    def test_a_permit_for_a_namespace_does_not_select_a_cluster_scoped_resource(self, shop, doc, namespaces):
        assert shop.permit(f"namespace: {namespaces}, operation: any").add(doc).check().kinds == ["unlisted"]

    def test_a_cluster_scoped_resource_is_selected_by_the_empty_namespace_and_by_a_forbid(self, shop):
        assert shop.permit("namespace: '', operation: any").add(resource("ClusterRole/a", **RBAC)).check().kinds == []
        for namespace in ("shop", "''"):
            assert shop.forbid(f"namespace: {namespace}").check().kinds == ["forbidden"]

    @pytest.mark.parametrize(
        ("before", "after", "kinds"),
        [
            ("Cluster", "Cluster", ["unlisted"]),
            ("Cluster", "Namespaced", ["unlisted"]),
            ("Namespaced", "Namespaced", []),
        ],
    )
    def test_a_resource_is_cluster_scoped_if_its_definition_says_so_on_either_side(self, shop, before, after, kinds):
        shop.permit("namespace: shop, operation: any", "resource: CustomResourceDefinition/*, operation: any")
        assert shop.add(crd(before)).land().add(crd(after), GATE).check().kinds == kinds

    def test_a_crossplane_definition_in_an_ignored_file_decides_the_scope_too(self, shop):
        definition = crd(None, "CompositeResourceDefinition", "apiextensions.crossplane.io/v1")
        shop.rules(ignore="vendor/**").permit("namespace: shop, operation: any").write("vendor/x.yaml", definition)
        assert shop.land().add(GATE).check().kinds == ["unlisted"]


class TestGenerateName:
    def job(self, **env):
        job = workload("Job/migrate", **env)
        return job | {"metadata": {"generateName": "migrate-", "namespace": "shop"}}

    def test_a_resource_with_generate_name_is_named_by_its_prefix(self, open_shop):
        [finding] = open_shop.forbid("resource: Job/*").write("job.yaml", self.job()).check().errors
        assert finding.resource == "Job/migrate-"

    def test_two_resources_with_one_prefix_both_count_and_neither_overwrites_the_other(self, shop):
        shop.permit("resource: Job/*, operation: create").write("a.yaml", self.job(POOL="7")).land()
        shop.invariant("ceiling: {limit: 10, sum: {resource: Job/*, env: POOL}}").write("b.yaml", self.job(POOL="8"))
        [finding] = shop.check().errors
        assert finding.detail["total"] == 15


class TestContainers:
    @pytest.mark.parametrize("target", ["field: ['**.image', '**.env']", "env: '*', field: '**.containers[*].image'"])
    def test_a_rule_inside_a_container_neither_adds_nor_removes_one(self, shop, target):
        shop.permit(f"resource: {API}, operation: change, {target}")
        assert set(shop.sidecar("api", A="1").check().kinds) == {"unlisted"}
        assert set(shop.land().set(API, "**.containers[side]", GONE).check().kinds) == {"unlisted"}

    def test_a_rule_inside_a_container_does_not_add_the_first_init_container(self, shop):
        shop.permit(f"resource: {API}, operation: change, field: ['**.image', '**.env']")
        assert set(shop.set(API, f"{POD}.initContainers", [container("init")]).check().kinds) == {"unlisted"}

    def test_a_rule_that_names_the_whole_container_may_add_it(self, shop):
        assert (
            shop.permit(f"resource: {API}, operation: change, field: '**.containers[side]'")
            .sidecar("api")
            .check()
            .kinds
            == []
        )


@pytest.mark.parametrize(
    ("bound", "old", "kinds"),
    [
        ("max: 30", "15", ["out-of-bounds"]),
        ("max: 30", "-2", []),
        ("min: -1, max: 30", "15", []),
        ("max: -1", "15", []),
    ],
)
def test_a_value_may_not_become_negative_under_a_maximum_alone(shop, bound, old, kinds):
    shop.permit(f"resource: {API}, operation: change, env: POOL, bound: {{{bound}}}").env("api", POOL=old).land()
    assert shop.env("api", POOL="-1").check().kinds == kinds


class TestCreatedResources:
    def kinds(self, shop, permit, doc):
        return shop.permit("resource: '*/*', operation: create", f"resource: '*/*', {permit}").add(doc).check().kinds

    def test_a_negative_value_under_a_maximum_alone_is_out_of_bounds(self, shop):
        permit = "operation: change, env: POOL, bound: {max: 30}"
        assert self.kinds(shop, permit, workload("Deployment/new", POOL="-1")) == ["out-of-bounds"]

    @pytest.mark.parametrize(("default", "kinds"), [(100, ["out-of-bounds"]), (5, [])])
    @pytest.mark.parametrize(
        ("permit", "doc"),
        [
            ("operation: scale", resource("ScaledObject/new", "minReplicaCount: 1")),
            ("operation: scale", resource("Deployment/new", "template: {}")),
            ("operation: change, env: POOL", workload("Deployment/new")),
            ("operation: change, field: '**.containers[*].resources.limits.cpu'", workload("Deployment/new")),
        ],
    )
    def test_a_missing_value_is_judged_as_the_bounds_default(self, shop, permit, doc, default, kinds):
        assert self.kinds(shop, f"{permit}, bound: {{max: 8, default: {default}}}", doc) == kinds

    def test_the_default_of_scale_is_not_about_an_autoscalers_minimum(self, shop):
        doc = resource("ScaledObject/new", "maxReplicaCount: 4")
        assert self.kinds(shop, "operation: scale, bound: {max: 8, default: 100}", doc) == []


def test_a_tag_that_no_registry_accepts_is_out_of_bounds_and_a_charts_version_is_not(shop):
    shop.add(resource("HelmRelease/a", "version: 1.0.0, tag: '1'")).land()
    shop.permit(
        f"resource: {API}, operation: image",
        "resource: HelmRelease/a, operation: image, field: [spec.version, spec.tag]",
    )
    assert shop.set("HelmRelease/a", "spec.version", "1.0.1+b7").check().kinds == []
    assert shop.set("HelmRelease/a", "spec.tag", "2.02e+07").check().kinds == ["out-of-bounds"]
    assert shop.land().set(API, "**.image", "images.example.com/api:2.02e+07").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(("old", "new", "kinds"), [("", "a", ["unlisted"]), ("a", "b", ["unlisted"]), ("a", "a", [])])
def test_a_flux_marker_counts_in_a_file_that_moves(shop, old, new, kinds):
    def text(policy):
        marker = f' # {{"$imagepolicy": "flux:{policy}"}}' if policy else ""
        return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  image: a:1{marker}\n"

    shop.permit("resource: Pod/*, operation: any").write("old.yaml", text(old)).land()
    assert shop.delete("old.yaml").write("new.yaml", text(new)).check().kinds == kinds


class TestOrder:
    RULES = (
        {"apiGroups": ["", "apps"], "resources": ["pods"], "verbs": ["get", "list"]},
        {"nonResourceURLs": ["/"], "verbs": ["get"]},
    )

    @pytest.mark.parametrize(
        ("field", "items"),
        [
            (f"{POD}.tolerations", [{"key": "a"}, {"key": "b"}]),
            ("**.containers[api].securityContext.capabilities.drop", ["A", "B"]),
            ("spec.selector.matchExpressions", [{"key": "a", "values": ["x"]}, {"key": "b"}]),
            ("spec.accessModes", ["ReadWriteOnce", "ReadOnlyMany"]),
            (
                "subjects",
                [{"kind": "User", "name": "a"}, {"kind": "Group", "name": "a"}, {"kind": "User", "name": "b"}],
            ),
            ("rules", list(RULES)),
        ],
    )
    def test_reordering_a_list_that_is_a_set_is_no_change(self, shop, field, items):
        assert shop.set(API, field, items).land().set(API, field, items[::-1]).check().changes == []

    def test_reordering_inside_the_items_of_a_set_is_no_change_but_a_new_value_is(self, shop):
        shop.set(API, "rules", list(self.RULES)).land()
        first = {"apiGroups": ["apps", ""], "resources": ["pods"], "verbs": ["list", "get"]}
        assert shop.set(API, "rules", [self.RULES[1], first]).check().changes == []
        [change] = shop.set(API, "rules[1].verbs", ["delete", "list", "get"]).check().changes
        assert change.new == "delete"

    @pytest.mark.parametrize(
        "items", [[{"host": "a"}, {"host": "b"}], [{"level": "None", "verbs": ["get"]}, {"verbs": ["*"]}]]
    )
    def test_reordering_rules_that_are_not_rbac_rules_is_a_change(self, shop, items):
        assert shop.set(API, "rules", items).land().set(API, "rules", items[::-1]).check().changes

    def test_reordering_a_set_is_a_change_if_a_rule_names_a_position(self, open_shop):
        items = [{"key": "a"}, {"key": "b"}]
        open_shop.forbid(f"resource: {API}, field: '**.tolerations[0].key'").set(
            API, f"{POD}.tolerations", items
        ).land()
        assert "forbidden" in open_shop.set(API, f"{POD}.tolerations", items[::-1]).check().kinds

    @pytest.mark.parametrize(("order", "is_change"), [("PHU", False), ("HPU", False), ("UHP", True)])
    def test_reordering_env_is_a_change_only_if_an_expansion_differs(self, shop, order, is_change):
        entries = {name: {"name": name, "value": value} for name, value in (("H", "pg"), ("U", "//$(H)"), ("P", "1"))}
        shop.set(API, "**.containers[api].env", list(entries.values())).land()
        assert (
            bool(shop.set(API, "**.containers[api].env", [entries[name] for name in order]).check().changes)
            == is_change
        )
