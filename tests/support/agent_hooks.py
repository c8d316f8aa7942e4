"""Calls `agent-hook` with the input that each vendor documents, and checks the answer against that vendor's format."""

import json

import pytest

from gitops_guard.agents.vendors import VENDORS
from tests.support.repos import NOW, guard

CLAUDE = {"session_id": "s1", "transcript_path": "t.jsonl", "permission_mode": "default"}
CODEX = CLAUDE | {"transcript_path": None, "model": "a-model"}
CURSOR = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.0.0"}
COPILOT = {"sessionId": "s1", "timestamp": 1798200000000}
START = {
    "claude": CLAUDE | {"hook_event_name": "SessionStart", "source": "startup"},
    "codex": CODEX | {"hook_event_name": "SessionStart", "source": "startup"},
    "cursor": CURSOR | {"hook_event_name": "sessionStart", "is_background_agent": False},
    "copilot": COPILOT | {"source": "new", "initialPrompt": "Fix the pool"},
}
STOP = {
    "claude": CLAUDE | {"hook_event_name": "Stop", "stop_hook_active": False},
    "codex": CODEX
    | {"hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": None, "turn_id": "t"},
    "cursor": CURSOR | {"hook_event_name": "stop", "status": "completed", "loop_count": 0},
    "copilot": COPILOT | {"transcriptPath": "t.jsonl", "stopReason": "end_turn", "stop_hook_active": False},
}
TEXT = object()
CONTEXT = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": TEXT}}
ANSWERS = {
    "claude": (CONTEXT, {"decision": "block", "reason": TEXT}),
    "codex": (CONTEXT, {"decision": "block", "reason": TEXT}),
    "cursor": ({"additional_context": TEXT}, {"followup_message": TEXT}),
    "copilot": ({"additionalContext": TEXT}, {"decision": "block", "reason": TEXT}),
}
each_agent = pytest.mark.parametrize("name", VENDORS)


def placed(name, given, folder):
    return given | ({"workspace_roots": [str(folder)]} if name == "cursor" else {"cwd": str(folder)})


def text_in(answer, shape):
    """Returns the text in an answer. Fails unless the answer has exactly this shape."""
    if shape is TEXT:
        return answer
    assert answer.keys() == shape.keys()
    assert all(answer[key] == value for key, value in shape.items() if isinstance(value, str))
    return next(text_in(answer[key], value) for key, value in shape.items() if not isinstance(value, str))


def run_hook(repo, name, given, env=None):
    """Runs the hook from outside the repository, so that it can find the repository only through its input."""
    result = guard(repo.path.parent, "agent-hook", name, "--now", NOW, env=env, stdin=json.dumps(given).encode())
    assert (result.status, result.err) == (0, "")
    return result


def call(repo, name, events, env=None, **more):
    """Returns the text that the agent gets."""
    result = run_hook(repo, name, placed(name, events[name], repo.path) | more, env)
    return result.out and text_in(result.json, ANSWERS[name][events is STOP])
