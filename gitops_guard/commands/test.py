"""`gitops-guard test`."""

import os
import re
from datetime import datetime

import click

from ..errors import GuardError
from ..policy_tests.apply_edits import run_case
from ..policy_tests.cases import load_cases
from ..policy_tests.page import CasesPage
from ..render.remote.settings import FetchSettings
from ..workspace.workspace import Workspace
from . import options, output
from .progress import counted


@click.command("test")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@options.now_option
@options.page_options
def command(*, files: tuple[str, ...], now: datetime, policy: str, fetching: FetchSettings, format_name: str) -> int:
    """Run the policy's own tests.

    Each test has an edit, which is made in memory, and the verdict that the edit should get. The default FILE is
    .gitops-guard.test.yaml, beside the policy.

    Exit codes: 0 if all tests pass, 1 if a test fails, 2 if the tests could not be run.
    """
    with options.open_guard(policy, fetching, shows_renders=False) as guard:
        workspace, cases = Workspace(guard), []
        for file in files or [_default_file(workspace)]:
            with open(file, "rb") as stream:
                cases += load_cases(file, stream.read(), workspace.policy, now)
        results = [run_case(case, workspace) for case in counted(cases, "testing")]
    page = CasesPage(workspace.policy, results)
    output.show(page, format_name)
    return 0 if page.verdict == "pass" else 1


def _default_file(workspace: Workspace) -> str:
    policy = os.path.join(workspace.repository.root or "", workspace.policy.file)
    own = os.path.relpath(re.sub(r"\.ya?ml$", "", policy) + ".test.yaml")
    for file in (own, os.path.relpath(os.path.join(workspace.repository.root or "", ".gitops-guard.test.yaml"))):
        if os.path.isfile(file):
            return file
    cure = "write it (docs/authoring.md has the format), or name another file"
    raise GuardError(f"there are no tests: {own} does not exist", cure)
