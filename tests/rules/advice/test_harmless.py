"""An author must be able to follow the advice exactly without doing harm."""

import pytest

from gitops_guard.model.documents import Doc, Place
from gitops_guard.rules.advice.movables import ordered_pair
from tests.support.memory import GONE, autoscaler, key_of, resource, workload

POOLS = "resource: Deployment/*, operation: change, env: POOL"
SCALE = "resource: [Deployment/*, HorizontalPodAutoscaler/*], operation: scale"
WAIT = "leave this edit for now; first undo"
MEMORY = "**.containers[api].resources.limits.memory"


def ceiling(limit, what="env: POOL", more=""):
    return f"ceiling: {{limit: {limit}, sum: {{resource: Deployment/*, {what}, times: pods}}, {more}}}"


def repaired(result):
    return {
        edit["field"].rpartition("env[")[2].partition("]")[0]: edit["value"] for edit in result.json["repair"]["edits"]
    }


def test_a_finding_points_at_the_edit_that_the_repair_alters(open_shop):
    """The first term that grew is not the one that the repair alters."""
    open_shop.invariant(ceiling(200)).add(workload("Deployment/a-first", 1, POOL="1")).land()
    open_shop.add(workload("Deployment/a-first", 1, POOL="2")).env("worker", POOL="500")
    [error] = (result := open_shop.check()).errors
    [edit] = result.json["repair"]["edits"]
    assert (error.resource, error.file, error.line) == ("Deployment/worker", edit["file"], edit["line"])


@pytest.mark.parametrize("rule", ["bound", "floor"])
def test_a_refused_scale_to_zero_gets_the_action_ask_and_no_repair(shop, rule):
    if rule == "bound":
        shop.permit(f"{SCALE}, bound: {{min: 2}}")
    else:
        shop.permit_all().invariant("floor: {limit: 50, sum: {resource: Deployment/*, env: POOL, times: pods}}")
    [error] = (result := shop.scale("api", 0).check()).errors
    assert (error.action, repaired(result)) == ("ask", {})
    assert error.remedy.endswith("ask @example/platform to stop it")
    assert repaired(shop.scale("api", 1).check()) == {"spec.replicas": 2}


def test_a_swap_is_undone_whole_if_its_new_workload_may_not_grow_enough(shop):
    shop.permit(
        "resource: Deployment/api, operation: scale", "resource: Deployment/worker, operation: scale, bound: {max: 3}"
    )
    shop.invariant(ceiling(500))
    [error] = (result := shop.scale("api", 0).scale("worker", 9).check()).errors
    assert (error.action, repaired(result)) == ("undo", {})
    assert "together with the edit to spec.replicas (shop/deployment-api.yaml:" in error.remedy


def test_a_minimum_stays_below_its_maximum_in_variables_too(shop):
    shop.env("api", POOL_MIN="5", POOL_MAX="10").land().permit("resource: Deployment/*, operation: change, env: POOL_*")
    shop.invariant(ceiling(80, "env: POOL_MAX"))
    assert repaired(shop.env("api", POOL_MIN="30", POOL_MAX="100").check()) == {"POOL_MIN": "20", "POOL_MAX": "20"}


def test_a_request_is_not_repaired_past_its_limit(shop):
    requests = MEMORY.replace("limits", "requests")
    shop.set("Deployment/api", requests, "256Mi").land()
    shop.permit("resource: Deployment/*, operation: change, field: '**.memory', bound: {max: 1Gi}")
    [error] = (result := shop.set("Deployment/api", requests, "4Gi").check()).errors
    assert [edit["value"] for edit in result.json["repair"]["edits"]] == ["512Mi"]
    assert "up to 1Gi passes if you raise resources.limits.memory (shop/deployment-api.yaml:" in error.remedy


@pytest.mark.parametrize(
    ("key", "pair"),
    [
        ("maxReplicas", ("minReplicas", "maxReplicas")),
        ("poolMin", ("poolMin", "poolMax")),
        ("maximum_size", ("minimum_size", "maximum_size")),
        ("DB_MIN", ("DB_MIN", "DB_MAX")),
        ("admin", None),
        ("minutes", None),
        ("MINIO_PORT", None),
    ],
)
def test_min_and_max_pair_up_only_as_whole_words_of_a_name(key, pair):
    assert ordered_pair(Place(Doc({}), (key,))) == (pair and tuple((name,) for name in pair))


def test_a_new_autoscaler_is_not_repaired_to_fewer_pods_than_there_were(shop):
    shop.permit(f"{SCALE}, bound: {{max: 3}}", "resource: HorizontalPodAutoscaler/*, operation: create")
    [error] = (result := shop.add(autoscaler("Deployment/api", 40)).check()).errors
    assert (error.action, repaired(result)) == ("undo", {})


def test_undoing_a_rename_also_undoes_the_reference_to_the_new_name(shop):
    config = resource("ConfigMap/old", data={"POOL": "15"})
    shop.add(config, workload("Deployment/web", POOL=key_of("ConfigMap/old", "POOL"))).land()
    shop.permit("resource: ConfigMap/*, operation: delete", "resource: Deployment/*, operation: change")
    shop.delete("ConfigMap/old").add(resource("ConfigMap/new", data={"POOL": "15"}))
    [error] = shop.add(workload("Deployment/web", POOL=key_of("ConfigMap/new", "POOL"))).check().errors
    assert error.remedy.startswith(
        "undo it together with the deletion of ConfigMap/old (shop/configmap-old.yaml) and the edit"
    )


