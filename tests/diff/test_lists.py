import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import edits_between


def list_edits(old, new, key="a"):
    return edits_between(json.dumps({key: old}), json.dumps({key: new}))


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("bc", "abc", [("a[0]", ..., "a")]),
        ("abc", "ac", [("a[1]", "b", ...)]),
        ("abc", "axc", [("a[1]", "b", "x")]),
        ("abcd", "bxd", [("a[1]", "c", "x"), ("a[0]", "a", ...)]),
        ("ab", "ba", [("a[0]", ..., "b"), ("a[1]", "b", ...)]),
    ],
)
def test_unnamed_items_are_aligned_as_in_a_text_diff(old, new, edits):
    assert list_edits(list(old), list(new)) == edits


@given(items=st.lists(st.integers(0, 3), max_size=30), place=st.integers(0, 30), item=st.integers(0, 4))
def test_one_added_item_is_one_change(items, place, item):
    [(_, old, new)] = list_edits(items, [*items[:place], item, *items[place:]])
    assert (old, new) == (..., item)


def test_a_long_list_is_aligned_too():
    old = list(range(5000))
    new = [-1, *old[:2000], *old[2001:], -2]
    assert list_edits(old, new) == [("a[0]", ..., -1), ("a[5000]", ..., -2), ("a[2000]", 2000, ...)]


def test_a_list_index_counts_only_the_unnamed_items():
    assert list_edits([{"name": "x"}, {"v": 1}], [{"name": "x"}, {"v": 2}]) == [("a[0].v", 1, 2)]


NAMED = [{"name": "x", "value": "1"}, {"name": "z", "value": "2"}]


@pytest.mark.parametrize(
    "key", ["containers", "volumes", "volumeMounts", "ports", "imagePullSecrets", "dependsOn", "env"]
)
def test_reordering_a_list_that_kubernetes_merges_by_name_is_not_a_change(key):
    assert list_edits(NAMED, NAMED[::-1], key) == []


@pytest.mark.parametrize("key", ["http", "initContainers"])
def test_reordering_an_ordered_list_is_a_change_of_the_list(key):
    assert list_edits(NAMED, NAMED[::-1], key) == [(key, ["x", "z"], ["z", "x"])]


def test_the_order_of_variables_counts_once_one_refers_to_another():
    env = [*NAMED, {"name": "url", "value": "$(x)"}]
    assert [field for field, _, _ in list_edits(env, env[::-1], "env")] == ["env"]


def test_two_mounts_of_one_volume_may_change_places_and_two_values_of_one_variable_may_not():
    twice = [{"name": "x", "value": "1"}, {"name": "x", "value": "2"}]
    assert list_edits(twice, twice[::-1], "volumeMounts") == []
    assert list_edits(twice, twice[::-1], "env") == [("env[x].value", "1", "2"), ("env[x#2].value", "2", "1")]


def rule(verbs, resources="pods"):
    return {"verbs": verbs.split(), "resources": resources.split()}


def test_rbac_rules_are_paired_even_if_their_verbs_are_shuffled():
    old = [rule("get list"), rule("get list", "jobs"), rule("get get list")]
    new = [rule("list get get"), rule("list get", "secrets"), rule("list get")]
    assert list_edits(old, new, "rules") == [("rules[1].resources[0]", "jobs", "secrets")]


@pytest.mark.parametrize(("one", "other"), [({"__a": 1}, {"__a": 2}), ({"a": 1}, {"a": True})])
def test_shuffled_items_that_differ_only_slightly_keep_their_own_partners(one, other):
    old = [one | {"values": ["x", "y"]}, other | {"values": ["x", "y"]}]
    new = [other | {"values": ["y", "x"]}, one | {"values": ["y", "x"]}]
    assert list_edits(old, new, "matchExpressions") == []


def test_a_long_list_of_shuffled_rbac_rules_is_paired_too():
    old = [rule("get list", f"kind-{number}") for number in range(1000)]
    new = [rule("list get", f"kind-{number}") for number in reversed(range(1000))]
    assert list_edits(old, new, "rules") == []


@pytest.mark.parametrize(
    ("key", "old", "new", "count"),
    [
        ("tolerations", [{"key": "a"}, {"key": "b"}], [{"key": "c"}, {"key": "d"}], 2),
        ("rules", [rule("get list"), rule("get watch")], [rule("get watch"), rule("get list")], 0),
        ("rules", [rule("get list"), rule("get watch")], [rule("get list patch"), rule("get watch")], 1),
        ("rules", [rule("get list")], [rule("get list"), rule("get watch")], 3),
    ],
)
def test_deepdiff_is_not_imported_where_it_has_nothing_to_pair(monkeypatch, key, old, new, count):
    monkeypatch.setitem(sys.modules, "deepdiff", None)
    assert len(list_edits(old, new, key)) == count


def test_an_edit_to_one_of_two_mounts_logs_nothing(caplog):
    old, new = ([{"name": "data", "mountPath": path} for path in paths] for paths in ("abcd", "abcx"))
    assert (list_edits(old, new, "volumeMounts"), caplog.text) == ([("volumeMounts[data#4].mountPath", "d", "x")], "")
