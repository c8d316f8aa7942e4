"""Finds changes to HelmReleases that are not rendered, because the guard follows no parents of a hand-listed source."""

from collections.abc import Iterator

from ..kube.controllers import is_kind
from ..model.changes import Change
from ..model.comparisons import Comparison, EnvironmentDiff, Unseen
from ..model.documents import Doc
from ..model.reach import FOR_A_WARNING
from ..model.states import State
from ..values.data import list_at, map_at, text_of
from ..values.words import Word
from .membership import Membership

_RELEASES = ((Word("helm.toolkit.fluxcd.io"),),)
_READ_BY_RELEASES = ("HelmRepository", "OCIRepository", "GitRepository", "Bucket", "HelmChart", "ConfigMap", "Secret")


def unfollowed_releases(comparison: Comparison, membership: Membership) -> Iterator[Unseen]:
    """Yields one entry for each such release that the change alters, or whose source or values it alters."""
    reported = {override.change for override in comparison.overrides}
    for diff in comparison.environments:
        changes = [change for change in diff.changes if _is_unfollowed(change, diff, membership)]
        found: dict[object, tuple[Doc, Change]] = {}
        for release, change in _releases_behind(changes, diff.after.limited_to(FOR_A_WARNING)):
            found.setdefault(release.key, (release, change))
        for release, change in found.values():
            if change not in reported:
                reason = "the guard renders no HelmRelease of a source that is listed by hand"
                problem = f"what this does to {release.label} is not seen: {reason}"
                cure = "make the environment a `flux` source, which follows its HelmReleases"
                yield Unseen(diff.environment, problem, cure, release, change)


def _is_unfollowed(change: Change, diff: EnvironmentDiff, membership: Membership) -> bool:
    doc = change.doc
    if change.operation == "move" or not is_kind(doc, "HelmRelease", *_READ_BY_RELEASES):
        return False
    # A Flux source may read the same file, in this environment or another. The release is then rendered there.
    following = [pair for pair in membership.graphs.values() if pair.has_children]
    file = change.written.doc.file
    if file:
        return change not in diff.as_written and not any(pair.reads(file) for pair in following)
    return all(pair.name != diff.environment for pair in following)


def _releases_behind(changes: list[Change], state: State) -> Iterator[tuple[Doc, Change]]:
    yield from ((change.doc, change) for change in changes if change.doc.kind == "HelmRelease")
    first_change_to: dict[Doc, Change] = {}
    for change in changes:
        if change.doc.kind != "HelmRelease":
            first_change_to.setdefault(change.doc, change)
    candidates = state.candidates(None, _RELEASES) if first_change_to else ()
    for release in (doc for doc in candidates if is_kind(doc, "HelmRelease")):
        named = list(_named_by(release, state))
        for doc, change in first_change_to.items():
            # A namespace that is not written could be any.
            namespaces = {namespace for kind, namespace, name in named if (kind, name) == (doc.kind, doc.name)}
            if namespaces and (not doc.namespace or namespaces & {doc.namespace, ""}):
                yield release, change


def _named_by(owner: Doc, state: State) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, the namespace and the name of each object that a HelmRelease or a HelmChart reads."""
    spec = map_at(owner.body, "spec")
    chart = map_at(spec, "chart", "spec") or spec
    for reference in map(map_at, (spec.get("chartRef"), chart.get("sourceRef"), *list_at(spec, "valuesFrom"))):
        kind, name = text_of(reference.get("kind") or ""), text_of(reference.get("name") or "")
        yield kind, text_of(reference.get("namespace") or owner.namespace), name
        for helm_chart in state.named(kind, name) if (owner.kind, kind) == ("HelmRelease", "HelmChart") else ():
            yield from _named_by(helm_chart, state)
