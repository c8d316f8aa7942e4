"""Defines `Fetch`, a job with two steps: it resolves a version to some content, and then downloads that content."""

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
    media_type: str = ""  # set for an OCI layer
    via: tuple[str, ...] = ()  # the other addresses on the way, which `remote` must list too


class Resolved(NamedTuple):
    """The content that a version, a range or a branch means now, according to the server."""

    version: str
    identity: str  # as in `Fetched`
    download: Callable[[], Fetched]
    is_exact: bool = False  # `version` is a release or a digest, so it is not expected to move


@dataclass(frozen=True)
class Fetch(Job[Fetched]):
    """A job that fetches from an address that `remote` allows. `str` describes it for a message, with no password."""

    routes: Routes

    @property
    @abstractmethod
    def place(self) -> tuple[object, ...]:
        """Everything except the version that decides the content. No login is included."""

    @property
    @abstractmethod
    def wanted(self) -> str:
        """The version as it was asked for. It equals the resolved version only if it can mean no other."""

    @abstractmethod
    def resolve(self, sandbox: Sandbox) -> Resolved:
        """Asks the server which content the version means. This and the download raise Blind and Failed."""

    def run(self, sandbox: Sandbox) -> Fetched:
        return sandbox.fetcher.obtain(self, sandbox)


def verify(content: bytes, digest: str, address: str) -> None:
    """Raises FetchFailed if the content does not match the digest.

    A digest without an algorithm, as in an index, is SHA-256.
    """
    algorithm, _, expected = digest.lower().rpartition(":")
    if algorithm not in ("", "sha256", "sha512") or hashlib.new(algorithm or "sha256", content).hexdigest() != expected:
        cure = "try again; if it fails again, the content on the server or its mirror is not what was published"
        raise FetchFailed(f"{address} does not match its digest, {digest[:80]}, so it is not used", cure)
