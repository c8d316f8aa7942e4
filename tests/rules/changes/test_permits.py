import pytest

from tests.support.memory import GONE, autoscaler, container, resource, workload

API = "Deployment/api"
SCALE = f"resource: {API}, operation: scale"
IMAGE = "**.containers[api].image"
RESTART = 'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]'
DIGEST, NEW_DIGEST = ("@sha256:" + digit * 64 for digit in "ab")


def test_an_uncovered_change_is_refused_and_a_permitted_one_names_its_permit(shop):
    result = shop.permit(SCALE).scale("api", 5).env("api", LOG="debug").check()
    [finding] = result.errors
    assert (finding.kind, finding.field) == ("unlisted", "spec.template.spec.containers[api].env[LOG].value")
    assert [(change.new, change.rule) for change in result.changes] == [(5, "p1"), ("debug", None)]


@pytest.mark.parametrize(
    ("selector", "selects"),
    [
        ("resource: deployment/api", True),
        ("resource: Deployment.apps/a?i", True),
        ("resource: Deployment.batch/api", False),
        ("resource: StatefulSet/api", False),
        ("resource: Deployment/API", False),
        ("resource: ['Deployment/*', '!Deployment/api']", False),
        ("resource: '!Deployment/worker'", True),
        ("resource: [Deployment/worker, 'Deployment/a*']", True),
        ("namespace: shop", True),
        ("namespace: 'sh*'", True),
        ("namespace: ''", False),
        ("labels: {tier: web}", True),
        ("labels: {tier: web, team: a}", False),
        ("labels: {tier: db}", False),
        ("file: shop/deployment-api.yaml", True),
        ("file: ./shop/deployment-api.yaml", True),
        ("file: shop/", True),
        ("file: '*.yaml'", False),
        ("resource: Deployment/api, namespace: shop", True),
        ("resource: Deployment/api, namespace: other", False),
        ("resource: Deployment/api, file: 'other/**'", False),
    ],
)
def test_every_key_of_a_selector_must_match(shop, selector, selects):
    shop.permit(f"{selector}, operation: scale").scale("api", 5)
    assert shop.check().kinds == ([] if selects else ["unlisted"])


def test_an_empty_namespace_selects_resources_with_none_and_no_other_document(shop):
    shop.add(resource("Node/a", "n: 1", namespace=None)).write("values.yaml", {"n": 1}).land()
    shop.permit("namespace: '', operation: change").set("Node/a", "spec.n", 2).set("values.yaml", "n", 2)
    assert [finding.file for finding in shop.check().errors] == ["values.yaml"]


@pytest.mark.parametrize(("name", "label"), [("worker", "web"), ("api", "db")])
def test_a_resource_cannot_label_itself_into_a_permit_or_out_of_one(shop, name, label):
    shop.permit("labels: {tier: web}, operation: change").set(f"Deployment/{name}", "metadata.labels.tier", label)
    [finding] = shop.report().errors
    assert finding.kind == "unlisted"
    assert finding.notes == ("p1 would cover it, but must select it both before and after the change",)


EDITS = {
    "scale": lambda shop: shop.scale("api", 5),
    "image": lambda shop: shop.set(API, IMAGE, "images.example.com/api:2"),
    "restart": lambda shop: shop.set(API, RESTART, "2026-12-25T11:00:00Z"),
    "change": lambda shop: shop.env("api", LOG="debug"),
    "create": lambda shop: shop.add(workload("Deployment/new")),
    "delete": lambda shop: shop.delete(API),
    "move": lambda shop: shop.move(API, "attic/api.yaml"),
}
COVERS = {"change": {"scale", "image", "restart", "change"}, "any": set(EDITS)}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("operation", [*EDITS, "any"])
def test_each_operation_covers_its_own_edits_in_a_permit_and_in_a_forbid(shop, operation, edit):
    rule, covers = f"resource: Deployment/*, operation: {operation}", edit in COVERS.get(operation, {operation})
    EDITS[edit](shop)
    assert shop.permit(rule).check().kinds == ([] if covers else ["unlisted"])
    assert shop.permit_all().forbid(rule).check().kinds == (["forbidden"] if covers else [])


@pytest.mark.parametrize(
    ("kind", "field", "is_scale"),
    [
        ("HorizontalPodAutoscaler", "spec.minReplicas", True),
        ("HorizontalPodAutoscaler", "spec.maxReplicas", True),
        ("ScaledObject", "spec.minReplicaCount", True),
        ("ScaledObject", "spec.maxReplicaCount", True),
        ("Widget", "spec.maxReplicas", False),
        ("Widget", "status.replicas", False),
        ("Widget", "spec.cache.replicas", False),
    ],
)
def test_scale_covers_the_replica_limits_of_known_autoscalers_only(shop, kind, field, is_scale):
    shop.add(resource(f"{kind}/x")).land().permit("resource: '*/x', operation: scale").set(f"{kind}/x", field, 3)
    assert shop.check().kinds == ([] if is_scale else ["unlisted"])


