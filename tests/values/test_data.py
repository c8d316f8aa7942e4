import json

from gitops_guard.values import data
from gitops_guard.values.data import (
    ABSENT,
    Embedded,
    Item,
    fingerprint,
    leaves,
    list_at,
    map_at,
    opened,
    replaced,
    same,
    shared_length,
    steps_of,
    text_of,
    value_at,
)


def embedded(text):
    value = Embedded(text)
    value.syntax, value.reader = "json", lambda text, _: json.loads(text) if text.startswith("{") else ABSENT
    return value


def test_a_list_item_is_identified_by_its_name_or_else_by_its_position_among_nameless_items():
    items = ["x", {"name": "a"}, {"name": None}, {"name": "a"}, {"name": 80}, {"name": True}, {"name": "a"}]
    assert steps_of(items) == [0, Item("a", 1), 1, Item("a", 2), Item("80", 1), 2, Item("a", 3)]


def test_absent_is_not_null():
    body = {"a": None, "b": [{"name": "x", "c": 1}, 5]}
    assert [value_at(body, path) for path in (("a",), ("b", Item("x"), "c"), ("b", 0))] == [None, 1, 5]
    assert {value_at(body, path) for path in (("z",), ("a", "b"), ("b", 1), ("b", "x"), ("z", "y"))} == {ABSENT}
    assert (map_at(body), map_at(body, "b"), list_at(body, "b"), list_at(body, "a")) == (body, {}, body["b"], [])


def test_embedded_text_opens_into_fields_only_if_it_can_be_read():
    body = {"good": embedded('{"pool": 5}'), "bad": embedded("pool")}
    assert dict(leaves(body)) == {("good", "pool"): 5, ("bad",): "pool"}
    assert (value_at(body, ("good", "pool")), value_at(body, ("good", "x"))) == (5, ABSENT)
    assert opened(body["bad"]) == "pool"
    assert replaced(body, ("good", "pool"), 6) == {"good": {"pool": 6}, "bad": "pool"}


def test_replacing_a_value_leaves_the_original_alone():
    body = {"a": [1, {"name": "x", "b": 2}]}
    assert replaced(body, ("a", Item("x"), "b"), 3) == {"a": [1, {"name": "x", "b": 3}]}
    assert body["a"][1]["b"] == 2


def test_leaves_yields_null_and_empty_values_and_an_items_name_only_if_it_is_alone():
    body = {"name": "top", "a": {"name": None, "b": {}}, "c": [{"name": "x"}, {"name": "y", "d": []}]}
    assert dict(leaves(body)) == {
        ("name",): "top",
        ("a", "name"): None,
        ("a", "b"): {},
        ("c", Item("x"), "name"): "x",
        ("c", Item("y"), "d"): [],
    }


def test_another_type_is_another_value_and_another_key_order_is_not():
    assert same({"a": 1, "b": [True]}, {"b": [True], "a": 1}) and same([1], [1])
    assert not any(same(*pair) for pair in [(15, "15"), (1, True), ({"a": [0]}, {"a": [False]}), ([1, 2], [2, 1])])
    assert fingerprint(ABSENT) != fingerprint(None)


def test_text_of_gives_a_scalar_as_a_program_receives_it():
    assert [text_of(value) for value in ("a", 15, True, None, ["é"])] == ["a", "15", "true", "null", '["é"]']


def test_shared_length_counts_the_common_leading_steps():
    assert [shared_length("abc", other) for other in ("abd", "ab", "xbc", "abcd")] == [2, 2, 0, 3]


def test_a_long_list_is_indexed_once_and_a_copy_is_indexed_again(monkeypatch):
    walked = []
    monkeypatch.setattr(data, "steps_of", lambda items: walked.append(items) or steps_of(items))
    items = [{"name": f"n{index}", "at": index} for index in range(100)]
    assert [value_at(items, (Item(f"n{index}"), "at")) for index in range(100)] == list(range(100))
    assert len(walked) == 1
    renamed = replaced(items, (Item("n7"), "name"), "other")
    assert [value_at(renamed, (Item(name), "at")) for name in ("n7", "other")] == [ABSENT, 7]
