"""`gitops-guard check`."""

import os
from contextlib import ExitStack
from typing import Unpack

import click

from ..check.guard import Guard
from ..check.policy_choice import choose_policy
from ..repo import proposals
from . import judging, options, output
from .progress import counter

_FOLDER = click.Path(exists=True, file_okay=False)


@click.command("check")
@judging.base_option
@click.option("--head", metavar="REV", help="The commit to check, as if merged into the base. Default: the work tree.")
@click.option("--staged", is_flag=True, help="Check the staged files, as the pre-commit hook does.")
@click.option("--before", type=_FOLDER, metavar="DIR", help="The base as a folder, without git. Needs --after.")
@click.option("--after", type=_FOLDER, metavar="DIR", help="The proposal as a folder, without git. Needs --before.")
@judging.judging_options
def command(
    *,
    base: str | None,
    head: str | None,
    staged: bool,
    before: str | None,
    after: str | None,
    **given: Unpack[judging.Judging],
) -> int:
    """Check a change against the policy of the base branch.

    Exit codes: 0 if the change passes, 1 if it is refused, 2 if it could not be checked.
    """
    if bool(before) != bool(after) or (before and (base or head or staged)):
        raise click.UsageError("--before and --after must be used together, and without --base, --head or --staged")
    if staged and head:
        raise click.UsageError("--staged judges the index, so it takes no --head")
    if "" in (base, head):
        raise click.UsageError("--base and --head cannot be empty")
    request, policy, fetching = judging.request_of(given), given["policy"], given["fetching"]
    with ExitStack() as stack:
        if before and after:
            guard = Guard(None, os.environ, policy, fetching._replace(work_trees=(before, after)), counter("rendering"))
            proposal = proposals.of_folders(guard.blobs, before, after)
        else:
            blobs = (guard := stack.enter_context(options.open_guard(policy, fetching, has_report=True))).blobs
            proposal = proposals.of_revisions(blobs, base, head) if head else proposals.of_checkout(blobs, base, staged)
        trusted = judging.trusted_policy(given, proposal, guard.policy_path)
        report = guard.check(proposal, request, choose_policy(proposal, guard.policy_path, trusted))
    output.emit(report, given["format_name"], given["outputs"])
    return 1 if report.errors and not given["warn_only"] else 0
