"""`not`, `any_of`, `unit` and `unlimited`; the sizes and durations of Postgres and Redis; ranges and dated tags."""

import pytest

from gitops_guard.policy import parts
from gitops_guard.policy.located import load_located
from gitops_guard.values.amounts import notation_of, parse_amount
from gitops_guard.values.bounds import Bound
from gitops_guard.values.data import ABSENT
from gitops_guard.values.unknown import Unknown
from gitops_guard.values.versions import parse_image

A, B = ("sha256:" + letter * 64 for letter in "ab")


def bound(text):
    return parts.bound(load_located("policy.yaml", f"{{{text}}}".encode()))


@pytest.mark.parametrize(
    ("text", "passing", "failing"),
    [
        ("not: {matches: 'debug|trace'}", ["info", 3], ["debug", None, [], {}]),
        ("not: {min: 3, max: 5}", [2, "6"], [3, 5, "many", "4s"]),
        ("not: {max: 5}", [6], [5, -1]),
        ("not: {one_of: [0, '1.1']}", [1, "1.10"], [0, "0", "0s", "1.1", None]),
        ("not: {any_of: [{max: 5}, {matches: x}]}", [6], [5, "x", "y"]),
        ("not: {not: {max: 5}}", [5], [6, "x"]),
        ("not: {extract: 'v=(\\d+)', max: 5}", [], ["nothing"]),
        ("any_of: [{one_of: [0]}, {min: 30s}]", [0, "0", "30s", "1min"], [1, "29s", 60, "soon"]),
        ("any_of: [{max: 0}, {min: 5}]", [0, 5], [-1, 4]),
        ("any_of: [{step: 1}, {min: 9}], max: 10", [0, 2, 9], [3, 11]),
        (
            "unit: ms, any_of: [{one_of: [0]}, {min: 5000, max: 1min}]",
            [0, "0s", 5000, "5s", "60sec"],
            [4999, "61s", "5Ki"],
        ),
        ("unit: s, any_of: [{unit: ms, max: 500}]", [500, "0.5s"], [501]),
        ("unit: 8kB, max: 1GB", [131072, "1024MB"], [131073]),
        ("unit: Mi, one_of: [1Gi]", [1024, "1024Mi"], [1]),
        ("unlimited: 0, max: 50", [2, 50], [0, "0", "0s", 51]),
        ("unlimited: [-1, unlimited], min: 5", [-1, "Unlimited", 5], [0, -2]),
        ("unlimited: 0, any_of: [{max: 50}]", [50], [0]),
        ("unlimited: 0, direction: down", [0.5], [0, 2]),
        ("unlimited: 0, direction: up", [0, 2], [0.5]),
        ("unlimited: 0, step: 5", [6], [0]),
        ("min: 32Mi, max: 1gb", ["64mb", "64MB", "32768kB", "1Gb"], ["2mb", "1025mb", "1tb"]),
    ],
)
def test_nested_bounds_and_units_judge_a_step_from_the_value_1(text, passing, failing):
    assert [value for value in (*passing, *failing) if not bound(text).fault(1, value)] == passing


def test_a_manifest_may_not_use_mb_under_resources_but_a_policy_may():
    limit = bound("max: 1gb")
    assert [bool(limit.fault("1Mi", new, milli=True)) for new in ("1Gi", "2Gi", "512mb")] == [False, True, True]


@pytest.mark.parametrize(
    ("sample", "other", "written"),
    [("2mb", "1Gi", "1gb"), ("2GB", "512Mi", "512MB"), ("1min", "120s", "2min"), ("1min", "90s", "90s")],
)
def test_an_amount_is_offered_as_its_program_reads_it(sample, other, written):
    assert notation_of(sample).text(parse_amount(other).number) == written


@pytest.mark.parametrize(
    ("text", "passing", "failing"),
    [
        ("any_of: [{step: 1}, {max: 5}]", [5, 6], [Unknown("${N}", "is unknown")]),
        ("any_of: [{step: 1}, {max: 5}], max: 8", [8], [9, -1]),
        ("any_of: [{any_of: [{direction: up}, {max: 2}]}, {max: 5}]", [6], []),
        ("any_of: [{extract: 'sha-(.+)'}, {one_of: [stable]}]", ["1.0"], []),
        ("any_of: [{step: 1, max: 8}, {one_of: [20]}]", [8, 20], [9, -1]),
        ("any_of: [{max: 2}, {one_of: [20]}]", [2, 20], [3]),
    ],
)
def test_for_a_created_value_a_key_that_needs_an_old_value_counts_as_met(text, passing, failing):
    assert [value for value in (*passing, *failing) if not bound(text).created_fault(value)] == passing


def test_a_created_image_meets_a_choice_of_semver():
    releases = bound("any_of: [{semver: compatible}, {matches: '20[0-9]{6}', direction: up}], not: {one_of: [latest]}")
    faults = [releases.image_fault(None, parse_image(image, False)) for image in ("api:1.0.0", "api:latest")]
    assert [bool(fault) for fault in faults] == [False, True]


