"""The real pre-commit installs the hooks from this project, and real commits go through them."""

import subprocess

import pytest
import yaml

from tests.support.installs import SMALL_POOL, pip_env, release
from tests.support.manual import named_blocks
from tests.support.needs import CEL_ENGINE, PACKAGE_INDEX
from tests.support.repos import EXAMPLES, POLICY, Repo

pytestmark = [pytest.mark.needs(PACKAGE_INDEX), pytest.mark.xdist_group("pre-commit")]
API = "apps/api.yaml"


class Hooks:
    """Installs hooks with the configuration of docs/hook.md, but from a local release."""

    def __init__(self, folder):
        [config] = named_blocks("pre-commit-config")
        [entry] = yaml.safe_load(config)["repos"]
        source = release(folder / "release")
        source.git("tag", "--force", entry["rev"])
        self._entry = entry | {"repo": str(source.path)}
        self._env = pip_env(PRE_COMMIT_HOME=str(folder / "home"), VIRTUALENV_NO_PERIODIC_UPDATE="1")

    def install(self, repo, hook="gitops-guard"):
        [chosen] = [listed for listed in self._entry["hooks"] if listed["id"] == hook]
        repo.write(".pre-commit-config.yaml", {"repos": [self._entry | {"hooks": [chosen]}]})
        if repo.git("rev-list", "--all"):
            repo.land()
        status, output = self.run(repo, "pre-commit", "install", "--install-hooks")
        assert status == 0, output

    def run(self, repo, *command):
        done = subprocess.run(command, cwd=repo.path, env=self._env, text=True, capture_output=True)
        return done.returncode, done.stdout + done.stderr

    def commit(self, repo, *args):
        """Returns whether a commit was made, and the output."""
        before = repo.git("rev-list", "--all")
        status, output = self.run(repo, "git", "commit", "--message", "Change", *args)
        assert (status == 0) == (repo.git("rev-list", "--all") != before), output
        return status == 0, output


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    return Hooks(tmp_path_factory.mktemp("hooks"))


def test_a_refused_change_stops_the_commit_and_its_repair_goes_through(shop, hooks):
    hooks.install(shop)
    shop.replace(API, "replicas: 4", "replicas: 1").git("add", API)
    made, output = hooks.commit(shop)
    assert (made, "error[scale-api]" in output, "apps/api.yaml:9" in output) == (False, True, True), output
    shop.replace(API, "replicas: 1", "replicas: 2").git("add", API)
    assert hooks.commit(shop)[0]


@pytest.mark.needs(CEL_ENGINE)
def test_the_hook_brings_the_engine_for_a_cel_rule(shop, hooks):
    hooks.install(shop.policy(invariants=[SMALL_POOL]))
    made, output = hooks.commit(shop.replace(API, '"15"', '"30"'), "--all")
    assert (made, "its pool is too large" in output) == (False, True), output
    assert hooks.commit(shop.replace(API, '"30"', '"29"'), "--all")[0]


def test_the_hook_sees_a_commit_that_only_deletes(shop, hooks):
    hooks.install(shop)
    shop.git("rm", "--quiet", "data/invoices.yaml")
    made, output = hooks.commit(shop)
    assert (made, "error[keep-data]" in output) == (False, True), output


@pytest.mark.parametrize("args", ["--all", API])
def test_the_hook_sees_files_that_git_commit_itself_stages(shop, hooks, args):
    hooks.install(shop)
    made, output = hooks.commit(shop.replace(API, "replicas: 4", "replicas: 1"), args)
    assert (made, "error[scale-api]" in output) == (False, True), output


def test_a_first_commit_is_judged_by_its_own_invariants(repo, hooks):
    hooks.install(repo.lay(EXAMPLES / "shop"))
    repo.replace(API, '"15"', '"50"').git("add", "--all")
    made, output = hooks.commit(repo)
    assert (made, "error[db-connections]" in output) == (False, True), output
    assert hooks.commit(repo.replace(API, '"50"', '"15"'), "--all")[0]


def test_a_linked_work_tree_is_judged_by_its_own_index(shop, hooks, tmp_path):
    hooks.install(shop)
    shop.git("worktree", "add", "--quiet", "-b", "repair", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    made, output = hooks.commit(linked.replace(API, "replicas: 4", "replicas: 1"), "--all")
    assert (made, "error[scale-api]" in output) == (False, True), output
    assert hooks.commit(linked.replace(API, "replicas: 1", "replicas: 5"), "--all")[0]


def test_the_lint_hook_stops_a_forbid_that_protects_nothing(shop, hooks):
    hooks.install(shop, "gitops-guard-lint")
    shop.replace(POLICY, "[PersistentVolumeClaim/*, Cluster/*]", "Cluster/pgg")
    made, output = hooks.commit(shop, "--all")
    assert (made, "keep-data" in output) == (False, True), output
    assert hooks.commit(shop.replace(POLICY, "Cluster/pgg", "Cluster/pg"), "--all")[0]


@pytest.mark.parametrize("hook", ["gitops-guard", "gitops-guard-lint"])
def test_run_all_files_passes_in_a_checkout_of_one_commit(shop, hooks, tmp_path, hook):
    hooks.install(shop, hook)
    checkout = Repo(tmp_path / "checkout")
    checkout.git("fetch", "--depth=1", shop.path, "main")
    checkout.git("checkout", "--detach", "FETCH_HEAD")
    status, output = hooks.run(checkout, "pre-commit", "run", "--all-files")
    assert (status, "Passed" in output) == (0, True), output
