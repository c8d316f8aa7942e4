from datetime import date, timedelta

import pytest

from gitops_guard.values.cron import parse_cron


def days_of_march(text):
    """March 2027 starts on a Monday."""
    return [day + 1 for day in range(31) if parse_cron(text).runs_on(date(2027, 3, 1) + timedelta(day))]


def test_lists_ranges_steps_and_names_are_parsed():
    cron = parse_cron("0,10-12,50-59/4  */8\t1-31/15 JAN,mar-May,12 sun,Fri-sat")
    assert cron[:5] == ({0, 10, 11, 12, 50, 54, 58}, {0, 8, 16}, {1, 16, 31}, {1, 3, 4, 5, 12}, {0, 5, 6})
    assert parse_cron("0 0 * jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec *") == parse_cron("0 0 * * *")
    assert days_of_march("0 0 * * mon,tue,wed,thu")[:5] == [1, 2, 3, 4, 8]


def test_a_star_and_a_question_mark_are_the_whole_range():
    assert parse_cron("* * * * *") == parse_cron("? ? ? ? ?")
    ranges = (range(60), range(24), range(1, 32), range(1, 13), range(7))
    assert parse_cron("* * * * *")[:5] == tuple(map(set, ranges))


def test_a_step_from_one_number_runs_to_the_end():
    assert parse_cron("5/10 * * * *") == parse_cron("5-59/10 * * * *") == parse_cron("+05,,15/10 * * * *")


def test_day_of_month_and_day_of_week_are_or_ed_unless_either_is_a_star():
    mondays = [1, 8, 15, 22, 29]
    assert days_of_march("0 0 2 * mon") == [1, 2, 8, 15, 22, 29]
    for star in ("*", "?", "*/1", "2,*", "*,2", "*,*/2"):
        assert days_of_march(f"0 0 {star} * mon") == mondays
        assert days_of_march(f"0 0 9 * {star}") == [9]
    assert days_of_march("0 0 */2 * mon") == sorted({*range(1, 32, 2), *mondays})
    assert len(days_of_march("0 0 1-31 * mon")) == 31
    assert days_of_march("0 0 2 feb mon") == []
    assert days_of_march("0 0 * * 0") == [7, 14, 21, 28]


def test_each_shorthand_equals_its_expression():
    meanings = {"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0"}
    meanings |= {"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *"}
    assert list(map(parse_cron, meanings)) == list(map(parse_cron, meanings.values()))


def test_the_thirtieth_of_february_is_accepted_and_never_runs():
    assert not any(parse_cron("0 0 30 2 *").runs_on(date(2028, 1, 1) + timedelta(day)) for day in range(366))


@pytest.mark.parametrize(
    ("problem", "texts"),
    [
        ("weekday must be 0 to 6", ["0 0 * * 7", "0 0 * * 1#2", "0 0 * * 5L", "0 0 * * monday"]),
        ("day must be 1 to 31", ["0 0 L * *", "0 0 15W * *", "0 0 0 * *", "0 0 32 * *"]),
        ("month must be 1 to 12", ["0 0 * 0 *", "0 0 * 13 *", "0 0 * mon *"]),
        ("minute must be 0 to 59", ["60 * * * *", "-1 * * * *", "1-2-3 * * * *", "٣ * * * *"]),
        ("hour must be 0 to 23", ["0 24 * * *"]),
        ("backwards", ["0 22-2 * * *", "0 0 * * mon-sun"]),
        ("five fields", ["0 0 0 * * *", "0 0 * *", "", "@reboot", "@Daily"]),
        ("step", ["*/0 * * * *", "*/ * * * *", "*/2/2 * * * *", "*/-1 * * * *"]),
        ("timeZone", ["TZ=UTC 0 0 * * *", "CRON_TZ=UTC 0 0 * * *"]),
        ("cannot be known", ["@every 1h"]),
    ],
)
def test_a_schedule_is_refused_if_kubernetes_refuses_it_or_it_has_no_fixed_times(problem, texts):
    for text in texts:
        with pytest.raises(ValueError, match=problem):
            parse_cron(text)