def test_a_value_with_no_old_value_must_meet_a_choice_that_needs_none():
    either = bound("any_of: [{step: 1}, {max: 5}], not: {direction: down}")
    assert [bool(either.lone_fault(value)) for value in (5, 6)] == [False, True]
    assert not bound("any_of: [{step: 1}], not: {direction: down}").limits_a_lone_value
    assert not either.fault(ABSENT, 5).startswith("is not")


@pytest.mark.parametrize("rule", ["matches: '(.*:)?latest'", "matches: '.*:latest'", "one_of: ['web:latest']"])
@pytest.mark.parametrize(
    ("image", "passes"), [("web:1", True), (f"web@{A}", True), ("web:latest", False), ("web", False)]
)
def test_an_image_with_no_tag_is_latest(rule, image, passes):
    pinned = bound(f"not: {{{rule}}}")
    assert (pinned.image_fault(parse_image("web:0", False), parse_image(image, False)) is None) == passes
    assert (pinned.lone_fault(image, is_image=True) is None) == passes


def test_a_plain_matches_still_refuses_an_image_with_no_tag():
    assert bound("matches: '[a-z]+'").image_fault(None, parse_image("web", False))


@pytest.mark.parametrize(
    ("levels", "old", "passing", "failing"),
    [
        ("compatible", "1.5.2", ["1.5.3", "1.6.0"], ["2.0.0", "1.5.1"]),
        ("compatible", "0.5.2", ["0.5.3"], ["0.6.0", "1.0.0"]),
        ("[compatible, minor]", "0.5.2", ["0.6.0"], ["1.0.0"]),
        ("digest", f"stable@{A}", [f"stable@{B}"], ["stable", f"edge@{B}", f"stable@{A}"]),
        ("digest", f"1.0.0@{A}", [f"1.0.0@{B}"], [f"1.0.1@{B}"]),
        ("digest", A, [B], [A, "1.0.0"]),
        ("digest", "a" * 64, ["b" * 64], ["b" * 40]),
        ("digest", f"a.io/web@{A}", [f"a.io/web@{B}"], [f"b.io/web@{B}"]),
        ("patch", f"stable@{A}", [], [f"stable@{B}"]),
        ("patch", "7.2.4-debian-12-r9", ["7.2.4-debian-12-r10", "7.2.5-debian-12-r0"], ["7.2.4-debian-12-r8"]),
        ("major", "7.2.4-debian-12-r9", ["8.0.0-debian-12-r0"], ["7.2.5-debian-13-r0", "7.2.5-debian-12"]),
        ("patch", "17.2-5", ["17.2-8"], ["17.2-4", "17.3-1", "17.2-ls6"]),
        ("patch", "4.0.1-ls20", ["4.0.1-ls21", "4.0.2-ls1"], []),
        ("major", "2.14.2-pg15", ["2.14.3-pg15"], ["2.14.3-pg16"]),
        ("major", "1.0.0-alpine-3", [], ["1.0.0-alpine-4"]),
        ("minor", "2.6.x", ["2.7.x"], ["3.0.x", "2.5.x", "2.x", "2.7.0", "2.7.*", "*"]),
        ("patch", "^4.2.0", ["^4.2.1"], ["^4.3.0", "~4.2.1", ">=4.2.1", "4.2.1"]),
        ("major", "4.2.0", [], ["^4.2.1"]),
        ("minor", ">=1.2.0 <2.0.0", [">=1.3.0 <2.0.0"], [">=1.3.0", ">=1.2.0 <2.0.1", ">=1.3.0 <3.0.0"]),
    ],
)
def test_semver_allows_only_releases_of_its_levels(levels, old, passing, failing):
    assert [new for new in (*passing, *failing) if not bound(f"semver: {levels}").fault(old, new)] == passing


@pytest.mark.parametrize(
    ("old", "later", "others"),
    [
        ("2026-11-30", "2026-12-01", ["2026-02-28", "2026.12.01", "2026-12-01-alpine", "latest"]),
        ("RELEASE.2026-03-04T10-11-12Z", "RELEASE.2026-03-04T11-00-00Z", ["RELEASE.2026-03-04T09-59-59Z"]),
        ("2026.9.1", "2026.10.0", ["2025.12.9"]),
        ("pg15-20261130", "pg15-20261201", ["pg16-20261201"]),
        ("2026-11-30-pg15", "2027-01-01-pg15", ["2027-01-01-pg16"]),
        ("2026.11.30-1a2b3c4", "2026.12.1-9d8e7f6", ["2026.11.30-9d8e7f6"]),
    ],
)
def test_direction_orders_dated_tags_of_one_form(old, later, others):
    assert [new for new in (later, *others) if not bound("direction: up").fault(old, new)] == [later]
    assert not bound("direction: down").fault(later, old)


def test_a_long_any_of_is_not_spelled_out_in_a_refusal():
    choices = (Bound(semver="compatible"), Bound(one_of=tuple(f"release-{number}" for number in range(12))))
    assert (
        Bound(any_of=choices).fault("1.2.0", "2.0.0") == "is a major release, and meets no other bound under `any_of`"
    )
