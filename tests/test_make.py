"""Tests `make test` and `make demo` on a machine that lacks the renderers. A script replaces micromamba."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.repos import ROOT, clean_env

SHOW_RENDERERS = "for name in kustomize helm; do command -v $name >/dev/null && echo found $name; done; echo ran"
BOTH_FOUND = "found kustomize\nfound helm\nran\n"
START_INSTALL = 'echo >> calls; while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"'
WORKING_MICROMAMBA = f'{START_INSTALL}; cp "$0" "$2/bin/kustomize"; cp "$0" "$2/bin/helm"'
FAILING_MICROMAMBA = f'{START_INSTALL}; cp "$0" "$2/bin/helm"; exit 1'


class Machine:
    """A fake clone with ready virtual environments. Its tests and its demo only print which renderers they find."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copy(ROOT / "Makefile", folder)
        (folder / "pyproject.toml").touch()
        self.add(".venv/bin/pytest", SHOW_RENDERERS)
        self.add(".venv-demo/bin/python", SHOW_RENDERERS)
        (folder / ".venv/installed").touch()
        (folder / ".venv-demo/installed").touch()
        (folder / "bin").mkdir()
        for program in ("make", "rm", "mkdir", "cp"):
            (folder / "bin" / program).symlink_to(shutil.which(program))

    def add(self, path, script):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def make(self, target):
        env = {"PATH": str(self.folder / "bin")}
        done = subprocess.run(["make", "--silent", target], cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    @property
    def installs(self):
        calls = self.folder / "calls"
        return calls.read_text().count("\n") if calls.exists() else 0


@pytest.mark.needs("make")
@pytest.mark.parametrize("target", ["test", "demo"])
class TestRenderers:
    @pytest.fixture
    def machine(self, tmp_path):
        return Machine(tmp_path)

    def test_micromamba_installs_the_renderers_once_for_both_targets(self, machine, target):
        machine.add("bin/micromamba", WORKING_MICROMAMBA)
        assert [machine.make(name).stdout for name in (target, "test", "demo")] == [BOTH_FOUND] * 3
        assert machine.installs == 1

    def test_renderers_on_path_are_used(self, machine, target):
        for program in ("micromamba", "kustomize", "helm"):
            machine.add(f"bin/{program}", WORKING_MICROMAMBA)
        assert (machine.make(target).stdout, machine.installs) == (BOTH_FOUND, 0)

    def test_without_micromamba_the_target_still_runs(self, machine, target):
        done = machine.make(target)
        assert (done.stdout, "micromamba is not on PATH" in done.stderr) == ("ran\n", True)

    def test_a_failed_install_leaves_nothing_and_is_tried_again(self, machine, target):
        machine.add("bin/micromamba", FAILING_MICROMAMBA)
        done = machine.make(target)
        assert (done.stdout, "micromamba failed" in done.stderr) == ("ran\n", True)
        assert not (machine.folder / ".renderers").exists()
        machine.add("bin/micromamba", WORKING_MICROMAMBA)
        assert machine.make(target).stdout == BOTH_FOUND


NEEDY_TESTS = """
import pytest
from tests.support.needs import PACKAGE_INDEX

@pytest.mark.needs("sh")
def test_runs(): pass

@pytest.mark.needs("sh", "absent-b")
def test_one(): pass

@pytest.mark.needs("absent-a", "absent-b")
def test_two(): pass

@pytest.mark.needs(PACKAGE_INDEX)
def test_index(): pass

@pytest.mark.skip(reason="needs /proc")
def test_other(): pass
"""


def run_needy_tests(folder, *options, **env):
    (folder / "test_needy.py").write_text(NEEDY_TESTS)
    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.needs", *options]
    env = clean_env(PYTHONPATH=str(ROOT), **offline, **env)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("workers", ["0", "1"])
def test_one_line_says_what_was_skipped_and_why(tmp_path, workers):
    done = run_needy_tests(tmp_path, "-n", workers)
    *_, summary, totals = done.stdout.splitlines()
    assert (done.returncode, "1 passed, 4 skipped" in totals) == (0, True), done.stdout
    assert summary == (
        "Skipped 4 tests: no absent-a, absent-b on PATH (with micromamba, `make tools registry` installs them); "
        "pip reaches no package index (run them again online); needs /proc."
    )


def test_a_skip_is_a_failure_where_none_is_allowed(tmp_path):
    done = run_needy_tests(tmp_path, GITOPS_GUARD_NO_SKIPS="1")
    assert (done.returncode, "1 passed, 4 errors" in done.stdout) == (1, True), done.stdout


def test_the_demo_passes_without_the_renderers_and_says_what_it_left_out(tmp_path):
    for program in ("git", "gitops-guard"):
        (tmp_path / program).symlink_to(shutil.which(program))
    command = [sys.executable, ROOT / "examples/demo.py"]
    done = subprocess.run(command, env=clean_env(PATH=str(tmp_path)), capture_output=True, text=True)
    assert (done.returncode, "they need kustomize and helm on PATH" in done.stdout) == (0, True), done.stderr


def test_a_module_that_is_skipped_whole_is_summed_up_and_can_be_a_failure_too(tmp_path):
    (tmp_path / "test_whole.py").write_text('import pytest\npytest.importorskip("absent_c", reason="no absent_c")\n')
    assert "; no absent_c." in run_needy_tests(tmp_path).stdout
    assert "ERROR test_whole.py" in run_needy_tests(tmp_path, GITOPS_GUARD_NO_SKIPS="1").stdout
