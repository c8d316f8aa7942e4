import json
import subprocess
import sys

import pytest

from gitops_guard.errors import GuardError, PolicyError
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS
from tests.support.memory import resource, workload
from tests.support.needs import CEL_ENGINE
from tests.support.repos import EXAMPLES

pytestmark = pytest.mark.needs(CEL_ENGINE)

BUDGETS = {"with": {"budgets": {"resource": "PodDisruptionBudget/*"}}}
DRAIN = "budgets.all(b, b.metadata.name != object.metadata.name || object.spec.replicas > b.spec.minAvailable)"


def cel(shop, expression, **more):
    return shop.invariant("cel: " + json.dumps({"resource": "Deployment/*", "expression": expression} | more))


def severities(shop):
    return [(each.kind, each.severity) for each in shop.check().findings if each.rule == "i1"]


def test_a_false_expression_is_an_error_at_the_value_and_help_offers_what_passes(open_shop):
    cel(open_shop, "object.spec.replicas in [2, 3, 4, 5]", message="it needs two to five")
    assert open_shop.scale("api", 5).check().findings == []
    [error] = open_shop.scale("api", 6).check().errors
    assert (error.kind, error.message, error.field) == (
        "invariant",
        "Deployment/api: it needs two to five",
        "spec.replicas",
    )
    assert error.remedy == "spec.replicas from 2 to 5 passes"


def test_help_offers_no_range_with_holes(open_shop):
    [error] = cel(open_shop, "object.spec.replicas % 2 == 0").scale("api", 5).check().errors
    assert error.remedy == "spec.replicas at 4 passes"


def test_help_for_another_rule_keeps_to_an_expression_that_names_no_key(shop):
    shop.permit("resource: Deployment/api, operation: change, field: '**.limits.memory', bound: {max: 2Gi}")
    limits = "object.spec.template.spec.containers[0].resources.limits"
    cel(shop, f"{limits}.all(k, !quantity({limits}[k]).isGreaterThan(quantity('1Gi')))")
    [error] = [
        each for each in shop.set("Deployment/api", "**.limits.memory", "3Gi").check().errors if each.rule == "p1"
    ]
    assert error.remedy.startswith("resources.limits.memory up to 1Gi passes")


def test_only_what_the_change_creates_or_alters_is_judged(open_shop):
    cel(open_shop, "object.spec.replicas > 2")
    assert severities(open_shop.scale("api", 5).move("Deployment/worker", "elsewhere.yaml")) == []
    assert severities(open_shop.add(workload("Deployment/mail"))) == [("invariant", "error")]
    assert severities(open_shop.delete("Deployment/mail").delete("Deployment/api").delete("Deployment/worker")) == []


def test_an_existing_fault_is_a_warning_until_a_key_that_the_expression_names_changes(open_shop):
    cel(open_shop, "object.spec.replicas > 3")
    assert severities(open_shop.env("worker", POOL="9")) == [("invariant", "warning")]
    assert severities(open_shop.scale("worker", 3)) == [("invariant", "error")]


def test_a_resource_cannot_label_itself_in_with_an_old_fault_or_out_with_a_new_one(open_shop):
    cel(open_shop, "object.spec.replicas > 3", labels={"tier": "web"})
    assert severities(open_shop.set("Deployment/worker", "metadata.labels.tier", "web")) == [("invariant", "error")]
    open_shop.land().set("Deployment/api", "metadata.labels.tier", "other").scale("api", 1)
    assert ("invariant", "error") in severities(open_shop)


def test_embedded_configuration_is_text_under_its_key(open_shop):
    open_shop.add(resource("ConfigMap/app", data={"app.yaml": "debug: true\npool: 1\n"})).land()
    cel(open_shop, "!object.data['app.yaml'].contains('debug')", resource="ConfigMap/*")
    open_shop.set("ConfigMap/app", 'data["app.yaml"]', "debug: true\npool: 2\n")
    assert severities(open_shop) == [("invariant", "error")]


def test_a_change_to_a_with_list_has_every_selected_resource_judged(open_shop):
    cel(open_shop, DRAIN, **BUDGETS).add(resource("PodDisruptionBudget/worker", "minAvailable: 1"))
    assert open_shop.check().findings == []
    [error] = open_shop.land().set("PodDisruptionBudget/worker", "spec.minAvailable", 2).check().errors
    assert (error.resource, error.detail["object"]) == ("PodDisruptionBudget/worker", "Deployment/worker")
    assert error.remedy == "spec.minAvailable up to 1 passes"
    assert severities(open_shop.land().set("PodDisruptionBudget/worker", "metadata.labels.a", "b")) == [
        ("invariant", "warning")
    ]


