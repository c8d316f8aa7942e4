"""Runs the trials that the searches of `cause_search.py` ask for."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from ..model.changes import Change
from ..model.documents import Doc, Identity
from ..render.inputs import RenderFault
from ..render.output import Output
from ..render.renderer import Renderer, TrialBuild
from .cause_search import CauseSearch, Group, TrialOutcome
from .edits import TrialTrees, doc_without
from .randomness import like_steady_names
from .render_diff import RenderDiff
from .rendered_changes import change_key


class TrialRunner:
    """Turns each round of one search into builds to run, and the results of those builds into outcomes."""

    def __init__(self, render: RenderDiff, search: CauseSearch, trees: TrialTrees) -> None:
        self._render = render
        self._search = search
        self._trees = trees
        self._rounds = search.rounds()
        self._rewritten_files: set[str] = set()
        self.trials: list[TrialBuild] = []  # the trials of the next round; empty once the search has ended

    def start(self) -> None:
        self._plan(next(self._rounds, []))

    def finish_round(self, results: Sequence[object]) -> None:
        """Takes one result for each of `trials`, and plans the next round."""
        outcomes = self._outcomes(results)
        try:
            groups = self._rounds.send(outcomes)
        except StopIteration:
            groups = []
        self._plan(groups)

    def _plan(self, groups: list[Group]) -> None:
        """Plans one round.

        Its first trial is the *control*, which takes nothing back. The others are compared with it.
        """
        self._rewritten_files = self._trees.rewritten(edit for group in groups for edit in group)
        self.trials = [self._trial_without(group) for group in ([], *groups)] if groups else []

    def _trial_without(self, group: Group) -> TrialBuild:
        tree = self._trees.without(set(group), self._rewritten_files)
        return TrialBuild(self._render.graphs.new, self._search.build.node, tree, self._objects_without(group))

    def _objects_without(self, group: Group) -> dict[Identity, Doc | None]:
        """Returns the rendered objects of a group, with the group's edits taken back.

        A parent's build may have rendered an edited object. No file contains such an edit, so the trial swaps the
        object.
        """
        by_doc: dict[Doc, list[Change]] = defaultdict(list)
        for edit in group:
            for change in edit:
                if change.doc.is_rendered:
                    by_doc[change.doc].append(change)
        ordered = self._render.ordered
        return {doc.identity: doc_without(changes, ordered) for doc, changes in by_doc.items() if doc.identity}

    def _outcomes(self, results: Sequence[object]) -> list[TrialOutcome]:
        control, *outputs = [self._docs_of(result) for result in results]
        # A trial that ran out of time must not count as failed. That would show that the build needs an edit, and so
        # would excuse the edit.
        is_cut_short = any(isinstance(result, RenderFault) and result.is_past_limit for result in results)
        if control is None or is_cut_short:
            # There is no reliable output to compare, so the trials show no effect of any edit.
            return [[] for _ in outputs]
        if self._rewritten_files and self._differs_from_proposal(control):
            self._search.trials_are_exact = False
        return [None if output is None else self._differences(output, control) for output in outputs]

    def _docs_of(self, result: object) -> list[Doc] | None:
        if not isinstance(result, Output):
            return None
        build = self._search.build
        return like_steady_names(result.docs, [*build.after, *build.before])

    def _differs_from_proposal(self, control: list[Doc]) -> bool:
        build = self._search.build
        return bool(self._differences(like_steady_names(build.node.docs, build.after), control))

    def _differences(self, old: list[Doc], new: list[Doc]) -> list[Change]:
        noise = self._search.build.noise
        return [change for change in self._render.compare(old, new) if change_key(change) not in noise]


def run_trials(runners: Sequence[TrialRunner], renderer: Renderer) -> None:
    """Runs every search to its end. The renderer gets one round of all searches at once, to run side by side."""
    for runner in runners:
        runner.start()
    while waiting := [runner for runner in runners if runner.trials]:
        results = iter(renderer.trials([trial for runner in waiting for trial in runner.trials]))
        for runner in waiting:
            runner.finish_round(list(islice(results, len(runner.trials))))
