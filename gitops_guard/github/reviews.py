"""Works out which reviews of a pull request count as approvals."""

from collections.abc import Callable
from urllib.parse import quote

from ..model.context import Approval
from ..policy.rules import Policy
from ..report.phrases import some
from ..rules.trust import is_bot
from ..values.authors import is_named_in
from .api import Api, ApiError
from .event import PullRequest, text_at

# A review that only comments, or is still pending, leaves its author's verdict as it was.
_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


def approvals_of(api: Api, pull: PullRequest, head: str, policy: Policy, warn: Callable[[str], None]) -> list[Approval]:
    lists = [each for each in (policy.approvers, *(rule.approvers for rule in policy.rules)) if each]
    try:
        logins = _approving(api, pull, head) if lists else []
    except ApiError as error:
        warn(f"The reviews could not be read ({error}), so no approval counts. {error.cure('pull-requests: read')}")
        return []
    # Anyone who can read a repository can review. So a reviewer who only matches a glob also needs write access.
    by_glob = [name for name in logins if any(each.matches(name) and not is_named_in(each, name) for each in lists)]
    writers: list[str] = []
    try:
        writers.extend(name for name in by_glob if not is_bot(name) and _may_write(api, name))
        reason = "a glob matches only people who can write to the repository."
    except ApiError as error:
        reason = f"who can write to the repository could not be read ({error}). {error.cure('contents: read')}"
    if others := [name for name in by_glob if name not in writers]:
        warn(f"The approval of {some(others)} counts only where `approvers` names them in full: {reason}")
    return [Approval(name, head, is_outsider=name in others) for name in logins]


def _approving(api: Api, pull: PullRequest, head: str) -> list[str]:
    """Returns the logins whose latest review approves exactly this commit. GitHub lists reviews oldest first."""
    latest = {
        text_at(review, "user", "login").lower(): review
        for review in api.pages(f"{api.pull_request(pull.number)}/reviews")
        if text_at(review, "state") in _VERDICTS
    }
    return [
        login
        for login, review in latest.items()
        if login and review["state"] == "APPROVED" and text_at(review, "commit_id") == head
    ]


def _may_write(api: Api, login: str) -> bool:
    """Returns whether a user has write access to the repository.

    A review's `author_association` cannot answer this: it hides private members, and includes people who may only read.
    """
    answer = api.get(f"{api.repository}/collaborators/{quote(login, safe='')}/permission")
    # The role `maintain` is given as `write`, and `triage` as `read`.
    return text_at(answer, "permission") in ("admin", "write")
