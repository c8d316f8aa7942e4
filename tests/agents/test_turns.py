"""Tests the stop hook over the turns of a conversation: each turn is checked, and none is sent back twice."""

import json
import os

import pytest

from gitops_guard.agents import memory
from tests.support.agent_hooks import STOP, call, each_agent, placed
from tests.support.repos import PERMIT_ALL, Repo, guard

API = "apps/api.yaml"
AUTOSCALER = {
    "apiVersion": "autoscaling/v2",
    "kind": "HorizontalPodAutoscaler",
    "metadata": {"name": "api", "namespace": "shop"},
    "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "api"}, "minReplicas": 2, "maxReplicas": 6},
}
WARNING = "will take spec.replicas back"
# The counts at the stops of three turns, each of which is sent back once.
THREE_TURNS = [0, 1, 1, 2, 2, 3]


@pytest.fixture
def refused(shop):
    return shop.replace(API, '"15"', '"60"')


@pytest.fixture
def fragile(shop):
    """A change that passes, but that an autoscaler will take back."""
    return shop.write("apps/scaler.yaml", AUTOSCALER).land().replace(API, "replicas: 4", "replicas: 5")


def memory_folder(repo):
    return repo.path / ".git/gitops-guard/conversations"


def is_sent_back(repo, count, generation, hook="cursor", env=None, **more):
    given = placed("cursor", STOP["cursor"], repo.path) | {"loop_count": count, "generation_id": generation} | more
    result = guard(repo.path, "agent-hook", hook, env=env, stdin=json.dumps(given).encode())
    assert (result.status, result.err) == (0, "")
    return bool(result.out)


def stops(repo, counts, **more):
    return [is_sent_back(repo, count, f"g{number}", **more) for number, count in enumerate(counts)]


@pytest.mark.parametrize("counts", [THREE_TURNS, [0, 1] * 3], ids=["count goes on", "count starts again"])
def test_cursor_is_sent_back_once_in_every_turn(refused, counts):
    assert stops(refused, counts) == [True, False] * 3
    assert refused.git("status", "--porcelain", "--ignored") == f"M {API}"


def test_the_turn_after_a_passing_turn_is_still_checked(refused):
    assert stops(refused, [0, 1]) == [True, False]
    assert not is_sent_back(refused.replace(API, '"60"', '"20"'), 1, "passing")
    assert is_sent_back(refused.replace(API, '"20"', '"70"'), 1, "refused again")


def test_the_turn_after_an_aborted_follow_up_is_still_checked(refused):
    assert is_sent_back(refused, 0, "first")
    assert not is_sent_back(refused, 1, "second", status="aborted")
    assert is_sent_back(refused, 1, "third")


@pytest.mark.parametrize(
    ("second_hook", "generations"),
    [("claude", "abcdef"), ("cursor", "abcdef"), ("claude", ["c1"] * 6), ("claude", [None] * 6)],
    ids=["Claude's too", "the same twice", "the conversation's id for each answer", "no id for an answer"],
)
def test_two_calls_for_one_stop_agree(refused, second_hook, generations):
    answers = [
        [is_sent_back(refused, count, generation, hook) for hook in ("cursor", second_hook)]
        for count, generation in zip(THREE_TURNS, generations, strict=True)
    ]
    assert answers == [[True, True], [False, False]] * 3


def test_conversations_do_not_share_a_count(refused):
    assert is_sent_back(refused, 0, "g1", conversation_id="one")
    assert is_sent_back(refused, 4, "g2", conversation_id="two")
    assert not is_sent_back(refused, 1, "g3", conversation_id="one")


@pytest.mark.parametrize(
    "name", ["../../../outside", "\0\ud800", "x" * 100_000, 7, None], ids=lambda name: ascii(name)[:9]
)
def test_any_conversation_id_works_and_never_becomes_a_file_name(refused, name):
    assert stops(refused, THREE_TURNS[:3], conversation_id=name) == [True, False, True]
    assert {path.name.partition("-")[0] for path in memory_folder(refused).iterdir()} == {"record"}
    assert refused.git("status", "--porcelain", "--ignored") == f"M {API}"


def test_the_memory_is_bounded_and_keeps_the_newest_conversation(refused, monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 500)
    for number in range(20):
        is_sent_back(refused, 0, "g", conversation_id=f"old {number}", status="aborted")
    assert stops(refused, THREE_TURNS[:3]) == [True, False, True]
    assert sum(path.stat().st_size for path in memory_folder(refused).iterdir()) <= 500


