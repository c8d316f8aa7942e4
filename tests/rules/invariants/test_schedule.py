"""Tests of the `schedule` invariant. The check runs on Friday 2026-12-25 at 12:00 UTC."""

import pytest

from tests.support.memory import GONE, cronjob, resource

VACUUM = "CronJob/vacuum"
WINDOW = f"{{resource: {VACUUM}, duration: 45m}}"
BATCH = "{cron: '0 2 * * *', duration: 2h}"
ALL_JOBS = "{resource: CronJob/*, duration: 45m}"


def schedule(shop, text, window=WINDOW):
    return shop.permit_all().invariant(f"schedule: {{window: {window}, {text}}}")


def run_at(shop, cron):
    return shop.set(VACUUM, "spec.schedule", cron)


def clashes(shop):
    return [(each.severity, each.detail.get("at", each.kind)) for each in shop.check().findings]


def first_error(at):
    return [("error", at)] if at else []


@pytest.mark.parametrize(
    ("cron", "at"),
    [
        ("15 1 * * *", None),
        ("16 1 * * *", "2026-12-26T02:00:00Z"),
        ("59 3 * * *", "2026-12-26T03:59:00Z"),
        ("0 4 * * *", None),
        ("0 3 29 2 *", "2028-02-29T03:00:00Z"),
    ],
)
def test_intervals_are_half_open_and_compared_over_four_years(shop, cron, at):
    assert clashes(run_at(schedule(shop, f"avoid: {BATCH}"), cron)) == first_error(at)


@pytest.mark.parametrize(
    ("other", "at"),
    [
        ("{days: mon-fri, from: '05:30', to: '18:00'}", "2026-12-28T05:30:00Z"),
        ("{days: [sat], from: '22:00', to: '06:00'}", "2026-12-27T05:00:00Z"),
        ("{start: 2027-01-01, end: 2027-01-01}", "2027-01-01T05:00:00Z"),
        ("{range: 'sun:05:30-sun:07:00'}", "2026-12-27T05:30:00Z"),
        ("{period: 86400, offset: 18030, duration: 10}", "2026-12-26T05:00:30Z"),
        ("{cron: '0 7 * * *', duration: 1h, timezone: Europe/Amsterdam}", "2027-03-28T05:00:00Z"),
        ("{cron: '0 5 * * *', duration: 1h, suspend: true}", None),
    ],
)
def test_a_clash_is_found_with_every_form_of_window(shop, other, at):
    assert clashes(run_at(schedule(shop, f"avoid: {other}"), "0 5 * * *")) == first_error(at)


def test_the_earliest_of_several_clashes_is_reported(shop):
    schedule(shop, "avoid: [{days: mon, from: '06:00', to: '07:00'}, {days: sun, from: '06:00', to: '07:00'}]")
    [finding] = run_at(shop, "0 6 * * *").check().errors
    assert (finding.detail["at"], finding.detail["windows"]) == ("2026-12-27T06:00:00Z", [VACUUM, "sun 06:00-07:00"])


def test_a_cronjobs_own_zone_wins_over_the_windows(shop):
    schedule(shop, f"avoid: {BATCH}", f"{{resource: {VACUUM}, duration: 45m, timezone: Asia/Tokyo}}")
    assert clashes(run_at(shop, "0 11 * * *").set(VACUUM, "spec.timeZone", None)) == first_error("2026-12-26T02:00:00Z")
    assert clashes(shop.set(VACUUM, "spec.timeZone", "UTC")) == []


def test_a_new_time_zone_alone_moves_the_window_and_is_blamed(shop):
    [finding] = schedule(shop, f"avoid: {BATCH}").set(VACUUM, "spec.timeZone", "Europe/Amsterdam").check().errors
    assert (finding.field, finding.detail["at"]) == ("spec.timeZone", "2026-12-26T03:30:00Z")


@pytest.mark.parametrize(
    ("cron", "at"), [("45 23 * * *", None), ("15 5 * * *", None), ("16 5 * * *", "2026-12-26T06:00:00Z")]
)
def test_within_means_the_union(shop, cron, at):
    schedule(shop, "within: [{from: '22:00', to: '24:00'}, {from: '00:00', to: '06:00'}]")
    assert clashes(run_at(shop, cron)) == first_error(at)


@pytest.mark.parametrize(
    ("field", "value", "passes"),
    [
        ("schedule", "0 5 * * sun", True),
        ("schedule", "0 5 1 * *", False),
        ("schedule", "0 5 30 2 *", False),
        ("suspend", True, False),
    ],
)
def test_a_window_must_open_as_often_as_every_says(shop, field, value, passes):
    assert schedule(shop, "every: 8d").set(VACUUM, f"spec.{field}", value).check().kinds == (
        [] if passes else ["invariant"]
    )


