"""The state of a rendered environment. A build that the change does not affect runs only if a rule needs it.

An answer depends only on its query, and never on earlier queries. Each answer includes the faults of the builds that it
needed, so a query never alters the comparison that is being judged.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from ..errors import GuardError, MissingProgram
from ..model.documents import Doc, Source
from ..model.reach import EVERYWHERE, Reach
from ..model.secrets import Secrets
from ..model.states import State, Uncounted
from ..model.unreadable import Unreadable
from ..render.graph import Graph
from ..render.inputs import RenderFault
from ..render.nodes import Node
from ..render.output import Output
from ..render.plans import BlindSpot
from ..render.renderer import Renderer, Wanted
from ..values.data import Path
from ..values.globs import Globs
from ..values.words import Clause
from .build_diff import BuildDiff, Status, deployed_by, pair_builds
from .manifests import Manifests
from .reach import is_out_of_reach, may_deploy_into, may_hold
from .render_diff import RenderDiff
from .render_faults import refuse_failed_fetch
from .render_secrets import rendered_secrets
from .sync.stale_values import why_stale


class RenderedDocs(NamedTuple):
    docs: list[Doc]
    faults: tuple[Unreadable, ...]


class _Needed(NamedTuple):
    """The builds that one query needs, besides the builds that the change affects."""

    builds: tuple[BuildDiff, ...]
    faults: tuple[Unreadable, ...]


class EnvironmentBuilds:
    """All builds of one environment. The base's state and the proposal's state share them."""

    def __init__(self, render: RenderDiff, renderer: Renderer, is_hook: bool) -> None:
        self._name, self._graphs, self._of_change = render.name, render.graphs, dict(render.builds)
        self._renderer, self._is_hook = renderer, is_hook
        self.manifests = Manifests(render.graphs, renderer)
        self._others: dict[Hashable, BuildDiff] = {}  # the builds that queries have needed so far, parents first
        self._needed: dict[tuple[tuple[Clause, ...], Reach], _Needed] = {}
        self._docs: dict[tuple[tuple[BuildDiff, ...], bool], list[Doc]] = {}

    def answer(self, clauses: tuple[Clause, ...], is_base: bool, reach: Reach = EVERYWHERE) -> RenderedDocs:
        """Returns the rendered documents within reach that meet the clauses. It may return other documents too."""
        if (clauses, reach) not in self._needed:
            self._needed[clauses, reach] = self._run_for(lambda graph, node: may_hold(graph, node, clauses, reach))
        builds, faults = self._needed[clauses, reach]
        if (builds, is_base) not in self._docs:
            self._docs[builds, is_base] = deployed_by([*self._of_change.values(), *builds], is_base)
        return RenderedDocs(self._docs[builds, is_base], faults)

    @property
    def may_fetch(self) -> bool:
        return bool(self._graphs.new.environment.remote)

    def is_out_of_reach(self, doc: Doc, reach: Reach) -> bool:
        node = self.node_of(doc) if doc.is_rendered and self.may_fetch else None
        return bool(node and is_out_of_reach(self._graphs.new, node, reach))

    def uncounted(self, reach: Reach, may_render: bool) -> Uncounted:
        if may_render:
            # A release is known only after the build that contains it has run. That build needs no download.
            self._run_for(lambda graph, node: not node.inputs.remotes and node.controller.may_name_chart(node.text))
        finished = (node for node in self._graphs.new.nodes if node.result is not None and node.plan.is_bound)
        blind = [
            node.result for node in finished if not isinstance(node.result, Output) and may_deploy_into(node, reach)
        ]
        return Uncounted(len(blind), sum(isinstance(result, BlindSpot) and result.is_unfetched for result in blind))

    def secrets(self) -> Secrets:
        return rendered_secrets(self._others.values())

    def matching(self, is_match: Callable[[Node], bool]) -> tuple[list[BuildDiff], tuple[Unreadable, ...]]:
        """Returns the builds whose node matches on either side, and their faults."""
        others, faults = self._run_for(lambda graph, node: is_match(node))
        return [*(build for build in self._of_change.values() if any(map(is_match, build.nodes))), *others], faults

    def node_of(self, doc: Doc) -> Node | None:
        """Returns the node that rendered a document from an earlier answer."""
        for build in (*self._of_change.values(), *self._others.values()):
            for node, docs in ((build.old, build.before), (build.new, build.after)):
                if node and doc in docs:
                    return node
        return None

    def why_stale(self, doc: Doc, path: Path) -> str | None:
        node = self.node_of(doc)
        return why_stale(doc, path, node, self._graphs.old, self._renderer) if node else None

    def _run_for(self, is_needed: Wanted) -> _Needed:
        def is_wanted(graph: Graph, node: Node) -> bool:
            return node.key not in self._of_change and is_needed(graph, node)

        old, new = self._graphs.old, self._graphs.new
        wanted = [node for node in new.nodes if is_wanted(new, node)]
        if any(node.key not in self._others for node in wanted):
            try:
                self._renderer.settle([old, new], is_wanted)
            except MissingProgram as missing:
                if not self._is_hook:
                    raise
                return _Needed((), (self._unreadable(RenderFault(missing.cause, missing.cure)),))
            ran = pair_builds(self._graphs)
            self._others = {key: self._others.get(key, ran[key]) for key in ran if key not in self._of_change}
            wanted = [node for node in new.nodes if is_wanted(new, node)]
        builds = tuple(self._others[node.key] for node in wanted if node.key in self._others)
        faults = (build.fault for build in builds if build.status is Status.BROKEN)
        return _Needed(builds, tuple(self._unreadable(fault) for fault in faults if isinstance(fault, RenderFault)))

    def _unreadable(self, fault: RenderFault) -> Unreadable:
        refuse_failed_fetch(self._name, fault, self._is_hook or self._renderer.fetcher.settings.warns_of_failures)
        problem = f"a part of {self._name} cannot be rendered: {fault.problem}"
        return Unreadable(None, None, problem, fault.cure, self._name, needs_ci=True, is_fetch=fault.is_fetch)


class RenderedState(State):
    """The output of an environment's builds, together with `files`: its inputs and the files it deploys as written."""

    # To read all resources of a kind, every build that has one must run. So searching stays cheaper for longer.
    most_names_in_a_search = 256

    def __init__(
        self,
        files: State,
        builds: EnvironmentBuilds,
        is_base: bool,
        faults: set[Unreadable] | None = None,
        reach: Reach = EVERYWHERE,
    ) -> None:
        """With `faults`, the state records build faults in that set, and its caller must check them when it is done."""
        super().__init__(files.environment)
        self._files, self._builds, self._is_base, self._faults, self._reach = files, builds, is_base, faults, reach
        self._limited: dict[Reach, State] = {}

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        written = self._files.candidates(files, clauses)
        if files:
            return written
        rendered, faults = self._builds.answer(clauses, self._is_base, self._reach)
        if self._faults is not None:
            self._faults.update(faults)
        elif faults:
            # A part of the answer is missing, and no caller would look for a recorded fault.
            raise GuardError(faults[0].problem, faults[0].cure)
        return [*rendered, *written]

    def limited_to(self, reach: Reach, beside: Doc | None = None) -> State:
        spares_work = reach.needs_words or (reach != EVERYWHERE and self._builds.may_fetch)
        if self._reach != EVERYWHERE or not spares_work or (beside and self.is_out_of_reach(beside, reach)):
            return self
        if reach not in self._limited:
            self._limited[reach] = RenderedState(self._files, self._builds, self._is_base, self._faults, reach)
        return self._limited[reach]

    def is_out_of_reach(self, doc: Doc, reach: Reach) -> bool:
        return self._builds.is_out_of_reach(doc, reach)

    def uncounted(self, reach: Reach, may_render: bool) -> Uncounted:
        return self._builds.uncounted(reach, may_render)

    def for_one_reader(self) -> State:
        return RenderedState(self._files, self._builds, self._is_base, set())

    def faults_met(self) -> frozenset[Unreadable]:
        return frozenset(self._faults or ())

    def secrets(self) -> Secrets:
        return self._builds.secrets()

    def parents_of(self, doc: Doc) -> tuple[Doc, ...]:
        node = self._builds.node_of(doc)
        return node.parents if node else ()

    def why_stale(self, doc: Doc, path: Path) -> str | None:
        return self._builds.why_stale(doc, path)

    def manifest_of(self, resource: Doc, is_wanted: Callable[[str], bool]) -> str | None:
        return self._builds.manifests.holding(resource, is_wanted)

    def owns(self, doc: Doc) -> bool:
        return self._files.owns(doc)

    def unparsed(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[Source]:
        return self._files.unparsed(files, clauses)

    def expect(self, docs: Iterable[Doc]) -> None:
        # One search for all the names would fetch the charts of every namespace.
        if not self._builds.may_fetch:
            self._search_names(docs)
