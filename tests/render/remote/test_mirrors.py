"""`mirrors`: an address that `remote` lists is fetched from another."""

import pytest

from gitops_guard.render.remote.access import Routes
from tests.render.remote.deployments import FIRST, HARMLESS, OWN, PRIVILEGED, ArgoCD, Flux, blind_spot, deployed_version
from tests.support.remotes import helm

needs_renderers = pytest.mark.needs("kustomize", "helm")


def at(server, origin):
    """Returns the same origin on another server."""
    scheme, _, _, path = origin.url.split("/", 3)
    return origin._replace(url=f"{scheme}//{server.url.removeprefix('http://')}/{path}", requests=server.requests)


@needs_renderers
def test_only_the_mirror_gets_requests(deployer, origin, other):
    original = at(other, origin)
    deployer.allow(original.url).chart(original, FIRST).policy(mirrors={original.url: origin.url}).land()
    assert deployer.chart(original, PRIVILEGED).check().kinds == ["forbidden"]
    assert (bool(origin.requests), original.requests) == (True, [])


@needs_renderers
def test_remote_lists_the_original_and_not_the_mirror(deployer, index, other):
    original = at(other, index)
    repo = deployer.allow(index.url).chart(original, FIRST).policy(mirrors={original.url: index.url}).land()
    assert (original.url in blind_spot(repo), index.requests) == (True, [])


@needs_renderers
def test_a_change_cannot_name_its_own_mirror_even_a_persons(deployer, index, other):
    deployer.allow(index.url).chart(index, FIRST).policy(people=["dana"]).land()
    repo = deployer.chart(index, HARMLESS).policy(mirrors={index.url: f"{other.url}/charts"})
    assert repo.check("--author", "dana").kinds == []
    assert (bool(index.requests), other.requests) == (True, [])


@needs_renderers
def test_a_link_in_a_mirrored_index_goes_to_the_mirror_too(repo, index, web, other):
    original = at(other, index)
    helm(web.folder, "repo", "index", "charts", "--url", original.url)
    Flux(repo).allow(original.url).chart(original, FIRST).policy(mirrors={other.url: web.url})
    assert (deployed_version(repo.policy(remote=[original.url]).land()), other.requests) == (FIRST, [])
    assert deployed_version(repo, env={"GITOPS_GUARD_OFFLINE": "true"}) == FIRST


@pytest.mark.needs("kustomize", "helm", "docker-registry")
def test_a_registry_may_mirror_a_helm_repository_and_the_reverse(deployer, index, oci, other):
    for original, mirror in ((at(other, index), oci), (at(other, oci), index)):
        repo = deployer.allow(original.url).chart(original, HARMLESS).policy(mirrors={original.url: mirror.url})
        assert (deployed_version(repo.land()), other.requests) == (HARMLESS, [])


@needs_renderers
def test_a_mirror_gets_its_own_login_and_never_the_originals(repo, index, web, other, tmp_path):
    env, original = {"HOME": str(tmp_path)}, at(other, index)
    helm(tmp_path, "repo", "add", "a", original.url, "--username", "a", "--password", "b", "--pass-credentials")
    with_login = original._replace(url=original.url.replace("//", "//a:b@") + "?token=c")
    Flux(repo).allow(original.url).chart(with_login, FIRST).policy(mirrors={original.url: index.url}).land()
    assert (deployed_version(repo, env=env), web.with_password) == (FIRST, [])
    assert [path for path in web.requests if "token" in path] == []
    web.login = "mirror:own"
    helm(tmp_path, "repo", "add", "m", index.url, "--username", "mirror", "--password", "own")
    assert repo.run("render", "--no-cache", env=env).status == 0


@needs_renderers
def test_a_values_file_is_fetched_from_its_mirror(repo, web, other):
    (web.folder / "values.yaml").write_text("tag: mirrored\n")
    repo.write("own/Chart.yaml", {"apiVersion": "v2", "name": "own", "version": FIRST})
    repo.write("own/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.tag }} }}")
    deployer = ArgoCD(repo).allow(other.url)
    deployer.application(repoURL=OWN, path="own", helm={"valueFiles": [f"{other.url}/values.yaml"]})
    assert "name: mirrored" in repo.policy(mirrors={other.url: web.url}).land().run("render").out
    assert other.requests == []


@pytest.mark.parametrize(
    ("address", "mirror"),
    [
        ("oci://a.example.com/charts/api", "oci://long.example.com/api"),
        ("oci://a.example.com/charts-more/api", "oci://short.example.com/all/charts-more/api"),
        ("oci://user:word@A.example.com/charts", "oci://long.example.com"),
        ("oci://a.example.com.evil.example/charts", None),
        ("https://a.example.com/charts", None),
        ("git@git.example.com:acme/api.git", "https://mirror.example.com/api.git"),
    ],
)
def test_the_longest_prefix_of_whole_path_segments_wins(address, mirror):
    mirrors = {
        "oci://a.example.com": "oci://short.example.com/all",
        "oci://a.example.com/charts": "oci://long.example.com",
        "ssh://git.example.com/acme/api": "https://mirror.example.com/api.git",
    }
    assert Routes((), tuple(mirrors.items())).mirror_of(address) == mirror


@pytest.mark.parametrize(
    ("mirrors", "problem"),
    [
        ({"a.example.com": "oci://b.example.com"}, "is not an address"),
        ({"oci://a.example.com": "/srv/charts"}, "is not an address"),
        ({"oci://a.example.com/**": "oci://b.example.com"}, "no globs"),
    ],
)
def test_an_invalid_mirror_is_refused_at_its_line(repo, mirrors, problem):
    result = repo.policy(mirrors=mirrors).land().run("lint")
    assert (result.status, ".gitops-guard.yaml:3" in result.err, problem in result.err) == (2, True, True)
