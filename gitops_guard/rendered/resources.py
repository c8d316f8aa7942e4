"""Collects the resources of each environment, with the build that each resource comes from."""

from dataclasses import dataclass, field

from ..check.policy_files import empty_source_error
from ..compare.empty_sources import cure_for_empty, empty_in
from ..compare.graph_pair import deployed, leading_objects, relevant_builds
from ..compare.render_secrets import secrets_in_inputs, secrets_of_builds
from ..errors import GuardError, did_you_mean
from ..model.comparisons import Unseen
from ..model.documents import Doc
from ..model.secrets import Secrets, all_secrets
from ..policy.rules import Policy
from ..render.graph import Graph
from ..render.inputs import RenderFault
from ..render.nodes import Node
from ..render.plans import BlindSpot
from ..report.masking import Mask
from ..workspace.workspace import Workspace


@dataclass(eq=False)
class Rendered:
    """The resources of one environment, or of all files if the policy has no environments."""

    name: str | None
    written: list[Doc] = field(default_factory=list)
    builds: dict[Node, list[Doc]] = field(default_factory=dict)  # parents first
    blind_spots: dict[Node, BlindSpot] = field(default_factory=dict)

    @property
    def docs(self) -> list[Doc]:
        return [*self.written, *(doc for docs in self.builds.values() for doc in docs)]


def render_environments(workspace: Workspace, only: tuple[str, ...]) -> tuple[list[Rendered], Mask]:
    policy, comparer = workspace.policy, workspace.comparer
    for name in only:
        if name not in policy.environments:
            raise GuardError(f"the policy has no environment `{name}`", did_you_mean(name, policy.environments))
    environments = [environment for name, environment in policy.environments.items() if not only or name in only]
    graphs = [comparer.renderer.graph(environment, workspace.tree) for environment in environments]
    comparer.renderer.settle(graphs, lambda graph, node: node.plan.is_bound)
    found = [_rendered(graph) for graph in graphs] or [Rendered(None)]
    for rendered in found:
        if rendered.name is None or policy.environments[rendered.name].files:
            state = workspace.membership.state(rendered.name, workspace.tree)
            rendered.written = [doc for doc in state.candidates(None, ()) if doc.identity]
    mask = _mask(workspace, graphs, found)
    for graph in graphs:
        _refuse_failures(graph, mask)
    _refuse_empty(graphs, policy, mask)
    return found, mask


def _rendered(graph: Graph) -> Rendered:
    docs = deployed(graph, leading_objects(graph.nodes))
    rendered = Rendered(graph.environment.name, builds={node: docs[node] for node in graph.nodes})
    for node in filter(relevant_builds(graph.nodes), graph.nodes):
        if isinstance(node.result, BlindSpot):
            rendered.blind_spots[node] = node.result
        elif isinstance(fault := node.result, RenderFault):
            rendered.blind_spots[node] = BlindSpot(f"its build fails: {fault.problem}", fault.cure)
    return rendered


def _mask(workspace: Workspace, graphs: list[Graph], found: list[Rendered]) -> Mask:
    tree, nodes = workspace.tree, [node for graph in graphs for node in graph.nodes]
    files = {path for node in nodes for path in node.files.secret_files}
    written = [doc for environment in found for doc in environment.written]
    rendered = [doc for node in nodes for doc in node.docs]
    failed = (node for node in nodes if isinstance(node.result, RenderFault))
    quotable = [secrets_in_inputs(node, tree, workspace.comparer.parse_cache, files) for node in failed]
    return Mask(all_secrets([Secrets(files, holders=written + rendered), secrets_of_builds(nodes), *quotable]))


def _refuse_failures(graph: Graph, mask: Mask) -> None:
    name = graph.environment.name
    for node in graph.nodes:
        fault = node.result
        if isinstance(fault, RenderFault) and (fault.is_fetch or not node.controller.has_blind_spots):
            raise GuardError(f"{name} cannot be rendered: {' '.join(mask.fault(fault.problem).split())}", fault.cure)


def _refuse_empty(graphs: list[Graph], policy: Policy, mask: Mask) -> None:
    """Raises GuardError if an environment deploys nothing.

    A fleet's glob may match a folder that is not a cluster, so a fleet is refused only if all its environments are
    empty.
    """
    for fleet in policy.fleets:
        if any(graph.environment.name == fleet.name and graph.environment.is_absent for graph in graphs):
            raise empty_source_error(policy, Unseen(fleet.name, *fleet.why_unmatched()))
    problems = {graph: next(empty_in(graph), (None, ""))[1] for graph in graphs}
    deploying = {graph.environment.fleet for graph, problem in problems.items() if not problem} - {""}
    for graph, problem in problems.items():
        environment = graph.environment
        if problem and environment.fleet not in deploying:
            raise empty_source_error(policy, Unseen(environment.name, mask.fault(problem), cure_for_empty(environment)))
