"""Decides for each fetch between the cache and the server. One fetcher serves all the threads of a run."""

import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from ...cache import Cache, trim
from ...errors import FILL_THE_CACHE
from ...values.addresses import plain_address
from ..plans import Blind
from .failures import NoSuchVersion, Unreachable
from .settings import FetchSettings, cache_folder

if TYPE_CHECKING:
    from ..sandbox import Sandbox
    from .fetch import Fetch, Fetched

FRESH_SECONDS = 24 * 60 * 60
# Change this when the format of the records changes, so that older records are not read.
_FORMAT = 1
_Result = TypeVar("_Result")


class _Copy(NamedTuple):
    fetched: "Fetched"
    version: str
    is_exact: bool
    confirmed_at: float  # when the server last named this content

    @property
    def age(self) -> float:
        return time.time() - self.confirmed_at

    @property
    def is_fresh(self) -> bool:
        return self.is_exact and 0 <= self.age < FRESH_SECONDS


class OldCopy(NamedTuple):
    """A cached copy that was used because its fetch failed."""

    name: str
    age: float  # in seconds
    failure: str

    def __str__(self) -> str:
        units = ((86400, "days"), (3600, "hours"), (60, "minutes"))
        length, unit = next((pair for pair in units if self.age >= 2 * pair[0]), (1, "seconds"))
        age = f"{max(0, self.age) // length:.0f} {unit}"
        return f"a cached copy of {self.name} is used, which is {age} old: {self.failure}"


class Fetcher:
    def __init__(self, settings: FetchSettings, environ: Mapping[str, str]) -> None:
        self.settings, self._environ = settings, environ
        self.old_copies: list[OldCopy] = []
        self.silent_hosts: dict[str, str] = {}  # the hosts that gave no answer in this run, with the reasons
        # This is called with each fetch that succeeds, and with whether it needed a download.
        self.on_fetched: Callable[[Fetch, bool], None] = lambda fetch, is_downloaded: None
        self._shared: dict[Hashable, Future[Any]] = {}
        self._lock = Lock()

    def once(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """Returns `work()`, and runs it only once for each key, even across threads.

        Fetches share things like an index this way, so the base and the proposal get the same answer.
        """
        with self._lock:
            is_first = key not in self._shared
            outcome = self._shared.setdefault(key, Future())
        if is_first:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
        return cast(_Result, outcome.result())

    @property
    def cache(self) -> Cache | None:
        return self._caches.get("downloads")

    @property
    def cache_of_builds(self) -> Cache | None:
        return self._caches.get("builds")

    @cached_property
    def _caches(self) -> dict[str, Cache]:
        folder = cache_folder(self.settings, self._environ)
        parts = ("downloads", "builds") if self.settings.caches_builds else ("downloads",)
        return self.once("caches", lambda: {part: Cache(folder / part) for part in parts}) if folder else {}

    def trim_cache(self) -> None:
        trim(list(self._caches.values()))

    def obtain(self, fetch: "Fetch", sandbox: "Sandbox") -> "Fetched":
        """Returns the content of a fetch, from the cache or from the server. Raises Blind and Failed."""
        copy = self._recall(fetch, fetch.wanted)
        if copy and (copy.is_fresh or self.settings.is_offline):
            self.on_fetched(fetch, False)
            return copy.fetched
        if self.settings.is_offline:
            raise Blind(f"the guard is offline, and its cache lacks {fetch}", FILL_THE_CACHE, is_unfetched=True)
        try:
            resolved = fetch.resolve(sandbox)
            # From here on, a cached copy is usable only if it has the content that the server now names.
            if not copy or (copy.version, copy.fetched.identity) != (resolved.version, resolved.identity):
                copy = self._recall(fetch, resolved.version)
                copy = copy if copy and copy.fetched.identity == resolved.identity else None
            fetched = copy.fetched if copy and resolved.identity else resolved.download()
        except Unreachable as failure:
            if not copy:
                raise
            self.old_copies.append(OldCopy(str(fetch), copy.age, str(failure)))
            self.on_fetched(fetch, False)
            return copy.fetched
        except NoSuchVersion as failure:
            if not self.settings.is_of_past:
                raise
            raise Blind(
                str(failure), "no action is needed, because old versions are often removed", is_unfetched=True
            ) from None
        self._remember(fetch, _Copy(fetched, resolved.version, resolved.is_exact, time.time()))
        self.on_fetched(fetch, not copy or fetched is not copy.fetched)
        return fetched

    def _recall(self, fetch: "Fetch", version: str) -> _Copy | None:
        from .fetch import Fetched

        record = self.cache.record(_key(fetch, version)) if self.cache else None
        # A cached copy is not used if it came through an address that `remote` does not allow now.
        if not self.cache or not record or not all(map(fetch.routes.allows, record["via"])):
            return None
        if (content := self.cache.content(record["digest"])) is None:
            return None
        fetched = Fetched(content, record["identity"], record["media_type"], tuple(record["via"]))
        return _Copy(fetched, record["version"], record["is_exact"] and record["version"] == version, record["time"])

    def _remember(self, fetch: "Fetch", copy: _Copy) -> None:
        """Caches a copy under the range that was asked for, and under the version that the range resolved to."""
        if not self.cache:
            return
        content, identity, media_type, via = copy.fetched
        record = {
            "digest": self.cache.add_content(content),
            "identity": identity,
            "media_type": media_type,
            "via": via,
            "version": copy.version,
            "is_exact": copy.is_exact,
            "time": copy.confirmed_at,
        }
        for version in {fetch.wanted, copy.version}:
            self.cache.set_record(_key(fetch, version), record)


def _key(fetch: "Fetch", version: str) -> str:
    """Returns the cache key.

    It includes the mirrors, so that one repository's policy cannot fill the cache for another.
    """
    mirrors = sorted((prefix, plain_address(mirror)) for prefix, mirror in fetch.routes.mirrors)
    return ascii((_FORMAT, type(fetch).__name__, fetch.place, mirrors, version))
