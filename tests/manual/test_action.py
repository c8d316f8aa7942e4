"""The workflow steps of docs/action.md, checked by actionlint against the Action's real inputs and outputs."""

import subprocess
import textwrap

import pytest

from tests.support.manual import named_blocks
from tests.support.repos import ROOT, clean_env

JOB = "on: [push, pull_request]\njobs:\n  guard:\n    runs-on: ubuntu-latest\n    steps:\n"


@pytest.mark.needs("actionlint")
def test_actionlint_accepts_each_list_of_steps(repo):
    repo.write("guard/action.yml", (ROOT / "action.yml").read_bytes())
    for number, steps in enumerate(named_blocks("action-steps")):
        # actionlint knows the inputs and outputs of an action only if the action is local.
        local_steps = steps.replace("OWNER/gitops-guard@v1", "./guard")
        repo.write(f".github/workflows/{number}.yml", JOB + textwrap.indent(local_steps, " " * 6))
    done = subprocess.run(["actionlint"], cwd=repo.path, env=clean_env(), capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
