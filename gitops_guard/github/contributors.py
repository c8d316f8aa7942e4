"""Finds who else contributed to a pull request: the authors of its commits, and the people who pushed them."""

from collections.abc import Callable, Iterator
from urllib.parse import quote

from ..model.context import Contributor
from .api import Api, ApiError
from .event import PullRequest, text_at

_MOST_COMMITS_LISTED = 250


def contributors_of(api: Api, pull: PullRequest, commits: set[str], warn: Callable[[str], None]) -> list[Contributor]:
    """Returns the pull request's commit authors and pushers.

    `commits` are the change's commits that git knows of. The API adds any that a merge queue has squashed.
    """
    found, commits = list(pull.pushers), commits | {pull.head}
    outcome = "so an agent among them would be missed."
    try:
        listed = list(api.pages(f"{api.pull_request(pull.number)}/commits"))
        commits |= {text_at(each, "sha") for each in listed}
        # An email address that belongs to no account has no login.
        authors = ((text_at(each, "author", "login"), text_at(each, "sha")) for each in listed)
        found += [Contributor(login, f"is the author of commit {commit[:10]}") for login, commit in authors if login]
        if pull.commits > len(listed) >= _MOST_COMMITS_LISTED:
            warn(f"GitHub names the authors of the first {len(listed)} commits and not of the others, {outcome}")
    except ApiError as error:
        warn(f"The commits' authors could not be read ({error}), {outcome} {error.cure('pull-requests: read')}")
    try:
        found.extend(_pushers(api, pull, commits))
    except ApiError as error:
        warn(f"The list of earlier pushes could not be read ({error}), {outcome} {error.cure('contents: read')}")
    return found


def _pushers(api: Api, pull: PullRequest, commits: set[str]) -> Iterator[Contributor]:
    """Yields everyone who pushed one of these commits to the branch.

    The event is not enough: it names only the sender of its own push, and an edit of the title starts a run that names
    no pusher.
    """
    repository = f"{api.root}/repos/{quote(pull.repository)}" if pull.repository else api.repository
    # GitHub lists the newest activity first.
    for each in api.pages(f"{repository}/activity", ref=f"refs/heads/{pull.branch}"):
        login, commit = text_at(each, "actor", "login"), text_at(each, "after")
        if login and commit in commits:
            yield Contributor(login, f"pushed commit {commit[:10]}")
        if text_at(each, "activity_type") == "branch_creation":
            return
