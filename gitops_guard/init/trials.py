"""Tests whether environments render. A large repository is slow to render, so only what a draft needs is built."""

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
from .ceilings import LIMIT_WORDS

# `init` runs this many extra builds to look for invariants, in addition to the builds that lead to other builds.
_SPARE_BUILDS = 24
_SPARE_IN_A_LARGE_TREE = 6
_MANIFEST_OR_VALUES = re.compile(rb"(?m)^apiVersion:|^ *(image|tag):")
_JOB_AND_QUOTA_WORDS = tuple(map(Word, ("CronJob", "ScheduledBackup", "ResourceQuota", "MaintenanceWindow")))


@dataclass(eq=False)
class EnvironmentTrials:
    """Renders environments for a draft.

    No reason that it returns quotes a renderer, whose output could hold a secret.
    """

    renderer: Renderer
    tree: Tree
    _spare: int = field(default=_SPARE_BUILDS, init=False)

    def obstacles(self, environments: list[Environment]) -> dict[str, str]:
        """Runs the first builds of each environment. Maps the name of each one that fails to the reason."""
        graphs = [self.renderer.graph(environment, self.tree) for environment in environments]
        for graph in graphs:
            graph.replan({}, lambda node: None)
        trials = [TrialBuild(graph, node, self.tree, {}) for graph in graphs for node in graph.nodes]
        try:
            results = self.renderer.trials(trials)
        except MissingProgram as missing:
            if len(environments) > 1:
                return {
                    name: why for environment in environments for name, why in self.obstacles([environment]).items()
                }
            return {environments[0].name: _lacking(missing)}
        found = {}
        for graph in graphs:
            own = [result for trial, result in zip(trials, results, strict=True) if trial.graph is graph]
            if fault := next((result for result in own if not isinstance(result, Output)), None):
                is_remote = not isinstance(fault, RenderFault) or fault.needs_ci
                found[graph.environment.name] = (
                    "rendering needs a source under `remote`" if is_remote else "rendering fails"
                )
            elif not any(result.docs for result in own if isinstance(result, Output)):
                found[graph.environment.name] = "rendering gives nothing"
        return found

    def follow(self, environment: Environment) -> Graph | str:
        """Returns the environment's graph with the builds that `check` always needs, or the reason why that failed."""
        graph = self.renderer.graph(environment, self.tree)
        if obstacle := self._settle(graph, lambda graph, node: False):
            return obstacle
        nodes = [(source, [node for node in graph.nodes if node.source == source]) for source in environment.builds]
        is_empty = any(controller_of(source).finds_nothing(source, own) for source, own in nodes)
        return "rendering gives nothing" if is_empty else graph

    def terraform_output(self, root: Environment) -> list[Doc] | str:
        """Returns the root's resources, or the reason why the draft leaves the root out."""
        if obstacle := self.obstacles([root]):
            return obstacle[root.name]
        graph = self.renderer.render(root, self.tree)
        inputs = (path for node in graph.nodes for path in node.files.paths if path.endswith((".yaml", ".yml")))
        if any(self.tree.entry(path) and _MANIFEST_OR_VALUES.search(self.tree.read(path)) for path in inputs):
            return "Terraform reads manifests, and each effect of an edit to those would need a permit"
        return rendered_so_far(graph)

    def render_more(self, graph: Graph) -> bool:
        """Renders all of a small graph. In a large one, renders only builds that may hold a limit or a schedule.

        Returns True if no build is left.
        """
        waiting = _waiting(graph)
        is_small = len(waiting) <= self._spare
        promising = [node for words in (LIMIT_WORDS, _JOB_AND_QUOTA_WORDS) for node in waiting if node.spells((words,))]
        chosen = waiting if is_small else list(dict.fromkeys(promising))[: min(self._spare, _SPARE_IN_A_LARGE_TREE)]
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
