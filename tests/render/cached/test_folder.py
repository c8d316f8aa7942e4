"""In any state of the cache's folder, a check gives the same report as with no cache."""

import json
import os
import pwd
import stat
import subprocess
import sys

import pytest

from gitops_guard import cache as cache_module
from gitops_guard.cache import Cache, trim
from tests.support.repos import NOW, clean_env, guard

needs_kustomize = pytest.mark.needs("kustomize")


@pytest.fixture
def refused(overlays):
    return overlays.replace("overlays/prod/size.yaml", "replicas: 4", "replicas: 40")


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


@needs_kustomize
class TestInACheck:
    def test_no_cache_neither_reads_nor_writes(self, refused, cache, cache_misses):
        assert (refused.check("--no-cache").status, cache.exists()) == (1, False)
        needed = len(cache_misses)
        refused.check()
        cache_misses.clear()
        refused.check("--no-cache")
        assert len(cache_misses) == needed > 0

    @pytest.mark.parametrize("command", ["init --stdout", "agent-hook claude", "render", "lint", "scope", "fix --diff"])
    def test_other_commands_write_the_cache_unless_no_cache_is_given(self, refused, cache, command):
        stop = json.dumps({"hook_event_name": "Stop", "session_id": "one", "cwd": str(refused.path)}).encode()
        result = guard(refused.path, *command.split(), "--no-cache", stdin=stop)
        assert (result.status in (0, 1), entries(cache)) == (True, [])
        guard(refused.path, *command.split(), stdin=stop.replace(b'"one"', b'"two"'))
        assert entries(cache)

    def test_only_the_owner_can_read_the_cache(self, refused, cache):
        refused.check()
        assert {stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.rglob("*"))} == {0o700, 0o600}

    @pytest.mark.parametrize("damage", ["cut", "edited", "swapped"])
    def test_a_damaged_entry_is_built_again(self, refused, cache, cache_misses, damage):
        cold = refused.check()
        contents = [path.read_bytes() for path in entries(cache)]
        damaged = {
            "cut": [content[:-9] for content in contents],
            "edited": [content.replace(b"replicas: 40", b"replicas: 4") for content in contents],
            "swapped": [*contents[1:], contents[0]],
        }[damage]
        assert damaged != contents
        for path, content in zip(entries(cache), damaged, strict=True):
            path.write_bytes(content)
        assert refused.check() == cold
        cache_misses.clear()
        assert (refused.check(), cache_misses) == (cold, [])

    def test_a_home_folder_that_cannot_be_written_does_not_alter_the_report(self, refused, tmp_path):
        (tmp_path / "file").touch()
        env = {"GITOPS_GUARD_CACHE": "", "HOME": str(tmp_path / "file/home")}
        assert refused.check(env=env) == refused.check("--no-cache")

    def test_a_user_with_no_home_folder_gets_the_same_report(self, refused, monkeypatch):
        monkeypatch.delenv("GITOPS_GUARD_CACHE")
        monkeypatch.delenv("HOME", raising=False)
        monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
        assert refused.check() == refused.check("--no-cache")
        assert not (refused.path / "~").exists()

    def test_no_cache_is_written_in_a_repository_that_is_the_home_folder(self, refused):
        env = {"GITOPS_GUARD_CACHE": "", "HOME": str(refused.path)}
        assert refused.check(env=env) == refused.check("--no-cache")
        assert list(refused.path.rglob("gitops-guard")) == []

    def test_parallel_runs_that_share_the_cache_give_the_same_report(self, refused):
        command = [sys.executable, "-m", "gitops_guard", "check", "--now", NOW, "--format", "json"]
        runs = [subprocess.Popen(command, cwd=refused.path, env=clean_env(), stdout=subprocess.PIPE) for _ in range(3)]
        reports = {run.communicate()[0].decode() for run in runs}
        assert reports == {refused.check().out} == {refused.check("--no-cache").out}

    def test_downloads_and_builds_share_one_limit(self, refused, cache, monkeypatch):
        downloads = Cache(cache / "downloads")
        digest = downloads.add_content(bytes(100_000))
        monkeypatch.setattr(cache_module, "MOST_BYTES", 100_001)
        refused.check()
        assert (downloads.content(digest), bool(entries(cache))) == (None, True)


class TestALargeCache:
    @pytest.fixture
    def listings(self, tmp_path, monkeypatch):
        """Fills a cache with 2,000 entries of 10 bytes, the oldest first. Returns a list that records each listing."""
        for number in range(2000):
            path = tmp_path / f"content-{number:064x}"
            path.write_bytes(bytes(10))
            os.utime(path, (number, number))
        seen, listed = [], Cache._entries
        monkeypatch.setattr(Cache, "_entries", lambda cache: seen.append(cache) or listed(cache))
        return seen

    def add(self, folder, number, most_bytes):
        """Adds an entry and trims the cache, as one run does. Returns the size of all entries."""
        cache = Cache(folder)
        cache.add_content(b"%10d" % number)
        trim([cache], most_bytes)
        return sum(path.stat().st_size for path in folder.glob("content-*"))

    def test_few_runs_list_all_entries(self, tmp_path, listings):
        sizes = [self.add(tmp_path, number, 20_100) for number in range(30)]
        assert (max(sizes), sizes[-1] < 20_000, len(listings) <= 5) == (20_100, True, True)
        assert [(tmp_path / f"content-{number:064x}").exists() for number in (0, 1999)] == [False, True]

    def test_a_damaged_tally_is_counted_again(self, tmp_path, listings):
        self.add(tmp_path, 1, 30_000)
        (tmp_path / "tally").write_text("none")
        assert self.add(tmp_path, 2, 10_000) <= 10_000
