"""`gitops-guard replay`."""

import click

from ..render.remote.settings import FetchSettings
from ..replay.page import Replayed, ReplayPage, with_subjects_masked
from ..workspace.tree_secrets import mask_of
from ..workspace.workspace import Workspace
from . import options, output
from .progress import counted


@click.command("replay")
@click.option(
    "--last", type=click.IntRange(min=1), default=20, show_default=True, metavar="N", help="How many commits to check."
)
@options.page_options
def command(*, last: int, policy: str, fetching: FetchSettings, format_name: str) -> int:
    """Show the verdict that today's policy gives to past commits.

    Each first-parent commit is checked as of its own time, and as if its author were restricted to the permits and
    forbids.

    Exit codes: 0 for any verdicts, 2 if the commits could not be checked.
    """
    with options.open_guard(policy, fetching._replace(is_of_past=True), shows_renders=False) as guard:
        workspace, (commits, is_cut_short) = Workspace(guard), guard.repository.last_commits(last)
        today, mask = workspace.policy, mask_of(workspace.tree, [], guard.comparer.parse_cache)
        replayed = [Replayed.of(commit, today, guard) for commit in counted(commits, "replaying")]
    output.show(ReplayPage(today, with_subjects_masked(replayed, mask), is_cut_short), format_name)
    return 0
