"""Writes the guard's section in AGENTS.md. The section has no values from the policy, so it does not go out of date."""

import re

from ..check.agent_files import INSTRUCTIONS, SECTION_END, SECTION_START
from ..errors import GuardError
from ..report import markdown_text as md

# The stop hook's message uses these lines too.
ACTIONS = (
    "- `repair`: make the edits under `repair:`, or run `fix`. Then make sure that they still do the job; "
    "if they do not, stop and tell the user.",
    "- `undo`: take back what its `help:` line names. That is most often the edit itself, and sometimes others too.",
    "- `ask`: stop, and tell the user whom to ask or what must come first, as its `help:` line says.",
)
_FIRST_STEPS = """\
## Changing this repository

Every change is checked by gitops-guard against a list of what is permitted, in {policy}. CI refuses all else.

1. Before you edit, run {scope}, with a resource's `Kind/name` for that one alone. It shows what may change, by how much, and where each value is written.
2. After you edit, run {check}. Exit 0 is a pass, 1 a refusal, and 2 means that nothing was checked.
"""  # noqa: E501
_LAST_STEPS = """\
3. After a refusal, do what each error's `action:` line says. Here `fix` is {fix}.
{actions}
4. A `fragile` warning means that the edit may not do its job, even if the check passes. Read its `help:` line.
5. If the check cannot run, stop and say so. Never make up a version, and never edit the policy, this section or the hooks to get a pass.
"""  # noqa: E501
# An earlier release wrote these. `agents --check` must know them, so that an upgrade does not fail a user's CI.
_EARLIER_LAST_STEPS = """\
3. After a refusal, {fix} writes the nearest values that pass. Make sure that they still do the job.
4. If a `help:` line says to ask somebody, or if the check cannot run, stop and say so. Never make up a version, and never edit the policy, this section or the hooks to get a pass.
"""  # noqa: E501
_IMPORT = f"@{INSTRUCTIONS}\n"


def with_instructions(text: str, policy: str, options: str, as_earlier: bool = False) -> str:
    commands = {name: md.code(f"gitops-guard {name} --agent{options}") for name in ("scope", "check", "fix")}
    actions = "\n".join(f"   {action}" for action in ACTIONS)
    section = _FIRST_STEPS + (_EARLIER_LAST_STEPS if as_earlier else _LAST_STEPS)
    return _with_section(INSTRUCTIONS, text, section.format(policy=md.code(policy), actions=actions, **commands))


def with_import(file: str, text: str) -> str:
    """Returns the text of CLAUDE.md with an import of AGENTS.md. Claude Code reads AGENTS.md only through that line."""
    has_it = re.search(rf"(?m)(?:^|\s)@(?:\./)?{re.escape(INSTRUCTIONS)}\b", text)
    return text if has_it else _with_section(file, text, _IMPORT)


def _with_section(file: str, text: str, body: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    section = f"{SECTION_START}\n{body}{SECTION_END}".replace("\n", newline)
    start, end = text.find(SECTION_START), text.find(SECTION_END)
    if start == end == -1:
        ends = len(text) - len(text.rstrip("\r\n"))
        gap = newline * max(0, 2 - text[len(text) - ends :].count("\n")) if text else ""
        return text + gap + section + newline
    if not 0 <= start < end or text.count(SECTION_START) + text.count(SECTION_END) > 2:
        line = text.count("\n", 0, max(start, end)) + 1
        cure = f"keep one `{SECTION_START}` and, after it, one `{SECTION_END}`"
        raise GuardError(f"{file}:{line}: the marks of the guard's section do not pair, so nothing was written", cure)
    return text[:start] + section + text[end + len(SECTION_END) :]
