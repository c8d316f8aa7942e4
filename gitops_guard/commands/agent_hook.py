"""`gitops-guard agent-hook`."""

import json
import sys
from datetime import datetime

import click

from ..agents.hook import answer
from ..agents.hook_input import read_hook_input
from ..agents.session import Session
from ..agents.vendors import VENDORS
from . import judging, options


@click.command("agent-hook")
@click.argument("name", type=click.Choice(list(VENDORS)))
@judging.base_option
@options.policy_option
@options.now_option
@options.no_cache_option
def command(name: str, base: str | None, policy: str, now: datetime, no_cache: bool) -> int:
    """Answer a coding agent's hook. `gitops-guard agents` sets this up.

    Reads the hook's JSON from standard input, and answers in that agent's protocol. When the agent starts, the answer
    is a summary of the policy. When the agent stops, the work tree is checked. A refusal or a new `fragile` warning
    sends the agent back to work, once per turn.
    """
    given = read_hook_input(b"" if not sys.stdin or sys.stdin.isatty() else sys.stdin.buffer.read())
    if given.event == "other":
        sys.stderr.write("warning: gitops-guard acts only when an agent starts and stops, so nothing was checked\n")
    if said := answer(name, given, Session(".", policy, base, now, uses_cache=not no_cache)):
        sys.stdout.write(json.dumps(said) + "\n")
    return 0
