"""The hidden command `gitops-guard action`, which action.yml runs."""

import click

from ..github.run import run_action


@click.command("action", hidden=True)
def command() -> int:
    """Check a GitHub Actions job's change, and report to the job."""
    return run_action()
