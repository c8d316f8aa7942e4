"""Works out from git which Flux version and feature gates a cluster runs.

The files are read as they are written, not as they are rendered. A build's output would come too late, and Flux is
often installed by files that Flux itself does not deploy.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...kube.controllers import TRUE_IN_GO
from ...model.documents import Doc
from ...read.faults import ReadError
from ...read.files import read_manifests
from ...read.names import MANIFEST, syntax_of
from ...values.data import leaves
from ..inputs import Layout
from ..output import SEPARATOR
from ..specs import text_at
from .start import DEFINITION_TEXT, first_inputs

_FIRST_STRICT_FLUX = (2, 9)
_FIRST_STRICT_CONTROLLER = (1, 9)
_GATE = re.compile(r"StrictPostBuildSubstitutions=(\w+)")
# A file or a document with none of these says nothing about Flux's version.
_WORDS = re.compile(
    rb"kustomize-controller|StrictPostBuild|FluxInstance|flux-instance|Flux Version|fluxcd/flux|part-of\W+flux"
    rb"|instance\W+flux-system"
)
_MINOR = r"v?(\d{1,4})\.(\d{1,4})"
_HEADER = re.compile(rf"^# Flux Version: {_MINOR}".encode(), re.MULTILINE)
_IMAGE = re.compile(rf"kustomize-controller:{_MINOR}")
_REMOTE_BASE = re.compile(rf"fluxcd/flux2\S{{0,60}}(?:ref=|download/){_MINOR}")
# One version, or a range that stays within one minor version or ends at one.
_PINNED = re.compile(rf"[~= ]*{_MINOR}[\w.*+@:-]*")
_UPPER_END = re.compile(rf"<(=?) *{_MINOR}(\.0*[1-9])?")


class _Signs(NamedTuple):
    """The evidence in one file. Each entry says whether a feature gate or a version makes substitution strict."""

    gates: tuple[bool, ...]
    versions: tuple[bool, ...]


def refuses_unset_variables(layout: Layout, folder: str) -> bool:
    """Returns whether Flux refuses unset variables in the cluster that syncs this folder first.

    If git shows no evidence, the cluster is assumed to run the current Flux.
    """

    def refuses() -> bool:
        signs = _signs_of_cluster(layout, folder)
        gates = [is_on for of_file in signs for is_on in of_file.gates]
        return all(gates or [is_new for of_file in signs for is_new in of_file.versions])

    return layout.once_per_tree(("refuses unset variables", folder), refuses)


def _signs_of_cluster(layout: Layout, folder: str) -> list[_Signs]:
    """Returns the evidence in the cluster's first build.

    If that names no version, returns the evidence from the whole repository, except the folders of other clusters.
    """
    own = _signs_in(layout, layout.below(folder))
    if any(signs.versions for signs in own.values()):
        return list(own.values())
    # This is cached because every cluster of a fleet needs it.
    everywhere = layout.once_per_tree("signs of Flux", lambda: _signs_in(layout, layout.below("")))
    inputs = first_inputs(layout, folder) if everywhere.keys() - own.keys() else set()
    own |= {path: signs for path, signs in everywhere.items() if path in inputs}
    if any(signs.versions for signs in own.values()):
        return list(own.values())
    return [signs for path, signs in everywhere.items() if path in own or not _is_of_other_cluster(path, folder)]


def _is_of_other_cluster(path: str, folder: str) -> bool:
    """`flux bootstrap` writes into `flux-system`, directly below the folder of a cluster."""
    cluster, name = posixpath.split(posixpath.dirname(path))
    is_beside = cluster != folder and posixpath.dirname(cluster) == posixpath.dirname(folder)
    return name == "flux-system" and bool(cluster) and is_beside


def _signs_in(layout: Layout, paths: list[str]) -> dict[str, _Signs]:
    tree = layout.tree
    files = [path for path in paths if syntax_of(path) == MANIFEST and (entry := tree.entry(path)) and entry.is_file]
    tree.load(files)
    telling = (path for path in files if layout.of_content(may_tell_the_version, tree.read(path)))
    found = {path: layout.of_content(_signs_of, tree.read(path)) for path in telling}
    return {path: signs for path, signs in found.items() if any(signs)}


def may_tell_the_version(content: bytes) -> bool:
    # `in` rules out most files much faster than the regular expression does.
    may_have = any(word in content for word in (b"lux", b"kustomize-controller", b"StrictPostBuild"))
    return may_have and bool(_WORDS.search(content))


def _signs_of(content: bytes) -> _Signs:
    gates: list[bool] = []
    versions = [_minor(*match) >= _FIRST_STRICT_FLUX for match in _HEADER.findall(content)]
    for doc in _documents(content):
        texts = [value for _, value in leaves(doc.body) if isinstance(value, str)]
        gates += [setting.lower() in TRUE_IN_GO for text in texts for setting in _GATE.findall(text)]
        versions += [_minor(*match) >= _FIRST_STRICT_CONTROLLER for text in texts for match in _IMAGE.findall(text)]
        versions += [_minor(*match) >= _FIRST_STRICT_FLUX for text in texts for match in _REMOTE_BASE.findall(text)]
        versions += [not _stays_below_strict(version) for version in _flux_versions(doc) if version]
    return _Signs(tuple(gates), tuple(versions))


def _documents(content: bytes) -> Iterator[Doc]:
    """Yields the documents that may name a version. Flux's CRDs are most of its manifests, and are not parsed."""
    for text in SEPARATOR.split(content):
        if _WORDS.search(text) and not DEFINITION_TEXT.search(text):
            try:
                yield from read_manifests(text).docs or ()
            except ReadError:
                continue


def _flux_versions(doc: Doc) -> Iterator[str]:
    """Yields the Flux versions and version ranges that a document names."""
    labels = doc.labels
    is_part = labels.get("app.kubernetes.io/part-of") == "flux"
    if is_part or (doc.kind, doc.name) == ("Namespace", "flux-system"):
        yield labels.get("app.kubernetes.io/version", "")
    if doc.kind == "FluxInstance":
        yield text_at(doc.body, "spec", "distribution", "version")
    if doc.kind == "HelmRelease":
        yield text_at(doc.body, "spec", "values", "instance", "distribution", "version")
    if doc.kind == "OCIRepository" and text_at(doc.body, "spec", "url").endswith("fluxcd/flux-manifests"):
        yield text_at(doc.body, "spec", "ref", "semver") or text_at(doc.body, "spec", "ref", "tag")


def _stays_below_strict(version: str) -> bool:
    if pinned := _PINNED.fullmatch(version):
        return _minor(*pinned.groups()) < _FIRST_STRICT_FLUX
    if "||" in version or not (end := _UPPER_END.search(version)):
        return False
    is_inclusive, major, minor, patch = end.groups()
    takes_in_end = bool(is_inclusive or patch)
    return _minor(major, minor) < _FIRST_STRICT_FLUX or (
        _minor(major, minor) == _FIRST_STRICT_FLUX and not takes_in_end
    )


def _minor(major: str | bytes, minor: str | bytes) -> tuple[int, int]:
    return int(major), int(minor)
