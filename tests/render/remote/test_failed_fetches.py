"""Tests of fetches that `remote` allows and that fail."""

import shutil

import pytest

from gitops_guard.render.sandbox import Sandbox
from tests.render.remote.deployments import FIRST, HARMLESS, PRIVILEGED, Flux, deployed_version, write_umbrella
from tests.support.cluster import named
from tests.support.remotes import raw_answer
from tests.support.servers import HOST, free_ports
from tests.support.sites import workload

pytestmark = pytest.mark.needs("kustomize", "helm")
GONE = "0.9.0"


def failing(web, status=503):
    web.on_request = lambda path: [raw_answer(status)]


@pytest.mark.parametrize(
    "answer", [raw_answer(429), raw_answer(500), raw_answer(503), b""], ids=["429", "500", "503", "dropped"]
)
def test_a_temporary_failure_is_retried_three_times(deployer, origin, web, answer):
    repo = deployer.allow(origin.url).chart(origin, FIRST).land()
    web.fail("/", *[answer] * 3)
    assert deployed_version(repo) == FIRST
    web.requests.clear()
    web.fail("/", *[answer] * 4)
    assert (repo.run("render", "--no-cache").status, len(web.requests)) == (2, 4)


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_permanent_failure_is_not_retried(deployer, index, web, status):
    repo = deployer.allow(index.url).chart(index, FIRST).land()
    failing(web, status)
    assert (repo.run("render").status, len(web.requests)) == (2, 1)


@pytest.mark.parametrize(("asked", "pauses"), [("7", [7]), ("soon", [0.005]), ("61", [])])
def test_retry_after_is_honoured_within_a_minute(deployer, index, web, monkeypatch, asked, pauses):
    waited = []
    monkeypatch.setattr(Sandbox, "pause", lambda self, seconds: waited.append(seconds))
    repo = deployer.allow(index.url).chart(index, FIRST).land()
    web.fail("index", raw_answer(429, Retry_After=asked))
    assert (repo.run("render").status, waited) == (0 if pauses else 2, pauses)


def test_a_cached_copy_is_used_in_an_outage_with_a_warning_that_gives_its_age(deployer, origin, web, later):
    repo = deployer.allow(origin.url).chart(origin, FIRST).land().policy(unseen="error").land()
    assert deployer.chart(origin, PRIVILEGED).check().kinds == ["forbidden"]
    later(72)
    failing(web)
    result = repo.check()
    assert result.kinds == ["forbidden"]
    assert [("3 days old" in each.message, "503" in each.message) for each in result.warnings] == [(True, True)] * 2
    assert "3 days old" in repo.run("render").err


def test_a_cached_copy_of_an_older_version_in_the_range_is_not_used(deployer, index, web):
    whole = (web.folder / "charts/index.yaml").read_text()
    (web.folder / "charts/index.yaml").write_text(whole.replace(f"version: {PRIVILEGED}", "version: 0.0.1"))
    repo = deployer.allow(index.url).chart(index, ">=1.0.0").land()
    assert deployed_version(repo) == HARMLESS
    (web.folder / "charts/index.yaml").write_text(whole)
    web.fail(".tgz", *[raw_answer(503)] * 4)
    assert repo.run("render").status == 2


def test_a_failed_fetch_with_no_cached_copy_is_exit_2_but_a_warning_under_warn_only_and_staged(deployer, origin, web):
    deployer.allow(origin.url).chart(origin, FIRST).land()
    repo = deployer.chart(origin, HARMLESS)
    failing(web, 429)
    result = repo.check()
    assert (result.status, "429" in result.err, web.url in result.err) == (2, True, True), result
    repo.git("add", "--all")
    for flag in ("--warn-only", "--staged"):
        result = repo.check(flag)
        assert result.kinds == []
        assert [("429" in each.message, each.detail) for each in result.warnings] == [(True, {"fetch": "failed"})]


def test_a_failed_fetch_of_a_chart_that_only_an_invariant_needs_is_exit_2(deployer, index, web):
    ceiling = {"limit": 9, "sum": {"resource": "Deployment/*", "field": "spec.replicas"}}
    repo = (
        deployer.allow(index.url).chart(index, FIRST).write("cluster/web.yaml", workload("web", spec={"replicas": 1}))
    )
    environments = {"prod": [{deployer.key: "cluster/api.yaml" if deployer.key == "argocd" else "cluster"}]}
    environments["prod"] += [{"files": "cluster/web.yaml"}]
    repo.policy(environments=environments, invariants=[{"id": "pods", "why": "Room.", "ceiling": ceiling}]).land()
    repo.write("cluster/web.yaml", workload("web", spec={"replicas": 3}))
    failing(web)
    assert repo.check().status == 2
    assert [each.detail for each in repo.check("--warn-only").findings] == [{"fetch": "failed"}]


