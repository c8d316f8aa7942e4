from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.values.bounds import Bound
from gitops_guard.values.data import ABSENT
from gitops_guard.values.expressions import Expression

LIMIT = Expression(r"limit=(\d+)", groups=1)


def passing(bound, old, *new_values, milli=False):
    return [new for new in new_values if bound.fault(old, new, milli) is None]


def test_min_and_max_are_inclusive():
    assert passing(Bound(min=2, max=8), 4, 1, 2, "2", 8, "8.0", 8.01, 9) == [2, "2", 8, "8.0"]
    assert passing(Bound(min=0), 4, -1, 0) == passing(Bound(max=0), 4, 0, 1) == [0]
    assert Bound(min=2, max=8).fault(4, 1) == "is below the minimum of 2"
    assert Bound(min=2, max=8).fault(4, 9) == "is above the maximum of 8"


def test_quantities_and_durations_are_compared_by_what_they_mean():
    assert passing(Bound(max="1Gi"), "1Mi", "1024Mi", "1025Mi", "1G", 2**30 + 1) == ["1024Mi", "1G"]
    assert passing(Bound(max="2h"), "1h", "120m", "121m", "7200s", 0) == ["120m", "7200s", 0]
    assert passing(Bound(max="1500m"), 1, 1.5, "1500m", "1501m", 2, milli=True) == [1.5, "1500m"]
    assert passing(Bound(max=2), 1, "500m") == []


def test_a_value_that_cannot_be_compared_is_out_of_bounds():
    odd = ["${POOL}", None, True, [], {}, "", "30s"]
    for bound in (Bound(min=0.5), Bound(max=100), Bound(step=100), Bound(step="900%"), Bound(direction="up")):
        assert passing(bound, 1, *odd) == []
    assert [old for old in odd if Bound(direction="up").fault(old, 50) is None] == []
    assert passing(Bound(step=5), "10s", "11s") == []


def test_one_of_allows_only_the_listed_values():
    assert passing(Bound(one_of=("info", 15)), "x", "info", "Info", 15, "15", "15.0", None) == ["info", 15, "15"]
    assert passing(Bound(one_of=("512Mi", 0.5)), 1, "0.5Gi", "500m", "1Gi", milli=True) == ["0.5Gi", "500m"]
    assert passing(Bound(one_of=(1,)), 0, True) == passing(Bound(one_of=(True,)), 0, 1, False) == []
    for word in ("y", "Yes", "on", True):
        assert passing(Bound(one_of=(word,)), None, True, False) == [True]
    for word in ("n", "no", "OFF", False):
        assert passing(Bound(one_of=(word,)), None, True, False) == [False]


def test_a_listed_number_matches_however_it_is_spelled():
    assert passing(Bound(one_of=(1.0, "0.50")), 0, 1, 0.5, 2) == [1, 0.5]


def test_matches_must_match_the_whole_value():
    assert passing(Bound(matches=Expression("a|[0-9]+")), "", "a", 15, "ab", "xa", "a\n", "\ud800") == ["a", 15]
    assert passing(Bound(matches=Expression(".*")), "", "", None, [], {}) == [""]


def test_step_is_an_amount_or_a_share_of_the_old_value():
    assert passing(Bound(step=2), 10, 7, 8, 12, 13) == [8, 12]
    assert passing(Bound(step="25%"), 8, 5, 6, 10, 11) == [6, 10]
    assert passing(Bound(step="50%"), -8, -13, -12, -4, -3) == [-12, -4]
    assert passing(Bound(step=0), 1, "1", 2) == ["1"]
    assert passing(Bound(step="250m"), "500m", "750m", 1, milli=True) == ["750m"]


def test_direction_allows_only_steps_that_way():
    assert passing(Bound(direction="up"), 5, 4, "5", 5.5, 6) == ["5", 5.5, 6]
    assert passing(Bound(direction="down"), 5, 4, "5", 5.5, 6) == [4, "5"]
    assert Bound(direction="up").fault(5, 4) == "goes down, and it may only go up"
    assert Bound(direction="down").fault(5, 6) == "goes up, and it may only go down"


def test_a_value_must_meet_every_key_of_a_bound():
    assert passing(Bound(max=11, step=3, direction="up", one_of=(9, 11, 12)), 10, *range(20)) == [11]


def test_extract_bounds_the_group_and_keeps_the_text_around_it():
    tried = ["a?limit=20&b", "a?limit=21&b", "z?limit=20&b", "a?limit=20&z", "a?b", "a?limit=5&b&limit=5"]
    assert passing(Bound(max=20, extract=LIMIT), "a?limit=10&b", *tried) == ["a?limit=20&b"]
    assert passing(Bound(max=20, extract=LIMIT), "a", "limit=5", 5) == []
    assert passing(Bound(step=1, extract=LIMIT), "limit=5", "limit=6", "limit=7") == ["limit=6"]


