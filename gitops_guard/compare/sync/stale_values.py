"""Finds values on the base that a Flux release may never have received. `promoted_from` must not count them."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from ...model.documents import Doc
from ...render.graph import Graph
from ...render.inputs import Layout
from ...render.nodes import Node
from ...render.output import Output
from ...render.release import Release
from ...render.renderer import Renderer, TrialBuild
from ...render.specs import is_set
from ...repo.trees import EditedTree, Tree, commit_tree
from ...values.data import Path, map_at, same, value_at
from .releases import PRESERVE_VALUES, chart_at, chart_of, chart_request, follows_commits

# At most this many commits that edit a chart are searched for the commit that set its version.
_MOST_COMMITS = 50


def why_stale(doc: Doc, path: Path, node: Node, graph: Graph, renderer: Renderer) -> str | None:
    """Returns why the cluster may have another value for a field that this build of the base renders, or None."""
    release = node.named_by
    if not release or not release.identity or release.kind != "HelmRelease":
        return None

    def stays_in(trial: TrialBuild) -> bool | None:
        [result] = renderer.trials([trial])
        if not isinstance(result, Output):
            return None
        values = (value_at(other.body, path) for other in result.docs if other.key == doc.key)
        return any(same(value, value_at(doc.body, path)) for value in values)

    if (packed := _with_chart_as_packed(node, graph.tree)) and not stays_in(TrialBuild(graph, node, packed, {})):
        return f"the chart of {release.label} has had no new version since that value was edited"
    if is_set(release.body, *PRESERVE_VALUES):
        spec: dict[str, object] = map_at(release.body, "spec") | {"values": {}, "valuesFrom": []}
        without_values = {release.identity: replace(release, body=release.body | {"spec": spec})}
        if stays_in(TrialBuild(graph, node, graph.tree, without_values)):
            return f"it is the chart's default, and {release.label} may preserve an earlier value"
    return None


def _with_chart_as_packed(node: Node, base: Tree) -> Tree | None:
    """Returns the base, with the chart as it was when it got its version. Returns None if that makes no difference."""
    request, build = chart_request(node), node.plan.build
    if not request or follows_commits(*request) or not isinstance(build, Release):
        return None
    # An artifact may have been pushed from a subfolder.
    file = (node.plan.in_repository or str)(posixpath.join(build.chart, "Chart.yaml"))
    if not file:
        return None
    folder = posixpath.dirname(file)
    chart, packed = chart_of(node), base
    for earlier in _edits_of(folder, base):
        if chart_at(Layout(earlier), folder) != chart:
            break
        packed = earlier
    paths = (path for path in base.entries | packed.entries if path.startswith(folder and f"{folder}/"))
    edits = {path: packed.entry(path) for path in paths if packed.entry(path) != base.entry(path)}
    return EditedTree(base, edits) if edits else None


def _edits_of(folder: str, base: Tree) -> Iterator[Tree]:
    """Yields the trees of the commits that edit a folder, newest first."""
    if not (repository := base.blobs.repository) or not base.commit:
        return
    limit = f"--max-count={_MOST_COMMITS}"
    for commit in repository.run("rev-list", "--first-parent", limit, base.commit, "--", folder or ".").split():
        yield commit_tree(base.blobs, commit.decode())
