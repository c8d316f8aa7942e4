"""Schedules outside CronJobs, which may have a leading time zone, seconds, or times such as 9pm."""

import pytest

from gitops_guard.values.windows import parse_window
from tests.support.memory import resource

NIGHT = "avoid: {from: '02:00', to: '04:00'}"


def backup(shop, kind, old, new, more="", extract=""):
    window = f"{{cron: {{resource: {kind}/backup, field: spec.schedule{extract}}}, duration: 30m{more}}}"
    shop.add(resource(f"{kind}/backup", {"schedule": old})).land().invariant(f"schedule: {{window: {window}, {NIGHT}}}")
    return shop.set(f"{kind}/backup", "spec.schedule", new).check()


@pytest.mark.parametrize(
    ("kind", "schedule", "kinds"),
    [
        ("Schedule", "CRON_TZ=Asia/Tokyo 0 3 * * *", []),
        ("Schedule", "TZ=Asia/Tokyo 0 12 * * *", ["invariant"]),
        ("Schedule", "CRON_TZ=Mars/Base 0 12 * * *", ["unknown"]),
        ("Schedule", "0 30 1 * * *", []),
        ("Schedule", "30 30 1 * * *", ["invariant"]),
        ("Schedule", "0 7 * * *", []),
        ("ScheduledBackup", "0 7 * * *", ["invariant"]),
        ("ScheduledBackup", "0 0 7 * *", []),
        ("ScheduledBackup", "0 0 7 * * *", []),
        ("CronJob", "0 0 7 * * *", ["unknown"]),
        ("CronJob", "CRON_TZ=UTC 0 7 * * *", ["unknown"]),
    ],
)
def test_a_schedule_is_read_as_its_own_controller_reads_it(open_shop, kind, schedule, kinds):
    assert backup(open_shop, kind, "@daily", schedule).kinds == kinds


def test_five_fields_in_a_scheduled_backup_get_the_six_that_were_meant(open_shop):
    [error] = backup(open_shop, "ScheduledBackup", "0 0 6 * * *", "0 7 * * *").errors
    assert error.remedy == 'the nearest spec.schedule that passes is "0 0 7 * * *"'


def test_help_keeps_the_zone_and_the_seconds(open_shop):
    [error] = backup(open_shop, "Schedule", "@daily", "CRON_TZ=UTC 0 0 3 * * *").errors
    assert error.remedy.endswith('"CRON_TZ=UTC 0 0 4 * * *" or "CRON_TZ=UTC 0 30 1 * * *"')


def test_seconds_true_adds_a_seconds_field_and_extract_turns_off_that_of_a_scheduled_backup(open_shop):
    assert backup(open_shop, "Schedule", "@daily", "0 7 * * *", more=", seconds: true").kinds == ["invariant"]
    assert (
        backup(open_shop, "ScheduledBackup", "0 0 6 * * *", "0 0 7 * * *", extract=", extract: '^0 (.*)'").kinds == []
    )


def test_a_selector_of_scheduled_backups_reads_their_seconds(open_shop):
    open_shop.invariant(f"schedule: {{window: {{resource: ScheduledBackup/*, duration: 30m}}, {NIGHT}}}")
    assert open_shop.add(resource("ScheduledBackup/pg", {"schedule": "0 7 * * *"})).check().kinds == ["invariant"]


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (
            {"days": ["su", "tu", "Th"], "from": "12am", "to": "12pm"},
            {"days": "sun,tue,thu", "from": "0:00", "to": "12:00"},
        ),
        ({"days": "mo-fr", "from": "3:30pm", "to": "1 AM"}, {"days": "mon-fri", "from": "15:30", "to": "01:00"}),
        ({"range": "sa:9pm-su:1am"}, {"range": "sat:21:00-sun:01:00"}),
    ],
)
def test_short_days_and_twelve_hour_times_mean_the_same_as_the_long_forms(short, long):
    assert parse_window(short).shape == parse_window(long).shape


def test_help_moves_a_range_that_has_short_days_and_twelve_hour_times(open_shop):
    open_shop.invariant(f"schedule: {{window: {{range: {{resource: Cluster/pg, field: spec.window}}}}, {NIGHT}}}")
    [error] = open_shop.set("Cluster/pg", "spec.window", "su:3am-su:4am").check().errors
    assert error.remedy.endswith('"sun:04:00-sun:05:00" or "sun:01:00-sun:02:00"')