def test_without_default_a_removal_fails_and_an_addition_fails_if_the_bound_needs_an_old_value():
    assert passing(Bound(max=8), 4, ABSENT) == passing(Bound(), 4, ABSENT) == []
    assert passing(Bound(max=8), ABSENT, 8, 9) == [8]
    for bound in (Bound(step=9), Bound(direction="up"), Bound(semver="major"), Bound(extract=LIMIT)):
        assert bound.fault(ABSENT, 1) == "has no old value to be compared with"


def test_default_replaces_a_missing_value_on_either_side():
    assert passing(Bound(step=1, default=1), ABSENT, 2, 3) == [2]
    assert passing(Bound(min=1, default=1), 4, ABSENT) == [ABSENT]
    assert passing(Bound(min=2, default=1), 4, ABSENT) == []
    extracted = Bound(step=1, extract=LIMIT, default=5)
    assert passing(extracted, ABSENT, "limit=6", "limit=7", "other", 6) == ["limit=6"]
    assert passing(extracted, "limit=6", ABSENT) == [ABSENT]
    assert passing(extracted, "limit=7", ABSENT) == passing(extracted, 5, ABSENT) == []


def test_a_written_value_that_equals_the_default_is_not_taken_for_a_missing_one():
    bound = Bound(max=20, extract=LIMIT, default=5)
    assert passing(bound, "db?limit=10", 5) == passing(bound, 5, "db?limit=10") == []


def test_without_an_old_value_only_the_keys_that_need_none_are_checked():
    bound = Bound(max=20, step=1, extract=LIMIT)
    assert [bound.lone_fault(value) is None for value in ("x limit=20", "limit=21", 5)] == [True, False, False]
    assert Bound(max=1).lone_fault("500m", milli=True) is None
    assert Bound(max=1).lone_fault("500m") == Bound(max=1).fault(1, "500m") == "cannot be compared with 1"
    kinds = [Bound(min=0), Bound(max=0), Bound(one_of=(1,)), Bound(matches=LIMIT), Bound(step=0), Bound(direction="up")]
    assert [bound.limits_a_lone_value for bound in kinds] == [True, True, True, True, False, False]


@given(
    st.builds(
        Bound,
        min=st.none() | st.integers(-5, 9),
        max=st.none() | st.integers(-5, 9),
        step=st.sampled_from([None, 0, 2, "50%"]),
        direction=st.sampled_from([None, "up", "down"]),
    ),
    st.integers(-5, 9),
)
def test_the_interval_holds_exactly_the_values_that_pass(bound, old):
    least, most = bound.interval(old)
    inside = [new for new in range(-20, 20) if (least is None or least <= new) and (most is None or new <= most)]
    assert passing(bound, old, *range(-20, 20)) == inside


def test_the_interval_uses_milli_and_the_default():
    assert Bound(min="250m", step="500m", default="500m").interval(ABSENT, milli=True) == (Fraction(1, 4), 1)
    assert Bound(max="2m", step=1).interval(ABSENT) == (0, 120)


def test_a_bound_is_described_in_words():
    assert str(Bound()) == "any value"
    assert str(Bound(min=2, max=8, step="25%", direction="up")) == "2 to 8, in steps of at most 25%, only up"
    assert str(Bound(min=0, one_of=(True,))) == "at least 0, true"
    assert str(Bound(max=9, extract=LIMIT)) == r"at most 9, in `limit=(\d+)`"
    assert str(Bound(one_of=("a", 1), matches=Expression("a"))) == "one of a, 1, matching `a`"
    assert [str(Bound(semver=level)) for level in ("patch", "minor")] == ["a patch release", "up to a minor release"]


def test_extract_needs_exactly_one_match():
    assert LIMIT.extract("é\ud800 limit=12&x") == ("é\ud800 limit=", "12", "&x")
    assert LIMIT.extract("limit=1 limit=1") is LIMIT.extract("none") is Expression("a|(b)").extract("a") is None
    assert Expression("(.*)").extract("all") == ("", "all", "")
    assert (LIMIT.occurs_in("a limit=1"), LIMIT.occurs_in("a")) == (True, False)


@pytest.mark.parametrize(
    ("text", "problem"),
    [("(?=a)(b)", "not an RE2"), (r"(a)\1", "not an RE2"), ("(", "missing \\)"), ("a", "one group")],
)
def test_an_expression_must_be_re2_and_extract_needs_one_group(text, problem, capfd):
    with pytest.raises(ValueError, match=problem):
        Expression(text, groups=1)
    assert capfd.readouterr().err == ""


def test_every_kind_of_bound_reads_m_as_the_field_does():
    assert passing(Bound(step="1m"), "60s", "2m", "3m") == ["2m"]
    assert passing(Bound(step=1), "500m", 1, milli=True) == [1]
    assert passing(Bound(one_of=("500m",)), 1, 0.5, 30000, milli=True) == [0.5]
    assert Bound(max="1500m").interval(1, milli=True) == (0, Fraction(3, 2))
