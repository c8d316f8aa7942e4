"""Works out the files that `gitops-guard agents` writes to tell a repository's coding agents about the guard."""

import codecs
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..check.agent_files import CLAUDE_INSTRUCTIONS, HOOK_COMMAND, INSTRUCTIONS, SETTINGS
from ..errors import GuardError
from ..policy.rules import DEFAULT_POLICY
from ..workspace.files_on_disk import NewFile, path_inside
from .instructions import with_import, with_instructions
from .settings import with_hooks, with_stop_options
from .vendors import VENDORS


class Update(NamedTuple):
    file: NewFile
    is_upgrade: bool  # the file on disk is what an earlier release would write


def files_to_write(root: str, policy: str, names: Sequence[str]) -> dict[str, Update]:
    """Returns the files that need new content, by real path.

    With no `names`, sets up the agents that already have the hooks, or all agents if none has them.
    """
    if not re.fullmatch(r"[\w./-]+", policy):
        raise GuardError(f"the policy's path, {policy}, would need quotes in a hook's shell", "give it a plainer name")
    names = names or [name for name in VENDORS if _has_hooks(root, name)] or list(VENDORS)
    earlier_edits = _edits(root, policy, names, as_earlier=True)
    updates = {}
    for file, edit in _edits(root, policy, names, as_earlier=False).items():
        content = _content(path := _real(root, file))
        mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        old = _decoded(file, content.removeprefix(mark))
        if (new := edit(old)) != old:
            updates[path] = Update(NewFile(mark + new.encode()), is_upgrade=earlier_edits[file](old) == old)
    return updates


def _edits(root: str, policy: str, names: Sequence[str], as_earlier: bool) -> dict[str, Callable[[str], str]]:
    """Returns, for each file, the function that turns its old text into its new text."""
    options = "" if policy == DEFAULT_POLICY else f" --policy {policy}"

    def with_settings(name: str, text: str) -> str:
        text = with_hooks(SETTINGS[name], text, VENDORS[name], f"{HOOK_COMMAND} {name}{options}")
        return text if as_earlier else with_stop_options(text, VENDORS[name])

    edits: dict[str, Callable[[str], str]] = {
        INSTRUCTIONS: partial(with_instructions, policy=policy, options=options, as_earlier=as_earlier)
    }
    for name in names:
        edits[SETTINGS[name]] = partial(with_settings, name)
    if "claude" in names and _real(root, CLAUDE_INSTRUCTIONS) != _real(root, INSTRUCTIONS):
        edits[CLAUDE_INSTRUCTIONS] = partial(with_import, CLAUDE_INSTRUCTIONS)
    return edits


def _real(root: str, file: str) -> str:
    return path_inside(root, file, follows_link=True)


def _has_hooks(root: str, name: str) -> bool:
    return HOOK_COMMAND.encode() in _content(_real(root, SETTINGS[name]))


def _content(path: str) -> bytes:
    if not os.path.lexists(path):
        return b""
    with open(path, "rb") as stream:
        return stream.read()


def _decoded(file: str, content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise GuardError(f"{file}:{line}: not valid UTF-8, so nothing was written", "save it as UTF-8") from None
