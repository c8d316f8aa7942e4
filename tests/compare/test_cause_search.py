"""Tests the search for causes against a fake build, which is a plain function of its edits."""

import random
from types import SimpleNamespace

from gitops_guard.compare.build_diff import BuildDiff
from gitops_guard.compare.cause_search import CauseSearch
from gitops_guard.model.changes import Change
from gitops_guard.model.documents import Doc, Identity
from tests.support.seeds import seeds

VALUES = Doc({}, "values.yaml")
RENDERED = Doc({}, None, Identity("", "ConfigMap", "", "a"))


class Chart:
    """A fake build. A rendered field differs if a trial takes back any edit that feeds it. Edits have numbers."""

    def __init__(self, edit_count, feeds, fails_without=()):
        self.edits = [(Change("change", VALUES, VALUES, (f"key-{number}",), 1, 2),) for number in range(edit_count)]
        self.feeds = {Change("change", RENDERED, RENDERED, (field,), 1, 2): set(own) for field, own in feeds.items()}
        self.fails_without = set(fails_without)
        self.rounds = []
        node = SimpleNamespace(controller=SimpleNamespace(permits_causes=False))
        self.search = CauseSearch(BuildDiff(node, node, [], [], changes=list(self.feeds)), self.edits, [], [])
        self._run(self.search.rounds())

    def _run(self, rounds):
        groups = next(rounds)
        while True:
            self.rounds.append([{self.edits.index(edit) for edit in group} for group in groups])
            try:
                groups = rounds.send([self._outcome(numbers) for numbers in self.rounds[-1]])
            except StopIteration:
                return

    def _outcome(self, taken_back):
        if taken_back & self.fails_without:
            return None
        return [change for change, numbers in self.feeds.items() if numbers & taken_back]

    def fields(self, by_edit):
        return {self.edits.index(edit): {change.path[0] for change in changes} for edit, changes in by_edit.items()}


def test_the_example_in_the_module_docstring_is_correct():
    chart = Chart(6, {"replicas": [3], "image": [0, 1]})
    assert chart.rounds[0] == [{0, 1, 2}, {0, 3, 4}, {1, 3, 5}, {2, 4, 5}]
    assert set().union(*chart.rounds[1]) == {0, 1, 2, 4, 5}
    assert chart.fields(chart.search.effects) == {3: {"replicas"}, 0: {"image"}, 1: {"image"}}
    assert chart.fields(chart.search.suspected) == {3: {"image"}}


def test_nine_trials_solve_126_edits():
    chart = Chart(126, {f"field-{number}": [number] for number in range(126)})
    assert [len(groups) for groups in chart.rounds] == [9]
    assert chart.fields(chart.search.effects) == {number: {f"field-{number}"} for number in range(126)}


def test_one_trial_clears_the_edits_that_are_left_once_every_change_is_explained():
    chart = Chart(20, {"replicas": [7]})
    assert [len(groups) for groups in chart.rounds] == [6, 1]
    assert chart.fields(chart.search.effects) == {7: {"replicas"}}


def test_an_edit_that_the_build_needs_is_found_by_halving_and_credited_with_every_change():
    chart = Chart(12, {"replicas": [1], "image": [9]}, fails_without=[4])
    assert chart.fields(chart.search.effects) == {1: {"replicas"}, 9: {"image"}, 4: {"replicas", "image"}}


def test_every_edit_is_suspected_of_a_change_that_no_trial_explains():
    chart = Chart(3, {"replicas": []})
    assert chart.search.effects == {}
    assert chart.fields(chart.search.suspected) == {0: {"replicas"}, 1: {"replicas"}, 2: {"replicas"}}


@seeds(30)
def test_no_cause_is_missed_and_no_other_edit_is_credited(seed):
    chance = random.Random(seed)
    edit_count = chance.randint(3, 40)
    feeds = {f"field-{number}": chance.sample(range(edit_count), chance.randint(1, 3)) for number in range(12)}
    chart = Chart(edit_count, feeds)
    credited, suspected = chart.fields(chart.search.effects), chart.fields(chart.search.suspected)
    for number in range(edit_count):
        true_effects = {field for field, numbers in feeds.items() if number in numbers}
        own = credited.get(number, set())
        assert own <= true_effects <= own | suspected.get(number, set())
        assert bool(own) == bool(true_effects)
