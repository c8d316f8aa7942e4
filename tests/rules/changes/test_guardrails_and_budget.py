import pytest

from tests.support.memory import resource, workload
from tests.support.repos import POLICY

WORKFLOW = ".github/workflows/guard.yml"


@pytest.mark.parametrize(
    "file",
    [
        WORKFLOW,
        ".github/actions/a/run.sh",
        "docs/CODEOWNERS",
        ".pre-commit-config.yaml",
        ".gitlab-ci.yml",
        "a/.gitattributes",
        ".gitmodules",
    ],
)
def test_a_guardrail_is_refused_whatever_is_permitted_or_ignored(open_shop, file):
    [finding] = open_shop.rules(ignore="**").write(file, "a: 1\n").check().findings
    assert (finding.kind, finding.severity, finding.file) == ("guardrail", "error", file)


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop: shop.write(WORKFLOW, "name: guard  # soon\n"),
        lambda shop: shop.move(WORKFLOW, "attic/guard.yml"),
        lambda shop: shop.delete(WORKFLOW),
    ],
)
def test_editing_a_comment_in_a_guardrail_or_moving_or_deleting_one_is_refused(shop, edit):
    assert edit(shop.write(WORKFLOW, "name: guard\n").land()).check().kinds == ["guardrail"]


def test_own_guardrails_replace_the_default_but_the_policy_stays_one(open_shop):
    open_shop.rules(guardrails="ci/**").write(WORKFLOW, "a: 1\n").write("ci/run", "true\n").policy["owner"] = "me"
    assert [(each.kind, each.file) for each in open_shop.check().errors] == [
        ("guardrail", POLICY),
        ("guardrail", "ci/run"),
    ]


def test_a_forbid_is_reported_before_a_guardrail_and_one_with_severity_warning_does_not_lift_it(shop):
    shop.write(WORKFLOW, "a: 1\n")
    assert shop.forbid("file: '**'").check().kinds == ["forbidden"]
    result = shop.forbid("file: '**', severity: warning").check()
    assert (result.kinds, len(result.warnings)) == (["guardrail"], 1)


def test_an_ignored_file_is_no_change_and_costs_no_budget(shop):
    result = shop.rules(ignore="**/*.md", budget={"changes": 1}).write("a.md", "a\n").write("b/c.md", "c\n").check()
    assert (result.changes, result.findings) == ([], [])


def test_a_file_that_the_change_makes_unreadable_gets_that_one_finding(shop):
    shop.invariant("require: {resource: Deployment/api, field: spec.replicas, bound: {min: 2}}").write(
        "new.yaml", {"a": 1}
    )
    shop.permit("file: new.yaml, operation: create").write(shop.file_of("Deployment/api"), "kind: [\n")
    assert shop.check().kinds == ["unreadable"]


@pytest.mark.parametrize(("name", "count"), [("changes", 5), ("resources", 4)])
def test_a_change_passes_at_the_budget_and_fails_above_it(open_shop, name, count):
    open_shop.scale("api", 5).env("api", LOG="debug").write("run.sh", "true\n")
    open_shop.write("two.yaml", resource("ConfigMap/a"), resource("ConfigMap/a", namespace="other"))
    assert open_shop.rules(budget={name: count}).check().kinds == []
    [finding] = open_shop.rules(budget={name: count - 1}).check().errors
    assert (finding.kind, finding.detail) == ("budget", {"of": name, "count": count, "allowed": count - 1})


@pytest.mark.parametrize("name", ["changes", "resources"])
def test_one_edit_counts_once_in_two_environments_and_two_edits_count_twice(open_shop, name):
    open_shop.rules(budget={name: 1}, environments={each: {"files": ["shop/**", f"{each}/**"]} for each in "ab"})
    result = open_shop.scale("api", 5).check()
    assert (len(result.changes), result.kinds) == (2, [])
    open_shop.land().write("a/x.yaml", workload("Deployment/x")).write("b/x.yaml", workload("Deployment/x"))
    assert open_shop.check().kinds == ["budget"]
