"""Fetches charts from a Helm repository, which is a web server with an `index.yaml`."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import yaml

from ...values.addresses import bare_address, plain_address
from ...values.data import list_at, map_at
from ..archives import unpacked
from ..processes import Failed
from ..sandbox import Sandbox
from ..specs import text_at, texts_at
from .access import not_listed
from .credentials import mirror_login, repository_login
from .downloads import Home, download
from .failures import FetchFailed, NoSuchVersion
from .fetch import Fetch, Fetched, Resolved, verify
from .http import followed
from .oci import CHART_LAYER, OciArtifact
from .ranges import highest_in, is_full_version


@dataclass(frozen=True)
class IndexedChart(Fetch):
    repository: str
    url: str  # where the repository is read from, which may be a mirror
    name: str
    version: str  # a version or a range
    is_by_flux: bool = False

    def __str__(self) -> str:
        return " ".join(filter(None, (f"the chart {self.name}", self.version, f"from {bare_address(self.repository)}")))

    @property
    def place(self) -> tuple[object, ...]:
        return plain_address(self.repository), self.name, self.is_by_flux

    @property
    def wanted(self) -> str:
        return self.version

    def resolve(self, sandbox: Sandbox) -> Resolved:
        is_mirrored = self.url != self.repository
        home = Home(self.repository, self.url, (mirror_login if is_mirrored else repository_login)(self.url, sandbox))
        index_url = _below(self.url, "index.yaml")
        index = sandbox.fetcher.once((home, self.routes), partial(download, index_url, self.routes, home, sandbox))
        read_entries = partial(_entries, index.content, self.name, bare_address(index_url))
        entries = sandbox.fetcher.once((home, self.name), read_entries)
        if not entries:
            raise NoSuchVersion(f"{bare_address(self.url)} has no chart {self.name}", self.name)
        entry = self._choose(entries, sandbox)
        version = text_at(entry, "version")

        def fetch_archive() -> Fetched:
            archive = self._archive(entry, home, sandbox)
            return Fetched(archive.content, text_at(entry, "digest"), via=(*index.via, *archive.via))

        return Resolved(version, text_at(entry, "digest"), fetch_archive, is_full_version(version))

    def _choose(self, entries: list[Any], sandbox: Sandbox) -> Any:
        """Returns the index entry for the version.

        An exact match wins. In a range, if versions differ only after a `+`, the newest wins.
        """
        by_version = {text_at(entry, "version"): entry for entry in reversed(entries)}
        version: str | None = self.version
        if version not in by_version or not version:
            newest_first = (text_at(entry, "version") for entry in sorted(entries, key=_created, reverse=True))
            version = highest_in(self.version, newest_first, sandbox, self.is_by_flux)
        if not version:
            problem = f"{bare_address(self.url)} has no version {self.version or '*'} of the chart {self.name}"
            raise NoSuchVersion(problem, self.version or self.name)
        return by_version[version]

    def _archive(self, entry: Any, home: Home, sandbox: Sandbox) -> Fetched:
        version, digest = text_at(entry, "version"), text_at(entry, "digest")
        if not (links := texts_at(entry, "urls")):
            raise FetchFailed(f"{bare_address(self.url)} has no link for {self.name} {version}")
        link = _below(self.url, links[0])
        if link.startswith("oci://"):
            archive = self._from_registry(link, version, sandbox)
            # Such an index gives the digest of the archive, or that of its manifest.
            digest = "" if digest.rpartition(":")[2] == archive.identity.rpartition(":")[2] else digest
        else:
            archive = download(link, self.routes, home, sandbox, version)
        if digest:
            verify(archive.content, digest, bare_address(link))
        _require_archive(archive.content, bare_address(link))
        return archive

    def _from_registry(self, link: str, version: str, sandbox: Sandbox) -> Fetched:
        folder, _, last_step = plain_address(link).rpartition("/")
        name_and_tag, _, digest = last_step.partition("@")
        name, _, tag = name_and_tag.partition(":")
        address = f"{folder}/{name}"
        if self.is_by_flux:
            problem = f"the index of {bare_address(self.repository)} links to {address}, and Flux follows no such link"
            raise Failed(problem, f"give the HelmRepository `type: oci` and the URL {folder}")
        if not self.routes.allows(address):
            raise not_listed(f"{bare_address(self.repository)} leads to {address}", f"{folder}/**")
        artifact = OciArtifact(self.routes, address, digest or (tag or version).replace("+", "_"), layer=CHART_LAYER)
        return artifact.resolve(sandbox).download()._replace(via=(address,))


def _require_archive(content: bytes, address: str) -> None:
    """Raises unless the content is a complete archive.

    If the index has no digest, only this check keeps a login page or a truncated download out of the cache.
    """
    try:
        unpacked(content)
    except Failed as error:
        if error.is_past_limit:
            raise Failed(f"{address} is not used: {error}", error.cure, is_past_limit=True) from None
        raise FetchFailed(f"{address} is not a complete chart archive") from None


def _below(repository: str, link: str) -> str:
    """Resolves a link of the index. As in Helm, a relative link keeps the query of the repository's URL."""
    base, has_query, query = repository.partition("?")
    url = followed(base.rstrip("/") + "/", link)
    return f"{url.partition('?')[0]}?{query}" if has_query and "://" not in link.partition("?")[0] else url


def _created(entry: Any) -> float:
    try:
        return datetime.fromisoformat(text_at(entry, "created")).timestamp()
    except (ValueError, OverflowError):
        return 0


def _entries(index: bytes, name: str, address: str) -> list[Any]:
    """Returns the index's entries for one chart.

    An index may have tens of megabytes, so only the chart's own part is parsed if it can be found.
    """
    # Helm tries JSON first. YAML cannot read the surrogate pairs with which JSON writes an emoji.
    with suppress(ValueError, RecursionError):
        return _listed_in(json.loads(index, parse_float=str), name, address)
    key = re.escape(name.encode(errors="replace"))
    if own := re.search(rb"(?m)^  %b:\n(?:(?:  [- ].*| *#.*)(?:\n|\Z)|\n)++" % key, index):
        with suppress(yaml.YAMLError, RecursionError):
            if entries := _listed_in(_loaded(b"entries:\n" + own[0]), name, address):
                return entries
    try:
        return _listed_in(_loaded(index), name, address)
    except (yaml.YAMLError, RecursionError):
        return _listed_in(None, name, address)


def _loaded(text: bytes) -> Any:
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _listed_in(index: Any, name: str, address: str) -> list[Any]:
    if "entries" not in map_at(index):
        raise FetchFailed(f"{address} is not an index of charts")
    return list_at(index, "entries", name)
