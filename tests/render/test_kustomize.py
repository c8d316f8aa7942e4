import pytest

from tests.support.documents import resource
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize")

PROD, SIZE = "overlays/prod/kustomization.yaml", "overlays/prod/size.yaml"


def places(items):
    return [(each.environment, each.file, each.line) for each in items]


def test_a_patch_is_judged_by_its_effect_and_found_at_its_line(overlays):
    [change] = overlays.replace(SIZE, "replicas: 4", "replicas: 5").check().changes
    assert (change.resource, change.namespace, change.rule) == ("Deployment/orders", "orders", "scale-prod")
    assert places([change]) == [("prod", SIZE, 6)]


def test_a_new_tag_is_found_at_its_line(overlays):
    [finding] = overlays.replace(PROD, "2.4.1", "2.5.0").check().errors
    assert (finding.kind, *places([finding])) == ("out-of-bounds", ("prod", PROD, 6))


def test_a_value_in_an_inline_patch_is_found_at_its_line(overlays):
    patch = "  - target: {kind: Deployment}\n    patch: |\n      - op: add\n        path: /spec/x\n        value: 41\n"
    [finding] = overlays.append(PROD, patch).land().replace(PROD, "41", "42").check().errors
    assert places([finding]) == [("prod", PROD, 13)]


def test_a_base_edit_is_judged_in_each_environment_and_a_new_hash_is_no_change(overlays):
    result = overlays.replace("base/settings.env", "=8", "=16").check()
    assert [(each.resource, each.field) for each in result.changes] == [
        ("ConfigMap/orders-settings", "data.QUEUE_CONSUMERS")
    ] * 2
    assert [each.detail["total"] for each in result.errors] == [64]
    assert places(result.errors) == [("prod", "base/settings.env", 2)]


def test_a_dropped_line_deletes_the_volume_and_is_printed_once(overlays):
    overlays.replace("base/kustomization.yaml", "  - receipts.yaml\n", "")
    assert [(each.rule, each.environment) for each in overlays.check().errors] == [
        ("keep-data", "staging"),
        ("keep-data", "prod"),
    ]
    text = overlays.check(format="text").out
    assert text.count("error[keep-data]") == 1
    assert "staging" in text and "prod" in text


def test_an_edit_with_no_effect_is_judged_as_written_even_beside_one_with_an_effect(overlays):
    overlays.replace("base/orders.yaml", "orders:2.4.0", "orders:9.0.0").replace(SIZE, "replicas: 4", "replicas: 5")
    assert places(overlays.check().errors) == [(None, "base/orders.yaml", 15)]


def test_a_flux_marker_is_judged_as_written_beside_an_edit_with_an_effect(overlays):
    overlays.replace(PROD, "2.4.1", '2.4.1 # {"$imagepolicy": "flux:orders:tag"}').land()
    result = overlays.replace(PROD, "2.4.1", "2.4.2").replace(PROD, "flux:orders", "flux:nightly").check()
    assert [(each.rule, each.environment) for each in result.changes] == [("patch-releases", "prod"), (None, None)]
    assert result.kinds == ["unlisted"]


def test_a_deleted_patch_is_judged_by_its_effect(overlays):
    overlays.delete(SIZE).replace(PROD, "patches:\n  - path: size.yaml\n", "")
    [change] = overlays.check().changes
    assert (change.field, change.old, change.new, change.file) == ("spec.replicas", 4, 1, PROD)


def test_an_added_patch_is_judged_by_its_effect(overlays):
    overlays.write("overlays/prod/more.yaml", resource("Deployment", "orders", "apps/v1", spec={"replicas": 6}))
    [change] = overlays.append(PROD, "  - path: more.yaml\n").check().changes
    assert (change.rule, *places([change])) == ("scale-prod", ("prod", "overlays/prod/more.yaml", 6))


def test_a_renamed_input_is_judged_as_written_even_beside_an_edit_with_an_effect(overlays):
    overlays.move("base/receipts.yaml", "base/claim.yaml").replace("base/kustomization.yaml", "receipts", "claim")
    result = overlays.replace(SIZE, "replicas: 4", "replicas: 5").check()
    assert sorted((each.operation, each.field or "", each.rule) for each in result.changes) == [
        ("change", "resources[1]", None),
        ("change", "spec.replicas", "scale-prod"),
        ("move", "", None),
    ]


def test_a_rendered_resource_is_never_a_move(overlays):
    claim = overlays.read("base/receipts.yaml").replace("20Gi", "30Gi")
    overlays.delete("base/receipts.yaml").write("base/claim.yaml", claim)
    result = overlays.replace("base/kustomization.yaml", "receipts", "claim").check()
    assert {(each.operation, each.file) for each in result.changes} == {("change", "base/claim.yaml")}