def test_an_unrelated_deletion_is_not_undone_with_a_refused_creation(shop):
    shop.add(resource("ConfigMap/old", data={"a": "1"})).land().permit("resource: ConfigMap/*, operation: delete")
    [error] = shop.delete("ConfigMap/old").add(resource("ConfigMap/new", data={"b": "2"})).check().errors
    assert error.remedy.startswith("undo it, or ask")


def test_two_steps_are_not_advised_if_the_change_exceeds_even_its_own_new_limit(open_shop):
    open_shop.invariant(ceiling("{resource: Cluster/pg, field: spec.connections}"))
    open_shop.set("Cluster/pg", "spec.connections", "300")
    assert open_shop.env("api", POOL="70").check().errors[0].remedy.startswith("it passes in two steps: first merge")
    assert "two steps" not in open_shop.env("api", POOL="71").check().errors[0].remedy


@pytest.mark.parametrize(
    ("limit", "field", "value", "said"),
    [
        ("64Gi", "memory", "17001Mi", "66.42Gi; 57.6Gi is"),
        ("60G", "memory", "16Gi", "68.72G; 54G is"),
        ("4", "cpu", "1333m", "5.332; 3.6 is"),
        ("4000m", "cpu", "2", "8000m; 3600m is"),
        ("40Gi", "memory", "9663677Ki", "36.87Gi; 36Gi is"),
        ("40Gi", "memory", "9437185Ki", "36.01Gi; 36Gi is"),
    ],
)
def test_amounts_are_in_the_limits_unit_and_never_round_onto_it(open_shop, limit, field, value, said):
    open_shop.invariant(ceiling(limit, f"field: '**.limits.{field}'", "headroom: 10%"))
    [error] = open_shop.set("Deployment/api", MEMORY.replace("memory", field), value).check().errors
    assert f"could add up to {said}" in error.message


def test_replicas_that_an_autoscaler_takes_back_are_not_repaired(shop):
    shop.add(autoscaler("Deployment/api", 6)).land().permit(f"{SCALE}, bound: {{max: 8}}", POOLS).invariant(
        ceiling(200)
    )
    [error] = (result := shop.scale("api", 12).env("api", POOL="6").check()).errors
    assert (error.action, repaired(result)) == ("undo", {})
    assert error.remedy.startswith("HorizontalPodAutoscaler/api decides the number of pods; edit its minReplicas")
    assert "together with the edit to POOL" in error.remedy


def test_a_limit_waits_for_its_request_to_be_undone_or_permitted(shop):
    requests = MEMORY.replace("limits", "requests")
    shop.set("Deployment/api", requests, "256Mi").land()
    shop.permit("resource: Deployment/*, operation: change, field: '**.limits.memory', bound: {max: 2Gi}")
    result = shop.set("Deployment/api", requests, "4Gi").set("Deployment/api", MEMORY, "8Gi").check()
    assert repaired(result) == {}
    assert [error.remedy.startswith(WAIT) for error in result.errors if error.kind == "out-of-bounds"] == [True]


def test_no_repair_counts_on_an_undo_that_a_permit_could_replace(shop):
    """If the 2 pods were permitted later, a pool that is sized for 4 pods would leave less than either side has."""
    shop.permit(POOLS).invariant(ceiling(100))
    result = shop.scale("api", 2).env("api", POOL="50").check()
    assert repaired(result) == {}
    assert [error.remedy.startswith(WAIT) for error in result.errors if error.kind == "invariant"] == [True]
    assert repaired(shop.scale("api", 4).check()) == {"POOL": "20"}


def test_a_permit_to_stop_lets_the_workload_start_again(shop):
    [error] = shop.scale("api", 0).check().errors
    assert error.detail["row"].endswith("operation: scale, bound: {one_of: [0, 4]}}")


def test_a_permit_for_an_autoscalers_maximum_names_that_field(shop):
    [error] = shop.add(autoscaler("Deployment/api", 6)).land().add(autoscaler("Deployment/api", 9)).check().errors
    assert error.detail["row"].endswith("operation: change, field: spec.maxReplicas, bound: {min: 6, max: 9}}")


def test_a_finding_says_when_a_permit_would_not_be_enough(shop):
    shop.invariant(ceiling(200))
    notes = [finding.notes for finding in shop.scale("api", 40).report().errors if finding.kind == "unlisted"]
    assert notes == [("a permit is not enough, since this also breaks i1",)]
    assert [finding.notes for finding in shop.scale("api", 5).report().errors] == [()]


def test_a_total_blames_the_autoscaler_that_decides_the_pods(shop):
    shop.add(autoscaler("Deployment/api", 6)).land().invariant(ceiling(200))
    errors = shop.scale("api", 12).add(autoscaler("Deployment/api", 24)).check().errors
    assert [error.field for error in errors if error.kind == "invariant"] == ["spec.maxReplicas"]


def test_pinned_replicas_are_undone_with_the_deletion_of_the_autoscaler_that_they_replace(shop):
    shop.add(autoscaler("Deployment/api", 6)).set("Deployment/api", "spec.replicas", GONE).land().permit(SCALE)
    [error] = shop.delete("HorizontalPodAutoscaler/api").scale("api", 8).check().errors
    assert error.remedy.startswith("undo it together with the edit to spec.replicas (")


def test_a_repair_says_why_it_moves_a_permitted_value(shop):
    shop.permit(f"{SCALE}, bound: {{max: 8}}", POOLS).invariant(ceiling(200))
    [error] = (result := shop.scale("api", 20).env("api", POOL="4").check()).errors
    assert repaired(result) == {"spec.replicas": 8, "POOL": "8"}
    assert "with the rest of the repair, which keeps the capacity that there was" in error.remedy
