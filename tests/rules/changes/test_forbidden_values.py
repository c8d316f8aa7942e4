"""Forbids with `value`, and forbids with no selector."""

import pytest

from tests.support.histories import deployment, resource
from tests.support.repos import PERMIT_ALL

LATEST = {"field": "**.image", "value": ["latest", "*:latest"]}
HOST = {"field": ["**.privileged", "**.hostPath"], "value": "!false"}


def guarded(repo, **keys):
    repo.write("chart/Chart.yaml", {"name": "chart"})
    repo.write("api.yaml", deployment("api")).write("old.yaml", deployment("old", "latest"))
    return repo.policy(permit=PERMIT_ALL, forbid=[{"id": "no", "why": "It hurts.", **keys}]).land()


def stopped(repo):
    return [error.file for error in repo.check().errors if error.kind == "forbidden"]


@pytest.mark.parametrize(
    ("file", "body", "is_stopped"),
    [
        ("api.yaml", deployment("api", "latest"), True),
        ("api.yaml", deployment("api", "2.0.0"), False),
        ("new.yaml", deployment("new", "latest"), True),
        ("new.yaml", deployment("new"), False),
        ("old.yaml", deployment("old", "latest", replicas=5), False),
        ("old.yaml", deployment("old"), False),
        ("values.yaml", {"image": {"tag": "latest"}}, True),
        ("map.yaml", resource("ConfigMap", "map", data={"values.yaml": "image: {tag: latest}"}), True),
        ("kustomization.yaml", {"patches": [{"patch": "- {op: add, path: /a/image, value: 'a:latest'}"}]}, True),
        ("kustomization.yaml", {"patches": [{"patch": "# The latest image\n- {op: remove, path: /a}"}]}, False),
        ("chart/templates/pod.yaml", "image: {{ .Values.name }}:latest\ntag: latest\n", True),
        ("build.sh", "pull image a:latest\n", False),
    ],
)
def test_a_forbid_with_value_stops_only_a_new_value_wherever_it_is_written(repo, file, body, is_stopped):
    assert stopped(guarded(repo, **LATEST).write(file, body)) == [file] * is_stopped


def test_a_resource_with_a_forbidden_value_may_be_deleted_but_not_moved_into_the_selection(repo):
    guarded(repo, file="prod/**", **LATEST).write("prod/gone.yaml", deployment("gone", "latest")).land()
    assert stopped(repo.delete("prod/gone.yaml")) == []
    assert stopped(repo.delete("old.yaml").write("prod/old.yaml", deployment("old", "latest"))) == ["prod/old.yaml"]


def test_an_item_that_only_shifts_in_its_list_is_not_new(repo):
    guarded(repo, **HOST).write("values.yaml", {"mounts": [{"hostPath": "/data"}]}).land()
    assert stopped(repo.write("values.yaml", {"mounts": [{"emptyDir": "yes"}, {"hostPath": "/data"}]})) == []
    assert stopped(repo.write("values.yaml", {"mounts": [{"hostPath": "/"}]})) == ["values.yaml"]


@pytest.mark.parametrize(("value", "is_stopped"), [(True, True), ("true", True), (False, False), (None, False)])
def test_a_leading_exclamation_mark_leaves_a_value_out(repo, value, is_stopped):
    assert bool(stopped(guarded(repo, **HOST).write("values.yaml", {"privileged": value}))) == is_stopped


def test_a_custom_resource_definition_that_describes_a_forbidden_field_is_not_stopped(repo):
    schema = {"properties": {"privileged": {"type": "boolean"}}}
    definition = resource("CustomResourceDefinition", "a.example.com", "apiextensions.k8s.io/v1", spec=schema)
    assert stopped(guarded(repo, **HOST).write("crd.yaml", definition)) == []


def test_an_edit_to_the_key_that_picks_an_item_brings_its_value_under_the_rule(repo):
    guarded(repo, field="rules[verb=write].on", value="secrets").write(
        "a.yaml", {"rules": [{"verb": "read", "on": "secrets"}]}
    )
    assert stopped(repo.land().write("a.yaml", {"rules": [{"verb": "write", "on": "secrets"}]})) == ["a.yaml"]


def test_operation_change_limits_a_forbid_with_value_to_edits(repo):
    guarded(repo, operation="change", **LATEST).write("new.yaml", deployment("new", "latest"))
    assert stopped(repo.write("api.yaml", deployment("api", "latest"))) == ["api.yaml"]


def test_the_finding_names_the_field_and_its_line_and_scope_shows_the_rule(repo):
    [error] = guarded(repo, **LATEST).write("new.yaml", deployment("new", "latest")).check().errors
    assert error.message.endswith("is forbidden: image may not have a value like latest or *:latest")
    assert ":latest" in repo.read("new.yaml").splitlines()[error.line - 1]
    assert "**.image that sets a value like latest or *:latest" in repo.run("scope").out


@pytest.mark.needs("kustomize")
def test_a_value_that_cannot_be_known_is_stopped_where_its_variable_is_new(repo):
    source = {"kind": "GitRepository", "name": "flux-system"}
    spec = {
        "path": "./apps",
        "sourceRef": source,
        "postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]},
    }
    repo.write("cluster/apps.yaml", resource("Kustomization", "apps", "kustomize.toolkit.fluxcd.io/v1", spec=spec))
    repo.write("apps/a.yaml", deployment("${NAME}-a") | {"metadata": {"name": "a"}})
    guarded(repo, **LATEST).policy(environments={"prod": {"flux": "cluster"}}).land()
    assert stopped(repo.replace("apps/a.yaml", "1.0.0", "1.0.1")) == []
    assert stopped(repo.replace("apps/a.yaml", "1.0.1", "${TAG}")) == ["apps/a.yaml"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"resource": "*/*", "value": "a"}, "`value` says what a `field` may not be set to"),
        ({"field": "a", "value": "a", "operation": "remove"}, "`remove` sets no value"),
        ({"operation": "delete"}, "this selects nothing"),
    ],
)
def test_a_rule_that_could_never_apply_is_refused(repo, keys, words):
    result = repo.policy(forbid=[{"id": "no", "why": "It hurts.", **keys}]).run("lint")
    assert result.status == 2
    assert words in result.err


@pytest.mark.parametrize(
    ("glob", "old", "new", "is_stopped"),
    [("null", True, None, True), ("null", None, "null", True), ("null", None, True, False), ("*", True, None, False)],
)
def test_a_null_is_stopped_only_if_the_forbid_lists_null(repo, glob, old, new, is_stopped):
    guarded(repo, field="enabled", value=glob).write("values.yaml", {"enabled": old}).land()
    assert stopped(repo.write("values.yaml", {"enabled": new})) == ["values.yaml"] * is_stopped


def test_an_edit_to_the_policy_that_names_the_field_is_a_guardrail_error_which_an_approver_can_waive(repo):
    guarded(repo, **HOST).policy(approvers=["dana"]).land().policy(owner="@example/platform")
    assert repo.check().kinds == ["guardrail"]
    assert repo.check("--approved-by", "dana").kinds == []
