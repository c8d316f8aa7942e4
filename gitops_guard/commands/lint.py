"""`gitops-guard lint`."""

from datetime import datetime

import click

from ..lint.page import LintPage
from ..render.remote.settings import FetchSettings
from ..workspace.workspace import Workspace
from . import options, output


@click.command("lint")
@options.now_option
@options.page_options
def command(*, now: datetime, policy: str, fetching: FetchSettings, format_name: str) -> int:
    """Find mistakes that would make the policy silently useless.

    Compares the policy in the work tree with the files there. Reports rules that select nothing or can never apply, and
    invariants that are broken or cannot be evaluated today.

    Exit codes: 0 if there are no errors (there may be warnings), 1 if there is an error, 2 if the policy could not be
    checked.
    """
    with options.open_guard(policy, fetching) as guard:
        page = LintPage.of(Workspace(guard), now)
    output.show(page, format_name)
    return 0 if page.verdict == "pass" else 1