def test_a_move_needs_a_permit_that_selects_both_files(shop):
    shop.move(API, "attic/api.yaml")
    assert shop.permit("file: 'shop/**', operation: move", "file: 'attic/**', operation: move").check().kinds == [
        "unlisted"
    ]
    assert shop.permit("file: ['shop/**', 'attic/**'], operation: move").check().kinds == []


def test_a_rename_needs_both_create_and_delete(shop):
    shop.permit("resource: Deployment/*, operation: create").set(API, "metadata.name", "api2")
    assert [(each.kind, each.resource) for each in shop.check().errors] == [("unlisted", API)]


@pytest.mark.parametrize("rule", ["operation: any, field: spec.replicas", "operation: any, bound: {max: 8}"])
def test_a_permit_with_a_field_or_a_bound_does_not_allow_deleting_the_resource(shop, rule):
    shop.permit(f"resource: {API}, {rule}").scale("api", 5)
    assert shop.check().kinds == []
    assert shop.delete(API).check().status == 1


def test_a_bound_does_not_limit_a_delete_that_the_permit_names(shop):
    assert (
        shop.permit(f"resource: {API}, operation: [scale, delete], bound: {{max: 8}}").delete(API).check().kinds == []
    )


def test_a_field_covers_what_lies_below_it_and_nothing_beside_it(shop):
    shop.permit(f"resource: {API}, operation: change, field: '**.resources'").set(API, "**.limits.cpu", 1)
    assert [finding.field for finding in shop.scale("api", 5).check().errors] == ["spec.replicas"]


def test_env_covers_the_plain_value_but_not_another_source(shop):
    shop.permit(f"resource: {API}, operation: change, env: [POOL, NEW]").env("api", POOL="16", NEW="1")
    assert shop.check().kinds == []
    assert shop.env("api", NEW={"fieldRef": {"fieldPath": "metadata.name"}}).check().kinds == ["unlisted"]


@pytest.mark.parametrize("key", ["env", "extraEnv", "environment"])
def test_env_finds_a_variable_in_a_map(shop, key):
    shop.write("values.yaml", {"web": {key: {"POOL": 5, "LOG": "info"}}}).land()
    shop.permit("file: values.yaml, operation: change, env: POOL").set(
        "values.yaml", f"web.{key}", {"POOL": 6, "LOG": "x"}
    )
    assert [finding.field for finding in shop.check().errors] == [f"web.{key}.LOG"]


@pytest.mark.parametrize(
    ("bound", "old", "new", "passes"),
    [
        ("min: 2, max: 8", 4, 8, True),
        ("min: 2, max: 8", 4, 9, False),
        ("min: 2, max: 8", 4, 2, True),
        ("min: 2, max: 8", 4, 1, False),
        ("max: 8", 4, "many", False),
        ("max: 8", 4, GONE, False),
        ("max: 8, default: 1", 4, GONE, True),
        ("min: 2, default: 1", 4, GONE, False),
        ("max: 8", GONE, 4, True),
        ("step: 2", GONE, 1, False),
        ("step: 2, default: 1", GONE, 3, True),
        ("step: 50%", 4, 6, True),
        ("step: 50%", 4, 7, False),
        ("direction: up", "20Gi", "21G", False),
        ("max: 2m", "30s", "90s", True),
        ("max: 2", "1", "500m", False),
        ("one_of: [a, b]", "a", "c", False),
        ("matches: 'a|b'", "a", "ab", False),
        ("extract: 'n=(\\d+)', max: 8", "x?n=4", "x?n=8", True),
        ("extract: 'n=(\\d+)', max: 8", "x?n=4", "y?n=8", False),
        ("semver: minor", "1.2.3", "1.3.0", True),
        ("semver: minor", "1.2.3", "2.0.0", False),
    ],
)
def test_the_new_value_must_be_within_the_bound(shop, bound, old, new, passes):
    shop.write("values.yaml", {"a": 1} | ({} if old is GONE else {"x": old})).land().set("values.yaml", "x", new)
    shop.permit(f"file: values.yaml, operation: change, field: x, bound: {{{bound}}}")
    assert shop.check().kinds == ([] if passes else ["out-of-bounds"])


def test_m_is_milli_under_resources(shop):
    shop.permit(f"resource: {API}, operation: change, field: '**.cpu', bound: {{max: 1}}")
    assert shop.set(API, "**.cpu", "1000m").check().kinds == []
    assert shop.set(API, "**.cpu", "1001m").check().kinds == ["out-of-bounds"]


