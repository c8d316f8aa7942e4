"""Turns a chart or an artifact that a build names into the job that fetches it."""

import re

from ...values.addresses import bare_address
from ..archives import unpacked
from ..controller import View
from ..inputs import Remote
from ..plans import Artifact
from ..specs import known
from .access import Routes, is_allowed, not_listed, unless_own
from .fetch import Fetch, Fetched
from .helm_repository import IndexedChart
from .oci import ARCHIVE_LAYER, CHART_LAYER, FIRST_LAYER, OciArtifact
from .ranges import is_full_version, is_version


def fetch_of(remote: Remote, view: View) -> Fetch:
    """Returns the job that fetches a chart, whose address must already be allowed.

    A registry may be the mirror of a Helm repository, and a Helm repository the mirror of a registry.
    """
    routes = Routes.of(view.environment)
    whole = f"{bare_address(remote.address)}/{remote.name}"
    if (routes.mirror_of(whole) or whole).lower().startswith("oci://"):
        return _in_registry(remote, whole, routes)
    url = routes.mirror_of(bare_address(remote.address)) or routes.mirror_of(whole) or remote.address
    return IndexedChart(routes, remote.address, url, remote.name, remote.version, remote.is_by_flux)


def _in_registry(remote: Remote, address: str, routes: Routes) -> OciArtifact:
    reference, is_range, layer = remote.version, remote.is_range, CHART_LAYER
    if is_range is None:
        is_one_version = is_full_version if remote.is_by_flux else is_version
        is_range = not is_one_version(reference) and not reference.startswith("sha256:")
    else:
        layer = (re.escape(remote.media_type) or FIRST_LAYER) if remote.is_by_flux else ARCHIVE_LAYER
    # Helm stores a `+` as `_`. An OCIRepository must name the tag as it is stored.
    reference = reference if is_range or remote.adds_digest else reference.replace("+", "_")
    return OciArtifact(routes, address, reference, is_range, layer, remote.is_plain_http, remote.is_by_flux)


def is_helm_chart(fetched: Fetched) -> bool:
    return not fetched.media_type or "helm.chart" in fetched.media_type


def chart_files(archive: bytes) -> dict[str, bytes]:
    """Returns the files of a chart archive without its top folder, whose name Helm ignores. Raises Failed."""
    return {inner: content for path, content in unpacked(archive).items() if (inner := path.partition("/")[2])}


def artifact_in_registry(remote: Remote, view: View) -> Artifact:
    """Returns the files of an OCI artifact. Raises Blind, Pending and Failed."""
    if not is_allowed(view.environment.remote, remote.address, remote.name):
        address = f"{bare_address(remote.address)}/{remote.name}"
        raise unless_own(not_listed(f"its files come from {address}", address))
    known(remote.version, "its revision")
    fetched = view.result(job := fetch_of(remote, view))

    def unpack() -> Artifact:
        # Argo CD removes a chart's top folder, and Flux keeps it.
        is_chart = is_helm_chart(fetched) and not remote.is_by_flux
        files = chart_files(fetched.content) if is_chart else unpacked(fetched.content)
        entries = {path: view.layout.tree.blobs.add(content) for path, content in files.items()}
        return Artifact(view.layout.with_only(entries), lambda path: None)

    return view.layout.once_per_tree(job, unpack)
