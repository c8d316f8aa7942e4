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
    """Find what would make the policy silently useless.

    Holds the work tree's policy against the work tree: rules that select nothing or can never apply, and invariants
    that are broken or unknown today.

    Exit 0: sound, warnings or not. 1: an error. 2: could not check.
    """
    with options.open_guard(policy, fetching) as guard:
        page = LintPage.of(Workspace(guard), now)
    output.show(page, format_name)
    return 0 if page.verdict == "pass" else 1
