"""Describes each coding agent: how its settings call a hook, and the format in which it wants the answer."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

# Each agent gives up on a hook after this long, and then silently goes on.
HOOK_SECONDS = 120
Json = dict[str, Any]


class Vendor(NamedTuple):
    events: tuple[str, str]  # at the start, and at the end
    head: Json  # the keys that the settings file needs besides the hooks
    entry: Callable[[str], Json]  # the setting that runs a command
    context: Callable[[str], Json]  # the answer at the start
    send_back: Callable[[str], Json]
    most_bytes: int  # the agent cuts off a longer text
    project_variable: str | None = None  # the environment variable that holds the folder where the agent was started
    stop_options: Mapping[str, Any] = MappingProxyType({})  # extra options for the stop hook's entry


def _block(reason: str) -> Json:
    return {"decision": "block", "reason": reason}


_CLAUDE = Vendor(
    ("SessionStart", "Stop"),
    {},
    lambda command: {"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]},
    lambda text: {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}},
    _block,
    9500,
)
VENDORS = {
    "claude": _CLAUDE._replace(project_variable="CLAUDE_PROJECT_DIR"),
    # Codex's limit is about 2,500 tokens.
    "codex": _CLAUDE._replace(most_bytes=7000),
    "cursor": Vendor(
        ("sessionStart", "stop"),
        {"version": 1},
        lambda command: {"command": command, "timeout": HOOK_SECONDS},
        lambda text: {"additional_context": text},
        lambda text: {"followup_message": text},
        9500,
        # By default Cursor obeys a hook only five times in one conversation. Our hook prevents loops by itself.
        stop_options={"loop_limit": None},
    ),
    "copilot": Vendor(
        ("sessionStart", "agentStop"),
        {"version": 1},
        lambda command: {"type": "command", "bash": command, "powershell": command, "timeoutSec": HOOK_SECONDS},
        lambda text: {"additionalContext": text},
        _block,
        9500,
    ),
}