def test_a_file_permit_does_not_reach_rendered_resources(overlays):
    overlays.policy(permit=[{"id": "overlays", "file": "overlays/**", "operation": "any"}]).land()
    assert overlays.replace(SIZE, "replicas: 4", "replicas: 5").check().kinds == ["unlisted"]


def test_a_forbid_with_file_reads_the_input_as_written(overlays):
    overlays.policy(forbid=[{"id": "frozen", "file": SIZE, "field": "spec.replicas", "why": "Agreed."}]).land()
    assert overlays.replace(SIZE, "replicas: 4", "replicas: 5").check().kinds == ["forbidden"]


def test_ignore_never_covers_an_input(overlays):
    overlays.policy(ignore="overlays/**").land().write("overlays/prod/notes.txt", "Ignored.\n")
    assert overlays.replace(SIZE, "replicas: 4", "replicas: 1").check().kinds == ["out-of-bounds"]


def test_a_file_beside_the_inputs_is_judged_as_written(overlays):
    assert places(overlays.write("overlays/prod/run.sh", "echo\n").check().errors) == [
        (None, "overlays/prod/run.sh", None)
    ]


def test_a_new_overlay_is_judged_by_all_that_it_creates(overlays):
    permit = [{"id": "files", "file": "overlays/**", "operation": "any"}]
    overlays.policy(environments={"dr": {"kustomize": "overlays/dr"}}, permit=permit).land()
    result = overlays.write("overlays/dr/kustomization.yaml", {"resources": ["../../base"]}).check()
    assert result.kinds == ["unlisted"] * 3


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("resources", ["../../base", "../../shared/input"]),
        ("patches", [{"path": "../../shared/input"}]),
        ("patchesStrategicMerge", ["../../shared/input"]),
        ("configMapGenerator", [{"name": "more", "files": ["key=../../shared/input"]}]),
        ("components", ["../../shared"]),
        ("transformers", ["../../shared/transformer.yaml"]),
        ("patches", [{"path": "../../shared/link"}]),
    ],
)
def test_an_input_is_found_however_the_build_names_it(overlays, key, value):
    name = "other" if key == "resources" else "orders"
    overlays.write("shared/input", resource("Deployment", name, "apps/v1", spec={"minReadySeconds": 41}))
    overlays.write("shared/kustomization.yaml", {"kind": "Component", "patches": [{"path": "input"}]})
    transformer = resource("PatchTransformer", "patch", "builtin", path="../../shared/input")
    overlays.write("shared/transformer.yaml", transformer).link("shared/link", "input")
    overlays.write(PROD, {"resources": ["../../base"], key: value}).land()
    [change] = overlays.replace("shared/input", "41", "42").check().changes
    assert (change.environment, change.file) == ("prod", "shared/input")


def test_an_edit_to_one_overlay_of_fifty_renders_that_one_alone(overlays, builds):
    for index in range(50):
        overlays.write(f"sites/{index}/kustomization.yaml", {"resources": ["../../base"], "namespace": "orders"})
    environments = {f"site-{index}": {"kustomize": f"sites/{index}"} for index in range(50)}
    overlays.policy(environments=environments, permit=PERMIT_ALL).land()
    result = overlays.append("sites/7/kustomization.yaml", "replicas: [{name: orders, count: 2}]\n").check()
    assert [each.environment for each in result.changes] == ["site-7"]
    assert [build.folder for build in builds] == ["sites/7", "sites/7"]


def test_one_environment_can_be_checked_alone(overlays, builds):
    overlays.replace("base/settings.env", "=8", "=16")
    assert overlays.check("--environment", "staging").kinds == []
    assert {build.folder for build in builds} == {"overlays/staging"}
    assert "did you mean `staging`" in overlays.check("--environment", "stagin").err


def test_a_build_and_files_form_one_environment(overlays):
    environments = {"prod": [{"kustomize": "overlays/prod"}, {"files": "extra/**"}]}
    extra = overlays.read("base/orders.yaml").replace("name: orders\nspec", "name: more\nspec")
    overlays.write("extra/more.yaml", extra.replace("name: more", "name: more\n  namespace: orders"))
    term = {"resource": "Deployment/*", "field": "spec.replicas"}
    pods = {"id": "pods", "why": "Room.", "ceiling": {"limit": 6, "sum": [term]}}
    overlays.policy(environments=environments, permit=PERMIT_ALL, invariants=[pods]).land()
    [finding] = overlays.replace("extra/more.yaml", "replicas: 1", "replicas: 3").check().errors
    assert (finding.environment, finding.detail["total"]) == ("prod", 7)


def test_an_invariant_that_finds_nothing_outside_the_environments_is_skipped(overlays):
    overlays.policy(permit=PERMIT_ALL).land().write("misc/a.yaml", resource("Service", "a"))
    assert overlays.check().findings == []
