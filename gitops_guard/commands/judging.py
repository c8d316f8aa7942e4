"""The options that `check` and `fix` share, and the CheckRequest that is made from them."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypedDict

import click

from ..check.guard import CheckRequest
from ..check.policy_files import trusted_policy_of
from ..model.context import Approval
from ..policy.rules import Policy
from ..render.remote.settings import FetchSettings
from ..repo.proposals import Proposal
from . import options


class Judging(TypedDict):
    policy: str
    trusted_policy: str | None
    environments: tuple[str, ...]
    fetching: FetchSettings
    author: str | None
    agent: bool
    branch: str | None
    approved_by: tuple[str, ...]
    now: datetime
    warn_only: bool
    format_name: str
    outputs: list[tuple[str, str]]


base_option = click.option(
    "--base",
    metavar="REV",
    help="The branch or commit that the change will be merged into. Default: the default branch.",
)
author_option = click.option(
    "--author",
    metavar="NAME",
    help="Who made the change. Default: the pull request's author, or else git's user.email.",
)
agent_option = click.option(
    "--agent", is_flag=True, help="Apply permits and forbids even if the author is one of `people`."
)
branch_option = click.option(
    "--branch", metavar="NAME", help="The name of the change's branch, which may show that an agent made the change."
)
_OPTIONS: tuple[options.Decorator, ...] = (
    options.policy_option,
    click.option(
        "--trusted-policy",
        type=click.Path(exists=True, dir_okay=False),
        help="Use this file on disk instead of the base's policy.",
    ),
    options.environment_option,
    options.fetch_options,
    author_option,
    agent_option,
    branch_option,
    click.option(
        "--approved-by",
        metavar="NAME[@SHA]",
        multiple=True,
        help="Count an approval by this person, optionally of one commit. Repeatable.",
    ),
    options.now_option,
    click.option("--warn-only", is_flag=True, help="Report the findings, but exit 0 even if the change is refused."),
    options.format_option,
    options.output_option,
)


def judging_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def request_of(given: Judging) -> CheckRequest:
    approvals, environments = [*map(Approval.parse, given["approved_by"])], given["environments"] or None
    request = CheckRequest(
        given["now"], given["author"], given["agent"], given["branch"], None, approvals, environments
    )
    return with_pull_request(request)


def with_pull_request(request: CheckRequest) -> CheckRequest:
    """Returns the request, with a missing author or branch filled in from the GitHub Actions event, if any."""
    if not (request.author and request.branch) and os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request"):
        from ..github.event import read_event

        if pull := read_event().pull_request:
            author, branch = request.author or pull.author, request.branch or pull.branch
            return request._replace(author=author, branch=branch, contributors=() if request.author else pull.pushers)
    return request


def trusted_policy(given: Judging, proposal: Proposal, path: str) -> Policy | None:
    return trusted_policy_of(file, proposal, path) if (file := given["trusted_policy"]) else None
