"""`gitops-guard render`."""

import sys

import click

from ..render.remote.settings import FetchSettings
from ..rendered.page import RenderPage
from ..rendered.resources import render_environments
from ..workspace.workspace import Workspace
from . import options


@click.command("render")
@click.option(
    "--rev",
    "revision",
    metavar="REV",
    help="Render this commit, using the policy in that commit. Default: the work tree.",
)
@click.option(
    "--environment", "environments", metavar="NAME", multiple=True, help="Render only this environment. Repeatable."
)
@options.policy_option
@options.fetch_options
@options.format_choice(("yaml", "json", "tree"))
def command(
    *, revision: str | None, environments: tuple[str, ...], policy: str, fetching: FetchSettings, format_name: str
) -> int:
    """Print the rendered resources, with Secrets masked.

    `--format tree` shows the parent of each resource, and the blind spots.

    Exit codes: 0 on success, even if there are blind spots; 2 if rendering could not be done.
    """
    with options.open_guard(policy, fetching) as guard:
        page = RenderPage(*render_environments(Workspace(guard, revision), environments))
    sys.stdout.write({"yaml": page.as_yaml, "json": page.as_json, "tree": page.as_tree}[format_name]())
    return 0
