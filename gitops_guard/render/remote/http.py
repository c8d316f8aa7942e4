"""Downloads over HTTP. A redirect is followed only as far as `remote` allows."""

import time
from base64 import b64encode
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ... import web
from ...errors import MachineFault
from ...values.addresses import address_globs
from ...values.data import list_at
from .. import processes
from ..blame import is_shortage
from ..plans import Job
from ..processes import FetchFailed, NotListed
from ..sandbox import Sandbox
from ..specs import parsed, text_at
from .access import CHECK_ACCESS, cure_for, is_allowed

_SECONDS_OF_SILENCE = 30


class _Redirect(NamedTuple):
    location: str


@dataclass(frozen=True)
class Download(Job[bytes]):
    url: str
    remote: tuple[str, ...]  # the policy's patterns
    repository: str = ""  # an allowed chart repository: all that lies below it is allowed too

    def run(self, sandbox: Sandbox) -> bytes:
        url, home = self.url, self.repository and self.repository.rstrip("/") + "/"
        allowed = address_globs([*self.remote, *([home + "**"] if home and "*" not in home else [])])
        for _ in range(web.MOST_REDIRECTS):
            bare = _without_query(url)
            if not url.startswith(("https://", "http://")) or not is_allowed(allowed, bare):
                raise NotListed(
                    f"{self.repository or self.url} leads to {bare}, which `remote` does not list", cure_for(bare)
                )
            headers = _credentials(home, sandbox) if home and _is_same_server(url, home) else {}
            answer = sandbox.wait_for(partial(_get, url, headers))
            if isinstance(answer, bytes):
                return answer
            url = followed(url, answer.location)
        raise FetchFailed(f"{self.url} redirects without end", CHECK_ACCESS)


def followed(url: str, link: str) -> str:
    """Raises FetchFailed."""
    try:
        return urljoin(url, link)
    except ValueError:
        raise FetchFailed(f"{_without_query(url)} leads to {link}, which is no address", CHECK_ACCESS) from None


def _without_query(url: str) -> str:
    """A query may hold a token, so no message shows it."""
    return url.partition("?")[0]


def _is_same_server(url: str, other: str) -> bool:
    """Raises FetchFailed."""
    try:
        return urlsplit(url)[:2] == urlsplit(other)[:2]
    except ValueError as error:
        raise _cannot_fetch(url, str(error)) from None


def _get(url: str, headers: dict[str, str]) -> bytes | _Redirect:
    """Raises FetchFailed and MachineFault."""
    content, deadline = bytearray(), time.monotonic() + processes.MOST_SECONDS
    try:
        with web.request("GET", url, headers, _SECONDS_OF_SILENCE) as reply:
            if reply.redirect:
                return _Redirect(reply.redirect)
            if not reply.is_success:
                raise FetchFailed(f"{_without_query(url)} answers {reply.status} {reply.reason}", CHECK_ACCESS)
            for part in reply.parts():
                content += part
                if len(content) > processes.MOST_OUTPUT or time.monotonic() > deadline:
                    raise _cannot_fetch(url, f"it is past the limit of 200 MB and {processes.MOST_SECONDS} s")
    except web.NoAnswer as error:
        if is_shortage(error.reason):
            raise MachineFault(f"{_without_query(url)} cannot be fetched: {error}") from None
        raise _cannot_fetch(url, str(error)) from None
    return bytes(content)


def _cannot_fetch(url: str, reason: str) -> FetchFailed:
    return FetchFailed(f"{_without_query(url)} cannot be fetched: {reason}", CHECK_ACCESS)


def _credentials(repository: str, sandbox: Sandbox) -> dict[str, str]:
    """Those that `helm repo add` has saved."""
    file = Path(sandbox.run([sandbox.program("helm"), "env", "HELM_REPOSITORY_CONFIG"]).decode().strip())
    saved = list_at(parsed(file.read_bytes(), file.name), "repositories") if file.is_file() else []
    for entry in saved:
        if text_at(entry, "url").rstrip("/") + "/" == repository and text_at(entry, "username"):
            pair = f"{text_at(entry, 'username')}:{text_at(entry, 'password')}"
            return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
    return {}
