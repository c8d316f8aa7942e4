"""Tests the package as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.installs import release
from tests.support.needs import PACKAGE_INDEX
from tests.support.repos import PERMIT_ALL, clean_env


def run(*args, **more):
    done = subprocess.run([str(arg) for arg in args], capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.needs(PACKAGE_INDEX)
@pytest.mark.parametrize("way", ["wheel", "git URL"])
def test_an_install_checks_and_renders_a_repository_from_a_subfolder(shop, tmp_path, way):
    source = release(tmp_path / "source")
    package = f"git+{source.path.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source.path)
        [package] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-deps", package)
    shutil.rmtree(source.path)

    # The dependencies come from our own environment. On PYTHONPATH, its editable link to the checkout is not read.
    env = clean_env(PYTHONPATH=sysconfig.get_path("purelib"))
    shop.replace("apps/api.yaml", '"15"', '"60"')

    def installed(*command):
        program = tmp_path / "venv/bin/gitops-guard"
        return subprocess.run([program, *command], cwd=shop.path / "data", env=env, capture_output=True, text=True)

    assert "kind: Deployment" in installed("render").stdout
    assert "Cure." in installed("explain", "invariant").stdout
    done = installed("check")
    assert (done.returncode, "DB_POOL_SIZE up to 40 passes" in done.stdout) == (1, True), done.stderr
    assert list((tmp_path / "venv").glob(f"lib/*/site-packages/gitops_guard{os.sep}schemas/policy.schema.json"))


def imports_of_a_passing_check(repo, *args):
    command = [sys.executable, "-X", "importtime", "-m", "gitops_guard", "check", *args]
    done = subprocess.run(command, cwd=repo.path, env=clean_env(), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported) == (0, True)
    return imported


def test_an_ordinary_check_imports_none_of_the_slow_libraries(shop):
    shop.replace("apps/api.yaml", '"15"', '"20"')
    assert imports_of_a_passing_check(shop).isdisjoint({"deepdiff", "git", "re2"})


def test_a_check_of_two_commits_imports_gitpython_only_to_merge_them(shop):
    shop.replace("apps/api.yaml", '"15"', '"20"').propose()
    commits = ("--base", "main", "--head", "proposal")
    assert "git" not in imports_of_a_passing_check(shop, *commits)
    assert "git" in imports_of_a_passing_check(shop.land(), *commits)


def test_plain_block_yaml_is_checked_without_pyyaml(repo):
    repo.policy(permit=PERMIT_ALL).write("a.yaml", "size: 1\n").land().write("a.yaml", "size: 2\n")
    assert "yaml" not in imports_of_a_passing_check(repo)
