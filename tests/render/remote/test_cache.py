"""The cache answers for exact versions. Ranges, branches and moving tags are resolved in each run."""

import os
import shutil
import stat

import pytest

from gitops_guard import cache as cache_module
from gitops_guard.cache import Cache
from tests.render.remote.deployments import FIRST, HARMLESS, PRIVILEGED, Flux, blind_spot, deployed_version

needs_renderers = pytest.mark.needs("kustomize", "helm")


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


@needs_renderers
def test_a_second_check_of_exact_versions_makes_no_request_for_a_day(deployer, origin, later):
    deployer.allow(origin.url).chart(origin, FIRST).land()
    repo = deployer.chart(origin, PRIVILEGED)
    first = repo.check()
    assert (first.kinds, bool(origin.requests)) == (["forbidden"], True)
    origin.requests.clear()
    later(23.9)
    assert (repo.check().json, origin.requests) == (first.json, [])
    later(24.1)
    assert repo.check().json == first.json
    assert origin.requests
    assert [path for path in origin.requests if ".tgz" in path or "/blobs/" in path] == []


@needs_renderers
def test_a_range_is_asked_for_in_each_run_and_downloaded_once(deployer, origin):
    repo = deployer.allow(origin.url).chart(origin, "~1.1").land()
    assert deployed_version(repo) == HARMLESS
    first = list(origin.requests)
    origin.requests.clear()
    assert deployed_version(repo) == HARMLESS
    assert 0 < len(origin.requests) < len(first)


@needs_renderers
def test_a_branch_that_moves_is_followed_even_if_it_is_named_like_a_version(deployer, git, web):
    source = web.git("acme/api.git")
    repo = deployer.allow(git.url).folder("base", git.url, "7.0.0")
    repo.write("cluster/api.yaml", repo.read("cluster/api.yaml").replace("tag:", "branch:")).land()
    for version in (FIRST, HARMLESS):
        source.git("branch", "--force", "7.0.0", version)
        assert deployed_version(repo) == version


@pytest.mark.needs("kustomize", "helm", "docker-registry")
def test_a_tag_that_is_no_version_is_followed(deployer, oci, pushed, published):
    name = f"moving-{deployer.key}"
    origin = oci._replace(url=oci.url.replace("charts", name))
    repo = deployer.allow(origin.url).chart(origin, "stable").land()
    for version in (FIRST, HARMLESS):
        archive = (published / f"charts/api-{version}.tgz").read_bytes()
        pushed[0].push_layers(f"{name}/api", "stable", ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive))
        assert deployed_version(repo) == version


@needs_renderers
def test_a_version_that_is_published_again_is_seen_after_a_day(deployer, index, web, later):
    repo = deployer.allow(index.url).chart(index, FIRST).land()
    assert deployed_version(repo) == FIRST
    shutil.copy(web.folder / f"charts/api-{PRIVILEGED}.tgz", web.folder / f"charts/api-{FIRST}.tgz")
    (web.folder / "charts/index.yaml").write_text(f"entries: {{api: [{{version: {FIRST}, urls: [api-{FIRST}.tgz]}}]}}")
    assert deployed_version(repo) == FIRST
    later(25)
    assert deployed_version(repo) == PRIVILEGED


@needs_renderers
def test_no_cache_neither_reads_nor_writes(repo, index, cache):
    Flux(repo).allow(index.url).chart(index, FIRST).land().run("render", "--no-cache")
    assert not cache.exists()
    repo.run("render")
    index.requests.clear()
    repo.run("render", "--no-cache")
    assert len(index.requests) == 2


@needs_renderers
def test_remote_is_checked_before_the_cache(deployer, index, web, other):
    web.redirects[f"/charts/api-{FIRST}.tgz"] = f"{other.url}/charts/api-{FIRST}.tgz"
    repo = deployer.allow(index.url, other.url).chart(index, FIRST).land()
    assert deployed_version(repo) == FIRST
    assert other.url in blind_spot(deployer.allow(index.url).repo.land())
    assert "`remote` does not list" in blind_spot(deployer.allow(other.url).repo.land())


