"""`gitops-guard mcp`."""

import os

import click

from ..agents.session import Session
from ..errors import GuardError
from . import judging, options

_CURE = "install the guard with that extra: pip install '.[mcp]' in its clone"


@click.command("mcp")
@judging.base_option
@options.policy_option
@click.option("--now", metavar="TIME", help="Run every check as if at this time. Default: the time of each call.")
@options.no_cache_option
def command(base: str | None, policy: str, now: str | None, no_cache: bool) -> int:
    """Run an MCP server for a coding agent.

    The server offers the tools `scope`, `check` and `try_edit`, over standard input and output.
    """
    try:
        from ..agents.mcp_server import server_for
    except ImportError:
        raise GuardError("`mcp` needs the extra gitops-guard[mcp], which is not installed", _CURE) from None
    server_for(Session(os.getcwd(), policy, base, options.time_of(now) if now else None, uses_cache=not no_cache)).run()
    return 0
