"""Guesses the policy's owner, and which commit authors are people, bots or coding agents."""

import re
from collections import Counter

from ..model.context import Commit
from ..policy.rules import Signs
from ..policy.write import flow
from ..rules.trust import DEFAULT_SIGNS, commit_sign
from ..values.authors import login_of
from ..values.globs import path_globs
from .survey import Survey
from .writing import comment, first_that_fit, paragraph, yaml_lines

_MACHINE = re.compile(
    r"bot\b|\b(ci|cd|robot|flux\w*|renovate|argo\w*|jenkins|automation|actions?|deploy\w*|agent|updater|no-?reply)\b",
    re.IGNORECASE,
)
_CODING_AGENT = re.compile(r"(?i)claude|copilot|codex|cursor|devin|aider|openhands|ampcode|opencode|gemini|jules")
_MERGED_BRANCH = re.compile(r"^Merge (?:pull request #[0-9]+ from [^/\s]+/|branch ')([^'\s]+)")
_PLAIN_AUTHOR = re.compile(r"[\w.+-]{1,48}(@[\w.-]{1,40})?")
_DEFAULT_OWNER = re.compile(r"^/?\*{1,2}[ \t]+(@[\w./-]{1,90})(?!\S)", re.MULTILINE)
_MOST_PEOPLE = 5
_LOGIN = "<login>"  # nobody can register this login, so uncommenting it unchanged trusts no stranger


def owner_lines(survey: Survey) -> list[str]:
    if owners := _DEFAULT_OWNER.findall(survey.code_owners):
        return [comment("from CODEOWNERS; refusals name this owner to ask", before=f"owner: {flow(owners[-1])}  ")]
    return ['# owner: "@example/platform"  # refusals name this owner to ask']


def is_by_machine(commit: Commit) -> bool:
    name = f"{commit.author} {login_of(commit.author_email).partition('@')[0]}"
    return bool(commit_sign(Signs(), commit._replace(message="")) or _MACHINE.search(name))


def is_by_coding_agent(commit: Commit) -> bool:
    """Tells whether a coding agent made the commit.

    The signs are those that `check` uses. Update bots such as Renovate show them too, so the commit must also name a
    known agent.
    """
    merged = _MERGED_BRANCH.match(commit.subject)
    if merged and path_globs(DEFAULT_SIGNS.branches).matches(merged[1]):
        return True
    credits = [line for line in commit.message.splitlines() if "-by:" in line.lower()]
    named = "\n".join((commit.author, commit.author_email, *credits))
    return bool(commit_sign(Signs(), commit) and _CODING_AGENT.search(named))


def people_lines(survey: Survey) -> list[str]:
    """Returns the `people` and `approvers` lines.

    They are commented out, because the list does not apply to `people`.
    """
    authors: Counter[str] = Counter()
    for commit in (landed.commit for landed in survey.history):
        login = login_of(commit.author_email)
        if not is_by_machine(commit) and _PLAIN_AUTHOR.fullmatch(login):
            authors[login] += 1
    people = first_that_fit((login for login, _ in authors.most_common(_MOST_PEOPLE)), lines=1)
    source = " These authors do not look like bots; are they all people?" if people else ""
    return [
        *paragraph(
            "Name `people` before you commit this: only the invariants apply to them, and they can edit this file. "
            f"Give each one's GitHub login and git address.{source}"
        ),
        *yaml_lines("people", people or [_LOGIN, "you@example.com"], is_commented=True),
        comment("may approve a change that is not on the list", before=f"# approvers: {flow([_LOGIN])}  "),
    ]