@pytest.mark.parametrize("gone", [GONE, ">=9.0.0"])
def test_a_version_that_does_not_exist_is_an_error_at_its_line(deployer, origin, gone):
    deployer.allow(origin.url).chart(origin, FIRST).land()
    repo = deployer.chart(origin, gone)
    repo.git("add", "--all")
    for result in (repo.check(), repo.check("--staged")):
        [error] = result.errors
        assert (error.kind, gone in error.message) == ("unreadable", True)
        assert gone in repo.read(error.file).splitlines()[error.line - 1]


def test_replacing_a_missing_version_with_another_missing_version_is_an_error(deployer, index):
    deployer.allow(index.url).chart(index, GONE).land()
    assert deployer.chart(index, "0.9.1").check().kinds == ["unreadable"]


def test_a_missing_version_that_the_base_names_too_is_exit_2_and_not_a_blind_spot(repo, index):
    Flux(repo).allow(index.url).chart(index, GONE).land()
    assert repo.replace("cluster/api.yaml", "\n  chart:\n", "\n  values: {a: 1}\n  chart:\n").check().status == 2


def test_a_change_may_replace_a_version_that_no_longer_exists(deployer, origin):
    deployer.allow(origin.url).chart(origin, GONE).land()
    assert deployer.chart(origin, HARMLESS).check().kinds == []


@pytest.mark.parametrize("deletes", [False, True])
def test_an_outage_that_hits_only_the_base_does_not_count_as_a_broken_base(deployer, index, web, deletes):
    repo = deployer.allow(index.url).chart(index, FIRST).land()
    deployer.chart(index, HARMLESS)
    if deletes:
        repo.write("own/a.yaml", named("ConfigMap", "a"))
        deployer.folder("own")
    web.on_request = lambda path: [raw_answer(503)] if FIRST in path else None
    result = repo.check()
    assert (result.status, "503" in result.err) == (2, True)
    assert {"fetch": "failed"} in [each.detail for each in repo.check("--warn-only").warnings]


def test_a_change_may_leave_a_host_that_is_gone(deployer, index):
    gone = index._replace(url=f"http://{HOST}:{free_ports(1)[0]}/charts")
    deployer.allow(index.url, gone.url).chart(gone, FIRST).land()
    assert deployer.chart(index, FIRST).check().kinds == []


def test_a_change_that_replaces_a_missing_version_in_a_directly_listed_source_is_judged(repo, index):
    Flux(repo).allow(index.url).repo.policy(environments={"prod": {"helm": {"chart": "all"}}})
    write_umbrella(repo, "Chart.yaml", index.url, GONE).land()
    assert write_umbrella(repo, "Chart.yaml", index.url, PRIVILEGED).check().kinds == ["forbidden"]


def test_replay_goes_on_past_versions_that_have_been_removed(deployer, index):
    for version in ("0.8.0", GONE, FIRST, PRIVILEGED):
        repo = deployer.allow(index.url).chart(index, version).land()
    commits = repo.run("replay", "--last", "3", "--format", "json").json["commits"]
    assert sorted(commit["verdict"] for commit in commits) == ["fail", "pass", "pass"]


def test_a_change_that_replaces_a_missing_version_is_still_judged(deployer, index):
    deployer.allow(index.url).chart(index, GONE).land()
    assert deployer.chart(index, PRIVILEGED).check().kinds == ["forbidden"]


@pytest.mark.parametrize(
    ("file", "content", "problem"),
    [
        ("index.yaml", None, "404"),
        ("index.yaml", "<html>\n\t: [", "not an index"),
        ("index.yaml", "entries: {api: [{version: 1.1.0, urls: ['http://[']}]}", "http://["),
        (f"api-{HARMLESS}.tgz", None, "404"),
        (f"api-{HARMLESS}.tgz", "<html>Sign in</html>", "digest"),
    ],
)
def test_a_bad_answer_from_a_chart_repository_is_exit_2(deployer, index, web, file, content, problem):
    deployer.allow(index.url).chart(index, FIRST).land()
    (web.folder / "charts" / file).unlink()
    if content:
        (web.folder / "charts" / file).write_text(content)
    result = deployer.chart(index, HARMLESS).check()
    assert (result.status, problem in result.err) == (2, True), result


def test_a_git_repository_that_is_gone_is_exit_2(deployer, git, web):
    deployer.allow(git.url).chart(git, FIRST).land()
    shutil.rmtree(web.folder / "acme")
    result = deployer.chart(git, HARMLESS).check()
    assert (result.status, f"{git.url} cannot be fetched" in result.err) == (2, True)