def test_deleting_a_resource_from_a_with_list_is_judged(open_shop):
    open_shop.add(*(resource(f"PodDisruptionBudget/{name}", "minAvailable: 1") for name in ("api", "worker"))).land()
    cel(open_shop, "budgets.exists(b, b.metadata.name == object.metadata.name)", **BUDGETS)
    assert open_shop.delete("PodDisruptionBudget/api").check().kinds == ["invariant"]


def test_old_object_is_the_bases_or_null(open_shop):
    cel(
        open_shop, "oldObject == null ? object.spec.replicas == 1 : object.spec.replicas <= oldObject.spec.replicas + 1"
    )
    open_shop.add(workload("Deployment/mail")).scale("api", 5).move("Deployment/api", "moved.yaml")
    assert open_shop.check().kinds == []
    assert open_shop.scale("api", 6).scale("mail", 2).check().kinds == ["invariant", "invariant"]


@pytest.mark.parametrize(
    "expression", ["object.spec.paused", "object.spec.replicas", "quantity(object.kind).isInteger()"]
)
def test_an_error_or_a_result_that_is_not_a_boolean_is_unknown(open_shop, expression):
    assert cel(open_shop, expression).add(workload("Deployment/mail")).check().kinds == ["unknown"]


def test_an_error_that_the_base_has_too_blocks_only_a_change_to_a_key_that_the_expression_names(open_shop):
    cel(open_shop, "object.spec.replicas > object.spec.nothing")
    assert severities(open_shop.env("api", POOL="9")) == [("unknown", "warning")]
    assert severities(open_shop.scale("api", 9)) == [("unknown", "error")]


def test_an_error_does_not_quote_a_secret(open_shop):
    cel(open_shop, "object.metadata[object.stringData.password] == 1", resource="Secret/*")
    result = open_shop.add(resource("Secret/db", stringData={"password": "hunter2"})).check()
    assert (result.kinds, "hunter2" in result.out) == (["unknown"], False)


@pytest.mark.parametrize(
    "expression",
    [
        "lists.range(200).all(a, lists.range(200).all(b, true))",
        "lists.range(9000).all(a, lists.range(999999).sort().size() > 0)",
        "'aaaaaaaaaa'" + f".replace('a', '{'a' * 100}')" * 6 + ".size() > 0",
    ],
    ids=["iterations", "time", "memory"],
)
def test_an_expression_past_a_limit_is_unknown_and_the_next_rule_is_still_judged(open_shop, expression):
    conditions = (
        json.dumps({"resource": "Deployment/*", "expression": each})
        for each in (expression, "object.spec.replicas < 5")
    )
    result = (
        open_shop.invariant(*(f"cel: {condition}" for condition in conditions))
        .scale("api", 5)
        .add(workload("Deployment/mail"))
        .check()
    )
    first, second = sorted(result.errors, key=lambda each: each.rule)
    assert (first.kind, "past the limit" in first.message, second.kind) == ("unknown", True, "invariant")


def test_a_persons_new_rule_is_judged_on_every_resource(open_shop):
    invariant = {
        "id": "i1",
        "why": "It must.",
        "cel": {"resource": "Deployment/*", "expression": "object.spec.replicas > 2"},
    }
    open_shop.rules(people=["dana"]).policy["invariants"] = [invariant]
    assert [each.message for each in open_shop.check(author="dana").findings] == [
        "the expression is false for Deployment/worker"
    ]


def policy(rule):
    text = f"version: 1\ninvariants:\n  - id: a\n    why: b\n    cel:\n      resource: Pod/*\n      {rule}\n"
    return load_policy("policy.yaml", text.encode(), KINDS)


@pytest.mark.parametrize(
    ("rule", "line", "says"),
    [
        ("expression: objekt.a", 7, "undeclared reference to 'objekt"),
        ("expression: |\n        true &&\n        request.name == 'a'", 9, "request"),
        ("expression: 1 < 2.5 && nothing", 7, "nothing"),
        ("expression: object.a +", 7, "Syntax error"),
        ("expression: size(object.a)", 7, "it gives int"),
        ("expression: 'true'\n      with: {my-list: {resource: Pod/*}}", 8, "cannot name a list"),
    ],
)
def test_an_expression_that_does_not_compile_is_an_invalid_policy(rule, line, says):
    with pytest.raises(PolicyError, match=says) as caught:
        policy(rule)
    assert caught.value.line == line


def test_without_the_extra_the_error_has_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    with pytest.raises(GuardError, match=r"policy\.yaml:5") as caught:
        policy("expression: 'true'")
    assert "gitops-guard[cel]" in caught.value.cure


def test_a_policy_with_no_cel_rule_does_not_import_the_engine(repo):
    repo.lay(EXAMPLES / "shop").land().replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    command = [sys.executable, "-X", "importtime", "-m", "gitops_guard", "check"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, "gitops_guard.rules" in done.stderr, "cel" in done.stderr.replace("cancel", "")) == (
        0,
        True,
        False,
    )
