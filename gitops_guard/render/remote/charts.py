"""Charts from Helm repositories and OCI registries."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import yaml

from ...values.addresses import plain_address
from ...values.data import list_at, map_at
from ..archives import is_archive
from ..blame import nonsense_from
from ..controller import View
from ..inputs import Remote
from ..plans import Job
from ..processes import Failed, FetchFailed, NotListed
from ..sandbox import Sandbox
from ..specs import text_at, texts_at
from .access import CHECK_ACCESS
from .http import Download, followed
from .ranges import highest_in

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_WORD = re.compile(r"(?!v[0-9]|[xX]\b)[A-Za-z][\w.-]*")
_PIN = "name a version, a range or a digest"


class Archive(NamedTuple):
    content: bytes
    digest: str = ""  # of its OCI manifest


def fetch_chart(view: View, chart: Remote) -> Archive:
    """From an address that is allowed. Raises Pending and Failed."""
    address, remote = plain_address(chart.address), view.environment.remote.patterns
    if address.startswith("oci://"):
        # Helm would take it for a range. As a failed fetch it would stop every check, so it is a blind spot.
        if _WORD.fullmatch(chart.version):
            raise NotListed(f"the chart {chart.name} has the tag {chart.version}, which is no version", _PIN)
        return view.result(Pull(f"{address}/{chart.name}", chart.version, chart.is_plain_http))
    index = view.result(Download(f"{address}/index.yaml", remote, address))
    entries = {text_at(each, "version"): each for each in reversed(_entries(index, chart.name, address))}
    version = highest_in(view, chart.version, list(entries)) if entries else None
    if not version or not (links := texts_at(entries[version], "urls")):
        raise FetchFailed(f"{address} has no chart {chart.name} {chart.version}".strip(), "name a version that it has")
    content = view.result(Download(link := followed(address + "/", links[0]), remote, address))
    if not is_archive(link, content, 0):
        raise FetchFailed(f"{link.partition('?')[0]} is no chart's archive", CHECK_ACCESS)
    return Archive(content)


@lru_cache(maxsize=64)
def _entries(index: bytes, name: str, address: str) -> list[Any]:
    """An index may be tens of megabytes, so only the chart's own part is parsed where that can be found."""
    own = re.search(rb"(?m)^  %b:\n(?:(?:  [- ].*)?\n)+" % re.escape(name.encode(errors="replace")), index)
    for text in (*([b"entries:\n" + own[0]] if own else []), index):
        try:
            return list_at(map_at(yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), "entries"), name)
        except (yaml.YAMLError, RecursionError):
            continue
    raise FetchFailed(f"{address}/index.yaml is no index of charts", CHECK_ACCESS)


@dataclass(frozen=True)
class Pull(Job[Archive]):
    """With the credentials of `helm registry login`."""

    address: str
    version: str
    is_plain_http: bool

    def run(self, sandbox: Sandbox) -> Archive:
        is_digest = self.version.startswith("sha256:")
        command = [sandbox.program("helm"), "pull", f"--destination={sandbox.root}"]
        command += [] if is_digest else [f"--version={self.version or '*'}"]
        target = ["--", f"{self.address}@{self.version}" if is_digest else self.address]
        # As for Docker, a registry on this machine need not have TLS.
        ways = [["--plain-http"]] if self.is_plain_http else [[]]
        ways += [["--plain-http"]] if urlsplit(self.address).hostname in _LOOPBACK and not self.is_plain_http else []
        problem = ""
        for way in ways:
            try:
                output = sandbox.run([*command, *way, *target], with_errors=True)
            except Failed as error:
                problem = " ".join(str(error).split())
                continue
            digest = re.search(rb"Digest: sha256:(\w+)", output)
            archive = next(Path(sandbox.root).iterdir(), None)
            if archive is None:
                raise nonsense_from("helm")
            return Archive(archive.read_bytes(), digest[1].decode() if digest else "")
        raise FetchFailed(f"{self.address} {self.version} cannot be fetched: {problem}", CHECK_ACCESS)
