"""What Flux knows a Helm release and its chart by."""

import posixpath
from contextlib import suppress
from typing import Any, NamedTuple

from ...kube.cascades import reinstalls_for_chart_name, release_of
from ...model.documents import Doc
from ...render.archives import unpacked
from ...render.nodes import Node
from ...render.processes import Failed
from ...render.release import Release
from ...render.specs import merged, parsed, text_at
from ...values.data import map_at

_PARTS_OF_IDENTITY = ("name", "namespace", "storage namespace")


class Chart(NamedTuple):
    name: str
    version: str


def why_reinstalled(old: Node, new: Node) -> str | None:
    """Why helm-controller uninstalls a release and installs another, if it does."""
    before, after = old.named_by, new.named_by
    if not before or not after or after.kind != "HelmRelease":
        return None
    parts = zip(_PARTS_OF_IDENTITY, release_of(before), release_of(after), strict=True)
    altered = [part for part, was, now in parts if was != now]
    was, now = chart_of(old), chart_of(new)
    if was and now and was.name != now.name and reinstalls_for_chart_name(after):
        altered.append("chart name")
    return f"{after.label} gets another {altered[0]}, so Flux uninstalls the release" if altered else None


def chart_of(node: Node) -> Chart | None:
    release, tree = node.plan.build, node.plan.layout.tree
    if not isinstance(release, Release):
        return None
    if release.remote:
        return Chart(release.remote.name, release.remote.version)
    with suppress(Failed):
        if tree.entry(path := posixpath.join(release.chart, "Chart.yaml")):
            return _chart_in(tree.read(path))
        if tree.entry(release.chart):
            files = unpacked(tree.read(release.chart))
            top = [path for path in files if path.count("/") == 1 and path.endswith("/Chart.yaml")]
            return _chart_in(files[top[0]]) if top else None
    return None


def _chart_in(content: bytes) -> Chart:
    metadata = parsed(content, "Chart.yaml")
    return Chart(text_at(metadata, "name"), text_at(metadata, "version"))


def chart_request(node: Node) -> tuple[Doc, tuple[str, ...]] | None:
    """The object and the path of the HelmChart's spec by which a HelmRelease takes a chart from a folder."""
    release, parent = node.plan.build, node.named_by
    if not parent or parent.kind != "HelmRelease" or not isinstance(release, Release) or release.remote:
        return None
    if map_at(parent.body, "spec", "chart", "spec"):
        return parent, ("spec", "chart", "spec")
    return next(((doc, ("spec",)) for doc in node.reads if doc.kind == "HelmChart"), None)


def values_of(node: Node) -> dict[str, Any]:
    """All that a release is given, but the chart's own values."""
    release, values = node.plan.build, dict[str, Any]()
    with suppress(Failed):
        for text in release.inline_values if isinstance(release, Release) else ():
            values = merged(values, map_at(parsed(text.encode(errors="replace"), "")))
    return values


def only_in(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The values that the new ones say nothing of. Maps merge, as in Helm."""
    found = {}
    for key, value in old.items():
        if key not in new:
            found[key] = value
        elif type(value) is dict and type(new[key]) is dict and (below := only_in(value, new[key])):
            found[key] = below
    return found
