"""Writes and updates the guard's one comment on a pull request."""

import os
from contextlib import suppress
from hashlib import sha256

from .api import Api, ApiError
from .event import text_at

# GitHub takes 65,536 characters, and the marker needs a few.
MOST_COMMENT_BYTES = 65_000
_ACTIONS_BOT = "github-actions[bot]"


def put_comment(api: Api, number: int, scope: str, page: str) -> None:
    """Creates or updates the comment.

    A job with a different `scope`, such as another environment, has its own comment.
    """
    marker = f"<!-- gitops-guard {sha256(scope.encode(errors='replace')).hexdigest()[:12]} -->"
    body = f"{marker}\n{page}"
    comments = f"{api.repository}/issues/{number}/comments"
    marked = [each for each in api.pages(comments) if text_at(each, "body").startswith(marker)]
    # Anyone can post a comment with the marker. If we wrote the verdict there, its author could edit the verdict.
    by_author = {text_at(each, "user", "login"): each for each in reversed(marked)}
    ours = by_author.get(_own_login(api, list(by_author))) if marked else None
    if not ours:
        api.post(comments, {"body": body})
    elif ours["body"] != body:
        api.patch(f"{api.repository}/issues/comments/{ours.get('id')}", {"body": body})


def _own_login(api: Api, authors: list[str]) -> str:
    """Returns the token's login. `/user` answers only for a person's token, and only GraphQL gives an app's login."""
    try:
        if login := text_at(api.get(f"{api.root}/user"), "login"):
            return login
    except ApiError as error:
        if not error.is_refusal:
            raise
    if any(author.endswith("[bot]") and author != _ACTIONS_BOT for author in authors):
        with suppress(ApiError):
            url = os.environ.get("GITHUB_GRAPHQL_URL", "")
            if login := text_at(api.post(url, {"query": "{viewer{login}}"}), "data", "viewer", "login"):
                return f"{login.removesuffix('[bot]')}[bot]"
    return _ACTIONS_BOT
