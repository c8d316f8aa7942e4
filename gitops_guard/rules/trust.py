"""Decides whether an author is restricted to the list, and which errors an approval waives."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..model.context import Approval, Commit, Context
from ..model.findings import ERROR, Finding, FindingKind
from ..policy.rules import Policy, Signs
from ..values.authors import author_globs, is_named_in, login_of
from ..values.globs import Globs, path_globs

# The policy's top-level `approvers` may waive these findings.
WAIVABLE = (
    FindingKind.UNLISTED,
    FindingKind.OUT_OF_BOUNDS,
    FindingKind.OUTSIDE_WINDOW,
    FindingKind.RATE,
    FindingKind.NEEDS_APPROVAL,
    FindingKind.BUDGET,
    FindingKind.UNSEEN,
)
# Only the `approvers` of the rule that gives one of these findings may waive it.
_WAIVABLE_BY_RULE = (FindingKind.FORBIDDEN, FindingKind.INVARIANT, FindingKind.UNKNOWN)

# An agent whose name is also a person's name is recognised by its address.
_AGENT_ADDRESSES = author_globs(
    [
        "*[bot]",
        "noreply@anthropic.com",
        "copilot",
        "copilot@github.com",
        "*codex@openai.com",
        "noreply@openai.com",
        "cursoragent@cursor.com",
        "*@devin.ai",
        "*@aider.chat",
        "openhands@all-hands.dev",
        "amp@ampcode.com",
        "noreply@opencode.ai",
        "gemini-cli*@google.com",
    ]
)
_AGENT_NAMES = re.compile(
    r"(claude( (code|opus|sonnet|haiku)\b.*)?|(github )?copilot|(openai )?codex"
    r"|cursor( agent)?|devin ai|aider\b.*|.*\[bot\])",
    re.IGNORECASE,
)
DEFAULT_SIGNS = Signs(
    branches=tuple(
        f"{agent}/**" for agent in ("copilot", "claude", "codex", "cursor", "devin", "jules", "openhands", "opencode")
    ),
    variables=(
        "CLAUDECODE",
        "CLAUDE_CODE_ENTRYPOINT",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_THREAD_ID",
        "CURSOR_AGENT",
        "GEMINI_CLI",
        "OPENCODE",
        "AI_AGENT",
    ),
)
_TRAILER = re.compile(r"^[ \t]*([A-Za-z][\w-]*)[ \t]*:(.*)$", re.MULTILINE)
_CREDITS = ("co-authored-by", "assisted-by", "generated-by")
_REF_PREFIX = re.compile(r"^(refs/heads/|(refs/)?remotes/[^/]+/|origin/)")


class AuthorTrust(NamedTuple):
    author: str | None
    is_restricted: bool
    reason: str  # why the author is restricted, or why not
    is_author_reason: bool = False  # True if `reason` must follow the author's name, as "is a bot" does
    approvals: tuple[Approval, ...] = ()  # only the approvals that count

    def approver_among(self, approvers: Globs) -> str | None:
        for name, _, is_outsider in self.approvals:
            if approvers.matches(name) and (is_named_in(approvers, name) or not (is_outsider or is_bot(name))):
                return name
        return None


def is_bot(author: str) -> bool:
    return _AGENT_ADDRESSES.matches(author)


def trust_of(policy: Policy, context: Context) -> AuthorTrust:
    author = context.author and login_of(context.author)
    approvals = tuple(
        approval._replace(name=login_of(approval.name))
        for approval in context.approvals
        if login_of(approval.name) not in (author, "")
        and (approval.commit is None or (context.head or "").startswith(approval.commit))
    )
    if not policy.people or not author:
        reason = "no author is known" if policy.people else "the policy names no `people`"
        return AuthorTrust(author or None, True, reason, False, approvals)
    if why := _why_no_person(policy, author):
        return AuthorTrust(author, True, why, True, approvals)
    sign = "--agent was given" if context.is_agent else agent_sign(policy.signs, context)
    sign = sign or _restricted_contributor(policy, context)
    return AuthorTrust(author, bool(sign), sign or "is one of `people`", not sign, approvals)


def _why_no_person(policy: Policy, name: str) -> str | None:
    if is_bot(name):
        return "is a bot"
    return None if policy.people.matches(name) else "is not one of `people`"


def _restricted_contributor(policy: Policy, context: Context) -> str | None:
    for login, deed in context.contributors:
        if why := _why_no_person(policy, login):
            return f"{login} {deed}, and {why}"
    return None


def agent_sign(signs: Signs, context: Context) -> str | None:
    branch = (context.branch or "").lower()
    branches = [branch, _REF_PREFIX.sub("", branch)] if branch else []
    # The default signs are matched separately, so a `!` in a policy cannot turn one of them off.
    for listed in (DEFAULT_SIGNS, signs):
        if any(map(path_globs(map(str.lower, listed.branches)).matches, branches)):
            return f"the branch {context.branch} is an agent's"
        if name := next(filter(Globs(listed.variables).matches, sorted(context.variables)), None):
            return f"the variable {name} is set"
    for commit in context.commits:
        if sign := commit_sign(signs, commit):
            return f"commit {commit.id[:10]} {sign}"
    return None


def commit_sign(signs: Signs, commit: Commit) -> str | None:
    if commit.author.lower().endswith("[bot]") or _AGENT_ADDRESSES.matches(commit.author_email):
        return f"is by {commit.author}"
    trailers = Globs(map(str.lower, signs.trailers))
    for key, written in _TRAILER.findall(commit.message):
        value = written.strip()
        name, _, address = (part.strip() for part in value.removesuffix(">").partition("<"))
        credits_agent = key.lower() in _CREDITS and (_AGENT_ADDRESSES.matches(address) or _AGENT_NAMES.fullmatch(name))
        spellings = [key, *(text for part in (value, name, address) if part for text in (part, f"{key}: {part}"))]
        if credits_agent or any(trailers.matches(text.lower()) for text in spellings):
            return f"has the trailer `{key}: {value}`"
    return None


def approvals_of(
    findings: Iterable[Finding], policy: Policy, trust: AuthorTrust, edits_only_guardrails: bool
) -> dict[Finding, str]:
    """Returns the errors that an approval waives, each with the reason that a report shows."""
    rules = {rule.id: rule for rule in (*policy.forbids, *policy.invariants)}
    waivers = {}
    for finding in findings:
        if finding.kind in WAIVABLE or (finding.kind is FindingKind.GUARDRAIL and edits_only_guardrails):
            approvers = policy.approvers
        elif finding.kind in _WAIVABLE_BY_RULE and finding.rule in rules:
            approvers = rules[finding.rule].approvers
        else:
            continue
        if finding.severity == ERROR and (name := trust.approver_among(approvers)):
            waivers[finding] = f"approved by {name}"
    return waivers
