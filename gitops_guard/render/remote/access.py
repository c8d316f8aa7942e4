"""Which addresses may be fetched, and from where. Every fetch starts here."""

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
        """All that lies below an allowed chart repository is allowed too."""
        below = [f"{bare_address(repository)}/**"] if repository and "*" not in repository else []
        return is_allowed(address_globs([*self.patterns, *below]), address)

    def mirror_of(self, address: str) -> str | None:
        """The address at its mirror, without the original's login. The longest prefix of whole steps wins."""
        plain = plain_address(address)
        for prefix, mirror in sorted(self.mirrors, key=lambda pair: -len(pair[0])):
            rest = plain.removeprefix(prefix)
            if rest != plain and (rest in ("", ".git") or rest[0] in "/?"):
                return mirror if rest == ".git" and mirror.endswith(rest) else mirror + rest
        return None


def is_allowed(remote: Globs, address: str, name: str = "") -> bool:
    """A chart may be listed by its repository's address, or by that with its name."""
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
    """Raises Blind."""
    if not is_allowed(remote, address, name):
        raise not_listed(f"{what} is at {address.partition('?')[0]}", bare_address(address))


def not_listed(whereabouts: str, pattern: str) -> Blind:
    """`pattern` is what to list."""
    return Blind(f"{whereabouts}, which `remote` does not list", cure_for(pattern), unlisted=pattern)


def cure_for(pattern: str) -> str:
    return f"to have it fetched, list {pattern} under `remote` in the base branch's policy"


def unless_own(blind: Blind) -> Blind:
    """An address that `remote` does not list may be one of this very repository."""
    if not blind.spot.unlisted:
        return blind
    return Blind(blind.spot.reason, f"if that is this repository, list it under `repository`; else, {blind.spot.cure}")
