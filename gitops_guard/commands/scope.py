"""`gitops-guard scope`."""

import os
from dataclasses import replace
from datetime import datetime

import click

from ..check.guard import CheckRequest
from ..render.remote.settings import FetchSettings
from ..scope.page import MOST_VALUES, ScopePage
from ..workspace.workspace import Workspace
from . import judging, options, output


@click.command("scope")
@click.argument("subject", metavar="[RESOURCE or FILE]", required=False)
@click.option("--full", is_flag=True, help="Do not shorten the text for a single resource.")
@judging.author_option
@judging.agent_option
@judging.branch_option
@options.now_option
@options.page_options
def command(
    *,
    subject: str | None,
    full: bool,
    author: str | None,
    agent: bool,
    branch: str | None,
    now: datetime,
    policy: str,
    fetching: FetchSettings,
    format_name: str,
) -> int:
    """Show what may change now, by how much, and whom to ask.

    Name a resource (Kind/name), a file or a folder to see only the rules for it. Without --full, the text for one
    resource is at most 4,000 bytes.

    Exit codes: 0 on success, 2 if the scope could not be worked out.
    """
    with options.open_guard(policy, fetching) as guard:
        path = _path(subject, guard.repository.root) if subject else ""
        request = judging.with_pull_request(CheckRequest(now, author, agent, branch))
        page = ScopePage.of(Workspace(guard), request, subject, path, None if format_name == "json" else MOST_VALUES)
    output.show(replace(page, is_brief=False) if full else page, format_name)
    return 0


def _path(written: str, root: str | None) -> str:
    """Returns the path relative to the repository's root.

    The argument is read as relative to the current folder if it exists there, and as relative to the root otherwise.
    """
    if not os.path.lexists(written):
        return written.rstrip("/")
    folder, name = os.path.split(os.path.abspath(written))
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), root).replace(os.sep, "/")
