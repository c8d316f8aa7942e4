"""Addresses of git repositories, chart repositories and registries."""

import re
from collections.abc import Iterable
from functools import lru_cache

from .globs import Globs, Matcher, path_matcher

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/]*@)?([^/]*)(.*)", re.DOTALL)
_SCP = re.compile(r"(?:[^/@:]+@)?([^/@:]+):(?![0-9]+/)/?(.*)", re.DOTALL)
_USUAL_PORTS = {"ssh": ":22", "https": ":443", "http": ":80"}
# With these, a client or a server may end up at another host or path than the one that a glob was held against.
_MISLEADING = re.compile(
    r"(?i)[\\\x00-\x20\x7f]|(?:^|/)(?:\.|%2e){1,2}(?:[/?#;]|$)|%5c|^[^/]*//[^/]*[?#]|\.\.%2f|%2f\.\."
)


def plain_address(address: str) -> str:
    """With no user, no usual port and no last slash. scp's `host:path` becomes an ssh:// address."""
    if match := _URL.fullmatch(address):
        scheme, host, path = match[1].lower(), match[2].lower(), match[3]
    elif match := _SCP.fullmatch(address):
        scheme, host, path = "ssh", match[1].lower(), "/" + match[2]
    else:
        return address.rstrip("/")
    return f"{scheme}://{host.removesuffix(_USUAL_PORTS.get(scheme, ''))}{path}".rstrip("/")


def bare_address(address: str) -> str:
    """As `plain_address`, and with no query. That may hold a token, so no message shows it."""
    return plain_address(address.partition("?")[0])


def is_below(address: str, folder: str) -> bool:
    """Or is that folder itself."""
    return f"{bare_address(address)}/".startswith(f"{bare_address(folder)}/")


def login_in(address: str) -> str:
    """The `USER:PASSWORD` of a URL, or an empty text."""
    return address.partition("://")[2].partition("/")[0].rpartition("@")[0]


def with_release_storage(pattern: str) -> list[str]:
    """GitHub redirects the download of a release's file to another host, which `remote` must list too."""
    is_release = re.match(r"https://github\.com/[^/]+/[^/]+/releases/", pattern)
    return [pattern, "https://release-assets.githubusercontent.com/**"] if is_release else [pattern]


@lru_cache(maxsize=256)
def repository_key(address: str) -> str:
    """Equal for the spellings of one git repository."""
    key = re.sub(r"^(?:[^/]*://)?(?:[^/]*@)?", "", plain_address(address.strip()))
    return key.lower().removesuffix(".git").rstrip("/")


def has_scheme(address: str) -> bool:
    """Whether it has one that the guard can fetch by."""
    return plain_address(address).startswith(("https://", "http://", "oci://", "ssh://", "git://"))


def is_misleading(address: str) -> bool:
    return bool(_MISLEADING.search(address))


def address_globs(patterns: Iterable[str]) -> Globs:
    return Globs(patterns, _address_matcher)


def _address_matcher(pattern: str) -> Matcher:
    """`HOST/**` takes in `HOST` itself."""
    pattern = plain_address(pattern)
    matchers = [path_matcher(each.removesuffix(".git")) for each in {pattern, pattern.removesuffix("/**")}]

    def matches(address: str) -> bool:
        return any(match(plain_address(address).removesuffix(".git")) for match in matchers)

    return matches