@pytest.mark.parametrize(("every", "passes"), [("24h", True), ("86399s", False)])
def test_every_is_exact(shop, every, passes):
    assert run_at(schedule(shop, f"every: {every}"), "0 5 * * *").check().kinds == ([] if passes else ["invariant"])


@pytest.mark.parametrize("text", [f"avoid: {BATCH}", "within: {from: '04:00', to: '06:00'}", "every: 2h"])
def test_an_existing_fault_warns_and_another_unsafe_time_fails(shop, text):
    run_at(schedule(shop, text), "0 2 * * *").land().set(VACUUM, "spec.concurrencyPolicy", "Forbid")
    assert [severity for severity, _ in clashes(shop)] == ["warning"]
    assert [severity for severity, _ in clashes(run_at(shop, "0 2 * * 0-6"))] != []
    assert run_at(shop, "0 3 * * *").check().kinds == ["invariant"]


@pytest.mark.parametrize(
    ("rule", "old", "new"), [("avoid", "0 4 * * *", "0 5 * * *"), ("within", "0 0 * * *", "0 1 * * *")]
)
def test_moving_the_other_window_into_a_clash_fails(shop, rule, old, new):
    schedule(shop.add(cronjob("batch", old)).land(), f"{rule}: {{resource: CronJob/batch, duration: 2h}}")
    [finding] = shop.set("CronJob/batch", "spec.schedule", new).check().errors
    assert (finding.resource, finding.field) == ("CronJob/batch", "spec.schedule")


def test_an_earlier_existing_clash_does_not_hide_a_new_one(shop):
    schedule(shop.add(cronjob("a", "0 4 * * *"), cronjob("b", "0 9 * * *")).land(), f"avoid: {ALL_JOBS}")
    assert clashes(shop.set("CronJob/b", "spec.schedule", "0 5 * * mon")) == first_error("2026-12-28T05:00:00Z")


def test_each_match_is_judged_alone_and_none_against_itself(shop):
    schedule(shop.add(cronjob("a", "0 7 * * *"), cronjob("b", "0 9 * * *")).land(), f"avoid: {ALL_JOBS}", ALL_JOBS)
    assert clashes(run_at(shop, "0 8 * * *")) == []
    [finding] = run_at(shop, "0 9 * * *").check().findings
    assert (finding.detail["windows"], finding.detail["at"]) == ([VACUUM, "CronJob/b"], "2026-12-26T09:00:00Z")


def test_a_window_is_not_judged_against_itself_under_another_duration(shop):
    assert (
        clashes(run_at(schedule(shop, f"avoid: [{ALL_JOBS}, {{resource: {VACUUM}, duration: 3h}}]"), "0 8 * * *")) == []
    )


def test_the_longer_of_two_durations_of_one_job_is_avoided(shop):
    schedule(shop.add(cronjob("a", "0 7 * * *")).land(), f"avoid: [{{resource: CronJob/a, duration: 3h}}, {ALL_JOBS}]")
    assert clashes(run_at(shop, "0 9 * * *")) == first_error("2026-12-26T09:00:00Z")


def test_a_cronjob_of_the_same_name_in_another_file_is_another_window(shop):
    shop.write("b/vacuum.yaml", cronjob("vacuum", "0 9 * * *")).land().set(
        "b/vacuum.yaml", "spec.schedule", "0 5 * * *"
    )
    schedule(shop, f"avoid: {{resource: {VACUUM}, file: 'shop/**', duration: 1h}}", "{file: 'b/**', duration: 1h}")
    assert clashes(shop) == first_error("2026-12-26T05:00:00Z")


def test_a_selector_takes_what_has_a_schedule_and_passes_over_the_rest(shop):
    schedule(shop, f"avoid: {BATCH}", "{namespace: shop, duration: 45m}").add(
        resource("Backup/x", "schedule: '0 3 * * *'")
    )
    assert clashes(shop) == first_error("2026-12-26T03:00:00Z")


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop: run_at(shop, "@every 1h"),
        lambda shop: run_at(shop, "0 5 * * 7"),
        lambda shop: run_at(shop, GONE),
        lambda shop: shop.set(VACUUM, "spec.timeZone", "Mars/Olympus"),
        lambda shop: shop.delete(VACUUM),
        lambda shop: shop.write("patch.yaml", cronjob("vacuum", "0 3 * * *")),
    ],
)
def test_a_window_that_cannot_be_worked_out_is_unknown(shop, edit):
    assert clashes(edit(schedule(shop, f"avoid: {BATCH}"))) == [("error", "unknown")]


