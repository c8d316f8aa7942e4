"""`gitops-guard test`."""

import pytest
import yaml
from jsonschema import Draft202012Validator

from gitops_guard.policy.schema_files import load_schema
from tests.support.repos import EXAMPLES, NOW, POLICY

TESTS = ".gitops-guard.test.yaml"
API = {"resource": "Deployment/api"}
SCALE = {"id": "scale", **API, "operation": "scale"}
CONFIG = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: app}
    data:
      app.yaml: |
        db:
          pool: 5
      app.properties: |
        threads = 4
        retries = 2
      mode: on-call
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: app
      annotations: {a: &tier gold, b: *tier}
"""


def to_replicas(number):
    return API | {"field": "spec.replicas", "to": number}


def run(repo, *cases, **top):
    tests = [{"name": f"case {index}", **case} for index, case in enumerate(cases)]
    return repo.write(TESTS, {"version": 1, "now": NOW, **top, "tests": tests}).run("test", "--format", "json")


def problems(repo, *cases, **top):
    result = run(repo, *cases, **top)
    found = [each["problem"] for each in result.json["tests"]]
    assert result.status == any(found)
    return found


@pytest.mark.parametrize(
    ("edit", "messages"),
    [
        (API | {"env": "LOG_LEVEL", "to": "debug"}, ["changing LOG_LEVEL"]),
        (API | {"env": "LOG_LEVEL", "remove": True}, ["removing LOG_LEVEL"]),
        (API | {"env": "NEW", "to": 5}, ["adding NEW"]),
        (API | {"field": "**.containers[*].securityContext.privileged", "to": True}, ["adding securityContext.priv"]),
        (API | {"field": "spec.template.spec.volumes[host].hostPath.path", "to": "/"}, ["volumes[host].hostPath.path"]),
        (API | {"field": 'metadata.labels["a.io/b"]', "to": "on"}, ['adding metadata.labels["a.io/b"]']),
        (API | {"field": "**.limits", "to": {"cpu": 1, "memory": "512Mi"}}, ["changing resources.limits.cpu"]),
        (API | {"field": "spec.replicas", "to": None}, ["changing spec.replicas"]),
        ({"resource": "Pod/b", "field": "spec.nodeName", "to": "n"}, ["adding spec.nodeName to Pod/b"]),
        ({"resource": "Pod/a", "delete": True}, ["deleting Pod/a"]),
        (API | {"field": "**.limits.cpu", "remove": True}, ["removing resources.limits.cpu"]),
        ({"resource": "Deployment/*", "field": "spec.replicas", "to": 3}, ["Deployment/api", "Deployment/worker"]),
        ({"resource": "CronJob/*", "field": "**.args[3]", "to": "--full"}, ["adding args[3]"]),
        ({"resource": "ConfigMap/app", "field": 'data["app.yaml"].db.pool', "to": 6}, ["db.pool"]),
        ({"resource": "ConfigMap/app", "field": 'data["app.yaml"].db.host', "to": "pg"}, ["db.host"]),
        ({"resource": "ConfigMap/app", "field": 'data["app.properties"].threads', "to": 8}, ["threads"]),
        ({"resource": "ConfigMap/app", "field": 'data["app.properties"].retries', "remove": True}, ["removing"]),
        (
            {"resource": "Service/app", "field": "metadata.annotations.a", "to": "tin"},
            ["annotations.a", "annotations.b"],
        ),
        ({"resource": "Service/app", "delete": True}, ["deleting Service/app"]),
        ({"file": "config.yaml", "delete": True}, ["ConfigMap/app", "Pod/a", "Pod/b", "deleting Service/app"]),
        ({"resource": "ConfigMap/app", "move": "apps/api.yaml"}, ["moving ConfigMap/app"]),
        ({"file": "run.sh", "move": "bin/run.sh"}, ["from run.sh to bin/run.sh"]),
        ({"file": "run.sh", "replace": "true", "to": "false"}, ["editing run.sh"]),
        ({"file": "new.sh", "create": "false\n"}, ["creating new.sh"]),
        (
            {"file": "apps/api.yaml", "create": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "x"}}},
            ["Pod/x"],
        ),
        ({"file": "size.json", "field": "pool.most", "to": 3}, ["adding pool.most"]),
        ({"file": "size.toml", "field": "pool.name", "to": "big"}, ["changing pool.name"]),
    ],
)
def test_an_edit_makes_just_the_changes_that_it_names(shop, edit, messages):
    shop.write("config.yaml", CONFIG).write("run.sh", "true\n").policy(permit=None, invariants=None)
    shop.write("size.json", '{"pool": {"least": 1, "on": null}}').write("size.toml", '[pool]\nname = "small"\n')
    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}} for name in "ab"]
    shop.append("config.yaml", "---\n# empty\n---\n" + yaml.safe_dump({"kind": "List", "items": pods}))
    shop.replace("apps/api.yaml", "3.2.0", '3.2.0 # {"$imagepolicy": "shop:api"}').land()
    [result] = run(shop, {"edit": edit, "expect": "fail", "kind": "unlisted"}).json["tests"]
    assert result["problem"] is None
    found = sorted(each["message"] for each in result["findings"] if each["kind"] != "fragile")
    assert len(found) == len(messages), found
    assert all(part in message for part, message in zip(messages, found, strict=True)), found
    assert shop.git("status", "--porcelain") == f"M {TESTS}"


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ({"edit": to_replicas(9), "expect": "pass"}, "it should pass, but it fails"),
        ({"edit": to_replicas(8), "expect": "fail"}, "it should fail, but it passes"),
        ({"edit": to_replicas(8), "expect": "pass", "rule": "pools"}, "it passes, but not by pools"),
        ({"edit": to_replicas(9), "expect": "fail", "kind": "rate"}, "no `rate` finding"),
        ({"edit": API | {"env": "DB_POOL_SIZE", "to": 41}, "expect": "fail", "rule": "pools"}, "not by pools"),
        ({"edit": to_replicas(4), "expect": "pass"}, "changes nothing"),
        ({"edit": API | {"env": "DB_POOL_SIZE", "to": 15}, "expect": "pass"}, "changes nothing"),
        ({"edit": API | {"field": "**.memory", "to": "0.5Gi"}, "expect": "pass"}, "sees no change"),
        ({"edit": {"resource": "Deployment/apy", "delete": True}, "expect": "fail"}, "`Deployment/api`?"),
        ({"edit": API | {"field": "**.memry", "to": "1Gi"}, "expect": "fail"}, "`**.memory`?"),
        ({"edit": API | {"env": "LOGLEVEL", "remove": True}, "expect": "fail"}, "`LOG_LEVEL`?"),
        ({"edit": API | {"replace": "api", "to": "web"}, "expect": "fail"}, "exactly once"),
        ({"edit": API | {"replace": "replicas: 4", "to": "replicas: ["}, "expect": "fail"}, "cannot be read"),
    ],
)
def test_a_case_fails_and_says_why(shop, case, problem):
    [found] = problems(shop, case)
    assert problem in found


def test_a_case_can_set_the_time_the_author_and_approvals(shop):
    shop.policy(people=["dana"], permit=[SCALE | {"during": "nightly-batch", "approvers": "sam"}])
    night, edit = {"now": "2026-12-26T02:30:00+01:00"}, {"edit": to_replicas(5)}
    assert not any(
        problems(
            shop,
            edit | {"expect": "fail", "kind": "outside-window"},
            edit | night | {"expect": "fail", "kind": "needs-approval"},
            edit | night | {"approved_by": "sam", "expect": "pass", "rule": "scale"},
            edit | night | {"author": "sam", "approved_by": "sam", "expect": "fail"},
            edit | {"author": "dana", "expect": "pass"},
            edit | {"author": "dana", "agent": True, "expect": "fail"},
            edit | {"author": "dana", "branch": "copilot/fix", "expect": "fail"},
        )
    )


def test_rate_and_revert_use_the_earlier_edits_of_a_case_and_not_the_git_history(shop):
    shop.policy(permit=[SCALE | {"bound": {"direction": "up"}, "rate": {"max": 1, "per": "6h"}, "revert": "2h"}])
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 3").land(NOW)

    def after(ago, replicas, **expected):
        return {"earlier": {"ago": ago, "edit": to_replicas(5)}, "edit": to_replicas(replicas), **expected}

    assert not any(
        problems(
            shop,
            {"edit": to_replicas(5), "expect": "pass"},
            after("1h", 6, expect="fail", kind="rate"),
            after("7h", 6, expect="pass"),
            after("1h", 3, expect="pass"),
            after("3h", 3, expect="fail", kind="out-of-bounds"),
        )
    )


def test_rules_that_no_test_reaches_are_listed_and_fail_nothing(shop):
    result = run(shop, {"edit": API | {"env": "DB_POOL_SIZE", "to": 41}, "expect": "fail"})
    assert result.status == 0
    unreached = ["scale-api", "api-memory", "patch-releases", "vacuum-time", "keep-data", "vacuum-clear-of-batch"]
    assert result.json["unreached"] == unreached


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("edit: {resource: Deployment/api, feild: spec.replicas, to: 5}", "did you mean `field`"),
        ("edit: {resource: Deployment/api, to: 5}", "`field` or `env`"),
        ("edit: {resource: Deployment/api, field: spec}", "exactly one action"),
        ("edit: {resource: Deployment/api, field: spec, delete: true}", "takes no `field`"),
        ("edit: {resource: Deployment/api, field: spec.replicas, to: .nan}", "no manifest can hold"),
        ("edit: {field: spec.replicas, to: 5}", "selects nothing"),
        ("edit: {file: ../out.yaml, create: text}", "not a path in the repository"),
        ("rule: scale-apy\n    edit: {resource: Cluster/pg, delete: true}", "did you mean `scale-api`"),
        ("now: tomorrow\n    edit: {resource: Cluster/pg, delete: true}", "not a date or time"),
    ],
)
def test_a_bad_file_is_exit_2_with_its_line_and_cure(shop, line, says):
    result = shop.write(TESTS, f"version: 1\ntests:\n  - name: x\n    {line}\n    expect: pass\n").run("test")
    assert result.status == 2
    assert f"{TESTS}:4:" in result.err
    assert says in result.err


def test_the_test_file_follows_the_policy_name_unless_files_are_given(shop):
    count = len(shop.run("test", "--format", "json").json["tests"])
    assert len(shop.run("test", TESTS, TESTS, "--format", "json").json["tests"]) == 2 * count
    shop.move(POLICY, "team.yaml").move(TESTS, "team.test.yaml")
    assert shop.run("test", "--policy", "team.yaml").status == 0
    result = shop.delete("team.test.yaml").run("test", "--policy", "team.yaml")
    assert result.status == 2
    assert "team.test.yaml does not exist" in result.err


def test_the_schema_is_valid_and_the_examples_meet_it():
    schema = load_schema("test")
    Draft202012Validator.check_schema(schema)
    files = list(EXAMPLES.glob(f"*/{TESTS}"))
    assert len(files) == len(list(EXAMPLES.glob(f"*/{POLICY}")))
    for file in files:
        tests = yaml.safe_load(file.read_text(encoding="utf-8").replace(NOW, f'"{NOW}"'))
        Draft202012Validator(schema).validate(tests)


@pytest.mark.needs("kustomize")
def test_an_edit_fails_if_its_resource_is_written_twice_or_only_rendered(repo):
    repo.lay(EXAMPLES / "kustomize").land()
    twice, rendered = problems(
        repo,
        {"edit": {"resource": "Deployment/orders", "field": "spec.replicas", "to": 5}, "expect": "pass"},
        {"edit": {"resource": "ConfigMap/orders-settings", "delete": True}, "expect": "fail"},
    )
    assert "base/orders.yaml, overlays/prod/size.yaml" in twice
    assert "only rendered" in rendered
