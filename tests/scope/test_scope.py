import pytest

from tests.support.repos import EXAMPLES, NOW, PERMIT_ALL, guard

SCALE = {"id": "scale", "resource": "Deployment/api", "operation": "scale", "bound": {"min": 2, "max": 8}}


def scope(repo, *args, now=NOW):
    return repo.run("scope", "--now", now, "--format", "json", *args).json


def only_value(data):
    [rule] = data["permits"]
    [value] = rule["values"]
    return value


def rules(data):
    return [rule["rule"] for key in ("permits", "forbids", "invariants") for rule in data[key]]


def test_the_text_gives_the_value_and_its_room(shop):
    assert "DB_POOL_SIZE: 15 now, 5 to 40" in shop.run("scope").out


@pytest.mark.parametrize("subject", ["Deployment/worker", "deployment.apps/work*", "apps/worker.yaml"])
def test_a_subject_narrows_the_page(shop, subject):
    data = scope(shop, subject)
    assert rules(data) == ["pools", "patch-releases", "db-connections"]
    assert {value["resource"] for rule in data["permits"] for value in rule["values"]} == {"Deployment/worker"}
    assert data["windows"] == []


def test_a_path_may_be_a_folder_or_start_where_the_command_runs(shop):
    assert rules(scope(shop, "data/")) == ["keep-data", "db-connections"]
    result = guard(shop.path / "ops", "scope", "vacuum.yaml", "--format", "json")
    assert rules(result.json) == ["vacuum-time", "vacuum-clear-of-batch"]


@pytest.mark.parametrize(
    ("subject", "meant"),
    [("Deployment/apy", "Deployment/api"), ("api", "Deployment/api"), ("apps/ap.yaml", "apps/api.yaml")],
)
def test_an_unknown_subject_is_exit_2_and_suggests_the_nearest_name(shop, subject, meant):
    result = shop.run("scope", subject)
    assert result.status == 2
    assert f"did you mean `{meant}`" in result.err


def test_a_subject_that_may_be_created_need_not_exist(shop):
    shop.policy(permit=[{"id": "jobs", "resource": "Job/*", "operation": "create"}])
    assert rules(scope(shop, "Job/backfill")) == ["jobs"]


def test_a_rule_for_one_author_gives_a_range_only_to_that_author(shop):
    shop.policy(permit=[SCALE | {"author": "scaler[bot]"}])
    assert only_value(scope(shop, "--author", "scaler[bot]"))["room"] == [{"min": "2", "max": "8"}]
    assert scope(shop, "--author", "other")["permits"] == []
    assert only_value(scope(shop))["room"] is None
    assert "only for scaler[bot]" in shop.run("scope").out


def test_a_person_is_shown_the_list_only_as_an_agent(shop):
    shop.policy(people=["dana"])
    assert rules(scope(shop, "--author", "dana")) == ["db-connections", "vacuum-clear-of-batch"]
    assert rules(scope(shop, "--author", "dana", "--agent")) == rules(scope(shop))


def test_a_closed_window_leaves_no_range_and_says_when_it_opens(shop):
    shop.policy(permit=[SCALE | {"during": "nightly-batch"}])
    closed, opened = scope(shop), scope(shop, now="2026-12-26T01:00:00Z")
    assert closed["permits"][0]["during"] == {
        "windows": "nightly-batch",
        "open": False,
        "until": "2026-12-26T01:00:00Z",
    }
    assert (closed["permits"][0]["applies_now"], only_value(closed)["room"]) == (False, None)
    assert (opened["permits"][0]["during"]["until"], only_value(opened)["room"][0]["max"]) == (
        "2026-12-26T03:00:00Z",
        "8",
    )


def test_a_freeze_takes_the_room_away_while_it_lasts(shop):
    freeze = {"id": "freeze", "resource": "*/*", "during": "holidays", "why": "Away."}
    windows = {"holidays": {"start": "2026-12-24", "end": "2026-12-26"}}
    shop.policy(permit=[SCALE], forbid=[freeze], windows=windows, invariants=None)
    frozen, thawed = scope(shop), scope(shop, now="2026-12-27T00:00:00Z")
    assert (only_value(frozen)["forbidden_by"], only_value(frozen)["room"]) == ("freeze", None)
    assert frozen["windows"][0]["week"] == "#" * 24 + "." * 60
    assert (thawed["forbids"][0]["applies_now"], only_value(thawed)["forbidden_by"]) == (False, None)