def test_a_union_with_an_unknown_part_is_not_taken_for_a_small_one(shop):
    schedule(shop, f"within: [{BATCH}, {{resource: CronJob/none, duration: 1h}}]")
    assert clashes(run_at(shop, "0 5 * * *")) == [("error", "unknown")]


def test_a_window_of_another_environment_is_left_out(shop):
    shop.rules(environments={"prod": {"files": "shop/**"}, "test": {"files": "test/**"}})
    schedule(shop, f"avoid: [{BATCH}, {{environment: test, resource: CronJob/load, duration: 1h}}]")
    assert clashes(run_at(shop, "0 5 * * *")) == []


def test_a_clash_shows_both_windows_in_their_zones_and_on_one_axis(shop):
    shop.rules(windows={"batch": {"cron": "0 2 * * *", "duration": "2h", "timezone": "Europe/Amsterdam"}})
    [finding] = run_at(schedule(shop, "avoid: batch"), "30 2 * * *").report().errors
    assert "02:30–03:15 UTC" in finding.notes[0]
    assert "01:00–03:00 UTC, 02:00–04:00 Europe/Amsterdam" in finding.notes[1]
    own, batch = (note.split()[-1] for note in finding.notes[-2:])
    assert (own.count("#"), batch.count("#"), own.index("#") - batch.index("#")) == (3, 8, 6)


