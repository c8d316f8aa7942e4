"""Renders graphs of builds: only the builds that are asked for, and none twice."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any, NamedTuple

from ..cores import usable_cores
from ..model.documents import Doc, Identity
from ..policy.rules import Environment
from ..read.faults import ReadError
from ..read.kustomization import NAMES
from ..read.names import MANIFEST, syntax_of
from ..repo.trees import Tree
from . import runner
from .build_cache import BuildCache, Built
from .builder import Builder, InProcess
from .chart_files import other_time
from .controller import View
from .graph import Graph
from .inputs import BuildInputs, Layout, RenderFault
from .look_ups import may_yield
from .nodes import Node, Result
from .output import Output, OutputReader, Printed
from .plans import Blind, BlindSpot, Job, Pending, fault_of
from .processes import Failed, cannot_read
from .remote.fetcher import Fetcher
from .runner import RenderProgress as RenderProgress
from .runner import Runner, Task
from .sources import builder_of, controller_of

_MOST_TREES = 16
_MOST_REPEATS = 2
Wanted = Callable[[Graph, Node], bool]


class TrialBuild(NamedTuple):
    """A request to run one build again, with other files and with some objects replaced."""

    graph: Graph
    node: Node
    tree: Tree
    swaps: Mapping[Identity, Doc | None]


class Renderer:
    """Runs builds and remembers their results. Its methods raise MachineFault and MissingProgram."""

    def __init__(
        self,
        environ: Mapping[str, str],
        fetcher: Fetcher,
        progress: RenderProgress | None,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        self.fetcher, self._reader = fetcher, OutputReader()
        self._runner = Runner(environ, fetcher, progress, while_waiting)
        self.secret_values: set[str] = set()  # the values that the builds so far have taken from Secrets
        self._environ = environ
        self._carriers: set[Identity | None] = set()  # the resources that may hold such a value
        self._now = datetime.now(UTC)
        self._layouts: dict[Tree, Layout] = {}
        self._jobs: dict[Job[Any], Any] = {}
        self._texts: dict[Hashable, tuple[Printed | Result, BuildInputs]] = {}
        self._results: dict[Hashable, Result] = {}

    def graph(self, environment: Environment, tree: Tree, base: Graph | None = None) -> Graph:
        """Returns a graph with nothing planned yet.

        `base` is the graph that it will be compared with, and must be settled first.
        """
        if any(controller_of(source).has_children for source in environment.builds):
            _load_what_plans_read(self._layout(tree))
        return Graph(environment, self._layout(tree), base)

    def render(self, environment: Environment, tree: Tree) -> Graph:
        self.settle([graph := self.graph(environment, tree)], lambda graph, node: True)
        return graph

    def settle(self, graphs: Sequence[Graph], wanted: Wanted = lambda graph, node: False) -> None:
        """Runs the wanted builds, and the builds that are needed to find all files that an environment reads."""
        is_changed = True
        while is_changed:
            for graph in graphs:
                while graph.replan(self._jobs, self._resolve) and _may_grow(graph):
                    pass
            jobs = [job for graph in graphs for job in graph.waits_for]
            not_run = [(graph, node) for graph in graphs for node in graph.nodes if node.result is None]
            # Builds that may lead to more builds run first. Their output may alter the plans of the others, which would
            # then run twice.
            leading = [(graph, node) for graph, node in not_run if _may_lead_further(graph, node)]
            due = _deepest_first(leading or [(graph, node) for graph, node in not_run if wanted(graph, node)])
            self._run(due, jobs)
            for _, node in due:
                self._resolve(node)
            is_changed = bool(jobs) or any(_may_alter_plans(graph, node) for graph, node in due)
            is_changed = is_changed or any(graph.has_new_release_history for graph in graphs)

    def again(self, nodes: Sequence[tuple[Graph, Node]]) -> list[Result | None]:
        """Renders the builds a second time, which shows the fields that a chart fills with random values."""
        self._run(nodes, [], attempt=1)
        return [self._result(node, attempt=1) for _, node in nodes]

    def trials(self, trials: Sequence[TrialBuild]) -> list[Result]:
        results: dict[int, Result] = {}
        while len(results) < len(trials):
            nodes: dict[int, tuple[Graph, Node]] = {}
            jobs: list[Job[object]] = []
            for index, (graph, node, tree, swaps) in enumerate(trials):
                try:
                    if index in results:
                        continue
                    if other := graph.trial(node, self._layout(tree), swaps, self._jobs):
                        nodes[index] = graph, other
                    else:
                        results[index] = Output()
                except Pending as pending:
                    jobs += pending.jobs
            self._run([(graph, node) for graph, node in nodes.values() if node.result is None], jobs)
            results |= {at: found for at, (_, node) in nodes.items() if (found := node.result or self._result(node))}
        return [results[index] for index in range(len(trials))]

    def laid_out(self, graph: Graph, node: Node) -> tuple[Layout, BuildInputs]:
        """Returns the files of a build that has run, including those fetched for it. Nothing is fetched again."""
        with suppress(Blind, Failed, Pending):
            return self._with_remotes(graph, node)
        return node.plan.layout, node.inputs

    def _with_remotes(self, graph: Graph, node: Node) -> tuple[Layout, BuildInputs]:
        """Returns a build's files and inputs with its remote sources added. Raises Blind, Pending and Failed."""
        if not node.inputs.remotes or node.inputs.faults or self._fetches_by_itself(node):
            return node.plan.layout, node.inputs
        from .remote.vendor import vendored

        return vendored(node, View(graph.environment, node.plan.layout, lambda query: [], self._jobs))

    def _fetches_by_itself(self, node: Node) -> bool:
        settings = self.fetcher.settings
        return settings.allow_remote and not settings.is_offline and node.controller.obeys_allow_remote

    def _layout(self, tree: Tree) -> Layout:
        if tree not in self._layouts:
            if len(self._layouts) > _MOST_TREES:
                self._layouts.clear()
            self._layouts[tree] = Layout(tree)
            tree.load(path for path in tree.entries if posixpath.basename(path) in (*NAMES, "Chart.yaml"))
        return self._layouts[tree]

    def _resolve(self, node: Node) -> None:
        if node.result is None and self._texts:
            node.result = self._result(node)

    def _run_key(self, node: Node, attempt: int) -> Hashable:
        # The controller decides whether the build may fetch, and how a missing remote source is reported.
        return node.run_key, attempt, node.controller.obeys_allow_remote, node.controller.has_blind_spots

    def _result(self, node: Node, attempt: int = 0) -> Result | None:
        run_key = self._run_key(node, attempt)
        if run_key in self._texts and (run_key, node.plan.finish) not in self._results:
            self._results[run_key, node.plan.finish] = self._read(node, *self._texts[run_key])
        result = self._results.get((run_key, node.plan.finish))
        if isinstance(result, Output) and self._may_carry_secrets(node):
            self._carriers.update(doc.identity for doc in result.docs)
        return result

    def _may_carry_secrets(self, node: Node) -> bool:
        """Returns whether a build's output may hold a value from a Secret.

        Such a value may pass through any number of builds, and each build may alter or encode it.
        """
        return bool(node.plan.secrets) or any(doc.identity in self._carriers for doc in node.reads)

    @cached_property
    def _cache(self) -> BuildCache | None:
        store = self.fetcher.cache_of_builds
        return BuildCache(store, self._runner, self._environ) if store else None

    def _read(self, node: Node, text: Printed | Result, inputs: BuildInputs) -> Result:
        if isinstance(text, Output):
            return text
        if isinstance(text, BlindSpot):
            # A source that the policy lists directly has no lasting blind spots. An empty cache is the exception,
            # because the change is not at fault for it.
            is_blind_spot = node.controller.has_blind_spots or text.is_unfetched
            return text if is_blind_spot else RenderFault(text.reason, text.cure, is_blind_spot=True)
        if isinstance(text, RenderFault):
            is_blind_spot = text.is_blind_spot and node.controller.has_blind_spots
            return BlindSpot(text.problem, text.cure) if is_blind_spot else text
        try:
            return self._reader.read(text, inputs, node.plan.finish)
        except ReadError as error:
            if isinstance(builder := builder_of(node.plan.build), Builder):
                builder.check_unreadable(text.text, error)
            return fault_of(cannot_read("its output", error))
        except Failed as error:
            return fault_of(error)

    def _run(self, nodes: Iterable[tuple[Graph, Node]], jobs: list[Job[object]], attempt: int = 0) -> None:
        tasks: dict[Hashable, Task] = {}
        inputs: dict[Hashable, BuildInputs] = {}
        for graph, node in nodes:
            self.secret_values |= node.plan.secrets
            if (key := self._run_key(node, attempt)) in self._texts or key in tasks:
                continue
            try:
                task, inputs[key] = self._task(graph, node, attempt)
            except Pending as pending:
                jobs = [*jobs, *pending.jobs]
                continue
            if isinstance(task, Printed | Result):
                self._texts[key] = task, inputs[key]
            else:
                tasks[key] = task
        waiting: dict[Hashable, Task] = {job: job.run for job in jobs if job not in self._jobs}
        if not waiting and not tasks:
            return
        try:
            self._note(self._runner.run(waiting | tasks, bool(waiting)), inputs)
        finally:
            self.fetcher.trim_cache()

    def _note(self, results: Mapping[Hashable, Any], inputs: Mapping[Hashable, BuildInputs]) -> None:
        for key, result in results.items():
            if isinstance(key, Job):
                self._jobs[key] = result
            elif isinstance(result, Built) and self._cache:
                self._cache.keep(result)
                self._texts[key] = result.printed, inputs[key]
            else:
                self._texts[key] = fault_of(result) if isinstance(result, Failed) else result, inputs[key]

    def _task(self, graph: Graph, node: Node, attempt: int) -> tuple[Task | Printed | Result, BuildInputs]:
        """Returns the task that runs a build, or its result if that is already known. Raises Pending."""
        inputs, layout = node.inputs, node.plan.layout
        if isinstance(builder := builder_of(node.plan.build), InProcess):
            return builder.result(node.plan.build, layout), inputs
        try:
            layout, inputs = self._with_remotes(graph, node)
        except Blind as blind:
            return blind.spot, inputs
        except Failed as error:
            return fault_of(error), inputs
        files = inputs.faults[0] if inputs.faults else runner.contents_of(inputs, layout.tree)
        if isinstance(files, RenderFault):
            return files, inputs
        now = other_time(self._now) if attempt else self._now
        may_fetch = self._fetches_by_itself(node)
        run = partial(runner.run_build, node.plan.build, inputs, now, may_fetch)
        if may_fetch or self._may_carry_secrets(node) or not self._cache:
            return partial(run, files), inputs
        return self._cache.printed_or_task(node.plan.build, inputs, files, bool(attempt), run), inputs


