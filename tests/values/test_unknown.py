"""A report prints an unknown value as text. Bounds, amounts and windows never read it as text."""

import copy
import json
import random

import pytest

from gitops_guard.diff.leaves import differences
from gitops_guard.errors import InvalidValue
from gitops_guard.values.amounts import is_among, parse_amount, parse_percent
from gitops_guard.values.bound_faults import Promotion
from gitops_guard.values.bounds import Bound
from gitops_guard.values.data import Item, fingerprint, replaced, same, steps_of
from gitops_guard.values.expressions import Expression
from gitops_guard.values.flags import flag_at
from gitops_guard.values.unknown import Unknown, gaps_in, joined, part_of, placeholders_of
from gitops_guard.values.windows import parse_window
from tests.support.seeds import seeds
from tests.values.test_nested_bounds import bound


def with_gaps(text):
    return Unknown(text, "is filled in later", gaps=gaps_in(text, ["${A}", "${B}"]))


def secret(text):
    return Unknown(text, "comes from a Secret")


def test_an_unknown_value_is_compared_and_serialised_as_its_text():
    body, as_text = ({"env": [{"name": text}]} for text in (with_gaps("x-${A}"), "x-${A}"))
    assert same(body, as_text) and differences(as_text, body) == []
    assert (fingerprint(body), json.dumps(body), repr(body)) == (
        fingerprint(as_text),
        json.dumps(as_text),
        repr(as_text),
    )
    assert steps_of(body["env"]) == [Item("x-${A}")]
    assert placeholders_of(copy.deepcopy(body)["env"][0]["name"]) == {"${A}"}


def test_an_unknown_value_changes_when_a_hidden_input_changes():
    old, new = (
        {"size": Unknown("local.size", "is computed", inputs=[expression])} for expression in ("a + 1", "a + 2")
    )
    assert [difference.path for difference in differences(old, new)] == [("size",)]
    assert differences(old, copy.deepcopy(old)) == []


@pytest.mark.parametrize(
    ("text", "start", "end", "part", "is_known"),
    [
        ("${A}?n=5&m=${B}", 7, 8, "5", True),
        ("n=5${A}&m=1", 2, 3, "5${A}", False),
        ("n=${A}5", 6, 7, "${A}5", False),
        ("n=${A}", 4, 5, "${A}", False),
        ("${A}${B}", 4, 4, "${A}${B}", False),
    ],
)
def test_a_part_is_known_only_if_no_gap_touches_it(text, start, end, part, is_known):
    found = part_of(with_gaps(text), start, end)
    assert (found, not isinstance(found, Unknown)) == (part, is_known)


def test_no_part_of_a_secret_is_known():
    assert part_of(secret("n=5"), 2, 3).is_opaque
    assert joined(["x", with_gaps("${A}"), secret("5")]).is_opaque


def test_gaps_survive_joining_editing_and_a_flag():
    assert placeholders_of(joined(["db://", with_gaps("${A}:1"), "/", with_gaps("x${B}")])) == {"${A}", "${B}"}
    body = {"url": with_gaps("${A}?n=5")}
    assert placeholders_of(replaced(body, ("url",), "n=10&${A}")["url"]) == {"${A}"}
    assert type(replaced(body, ("url",), "db?n=5")["url"]) is str
    assert placeholders_of(flag_at([with_gaps("--pool=${A}")], 0).value) == {"${A}"}


def test_amounts_and_windows_cannot_parse_an_unknown_value():
    assert (parse_amount(secret("5")), parse_percent(secret("5%")), is_among(secret("0"), [0])) == (None, None, False)
    for cron in ("0 3 * * *", "hunter2"):
        with pytest.raises(InvalidValue, match=r"^its `cron` comes from a Secret$"):
            parse_window({"cron": secret(cron), "duration": "1h"})


@pytest.mark.parametrize(
    "text",
    [
        "matches: '.+'",
        "one_of: ['n=${A}']",
        "not: {one_of: [debug]}",
        "not: {matches: latest}",
        "not: {not: {matches: '.+'}}",
        "any_of: [{max: 5}, {matches: '.+'}]",
        "extract: 'n=(.*)'",
    ],
)
def test_a_bound_refuses_an_unknown_value_even_if_its_text_would_pass(text):
    assert bound(text).fault("n=1", "n=${A}") is None
    assert bound(text).fault("n=1", with_gaps("n=${A}")) == "is filled in later, and so meets no bound"


