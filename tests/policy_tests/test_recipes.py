"""The recipes and the examples, run as their pages show them."""

import re
from pathlib import Path

import pytest

from tests.support.manual import named_blocks, prose_of
from tests.support.needs import needs_of_policy
from tests.support.repos import EXAMPLES, NOW, POLICY, ROOT

TESTS = ".gitops-guard.test.yaml"
BROKEN_ON_PURPOSE = {"incidents": ["maintenance-between-sales", "pools-carry-the-sale"]}


def recipes():
    """Each heading of the page has a policy and its tests, and names the folder of their manifests."""
    headings = re.findall(r"^## (.*)", prose_of(ROOT / "docs/recipes.md"), re.MULTILINE)
    blocks = named_blocks("recipes")
    for heading, policy, tests in zip(headings, blocks[::2], blocks[1::2], strict=True):
        name = heading.lower().replace("'", "").replace(" ", "-")
        yield pytest.param(name, policy, tests, id=name, marks=needs_of_policy(policy))


def examples():
    for policy in sorted(EXAMPLES.glob(f"*/{POLICY}")):
        needs = needs_of_policy(policy.read_text(encoding="utf-8"))
        yield pytest.param(policy.parent, id=policy.parent.name, marks=needs)


@pytest.mark.parametrize(("name", "policy", "tests"), list(recipes()))
def test_a_recipe_passes_lint_and_shows_a_pass_and_a_refusal(repo, name, policy, tests):
    repo.lay(Path(__file__).parent / "recipes" / name).write(POLICY, policy).write(TESTS, tests).land()
    assert repo.run("lint", "--now", NOW, "--format", "json").findings == []
    results = repo.run("test", "--format", "json").json["tests"]
    assert [test["problem"] for test in results if not test["ok"]] == []
    assert {test["verdict"] for test in results} == {"pass", "fail"}


@pytest.mark.parametrize("folder", list(examples()))
def test_an_example_passes_lint_and_its_own_tests_reach_every_rule(repo, folder):
    repo.lay(folder).land()
    broken = sorted(error.rule for error in repo.run("lint", "--now", NOW, "--format", "json").errors)
    assert broken == BROKEN_ON_PURPOSE.get(folder.name, [])
    result = repo.run("test", "--format", "json")
    assert [test["problem"] for test in result.json["tests"] if not test["ok"]] == []
    assert (result.status, result.json["unreached"]) == (0, [])
