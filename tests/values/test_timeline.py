"""Compares the timeline with a simple walk that looks at the clock every minute."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from gitops_guard.values.timeline import Timeline, too_many_intervals
from gitops_guard.values.windows import DAY, Periodic, Scheduled, parse_time, parse_window
from tests.support.walk import fires, is_open

# Each zone with days on which its clocks change: by an hour, by half an hour, at midnight, or by two hours.
CHANGES = [
    ("Europe/Amsterdam", "2027-03-28"),
    ("Europe/Amsterdam", "2027-10-31"),
    ("America/New_York", "2028-03-12"),
    ("America/New_York", "2027-11-07"),
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Australia/Lord_Howe", "2027-10-03"),
    ("America/Havana", "2027-03-14"),
    ("Antarctica/Troll", "2027-10-31"),
    ("Asia/Kathmandu", "2028-02-29"),
    ("Pacific/Kiritimati", "2027-12-31"),
    ("UTC", "2027-01-04"),
]
LENGTH = 2 * DAY
NOW = parse_time("2026-12-25T12:00:00Z")

minutes = st.integers(1, 200).map("{}m".format)
clocks = st.builds("{:02}:{:02}".format, st.sampled_from([0, 1, 2, 3, 12, 23]), st.sampled_from([0, 15, 30, 59]))
days = st.sampled_from(["fri", "sat", "sun", "mon"])
crons = st.builds(
    "{} {} {} * {}".format,
    st.sampled_from(["0", "30", "59", "*/20", "10-12"]),
    st.sampled_from(["0", "1", "2", "3", "23", "*", "1-3", "*/5"]),
    st.sampled_from(["*", "*", "1,28-31"]),
    st.sampled_from(["*", "sun", "mon-sat"]),
)


@st.composite
def scenes(draw):
    zone, day = draw(st.sampled_from(CHANGES))
    now = parse_time(day) - timedelta(seconds=draw(st.integers(DAY // 2, DAY + DAY // 2)))
    moments = st.lists(st.integers(-2000, 4000), min_size=2, max_size=2, unique=True).map(sorted)
    once = moments.map(lambda pair: [f"{now + timedelta(minutes=each):%FT%H:%M}Z" for each in pair])
    forms = st.one_of(
        st.fixed_dictionaries({"cron": crons, "duration": minutes}),
        st.fixed_dictionaries({"days": days | st.just("fri-mon"), "from": clocks, "to": clocks}),
        st.fixed_dictionaries({"range": st.builds("{}:{}-{}:{}".format, days, clocks, days, clocks)}),
        st.fixed_dictionaries(
            {"period": minutes | st.just("3d"), "offset": minutes, "duration": minutes | st.just("2d")}
        ),
        once.map(lambda pair: {"start": pair[0], "end": pair[1]}),
    )
    return now, [
        parse_window(draw(forms) | {"timezone": each}) for each in (zone, draw(st.sampled_from([zone, "UTC"])))
    ]


def walk(now, step=60, length=LENGTH):
    start = int(now.timestamp())
    return range(start // step * step, start + length, step)


def open_minutes(window, instants):
    if not isinstance(window.shape, Scheduled):
        return {instant for instant in instants if is_open(window, instant)}
    duration = window.shape.duration
    starts = [start for start in range(instants[0] - duration, instants.stop, 60) if fires(window, start)]
    return {instant for start in starts for instant in range(start, start + duration, 60) if instant in instants}


def first_of(instants, now):
    return max(min(instants), int(now.timestamp())) if instants else None


@settings(max_examples=120)
@given(scenes())
def test_overlap_and_containment_agree_with_a_walk_across_a_change_of_the_clocks(scene):
    now, windows = scene
    timeline, instants = Timeline(now, windows, LENGTH), walk(now)
    one, other = (timeline.lay(window).open for window in windows)
    walked, other_walked = (open_minutes(window, instants) for window in windows)
    assert {instant for instant in instants if timeline.has(one, instant)} == walked
    assert timeline.first(one & other) == first_of(walked & other_walked, now)
    assert timeline.first(one & ~other) == first_of(walked - other_walked, now)


@settings(max_examples=60)
@given(scenes(), st.sampled_from([20, 60, 61, 300, 1380, 1440, 1500]))
def test_every_agrees_with_a_walk(scene, every):
    now, (window, _) = scene
    shape, instants = window.shape, walk(now)
    if isinstance(shape, Scheduled):
        openings = [instant for instant in instants if fires(window, instant)]
    elif isinstance(shape, Periodic):
        openings = [instant for instant in instants if instant % shape.period == shape.offset]
    else:
        openings = [at for at in instants if is_open(window, at) and not is_open(window, at - 60)]
        # One span of a week may begin just as the last one ends.
        starts = parse_window({"days": "mon"})._replace(zone=window.zone)
        for start, _ in getattr(shape, "spans", ()):
            minute = starts._replace(shape=starts.shape._replace(spans=((start, 60),)))
            openings += [instant for instant in instants if is_open(minute, instant)]
    gaps = pairwise([instants[0], *sorted(openings), instants[-1] + 60])
    late = [last + every * 60 for last, following in gaps if following - last > every * 60]
    timeline = Timeline(now, [window], LENGTH)
    assert timeline.first(timeline.overdue(timeline.lay(window).openings, every * 60)) == first_of(late, now)


@settings(max_examples=40)
@given(st.integers(1, 400), st.integers(0, 400), st.integers(1, 90), st.integers(1, 150), st.integers(0, 59))
def test_windows_of_seconds_agree_with_a_walk_of_seconds(period, offset, duration, cron_duration, second):
    now = NOW + timedelta(seconds=second)
    windows = [
        parse_window({"period": period, "offset": offset, "duration": duration}),
        parse_window({"cron": "*/3 * * * *", "duration": f"{cron_duration}s", "timezone": "Asia/Kolkata"}),
        parse_window({"from": "13:02", "to": "13:05", "timezone": "Europe/Amsterdam"}),
    ]
    timeline, instants = Timeline(now, windows, 600), walk(now, 1, 600)
    for window in windows:
        bits = timeline.lay(window).open
        assert [timeline.has(bits, at) for at in instants] == [is_open(window, at) for at in instants]


def clash(one, other):
    windows = [parse_window(one), parse_window(other)]
    timeline = Timeline(NOW, windows)
    instant = timeline.first(timeline.lay(windows[0]).open & timeline.lay(windows[1]).open)
    return instant and f"{datetime.fromtimestamp(instant, UTC):%F %R}"


def test_intervals_are_half_open():
    assert clash({"range": "01:00-02:00"}, {"cron": "0 2 * * *", "duration": "23h"}) is None
    assert clash({"range": "01:00-02:01"}, {"cron": "0 2 * * *", "duration": "23h"}) == "2026-12-26 02:00"


def test_four_years_reach_summer_time_and_a_leap_day_and_no_further():
    batch = {"cron": "0 2 * * *", "duration": "1h", "timezone": "Europe/Amsterdam"}
    assert clash(batch, {"range": "00:00-01:00"}) == "2027-03-29 00:00"
    assert clash(batch, {"cron": "0 0 29 2 *", "duration": "2h"}) == "2028-02-29 01:00"
    assert clash({"days": "mon-sun"}, {"start": "2030-12-25T11:59", "end": "2031-01-01"}) == "2030-12-25 11:59"
    assert clash({"days": "mon-sun"}, {"start": "2030-12-25T12:00", "end": "2031-01-01"}) is None


def test_a_window_that_opened_years_ago_may_still_be_open():
    assert clash({"cron": "0 0 29 2 *", "duration": "1100d"}, {"days": "fri"}) == "2026-12-25 12:00"


def test_every_may_be_shorter_than_a_minute():
    window = parse_window({"cron": "* * * * *", "duration": "1m"})
    timeline = Timeline(NOW, [window], DAY, unit=59)
    assert timeline.first(timeline.overdue(timeline.lay(window).openings, 59)) == NOW.timestamp() + 59


def test_between_finds_an_open_instant_in_an_interval():
    window, noon = parse_window({"range": "13:00-14:00"}), int(NOW.timestamp())
    timeline = Timeline(NOW, [window], DAY)
    bits = timeline.lay(window).open
    stretches = [(0, 3600), (0, 3601), (7199, 9000), (7200, 9000), (-9 * DAY, -8 * DAY), (-9 * DAY, DAY)]
    overlaps = [timeline.between(bits, noon + start, noon + end) for start, end in stretches]
    assert overlaps == [False, True, True, False, False, True]
    assert not timeline.has(bits, noon - 9 * DAY)


def test_a_schedule_has_at_most_five_million_intervals():
    assert [too_many_intervals(parse_window({"period": period, "duration": 1})) for period in (25, 26)] == [True, False]
    assert not too_many_intervals(parse_window({"cron": "* * * * *", "duration": "1s"}))


def test_a_long_opening_of_a_period_that_began_days_ago_is_still_open():
    # This period last came round on 2026-12-17.
    assert clash({"period": "100d", "offset": "4d", "duration": "10d"}, {"days": "sat"}) == "2026-12-26 00:00"
    assert (
        clash({"period": "100d", "offset": "4d", "duration": "9d"}, {"start": "2026-12-26", "end": "2026-12-31"})
        is None
    )


def test_a_single_window_opens_once():
    window = parse_window({"start": "2026-12-25T13:00", "end": "2027-01-01"})
    timeline = Timeline(NOW, [window])
    assert timeline.first(timeline.overdue(timeline.lay(window).openings, 3600)) == NOW.timestamp() + 7200


def test_the_clocks_change_on_the_very_second():
    for zone, day in CHANGES:
        now = parse_time(day) - timedelta(days=1)
        window = parse_window({"cron": "0,30 1,3 * * *", "duration": "1s", "timezone": zone})
        timeline = Timeline(now, [window], LENGTH)
        bits, instants = timeline.lay(window).open, walk(now, 900)
        assert [timeline.has(bits, at) for at in instants] == [fires(window, at) for at in instants], zone