def test_a_bound_that_limits_nothing_allows_an_unknown_value():
    for empty in (Bound(), Bound(default=1, unit="s")):
        assert (empty.fault(1, with_gaps("${A}")), empty.created_fault(secret("5"))) == (None, None)


def test_a_bound_on_a_known_part_is_judged():
    limit, old = bound("extract: 'n=(\\d+)', max: 5"), with_gaps("${A}?n=1")
    assert limit.fault(old, with_gaps("${A}?n=5")) is None
    assert limit.fault(old, with_gaps("${A}?n=6")) == "is above the maximum of 5"
    assert limit.fault(with_gaps("n=1${A}"), with_gaps("n=5${A}")) == "is filled in later, and so meets no bound"


def test_an_unknown_old_value_fails_only_a_bound_that_compares_with_it():
    assert bound("max: 5").fault(with_gaps("${A}"), 5) is None
    for text in ("direction: up", "not: {direction: down}"):
        assert bound(text).fault("2026-01-01", "2026-02-01") is None
        fault = bound(text).fault(secret("2026-01-01"), "2026-02-01")
        assert fault == "cannot be compared with the old value, which comes from a Secret"


def test_an_unknown_value_is_promoted_neither_from_nor_to():
    promoted = Bound(promoted_from=Promotion("staging"))
    assert promoted.fault(1, "${A}", promoted=lambda source: ["${A}"]) is None
    for own, in_staging in ((with_gaps("${A}"), with_gaps("${A}")), ("${A}", with_gaps("${A}"))):
        assert promoted.fault(1, own, promoted=lambda source, value=in_staging: [value])
    assert Bound(negated=promoted).fault(1, 5, promoted=lambda source: [with_gaps("${A}")])


UNKNOWNS = [
    *map(with_gaps, ["${A}", "5${A}", "${A}${B}"]),
    *map(secret, ["5", "0", "", "1.2.4", "2026-02-01", "web:2"]),
]
OLD_VALUES = [4, "1.2.3", "2026-01-01", "web:1", "${A}"]
LIMITS = {
    "min": [0, 6],
    "max": [0, 9],
    "one_of": [("${A}", 5, ""), ("latest",)],
    "matches": [Expression(".*"), Expression("latest")],
    "extract": [Expression("(?s)^(.*)$", 1), Expression(r"(\d)", 1)],
    "step": [1, "50%"],
    "direction": ["up", "down"],
    "semver": ["major", "digest"],
    "promoted_from": [Promotion("staging")],
}


def some_bound(chance, depth):
    """Returns a random bound. The bound and each nested bound have at least one key that limits the value."""
    keys = {}
    for key in chance.sample([*LIMITS, *["negated", "any_of"] * 3 * depth], chance.choice([1, 1, 2])):
        if key == "negated":
            keys[key] = some_bound(chance, depth - 1)
        elif key == "any_of":
            keys[key] = tuple(some_bound(chance, depth - 1) for _ in range(chance.randint(1, 3)))
        else:
            keys[key] = chance.choice(LIMITS[key])
    return Bound(**keys, unlimited=chance.choice([(), (0, "${A}")]), unit=chance.choice([None, "s"]))


@seeds(4)
def test_no_bound_that_limits_anything_accepts_an_unknown_value(seed):
    chance, met_as_text = random.Random(seed), 0
    for _ in range(1000):
        limit, old, new = some_bound(chance, 3), chance.choice(OLD_VALUES), chance.choice(UNKNOWNS)
        how = {"is_image": chance.random() < 0.3, "promoted": lambda source, value=new: [str(value)]}
        assert limit.fault(old, new, **how), (str(limit), old, new)
        if limit.limits_a_lone_value:
            assert limit.lone_fault(new, **how) and limit.created_fault(new, **how), (str(limit), new)
        met_as_text += limit.fault(old, str(new), **how) is None
    assert met_as_text > 50, "too few of these bounds would accept the same text, so they show little"
