"""Decides which of the builds that the change leaves alone must run to answer a query."""

from ..kube.controllers import target_namespace
from ..model.reach import Reach
from ..render.graph import Graph
from ..render.nodes import Node
from ..values.globs import Globs
from ..values.words import Clause

# Public charts put resources into this namespace, regardless of the release's namespace.
_OF_ANY_CHART = ("kube-system", "")
# If a release targets Flux's own namespace, its chart usually names another namespace.
_NO_REAL_TARGET = ("flux-system", "")


def may_hold(graph: Graph, node: Node, clauses: tuple[Clause, ...], reach: Reach) -> bool:
    """Returns whether the output of a build, or of its children, may meet the clauses."""
    if not node.plan.is_bound or is_out_of_reach(graph, node, reach):
        return False
    if reach.needs_words:
        return node.spells(clauses)
    may_fetch = bool(graph.environment.remote) and reach.namespaces != ()
    has_remote_child = may_fetch and node.controller.may_name_chart(node.text)
    return has_remote_child or not node.is_literal or (node.spells(clauses) and node.may_yield_named(clauses))


def is_out_of_reach(graph: Graph, node: Node, reach: Reach) -> bool:
    """Returns whether a query with this reach skips the build. Only a build that needs a download is ever skipped."""
    return bool(graph.environment.remote and node.inputs.remotes) and not may_deploy_into(node, reach)


def may_deploy_into(node: Node, reach: Reach) -> bool:
    """Returns whether a build may deploy to a namespace within reach.

    A chart that has not been fetched is assumed to deploy to its release's namespace, or to one that its inputs name.
    """
    if not reach.namespaces:
        return reach.namespaces is None
    parent = node.named_by
    if not parent or (target := target_namespace(parent)) in _NO_REAL_TARGET or "${" in target:
        return True
    return any(map(Globs(reach.namespaces).matches, {target, *_OF_ANY_CHART, *node.names}))