def test_a_damaged_memory_costs_one_more_follow_up_at_most(refused):
    assert is_sent_back(refused, 0, "first")
    for path in memory_folder(refused).iterdir():
        path.write_bytes(b"\xff{")
    assert stops(refused, [1, 2, 2, 3]) == [True, False, True, False]


def test_where_the_git_folder_cannot_be_written_the_cache_remembers(refused, cache):
    refused.write(".git/gitops-guard", "a file is in the way")
    assert stops(refused, THREE_TURNS) == [True, False] * 3
    assert os.listdir(cache) == ["conversations"]


def test_with_no_place_to_write_the_hook_refuses_without_a_loop_and_says_what_it_may_miss(refused):
    refused.write(".git/gitops-guard", "a file is in the way")
    env = {"GITOPS_GUARD_CACHE": str(refused.path.parent / "file")}
    (refused.path.parent / "file").touch()
    text = call(refused, "cursor", STOP, env)
    assert ('"60" → "40"' in text, "may miss later turns" in text) == (True, True)
    assert stops(refused, [1, 2, 3], env=env) == [False, True, False]


def test_a_cache_inside_the_work_tree_is_not_written_to(refused):
    refused.write(".git/gitops-guard", "a file is in the way")
    assert is_sent_back(refused, 0, "first", env={"GITOPS_GUARD_CACHE": str(refused.path / "cache")})
    assert not (refused.path / "cache").exists()


def test_a_folder_that_is_no_repository_is_reported_once_in_every_turn(shop, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    assert stops(shop, THREE_TURNS, workspace_roots=[str(folder)]) == [True, False] * 3


@each_agent
def test_a_fragile_warning_is_sent_once_in_a_conversation(fragile, name):
    text = call(fragile, name, STOP)
    assert ("passes the change" in text, "may not do its job" in text, WARNING in text) == (True, True, True)
    # Its line moves, and it is still the same warning.
    assert call(fragile.write(API, f"# A note\n{fragile.read(API)}"), name, STOP) == ""
    another = dict.fromkeys({"conversation_id", "session_id", "sessionId"} & STOP[name].keys(), "another")
    assert WARNING in call(fragile, name, STOP, **another)


def test_a_new_warning_is_sent_without_the_old_one(fragile):
    scaler = AUTOSCALER | {"metadata": {"name": "worker", "namespace": "shop"}}
    scaler["spec"] = AUTOSCALER["spec"] | {"scaleTargetRef": {"kind": "Deployment", "name": "worker"}}
    fragile.policy(permit=PERMIT_ALL).write("apps/worker-scaler.yaml", scaler).land()
    assert "drives Deployment/api" in call(fragile.replace(API, "replicas: 5", "replicas: 6"), "claude", STOP)
    text = call(fragile.replace("apps/worker.yaml", "replicas: 2", "replicas: 3"), "claude", STOP)
    assert ("drives Deployment/worker" in text, "drives Deployment/api" in text) == (True, False)


def test_a_warning_goes_along_with_a_refusal_once(fragile):
    text = call(fragile.replace(API, '"15"', '"60"'), "claude", STOP)
    assert ("refuses the change" in text, WARNING in text) == (True, True)
    text = call(fragile, "claude", STOP)
    assert ("refuses the change" in text, WARNING in text) == (True, False)
    assert call(fragile.replace(API, '"60"', '"15"'), "claude", STOP) == ""


def test_a_warning_that_was_cut_off_is_sent_in_a_later_turn(fragile):
    fragile.replace(API, "replicas: 5", "replicas: 4")
    for number in range(60):
        fragile.write(f"apps/new-{number}.yaml", f"key{number}: 1\n")
    fragile.land()
    for number in range(60):
        fragile.write(f"apps/new-{number}.yaml", f"key{number}: {number + 5}\n")
    assert WARNING not in call(fragile.replace(API, "replicas: 4", "replicas: 5"), "claude", STOP)
    fragile.git("restore", ".")
    assert WARNING in call(fragile.replace(API, "replicas: 4", "replicas: 5"), "claude", STOP)


def test_a_linked_work_tree_keeps_the_memory_in_its_git_folder(shop, tmp_path):
    shop.git("worktree", "add", "--quiet", "-b", "task", tmp_path / "task")
    assert stops(Repo(tmp_path / "task").replace(API, '"15"', '"60"'), THREE_TURNS[:3]) == [True, False, True]
    assert (shop.path / ".git/worktrees/task/gitops-guard/conversations").is_dir()
