"""`fix` keeps owners and modes, and leaves no stray file when a signal or an error stops it."""

import errno
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.repos import NOW, clean_env

API, VACUUM, DEEP = "apps/api.yaml", "ops/vacuum.yaml", "ops/weekly/jobs/report[1].txt"
NONE_WRITTEN = "`fix` stopped, and wrote no file in the work tree\n"
# The real program, which sends itself a signal right after the first call of one function. So no test depends on
# timing.
SIGNALLING_GUARD = """
import os, pkgutil, sys
from gitops_guard.cli import main

owner, name, number = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), int(sys.argv.pop(1))
function = getattr(owner, name)

def call_and_signal(*args):
    setattr(owner, name, function)
    result = function(*args)
    os.killpg(0, number)
    return result

setattr(owner, name, call_and_signal)
main()
"""
SIGNALS = pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM), (signal.SIGHUP, -signal.SIGHUP)]
)


def fix(repo, *args):
    return repo.run("fix", "--now", NOW, *args)


def on_disk(repo):
    """Returns each file's content by its path, and None for each folder."""
    paths = (path.relative_to(repo.path) for path in repo.path.rglob("*"))
    paths = (path for path in paths if path.parts[0] != ".git")
    return {str(path): None if (repo.path / path).is_dir() else (repo.path / path).read_bytes() for path in paths}


def signalled(repo, function, ending):
    """Runs `fix --undo` with a signal after `function`.

    Returns once the guard and all its child processes have ended.
    """
    guard = [sys.executable, "-c", SIGNALLING_GUARD, *function.rsplit(".", 1), str(int(ending))]
    command = ["env", "--default-signal", *guard, "fix", "--undo", "--now", NOW]
    return subprocess.run(
        command, cwd=repo.path, env=clean_env(), capture_output=True, text=True, start_new_session=True
    )


def bring_back(repo, message):
    repo.git(*shlex.split(re.search(r"root: git (.*)", message)[1]))


def fail_at(monkeypatch, function, call, number):
    real, calls = getattr(os, function), []

    def failing(*args):
        calls.append(args)
        if len(calls) == call:
            raise OSError(number, os.strerror(number))
        return real(*args)

    monkeypatch.setattr(os, function, failing)


@pytest.fixture
def refused(shop):
    """`fix --undo` must rewrite two files, and bring back a third whose folders are gone."""
    shop.write(DEEP, "weekly\n").land().git("rm", "--quiet", f":(literal){DEEP}")
    return shop.replace(API, '"15"', '"60"').replace(VACUUM, "30 4", "30 2")


@SIGNALS
@pytest.mark.parametrize("function", ["gitops_guard.fix.run.fixed", "os.fsync"], ids=["judging", "saving the patch"])
def test_a_signal_before_the_write_changes_no_file_and_says_so(refused, function, ending, status):
    before, done = on_disk(refused), signalled(refused, function, ending)
    assert (done.returncode, on_disk(refused), done.stderr.strip()) == (status, before, NONE_WRITTEN.strip())


@SIGNALS
@pytest.mark.parametrize("function", ["shutil.copystat", "os.replace"])
def test_a_signal_during_the_write_lets_it_finish_and_names_the_files(refused, function, ending, status):
    before, done = on_disk(refused), signalled(refused, function, ending)
    assert f"`fix` stopped after it wrote 3 files:\n  {API}\n  {VACUUM}\n  {DEEP}\n" in done.stderr
    assert (done.returncode, refused.check().kinds, refused.git("ls-files", "--others", "*/.git*")) == (status, [], "")
    bring_back(refused, done.stderr)
    assert on_disk(refused) == before


def test_sigkill_leaves_no_temporary_file_and_no_new_folder(refused):
    before, done = on_disk(refused), signalled(refused, "os.replace", signal.SIGKILL)
    repaired = before[API].replace(b'"60"', b'"40"')
    assert (done.returncode, on_disk(refused)) == (-signal.SIGKILL, before | {API: repaired})


def test_a_full_disk_leaves_no_new_folder_and_says_that_nothing_was_written(refused, monkeypatch):
    before = on_disk(refused)
    # The patch and the two files that exist are written first.
    fail_at(monkeypatch, "fsync", 4, errno.ENOSPC)
    result = fix(refused, "--undo")
    assert (result.status, on_disk(refused)) == (2, before)
    assert result.err.startswith(f"{NONE_WRITTEN}error: cannot write {refused.path / DEEP}: No space left")


def test_a_failure_half_way_lists_written_and_unwritten_files_and_a_command_that_restores_the_work(
    refused, monkeypatch
):
    before = on_disk(refused)
    fail_at(monkeypatch, "replace", 2, errno.EBUSY)
    result = fix(refused, "--undo")
    assert result.status == 2
    assert f"after it wrote 1 file:\n  {API}\nit did not write:\n  {VACUUM}\n  {DEEP}\n" in result.err
    bring_back(refused, result.err)
    assert on_disk(refused) == before


def test_a_report_that_cannot_be_written_does_not_hide_the_repair(shop):
    result = fix(shop.replace(API, '"15"', '"60"'), "--output", "json=missing/report.json")
    assert (result.status, f"after it wrote 1 file:\n  {API}\n" in result.err) == (2, True)


def test_the_owner_and_group_are_kept(shop, monkeypatch):
    path = shop.replace(API, '"15"', '"60"').path / API
    asked = pretend_that_another_user_owns(path, monkeypatch) if os.geteuid() else os.chown(path, 1234, 5678)
    assert (fix(shop).status, '"40"' in shop.read(API)) == (0, True)
    assert (asked or [(path.stat().st_uid, path.stat().st_gid)]) == [(1234, 5678)]


def test_a_user_who_may_not_keep_the_owner_is_told_so_and_nothing_is_written(refused, monkeypatch):
    before = on_disk(refused)
    pretend_that_another_user_owns(refused.path / VACUUM, monkeypatch)
    fail_at(monkeypatch, "lchown", 1, errno.EPERM)
    result = fix(refused, "--undo")
    assert (result.status, on_disk(refused)) == (2, before)
    assert f"cannot keep the owner and group of {refused.path / VACUUM} (Operation not permitted)" in result.err


def pretend_that_another_user_owns(path, monkeypatch):
    """Fakes another owner, because only root can give a file away. Returns a list that records each `lchown` call."""
    real_lstat, asked = os.lstat, []

    def lstat(name, **options):
        found = real_lstat(name, **options)
        return os.stat_result((*found[:4], 1234, 5678, *found[6:])) if name == str(path) else found

    monkeypatch.setattr(os, "lstat", lstat)
    monkeypatch.setattr(os, "lchown", lambda name, *owner: asked.append(owner))
    return asked


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o664, 0o2755])
def test_the_mode_is_kept_and_the_time_is_new(shop, mode):
    (path := shop.path / API).chmod(mode | 0o200)
    shop.land().replace(API, '"15"', '"60"')
    path.chmod(mode)
    os.utime(path, (1000, 1000))
    assert (fix(shop).status, path.stat().st_mode & 0o7777, path.stat().st_mtime > 1000) == (0, mode, True)


def test_a_hard_link_outside_the_repository_keeps_its_content(shop, tmp_path):
    (outside := tmp_path / "backup.yaml").hardlink_to(shop.replace(API, '"15"', '"60"').path / API)
    assert (fix(shop).status, '"40"' in shop.read(API), '"60"' in outside.read_text()) == (0, True, True)
