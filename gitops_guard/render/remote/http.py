"""Downloads over HTTP. A redirect is followed only as far as `remote` allows."""

import time
from base64 import b64encode
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit, urlunsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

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

_MOST_REDIRECTS = 10
_SECONDS_OF_SILENCE = 30


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *args: Any) -> None:
        return None


@dataclass(frozen=True)
class Download(Job[bytes]):
    url: str
    remote: tuple[str, ...]  # the policy's patterns
    repository: str = ""  # an allowed chart repository: all that lies below it is allowed too

    def run(self, sandbox: Sandbox) -> bytes:
        url, home = self.url, self.repository and self.repository.rstrip("/") + "/"
        allowed = address_globs([*self.remote, *([home + "**"] if home and "*" not in home else [])])
        for _ in range(_MOST_REDIRECTS):
            bare = url.partition("?")[0]
            if not url.startswith(("https://", "http://")) or not is_allowed(allowed, bare):
                raise NotListed(
                    f"{self.repository or self.url} leads to {bare}, which `remote` does not list", cure_for(bare)
                )
            try:
                is_home = home and urlsplit(url)[:2] == urlsplit(home)[:2]
                headers = _credentials(home, sandbox) if is_home else {}
                return sandbox.wait_for(partial(_read, url, headers))
            except HTTPError as error:
                if error.code not in (301, 302, 303, 307, 308) or not error.headers.get("Location"):
                    raise FetchFailed(f"{bare} answers {error.code} {error.reason}", CHECK_ACCESS) from None
                url = followed(url, error.headers["Location"])
            except (OSError, HTTPException, ValueError) as error:
                reason = getattr(error, "reason", error)
                if is_shortage(reason):
                    raise MachineFault(f"{bare} cannot be fetched: {reason}") from None
                raise FetchFailed(f"{bare} cannot be fetched: {reason}", CHECK_ACCESS) from None
        raise FetchFailed(f"{self.url} redirects without end", CHECK_ACCESS)


def followed(url: str, link: str) -> str:
    """Raises FetchFailed."""
    try:
        return urljoin(url, link)
    except ValueError:
        raise FetchFailed(f"{url.partition('?')[0]} leads to {link}, which is no address", CHECK_ACCESS) from None


def _read(url: str, headers: dict[str, str]) -> bytes:
    parts = urlsplit(url)
    url = urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))
    request = Request(url, headers={"User-Agent": "gitops-guard", **headers})
    content, deadline = bytearray(), time.monotonic() + processes.MOST_SECONDS
    with build_opener(_NoRedirects).open(request, timeout=_SECONDS_OF_SILENCE) as reply:
        while part := reply.read1(1 << 20):
            content += part
            if len(content) > processes.MOST_OUTPUT or time.monotonic() > deadline:
                raise ValueError(f"it is past the limit of 200 MB and {processes.MOST_SECONDS} s")
        if reply.length:
            raise ValueError("the connection closed early")
    return bytes(content)


def _credentials(repository: str, sandbox: Sandbox) -> dict[str, str]:
    """Those that `helm repo add` has saved."""
    file = Path(sandbox.run([sandbox.program("helm"), "env", "HELM_REPOSITORY_CONFIG"]).decode().strip())
    for each in list_at(parsed(file.read_bytes(), file.name), "repositories") if file.is_file() else ():
        if text_at(each, "url").rstrip("/") + "/" == repository and text_at(each, "username"):
            pair = f"{text_at(each, 'username')}:{text_at(each, 'password')}"
            return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
    return {}
