"""`table` on a reference, and windows that are given as a day, a start and a duration."""

import pytest

from gitops_guard.values.windows import DAY, parse_window
from tests.terraform.estate import ANY_RESOURCE, AUDIT, CEILING, MAIN, VALUES, in_audit, places


def reference(field, **more):
    return {"resource": AUDIT, "field": field, **more}


def with_window(estate, start, arguments):
    window = {"days": reference("day", table={0: "sun", 1: "mon"}, default=0), "from": start, "duration": "1h"}
    schedule = {"window": window, "avoid": {"cron": "0 2 * * 0", "duration": "2h"}}
    estate.policy(permit=ANY_RESOURCE, invariants=[{"id": "clear", "why": "A restart.", "schedule": schedule}])
    return in_audit(estate, arguments).land()


def test_a_value_missing_from_the_table_is_unknown_and_the_help_lists_the_keys(estate):
    [error] = estate.replace(VALUES, "medium", "tiny").check("--author", "dana").errors
    assert (places([error]), '"tiny"' in error.message) == ([("connections", VALUES, 3)], True)
    assert (error.kind, "small, medium or large" in error.remedy) == ("unknown", True)


def test_a_restricted_author_cannot_raise_a_limit_and_use_it_in_the_same_change(estate):
    estate.policy(permit=ANY_RESOURCE).land().replace(VALUES, "medium", "large").replace(
        "apps/api.yaml", "'20'", "'60'"
    )
    assert (estate.check().kinds, estate.check("--author", "dana").kinds) == (["invariant"], [])


def test_a_table_works_on_a_term_a_factor_and_a_require_and_after_extract(estate):
    term = reference(
        "instance_class", extract="^(s)", table={"s": 30}, times=reference("username", table={"admin": 10})
    )
    require = reference("instance_class", table={"small": 2, "smaller": 1}, bound={"min": 2})
    invariants = [
        CEILING | {"ceiling": {"limit": 299, "sum": term}},
        {"id": "cpus", "why": "Load.", "require": require},
    ]
    [error] = estate.policy(invariants=invariants).run("lint", "--format", "json").errors
    assert error.detail["total"] == 300
    result = estate.land().replace(MAIN, '"small"', '"smaller"').check("--author", "dana")
    assert [error.rule for error in result.errors] == ["cpus"]


def test_a_table_key_keeps_its_trailing_zero(estate):
    estate.append(
        ".gitops-guard.yaml", "- {id: a, why: b, require: {resource: '*/audit', field: v, table: {1.10: 1}}}\n"
    )
    assert in_audit(estate, '  v = "1.10"').run("lint", "--format", "json").errors == []


@pytest.mark.parametrize(
    ("old", "new", "repaired"), [("5", "3", "4"), ('"05"', '"02"', '"01"'), ('"05:00"', '"03:30"', '"04:00"')]
)
def test_a_start_time_is_repaired_to_the_nearest_passing_time_in_the_same_format(estate, old, new, repaired):
    with_window(estate, reference("start"), f"  start = {old}").replace(MAIN, f"start = {old}", f"start = {new}")
    assert places(estate.check().errors) == [("clear", MAIN, 11)]
    assert (estate.run("fix").status, f"start = {repaired}\n" in estate.read(MAIN)) == (0, True)


def test_the_day_the_hour_and_the_minute_all_affect_the_window(estate):
    start = {"hour": reference("hour"), "minute": reference("minute", default=0)}
    with_window(estate, start, "  hour = 1")
    assert estate.replace(MAIN, "hour = 1", "hour = 1\n  minute = 1").check().kinds == ["invariant"]
    assert estate.replace(MAIN, "hour = 1", 'hour = 1\n  day = "01"').check().kinds == []
    assert estate.replace(MAIN, "hour = 1", "hour = 24").check().kinds == ["unknown"]


def test_a_window_runs_past_midnight_and_past_the_end_of_the_week():
    window = parse_window({"days": "sun", "from": 23, "minute": "30", "duration": "26h"})
    assert (window.shape.spans, window.text) == (((7 * DAY - 1800, 26 * 3600),), "sun 23:30 for 1d2h")


@pytest.mark.parametrize(
    ("window", "words"),
    [
        ({"from": 24, "duration": "1h"}, "`24` is not a valid hour"),
        ({"from": {"hour": 3, "minute": 60}, "duration": "1h"}, "`60` is not a valid minute"),
        ({"from": {"minute": 5}, "duration": "1h"}, "hour"),
        ({"from": 3, "duration": "90s"}, "whole minutes"),
        ({"from": 3, "to": "04:00", "duration": "1h"}, "make no window"),
    ],
)
def test_an_impossible_window_is_a_policy_error(estate, window, words):
    result = estate.policy(windows={"bad": window}).run("lint")
    assert (result.status, words in result.err) == (2, True)
