"""Tests of `--allow-remote`, with a chart repository and a git base that are served on loopback."""

import subprocess

import pytest

from tests.support.documents import resource
from tests.support.remotes import web_server
from tests.support.repos import EXAMPLES, PERMIT_ALL, Repo

pytestmark = pytest.mark.needs("kustomize", "helm")


@pytest.fixture
def server(tmp_path):
    with web_server(tmp_path / "served") as server:
        yield server


@pytest.fixture
def chart_repository(server):
    for command in (["package", EXAMPLES / "helm/charts/search"], ["repo", "index", ".", "--url", server.url]):
        subprocess.run(["helm", *command], cwd=server.folder, check=True, capture_output=True)
    return server


def assert_fetched_only_when_allowed(repo, server, field):
    home = repo.path.parent / "home"
    env = {"HOME": str(home)}
    [finding] = repo.check(env=env).errors
    assert (finding.kind, server.requests) == ("unreadable", [])
    assert "--allow-remote" in finding.remedy
    status = repo.git("status", "--porcelain", "--ignored")
    result = repo.check("--allow-remote", env=env)
    assert [each.field for each in result.changes] == [field], result.out
    assert server.requests
    assert repo.git("status", "--porcelain", "--ignored") == status
    assert [path for path in home.rglob("*") if path.is_file()] == []


def kustomized(repo, **fields):
    repo.policy(environments={"prod": {"kustomize": "prod"}}, permit=PERMIT_ALL)
    return repo.write("prod/kustomization.yaml", fields).land()


def test_a_git_base_is_fetched_only_with_allow_remote(repo, server):
    Repo(server.folder / "example/base.git").lay(EXAMPLES / "kustomize").land()
    kustomized(repo, resources=[f"{server.url}/example/base.git//base?ref=main"])
    repo.append("prod/kustomization.yaml", "replicas: [{name: orders, count: 2}]\n")
    assert_fetched_only_when_allowed(repo, server, "spec.replicas")


def test_a_file_is_fetched_from_a_url_only_with_allow_remote(repo, server):
    Repo(server.folder).write("a.yaml", resource("Deployment", "a", "apps/v1"))
    kustomized(repo, resources=[f"{server.url}/a.yaml"])
    repo.append("prod/kustomization.yaml", "replicas: [{name: a, count: 2}]\n")
    assert_fetched_only_when_allowed(repo, server, "spec.replicas")


def test_a_chart_in_helm_charts_is_fetched_only_with_allow_remote(repo, chart_repository):
    release = {"name": "search", "version": "0.1.0", "repo": chart_repository.url, "releaseName": "a"}
    kustomized(repo, helmCharts=[release | {"valuesInline": {"replicas": 2}}])
    repo.replace("prod/kustomization.yaml", "replicas: 2", "replicas: 3")
    assert_fetched_only_when_allowed(repo, chart_repository, "spec.replicas")


def test_a_dependency_of_a_chart_is_fetched_only_with_allow_remote(repo, chart_repository):
    dependency = {"name": "search", "version": "0.1.0", "repository": chart_repository.url}
    repo.write("all/Chart.yaml", {"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [dependency]})
    repo.policy(environments={"prod": {"helm": {"chart": "all"}}}, permit=PERMIT_ALL).land()
    repo.write("all/values.yaml", {"search": {"replicas": 2}})
    assert_fetched_only_when_allowed(repo, chart_repository, "spec.replicas")


def test_a_schema_is_not_fetched(chart, server):
    chart.write("charts/search/values.schema.json", f'{{"$ref": "{server.url}/schema.json"}}').land()
    assert chart.replace("values/prod.yaml", "replicas: 3", "replicas: 4").check().kinds == []
    assert server.requests == []


def test_the_schema_of_a_packed_chart_is_enforced_but_its_remote_reference_is_not_fetched(chart, server, tmp_path):
    def vendor(name, schema):
        sub = Repo(tmp_path / name).write("Chart.yaml", {"apiVersion": "v2", "name": name, "version": "1.0.0"})
        sub.write("values.schema.json", schema)
        subprocess.run(["helm", "package", sub.path, "-d", chart.path / "charts/search/charts"], check=True)

    vendor("strict", '{"properties": {"size": {"type": "integer"}}}')
    vendor("far", f'{{"$ref": "{server.url}/schema.json"}}')
    assert chart.land().replace("values/prod.yaml", "replicas: 3", "replicas: 4").check().kinds == []
    assert chart.append("values/prod.yaml", "strict: {size: large}\n").check().kinds == ["unreadable"]
    assert server.requests == []
