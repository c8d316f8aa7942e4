import pytest

from tests.support.github import GitHub, Job


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setattr("gitops_guard.github.api._PAUSES", (0, 0))
    with GitHub() as server:
        yield server
        server.shutdown()


@pytest.fixture
def job(shop, github, tmp_path):
    return Job(shop, github, tmp_path)


@pytest.fixture
def unlisted(shop, job):
    """A bot's pull request with one change that is not on the list, which dana or sam may approve."""
    shop.policy(approvers=["dana", "sam"]).land().replace("apps/api.yaml", "value: info", "value: debug")
    return job.open_pull_request().checkout()
