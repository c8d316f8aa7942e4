"""Calls to GitHub's API, for one repository."""

import json
import math
import os
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urljoin

from .. import web
from ..errors import retried
from .event import text_at

_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "Content-Type": "application/json",
    "X-GitHub-Api-Version": "2022-11-28",
}
_PAUSES = (0.5, 2.0)
_TIMEOUT = 20
_MOST_PAGES = 100
# In seconds. If a response gives no waiting time, GitHub asks clients to wait a minute, and longer on each retry.
_FIRST_LIMIT_WAIT = 60
_MOST_LIMIT_WAIT = 180  # in one run
_MOST_LIMIT_RETRIES = 3


class ApiError(Exception):
    def __init__(self, problem: str, status: int | None = None) -> None:
        super().__init__(problem)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """Whether the token lacks permission. GitHub answers 404 for anything that the token may not see."""
        return self.status in (401, 403, 404)

    def cure(self, permission: str) -> str:
        return f"The job needs `{permission}`." if self.is_refusal else "Run the job again."


class RateLimited(ApiError):
    def __init__(self, status: int, wait: int | None) -> None:
        super().__init__(f"HTTP {status}: the token is past GitHub's rate limit")
        self.wait = wait  # in seconds, if GitHub says

    def cure(self, permission: str) -> str:
        return f"Run the job again {f'in {math.ceil(self.wait / 60)} min' if self.wait else 'later'}."


def _pause_after(error: Exception, planned: float) -> float | None:
    is_server_error = isinstance(error, ApiError) and (error.status or 0) >= 500
    return planned if is_server_error else None


class Api:
    def __init__(self, token: str) -> None:
        self._token = token
        self.root = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self.repository = f"{self.root}/repos/{os.environ.get('GITHUB_REPOSITORY', '')}"
        self._waits: list[int] = []
        self._limit: RateLimited | None = None  # a rate limit that lasts too long to wait for

    def pull_request(self, number: int | None) -> str:
        if not number:
            raise ApiError("the event has no pull request number")
        return f"{self.repository}/pulls/{number}"

    def get(self, url: str) -> Any:
        return self._retried("GET", url)[0]

    def patch(self, url: str, data: dict[str, str]) -> None:
        self._retried("PATCH", url, data)

    def post(self, url: str, data: dict[str, str]) -> Any:
        """Sends a POST. It is not retried after a server error, because it may have taken effect."""
        return self._within_limit("POST", url, data)[0]

    def pages(self, url: str, **query: str) -> Iterator[Any]:
        """Yields the items of every page, or raises.

        A partial list is unsafe: a later review can overrule an earlier one.
        """
        url = f"{url}?{urlencode({'per_page': 100, **query})}"
        for _ in range(_MOST_PAGES):
            page, links = self._retried("GET", url)
            if not isinstance(page, list):
                raise ApiError("the answer is not a list")
            yield from page
            if not (following := _NEXT_PAGE.search(links)):
                return
            url = following[1]
            if not url.startswith(f"{self.root}/"):
                raise ApiError("the next page is on another server")
        raise ApiError(f"there are more than {_MOST_PAGES} pages")

    def _retried(self, method: str, url: str, data: dict[str, str] | None = None) -> tuple[Any, str]:
        return retried(lambda: self._within_limit(method, url, data), _PAUSES, _pause_after, time.sleep)

    def _within_limit(self, method: str, url: str, data: dict[str, str] | None) -> tuple[Any, str]:
        while not self._limit:
            try:
                return self._call(method, url, data)
            except RateLimited as limit:
                wait = _FIRST_LIMIT_WAIT * 2 ** len(self._waits) if limit.wait is None else limit.wait
                if len(self._waits) == _MOST_LIMIT_RETRIES or sum(self._waits) + wait > _MOST_LIMIT_WAIT:
                    self._limit = limit
                else:
                    self._waits.append(wait)
                    time.sleep(wait)
        # GitHub may ban a client that goes on calling.
        raise self._limit

    def _call(self, method: str, url: str, data: dict[str, str] | None) -> tuple[Any, str]:
        if not self._token:
            raise ApiError("`github-token` is empty")
        try:
            return _send(method, url, json.dumps(data).encode() if data else None, self._token)
        except web.NoAnswer as error:
            if isinstance(error.reason, OSError):
                raise ApiError(f"no answer: {error}") from None
            raise _malformed(error.reason) from None
        except ValueError as error:
            raise _malformed(error) from None


def _send(method: str, url: str, body: bytes | None, token: str) -> tuple[Any, str]:
    """Returns the response's JSON and its Link header.

    Only a GET follows a redirect, and it does so without the token.
    """
    headers = _HEADERS | {"Authorization": f"Bearer {token}"}
    for _ in range(web.MOST_REDIRECTS + 1):
        with web.request(method, url, headers, _TIMEOUT, body) as reply:
            if reply.is_success:
                return json.loads(reply.read()), reply.headers.get("Link", "")
            if method != "GET" or not reply.redirect:
                raise _api_error(reply)
            url, headers = urljoin(url, reply.redirect), _HEADERS
    raise ApiError(f"HTTP {reply.status}: it redirects without end", reply.status)


def _malformed(error: BaseException) -> ApiError:
    # The error's text may quote the token.
    return ApiError(f"the call or its answer is malformed: {type(error).__name__}")


def _api_error(reply: web.Reply) -> ApiError:
    complaint = _complaint(reply)
    after = reply.headers.get("Retry-After", "")
    reset = reply.headers.get("X-RateLimit-Reset", "")
    is_spent = reply.headers.get("X-RateLimit-Remaining") == "0"
    # GitHub answers 403 both for a rate limit and for a missing permission. Only these signs tell the two apart.
    names_limit = bool(after) or is_spent or "rate limit" in complaint.lower()
    is_rate_limit = reply.status == 429 or (reply.status == 403 and names_limit)
    if not is_rate_limit:
        return ApiError(f"HTTP {reply.status}: {complaint}", reply.status)
    waits = [int(after)] if after.isdecimal() else []
    if is_spent and reset.isdecimal():
        waits.append(max(1, math.ceil(int(reset) - time.time())))
    return RateLimited(reply.status, max(waits, default=None))


def _complaint(reply: web.Reply) -> str:
    try:
        return text_at(json.loads(reply.read()), "message")[:200] or reply.reason
    except (web.NoAnswer, ValueError):
        return reply.reason