@needs_renderers
def test_only_the_owner_can_read_the_cache_and_it_holds_no_login(repo, index, web, cache, tmp_path):
    web.login, env = "reader:open-sesame", {"HOME": str(tmp_path)}
    url = index.url.replace("//", "//reader:open-sesame@") + "?token=let-me-in"
    Flux(repo).allow(index.url).chart(index._replace(url=url), FIRST).land()
    assert deployed_version(repo, env=env) == FIRST
    assert {stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.rglob("*"))} == {0o700, 0o600}
    stored = b"".join(path.name.encode() + path.read_bytes() for path in entries(cache))
    assert [word for word in (b"open-sesame", b"let-me-in", b"cmVhZGVy") if word in stored] == []


@needs_renderers
@pytest.mark.parametrize("named", ["", "~/gitops-guard"])
def test_the_cache_is_in_the_users_home_folder(repo, index, tmp_path, named):
    env = {"HOME": str(tmp_path / "home"), "GITOPS_GUARD_CACHE": named}
    Flux(repo).allow(index.url).chart(index, FIRST).land().run("render", env=env)
    assert list((tmp_path / "home").glob("**/gitops-guard/downloads/content-*"))


@needs_renderers
def test_a_cache_that_cannot_be_written_alters_no_verdict(repo, index, tmp_path):
    deployer = Flux(repo).allow(index.url)
    deployer.chart(index, FIRST).land()
    (tmp_path / "file").write_text("")
    env = {"GITOPS_GUARD_CACHE": str(tmp_path / "file/cache")}
    assert deployer.chart(index, PRIVILEGED).check(env=env) == repo.check("--no-cache")
    result = repo.run("fetch", env=env)
    assert (result.status, "cannot be written" in result.err) == (2, True)


@pytest.mark.parametrize("way", ["folder", "link into it", "link out of it"])
def test_a_cache_inside_the_work_tree_is_refused(shop, tmp_path, way):
    (tmp_path / "link").symlink_to(shop.path)
    (shop.path / "out").symlink_to(tmp_path)
    folder = {"folder": ".cache", "link into it": tmp_path / "link/.cache", "link out of it": "out/cache"}[way]
    env = {"GITOPS_GUARD_CACHE": str(folder)}
    result = shop.check(env=env)
    assert (result.status, "inside the work tree" in result.err) == (2, True)
    assert shop.check("--no-cache", env=env).status != 2


@needs_renderers
def test_a_home_that_is_the_work_tree_gets_no_cache(repo, index):
    env = {"HOME": str(repo.path), "GITOPS_GUARD_CACHE": ""}
    assert deployed_version(Flux(repo).allow(index.url).chart(index, FIRST).land(), env=env) == FIRST
    assert repo.git("status", "--porcelain") == ""
    assert "inside the work tree" in repo.run("fetch", env=env).err


@needs_renderers
def test_a_mirror_of_one_policy_fills_no_entry_of_another(repo, index, other):
    shutil.copy(other.folder / f"charts/api-{PRIVILEGED}.tgz", other.folder / f"charts/api-{FIRST}.tgz")
    (other.folder / "charts/index.yaml").write_text(
        f"entries: {{api: [{{version: {FIRST}, urls: [api-{FIRST}.tgz]}}]}}"
    )
    Flux(repo).allow(index.url).chart(index, FIRST).policy(mirrors={index.url: f"{other.url}/charts"})
    assert deployed_version(repo.land()) == PRIVILEGED
    assert deployed_version(repo.policy(mirrors=None).land()) == FIRST


@needs_renderers
def test_a_run_trims_the_cache_that_it_has_filled(repo, index, cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 0)
    assert deployed_version(Flux(repo).allow(index.url).chart(index, FIRST).land()) == FIRST
    assert (cache.exists(), entries(cache)) == (True, [])


def test_past_the_size_limit_the_least_recently_used_entries_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 25)
    cache = Cache(tmp_path / "downloads")
    oldest, older = (cache.add_content(letter * 10) for letter in (b"a", b"b"))
    for second, digest in enumerate((oldest, older)):
        os.utime(cache.folder / f"content-{digest}", (second, second))
    (cache.folder / "notes.txt").write_text("not the cache's own, and larger than its limit")
    assert cache.content(oldest)
    newest = cache.add_content(b"c" * 10)
    cache_module.trim([cache])
    assert [bool(cache.content(digest)) for digest in (oldest, older, newest)] == [True, False, True]
    assert (cache.folder / "notes.txt").exists()


def test_another_users_folder_is_not_read(tmp_path, monkeypatch):
    Cache(tmp_path).set_record("key", "value")
    assert Cache(tmp_path).record("key") == "value"
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert Cache(tmp_path).record("key") is None
