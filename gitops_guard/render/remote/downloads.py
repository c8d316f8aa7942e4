"""Downloads files from web servers. A link or a redirect is followed only if `remote` allows its target."""

import posixpath
from dataclasses import dataclass
from typing import NamedTuple

from ... import web
from ...values.addresses import bare_address, is_below, plain_address, with_release_storage
from ..sandbox import Sandbox
from .access import Routes, not_listed
from .credentials import Login, mirror_login
from .failures import FetchFailed
from .fetch import Fetch, Fetched, Resolved
from .http import Request, send, server_of
from .ranges import is_full_version


class Home(NamedTuple):
    """A chart repository. An address below it need not be listed under `remote`, and gets the repository's login."""

    address: str = ""  # as a manifest names it
    url: str = ""  # where it is read from, which may be a mirror
    login: Login = Login()

    def holds(self, url: str) -> bool:
        return bool(self.url) and is_below(url, self.url)

    def original_of(self, url: str) -> str:
        """Returns the original address of a URL at the mirror, because `remote` lists only original addresses."""
        bare = bare_address(url)
        return bare_address(self.address) + bare.removeprefix(bare_address(self.url)) if self.holds(url) else bare


def download(url: str, routes: Routes, home: Home, sandbox: Sandbox, version: str = "") -> Fetched:
    """Downloads a file, and follows the allowed redirects. Raises Blind and Failed.

    If `url` is a link to a chart, `version` is that chart's version.
    """
    first, via = bare_address(url), list[str]()
    for hop in range(web.MOST_REDIRECTS):
        original = home.original_of(url)
        if not url.startswith(("https://", "http://")) or not routes.allows(original, home.address):
            source = bare_address(home.address) or first
            raise not_listed(f"{source} leads to {original}", _pattern_for(original, version, is_redirect=bool(hop)))
        # The caller has already checked the file's own address, or everything below the chart's repository.
        if not is_below(original, home.address or first):
            via.append(original)
        answer = send(_request(url, routes, home, sandbox), sandbox)
        if not answer.redirect:
            return Fetched(answer.checked(), via=tuple(via))
        url = answer.redirect
    raise FetchFailed(f"{first} redirects too many times")


def _request(url: str, routes: Routes, home: Home, sandbox: Sandbox) -> Request:
    # Another server gets no login, but its certificate may come from the same authority.
    login = Login(tls=web.Tls(home.login.tls.ca_file))
    if not home.holds(url) and (mirror := routes.mirror_of(url)):
        # The query of a chart's link is a token for the original server, so the mirror does not get it.
        url = mirror.partition("?")[0] if home.url else mirror
        login = mirror_login(url, sandbox)
    elif home.url and (home.login.goes_everywhere or server_of(url) == server_of(home.url)):
        login = home.login
    return Request(url, login.headers, login.tls)


def _pattern_for(address: str, version: str, is_redirect: bool) -> str:
    """Returns the pattern to list under `remote`, chosen so that it covers the chart's next version too."""
    if not version:
        return address
    # A redirect leads to a storage service, whose paths have nothing in common.
    if is_redirect:
        return f"{server_of(address)}/**"
    host = server_of(address)
    folder = posixpath.dirname(address.removeprefix(host).partition(version)[0]).rstrip("/")
    return " and ".join(with_release_storage(f"{host}{folder}/**"))


@dataclass(frozen=True)
class File(Fetch):
    """A job that fetches a manifest or a values file by its URL."""

    url: str

    def __str__(self) -> str:
        return bare_address(self.url)

    @property
    def place(self) -> tuple[object, ...]:
        return (plain_address(self.url),)

    @property
    def wanted(self) -> str:
        return ""

    @property
    def _version(self) -> str:
        """The version in the URL, or "". A file of a release has the version as one segment of its path."""
        return next(filter(is_full_version, bare_address(self.url).split("/")[3:]), "")

    def resolve(self, sandbox: Sandbox) -> Resolved:
        version = self._version
        return Resolved("", "", lambda: download(self.url, self.routes, Home(), sandbox, version), bool(version))
