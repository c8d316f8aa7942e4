"""Tests the Action on a fleet of clusters that one templated environment describes."""

import pytest

from tests.support.fleets import add_cluster, found, lay_fleet, set_pods
from tests.support.github import Job

pytestmark = pytest.mark.needs("kustomize")


@pytest.fixture
def job(repo, github, tmp_path):
    return Job(lay_fleet(repo, "edge", "prod").land(), github, tmp_path)


def test_a_new_cluster_is_judged_in_the_job_for_another_environment(repo, job):
    add_cluster(repo, "new", pods=11)
    report = job.open_pull_request().checkout(blobless=True).run(environment="prod").report
    assert found(report.errors) == [("pools", "new")]


def test_a_cluster_that_an_entry_ahead_adds_counts_in_the_group(repo, job):
    ahead = add_cluster(repo, "new", pods=11).propose(branch="ahead")
    set_pods(repo, "edge", 3)
    assert found(job.open_pull_request("dana").enqueue(behind=ahead).run().report.errors) == [("pools", "new")]
