from fractions import Fraction

import pytest

from gitops_guard.values.amounts import (
    Amount,
    duration_text,
    notation_of,
    number_text,
    parse_amount,
    parse_percent,
    parse_seconds,
    plain_number,
    reads_milli,
)
from gitops_guard.values.data import Item


def test_numbers_numeric_text_and_quantities_are_exact():
    numbers = {8: 8, -3: -3, 0.1: Fraction(1, 10), "15": 15, " 15 ": 15, "+5": 5, "-2.5": Fraction(-5, 2), "5.": 5}
    numbers |= {".5": Fraction(1, 2), "1e3": 1000, "25E-1": Fraction(5, 2), 1e22: 10**22, "1" * 64: int("1" * 64)}
    numbers |= {"1Ki": 2**10, "512Mi": 2**29, "1.5Gi": 3 * 2**29, "1Ti": 2**40, "1Pi": 2**50, "1Ei": 2**60}
    numbers |= {"1k": 10**3, "1M": 10**6, "1G": 10**9, "1T": 10**12, "1P": 10**15, "1E": 10**18}
    numbers |= {"3u": Fraction(3, 10**6), "3n": Fraction(3, 10**9)}
    assert {text: parse_amount(text) for text in numbers} == {text: (n, False) for text, n in numbers.items()}
    assert type(parse_amount("2.0").number) is int


def test_durations_count_seconds():
    seconds = {"30s": 30, "45m": 2700, "2h": 7200, "8d": 691200, "1w": 604800, "1h30m": 5400, "1.5h": 5400, "-2m": -120}
    seconds |= {
        "500ms": Fraction(1, 2),
        "1us": Fraction(1, 10**6),
        "1µs": Fraction(1, 10**6),
        "1ns": Fraction(1, 10**9),
    }
    assert {text: parse_amount(text) for text in seconds} == {text: (n, True) for text, n in seconds.items()}


def test_other_values_are_not_amounts():
    others = [True, None, [1], {}, "", "-", "${POOL}", "1K", "512PB", "1 h", "1h30", "x1h", "50%", "1.2.3", "٣", "²"]
    others += ["0x10", "1e9999", "1" * 65, float("nan"), float("inf"), "--1h"]
    assert [other for other in others if parse_amount(other) is not None] == []


def test_m_is_milli_under_resources_and_where_the_name_holds_cpu_else_minutes():
    assert (parse_amount("500m", milli=True), parse_amount("500m")) == ((Fraction(1, 2), False), (30000, True))
    assert parse_amount("2m0s", milli=True) == (120, True)
    assert reads_milli(("spec", "resources", "limits", "memory"))
    assert reads_milli(("spec", "targetCPU"))
    assert reads_milli(("env", Item("WORKER_CPU"), "value"))
    assert not reads_milli(("cpu", "interval"))
    assert not reads_milli(())
    assert reads_milli(("cpu",)) and reads_milli(("a", "b", "cpu"))


def test_a_duration_compares_with_a_number_only_at_zero():
    assert Amount(5).comparable(Amount(6)) and Amount(5, True).comparable(Amount(6, True))
    assert Amount(0).comparable(Amount(6, True)) and Amount(5, True).comparable(Amount(0))
    assert not Amount(5).comparable(Amount(5, True))


def test_a_percentage_is_parsed_as_a_fraction():
    assert [parse_percent(text) for text in ("25%", "12.5 %", "0%")] == [Fraction(1, 4), Fraction(1, 8), 0]
    assert parse_percent("0" * 62 + "1%") == Fraction(1, 100)
    assert [parse_percent(other) for other in (25, "25", "-5%", "%", "5%x", "1" * 64 + "%")] == [None] * 6


def test_seconds_need_a_unit_unless_bare_numbers_are_allowed():
    assert [parse_seconds("45m"), parse_seconds(0), parse_seconds("90", bare=True)] == [2700, 0, 90]


@pytest.mark.parametrize(
    ("value", "problem"),
    [(45, "not a duration"), ("-1s", "not a duration"), ("soon", "not a duration"), ("1500ms", "whole")],
)
def test_a_value_that_is_not_a_duration_in_whole_seconds_is_refused(value, problem):
    with pytest.raises(ValueError, match=problem):
        parse_seconds(value)


def test_numbers_and_durations_are_formatted_as_text():
    numbers = [Fraction(5, 2), Fraction(200), Fraction(1, 3), Fraction(-1, 4), Fraction(21, 2)]
    assert list(map(number_text, numbers)) == ["2.5", "200", "0.333333333", "-0.25", "10.5"]
    seconds = [0, 1, 90061, -5400, Fraction(1, 4), Fraction(-1, 4)]
    assert list(map(duration_text, seconds)) == ["0s", "1s", "1d1h1m1s", "-1h30m", "250ms", "-250ms"]
    assert [plain_number(sign * (10**400 + Fraction(1, 2))) for sign in (1, -1)] == [10**400, -(10**400)]
    assert [type(plain_number(number)) for number in (Fraction(4), Fraction(1, 2))] == [int, float]
    assert [plain_number(Fraction(sign * 2001, 2)) for sign in (1, -1)] == [1000.5, -1000.5]


@pytest.mark.parametrize(
    ("like", "milli", "unit", "number", "text"),
    [
        (15, False, 1, 20, "20"),
        ("0.25", False, Fraction(1, 100), Fraction(3, 10), "0.3"),
        ("0.1234567891", False, Fraction(1, 10**9), 1, "1"),
        ("33333312.3", False, Fraction(1, 10), Fraction(333333123, 10), "33333312.3"),
        ("1Gi", True, 2**20, 1536 * 2**20, "1536Mi"),
        ("512Mi", True, 2**20, 2**31, "2Gi"),
        ("512Mi", True, 2**20, 0, "0"),
        ("4Ki", True, 2**10, 5 * 2**10, "5Ki"),
        ("5u", True, Fraction(1, 10**6), Fraction(1, 10**5), "10u"),
        ("2Mi", True, 2**20, 2**20, "1Mi"),
        ("1G", True, 10**6, 2 * 10**9, "2G"),
        ("250m", True, Fraction(1, 1000), Fraction(3, 4), "750m"),
        ("250m", True, Fraction(1, 1000), 2, "2"),
        (0.5, True, Fraction(1, 1000), Fraction(3, 4), "750m"),
        (2, True, 1, 3, "3"),
        ("30s", False, 1, 120, "2m"),
        ("30s", True, 1, 120, "2m0s"),
        ("30s", True, 1, 90, "1m30s"),
        ("5m", False, 1, 86400, "24h"),
        ("5m", False, 1, 49 * 3600 + 60, "49h1m"),
        ("500ms", False, Fraction(1, 1000), Fraction(3, 4), "750ms"),
        ("1 Gi", False, 1, 3, "3"),
        ("${POOL}", False, 1, 3, "3"),
    ],
)
def test_an_offered_value_is_written_like_the_one_that_it_replaces(like, milli, unit, number, text):
    notation = notation_of(like, milli)
    assert (notation.unit, notation.text(number)) == (unit, text)
    assert parse_amount(text, milli).number == number