def test_a_bound_with_a_default_does_not_allow_an_edit_to_a_plain_file(shop):
    shop.write("run.sh", "a\n").land().permit("file: run.sh, operation: change, bound: {max: 5, default: 1}")
    assert shop.write("run.sh", "b\n").check().kinds == ["out-of-bounds"]


def test_a_reordering_is_out_of_any_bound(shop):
    shop.set(API, "spec.template.spec.initContainers", [container("a"), container("b")]).land()
    shop.get(API, "**.initContainers").reverse()
    assert shop.permit(f"resource: {API}, operation: change, bound: {{default: 1}}").check().kinds == ["out-of-bounds"]
    assert shop.permit(f"resource: {API}, operation: change").check().kinds == []


@pytest.mark.parametrize(
    ("bound", "old", "new", "passes"),
    [
        (None, "api:1", "api:latest", True),
        (None, "api:1", f"api:1{DIGEST}", True),
        (None, "api:1", "example.com/api:1", False),
        (None, "nginx", "httpd", False),
        (None, "1x", "2x", False),
        (None, "api:1", "api:not a tag", False),
        (None, "api:1", True, False),
        (None, "api:1", GONE, False),
        ("semver: patch", "api:v1.4.2-alpine", "api:v1.4.10-alpine", True),
        ("semver: patch", "api:1.4.2", "api:1.5.0", False),
        ("semver: patch", f"api:1.4.2{DIGEST}", f"api:1.4.2{NEW_DIGEST}", True),
        ("semver: patch", f"api:1.4.2{DIGEST}", "api:1.4.3", False),
        ("matches: 'r\\d+'", "api:r1", "api:r2", True),
        ("matches: 'r\\d+'", "api:r1", "api:latest", False),
    ],
)
def test_image_allows_another_tag_or_digest_of_one_repository(shop, bound, old, new, passes):
    shop.permit(f"resource: {API}, operation: image" + (f", bound: {{{bound}}}" if bound else ""))
    assert shop.set(API, IMAGE, old).land().set(API, IMAGE, new).check().kinds == ([] if passes else ["out-of-bounds"])


def test_image_does_not_allow_a_new_container(shop):
    shop.permit(f"resource: {API}, operation: image").get(API, "**.containers").append({"name": "x", "image": "x:1"})
    assert shop.check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("field", "key", "old", "new", "passes"),
    [
        ("app.tag", "tag", "main", "next", True),
        ("app", "tag", "main", "next", True),
        ("app.tag", "tag", 41, 42, True),
        ("app.tag", "tag", "main", False, False),
        ("app.api", "api", "main", "next", True),
        ("app.image", "image", "1.2", "1.3", True),
        ("app.*", "api", "1.2", "1.3", True),
        ("app.image", "image", "nginx", "httpd", False),
        ("app", "repository", "nginx", "httpd", False),
        ("app", "replicas", 1, 50, False),
        ("app.*", "pullPolicy", "Always", "Never", False),
        ("app.*", "registry", "1.example.com", "2.example.com", False),
        ("app", "registry", "example.com:5000", "example.com:6000", False),
        ("app.repository", "repository", "example.com/a:1", "example.com/a:2", True),
        ("app", "stageImage", "nginx", "httpd", False),
    ],
)
def test_image_with_a_field_takes_a_bare_word_for_a_tag_only_where_one_is_expected(shop, field, key, old, new, passes):
    shop.write("values.yaml", {"app": {key: old}}).land().permit(f"file: values.yaml, operation: image, field: {field}")
    assert shop.set("values.yaml", f"app.{key}", new).check().kinds == ([] if passes else ["out-of-bounds"])


def test_a_default_is_the_old_tag_if_a_values_file_does_not_set_one_yet(shop):
    shop.write("values.yaml", {"a": 1}).land().set("values.yaml", "tag", "1.4.3")
    shop.permit("file: values.yaml, operation: image, field: tag, bound: {semver: patch, default: 1.4.2}")
    assert shop.check().kinds == []


def test_one_rule_that_allows_a_change_is_enough(shop):
    shop.permit(f"{SCALE}, bound: {{max: 4}}", "namespace: shop, operation: scale, bound: {max: 6}", SCALE)
    assert [change.rule for change in shop.scale("api", 6).check().changes] == ["p2"]


