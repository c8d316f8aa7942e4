"""The commands of docs/guide.md, run as they are written, give the output that the guide shows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.manual.steps import shows
from tests.support.installs import pip_env, release
from tests.support.manual import named_blocks
from tests.support.needs import PACKAGE_INDEX
from tests.support.repos import EXAMPLES, POLICY, ROOT

pytestmark = pytest.mark.needs("bash", "perl", "kustomize", "helm")
PROJECT_URL = "https://github.com/OWNER/gitops-guard"


@pytest.fixture
def guide():
    """The guide's install commands, its other commands, the environments that it shows, and the refusal."""
    install, practice, draft, environments, *before_refusal, refusal, fix, agents, enforce = named_blocks("guide")
    return install, "".join([practice, draft, *before_refusal, fix, agents, enforce]), environments, refusal


def run_commands(commands, folder):
    """Runs the commands in one shell, and returns their output. Any unexpected exit code fails the test."""
    # `bash -e` would overlook a failure on the left of `&&`.
    script = commands.replace(" && git ", "; git ").replace("  # exits 1", " && exit 9 || test $? = 1")
    # The guide sets its own author with `git config`, and these variables would override that.
    env = {name: value for name, value in pip_env().items() if not name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_guide_leads_from_an_empty_folder_to_a_refusal(guide, tmp_path):
    _install, commands, environments, refusal = guide
    (tmp_path / "gitops-guard").symlink_to(ROOT)
    output = run_commands(commands, tmp_path)
    assert shows(f"...\n{refusal}", output), output
    policy = yaml.safe_load((tmp_path / "practice" / POLICY).read_text())
    assert policy["environments"] == yaml.safe_load(environments)["environments"]
    assert (policy["people"], len(policy["invariants"])) == (["you@example.com"], 1)
    assert "gitops-guard fix" in (tmp_path / "practice/AGENTS.md").read_text()


@pytest.mark.needs(PACKAGE_INDEX)
def test_the_guides_install_puts_a_working_command_on_the_path(guide, tmp_path):
    install, *_ = guide
    project = release(tmp_path / "remote/gitops-guard")
    shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")
    use = "command -v gitops-guard\ncd shop\ngit init --quiet\ngitops-guard test\n"
    assert PROJECT_URL in install
    output = run_commands(install.replace(PROJECT_URL, str(project.path)) + use, tmp_path)
    assert "/guard-venv/bin/gitops-guard\n" in output
    assert "PASSED" in output
