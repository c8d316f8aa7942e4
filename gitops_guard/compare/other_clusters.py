"""Finds the changes that Flux applies to a cluster that is in no environment."""

from collections.abc import Hashable, Iterable, Iterator

from ..model.comparisons import Unseen
from ..policy.rules import Flux
from ..render.flux.substitution import IN_CLUSTER, cluster_of
from ..render.nodes import Node
from ..render.output import Output
from ..render.plans import BlindSpot
from .graph_pair import GraphPair
from .render_diff import RenderDiff

ADD_THE_DESTINATION = "add an environment for that destination, or add it to the `destination` of an existing one"


def bound_for_other_clusters(renders: Iterable[RenderDiff], pairs: Iterable[GraphPair]) -> Iterator[Unseen]:
    taken_in = {_name_of(node) for pair in pairs for node in pair.nodes if node.plan.is_bound}
    for render in renders:
        olds, news = ({node.key: node for node in graph.nodes} for graph in (render.graphs.old, render.graphs.new))
        for key, node in (olds | news).items():
            sides = olds.get(key), news.get(key)
            left_out = [
                side for side in sides if side and isinstance(side.source, Flux) and _name_of(side) not in taken_in
            ]
            if left_out and _alters_its_cluster(*sides, render):
                parent = left_out[-1].named_by
                name, cluster = (parent.label, cluster_of(parent)) if parent else ("the first build", "")
                problem = f"{name} deploys to {cluster or IN_CLUSTER}, which is in no environment"
                edit = next((edit for edit in render.written_changes if node.files.reads(edit.doc.file or "")), None)
                yield Unseen(render.name, problem, ADD_THE_DESTINATION, parent, edit)


def _name_of(node: Node) -> Hashable:
    """Returns a key for a build's parent that includes its folder and its cluster.

    Two folders may each have a parent with the same name, and a change may send a parent to another cluster.
    """
    folder = node.source.path if isinstance(node.source, Flux) else None
    return folder, node.named_by and (node.named_by.key, cluster_of(node.named_by))


def _alters_its_cluster(old: Node | None, new: Node | None, render: RenderDiff) -> bool:
    """Returns whether the change alters what a build deploys.

    An object that only decides other builds does not count, because a change to it is judged or reported with those
    builds.
    """
    if old and new and old.signature == new.signature:
        # A blind spot's signature is only its reason, so the objects that it reads are compared directly.
        return isinstance(new.result, BlindSpot) and [doc.body for doc in old.reads] != [doc.body for doc in new.reads]
    if any(node and not isinstance(node.result, Output) for node in (old, new)):
        return True
    deciding = {doc.key for node in render.graphs.nodes for doc in node.reads}
    changes = render.compare(old.docs if old else [], new.docs if new else [])
    return any(change.doc.key not in deciding for change in changes)
