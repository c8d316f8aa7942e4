"""Tests how `agents` edits a user's files."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.agents.settings import with_hooks
from gitops_guard.agents.vendors import VENDORS
from gitops_guard.check.agent_files import SECTION_END, SECTION_START, SETTINGS
from tests.support.documents import values
from tests.support.repos import PERMIT_ALL, POLICY

CLAUDE = SETTINGS["claude"]
FILES = ["AGENTS.md", "CLAUDE.md", *SETTINGS.values()]
EARLIER_INSTRUCTIONS = Path(__file__).with_name("earlier_instructions.txt")


def new_files(repo):
    return sorted(repo.git("ls-files", "--others", "--modified").split())


def test_a_second_run_changes_nothing_and_check_tells_whether_one_would(shop):
    assert (shop.run("agents", "--check").status, new_files(shop)) == (1, [])
    assert (shop.run("agents").status, new_files(shop)) == (0, sorted(FILES))
    shop.policy(owner="@example/other", permit=PERMIT_ALL).land()
    assert (shop.run("agents").status, shop.run("agents", "--check").status, new_files(shop)) == (0, 0, [])


def test_the_for_option_picks_the_agents_and_a_later_run_keeps_to_them(shop):
    shop.run("agents", "--for", "cursor,codex")
    assert new_files(shop) == sorted(["AGENTS.md", SETTINGS["cursor"], SETTINGS["codex"]])
    assert shop.run("agents", "--check").status == 0
    assert "did you mean `claude`" in shop.run("agents", "--for", "cloude").err


def test_the_text_around_the_section_stays_and_an_old_section_is_replaced(shop):
    head, tail = "\ufeff# Notes\r\n\r\n".encode(), b"\r\nMore, with no line end"
    shop.write("AGENTS.md", head + f"{SECTION_START}\r\nold\r\n{SECTION_END}".encode() + tail).run("agents")
    content = (shop.path / "AGENTS.md").read_bytes()
    assert (content.startswith(head), content.endswith(tail), b"\nold" in content) == (True, True, False)
    assert content.count(b"\n") == content.count(b"\r\n")


def is_subsequence(old, new):
    rest = iter(new)
    return all(each in rest for each in old)


hook_lists = st.lists(values, max_size=2)
hooks = st.dictionaries(st.sampled_from(["Stop", "stop", "sessionStart", "PreToolUse"]), hook_lists)
settings = st.fixed_dictionaries({}, optional={"env": values, "hooks": hooks, "version": st.just(1), "z": values})


@given(settings, st.sampled_from([None, 2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(list(VENDORS)))
def test_settings_keep_every_character_and_gain_only_the_hooks(old, indent, newline, name):
    vendor, command = VENDORS[name], f"gitops-guard agent-hook {name}"
    text = json.dumps(old, indent=indent, ensure_ascii=False).replace("\n", newline)
    merged, own = with_hooks("a.json", text, vendor, command), old.get("hooks", {})
    added = {event: [*own.get(event, []), vendor.entry(command)] for event in vendor.events}
    assert json.loads(merged) == vendor.head | old | {"hooks": own | added}
    assert (is_subsequence(text, merged), with_hooks("a.json", merged, vendor, command)) == (True, merged)


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        (CLAUDE, b'{\n  // mine\n  "a": 1}', f"{CLAUDE}:2: not valid JSON"),
        (CLAUDE, b'{"hooks": []}', "`hooks` is not an object"),
        (CLAUDE, b'{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        ("AGENTS.md", b"a\n\xff", "AGENTS.md:2: not valid UTF-8"),
        ("AGENTS.md", f"a\n{SECTION_START}\nmine".encode(), "AGENTS.md:2: the marks"),
    ],
)
def test_an_unreadable_file_stops_the_command_before_anything_is_written(shop, file, content, said):
    result = shop.write(file, content).land().run("agents")
    assert (result.status, said in result.err, new_files(shop)) == (2, True, [])


@pytest.mark.parametrize("link", ["AGENTS.md", ".claude"])
def test_a_link_out_of_the_repository_is_not_followed(shop, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    result = shop.link(link, outside / "notes.md" if link.endswith(".md") else outside).land().run("agents")
    assert (result.status, list(outside.iterdir()), new_files(shop)) == (2, [], [])


def test_a_link_inside_is_kept_and_both_its_ends_are_guardrails(shop):
    shop.write("CLAUDE.md", "# Notes\n").link("AGENTS.md", "CLAUDE.md").run("agents")
    text = shop.land().read("CLAUDE.md")
    assert ((shop.path / "AGENTS.md").is_symlink(), text.count(SECTION_START), "@AGENTS" in text) == (True, 1, False)
    assert shop.write("CLAUDE.md", "# Notes\n").delete("AGENTS.md").check().kinds == ["guardrail"] * 2


@pytest.mark.parametrize("file", FILES)
def test_once_on_the_base_each_file_is_a_guardrail_whatever_is_permitted_or_ignored(shop, file):
    shop.policy(permit=PERMIT_ALL, ignore=["**/*.md", ".*/**"], guardrails=["none"]).write(file, "{}\n").land()
    assert shop.append(file, "\n").check().kinds == []
    shop.run("agents")
    assert set(shop.land().write(file, "{}\n").check().kinds) == {"guardrail"}


def test_a_policy_with_another_path_is_named_in_the_hooks(shop):
    shop.move(POLICY, "ops/policy.yaml").run("agents", "--policy", "ops/policy.yaml")
    assert "agent-hook claude --policy ops/policy.yaml" in shop.read(CLAUDE)
    assert shop.run("agents", "--policy", "$(a).yaml").status == 2


SWITCHES = [
    ("copilot", ".github/copilot/settings.json"),
    ("copilot", ".github/copilot/settings.local.json"),
    ("copilot", ".claude/settings.json"),
    ("claude", ".claude/settings.local.json"),
    ("claude", ".github/copilot/settings.json"),
    ("codex", ".codex/config.toml"),
]


def hooks_off(file):
    return "[features]\nhooks = false\n" if file.endswith(".toml") else '{"disableAllHooks": true}\n'


@pytest.mark.parametrize(("name", "file"), SWITCHES)
def test_creating_a_file_that_can_turn_a_hook_off_is_refused_once_the_hook_is_on_the_base(shop, name, file):
    shop.policy(permit=PERMIT_ALL, ignore=[".*/**"], guardrails=["none"]).run("agents", "--for", "cursor")
    assert shop.land().write(file, hooks_off(file)).check().kinds == []
    shop.delete(file).run("agents", "--for", name)
    assert set(shop.land().write(file, hooks_off(file)).check().kinds) == {"guardrail"}


def test_a_link_does_not_bring_in_settings_that_turn_a_hook_off(shop):
    shop.policy(permit=PERMIT_ALL, guardrails=["none"]).run("agents", "--for", "copilot")
    shop.land().write("notes/settings.json", "{}\n").link(".github/copilot", "../notes")
    assert [(error.kind, error.file) for error in shop.check().errors] == [("guardrail", ".github/copilot")]
    shop.land().write("notes/settings.json", hooks_off("settings.json"))
    assert [(error.kind, error.file) for error in shop.check().errors] == [("guardrail", "notes/settings.json")]


def cursor_stop_hooks(repo):
    return json.loads(repo.read(SETTINGS["cursor"]))["hooks"]["stop"]


def test_cursors_loop_limit_is_lifted_only_for_our_stop_hook_and_only_if_unset(shop):
    foreign, limited = {"command": "lint"}, {"command": "uv run gitops-guard agent-hook cursor", "loop_limit": 9}
    shop.write(SETTINGS["cursor"], json.dumps({"hooks": {"stop": [foreign]}})).run("agents", "--for", "cursor")
    assert [entry.get("loop_limit", "unset") for entry in cursor_stop_hooks(shop)] == ["unset", None]
    shop.write(SETTINGS["cursor"], json.dumps({"hooks": {"stop": [foreign, limited]}})).run("agents")
    assert cursor_stop_hooks(shop) == [foreign, limited]


def test_the_files_of_an_earlier_release_pass_the_check_with_a_warning_and_are_upgraded(shop):
    entry = {"command": "gitops-guard agent-hook cursor", "timeout": 120}
    shop.write(SETTINGS["cursor"], json.dumps({"version": 1, "hooks": {"sessionStart": [entry], "stop": [entry]}}))
    shop.write("AGENTS.md", EARLIER_INSTRUCTIONS.read_bytes()).land()
    result = shop.run("agents", "--check")
    assert (result.status, "an earlier release" in result.err, result.out.count("would write")) == (0, True, 2)

    assert shop.replace("AGENTS.md", "Never make up", "Do make up").run("agents", "--check").status == 1

    shop.run("agents")
    assert (cursor_stop_hooks(shop), "`action:`" in shop.read("AGENTS.md")) == ([entry | {"loop_limit": None}], True)
    result = shop.run("agents", "--check")
    assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize("options", [(), ("--check",)])
def test_a_settings_file_that_git_ignores_gets_a_warning_until_it_is_added(shop, options):
    shop.write(".gitignore", ".claude/\n.cursor/\n").land().run("agents", "--for", "claude")
    result = shop.run("agents", *options)
    warning = f"warning: git ignores {CLAUDE}, so other clones will lack it; run `git add --force {CLAUDE}`\n"
    assert (result.status, result.err) == (0, warning)
    shop.git("add", "--force", CLAUDE)
    assert shop.run("agents", *options).err == ""
