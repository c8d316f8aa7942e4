"""GitHub may merge a group once its last entry passes, so that entry must not pass what the group breaks."""

import pytest

from tests.support.repos import POLICY

API = "apps/api.yaml"


@pytest.fixture
def ahead(shop):
    """An entry that takes the connections to 220, where 180 are allowed."""
    shop.policy(people=["dana"]).land()
    return shop.replace(API, '"15"', '"50"').propose(branch="ahead")


def totals(findings):
    return [finding.detail["total"] for finding in findings]


def test_a_ceiling_that_an_entry_ahead_broke_does_not_count_as_already_broken(shop, job, ahead):
    shop.replace("apps/worker.yaml", '"10"', '"9"')
    step = job.open_pull_request("dana").enqueue(behind=ahead).run()
    assert (step.report.kinds, totals(step.report.findings)) == (["invariant"], [218])
    assert ([change.file for change in step.report.changes], "entry ahead" in step.log.out) == (
        ["apps/worker.yaml"],
        True,
    )


def test_an_entry_that_does_not_touch_the_broken_ceiling_fails_too(shop, job, ahead):
    shop.write("notes.txt", "Notes\n")
    assert totals(job.open_pull_request("dana").enqueue(behind=ahead).run().report.errors) == [220]


def test_an_entry_that_adds_to_the_broken_ceiling_gets_one_finding(shop, job, ahead):
    shop.replace("apps/worker.yaml", '"10"', '"11"')
    assert totals(job.open_pull_request("dana").enqueue(behind=ahead).run().report.findings) == [222]


def test_a_ceiling_counts_as_already_broken_once_the_target_branch_has_the_fault(shop, job, ahead):
    shop.replace("apps/worker.yaml", '"10"', '"9"')
    job.open_pull_request("dana").enqueue(behind=ahead)
    shop.git("merge", "--ff-only", ahead)
    shop.land()
    report = job.run().report
    assert (report.kinds, totals(report.warnings)) == ([], [218])


def test_an_agent_is_not_blamed_for_unlisted_changes_in_a_persons_entry_ahead(shop, job):
    shop.replace(API, '"15"', '"42"').replace(POLICY, "headroom: 20", "headroom: 0").delete("data/invoices.yaml")
    ahead = shop.propose(branch="ahead")
    shop.replace("apps/worker.yaml", '"10"', '"9"')
    assert job.open_pull_request().enqueue(behind=ahead).run().report.kinds == []
