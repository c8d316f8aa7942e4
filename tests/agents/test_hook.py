"""Tests each agent's hook with the input and the output that its vendor documents. No agent is run."""

import json
import subprocess
import time

import pytest

from gitops_guard.agents import hook
from gitops_guard.agents.session import Session
from gitops_guard.agents.vendors import VENDORS
from gitops_guard.check.agent_files import SETTINGS
from tests.support.agent_hooks import ANSWERS, START, STOP, call, each_agent, placed, text_in
from tests.support.repos import EXAMPLES, POLICY, Repo, clean_env, guard

API = "apps/api.yaml"


@each_agent
def test_the_start_gives_the_scope(shop, name):
    text = call(shop, name, START)
    assert ("scale-api" in text, "DB_POOL_SIZE: 15 now, 5 to 40" in text, "apps/api.yaml:29" in text) == (True,) * 3


@each_agent
def test_a_pass_prints_nothing_and_a_refusal_goes_back_once_with_the_repair(shop, name):
    assert call(shop.replace(API, '"15"', '"20"'), name, STOP) == ""
    assert '"60" → "40"' in call(shop.replace(API, '"20"', '"60"'), name, STOP)
    assert call(shop, name, STOP, **({"loop_count": 1} if name == "cursor" else {"stop_hook_active": True})) == ""


@each_agent
def test_an_agent_is_restricted_even_under_a_persons_name(shop, name):
    shop.policy(people="dana@example.com").land().git("config", "user.email", "dana@example.com")
    assert shop.replace(API, "value: info", "value: debug").check().kinds == []
    assert "not on the list" in call(shop, name, STOP)


@each_agent
@pytest.mark.parametrize("events", [START, STOP], ids=["start", "stop"])
def test_the_agent_is_told_when_the_check_cannot_be_made(shop, name, events):
    text = call(shop.append(POLICY, "permits: 1\n").land(), name, events)
    assert ("nothing has been checked" in text, f"{POLICY}:" in text) == (True, True)


def test_the_agent_is_told_when_the_check_would_outlast_the_hook(shop, monkeypatch):
    monkeypatch.setattr(hook, "HOOK_SECONDS", 10.05)
    monkeypatch.setattr(Session, "check", lambda session: time.sleep(30))
    assert "it took too long" in call(shop, "claude", STOP)


@each_agent
def test_a_long_refusal_is_cut_by_us_and_keeps_the_repair(shop, name):
    for number in range(60):
        shop.write(f"apps/new-{number}.yaml", f"é{number}: 1\n")
    shop.land()
    for number in range(60):
        shop.write(f"apps/new-{number}.yaml", f"é{number}: {number + 5}\n")
    text = call(shop.replace(API, '"15"', '"60"'), name, STOP)
    assert (len(text.encode()) <= VENDORS[name].most_bytes, '"60" → "40"' in text, "cut here" in text) == (True,) * 3


def test_the_start_renders_nothing(repo, builds):
    text = call(repo.lay(EXAMPLES / "flux").land(), "claude", START)
    assert ("chart-releases" in text, "db-connections: the sum" in text, builds) == (True, True, [])


def test_cursor_may_call_claudes_hook_and_a_stop_by_its_user_is_final(shop):
    given = placed("cursor", STOP["cursor"], shop.replace(API, '"15"', '"60"').path)
    answers = [
        guard(shop.path, "agent-hook", "claude", stdin=json.dumps(given | more).encode()).out
        for more in ({}, {"loop_count": 1}, {"status": "aborted"})
    ]
    assert list(map(bool, answers)) == [True, False, False]


@pytest.mark.parametrize("given", [b"", b"[1]", b"{", b"\xff", b"[" * 100_000], ids=lambda each: str(each[:3]))
def test_input_that_is_not_a_json_object_is_an_error(shop, given):
    result = guard(shop.path, "agent-hook", "claude", stdin=given)
    assert (result.status, result.out, "not one JSON object" in result.err) == (2, "", True)


@each_agent
def test_the_command_in_the_settings_runs_in_a_shell(shop, name):
    shop.run("agents")
    entry = json.loads(shop.land().read(SETTINGS[name]))["hooks"][VENDORS[name].events[1]][0]
    command = entry.get("bash") or entry.get("hooks", [entry])[0]["command"]
    given = json.dumps(placed(name, STOP[name], shop.replace(API, '"15"', '"60"').path / "apps"))
    done = subprocess.run(command, shell=True, input=given, env=clean_env(), capture_output=True, text=True, check=True)
    assert "db-connections" in text_in(json.loads(done.stdout), ANSWERS[name][1])


