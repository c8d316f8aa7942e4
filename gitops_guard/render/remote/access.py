"""Decides which addresses may be fetched, and from which mirror. Every fetch starts here."""

from typing import NamedTuple

from ...policy.rules import Environment
from ...values.addresses import address_globs, bare_address, has_scheme, is_misleading, plain_address
from ...values.globs import Globs
from ..plans import Blind


class Routes(NamedTuple):
    """The base policy's `remote` and `mirrors`, in a form that a job can hold."""

    patterns: tuple[str, ...]
    mirrors: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, environment: Environment) -> "Routes":
        return cls(environment.remote.patterns, environment.mirrors)

    def allows(self, address: str, repository: str = "") -> bool:
        """Returns whether an address may be fetched.

        Everything below `repository`, an allowed chart repository, may be.
        """
        below = [f"{bare_address(repository)}/**"] if repository and "*" not in repository else []
        return is_allowed(address_globs([*self.patterns, *below]), address)

    def mirror_of(self, address: str) -> str | None:
        """Returns the address at its mirror, without the original's login, or None if it has no mirror.

        The longest prefix of whole path segments wins.
        """
        plain = plain_address(address)
        for prefix, mirror in sorted(self.mirrors, key=lambda pair: -len(pair[0])):
            rest = plain.removeprefix(prefix)
            if rest != plain and (rest in ("", ".git") or rest[0] in "/?"):
                return mirror if rest == ".git" and mirror.endswith(rest) else mirror + rest
        return None


def is_allowed(remote: Globs, address: str, name: str = "") -> bool:
    """Returns whether `remote` lists an address.

    A chart may be listed by its repository's address, or by that address followed by the chart's name.
    """
    address = address.partition("?")[0]
    whole = f"{address.rstrip('/')}/{name}"
    names = [address, whole, whole.rpartition("/")[0]] if name else [address]
    if not has_scheme(address) or address.startswith("-") or any(map(is_misleading, names)):
        return False
    # Only in a registry may a chart's name be a path.
    if "?" in name or ("/" in name and not address.startswith("oci://")):
        return False
    left_out = [pattern for pattern in remote.patterns if pattern.startswith("!")]
    kept = address_globs(["**", *left_out])
    return bool(remote.wanted) and any(map(remote.matches, names)) and all(map(kept.matches, names))


def require_allowed(remote: Globs, address: str, what: str, name: str = "") -> None:
    """Raises Blind unless `remote` lists the address."""
    if not is_allowed(remote, address, name):
        raise not_listed(f"{what} is at {address.partition('?')[0]}", bare_address(address))


def not_listed(whereabouts: str, pattern: str) -> Blind:
    """Returns the error for an address that `remote` does not list. `pattern` is the entry to add."""
    return Blind(f"{whereabouts}, which `remote` does not list", cure_for(pattern), unlisted=pattern)


def cure_for(pattern: str) -> str:
    return f"to have it fetched, list {pattern} under `remote` in the base branch's policy"


def unless_own(blind: Blind) -> Blind:
    """Adds to the cure that an address which `remote` does not list may belong to this repository itself."""
    if not blind.spot.unlisted:
        return blind
    return Blind(blind.spot.reason, f"if that is this repository, list it under `repository`; else, {blind.spot.cure}")
