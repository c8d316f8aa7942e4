"""One Guard holds all the state of a run, and all commands agree on who is restricted."""

import gc
import weakref
from contextlib import closing
from datetime import datetime

import pytest

from gitops_guard.check.guard import CheckRequest, Guard
from gitops_guard.repo.git import Repository
from gitops_guard.repo.proposals import of_checkout
from tests.support.repos import NOW, clean_env

SCALE = {"id": "scale", "resource": "Deployment/*", "operation": "scale"}


def check(repo):
    with closing(Repository(str(repo.path), clean_env())) as repository:
        guard = Guard(repository, clean_env())
        request = CheckRequest(datetime.fromisoformat(NOW), "dana")
        return guard, guard.check(of_checkout(guard.blobs, None, False), request)


def test_a_run_ignores_the_current_folder_and_the_variables_of_the_process(shop, monkeypatch, tmp_path):
    shop.policy(people=["dana"]).land().replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path))
    _, report = check(shop)
    assert (report.held, len(report.changes)) == (False, 1)


def test_a_run_with_a_rate_is_garbage_collected_afterwards(shop):
    shop.policy(permit=[SCALE | {"rate": {"max": 1, "per": "24h"}}]).land()
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").land(at="2026-12-25T10:00:00Z")
    guard, report = check(shop.replace("apps/api.yaml", "replicas: 5", "replicas: 6"))
    assert [each.kind for each in report.errors] == ["rate"]
    parsed = weakref.ref(guard.comparer.parse_cache)
    del guard
    gc.collect()
    assert parsed() is None


@pytest.mark.parametrize("sign", ["none", "branch", "variable", "trailer"])
def test_scope_and_check_agree_on_who_is_restricted(shop, sign):
    author = ("--author", "dana@example.com")
    shop.policy(people=["dana@example.com"]).land()
    shop.git("switch", "--quiet", "--create", "claude/fix" if sign == "branch" else "fix")
    shop.commit("Fix\n\nCo-authored-by: Copilot <copilot@github.com>" if sign == "trailer" else "Fix")
    env = {"CURSOR_AGENT": "1"} if sign == "variable" else {}
    scope = shop.run("scope", "--format", "json", *author, env=env)
    assert scope.json["held"] == shop.check(*author, env=env).json["held"] == (sign != "none")


@pytest.mark.parametrize(("count", "status"), [(2, 0), (3, 0), (4, 1)])
def test_the_hook_blocks_only_a_commit_that_goes_further_over_the_budget(shop, count, status):
    def label(count):
        labels = {f"key{number}": "x" for number in range(count)}
        shop.write("new.yaml", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "new"}, "data": labels})

    label(0)
    shop.policy(budget={"changes": 1}, permit=[{"id": "all", "resource": "*/*", "operation": "any"}]).land()
    shop.git("switch", "--quiet", "--create", "work")
    label(3)
    shop.commit()
    label(count)
    shop.git("add", "--all")
    result = shop.check("--staged")
    assert (result.status, [each.kind for each in result.findings]) == (status, ["budget"])
