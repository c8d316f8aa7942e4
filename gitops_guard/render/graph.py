"""Holds the builds of one environment on one tree. A build yields documents, and those may ask for more builds."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import GuardError
from ..model.documents import Doc, Identity
from ..policy.rules import Environment
from .controller import Query, Sought, View
from .inputs import Layout, RenderFault
from .look_ups import findable_docs
from .nodes import Node
from .other_repositories import first_plans
from .output import Output, deployed_name
from .plans import Job, Pending, Plan
from .sources import controller_of
from .upgrades import ReleaseHistory, Releases, ReleaseTarget

MOST_BUILDS = 5000
MOST_LEVELS = 20
# A build may yield the ConfigMap that it takes its own variables from, so planning need not come to an end.
_MOST_REPLANS = 25
Results = Mapping[Job[Any], Any]


@dataclass(slots=True)
class _Planned:
    asked: dict[Query, list[Doc]]
    nodes: list[Node] = field(default_factory=list)
    waits_for: tuple[Job[object], ...] = ()
    unanswered: set[Sought] = field(default_factory=set)
    history: ReleaseHistory = field(default_factory=ReleaseHistory)
    undone: set[Job[Any]] = field(default_factory=set)


class Graph:
    def __init__(self, environment: Environment, layout: Layout, base: "Graph | None" = None) -> None:
        self.environment, self.layout, self.tree = environment, layout, layout.tree
        self.nodes: list[Node] = []  # parents first
        self.waits_for: list[Job[object]] = []
        self.missing: set[Sought] = set()  # objects that plans looked for, and no build has yielded so far
        self._is_proposed = base is not None
        self._releases: Releases = base._releases if base else Releases()
        self._histories: dict[Doc | None, ReleaseHistory] = {}  # the histories that the current plans were made with
        self._planned: dict[tuple[int, Doc | None], _Planned] = {}
        self._replans: Counter[Hashable] = Counter()
        self._last_run: dict[Hashable, Node] = {}  # the builds whose outputs answer look-ups, by node key
        self._docs: dict[str, list[Doc]] = {}
        self._answers: dict[Query, list[Doc]] = {}

    def replan(self, results: Results, resolve: Callable[[Node], None]) -> bool:
        """Plans all builds again from the roots, with the outputs so far. Returns whether the nodes have changed."""
        self._note_outputs()
        earlier, self.nodes, self.waits_for, self.missing = self.nodes, [], [], set()
        self._histories = {}
        known = {node.key for node in earlier}
        seen: dict[Hashable, list[Hashable]] = defaultdict(list)
        pending = deque[tuple[int, Doc | None, Node | None, int]]()
        pending += [(index, None, None, 0) for index in range(len(self.environment.builds))]
        while pending:
            index, doc, parent, level = pending.popleft()
            for node in self._nodes_of(index, doc, results):
                namesakes = seen[name := (doc.key if doc else index, node.plan.part)]
                # An object that several builds yield is followed only once, which also ends a cycle.
                if namesakes and node.signature in namesakes:
                    continue
                node.parent, node.key = parent, (name, len(namesakes))
                namesakes.append(node.signature if node.controller.merges_copies else None)
                self._add(node, level)
                resolve(node)
                # A new node's children may read its output, and that can be looked up only in the next round.
                if node.key not in known:
                    continue
                docs = self._with_latest_output(node).docs
                parents = (yielded for yielded in docs if node.controller.is_parent(node.source, yielded))
                pending += [(index, named_by, node, level + 1) for named_by in parents]
        self._note_releases()
        return self.nodes != earlier

    @property
    def has_new_release_history(self) -> bool:
        """Returns whether planning the other side of the change has made the plan of a release out of date."""
        return any(history != self._history_of(doc) for doc, history in self._histories.items())

    def _history_of(self, doc: Doc | None) -> ReleaseHistory:
        if not doc or doc.kind != "HelmRelease":
            return ReleaseHistory()
        return self._releases.history_of(doc.key, self._is_proposed)

    def _note_releases(self) -> None:
        targets: dict[Hashable, tuple[ReleaseTarget, ...]] = {}
        upgrade_fails: dict[Hashable, bool] = {}
        for node in self.nodes:
            if not node.named_by or not node.plan.release:
                continue
            key = node.named_by.key
            targets[key] = (*targets.get(key, ()), node.plan.release)
            if isinstance(node.result, Output) and node.result.upgrade_fails is not None:
                upgrade_fails[key] = upgrade_fails.get(key, False) or node.result.upgrade_fails
        self._releases.note_upgrades(upgrade_fails, self._is_proposed)
        if not self._is_proposed:
            self._releases.on_base = targets

    def is_outdated(self, node: Node) -> bool:
        """Returns whether a build had an output, was planned again, and has not run since."""
        return node.result is None and node.key in self._last_run

    def _with_latest_output(self, node: Node) -> Node:
        """Returns the node, or its last run if it is outdated.

        A build may read its own output or that of its children, so the old output must stay visible while it runs
        again.
        """
        return self._last_run[node.key] if self.is_outdated(node) else node

    def _note_outputs(self) -> None:
        self._last_run = {node.key: node for node in map(self._with_latest_output, self.nodes) if node.docs}
        self._docs, self._answers = defaultdict(list), {}
        for yielded in (doc for node in self._last_run.values() for doc in findable_docs(node)):
            self._docs[yielded.kind].append(yielded)

    def _add(self, node: Node, level: int) -> None:
        self.nodes.append(node)
        name = self.environment.name
        if level > MOST_LEVELS:
            chain = " → ".join(node.chain[:4])
            cure = "nest the parents less deeply, and check that none of these objects deploys a copy of itself"
            raise GuardError(f"{name} is nested past the limit of {MOST_LEVELS} levels: {chain} → …", cure)
        refuse_too_many_builds(len(self.nodes), name)

    def _nodes_of(self, index: int, doc: Doc | None, results: Results) -> list[Node]:
        planned = self._planned.get((index, doc))
        history = self._histories[doc] = self._history_of(doc)
        if not planned or planned.history != history or self._has_new_answers(planned, results):
            name = doc.key if doc else index
            self._replans[name] += not (planned and planned.waits_for)
            if self._replans[name] <= _MOST_REPLANS:
                view = View(self.environment, self.layout, self._look_up, results, doc, history)
                planned = self._plan(self.environment.builds[index], doc, view)
            elif not planned or planned.asked:
                fault = RenderFault(
                    "its inputs change each time that it is built", "do not let the build read its own output"
                )
                planned = _Planned({}, [Node(Plan(fault, self.layout), self.environment.builds[index], doc)])
            self._planned[index, doc] = planned
        self.waits_for += planned.waits_for
        self.missing |= planned.unanswered
        return planned.nodes

    def _has_new_answers(self, planned: _Planned, results: Results) -> bool:
        if planned.waits_for or any(job in results for job in planned.undone):
            return True
        return any(self._look_up(query) != docs for query, docs in planned.asked.items())

    def _plan(self, source: Hashable, doc: Doc | None, view: View) -> _Planned:
        try:
            plans = controller_of(source).children(source, doc, view) if doc else first_plans(source, view)
        except Pending as pending:
            return _Planned(view.asked, waits_for=pending.jobs)
        reads = list(dict.fromkeys([doc, *view.reads] if doc else view.reads))
        nodes = [Node(plan, source, doc, reads) for plan in plans]
        return _Planned(view.asked, nodes, (), view.unanswered, view.history, view.undone)

    def _look_up(self, query: Query) -> list[Doc]:
        if query not in self._answers:
            self._answers[query] = [doc for doc in self._docs.get(query[0], ()) if _answers(doc, query)]
        return self._answers[query]

    def trial(self, node: Node, layout: Layout, swaps: Mapping[Identity, Doc | None], results: Results) -> Node | None:
        """Returns the node as it would be planned with other files, and with the objects in `swaps` replaced.

        Returns None if the build would then not exist. Raises Pending.
        """

        def look_up(query: Query) -> list[Doc]:
            swapped = (doc for doc in swaps.values() if doc and doc.kind == query[0] and _answers(doc, query))
            return [*(doc for doc in self._look_up(query) if doc.identity not in swaps), *swapped]

        doc = node.named_by
        if doc and doc.identity and doc.identity in swaps and not (doc := swaps[doc.identity]):
            return None
        view = View(self.environment, layout, look_up, results, doc, self._history_of(doc))
        planned = self._plan(node.source, doc, view)
        if planned.waits_for:
            raise Pending(*planned.waits_for)
        return next((other for other in planned.nodes if other.plan.part == node.plan.part), None)


def refuse_too_many_builds(count: int, name: str) -> None:
    """Raises GuardError if the environment or the parent with this name has too many builds."""
    if count > MOST_BUILDS:
        cure = "split it into several environments, such as one for each cluster"
        raise GuardError(f"{name} is past the limit of {MOST_BUILDS:,} builds", cure)


def _answers(doc: Doc, query: Query) -> bool:
    """Returns whether a document answers a query. A query with a slash is for a label's key, since no name has one."""
    return query[1] in doc.labels if "/" in query[1] else query[1] in (doc.name, "", deployed_name(doc))
