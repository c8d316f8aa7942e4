"""One thing to fetch. Finding out which content a version stands for is one step, and downloading it is another."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..plans import Job
from ..sandbox import Sandbox
from .access import Routes
from .failures import FetchFailed


class Fetched(NamedTuple):
    content: bytes
    identity: str = ""  # the server's own name for this content: a digest or a commit. Empty if it gives none
    media_type: str = ""  # of an OCI layer
    via: tuple[str, ...] = ()  # the other addresses that it came through, which `remote` must list too


class Resolved(NamedTuple):
    """What the server says that a version, a range or a branch stands for now."""

    version: str
    identity: str  # as in `Fetched`
    download: Callable[[], Fetched]
    is_exact: bool = False  # `version` is one of a release or a digest, and so is not expected to move


@dataclass(frozen=True)
class Fetch(Job[Fetched]):
    """Its address must be one that `remote` allows. `str` names it in a message, with no password."""

    routes: Routes

    @property
    @abstractmethod
    def place(self) -> tuple[object, ...]:
        """All that decides its content besides the version, without any login."""

    @property
    @abstractmethod
    def wanted(self) -> str:
        """The version as it is asked for. It equals the resolved one only where it can stand for no other."""

    @abstractmethod
    def resolve(self, sandbox: Sandbox) -> Resolved:
        """Raises Blind and Failed, and so does the download."""

    def run(self, sandbox: Sandbox) -> Fetched:
        return sandbox.fetcher.obtain(self, sandbox)


def verify(content: bytes, digest: str, address: str) -> None:
    """An index writes a digest without its algorithm. Raises FetchFailed."""
    algorithm, _, expected = digest.lower().rpartition(":")
    if algorithm not in ("", "sha256", "sha512") or hashlib.new(algorithm or "sha256", content).hexdigest() != expected:
        cure = "try again; if it stays so, the server or its mirror holds other content than was published"
        raise FetchFailed(f"{address} does not match its digest, {digest[:80]}, so it is not used", cure)
