import copy
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gitops_guard.values.data import fingerprint
from tests.support.documents import STYLES, changes_between, edits_between, maps, scalars, values


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("a: 15", "a: '15'", [("a", 15, "15")]),
        ("a: [1]", "a: [true]", [("a[0]", 1, True)]),
        ("a: 1", "a: 1.0", []),
        ("__a: 1", "__a: 2", [("__a", 1, 2)]),
        ("z: 1", "z: 1\na: {b: 1, c: [2]}", [("a.b", ..., 1), ("a.c[0]", ..., 2)]),
        ("z: 1\na: {b: 1, c: {}}", "z: 1", [("a.b", 1, ...), ("a.c", {}, ...)]),
        ("z: 1", "z: 1\na:", [("a", ..., None)]),
        ("a: {}", "a: {b: 1}", [("a.b", ..., 1)]),
        ("a: [1]", "a:", [("a[0]", 1, ...)]),
        ("a: {}", "a: []", [("a", {}, [])]),
        ("a: 1", "a: {b: 1}", [("a", 1, ...), ("a.b", ..., 1)]),
        ("a: []", "a: [{name: x}]", [("a[x].name", ..., "x")]),
        ("a: []", "a: [{name: x, v: 1}]", [("a[x].v", ..., 1)]),
        ("a: [{name: x}]", "a: [{name: x, v: 1}]", [("a[x].v", ..., 1)]),
        ("a: [{name: x, v: 1}]", "a: [{name: x, v: 1}, {name: x, v: 2}]", [("a[x#2].v", ..., 2)]),
    ],
)
def test_each_field_that_differs_is_one_change(old, new, edits):
    assert edits_between(old, new) == edits


@pytest.mark.parametrize(
    ("text", "old", "new", "is_change"),
    [
        ("resources: {limits: {cpu: %s}}", "0.5", "500m", False),
        ("resources: {limits: {cpu: %s}}", "1", "'1'", False),
        ("resources: {requests: {storage: %s}}", "1Gi", "1024Mi", False),
        ("resources: {volume: {size: %s}}", "1Gi", "1024Mi", False),
        ("resources: {limits: {memory: %s}}", "1Gi", "1G", True),
        ("resources: {chart: {version: %s}}", "'1.1'", "'1.10'", True),
        ("limits: {cpu: %s}", "0.5", "500m", True),
    ],
)
def test_another_spelling_of_the_same_quantity_under_resources_is_not_a_change(text, old, new, is_change):
    assert bool(changes_between(text % old, text % new)) == is_change


@pytest.mark.parametrize("style", [style for style in STYLES if style != "block"])
@given(body=maps)
def test_another_yaml_style_is_not_a_change(style, body):
    assert edits_between(STYLES["block"](body), STYLES[style](body)) == []


def slots(value):
    for key, child in value.items() if type(value) is dict else enumerate(value):
        yield from slots(child) if child and type(child) in (dict, list) else [(value, key)]


def with_one_field_edited(body, data, may_remove):
    edited = copy.deepcopy(body)
    container, key = data.draw(st.sampled_from(list(slots(edited))))
    if may_remove and data.draw(st.booleans()):
        del container[key]
    else:
        container[key] = data.draw(values if may_remove else scalars)
    assume(fingerprint(edited) != fingerprint(body))
    return edited


@given(body=maps, data=st.data(), style=st.sampled_from(list(STYLES)))
def test_any_edit_to_a_field_is_a_change(body, data, style):
    assert changes_between(STYLES["block"](body), STYLES[style](with_one_field_edited(body, data, True)))


@given(items=st.lists(st.sampled_from("abc")), other=st.lists(st.sampled_from("abc")), data=st.data())
def test_two_lists_of_mounts_are_equal_only_if_they_have_the_same_items_equally_often(items, other, data):
    def mounts(paths):
        return json.dumps({"volumeMounts": [{"name": "data", "mountPath": path} for path in paths]})

    assert edits_between(mounts(items), mounts(data.draw(st.permutations(items)))) == []
    assert (edits_between(mounts(items), mounts(other)) == []) == (sorted(items) == sorted(other))
