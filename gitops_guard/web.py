"""Makes every HTTP request of the guard. Each request is one attempt, and follows no redirect.

Only the caller knows where a redirect may lead, and which failure is worth another attempt. urllib3 is imported when a
request is made, since most checks make none.
"""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse, PoolManager

MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_BYTES_A_PART = 1 << 20


class Tls(NamedTuple):
    """The TLS settings of a connection, in addition to the system's certificate authorities."""

    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    is_unverified: bool = False


class NoAnswer(Exception):
    """A request got no complete answer. `reason` is the innermost error, such as a refused connection."""

    def __init__(self, reason: BaseException) -> None:
        from http.client import IncompleteRead

        super().__init__("the connection closed early" if isinstance(reason, IncompleteRead) else str(reason))
        self.reason = reason

    @property
    def is_timeout(self) -> bool:
        return isinstance(self.reason, TimeoutError)

    @property
    def is_dropped(self) -> bool:
        """Whether the connection was refused or cut, as happens while a server restarts."""
        from http.client import IncompleteRead
        from ssl import SSLEOFError

        is_cut = isinstance(self.reason, ConnectionError | IncompleteRead | SSLEOFError)
        return is_cut or "ended prematurely" in str(self)

    @property
    def is_host_down(self) -> bool:
        """Whether the host cannot be found or reached, so that another request to it would fail too."""
        from socket import gaierror

        no_route = isinstance(self.reason, OSError) and self.reason.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH)
        return no_route or isinstance(self.reason, gaierror | ConnectionRefusedError)


class Reply:
    """An answer with any status. Its body is read only on demand."""

    def __init__(self, response: "BaseHTTPResponse") -> None:
        self._response = response
        self.status = response.status
        self.reason = response.reason or ""
        self.headers: Mapping[str, str] = response.headers  # look-ups ignore letter case

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def redirect(self) -> str | None:
        """The target of a redirect as the server wrote it, or None if this is not a redirect."""
        return self.headers.get("Location") if self.status in _REDIRECTS else None

    @property
    def announced_bytes(self) -> int:
        """The length of the body according to the server, or 0 if the server does not say."""
        return self._response.length_remaining or 0

    @property
    def retry_after(self) -> float:
        """The number of seconds that the server asks the client to wait."""
        from urllib3 import Retry
        from urllib3.exceptions import InvalidHeader

        try:
            return Retry().get_retry_after(self._response) or 0
        except (InvalidHeader, ValueError, OverflowError):
            return 0

    def parts(self) -> Iterator[bytes]:
        """Yields the body in parts, as it arrives. Raises NoAnswer."""
        with _as_no_answer():
            while part := self._response.read1(_MOST_BYTES_A_PART):
                yield part

    def read(self) -> bytes:
        """Returns the whole body. Raises NoAnswer."""
        return b"".join(self.parts())


@contextmanager
def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    seconds_of_silence: float,
    body: bytes | None = None,
    tls: Tls | None = None,
) -> Iterator[Reply]:
    """Sends a request, and yields the reply. A name and password in the URL are not sent. Raises NoAnswer."""
    with _as_no_answer():
        address = _address(url)
        connections = _connections_to(address, _options_for(tls) if tls and any(tls) else {})
    with connections:
        with _as_no_answer():
            response = connections.urlopen(
                method,
                address.geturl(),
                body=body,
                headers={"User-Agent": "gitops-guard", **headers},
                timeout=seconds_of_silence,
                retries=False,
                redirect=False,
                preload_content=False,
                # Some servers label a chart's archive as gzip-encoded, but Helm needs it still compressed.
                decode_content=False,
            )
        with response:
            yield Reply(response)


def _address(url: str) -> SplitResult:
    parts = _without_login(urlsplit(url))
    # urllib3 ends the host at a backslash, so it would connect to another host than the one that the caller checked.
    if parts.scheme not in ("http", "https") or "\\" in parts.netloc:
        raise ValueError("it is not an http or https URL")
    return parts


def _without_login(parts: SplitResult) -> SplitResult:
    return parts._replace(netloc=parts.netloc.rpartition("@")[2])


def _options_for(tls: Tls) -> dict[str, Any]:
    import ssl

    from urllib3 import disable_warnings, exceptions

    context = ssl.create_default_context()
    if tls.ca_file:
        context.load_verify_locations(tls.ca_file)
    if tls.cert_file:
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(tls.cert_file, tls.key_file or None, password="")
    if tls.is_unverified:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        disable_warnings(exceptions.InsecureRequestWarning)
    return {"ssl_context": context, "cert_reqs": context.verify_mode}


def _connections_to(address: SplitResult, options: dict[str, Any]) -> "PoolManager":
    """Returns a connection pool that uses the proxy from the environment, which urllib3 does not look for by itself.
    urllib3 does trust the system's certificate authorities, or those of SSL_CERT_FILE.
    """
    from urllib.request import getproxies, proxy_bypass

    from urllib3 import PoolManager, ProxyManager, make_headers

    setting = getproxies().get(address.scheme)
    if not setting or proxy_bypass(address.netloc):
        return PoolManager(**options)
    # The login is split off first, since people leave a `/` or a `#` in a password unescaped.
    scheme, _, rest = setting.partition("://") if "://" in setting else ("http", "", setting)
    login, _, host = rest.rpartition("@")
    headers = make_headers(proxy_basic_auth=unquote(login) or None, proxy_basic_auth_encoding="utf-8")
    return ProxyManager(f"{scheme}://{host}", proxy_headers=headers, **options)


@contextmanager
def _as_no_answer() -> Iterator[None]:
    from http.client import HTTPException

    from urllib3.exceptions import HTTPError

    try:
        yield
    except (HTTPError, HTTPException, OSError, ValueError) as error:
        # urllib3's own texts name its pools and connections, which tell a user nothing.
        reason: BaseException = error
        while isinstance(reason, HTTPError) and (inner := _wrapped_in(reason)):
            reason = inner
        raise NoAnswer(reason) from None


def _wrapped_in(error: BaseException) -> BaseException | None:
    return next((argument for argument in error.args if isinstance(argument, BaseException)), error.__cause__)