class TestCreatedResources:
    CREATE = "resource: '*/*', operation: create"
    EIGHT = "resource: Deployment/*, operation: scale, bound: {max: 8}"

    def test_a_created_resource_must_meet_the_bounds_of_the_rules_that_select_its_fields(self, shop):
        shop.permit(self.CREATE, self.EIGHT)
        assert [change.rule for change in shop.add(workload("Deployment/new", 8)).check().changes] == ["p1"]
        [finding] = shop.scale("new", 9).check().errors
        assert (finding.kind, finding.rule, finding.field) == ("out-of-bounds", "p2", "spec.replicas")
        assert finding.remedy.startswith("spec.replicas up to 8 passes")

    @pytest.mark.parametrize(
        ("other", "passes"),
        [
            ("bound: {max: 20}", True),
            ("why: Any number.", True),
            ("bound: {step: 1}", False),
            ("bound: {max: 20}, author: scaler", False),
            ("bound: {max: 20}, approvers: kim", False),
            ("approvers: kim", False),
            ("during: sunday", False),
            ("during: friday", True),
        ],
    )
    def test_only_a_rule_that_would_allow_the_value_loosens_the_others(self, shop, other, passes):
        shop.rules(windows={"sunday": {"days": "sun"}, "friday": {"days": "fri"}})
        shop.permit(self.CREATE, self.EIGHT, f"resource: Deployment/*, operation: scale, {other}")
        assert shop.add(workload("Deployment/new", 20)).check().kinds == ([] if passes else ["out-of-bounds"])

    def test_the_bound_of_a_permit_for_another_author_still_applies(self, shop):
        shop.permit(self.CREATE, f"{self.EIGHT}, author: a", "resource: Deployment/*, operation: scale, author: b")
        assert shop.add(workload("Deployment/new", 9)).check().kinds == ["out-of-bounds"]

    @pytest.mark.parametrize(("image", "passes"), [("x:r1", True), ("x:latest", False), (True, False)])
    def test_a_created_resources_tag_must_meet_the_bound_of_an_image_permit(self, shop, image, passes):
        shop.permit(self.CREATE, "resource: Deployment/*, operation: image, bound: {matches: 'r\\d+'}")
        shop.add(workload("Deployment/new")).set("Deployment/new", "**.image", image)
        assert shop.check().kinds == ([] if passes else ["out-of-bounds"])

    @pytest.mark.parametrize(("args", "passes"), [(["go", "-n=8"], True), (["go", "-n=9"], False), ("go", False)])
    def test_extract_judges_only_the_argument_that_it_occurs_in(self, shop, args, passes):
        shop.permit(
            self.CREATE, "resource: Job/*, operation: change, field: spec.args, bound: {extract: '-n=(\\d+)', max: 8}"
        )
        assert shop.add(resource("Job/new", {"args": args})).check().kinds == ([] if passes else ["out-of-bounds"])

    def test_every_value_out_of_bounds_is_named(self, shop):
        shop.permit(self.CREATE, self.EIGHT, "resource: Deployment/*, operation: change, env: POOL, bound: {max: 20}")
        [finding] = shop.add(workload("Deployment/new", 9, POOL="21")).report().errors
        assert finding.notes[0].startswith('also: POOL of the new Deployment/new is "21"')

    def test_a_created_plain_file_has_no_fields_to_bound(self, shop):
        shop.permit("file: '**', operation: create", "file: '**', operation: change, bound: {max: 8}")
        assert shop.write("run.sh", "echo\n").check().kinds == []

    def test_a_second_copy_of_a_resource_is_judged_by_what_it_would_overwrite(self, shop):
        shop.add(autoscaler(API, 8)).land().permit(self.CREATE).write("later.yaml", autoscaler(API, 80))
        assert [(each.kind, each.field) for each in shop.check().errors] == [("unlisted", "spec.maxReplicas")]

    def test_an_approved_rule_loosens_the_others(self, shop):
        shop.permit(self.CREATE, self.EIGHT, "resource: Deployment/*, operation: scale, approvers: kim")
        assert shop.add(workload("Deployment/new", 20)).check(approved_by=["kim"]).kinds == []

    def test_a_created_document_that_is_a_single_value_has_no_fields_to_bound(self, shop):
        shop.permit("file: '**', operation: create", "file: '**', operation: change, bound: {max: 8}")
        assert shop.write("v.yaml", "9\n").check().kinds == []


@pytest.mark.parametrize(
    ("fields", "key", "old", "new", "passes"),
    [
        ("[other, app.api]", "api", "main", "next", True),
        ("[other, app]", "replicas", 1, 50, False),
        ("app.registry", "registry", "one", "two", False),
        ("app.name", "name", "nginx", "httpd", False),
        ("app.tag", "tag", "main", None, False),
    ],
)
def test_image_with_a_named_field_still_tells_a_tag_from_the_rest(shop, fields, key, old, new, passes):
    shop.write("v.yaml", {"app": {key: old}}).land().permit(f"file: v.yaml, operation: image, field: {fields}")
    assert shop.set("v.yaml", f"app.{key}", new).check().kinds == ([] if passes else ["out-of-bounds"])


def test_image_does_not_allow_a_document_that_is_one_value_to_become_another(shop):
    shop.write("v.yaml", "nginx\n").land().permit("file: v.yaml, operation: image, field: '**'")
    assert shop.write("v.yaml", "httpd\n").check().kinds == ["out-of-bounds"]
