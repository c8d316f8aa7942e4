"""A cached build is reused only while it is still valid. tests/soundness varies the files and the options."""

import os
import shutil
import subprocess
import sys

import pytest

from gitops_guard.cores import usable_cores
from gitops_guard.render import runner
from tests.support.documents import config_map_text
from tests.support.repos import EXAMPLES, ROOT, clean_env
from tests.support.shims import Shim

pytestmark = pytest.mark.needs("kustomize", "helm")


def in_new_process(repo, *args, **variables):
    command = [sys.executable, "-m", "gitops_guard", *args]
    done = subprocess.run(command, cwd=repo.path, env=clean_env(**variables), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_another_process_runs_each_program_once_for_its_version_and_builds_nothing(repo, tmp_path):
    shims = [Shim(tmp_path / "bin", "kustomize", "v5.8.1"), Shim(tmp_path / "bin", "helm", "v4.0.0")]
    repo.lay(EXAMPLES / "flux").land().replace("apps/booking/release.yaml", "connections: 12", "connections: 13")
    cold = in_new_process(repo, "check", PYTHONHASHSEED="1", **shims[0].env)
    assert ["build" in shims[0].take_calls(), "template" in shims[1].take_calls()] == [True, True]
    assert in_new_process(repo, "check", PYTHONHASHSEED="2", SHLVL="7", **shims[0].env) == cold
    assert [shim.take_calls() for shim in shims] == [["version"], ["version"]]


def test_a_hit_needs_no_folder_and_no_thread(site, monkeypatch):
    site.kustomize(config_map_text("a")).render()
    monkeypatch.setattr(runner.Runner, "run", None)
    assert site.value() == "a"


def test_an_edit_to_the_guards_own_code_builds_again(site, tmp_path):
    package = shutil.copytree(ROOT / "gitops_guard", tmp_path / "copy/gitops_guard")
    shutil.copytree(ROOT / "schemas", tmp_path / "copy/schemas")
    shim = Shim(tmp_path / "bin", "kustomize", "v5.8.1")
    site.kustomize(config_map_text("a"))

    def builds():
        in_new_process(site.repo, "render", PYTHONPATH=str(package.parent), **shim.env)
        return shim.take_calls().count("build")

    assert (builds(), builds()) == (1, 0)
    with open(package / "render/helm.py", "a") as file:
        file.write("# An edit.\n")
    assert builds() == 1


class TestTheProgram:
    @pytest.fixture
    def shim(self, site, tmp_path):
        site.kustomize(config_map_text("BY_VERSION"))
        return Shim(tmp_path / "bin", "kustomize", "v5.7.0")

    def test_the_cache_follows_the_version_that_builds_use_and_not_the_repositorys_tool_versions(self, site, shim):
        site.repo.write(".tool-versions", "v5.0.0").land()
        assert site.value(env=shim.env) == "by-v5.7.0"
        shim.choose("v5.8.0")
        assert site.value(env=shim.env) == "by-v5.8.0"

    def test_a_program_that_reports_no_version_is_identified_by_its_file(self, site, shim):
        shim.choose("devel")
        assert site.built_again(env=shim.env) == []
        shim.file.write_text(shim.file.read_text().replace("by-", "my-"))
        assert site.value(env=shim.env) == "my-devel"

    def test_a_program_that_has_become_too_old_is_refused_despite_the_cache(self, site, shim):
        assert site.render(env=shim.env).status == 0
        shim.choose("v4.5.7")
        cold = site.render("--no-cache", env=shim.env)
        assert (cold.status, "the guard needs 5.0" in cold.err) == (2, True)
        assert [site.render(env=shim.env) for _ in range(2)] == [cold, cold]

    @pytest.fixture
    def only_git(self, tmp_path):
        (tmp_path / "few").mkdir()
        (tmp_path / "few/git").symlink_to(shutil.which("git"))
        return {"PATH": str(tmp_path / "few")}

    def test_a_missing_program_is_reported_despite_the_cache(self, site, only_git):
        assert site.kustomize(config_map_text("a")).render().status == 0
        cold = site.render("--no-cache", env=only_git)
        assert (cold.status, site.render(env=only_git)) == (2, cold)

    @pytest.mark.needs("kubectl", "kustomize")
    def test_a_build_by_kubectl_is_not_reused_for_kustomize(self, site, only_git, tmp_path, cache_misses):
        (tmp_path / "few/kubectl").symlink_to(shutil.which("kubectl"))
        assert site.kustomize(config_map_text("a")).built_again(env=only_git) == []
        (tmp_path / "few/kustomize").symlink_to(shutil.which("kustomize"))
        assert (site.value(env=only_git), len(cache_misses)) == ("a", 1)

    @pytest.mark.needs("kubectl")
    def test_kubectl_gets_no_flag_from_the_users_settings(self, site, only_git, tmp_path):
        (tmp_path / "few/kubectl").symlink_to(shutil.which("kubectl"))
        defaults = "[{command: kustomize, options: [{name: output, default: /dev/null}]}]"
        (tmp_path / "kuberc").write_text(
            f"apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ndefaults: {defaults}\n"
        )
        assert site.kustomize(config_map_text("a")).value(env=only_git | {"KUBERC": str(tmp_path / "kuberc")}) == "a"


class TestBuildsThatAreNotCached:
    def test_a_build_that_may_fetch_by_itself_is_not_cached(self, site):
        assert site.kustomize(config_map_text("a")).built_again() == []
        assert len(site.built_again("--allow-remote")) == 1

    def test_a_failed_build_is_not_cached_because_its_message_may_quote_anything(self, site):
        site.helm('{{ fail "open-sesame" }}')
        first = site.render()
        assert ("open-sesame" in first.out + first.err, site.render(), site.stored()) == (True, first, "")

    def test_a_fault_of_the_machine_is_not_cached(self, site, tmp_path):
        shim, broken = Shim(tmp_path / "bin", "kustomize", "v5.8.1"), tmp_path / "broken"
        shim.file.write_text(shim.file.read_text().replace("output=", f"[ -e {broken} ] && exit 137\noutput=", 1))
        broken.touch()
        assert site.kustomize(config_map_text("a")).render(env=shim.env).status == 2
        broken.unlink()
        assert site.value(env=shim.env) == "a"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux binds a process to cores")
def test_usable_cores_counts_only_the_cores_that_the_process_is_bound_to():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, cores)