def test_a_forbidden_variable_is_forbidden_in_the_config_map_that_sets_it(shop):
    shop.append("apps/api.yaml", "          envFrom: [{configMapRef: {name: tuning}}]\n")
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "tuning", "namespace": "shop"}}
    shop.write("apps/tuning.yaml", config | {"data": {"THREADS": "4", "RETRIES": "2"}}).policy(
        permit=[{"id": "tuning", "resource": "ConfigMap/tuning", "operation": "change", "field": "data"}],
        forbid=[{"id": "threads", "resource": "Deployment/api", "env": "THREADS", "why": "Licensed."}],
    )
    assert [value["forbidden_by"] for value in scope(shop)["permits"][0]["values"]] == ["threads", None]


def test_the_remaining_rate_agrees_with_check(shop):
    shop.policy(permit=[SCALE | {"rate": {"max": 2, "per": "24h"}, "revert": "24h"}]).land()
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").land("2026-12-25T08:00:00Z")
    assert only_value(scope(shop))["rate_left"] == 1
    shop.replace("apps/api.yaml", "replicas: 5", "replicas: 6").land("2026-12-25T09:00:00Z")
    value = only_value(scope(shop))
    assert (value["rate_left"], value["room"], value["revert_to"]) == (0, None, [5, 4])
    [finding] = shop.replace("apps/api.yaml", "replicas: 6", "replicas: 7").check().errors
    assert finding.detail["opens"] == value["rate_opens"]
    assert shop.replace("apps/api.yaml", "replicas: 7", "replicas: 4").check().kinds == []


def test_only_the_tag_of_an_image_in_values_is_listed(shop):
    shop.write("values.yaml", {"image": {"repository": "images.example.com/web", "tag": "1.4", "pullPolicy": "Always"}})
    shop.policy(permit=[{"id": "tags", "file": "values.yaml", "operation": "image", "field": "image"}])
    assert only_value(scope(shop))["field"] == "image.tag"


def test_an_invariant_is_shown_as_broken_or_unknown(shop):
    shop.replace("apps/api.yaml", '"15"', '"50"').delete("ops/vacuum.yaml")
    assert [each["state"] for each in scope(shop)["invariants"]] == ["broken", "unknown"]


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_secrets_are_not_shown(shop, format):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"pin": "73519"}}
    shop.write("db.yaml", secret).write("keys/db.env", "TOKEN=generated-secret\n")
    shop.write("keys/kustomization.yaml", {"secretGenerator": [{"name": "keys", "envs": ["db.env"]}]})
    shop.replace("apps/api.yaml", "value: info", "value: pg://app:hunter2@db")
    rule = {"id": "all", "file": "**", "operation": "change", "bound": {"step": 1}}
    fields = ["stringData", "TOKEN", "**.env[LOG_LEVEL]"]
    out = shop.policy(permit=[rule | {"field": fields}]).run("scope", "--format", format).out
    assert all(name in out for name in ("pin", "TOKEN", "LOG_LEVEL"))
    assert not any(text in out for text in ("7351", "generated-secret", "hunter2"))


def test_a_long_rule_is_cut_short_except_in_json(shop):
    for number in range(15):
        shop.write(f"apps/{number}.yaml", shop.read("apps/api.yaml").replace("name: api", f"name: api-{number}"))
    shop.policy(permit=[SCALE | {"resource": "Deployment/*"}, *PERMIT_ALL], invariants=None)
    assert "and 5 more" in shop.run("scope").out
    assert [len(rule["values"]) for rule in scope(shop)["permits"]] == [17, 0, 0]


@pytest.mark.needs("kustomize")
def test_the_scope_of_a_source_file_covers_the_resources_that_it_renders(repo):
    data = scope(repo.lay(EXAMPLES / "kustomize").land(), "overlays/prod/size.yaml")
    assert rules(data) == ["scale-prod", "patch-releases", "queue-consumers"]
