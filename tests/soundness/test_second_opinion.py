"""Compares the guard's diff with DeepDiff's. conftest.py makes the same comparison in every test of this folder."""

import json
import random

import pytest

from tests.soundness import shops, styles
from tests.soundness.second_opinion import MERGED_BY_NAME, SETS, disagreements, places_by_deepdiff
from tests.soundness.test_properties import check as check
from tests.support.documents import changes_between
from tests.support.seeds import seeds

RESPELLED = {"512Mi": "0.5Gi", 2: "2000m"}


def with_unordered_lists(chance):
    """Returns a Deployment with every kind of unordered list. Items repeat, and some differ only slightly."""

    def some(*options):
        return chance.choices(options, k=chance.randint(2, 4))

    def several(make):
        return [make() for _ in range(chance.randint(2, 4))]

    doc = shops.deployment(chance, "api")
    pod = doc["spec"]["template"]["spec"]
    pod["tolerations"] = several(lambda: {"key": chance.choice("ab"), "value": chance.choice(["1", "2"])})
    pod["matchExpressions"] = several(lambda: {"key": "zone", "values": some("a", "b", "c")})
    pod["containers"][0]["volumeMounts"] = several(lambda: {"name": "data", "mountPath": chance.choice("abc")})
    pod["containers"][0]["capabilities"] = {"drop": some("ALL", "NET_RAW", "CHOWN")}
    doc["rules"] = several(lambda: {"verbs": some("get", "list", "delete"), "resources": some("pods", "jobs")})
    return doc


def rewritten(chance, value, path=()):
    """Returns an equivalent value, with each unordered list shuffled and each quantity spelled in another way."""
    if isinstance(value, dict):
        keys = chance.sample(list(value), len(value))
        return {key: rewritten(chance, value[key], (*path, key)) for key in keys}
    if isinstance(value, list):
        items = [rewritten(chance, item, (*path, 0)) for item in value]
        is_free = path[-1] in SETS | MERGED_BY_NAME | {"env", "resources"}
        return chance.sample(items, len(items)) if is_free else items
    return RESPELLED.get(value, value) if "limits" in path else value


def paths_between(old, new):
    return [change.path for change in changes_between(json.dumps(old), json.dumps(new))]


@seeds(40)
def test_neither_diff_finds_a_difference_in_a_document_that_is_only_rewritten(seed):
    chance = random.Random(f"rewritten {seed}")
    old = with_unordered_lists(chance)
    new = rewritten(chance, old)
    assert (old != new, paths_between(old, new), places_by_deepdiff(old, new)) == (True, [], set())


@seeds(60)
def test_both_diffs_find_an_edit_in_the_same_place_of_a_rewritten_document(seed):
    chance = random.Random(f"edited {seed}")
    shop = {"api": with_unordered_lists(chance)}
    edit = shops.any_edit(chance, shop)
    # An item with another key is no longer an RBAC rule, so the order of its list would count again.
    while edit.path[0] == "rules" and (len(edit.path) == 3 or not isinstance(edit.value, str | dict)):
        edit = shops.any_edit(chance, shop)
    old, new = rewritten(chance, shop["api"]), edit.on(shop)["api"]
    paths = paths_between(old, new)
    assert (bool(paths), disagreements(old, new, paths)) == (True, []), edit


@seeds(30)
def test_a_check_reports_changes_in_just_the_documents_that_deepdiff_finds_changed(check, compared, seed):
    chance = random.Random(f"documents {seed}")
    shop = shops.make_shop(chance)
    edited = shops.any_edit(chance, shop).on(shop)
    layout = styles.scatter(chance, shop)
    result = check({"version": 1}, styles.files_of(chance, shop, layout), styles.files_of(chance, edited, layout))
    reported = {change.resource or shops.VALUES for change in result.changes if change.operation == "change"}
    assert reported == {label for label in shop if places_by_deepdiff(shop[label], edited[label])}
    assert compared, "conftest.py no longer sees the guard's diffs"


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([("a", "b")], []),
        ([], [("missed", ("a", "b"))]),
        ([("a", "c")], [("missed", ("a", "b")), ("invented", ("a", "c"))]),
    ],
)
def test_the_second_opinion_objects_to_a_wrong_diff(paths, expected):
    assert disagreements({"a": {"b": 1, "c": 1}}, {"a": {"b": True, "c": 1}}, paths) == expected


def test_both_diffs_find_every_small_edit_of_a_deployment_in_the_same_place():
    old = shops.deployment(random.Random(0), "api")
    places = [(path, value) for path, value in shops.places(old) if path[:1] == ("spec",)]
    edits = [edit for path, value in places for edit in shops.edits_at("api", path, value)]
    assert len(edits) > 100
    for edit in edits:
        new = edit.on({"api": old})["api"]
        paths = paths_between(old, new)
        assert (bool(paths), disagreements(old, new, paths)) == (True, []), edit
