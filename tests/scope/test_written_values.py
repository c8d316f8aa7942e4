"""`scope` names the line to edit for a rendered value, and finds the author as `check` does."""

import re

import pytest

from tests.support.repos import EXAMPLES, NOW


def values(repo, *args):
    return [each for rule in repo.run("scope", "--format", "json", *args).json["permits"] for each in rule["values"]]


@pytest.mark.needs("kustomize", "helm")
@pytest.mark.parametrize("example", ["kustomize", "helm", "flux", "argocd"])
def test_editing_the_line_that_scope_names_changes_the_rendered_value(repo, example):
    listed = values(repo.lay(EXAMPLES / example).land())
    assert all(each["file"] and each["line"] for each in listed)
    for each in [each for each in listed if str(each["value"]).isdigit()][::2]:
        lines, value = repo.read(each["file"]).split("\n"), int(each["value"])
        lines[each["line"] - 1] = re.sub(rf"\b{value}\b", str(value + 1), lines[each["line"] - 1])
        changes = repo.write(each["file"], "\n".join(lines).encode()).check().changes
        moved = [(one.resource, one.environment, one.field) for one in changes if str(one.new) == str(value + 1)]
        assert (each["resource"], each["environment"], each["field"]) in moved
        repo.git("checkout", ".")


@pytest.mark.needs("helm")
def test_if_two_files_hold_the_same_value_scope_names_the_one_that_wins(chart):
    chart.replace("values/prod.yaml", "replicas: 3", "replicas: 1").land()
    files = {each["environment"]: each["file"] for each in values(chart) if each["field"] == "spec.replicas"}
    assert files == {"staging": "charts/search/values.yaml", "prod": "values/prod.yaml"}


@pytest.mark.parametrize(
    ("args", "env", "held"),
    [
        ((), {}, False),
        (("--branch", "claude/fix"), {}, True),
        ((), {"CLAUDECODE": "1"}, True),
        (("--agent",), {}, True),
    ],
)
def test_scope_and_check_agree_on_who_is_restricted(shop, args, env, held):
    shop.policy(people="dana@example.com").land().git("config", "user.email", "dana@example.com")
    answers = [shop.run(name, "--now", NOW, "--format", "json", *args, env=env).json for name in ("scope", "check")]
    assert [(each["author"], each["held"]) for each in answers] == [("dana@example.com", held)] * 2
