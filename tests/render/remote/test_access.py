"""Only addresses that the base's `remote` lists are fetched."""

import pytest

from tests.render.remote.deployments import (
    FIRST,
    HARMLESS,
    OWN,
    PRIVILEGED,
    ArgoCD,
    Origin,
    blind_spot,
    deployed_version,
    findings,
    write_umbrella,
)
from tests.support.remotes import helm

pytestmark = pytest.mark.needs("kustomize", "helm")


def test_an_address_outside_remote_gets_no_request_even_with_allow_remote(deployer, origin):
    repo = deployer.allow(origin.url + "-more").chart(origin, FIRST).land()
    assert "`remote` does not list" in blind_spot(repo)
    deployer.chart(origin, PRIVILEGED)
    result = repo.check()
    assert findings(result) == ["unseen"]
    assert repo.check("--allow-remote").json == result.json
    assert origin.requests == []


def test_a_change_cannot_add_its_own_address_to_remote(deployer, origin):
    deployer.chart(origin, FIRST).land()
    repo = deployer.allow(origin.url).chart(origin, PRIVILEGED)
    assert "unseen" in findings(repo.check())
    assert origin.requests == []
    assert deployed_version(repo.land()) == PRIVILEGED
    assert origin.requests


def test_a_chart_that_moves_outside_remote_blinds_the_guard(deployer, index, other):
    deployer.allow(index.url).chart(index, FIRST).land()
    result = deployer.chart(Origin("index", f"{other.url}/charts", []), FIRST).check()
    assert (result.kinds, other.requests) == (["unseen"], [])


def test_a_dependency_outside_remote_is_unseen_and_gets_no_request(deployer, index, other):
    repo = write_umbrella(deployer.allow(index.url).own_chart("all"), "Chart.yaml", index.url, FIRST).land()
    write_umbrella(repo, "Chart.yaml", f"{other.url}/charts", FIRST)
    assert repo.check().kinds == repo.check("--allow-remote").kinds == ["unseen"]
    assert other.requests == []


def test_a_dependency_of_a_fetched_chart_outside_remote_is_a_blind_spot(deployer, git, web, other):
    source = web.git("acme/api.git")
    commit = write_umbrella(source, "Chart.yaml", f"{other.url}/charts", FIRST).commit()
    repo = deployer.allow(git.url).chart(git, commit).replace("cluster/api.yaml", "charts/api", "all").land()
    assert other.url in blind_spot(repo)
    assert other.requests == []


@pytest.mark.parametrize("way", ["link", "redirect", "redirected index"])
def test_a_link_or_redirect_of_a_chart_repository_is_followed_only_if_remote_lists_it(deployer, index, web, other, way):
    if way == "link":
        helm(web.folder, "repo", "index", "charts", "--url", f"{other.url}/charts")
    else:
        path = f"/charts/api-{FIRST}.tgz" if way == "redirect" else "/charts/index.yaml"
        web.redirects[path] = other.url + path
    repo = deployer.allow(index.url).chart(index, FIRST).land()
    assert other.url in blind_spot(repo)
    assert other.requests == []
    deployer.allow(index.url, other.url)
    assert deployed_version(repo.land()) == FIRST


def test_a_redirect_from_a_git_server_is_not_followed(deployer, git, web, other):
    web.redirects["/acme/api.git/info/refs"] = f"{other.url}/acme/api.git/info/refs"
    deployer.allow(git.url).chart(git, FIRST).land()
    result = deployer.chart(git, HARMLESS).check()
    assert (result.status, other.requests) == (2, [])
    assert "302" in result.err


@pytest.mark.parametrize("way", ["redirect", "login service"])
def test_a_listed_registry_is_trusted_to_name_its_storage_and_its_login_service(deployer, web, other, way):
    """Helm follows both, and the large registries have them on other hosts."""
    origin = Origin("oci", web.url.replace("http:", "oci:") + "/charts", [])
    if way == "redirect":
        web.redirects[f"/v2/charts/api/manifests/{FIRST}"] = f"{other.url}/manifest"
    else:
        web.login, web.challenge = "a:b", f'Bearer realm="{other.url}/token",service="charts"'
    deployer.allow(origin.url).chart(origin, FIRST).land().run("render")
    assert [path.partition("?")[0] for path in other.requests] == ["/manifest" if way == "redirect" else "/token"]


@pytest.mark.parametrize("path", ["charts/../private", "charts/%2e%2e/private", "charts-private"])
def test_an_address_that_only_starts_like_a_listed_one_is_not_fetched(deployer, index, web, path):
    repo = deployer.allow(index.url).chart(index._replace(url=f"{web.url}/{path}"), FIRST).land()
    assert "`remote` does not list" in blind_spot(repo)
    assert web.requests == []


def test_a_password_from_helm_repo_add_goes_only_to_its_repository(deployer, index, web, other, tmp_path):
    web.login, env = "reader:open-sesame", {"HOME": str(tmp_path)}
    web.redirects[f"/charts/api-{HARMLESS}.tgz"] = f"{other.url}/charts/api-{HARMLESS}.tgz"
    deployer.allow(index.url, other.url).chart(index, FIRST).land()
    refused = deployer.chart(index, HARMLESS).check(env=env)
    assert (refused.status, "401" in refused.err) == (2, True)
    helm(tmp_path, "repo", "add", "acme", index.url, "--username", "reader", "--password", "open-sesame")
    assert deployer.repo.check(env=env).kinds == []
    assert f"/charts/api-{FIRST}.tgz" in web.with_password
    assert (len(other.requests), other.with_password) == (1, [])


def test_a_values_file_is_fetched_from_a_url_only_if_remote_lists_it(repo, web):
    (web.folder / "values.yaml").write_text("tag: fetched\n")
    repo.write("own/Chart.yaml", {"apiVersion": "v2", "name": "own", "version": FIRST})
    repo.write("own/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.tag }} }}")
    deployer = ArgoCD(repo)
    deployer.application(repoURL=OWN, path="own", helm={"valueFiles": [f"{web.url}/values.yaml"]}).land()
    assert web.url in blind_spot(repo)
    assert web.requests == []
    assert "name: fetched" in deployer.allow(web.url).repo.land().run("render").out
