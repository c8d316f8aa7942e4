"""Undoing edits, which is how the guard finds the effect of each edit."""

import random

import pytest

from gitops_guard.compare.edits import edits_of
from gitops_guard.diff.documents import edits_between
from gitops_guard.diff.leaves import differences
from gitops_guard.diff.revert import reverted
from gitops_guard.model.documents import Doc
from tests.soundness import shops


def edits_made(seed):
    chance = random.Random(seed)
    old = new = {"a": shops.deployment(chance, "api")}
    for _ in range(chance.randint(1, 5)):
        new = shops.any_edit(chance, new).on(new)
    return old["a"], new["a"], edits_of(edits_between(Doc(old["a"]), Doc(new["a"]), None, None), {})


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in (0, 100, 200)], ids=str)
def test_undoing_all_edits_gives_the_old_value_and_undoing_one_changes_the_new_value(seeds):
    for old, new, edits in map(edits_made, seeds):
        assert differences(old, reverted(old, new, [change for edit in edits for change in edit])) == []
        for edit in edits:
            assert differences(reverted(old, new, edit), new), edit


def test_undoing_one_edit_keeps_the_others():
    old = {"a": 1, "b": {"c": 1}, "list": [{"name": "x", "v": 1}, "gone", {"name": "y", "v": 1}]}
    new = {"a": 2, "d": {"e": 1, "f": 2}, "list": [{"name": "x", "v": 2}, {"name": "z", "v": 1, "w": 1}]}
    edits = edits_of(edits_between(Doc(old), Doc(new), None, None), {})
    assert len(edits) == 8
    for edit in edits:
        left = {(change.path, repr(change.new)) for change in differences(old, reverted(old, new, edit))}
        assert left == {(change.path, repr(change.new)) for other in edits if other is not edit for change in other}
