"""Follows an edit through the builds. Only the builds that the edit reaches are rendered again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from ..errors import GuardError
from ..model.documents import Doc, Identity
from ..render.graph import MOST_LEVELS, Graph
from ..render.nodes import Node, Result
from ..render.output import Output
from ..render.renderer import TrialBuild
from ..repo.trees import EditedTree
from ..values.data import ABSENT, text_of
from ..workspace.workspace import Workspace
from .effects import Effect, Outcome, effects_between, is_a_value, is_followed


class _Spread:
    """Tracks an edit as it spreads through the builds of one environment, level by level."""

    def __init__(self, graph: Graph, tree: EditedTree, only: Collection[Node] | None) -> None:
        self._graph, self._tree = graph, tree
        self._nodes = [node for node in graph.nodes if only is None or node in only]
        self._swaps: dict[Identity, Doc | None] = {}
        self.effects: dict[Node, list[Effect]] = {}
        self.is_whole = True
        rendered = (node for node in self._nodes if isinstance(node.result, Output))
        self.due = [node for node in rendered if any(map(node.files.reads, tree.edits))]

    def trials(self) -> list[TrialBuild]:
        return [TrialBuild(self._graph, node, self._tree, dict(self._swaps)) for node in self.due]

    def take(self, results: Iterable[Result]) -> None:
        """Records a result for each build that was due. The builds that read a changed object are due next."""
        fresh: dict[Identity | None, list[Effect]] = defaultdict(list)
        for node, result in zip(self.due, results, strict=True):
            if not isinstance(result, Output):
                self.is_whole = False
                continue
            known = {(effect.doc, effect.path, text_of(effect.new)) for effect in self.effects.get(node, ())}
            self.effects[node] = list(effects_between(self._graph.environment.name, node.docs, result.docs))
            for effect in self.effects[node]:
                if (effect.doc, effect.path, text_of(effect.new)) not in known:
                    fresh[effect.doc.identity].append(effect)
            self._swap(self.effects[node], result.docs)
        self.due = [node for node in self._nodes if self._is_reached(node, fresh)]

    def _swap(self, effects: list[Effect], docs: list[Doc]) -> None:
        """Gives later builds the changed objects.

        The objects get their new values, but keep their versions and addresses.
        """
        new_docs = {doc.identity: doc for doc in docs}
        for effect in effects:
            if not (identity := effect.doc.identity) or identity not in new_docs:
                continue
            is_replaced = effect.old is not ABSENT and effect.new is not ABSENT
            if is_replaced and not is_a_value(effect):
                new_docs[identity] = new_docs[identity].with_value(effect.path, effect.old)
            self._swaps[identity] = new_docs[identity]

    def _is_reached(self, node: Node, fresh: Mapping[Identity | None, list[Effect]]) -> bool:
        return any(is_followed(effect, node) for doc in node.reads for effect in fresh.get(doc.identity, ()))


def outcome_in_builds(
    workspace: Workspace, graphs: list[Graph], tree: EditedTree, only: Collection[Node] | None
) -> Outcome:
    spreads = [_Spread(graph, tree, only) for graph in graphs]
    try:
        _render(workspace, spreads)
    except GuardError:
        return Outcome([], is_whole=False)
    effects = [effect for spread in spreads for of_build in spread.effects.values() for effect in of_build]
    return Outcome(effects, all(spread.is_whole and not spread.due for spread in spreads))


def _render(workspace: Workspace, spreads: list[_Spread]) -> None:
    """Renders one level of all environments at a time, so that the renderer can run those builds in parallel."""
    for _ in range(MOST_LEVELS):
        if not (trials := [trial for spread in spreads for trial in spread.trials()]):
            return
        results = iter(workspace.comparer.renderer.trials(trials))
        for spread in spreads:
            spread.take(list(islice(results, len(spread.due))))
