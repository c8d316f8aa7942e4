"""The workflow steps of the README and of docs/action.md, checked against the Action's real inputs and outputs."""

import textwrap

import pytest

from tests.support.manual import named_blocks
from tests.support.workflows import actionlint_with_the_action

JOB = "on: [push, pull_request]\njobs:\n  guard:\n    runs-on: ubuntu-latest\n    steps:\n"


@pytest.mark.needs("actionlint")
def test_actionlint_accepts_each_list_of_steps(repo):
    _commands, of_readme = named_blocks("readme-use")
    lists = [of_readme, *named_blocks("action-steps")]
    workflows = {f"{number}.yml": JOB + textwrap.indent(steps, " " * 6) for number, steps in enumerate(lists)}
    assert actionlint_with_the_action(repo, workflows) == (0, "")
