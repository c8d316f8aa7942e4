"""Tries out environments. A large repository takes too long to render whole, so only what a draft needs is built."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import GuardError, MachineFault, MissingProgram
from ..kube.controllers import is_kind
from ..model.documents import Doc
from ..policy.rules import Environment
from ..render.graph import Graph
from ..render.inputs import RenderFault
from ..render.nodes import Node
from ..render.output import Output
from ..render.renderer import Renderer, TrialBuild
from ..render.sources import controller_of
from ..repo.trees import Tree
from ..values.words import Word

# How many builds are spent on looking for invariants, beside those that lead to further builds.
_SPARE_BUILDS = 24
_SPARE_IN_A_LARGE_TREE = 6
_TELLING = (tuple(Word(each, any_case=True) for each in ("max_connections", "maxConnections", "max_client_conn")),)
_MANIFEST_OR_VALUES = re.compile(rb"(?m)^apiVersion:|^ *(image|tag):")
_SCHEDULED = (tuple(map(Word, ("CronJob", "ScheduledBackup", "ResourceQuota", "MaintenanceWindow"))),)


@dataclass(eq=False)
class EnvironmentTrials:
    """No message quotes a renderer, whose words could hold a secret."""

    renderer: Renderer
    tree: Tree
    _spare: int = field(default=_SPARE_BUILDS, init=False)

    def obstacles(self, environments: list[Environment]) -> dict[str, str]:
        """Why the first builds of these do not render, by name."""
        graphs = [self.renderer.graph(each, self.tree) for each in environments]
        for graph in graphs:
            graph.replan({}, lambda node: None)
        trials = [TrialBuild(graph, node, self.tree, {}) for graph in graphs for node in graph.nodes]
        try:
            results = self.renderer.trials(trials)
        except MissingProgram as missing:
            if len(environments) > 1:
                return {name: why for each in environments for name, why in self.obstacles([each]).items()}
            return {environments[0].name: _lacking(missing)}
        found = {}
        for graph in graphs:
            own = [result for trial, result in zip(trials, results, strict=True) if trial.graph is graph]
            if fault := next((each for each in own if not isinstance(each, Output)), None):
                is_remote = not isinstance(fault, RenderFault) or fault.needs_ci
                found[graph.environment.name] = (
                    "rendering needs a source under `remote`" if is_remote else "rendering fails"
                )
            elif not any(each.docs for each in own if isinstance(each, Output)):
                found[graph.environment.name] = "rendering gives nothing"
        return found

    def follow(self, environment: Environment) -> Graph | str:
        """Its graph as far as `check` always needs it, or why there is none."""
        graph = self.renderer.graph(environment, self.tree)
        if obstacle := self._settle(graph, lambda graph, node: False):
            return obstacle
        nodes = [(source, [node for node in graph.nodes if node.source == source]) for source in environment.builds]
        is_empty = any(controller_of(source).finds_nothing(source, own) for source, own in nodes)
        return "rendering gives nothing" if is_empty else graph

    def terraform_output(self, root: Environment) -> list[Doc] | str:
        """Its resources, or why a draft leaves the root out."""
        if obstacle := self.obstacles([root]):
            return obstacle[root.name]
        graph = self.renderer.render(root, self.tree)
        inputs = (path for node in graph.nodes for path in node.files.paths if path.endswith((".yaml", ".yml")))
        if any(self.tree.entry(path) and _MANIFEST_OR_VALUES.search(self.tree.read(path)) for path in inputs):
            return "Terraform reads manifests, and each effect of an edit to those would need a permit"
        return rendered_so_far(graph)

    def render_more(self, graph: Graph) -> bool:
        """All of a small graph, and else what may hold a limit or a schedule. True if nothing is left unbuilt."""
        waiting = _waiting(graph)
        is_small = len(waiting) <= self._spare
        telling = [node for words in (_TELLING, _SCHEDULED) for node in waiting if node.spells(words)]
        chosen = waiting if is_small else list(dict.fromkeys(telling))[: min(self._spare, _SPARE_IN_A_LARGE_TREE)]
        self._spare -= len(chosen) if is_small else self._spare
        self._settle(graph, lambda graph, node: node in chosen)
        return not _waiting(graph) or (is_small and bool(chosen) and self.render_more(graph))

    def _settle(self, graph: Graph, wanted: Callable[[Graph, Node], bool]) -> str:
        try:
            self.renderer.settle([graph], wanted)
        except MissingProgram as missing:
            return _lacking(missing)
        except MachineFault:
            raise
        except GuardError:
            return "rendering goes past a limit"
        return ""


def _lacking(missing: MissingProgram) -> str:
    return f"{missing.program} is not installed, or is too old"


def _waiting(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if node.result is None and node.plan.is_bound]


def rendered_so_far(graph: Graph) -> list[Doc]:
    return [doc for node in graph.nodes if node.plan.is_bound for doc in node.docs]


def applications_in(graph: Graph) -> list[Doc]:
    return [node.named_by for node in graph.nodes if node.named_by and is_kind(node.named_by, "Application")]
