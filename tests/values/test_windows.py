from datetime import UTC, datetime, timedelta

import pytest

from gitops_guard.rules.invariants.schedule.nearby_times import shifted
from gitops_guard.values.timeline import Timeline
from gitops_guard.values.windows import DAY, WEEK, parse_time, parse_window

ODD_DAY = {"period": "1d", "duration": 90}

AMSTERDAM = "Europe/Amsterdam"


def times(*args):
    return [time for _, time in shifted(*args)]


def spans(window, start="2027-01-04", days=7):
    """Returns the times at which a window is open, in UTC. The default week starts on Monday the 4th."""
    window = parse_window(window)
    timeline = Timeline(parse_time(start), [window], int(timedelta(days).total_seconds()))
    bits, found = timeline.lay(window).open, []
    while (instant := timeline.first(bits)) is not None:
        edges = timeline.span_at(bits, instant)
        found.append(" to ".join(f"{datetime.fromtimestamp(edge, UTC):%a %X}".removesuffix(":00") for edge in edges))
        done = (edges[1] - timeline.frame[0]) // timeline.tick
        bits = bits >> done << done
    return found


def test_a_cron_window_stays_open_for_its_duration():
    assert spans({"cron": "30 23 * * tue", "duration": "45m"}) == ["Tue 23:30 to Wed 00:15"]
    assert spans({"cron": "0 2 * * tue", "duration": "90s", "timezone": AMSTERDAM}) == ["Tue 01:00 to Tue 01:01:30"]
    assert spans({"cron": "0 0 1 1 *", "duration": "4d"}) == ["Fri 00:00 to Tue 00:00"]


def test_a_time_that_summer_time_skips_does_not_run_and_one_that_comes_twice_runs_twice():
    window = {"cron": "30 2 * * *", "duration": "10m", "timezone": AMSTERDAM}
    assert spans(window, "2027-03-27", 3) == ["Sat 01:30 to Sat 01:40", "Mon 00:30 to Mon 00:40"]
    assert spans(window, "2027-10-31", 1) == ["Sun 00:30 to Sun 00:40", "Sun 01:30 to Sun 01:40"]


def test_a_duration_is_elapsed_time_and_from_and_to_are_wall_clock():
    by_cron = {"cron": "0 1 * * *", "duration": "3h", "timezone": AMSTERDAM}
    by_clock = {"from": "01:00", "to": "04:00", "timezone": AMSTERDAM}
    assert spans(by_cron, "2027-03-28", 0.5) == ["Sun 00:00 to Sun 03:00"]
    assert spans(by_clock, "2027-03-28", 0.5) == ["Sun 00:00 to Sun 02:00"]


def test_days_from_and_to_give_a_span_on_each_day():
    assert spans({"days": "thu-fri", "from": "9:00", "to": "17:59"}) == [
        "Thu 09:00 to Thu 17:59",
        "Fri 09:00 to Fri 17:59",
    ]
    assert len(spans({"from": "09:00", "to": "17:00"})) == 7
    assert spans({"days": ["Tuesday", "wed"]}) == spans({"days": "tue, wed"}) == ["Tue 00:00 to Thu 00:00"]
    assert spans({"days": "sat-mon"}, days=1) == ["Sun 00:00 to Tue 00:00"]  # the timeline starts a day early
    assert spans({"days": "fri", "from": "22:00", "to": "24:00"}) == ["Fri 22:00 to Sat 00:00"]
    assert spans({"days": "fri", "from": "06:00", "to": "06:00"}) == ["Fri 06:00 to Sat 06:00"]


def test_past_midnight_a_window_belongs_to_the_day_that_it_opens():
    assert spans({"days": "sun", "from": "22:00", "to": "02:00"}, days=2) == ["Sun 22:00 to Mon 02:00"]


def test_start_and_end_happen_once_and_an_end_date_includes_that_day():
    assert spans({"start": "2027-01-05", "end": "2027-01-05"}, days=30) == ["Tue 00:00 to Wed 00:00"]
    assert spans({"start": "2027-01-05T10:00:07+02:00", "end": "2027-01-05 12:00", "timezone": AMSTERDAM}) == [
        "Tue 08:00:07 to Tue 11:00"
    ]
    assert spans({"start": "2027-01-05", "end": "2027-01-06", "timezone": AMSTERDAM}) == ["Mon 23:00 to Wed 23:00"]
    assert spans({"start": "1970-01-01", "end": "1970-01-02"}) == spans({"start": "9000-01-01", "end": "9000-01-02"})


def test_a_range_is_read_as_rds_and_zalando_write_it():
    assert spans({"range": "sun:03:00-sun:04:00"}) == ["Sun 03:00 to Sun 04:00"]
    assert spans({"range": "sun:23:00-mon:01:00"}, days=2) == ["Sun 23:00 to Mon 01:00"]
    assert spans({"range": " tue:04:00 - Thu:03:00 "}) == ["Tue 04:00 to Thu 03:00"]
    assert spans({"range": "Sat:00:00-04:00"}) == ["Sat 00:00 to Sat 04:00"]
    assert parse_window({"range": "03:00-04:00"}).shape == parse_window({"from": "03:00", "to": "04:00"}).shape
    assert parse_window({"range": "mon:03:00-mon:03:00"}).shape.spans == ((3 * 3600, WEEK),)


def test_a_period_counts_from_the_unix_epoch_and_bare_numbers_are_seconds():
    assert spans({"period": "7d", "duration": "1h"}) == ["Thu 00:00 to Thu 01:00"]
    assert spans({"period": 604800, "offset": "90", "duration": 20}) == ["Thu 00:01:30 to Thu 00:01:50"]
    assert parse_window({"period": 60, "offset": 70, "duration": 5}).shape == (60, 10, 5)


