"""Merges the guard's hooks into an agent's settings."""

import json
from typing import Any

from ..check.agent_files import HOOK_COMMAND
from ..errors import GuardError
from .json_text import with_member
from .vendors import Vendor


def with_hooks(file: str, text: str, vendor: Vendor, command: str) -> str:
    """Returns the settings with the hooks added.

    A hook that already calls the guard is left alone, because its owner may have wrapped the command.
    """
    text = text if text.strip() else "{}\n"
    settings = _parsed(file, text)
    hooks = _shaped(file, settings.get("hooks", {}), dict, "`hooks`")
    for key, value in (*vendor.head.items(), ("hooks", dict[str, Any]())):
        text = text if key in settings else with_member(text, (), key, value)
    for event in vendor.events:
        if event not in hooks:
            text = with_member(text, ("hooks",), event, [vendor.entry(command)])
        elif HOOK_COMMAND not in json.dumps(_shaped(file, hooks[event], list, f"`hooks.{event}`")):
            text = with_member(text, ("hooks", event), None, vendor.entry(command))
    return text


def with_stop_options(text: str, vendor: Vendor) -> str:
    """Adds the vendor's options to the stop hook, which the text must have. An option that is set keeps its value."""
    event = vendor.events[1]
    for index, entry in enumerate(json.loads(text)["hooks"][event]):
        if type(entry) is not dict or HOOK_COMMAND not in json.dumps(entry):
            continue
        for key, value in vendor.stop_options.items():
            if key not in entry:
                text = with_member(text, ("hooks", event, index), key, value)
    return text


def _parsed(file: str, text: str) -> Any:
    try:
        return _shaped(file, json.loads(text), dict, "the file")
    except json.JSONDecodeError as error:
        cause = f"{file}:{error.lineno}: not valid JSON ({error.msg}), so nothing was written"
        raise GuardError(cause, "fix it; JSON has no comments, and no comma after the last item") from None
    except (ValueError, RecursionError):
        raise GuardError(f"{file} cannot be read, so nothing was written", "simplify it") from None


def _shaped(file: str, value: Any, shape: type, what: str) -> Any:
    if type(value) is not shape:
        noun = "a list" if shape is list else "an object"
        raise GuardError(f"{file}: {what} is not {noun}, so nothing was written", f"make it {noun}, or remove it")
    return value