class TestReferences:
    BACKUPS = "{cron: %s, duration: %s, suspend: %s}" % tuple(  # noqa: UP031
        f"{{resource: Backup/*, field: spec.{field}}}" for field in ("cron", "takes", "paused, default: false")
    )

    @pytest.fixture
    def shop(self, shop):
        shop.add(resource("Backup/a", "cron: '0 1 * * *', takes: 3h, paused: true"))
        return schedule(
            shop.add(resource("Backup/b", "cron: '0 0 * * *', takes: 1h")).land(), f"avoid: {BATCH}", self.BACKUPS
        )

    def test_each_resource_gives_its_own_values(self, shop):
        assert clashes(shop.set("Backup/b", "spec.takes", "2h")) == []
        assert clashes(shop.set("Backup/b", "spec.takes", "121m")) == first_error("2026-12-26T02:00:00Z")

    def test_one_resources_value_does_not_fill_in_for_another_resources(self, shop):
        schedule(shop, f"avoid: {BATCH}", self.BACKUPS.replace(", default: false", ""))
        assert shop.set("Backup/b", "spec.cron", "0 2 * * *").check().kinds == ["unknown"]

    def test_one_value_from_another_resource_applies_to_every_window(self, shop):
        window = "{cron: {resource: Backup/*, field: spec.cron}, duration: {resource: Cluster/*, field: spec.takes}}"
        schedule(shop.set("Cluster/pg", "spec.takes", "1h").land(), f"avoid: {BATCH}", window)
        [finding] = shop.set("Cluster/pg", "spec.takes", "61m").check().errors
        assert (finding.resource, finding.detail["windows"][0]) == ("Cluster/pg", "Backup/a")
        assert shop.add(resource("Cluster/other", "takes: 1m")).check().kinds == ["unknown"]

    def test_each_entry_of_one_file_keeps_its_own_values(self, shop):
        shop.write("values.yaml", {"a": {"at": "0 0 * * *", "for": "2h"}, "b": {"at": "0 1 * * *", "for": "1h"}}).land()
        schedule(
            shop,
            f"avoid: {BATCH}",
            "{cron: {file: values.yaml, field: '*.at'}, duration: {file: values.yaml, field: '*.for'}}",
        )
        assert clashes(shop.set("values.yaml", "a.for", "119m")) == []
        assert clashes(shop.set("values.yaml", "b.for", "61m")) == first_error("2026-12-26T02:00:00Z")

    def test_a_cronjobs_duration_may_be_its_own_deadline(self, shop):
        shop.set(VACUUM, "spec.deadline", "1h").land().set(VACUUM, "spec.deadline", "22h")
        schedule(shop, f"avoid: {BATCH}", f"{{resource: {VACUUM}, duration: {{field: spec.deadline}}}}")
        assert clashes(shop) == first_error("2026-12-26T02:00:00Z")
        assert clashes(shop.set(VACUUM, "spec.deadline", GONE)) == [("error", "unknown")]

    def test_days_may_be_a_list(self, shop):
        shop.set("Cluster/pg", "spec.days", ["sat"]).land().set("Cluster/pg", "spec.days", ["sat", "tue"])
        schedule(shop, "avoid: {days: mon-fri}, every: 7d", "{days: {resource: Cluster/pg, field: spec.days}}")
        assert clashes(shop) == first_error("2026-12-29T00:00:00Z")
        assert clashes(schedule(shop, "every: 5d", "{days: {resource: Cluster/pg, field: spec.days}}")) == []

    def test_a_resource_may_go_but_not_drop_its_window(self, shop):
        schedule(shop, f"avoid: {BATCH}", "{cron: {resource: Backup/*, field: spec.cron}, duration: 1h}")
        assert clashes(shop.set("Backup/b", "spec.cron", GONE)) == [("error", "unknown")]
        assert clashes(shop.delete("Backup/b")) == []

    def test_a_period_past_the_limit_of_intervals_is_unknown(self, shop):
        shop.set("Cluster/pg", "spec.period", 3600).land().set("Cluster/pg", "spec.period", 2)
        schedule(shop, "every: 1d", "{period: {resource: Cluster/pg, field: spec.period}, duration: 1}")
        assert "5 million" in shop.check().errors[0].message

    def test_a_time_in_a_secret_is_not_read(self, shop):
        schedule(shop, "every: 8d", "{range: {resource: Secret/x, field: stringData.at}}")
        assert clashes(shop.add(resource("Secret/x", stringData={"at": "01:00-02:00"}))) == [("error", "unknown")]

    def test_a_resource_may_not_drop_its_window_if_avoid_has_a_selector_of_its_own(self, shop):
        schedule(shop, f"avoid: {WINDOW}", "{cron: {resource: Backup/*, field: spec.cron}, duration: 1h}")
        assert clashes(shop.set("Backup/b", "spec.cron", GONE)) == [("error", "unknown")]

    def test_a_resource_may_drop_one_of_two_windows_but_not_all_of_them_together_with_its_label(self, shop):
        shop.add(
            *(resource(f"Db/{name}", "at: ['05:00-06:00', '07:00-08:00']", labels={"db": "x"}) for name in "ab")
        ).land()
        schedule(shop, f"avoid: {BATCH}", "{range: {labels: {db: x}, field: 'spec.at[*]'}}")
        assert clashes(shop.set("Db/b", "spec.at[1]", GONE)) == []
        assert clashes(shop.add(resource("Db/a"))) == [("error", "unknown"), ("warning", "unseen")]

    def test_two_of_a_cronjobs_values_may_be_its_own(self, shop):
        shop.set(VACUUM, "spec.takes", "1h").set(VACUUM, "spec.zone", "Europe/Amsterdam")
        schedule(
            shop,
            f"avoid: {BATCH}",
            f"{{resource: {VACUUM}, duration: {{field: spec.takes}}, timezone: {{field: spec.zone}}}}",
        )
        assert clashes(shop) == first_error("2026-12-26T03:30:00Z")

    @pytest.mark.parametrize(
        ("cron", "duration"),
        [
            ("file: a.yaml, field: '*.cron'", "file: b.yaml, field: '*.takes'"),
            ("file: b.yaml, field: [x.cron, y.cron], default: '0 9 * * *'", "file: b.yaml, field: '*.takes'"),
            ("file: a.yaml, field: '*.cron'", "file: a.yaml, field: [x.takes, y.takes], default: 1h"),
        ],
    )
    def test_a_value_that_could_belong_to_either_of_two_windows_is_unknown(self, shop, cron, duration):
        shop.write("a.yaml", {name: {"cron": "0 9 * * *"} for name in "xy"}).write(
            "b.yaml", {name: {"takes": "1h"} for name in "xy"}
        )
        schedule(shop, f"avoid: {BATCH}", f"{{cron: {{{cron}}}, duration: {{{duration}}}}}")
        assert clashes(shop) == [("error", "unknown")]


def test_two_windows_that_move_onto_each_other_clash(shop):
    schedule(shop.add(cronjob("a", "0 7 * * *")).land(), f"avoid: {ALL_JOBS}", ALL_JOBS)
    assert clashes(run_at(shop, "0 9 * * *").set("CronJob/a", "spec.schedule", "0 9 * * *")) == first_error(
        "2026-12-26T09:00:00Z"
    )


def test_a_new_cronjob_with_no_schedule_is_unknown(shop):
    assert clashes(schedule(shop, f"avoid: {BATCH}", ALL_JOBS).add(resource("CronJob/new"))) == [("error", "unknown")]
