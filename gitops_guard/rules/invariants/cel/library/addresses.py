"""The CEL functions for URLs, IP addresses and CIDR ranges."""

import re
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface
from typing import Any
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

from .declaring import accepts, declare, unwrap, wrap

_URL_START = re.compile(r"/|\*$|[A-Za-z][A-Za-z0-9+.-]*:")
_HOST = re.compile(r"(?P<name>\[[^\]]*\]|[^\s\[\]\\^`{|}]*?)(?::(?P<port>[0-9]*))?")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_KEPT_IN_PATH = "/$&+,:;=@"


def url(text: str) -> dict[str, Any]:
    """Parses a URL as Go does: the text must be an absolute URL or an absolute path."""
    if not _URL_START.match(text) or re.search(r"[\x00-\x1f\x7f]", text) or _BAD_ESCAPE.search(text.partition("?")[0]):
        raise ValueError("url() was given something that is not an absolute URL")
    _host(value := wrap("url", text))
    return value


def _parts(value: dict[str, Any]) -> SplitResult:
    text: str = unwrap("url", value)
    try:
        return urlsplit(text)
    except ValueError:
        raise ValueError("url() was given a host that is not valid") from None


def _host(value: dict[str, Any]) -> re.Match[str]:
    match = _HOST.fullmatch(_parts(value).netloc.rpartition("@")[2])
    if not match or (":" in match["name"] and not match["name"].startswith("[") and match["port"] is None):
        raise ValueError("url() was given a host that is not valid")
    return match


def _escaped_path(value: dict[str, Any]) -> str:
    path = _parts(value).path
    if not path.startswith(("/", "*")):
        return ""
    is_escaped = quote(path, safe=_KEPT_IN_PATH + "%!'()*[]") == path
    return path if is_escaped else quote(unquote(path), safe=_KEPT_IN_PATH)


def ip(text: str) -> dict[str, Any]:
    try:
        address = ip_address(text)
    except ValueError:
        raise ValueError("ip() was given something that is not an IP address") from None
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address.scope_id):
        raise ValueError("ip() takes no zone, and no IPv4 address written as IPv6")
    return wrap("ip", str(address))


def cidr(text: str) -> dict[str, Any]:
    address, _, length = text.partition("/")
    if not accepts(ip)(address) or not re.fullmatch("0|[1-9][0-9]{0,2}", length) or not accepts(ip_interface)(text):
        raise ValueError("cidr() was given something that is not a CIDR range")
    return wrap("cidr", str(ip_interface(text)))


def _address(value: dict[str, Any] | str) -> IPv4Address | IPv6Address:
    return ip_address(unwrap("ip", ip(value) if isinstance(value, str) else value))


def _range(value: dict[str, Any] | str) -> IPv4Interface | IPv6Interface:
    return ip_interface(unwrap("cidr", cidr(value) if isinstance(value, str) else value))


def _contains_range(value: dict[str, Any], other: dict[str, Any] | str) -> bool:
    outer, inner = _range(value).network, _range(other).network
    return inner.network_address in outer and inner.prefixlen >= outer.prefixlen


def _is_global_unicast(value: dict[str, Any]) -> bool:
    """Whether the address is global unicast as Go defines it. A private address counts too."""
    address = _address(value)
    is_special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not is_special and str(address) != "255.255.255.255"


def _is_link_local_multicast(value: dict[str, Any]) -> bool:
    packed = _address(value).packed
    return packed[:3] == b"\xe0\0\0" if len(packed) == 4 else (packed[0], packed[1] & 15) == (255, 2)


FUNCTIONS = [
    *declare("url(string) map", url),
    *declare("isURL(string) bool", accepts(url)),
    *declare("map.getScheme() string", lambda value: _parts(value).scheme),
    *declare("map.getHost() string", lambda value: _host(value)[0]),
    *declare("map.getHostname() string", lambda value: _host(value)["name"].strip("[]")),
    *declare("map.getPort() string", lambda value: _host(value)["port"] or ""),
    *declare("map.getEscapedPath() string", _escaped_path),
    *declare("map.getQuery() dyn", lambda value: parse_qs(_parts(value).query, keep_blank_values=True)),
    *declare("ip(string) map", ip),
    *declare("isIP(string) bool", accepts(ip)),
    *declare("ip.isCanonical(string) bool", lambda text: str(_address(text)) == text),
    *declare("map.family() int", lambda value: _address(value).version),
    *declare("map.isUnspecified() bool", lambda value: _address(value).is_unspecified),
    *declare("map.isLoopback() bool", lambda value: _address(value).is_loopback),
    *declare("map.isLinkLocalUnicast() bool", lambda value: _address(value).is_link_local),
    *declare("map.isLinkLocalMulticast() bool", _is_link_local_multicast),
    *declare("map.isGlobalUnicast() bool", _is_global_unicast),
    *declare("cidr(string) map", cidr),
    *declare("isCIDR(string) bool", accepts(cidr)),
    *declare("map.containsIP(map|string) bool", lambda value, other: _address(other) in _range(value).network),
    *declare("map.containsCIDR(map|string) bool", _contains_range),
    *declare("map.ip() map", lambda value: ip(str(_range(value).ip))),
    *declare("map.masked() map", lambda value: cidr(str(_range(value).network))),
    *declare("map.prefixLength() int", lambda value: _range(value).network.prefixlen),
    *declare("string(map) string", lambda value: unwrap("cidr" if "@cidr" in value else "ip", value)),
]
