"""Handles a build that fails on the base: forbids compare the proposal with the newest commit that renders."""

from dataclasses import replace

from ..diff.origins import Origins
from ..model.changes import Change
from ..render.inputs import RenderFault
from ..render.renderer import Renderer
from ..repo.trees import EditedTree, Tree, commit_tree
from .build_diff import BuildDiff, Status
from .graph_pair import GraphPair
from .render_diff import RenderDiff, work_out

_MOST_ANCESTORS = 20


def changes_behind_repairs(render: RenderDiff, tree: EditedTree, renderer: Renderer) -> list[Change]:
    repaired = render.with_status(Status.REPAIRED)
    if not repaired:
        return []
    changes = _since_last_good_commit(render, repaired, tree, renderer)
    if changes is None:
        # Nobody knows what a blind spot deployed, so all of the new output counts as created.
        created = [doc for build in repaired if _may_have_deployed_anything(build) for doc in build.after]
        changes = render.compare([], created)
    edits = render.written_changes
    origins = Origins(edits)
    return [replace(change, source=origins.source_of(change, edits)) for change in changes]


def _may_have_deployed_anything(build: BuildDiff) -> bool:
    return build.node.controller.has_blind_spots or _could_not_fetch(build)


def _could_not_fetch(build: BuildDiff) -> bool:
    return isinstance(build.fault, RenderFault) and build.fault.is_fetch


def _since_last_good_commit(
    render: RenderDiff, repaired: list[BuildDiff], tree: EditedTree, renderer: Renderer
) -> list[Change] | None:
    if not any(isinstance(build.fault, RenderFault) for build in repaired):
        return None
    for ancestor in _ancestors(tree.base):
        changes = _since(ancestor, render, repaired, tree, renderer)
        if changes is not None:
            return changes
    return None


def _ancestors(base: Tree) -> list[Tree]:
    if not (repository := base.blobs.repository) or not base.commit:
        return []
    commits = repository.log("--first-parent", f"--max-count={_MOST_ANCESTORS + 1}", base.commit)[1:]
    return [commit_tree(base.blobs, commit.id) for commit in commits]


def _since(
    ancestor: Tree, render: RenderDiff, repaired: list[BuildDiff], tree: EditedTree, renderer: Renderer
) -> list[Change] | None:
    """Returns the changes of the mended builds since an ancestor, or None if one of those builds fails there too."""
    whole = EditedTree(ancestor, {path: tree.entry(path) for path in ancestor.entries | tree.entries})
    graphs = GraphPair(render.graphs.old.environment, render.graphs.new.environment, whole, renderer)
    earlier = RenderDiff(graphs, [], [], render.ordered)
    work_out([earlier], renderer, everything=False)
    keys = {build.node.key for build in repaired}
    own = [build for build in earlier.builds.values() if any(node.key in keys for node in build.node.lineage())]
    failing_there = {build.node.key for build in earlier.with_status(Status.REPAIRED) if build.fault}
    failing_there |= {build.node.key for build in earlier.with_status(Status.BROKEN) if _could_not_fetch(build)}
    if earlier.fault or failing_there & keys:
        return None
    return list(dict.fromkeys(change for build in own for change in build.changes))