def _load_what_plans_read(layout: Layout) -> None:
    """Loads all manifests and chart files with one git process. Otherwise each plan would start its own."""

    def load() -> None:
        paths = layout.below("")
        charts = (posixpath.dirname(path) for path in paths if path.endswith("/Chart.yaml"))
        of_charts = [path for chart in charts for path in layout.below(chart) if not path.endswith(".tgz")]
        layout.tree.load([*(path for path in paths if syntax_of(path) == MANIFEST), *of_charts])

    layout.once_per_tree("load", load)


def _may_grow(graph: Graph) -> bool:
    return any(node.controller.has_children for node in graph.nodes)


def _may_alter_plans(graph: Graph, node: Node) -> bool:
    return node.controller.has_children or node.result is None or bool(graph.missing)


def _deepest_first(due: list[tuple[Graph, Node]]) -> list[tuple[Graph, Node]]:
    """Returns the builds to run next: only the deepest recursive ones, if any are recursive.

    A chart that makes several Applications of itself then reaches the limit of levels before thousands of them run.
    """

    def repeats(node: Node) -> int:
        return sum(above.inputs.paths == node.inputs.paths for above in node.lineage()) if node.inputs.paths else 0

    recursive = [(graph, node) for graph, node in due if node.may_name_parent and repeats(node) > _MOST_REPEATS]
    return sorted(recursive, key=lambda pair: -len(pair[1].chain))[: usable_cores()] if recursive else due


def _may_lead_further(graph: Graph, node: Node) -> bool:
    """Returns whether a build may yield a parent that reads more files, or an object that another build looks for."""
    if not node.controller.has_children:
        return False
    if node.may_name_parent is None:
        node.may_name_parent = node.controller.may_name_parent(node.source, node.text, graph.layout)
    if node.may_name_parent or (node.plan.shares_parent and node.plan.is_bound):
        return True
    may_fetch = bool(graph.environment.remote)
    return graph.is_outdated(node) or any(may_yield(node, sought, may_fetch) for sought in graph.missing)