def test_a_suspended_window_never_opens():
    assert spans({"days": "tue", "suspend": True}) == spans({"days": "tue", "suspend": "True"}) == []
    assert spans({"days": "tue", "suspend": "false"}) == ["Tue 00:00 to Wed 00:00"]


def test_a_window_is_described_in_words():
    windows = {
        "0 2 * * * for 1h30m": {"cron": "0 2 * * *", "duration": "90m"},
        "sat,sun all day": {"days": ["sat", "sun"]},
        "daily 01:00-02:00": {"from": "01:00", "to": "02:00"},
        "2027-01-01 to 2027-01-02": {"start": "2027-01-01", "end": "2027-01-02"},
        "Sat:00:00-04:00": {"range": "Sat:00:00-04:00"},
        "5s in every 1m, from 10s on": {"period": 60, "offset": 10, "duration": 5},
    }
    assert [parse_window(window).text for window in windows.values()] == list(windows)


@pytest.mark.parametrize(
    ("problem", "windows"),
    [
        ("make no window", [{}, {"cron": "@daily"}, {"from": "01:00"}, {"range": "01:00-02:00", "days": "mon"}]),
        ("not a duration", [{"cron": "@daily", "duration": 45}, {"period": 60, "duration": 5, "offset": -1}]),
        ("above 0", [{"cron": "@daily", "duration": "0s"}, {"period": 0, "duration": 5}]),
        ("not a time zone", [{"days": "mon", "timezone": z} for z in ("CEST", "Europe", "localtime", "", "../x", 1)]),
        ("not a time zone", [{"days": "mon", "timezone": "posixrules"}]),
        ("true or false", [{"days": "mon", "suspend": "${OFF}"}]),
        ("not a day", [{"days": "m"}, {"days": "mon-"}, {"days": []}, {"days": 1}, {"range": "abc:01:00-02:00"}]),
        ("not a time of day", [{"from": clock, "to": "03:00"} for clock in ("24:01", "01:60", "100", 900, "01:00:00")]),
        ("not a valid hour", [{"from": hour, "to": "03:00"} for hour in ("24", 90)]),
        (
            "not a range",
            [{"range": "01:00"}, {"range": "01:00-sun:02:00"}, {"range": None}, {"range": "01:00-02:00 CET"}],
        ),
        (
            "not a date",
            [{"start": "2027-01-01", "end": end} for end in ("soon", "2027-02-30", "9999-12-31", "9001-01-01")],
        ),
        ("not a date", [{"start": "1969-12-31", "end": "2027-01-01"}]),
        ("before it starts", [{"start": "2027-01-02", "end": "2027-01-01"}]),
    ],
)
def test_a_malformed_window_is_refused(problem, windows):
    for window in windows:
        with pytest.raises(ValueError, match=problem):
            parse_window(window)


@pytest.mark.parametrize(
    ("key", "value", "direction", "nearest", "count"),
    [
        ("cron", "10 0 * * sun", 1, ["15 0 * * sun", "30 0 * * sun"], 96),
        ("cron", "@daily", -1, ["45 23 * * *", "30 23 * * *"], 95),
        ("cron", "59 2 * * *", 1, ["0 3 * * *", "15 3 * * *"], 96),
        ("cron", "1 */2 * * *", -1, ["0 */2 * * *", "55 */2 * * *"], 12),
        ("cron", "5 * * * *", 1, ["10 * * * *", "15 * * * *"], 11),
        ("cron", "*/5 2 * * *", 1, [], 0),
        ("range", "sun:23:00-sun:23:45", 1, ["sun:23:30-mon:00:15", "mon:00:00-mon:00:45"], 167),
        ("range", "Monday:00:00-04:00", -1, ["Sun:23:30-03:30", "Sun:23:00-03:00"], 167),
        ("range", "03:00-04:00", 1, ["03:30-04:30", "04:00-05:00"], 47),
        ("offset", 2, -1, [1, 0], 2),
        ("offset", "5", 1, ["6", "7"], 210),
        ("offset", "1m", 1, ["1m1s", "1m2s"], 210),
        ("days", "mon", 1, [], 0),
    ],
)
def test_other_times_are_offered_nearest_first_and_written_alike(key, value, direction, nearest, count):
    offers = times(key, ODD_DAY | {key: value}, direction)
    assert (offers[:2], len(offers), len(set(offers))) == (nearest, count, count)


def test_a_range_of_days_wraps_around_the_week():
    def opening_days(days):
        return [start // DAY for start, _ in parse_window({"days": days}).shape.spans]

    assert (opening_days("sat-tue"), opening_days("sun-mon")) == ([0, 1, 5, 6], [0, 6])


def test_offered_times_cover_the_week_in_growing_steps():
    days = [offer[:3] for offer in times("range", {"range": "mon:00:00-01:00"}, 1)[47::48]]
    assert days + [offer[:3] for offer in times("range", {"range": "mon:00:00-01:00"}, -1)[:144:48]] == [
        *("tue", "wed", "thu", "sun", "sat", "fri")
    ]
    offsets = times("offset", ODD_DAY | {"offset": 0}, 1)
    assert (offsets[58:61], offsets[117:120]) == ([59, 60, 120], [3540, 3600, 4500])


def test_a_window_of_whole_minutes_moves_by_minutes_and_by_less_than_its_period():
    assert times("offset", {"offset": 0, "period": 600, "duration": 120}, 1) == list(range(60, 600, 60))