def test_a_refusal_and_the_instructions_explain_each_action_in_the_same_words(shop):
    shop.run("agents")
    instructions = shop.land().read("AGENTS.md")
    lead = call(shop.replace(API, '"15"', '"60"'), "claude", STOP).partition("\n\n")[0]
    meanings = [line for line in lead.splitlines() if line.startswith("- ")]
    assert [line.split("`")[1] for line in meanings] == ["repair", "undo", "ask"]
    assert [line for line in meanings if line not in instructions] == []
    assert "says to ask" not in lead + instructions


@pytest.fixture
def other_shop(tmp_path):
    return Repo(tmp_path / "other").lay(EXAMPLES / "shop").land()


def in_project(repo):
    return {"CLAUDE_PROJECT_DIR": str(repo.path)}


@pytest.mark.parametrize("place", ["guarded", "unguarded", "no repository", "deleted"])
def test_claudes_project_is_checked_wherever_the_agent_has_gone(shop, tmp_path, place):
    folder = tmp_path / "elsewhere"
    if place == "guarded":
        Repo(folder).lay(EXAMPLES / "shop").land()
    elif place == "unguarded":
        Repo(folder).write("a.txt", "a").land()
    elif place == "no repository":
        folder.mkdir()
    assert call(shop, "claude", STOP, in_project(shop), cwd=str(folder)) == ""
    assert "scale-api" in call(shop, "claude", START, in_project(shop), cwd=str(folder))
    text = call(shop.replace(API, '"15"', '"60"'), "claude", STOP, in_project(shop), cwd=str(folder))
    assert text.startswith(f"In {shop.path}: gitops-guard refuses")


def test_a_guarded_repository_that_the_agent_has_entered_is_checked_too(shop, other_shop):
    text = call(other_shop.replace(API, '"15"', '"60"'), "claude", STOP, in_project(shop))
    assert text.startswith(f"In {other_shop.path}: gitops-guard refuses")


def test_a_folder_of_the_project_is_not_checked_twice(shop):
    text = call(shop.replace(API, '"15"', '"60"'), "claude", STOP, in_project(shop), cwd=str(shop.path / "apps"))
    assert (text.startswith("gitops-guard refuses"), text.count("gitops-guard refuses")) == (True, 1)


def test_in_a_linked_work_tree_only_the_agents_own_edits_are_checked(shop, tmp_path):
    shop.git("worktree", "add", "--quiet", "-b", "task", tmp_path / "task")
    task = Repo(tmp_path / "task")
    shop.replace(API, "value: info", "value: debug")
    assert call(task, "claude", STOP, in_project(shop)) == ""
    text = call(task.replace(API, '"15"', '"60"'), "claude", STOP, in_project(shop))
    assert ('"60" → "40"' in text, "debug" in text) == (True, False)


def test_another_agent_that_inherits_claudes_variable_ignores_it(shop, other_shop):
    assert call(shop, "codex", STOP, in_project(other_shop.replace(API, '"15"', '"60"'))) == ""


def test_deleting_the_policy_does_not_hide_one_of_several_roots(shop, other_shop):
    text = call(shop.delete(POLICY), "cursor", STOP, workspace_roots=[str(other_shop.path), str(shop.path)])
    assert (text.startswith(f"In {shop.path}: "), "guardrail" in text) == (True, True)


def test_a_long_refusal_in_one_root_leaves_room_for_the_next(shop, other_shop):
    for number in range(60):
        shop.write(f"apps/new-{number}.yaml", f"key{number}: 1\n")
    shop.land()
    for number in range(60):
        shop.write(f"apps/new-{number}.yaml", f"key{number}: {number + 5}\n")
    other_shop.replace(API, '"15"', '"60"')
    text = call(shop, "cursor", STOP, workspace_roots=[str(shop.path), str(other_shop.path)])
    assert ("cut here" in text, '"60" → "40"' in text) == (True, True)
    assert len(text.encode()) <= VENDORS["cursor"].most_bytes
