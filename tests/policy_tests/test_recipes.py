"""The recipes and the examples, run as their pages show them."""

import re
from pathlib import Path

import pytest

from tests.support.repos import EXAMPLES, NOW, POLICY, ROOT

TESTS = ".gitops-guard.test.yaml"
# The programs that each kind of source runs.
RENDERERS = {
    "kustomize": ["kustomize"],
    "helm": ["helm"],
    "flux": ["kustomize", "helm"],
    "argocd": ["kustomize", "helm"],
}
BROKEN_ON_PURPOSE = {"incidents": ["maintenance-between-sales", "pools-carry-the-sale"]}


def yaml_blocks(text):
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


def recipes():
    for section in (ROOT / "docs/recipes.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        name = section.partition("\n")[0].lower().replace("'", "").replace(" ", "-")
        yield pytest.param(name, *yaml_blocks(section), id=name)


def examples():
    for policy in sorted(EXAMPLES.glob(f"*/{POLICY}")):
        text = policy.read_text(encoding="utf-8")
        needed = [program for source, programs in RENDERERS.items() if f"{source}:" in text for program in programs]
        yield pytest.param(policy.parent, id=policy.parent.name, marks=pytest.mark.needs(*needed))


@pytest.mark.parametrize(("name", "policy", "tests"), list(recipes()))
def test_a_recipe_is_sound_and_shows_a_pass_and_a_refusal(repo, name, policy, tests):
    repo.lay(Path(__file__).parent / "recipes" / name).write(POLICY, policy).write(TESTS, tests).land()
    assert repo.run("lint", "--now", NOW, "--format", "json").findings == []
    results = repo.run("test", "--format", "json").json["tests"]
    assert [each["problem"] for each in results if not each["ok"]] == []
    assert {each["verdict"] for each in results} == {"pass", "fail"}


@pytest.mark.parametrize("folder", list(examples()))
def test_an_example_passes_lint_and_its_own_tests_reach_every_rule(repo, folder):
    repo.lay(folder).land()
    broken = sorted(each.rule for each in repo.run("lint", "--now", NOW, "--format", "json").errors)
    assert broken == BROKEN_ON_PURPOSE.get(folder.name, [])
    result = repo.run("test", "--format", "json")
    assert [each["problem"] for each in result.json["tests"] if not each["ok"]] == []
    assert (result.status, result.json["unreached"]) == (0, [])


def test_the_manuals_test_file_passes_in_the_shop(shop):
    [tests] = yaml_blocks((ROOT / "docs/authoring.md").read_text(encoding="utf-8"))
    result = shop.write(TESTS, tests).run("test", "--format", "json")
    assert [each["ok"] for each in result.json["tests"]] == [True, True]
