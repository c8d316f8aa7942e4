"""`--offline`, and `fetch`, which prepares for it."""

import pytest

from tests.render.remote.deployments import FIRST, HARMLESS, PRIVILEGED, Flux, findings, write_umbrella
from tests.support.cluster import named
from tests.support.remotes import raw_answer
from tests.support.repos import guard
from tests.support.sites import workload

pytestmark = pytest.mark.needs("kustomize", "helm")
OFFLINE = {"GITOPS_GUARD_OFFLINE": "1"}


@pytest.mark.parametrize("version", [PRIVILEGED, ">=2.0.0"])
def test_after_fetch_a_check_makes_no_request_whatever_the_caches_age(deployer, origin, later, version):
    deployer.allow(origin.url).chart(origin, FIRST).land()
    repo = deployer.chart(origin, version)
    fetched = repo.run("fetch")
    assert (fetched.status, fetched.out[:12], fetched.err.count("downloaded: ")) == (0, "2 downloaded", 2)
    expected = repo.check("--no-cache").json
    origin.requests.clear()
    later(1000)
    assert repo.check("--offline").json == repo.check(env=OFFLINE).json == expected
    assert origin.requests == []


@pytest.mark.parametrize("cached", [[], [FIRST], [HARMLESS]])
def test_a_chart_that_the_cache_lacks_is_only_an_unseen_warning_by_default(deployer, origin, cached):
    repo = deployer.allow(origin.url).repo
    for version in cached:
        assert deployer.chart(origin, version).land().run("fetch", "--rev", "HEAD").status == 0
    deployer.chart(origin, FIRST).land()
    deployer.chart(origin, HARMLESS)
    origin.requests.clear()
    result = repo.check("--offline")
    assert (result.kinds, findings(result), origin.requests) == ([], ["unseen"], [])
    assert "gitops-guard fetch" in result.warnings[0].remedy
    assert repo.git("stash") and repo.policy(unseen="error").land().git("stash", "pop")
    assert repo.check("--offline").kinds == ["unseen"]


def test_offline_an_uncached_chart_of_a_directly_listed_source_is_unseen_even_with_allow_remote(repo, index):
    Flux(repo).allow(index.url).repo.policy(environments={"prod": {"helm": {"chart": "all"}}})
    write_umbrella(repo, "Chart.yaml", index.url, FIRST).land()
    result = write_umbrella(repo, "Chart.yaml", index.url, PRIVILEGED).check("--offline", "--allow-remote")
    assert (result.kinds, findings(result), index.requests) == ([], ["unseen"], [])
    assert repo.run("fetch").status == 0
    assert repo.check("--offline").kinds == ["forbidden"]


def test_a_total_that_passes_says_that_the_cache_lacks_a_part(repo, index):
    ceiling = {"limit": 4, "sum": {"resource": "Deployment/*", "field": "spec.replicas", "default": 1}}
    Flux(repo).allow(index.url).chart(index, FIRST).write("cluster/web.yaml", workload("web", spec={"replicas": 1}))
    repo.policy(invariants=[{"id": "pods", "why": "Room.", "ceiling": ceiling}]).land()
    result = repo.write("cluster/web.yaml", workload("web", spec={"replicas": 4})).check("--offline")
    assert (result.kinds, ["1 blind spot" in each.message for each in result.warnings]) == ([], [True])
    assert repo.check().kinds == ["invariant"]


def test_fetch_takes_a_revision_and_says_what_remote_does_not_list(repo, index):
    deployer = Flux(repo)
    deployer.chart(index, FIRST).land()
    deployer.allow(index.url).chart(index, HARMLESS).land()
    deployer.allow("https://charts.example.com").chart(index, PRIVILEGED).land()
    assert "Nothing was fetched" in repo.run("fetch", "--rev", "HEAD~2").out
    assert f"`remote` does not list them: {index.url}" in repo.run("fetch").out
    assert index.requests == []
    assert repo.run("fetch", "--rev", "HEAD~1").status == 0
    assert index.requests == ["/charts/index.yaml", f"/charts/api-{HARMLESS}.tgz"]


def test_fetch_fails_for_the_work_tree_and_only_warns_for_the_base(repo, index, web):
    deployer = Flux(repo).allow(index.url)
    deployer.chart(index, "0.9.0").land()
    result = deployer.chart(index, FIRST).run("fetch")
    assert (result.status, "warning: on the base" in result.err) == (0, True)
    web.on_request = lambda path: [raw_answer(503)]
    result = deployer.chart(index, HARMLESS).run("fetch")
    assert (result.status, "503" in result.err) == (2, True)


def test_fetch_makes_no_request_when_the_offline_variable_is_set(repo, index):
    result = Flux(repo).allow(index.url).chart(index, FIRST).land().run("fetch", env=OFFLINE)
    assert (result.status, "GITOPS_GUARD_OFFLINE" in result.err, index.requests) == (2, True, [])


def test_an_agents_hook_obeys_the_offline_variable(repo, index):
    deployer = Flux(repo).allow(index.url)
    deployer.chart(index, FIRST).land()
    deployer.chart(index, PRIVILEGED)
    stop = b'{"hook_event_name": "Stop"}'
    assert (guard(repo.path, "agent-hook", "claude", env=OFFLINE, stdin=stop).out, index.requests) == ("", [])
    assert "no-privilege" in guard(repo.path, "agent-hook", "claude", stdin=stop).out
    assert "gitops-guard fetch" in repo.run("agents").out


def test_a_secret_in_a_charts_address_is_in_no_output(repo, index, web, later):
    token = "letmein0123456789"
    (web.folder / token).symlink_to("charts")
    deployer = Flux(repo).allow(web.url)
    deployer.chart(index._replace(url=web.url + "/${TOKEN}"), FIRST).move("cluster/api.yaml", "apps/api.yaml")
    deployer.folder("apps").write("cluster/token.yaml", named("Secret", "token", stringData={"TOKEN": token}))
    variables = "  postBuild: {substituteFrom: [{kind: Secret, name: token}]}\n"
    repo.append("cluster/api.yaml", variables).land().replace("apps/api.yaml", FIRST, HARMLESS)
    results = [repo.run("fetch")]
    later(48)
    web.on_request = lambda path: [raw_answer(503)]
    results += [repo.run("fetch"), repo.run("lint"), repo.check(), repo.check("--no-cache")]
    assert [result.status for result in results] == [0, 0, 0, 0, 2]
    assert [(web.url in result.out + result.err, token in result.out + result.err) for result in results] == [
        (True, False)
    ] * 5


def test_fetch_reports_when_it_uses_an_old_cached_copy(repo, index, web):
    assert Flux(repo).allow(index.url).chart(index, "1.x").land().run("fetch").status == 0
    web.on_request = lambda path: [raw_answer(503)]
    result = repo.run("fetch")
    assert ("0 downloaded and 1 already cached" in result.out, "a cached copy" in result.err) == (True, True)
