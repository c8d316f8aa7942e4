"""Collects the addresses of the remote charts that the tree uses, for the draft's commented-out `remote` section."""

import re
from collections import Counter
from collections.abc import Iterator

from ..kube.controllers import ARGOCD_PARENTS, is_kind
from ..model.documents import Doc
from ..render.specs import text_at
from ..values.addresses import bare_address, repository_key, with_release_storage
from ..values.data import list_at, map_at
from .entry_points import Files, is_address
from .writing import is_nameable


def chart_addresses(files: Files, rendered: list[Doc], own_address: str) -> list[str]:
    """Returns the addresses, the most used first, with no login and no query.

    Several charts of one owner in an OCI registry become one glob.
    """
    docs = [*files.mentioning("toolkit.fluxcd.io", "argoproj.io", "dependencies", "helmCharts"), *rendered]
    named = (address for doc in docs for address in _named_by(doc) if is_address(address) and "://" in address)
    others = (address for address in named if repository_key(address) != repository_key(own_address))
    found = Counter(bare_address(address) for address in sorted(others) if not address.startswith("file:"))
    owners = {address: "/".join(address.split("/")[:4]) for address, _ in found.most_common()}
    counts = Counter(owner for address, owner in owners.items() if address.startswith("oci://"))
    patterns = (f"{owner}/**" if counts[owner] > 1 else address for address, owner in owners.items())
    with_releases = (address for pattern in patterns for address in (pattern, *_releases_behind(pattern)))
    return [address for address in dict.fromkeys(with_releases) if is_nameable(address.replace("*", ""))]


def _releases_behind(address: str) -> list[str]:
    """Returns the download addresses for a Helm repository on GitHub Pages, whose index usually links to GitHub
    releases.
    """
    pages = re.fullmatch(r"https://([\w-]+)\.github\.io(?:/([\w.-]+))?(/.*)?", address)
    if not pages:
        return []
    return with_release_storage(f"https://github.com/{pages[1]}/{pages[2] or '*'}/releases/download/**")


def _named_by(doc: Doc) -> Iterator[str]:
    if is_kind(doc, "HelmRepository", "OCIRepository"):
        yield text_at(doc.body, "spec", "url")
    elif is_kind(doc, *ARGOCD_PARENTS):
        spec = map_at(doc.body, "spec", "template", "spec") or map_at(doc.body, "spec")
        for source in (
            source for source in (spec.get("source"), *list_at(spec, "sources")) if text_at(source, "chart")
        ):
            address = text_at(source, "repoURL")
            yield address if "://" in address else f"oci://{address}"
    elif not doc.identity:
        yield from (text_at(dependency, "repository") for dependency in list_at(doc.body, "dependencies"))
        yield from (text_at(chart, "repo") for chart in list_at(doc.body, "helmCharts"))
