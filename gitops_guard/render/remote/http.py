"""Sends one HTTP request, with its limits and its retries. Redirects are not followed."""

import io
from collections.abc import Mapping
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ... import web
from ...errors import MachineFault
from ...values.addresses import bare_address
from .. import processes
from ..blame import is_shortage
from ..sandbox import Sandbox
from .failures import FetchFailed, Unreachable
from .retries import with_retries

SECONDS_OF_SILENCE = 30
MOST_SECONDS = 120
_TOO_MANY_REQUESTS = 429


class Request(NamedTuple):
    url: str
    headers: Mapping[str, str] = {}
    tls: web.Tls = web.Tls()
    most_bytes: int | None = None  # by default, as much as a render may print
    form: bytes | None = None  # if set, the request is a POST


class Answer(NamedTuple):
    url: str
    status: int
    reason: str
    headers: Mapping[str, str]
    redirect: str | None  # an absolute URL
    content: bytes  # empty unless the request succeeded

    def checked(self) -> bytes:
        """Returns the content. Raises FetchFailed if the status is not a success."""
        if 200 <= self.status < 300:
            return self.content
        problem = _answers(self.url, self.status, self.reason)
        # A server that wants a login does not say whether the content is still there.
        raise Unreachable(problem) if self.status in (401, 403) else FetchFailed(problem)


def send(request: Request, sandbox: Sandbox) -> Answer:
    """Sends a request, with retries, and returns the answer. Raises FetchFailed and MachineFault."""
    host, silent_hosts = server_of(request.url), sandbox.fetcher.silent_hosts
    # With no network, a hundred charts must not each wait for the same host.
    if host in silent_hosts:
        raise Unreachable(_cannot_fetch(request.url, silent_hosts[host]), is_host_down=True)
    try:
        return with_retries(partial(_within_time, request, sandbox), sandbox)
    except Unreachable as failure:
        if failure.is_host_down:
            silent_hosts[host] = _reason_of(failure.__cause__)
        raise


def _within_time(request: Request, sandbox: Sandbox) -> Answer:
    """Makes one attempt, within a total time limit.

    A server that sends its headers very slowly is never silent for long, so another thread watches the clock.
    """
    is_given_up = Event()
    try:
        return sandbox.wait_for(partial(_attempt, request, is_given_up), MOST_SECONDS)
    except TimeoutError:
        raise Unreachable(_cannot_fetch(request.url, f"it is past the limit of {MOST_SECONDS} s")) from None
    finally:
        is_given_up.set()


def _attempt(request: Request, is_given_up: Event) -> Answer:
    url, method = request.url, "POST" if request.form else "GET"
    has_begun = False
    try:
        with web.request(method, url, request.headers, SECONDS_OF_SILENCE, request.form, request.tls) as reply:
            has_begun = True
            if reply.status == _TOO_MANY_REQUESTS or reply.status >= 500:
                problem = _answers(url, reply.status, reply.reason)
                raise Unreachable(problem, may_pass=True, retry_after=reply.retry_after)
            content = _body(reply, request, is_given_up) if reply.is_success else b""
            redirect = followed(url, reply.redirect) if reply.redirect else None
            return Answer(url, reply.status, reply.reason, reply.headers, redirect, content)
    except web.NoAnswer as error:
        if is_shortage(error.reason):
            raise MachineFault(_cannot_fetch(url, str(error))) from None
        is_host_down = error.is_host_down or (error.is_timeout and not has_begun)
        raise Unreachable(_cannot_fetch(url, _reason_of(error)), error.is_dropped, is_host_down=is_host_down) from error


def _reason_of(error: BaseException | None) -> str:
    is_timeout = isinstance(error, web.NoAnswer) and error.is_timeout
    return f"it sent nothing for {SECONDS_OF_SILENCE} s" if is_timeout else str(error)


def _body(reply: web.Reply, request: Request, is_given_up: Event) -> bytes:
    most_bytes = processes.MOST_OUTPUT if request.most_bytes is None else request.most_bytes
    too_large = FetchFailed(
        _cannot_fetch(request.url, f"it is past the limit of {most_bytes // 1024 // 1024} MB"),
        "check the address, or take it off `remote`",
    )
    if reply.announced_bytes > most_bytes:
        raise too_large
    content = io.BytesIO()
    for part in reply.parts():
        if content.tell() + len(part) > most_bytes:
            raise too_large
        if is_given_up.is_set():
            raise CancelledError
        content.write(part)
    return content.getvalue()


def _answers(url: str, status: int, reason: str) -> str:
    return f"{bare_address(url)} answers {status} {reason}".strip()


def _cannot_fetch(url: str, reason: str) -> str:
    return f"{bare_address(url)} cannot be fetched: {reason}"


def followed(url: str, link: str) -> str:
    """Returns the URL that a link or a redirect leads to. Spaces are escaped, as in Helm. Raises FetchFailed."""
    try:
        return urljoin(url, link.replace(" ", "%20"))
    except ValueError:
        raise FetchFailed(
            f"{bare_address(url)} leads to {link.partition('?')[0]}, which is not a valid address"
        ) from None


def server_of(url: str) -> str:
    """Returns the scheme, the host and the port of a URL. Raises FetchFailed."""
    try:
        parts = urlsplit(bare_address(url))
    except ValueError as error:
        raise FetchFailed(_cannot_fetch(url, str(error))) from None
    return f"{parts.scheme}://{parts.netloc}"
