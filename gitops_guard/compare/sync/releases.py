"""Reads the fields by which Flux identifies a Helm release and its chart."""

from contextlib import suppress
from typing import Any, NamedTuple

from ...kube.cascades import reinstalls_for_chart_name
from ...model.documents import Doc
from ...render.helm import chart_metadata
from ...render.inputs import Layout
from ...render.nodes import Node
from ...render.processes import Failed
from ...render.release import Release
from ...render.specs import merged, parsed, text_at
from ...values.data import map_at

PRESERVE_VALUES = ("spec", "upgrade", "preserveValues")
_PARTS = {
    "name": "release name",
    "namespace": "namespace",
    "storage_namespace": "storage namespace",
    "cluster": "cluster",
    "chart": "chart name",
}


class Chart(NamedTuple):
    name: str
    version: str


def why_reinstalled(old: Node, new: Node) -> str | None:
    """Returns why helm-controller uninstalls a release and installs another, or None if it does not."""
    was, now = old.plan.release, new.plan.release
    if not was or not now or not new.named_by:
        return None
    if not reinstalls_for_chart_name(new.named_by):
        now = now._replace(chart=was.chart)
    if now.continues(was):
        return None
    part = next(part for part in now._fields if getattr(was, part) != getattr(now, part))
    return f"{new.named_by.label} gets another {_PARTS[part]}, so Flux uninstalls the release"


def chart_of(node: Node) -> Chart | None:
    """Returns the name and version of a release's chart, which must be in git."""
    release = node.plan.build
    assert isinstance(release, Release)
    return chart_at(node.plan.layout, release.chart)


def chart_at(layout: Layout, path: str) -> Chart | None:
    metadata = chart_metadata(layout, path)
    return Chart(text_at(metadata, "name"), text_at(metadata, "version")) if metadata else None


def chart_request(node: Node) -> tuple[Doc, tuple[str, ...]] | None:
    """Returns the object and the path of the HelmChart spec through which a HelmRelease takes a chart from a folder."""
    release, parent = node.plan.build, node.named_by
    if not parent or parent.kind != "HelmRelease" or not isinstance(release, Release) or release.remote:
        return None
    if map_at(parent.body, "spec", "chart", "spec"):
        return parent, ("spec", "chart", "spec")
    return next(((doc, ("spec",)) for doc in node.reads if doc.kind == "HelmChart"), None)


def follows_commits(doc: Doc, path: tuple[str, ...]) -> bool:
    """Returns whether Flux packs the chart of this HelmChart spec again for each commit."""
    return map_at(doc.body, *path).get("reconcileStrategy") == "Revision"


def values_of(node: Node) -> dict[str, Any]:
    """Returns all the values that a release is given. The chart's own defaults are left out."""
    release, values = node.plan.build, dict[str, Any]()
    with suppress(Failed):
        for text in release.inline_values if isinstance(release, Release) else ():
            values = merged(values, map_at(parsed(text.encode(errors="replace"), "")))
    return values


def only_in(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Returns the old values whose keys the new values lack. Maps are compared key by key, as Helm merges them."""
    found = {}
    for key, value in old.items():
        if key not in new:
            found[key] = value
        elif type(value) is dict and type(new[key]) is dict and (below := only_in(value, new[key])):
            found[key] = below
    return found
