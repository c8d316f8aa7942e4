"""Fetches one layer of an artifact in an OCI registry: a chart, or a folder of manifests."""

import re
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any

from ...values.addresses import bare_address
from ...values.data import list_at
from ..processes import Failed
from ..sandbox import Sandbox
from ..specs import text_at
from .failures import NoSuchVersion
from .fetch import Fetch, Fetched, Resolved, verify
from .ranges import highest_in, is_full_version
from .registry import Repository, json_in

# For each tool, an expression for the media type of the layer that it takes.
FIRST_LAYER = ".*"
CHART_LAYER = r"application/(vnd\.cncf\.helm\.chart\.content\.v1\.)?tar\+gzip"
ARCHIVE_LAYER = r".*tar([+.]gzip)?"

_MANIFESTS = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)


@dataclass(frozen=True)
class OciArtifact(Fetch):
    address: str  # the address of the artifact's repository
    reference: str  # a tag, a digest or a range
    is_range: bool = False
    layer: str = FIRST_LAYER
    is_plain_http: bool = False
    is_by_flux: bool = False

    def __str__(self) -> str:
        return f"{bare_address(self.address)} {self.reference}".strip()

    @property
    def place(self) -> tuple[object, ...]:
        return bare_address(self.address), self.layer, self.is_plain_http, self.is_by_flux

    @property
    def wanted(self) -> str:
        # For Flux, `3.1` is a range, though a registry may have such a tag.
        is_ambiguous = self.is_range and not is_full_version(self.reference)
        return f"range {self.reference}" if is_ambiguous else self.reference

    def resolve(self, sandbox: Sandbox) -> Resolved:
        mirror = self.routes.mirror_of(self.address)
        url = mirror or self.address
        # A manifest's `insecure` applies to the original. It must not cause the mirror's login to be sent without TLS.
        repository = Repository(url, self.is_plain_http and not mirror, sandbox)
        reference = self._highest_tag(repository, url, sandbox) if self.is_range else self.reference
        if not _TAG.fullmatch(reference) and not _DIGEST.fullmatch(reference):
            raise self._missing(url)
        answer = sandbox.fetcher.once((url, reference), partial(repository.get, f"manifests/{reference}", _MANIFESTS))
        if answer.status == 404:
            raise self._missing(url)
        manifest = json_in(answer)
        is_digest = bool(_DIGEST.fullmatch(reference))
        if digest := reference if is_digest else answer.headers.get("Docker-Content-Digest"):
            verify(answer.content, digest, bare_address(answer.url))
        identity = f"sha256:{sha256(answer.content).hexdigest()}"
        is_exact = is_digest or is_full_version(_as_version(reference))
        return Resolved(reference, identity, partial(self._download, repository, manifest, identity), is_exact)

    def _highest_tag(self, repository: Repository, url: str, sandbox: Sandbox) -> str:
        tags = sandbox.fetcher.once(("tags", url), repository.tags)
        # For Argo CD, `1.x` may also be a tag.
        if self.reference in tags and (is_full_version(self.reference) or not self.is_by_flux):
            return self.reference
        by_version = {_as_version(tag): tag for tag in tags}
        if not (version := highest_in(self.reference, by_version, sandbox, self.is_by_flux)):
            raise self._missing(url)
        return by_version[version]

    def _missing(self, url: str) -> NoSuchVersion:
        what = f"version in the range {self.reference or '*'}" if self.is_range else f"version {self.reference}"
        return NoSuchVersion(f"{bare_address(url)} has no {what}", self.reference.partition("_")[0])

    def _download(self, repository: Repository, manifest: Any, identity: str) -> Fetched:
        layers = (
            layer for layer in list_at(manifest, "layers") if re.fullmatch(self.layer, text_at(layer, "mediaType"))
        )
        layer = next(layers, None)
        if not _DIGEST.fullmatch(digest := text_at(layer, "digest")):
            types = ", ".join(text_at(other, "mediaType") for other in list_at(manifest, "layers")[:3]) or "none"
            raise Failed(f"{self} has no layer of the type that is asked for; it has {types}", "name another artifact")
        content = repository.get(f"blobs/{digest}", most_bytes=None).checked()
        verify(content, digest, str(self))
        return Fetched(content, identity, text_at(layer, "mediaType"))


def _as_version(tag: str) -> str:
    """Returns the version that a tag means. A tag cannot hold a `+`, so Helm writes `_` for it."""
    return tag.replace("_", "+")
