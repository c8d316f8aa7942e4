"""`lint` and `scope` on nested bounds, totals, promotions and expressions."""

import pytest

from tests.support.histories import deployment
from tests.support.memory import flow, resource, workload
from tests.support.needs import CEL_ENGINE
from tests.support.repos import NOW

LIMIT = "resource: Pooler/pg, field: spec.max_db_connections"


@pytest.fixture
def stack(repo):
    repo.write("web.yaml", workload("Deployment/web", 3, TIMEOUT="8000"))
    repo.write("pooler.yaml", resource("Pooler/pg", "max_db_connections: 40"))
    return repo.write("backup.yaml", resource("ScheduledBackup/pg", {"schedule": "0 7 * * *"})).policy(
        approvers=["dana"]
    )


def with_rule(stack, text):
    key = "permit" if "operation" in text else "invariants"
    return stack.policy(**{key: [{"id": "rule", "why": "It must."} | flow(text)]}).land()


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        (f"ceiling: {{limit: 99, sum: {{{LIMIT}}}}}", ["zero-is-unlimited"]),
        (f"ceiling: {{limit: 99, sum: {{{LIMIT}, unlimited: 0}}}}", []),
        (f"require: {{{LIMIT}, bound: {{max: 50}}}}", ["zero-is-unlimited"]),
        (f"{LIMIT}, operation: change, bound: {{max: 50}}", ["zero-is-unlimited"]),
        (f"{LIMIT}, operation: change, bound: {{min: 1, max: 50}}", []),
        (f"{LIMIT}, operation: change, bound: {{any_of: [{{min: 5, max: 1}}, {{min: 9}}]}}", ["empty-bound"]),
        (f"{LIMIT}, operation: change, bound: {{unit: ms, min: 500, max: 1s}}", []),
        (f"{LIMIT}, operation: change, bound: {{promoted_from: {{folder: staging}}}}", ["no-such-field"]),
        ("resource: Pooler/pg, operation: add, field: spec.users", []),
        ("resource: Pooler/pg, operation: remove", []),
        ("require: {resource: '*/*', field: '**.imag', optional: true, bound: {max: 1}}", ["no-such-field"]),
        ("schedule: {window: {resource: ScheduledBackup/*, duration: 5m}, every: 1d}", ["five-fields"]),
        ("cel: {resource: Pooler/*, with: {all: {resource: Pod/*}}, expression: size(all) == 0}", ["selects-nothing"]),
        ("cel: {resource: Deployment/*, expression: object.spec.replicas > 3}", ["invariant"]),
        ("floor: {limit: 41, sum: {" + LIMIT + "}}", ["invariant"]),
    ],
)
@pytest.mark.needs(CEL_ENGINE)
def test_lint_checks_nested_bounds_totals_promotions_and_expressions(stack, rule, names):
    findings = with_rule(stack, rule).run("lint", "--now", NOW, "--format", "json").findings
    assert [each.detail.get("lint", each.kind) for each in findings] == names


def test_scope_shows_a_range_for_each_option_of_any_of(stack):
    bound = "{unit: ms, any_of: [{one_of: [0]}, {min: 5s, max: 1min}]}"
    with_rule(stack, f"resource: Deployment/web, operation: change, env: TIMEOUT, bound: {bound}")
    [value] = stack.run("scope", "--format", "json").json["permits"][0]["values"]
    assert value["room"] == [{"min": "0", "max": "0"}, {"min": "5000", "max": "60000"}]


@pytest.mark.needs(CEL_ENGINE)
def test_scope_narrows_a_range_by_a_cel_invariant(stack):
    with_rule(stack, "resource: Deployment/web, operation: scale, bound: {min: 1, max: 9}")
    with_rule(stack.policy(), "id: pods, cel: {resource: Deployment/*, expression: object.spec.replicas >= 2}")
    [value] = stack.run("scope", "--format", "json").json["permits"][0]["values"]
    assert (value["room"], value["limited_by"]) == ([{"min": "2", "max": "9"}], ["pods"])


@pytest.mark.needs("kustomize")
def test_a_file_permit_for_a_rendered_file_is_reported_even_if_it_matches_another_file(repo):
    repo.write("apps/prod/api.yaml", deployment("api", replicas=2)).write(
        "apps/loose.yaml", deployment("web", replicas=2)
    )
    repo.write("apps/prod/kustomization.yaml", {"resources": ["api.yaml"]})
    rule = {"id": "scale", "file": "apps/**", "operation": "scale", "bound": {"max": 5}}
    repo.policy(environments={"prod": {"kustomize": "apps/prod"}}, permit=[rule]).land()
    messages = [finding.message for finding in repo.run("lint", "--format", "json").findings if finding.rule == "scale"]
    assert len(messages) == 1
    assert "it allows no edit to apps/prod/api.yaml" in messages[0]
    refusal = repo.write("apps/prod/api.yaml", deployment("api", replicas=3)).check(format="text")
    assert "scale selects by `file`, but this is judged as rendered" in refusal.out
