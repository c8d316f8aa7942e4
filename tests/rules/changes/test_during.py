import pytest

from tests.support.memory import flow

SCALE = "resource: Deployment/api, operation: scale"
WINDOWS = flow(
    "office: {days: mon-fri, from: '09:00', to: '17:00', timezone: Europe/Amsterdam},"
    "sunday: {days: sun},"
    "holidays: {start: 2026-12-20, end: 2026-12-25},"
    "always: {days: mon-sun},"
    "over: {start: 2020-01-01, end: 2020-01-02},"
    "vacuum: {resource: CronJob/vacuum, duration: 1h},"
    "lost: {resource: CronJob/none, duration: 1h}"
)


@pytest.fixture
def shop(shop):
    return shop.rules(windows=WINDOWS).scale("api", 5)


@pytest.mark.parametrize(
    ("now", "opens"),
    [
        ("2026-12-25T07:59:59Z", "2026-12-25T08:00:00Z"),
        ("2026-12-25T08:00:00Z", None),
        ("2026-12-25T15:59:59Z", None),
        ("2026-12-25T16:00:00Z", "2026-12-27T00:00:00Z"),
        ("2026-12-27T03:00:00Z", None),
    ],
)
def test_a_permit_applies_inside_any_of_its_windows_and_says_when_it_next_does(shop, now, opens):
    errors = shop.permit(f"{SCALE}, during: [office, sunday]").check(now=now).errors
    assert [(each.kind, each.remedy) for each in errors] == (
        [("outside-window", f"check again from {opens}")] if opens else []
    )


@pytest.mark.parametrize(("window", "help"), [("over", "does not open within a year"), ("lost", "has to be fixed")])
def test_the_help_distinguishes_a_window_that_will_not_open_from_one_that_cannot_be_worked_out(shop, window, help):
    [finding] = shop.permit(f"{SCALE}, during: {window}").check().errors
    assert (finding.kind, finding.remedy.endswith(help)) == ("outside-window", True)


def test_one_open_window_is_enough_beside_one_that_cannot_be_worked_out(shop):
    assert shop.permit(f"{SCALE}, during: [lost, office]").check().kinds == []


def test_a_change_cannot_open_its_own_window(shop):
    shop.permit(f"{SCALE}, during: vacuum", "resource: CronJob/*, operation: change")
    assert shop.set("CronJob/vacuum", "spec.schedule", "0 12 * * *").check().kinds == ["outside-window"]
    assert shop.check(now="2026-12-26T05:29:00Z").kinds == []


@pytest.mark.parametrize(
    ("now", "is_frozen"),
    [("2026-12-19T23:59:59Z", False), ("2026-12-25T23:59:59Z", True), ("2026-12-26T00:00:00Z", False)],
)
def test_a_freeze_includes_its_last_day_and_says_when_it_ends(shop, now, is_frozen):
    errors = shop.permit_all().forbid("resource: '*/*', during: holidays").check(now=now).errors
    assert [each.remedy.split(";")[0] for each in errors] == ["check again from 2026-12-26T00:00:00Z"] * is_frozen


@pytest.mark.parametrize("window", ["lost", "always"])
def test_a_freeze_with_no_known_end_still_forbids(shop, window):
    [finding] = shop.permit_all().forbid(f"resource: '*/*', during: {window}").check().errors
    assert (finding.kind, finding.remedy.startswith("undo it")) == ("forbidden", True)
