"""Addresses of git repositories, chart repositories and registries."""

import re
from collections.abc import Iterable
from functools import lru_cache

from .globs import Globs, Matcher, path_matcher

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/]*@)?([^/]*)(.*)", re.DOTALL)
_SCP = re.compile(r"(?:[^/@:]+@)?([^/@:]+):(?![0-9]+/)/?(.*)", re.DOTALL)
_USUAL_PORTS = {"ssh": ":22", "https": ":443", "http": ":80"}
# With these characters, a client or a server may reach another host or path than the one that a glob matched.
_MISLEADING = re.compile(
    r"(?i)[\\\x00-\x20\x7f]|(?:^|/)(?:\.|%2e){1,2}(?:[/?#;]|$)|%5c|^[^/]*//[^/]*[?#]|\.\.%2f|%2f\.\."
)


def plain_address(address: str) -> str:
    """Returns the address without user, default port and trailing slash. scp's `host:path` becomes an ssh:// URL."""
    if match := _URL.fullmatch(address):
        scheme, host, path = match[1].lower(), match[2].lower(), match[3]
    elif match := _SCP.fullmatch(address):
        scheme, host, path = "ssh", match[1].lower(), "/" + match[2]
    else:
        return address.rstrip("/")
    return f"{scheme}://{host.removesuffix(_USUAL_PORTS.get(scheme, ''))}{path}".rstrip("/")


def bare_address(address: str) -> str:
    """Works like `plain_address`, and also removes the query. A query may contain a token, so no message shows it."""
    return plain_address(address.partition("?")[0])


def is_below(address: str, folder: str) -> bool:
    """Returns whether the address is the folder itself or lies below the folder."""
    return f"{bare_address(address)}/".startswith(f"{bare_address(folder)}/")


def login_in(address: str) -> str:
    """Returns the `USER:PASSWORD` of a URL, or an empty string."""
    return address.partition("://")[2].partition("/")[0].rpartition("@")[0]


def with_release_storage(pattern: str) -> list[str]:
    """Returns the patterns that `remote` needs for an address. GitHub redirects release downloads to another host."""
    is_release = re.match(r"https://github\.com/[^/]+/[^/]+/releases/", pattern)
    return [pattern, "https://release-assets.githubusercontent.com/**"] if is_release else [pattern]


@lru_cache(maxsize=256)
def repository_key(address: str) -> str:
    """Returns a key that is equal for all spellings of one git repository's address."""
    key = re.sub(r"^(?:[^/]*://)?(?:[^/]*@)?", "", plain_address(address.strip()))
    return key.lower().removesuffix(".git").rstrip("/")


def has_scheme(address: str) -> bool:
    """Returns whether the address has a scheme that the guard can fetch."""
    return plain_address(address).startswith(("https://", "http://", "oci://", "ssh://", "git://"))


def is_misleading(address: str) -> bool:
    return bool(_MISLEADING.search(address))


def address_globs(patterns: Iterable[str]) -> Globs:
    return Globs(patterns, _address_matcher)


def _address_matcher(pattern: str) -> Matcher:
    """Returns a matcher for an address glob. `HOST/**` also matches `HOST` itself."""
    pattern = plain_address(pattern)
    matchers = [path_matcher(glob.removesuffix(".git")) for glob in {pattern, pattern.removesuffix("/**")}]

    def matches(address: str) -> bool:
        return any(match(plain_address(address).removesuffix(".git")) for match in matchers)

    return matches
