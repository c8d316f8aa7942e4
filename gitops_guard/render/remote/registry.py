"""Sends requests to one repository of an OCI registry, with the login that the registry asks for.

A listed registry is trusted to name its token service and its storage, because large registries have both on other
hosts.
"""

import json
import re
import ssl
from functools import partial
from typing import Any
from urllib.parse import urlencode

from ... import web
from ...values.addresses import bare_address
from ..sandbox import Sandbox
from ..specs import text_at, texts_at
from .credentials import DOCKER_HUB, registry_login
from .failures import FetchFailed
from .http import Answer, Request, followed, send, server_of

# The OCI specification asks a registry to accept manifests up to this size.
MOST_JSON_BYTES = 4 * 1024 * 1024
_MOST_PAGES = 1000
_SECONDS_FOR_LOOPBACK = 5
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")
_PARAMETER = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s,]+))')
_NEXT_PAGE = re.compile(r'<([^>]+)>\s*;\s*rel="?next')


class Repository:
    def __init__(self, url: str, is_plain_http: bool, sandbox: Sandbox) -> None:
        self._url, self._sandbox = url, sandbox
        host, _, self._name = bare_address(url).removeprefix("oci://").partition("/")
        self._host = DOCKER_HUB if host in ("docker.io", "index.docker.io") else host
        is_plain_http = is_plain_http or (bool(_LOOPBACK.fullmatch(host)) and not self._has_tls())
        self._server = f"{'http' if is_plain_http else 'https'}://{self._host}"
        self._authorization: dict[str, str] = {}

    def _has_tls(self) -> bool:
        """Returns whether a registry on this machine has TLS. As in Docker, such a registry need not have it."""

        def probe() -> bool:
            try:
                with web.request("GET", f"https://{self._host}/v2/", {}, _SECONDS_FOR_LOOPBACK):
                    return True
            except web.NoAnswer as error:
                return isinstance(error.reason, ssl.SSLCertVerificationError)

        return self._sandbox.fetcher.once(("has TLS", self._host), probe)

    def get(self, path: str, accept: str = "*/*", most_bytes: int | None = MOST_JSON_BYTES) -> Answer:
        """Sends a GET request. `path` is relative to the repository, or an absolute URL. Raises FetchFailed."""
        url, has_logged_in = followed(f"{self._server}/v2/{self._name}/", path), False
        for _ in range(web.MOST_REDIRECTS):
            is_own = server_of(url) == server_of(self._server)
            headers = {"Accept": accept, **(self._authorization if is_own else {})}
            answer = send(Request(url, headers, most_bytes=most_bytes), self._sandbox)
            if answer.status == 401 and is_own and not has_logged_in:
                self._authorization, has_logged_in = self._log_in(answer.headers.get("WWW-Authenticate", "")), True
            elif answer.redirect:
                url = answer.redirect
            else:
                return answer
        raise FetchFailed(f"{bare_address(self._url)} redirects too many times")

    def tags(self) -> list[str]:
        """Returns all tags, or [] if the registry has no such repository."""
        tags, page = list[str](), "tags/list"
        for _ in range(_MOST_PAGES):
            if (answer := self.get(page, most_bytes=None)).status == 404:
                return tags
            tags += texts_at(json_in(answer), "tags")
            if not (link := _NEXT_PAGE.search(answer.headers.get("Link", ""))):
                return tags
            page = followed(answer.url, link[1])
        raise FetchFailed(f"{bare_address(self._url)} has too many pages of tags")

    def _log_in(self, challenge: str) -> dict[str, str]:
        """Returns the headers for the next requests."""
        find_login = partial(registry_login, self._url, self._host, self._sandbox)
        login = self._sandbox.fetcher.once(("login", self._url.removesuffix(self._name)), find_login)
        if not challenge.lower().startswith("bearer"):
            return login.headers
        asked = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(challenge)}
        realm = followed(self._server, asked.get("realm", ""))
        if self._server.startswith("https:") and not realm.startswith("https:"):
            raise FetchFailed(f"{self._server} asks for a login at {bare_address(realm)}, which has no TLS")
        query = {"service": asked.get("service", ""), "scope": f"repository:{self._name}:pull"}
        if login.identity_token:
            form = {"grant_type": "refresh_token", "refresh_token": login.identity_token, "client_id": "gitops-guard"}
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            request = Request(realm, headers, form=urlencode(query | form).encode())
        else:
            request = Request(f"{realm}{'&' if '?' in realm else '?'}{urlencode(query)}", login.headers)
        grant = json_in(send(request._replace(most_bytes=MOST_JSON_BYTES), self._sandbox))
        token = text_at(grant, "token") or text_at(grant, "access_token")
        # A token with a line break is dropped, because the error for such a header would quote the token.
        return {"Authorization": f"Bearer {token}"} if token.isprintable() else {}


def json_in(answer: Answer) -> Any:
    """Returns the parsed JSON of an answer. Raises FetchFailed."""
    try:
        return json.loads(answer.checked())
    except (ValueError, RecursionError):
        raise FetchFailed(f"{bare_address(answer.url)} answers with something other than JSON") from None
