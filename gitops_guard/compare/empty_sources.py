"""Finds the policy's sources that have nothing to build on both sides of a change."""

from collections.abc import Hashable, Iterator

from ..model.comparisons import Unseen
from ..policy.placeholders import placeholders_in
from ..policy.rules import Environment
from ..render.graph import Graph
from ..render.sources import controller_of
from .graph_pair import GraphPair
from .membership import Membership


def empty_sources(membership: Membership) -> Iterator[Unseen]:
    """Yields each empty source, which is a fault of the policy.

    A fleet is at fault only if all its clusters are empty, because its pattern may also match a folder that is not a
    cluster.
    """
    for pair in membership.graphs.values():
        environment = pair.new.environment
        if (problem := why_empty(pair)) and (not environment.fleet or _are_all_empty(environment.fleet, membership)):
            yield Unseen(pair.name, problem, cure_for_empty(environment))


def empty_clusters(membership: Membership) -> Iterator[Unseen]:
    """Yields each cluster of a fleet that deploys nothing, if the change edits a file that the cluster reads."""
    for pair in membership.graphs.values():
        if pair.new.environment.fleet and (problem := why_empty(pair)):
            edited = [path for path in membership.tree.edits if any(node.files.reads(path) for node in pair.nodes)]
            if edited:
                problem = f"what the edit to {edited[0]} does to {pair.name} is not seen: {problem}"
                yield Unseen(pair.name, problem, cure_for_empty(pair.new.environment))


def cure_for_empty(environment: Environment) -> str:
    if environment.fleet:
        return f'fix its entry under `environments`; if it is not a cluster, add `"{environment.name}": []` there'
    if placeholders_in(repr(environment.builds)):
        return "a placeholder must appear in the environment's name, and in one of its paths"
    return "fix its path under `environments`"


def _are_all_empty(fleet: str, membership: Membership) -> bool:
    return all(why_empty(pair) for pair in membership.every_pair() if pair.new.environment.fleet == fleet)


def why_empty(graphs: GraphPair) -> str | None:
    base = graphs.old
    for source, problem in () if graphs.missing_program else empty_in(graphs.new):
        if base.environment.is_absent or _finds_nothing(source, base):
            return problem
    return None


def empty_in(graph: Graph) -> Iterator[tuple[Hashable, str]]:
    """Yields each source that finds nothing on this side, with the reason."""
    return ((source, problem) for source in graph.environment.builds if (problem := _finds_nothing(source, graph)))


def _finds_nothing(source: Hashable, graph: Graph) -> str | None:
    return controller_of(source).finds_nothing(source, [node for node in graph.nodes if node.source == source])
