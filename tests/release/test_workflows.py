"""The project's own workflows, and the script that builds a release."""

import re
import shutil
import tomllib

import pytest

from tests.support.repos import ROOT
from tests.support.workflows import assert_zizmor_finds_nothing, run

WORKFLOWS = sorted((ROOT / ".github/workflows").glob("*.yml"))
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]


@pytest.mark.needs("actionlint")
def test_actionlint_accepts_the_workflows():
    assert run("actionlint", *WORKFLOWS) == (0, "")


@pytest.mark.needs("zizmor")
def test_zizmor_finds_nothing_and_so_every_action_is_pinned_by_commit():
    assert_zizmor_finds_nothing(*WORKFLOWS, ROOT / ".github/dependabot.yml")


def test_the_changelog_and_the_hooks_page_have_the_projects_version():
    changelog, hook = ((ROOT / name).read_text(encoding="utf-8") for name in ("CHANGELOG.md", "docs/hook.md"))
    assert re.findall(r"^## (\d\S*)$", changelog, re.MULTILINE)[0] == VERSION
    assert set(re.findall(r"rev: (\S+)", hook)) == {f"v{VERSION}"}


@pytest.mark.needs("bash")
@pytest.mark.parametrize(
    ("tag", "changelog", "error"),
    [
        ("v2.0.1", "## 2.0.0\nNew.\n", "the tag is 'v2.0.1', but pyproject.toml has the version 2.0.0"),
        ("v2.0.0", "## Unreleased\nNew.\n## 1.9.0\nOld.\n", "CHANGELOG.md has no section '## 2.0.0'"),
    ],
)
def test_no_release_is_built_for_a_wrong_tag_or_without_notes(repo, tag, changelog, error):
    shutil.copytree(ROOT / ".ci", repo.path / ".ci")
    repo.write("pyproject.toml", '[project]\nversion = "2.0.0"\n').write("CHANGELOG.md", changelog)
    status, output = run(repo.path / ".ci/release", tag)
    assert (status, error in output) == (1, True), output
