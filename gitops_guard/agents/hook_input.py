"""Parses the JSON that an agent sends to a hook. One parser serves all agents, since some run each other's hooks."""

import json
from typing import Any, Literal, NamedTuple

from ..errors import GuardError

_EVENTS: dict[str, Literal["start", "stop"]] = {"sessionstart": "start", "stop": "stop", "agentstop": "stop"}
_CURE = "this command is for an agent's hooks, which `gitops-guard agents` sets up; by hand, run `gitops-guard check`"


class HookInput(NamedTuple):
    event: Literal["start", "stop", "other"]
    folders: list[str]  # an editor's roots, or the folder that the agent is in
    may_stop: bool  # the agent says that it was sent back in this turn already, or that its user stopped it
    conversation: str
    follow_ups: int | None  # Cursor's count of the times that hooks have sent this conversation back
    generation: str  # Cursor's id of the answer that has just ended. Empty if it gives none


def read_hook_input(content: bytes) -> HookInput:
    try:
        given = json.loads(content)
    except (ValueError, RecursionError):
        given = None
    if type(given) is not dict:
        raise GuardError("the hook's standard input is not one JSON object", _CURE)
    # Copilot names no event. Anything that is not clearly a start is treated as a stop, so that it is checked.
    is_start = ("source" in given or "initialPrompt" in given) and "stopReason" not in given
    name = given.get("hook_event_name") or ("sessionStart" if is_start else "stop")
    roots = given.get("workspace_roots")
    folders = roots if type(roots) is list and roots else [given.get("cwd")]
    follow_ups = given.get("loop_count")
    conversation = _first_text(given, "conversation_id", "session_id", "sessionId")
    generation = _first_text(given, "generation_id")
    return HookInput(
        event=_EVENTS.get(str(name).lower(), "other"),
        folders=[folder for folder in folders if type(folder) is str and folder and folder.isprintable()] or ["."],
        may_stop=given.get("stop_hook_active") is True or given.get("status") == "aborted",
        conversation=conversation,
        follow_ups=follow_ups if type(follow_ups) is int and follow_ups >= 0 else None,
        # Cursor's command line may repeat the conversation's id here, which cannot tell one answer from another.
        generation="" if generation == conversation else generation,
    )


def _first_text(given: dict[str, Any], *keys: str) -> str:
    return next((value for key in keys if type(value := given.get(key)) is str and value), "")
