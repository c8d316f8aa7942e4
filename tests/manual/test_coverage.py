"""The manual documents every command, flag, key and kind of finding, on the page where a reader looks for it.

A name counts only as a whole word inside a code span. An example, or a longer name that contains it, does not count.
"""

import re

import click
import pytest
import yaml

from gitops_guard.cli import cli
from gitops_guard.model.findings import FindingKind
from gitops_guard.policy.schema_files import load_schema
from tests.support.manual import PAGES, prose_of, read, sections_of
from tests.support.repos import ROOT

DOCS = ROOT / "docs"
# commands.md has the flags that several commands share, so it counts for each command too.
PAGE_OF_COMMAND = {
    "check": "commands",
    "explain": "commands",
    "fix": "agents",
    "agents": "agents",
    "agent-hook": "agents",
    "mcp": "agents",
    "init": "init",
    "lint": "authoring",
    "scope": "authoring",
    "replay": "authoring",
    "test": "authoring",
    "render": "environments",
    "fetch": "remote",
    "verify": "verify",
}
# The keys below any other top-level key are in policy.md.
PAGES_OF_KEY = {
    "environments": ["environments", "terraform", "flux-operator"],
    "remote": ["remote"],
    "mirrors": ["remote"],
    "agent_signs": ["trust"],
    "include": ["trust"],
    "verify": ["verify", "policy"],
}


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def names_in(text):
    return {name for span in code_spans(text) for name in re.findall(r"[\w-]+", span)}


def documented_on(*pages):
    return {name for page in pages for name in names_in(prose_of(DOCS / f"{page}.md"))}


def commands():
    context = click.Context(cli)
    every = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    return {name: command for name, command in every.items() if not command.hidden}


def flags_of(command):
    names = (name for option in command.params for name in (*option.opts, *option.secondary_opts))
    return {name for name in names if name.startswith("--")}


def keys_below(part, schema, seen=()):
    """Yields each key that a part of a schema allows, at any depth."""
    if isinstance(part, list):
        for item in part:
            yield from keys_below(item, schema, seen)
    elif isinstance(part, dict):
        yield from part.get("properties", ())
        if (reference := part.get("$ref")) and reference not in seen:
            yield from keys_below(schema["$defs"][reference.rpartition("/")[2]], schema, (*seen, reference))
        yield from keys_below([child for key, child in part.items() if key != "$defs"], schema, seen)


def test_a_name_counts_only_as_a_whole_word_in_a_code_span():
    assert names_in("Pass `--no-cache` or `bound.max`, but not --offline.") == {"--no-cache", "bound", "max"}


@pytest.mark.parametrize("name", commands())
def test_a_command_and_each_of_its_flags_are_on_its_page(name):
    page = PAGE_OF_COMMAND[name]
    assert name in documented_on(page) & documented_on("commands")
    assert flags_of(commands()[name]) - documented_on(page, "commands") == set()


def test_each_flag_that_the_manual_gives_to_a_command_exists():
    known = {name: flags_of(command) | {"--help"} for name, command in commands().items()}
    spans = [span.removeprefix("gitops-guard ").split() for page in PAGES for span in code_spans(prose_of(page))]
    given = {(words[0], word) for words in spans if words and words[0] in known for word in words[1:]}
    flags = {(name, flag[0]) for name, word in given if (flag := re.match(r"--[\w-]+", word))}
    assert flags and {(name, flag) for name, flag in flags if flag not in known[name]} == set()


@pytest.mark.parametrize("key", load_schema("policy")["properties"])
def test_a_key_of_the_policy_and_all_keys_below_it_are_on_their_page(key):
    schema = load_schema("policy")
    assert key in documented_on("policy")
    pages = PAGES_OF_KEY.get(key, ["policy"])
    assert set(keys_below(schema["properties"][key], schema)) - documented_on(*pages) == set()


def test_each_key_of_a_test_file_is_on_its_page():
    schema = load_schema("test")
    keys = set(keys_below(schema, schema))
    assert keys and keys - documented_on("authoring") == set()


def test_each_input_and_output_of_the_action_has_a_line_in_a_table():
    action = yaml.safe_load(read(ROOT / "action.yml"))
    in_tables = re.findall(r"^\| `([\w-]+)` \|", read(DOCS / "action.md"), re.MULTILINE)
    assert {*action["inputs"], *action["outputs"]} - set(in_tables) == set()


def test_each_variable_that_the_guard_reads_is_in_the_manual():
    sources = "".join(map(read, (ROOT / "gitops_guard").rglob("*.py")))
    variables = set(re.findall(r'(?:\.get\(|_VARIABLE = )"(GITOPS_GUARD_[A-Z_]+)"', sources))
    assert variables and variables - documented_on(*(page.stem for page in DOCS.glob("*.md"))) == set()


@pytest.mark.parametrize("kind", FindingKind)
def test_each_kind_of_finding_has_a_section_with_an_example_and_a_cure(kind):
    page = DOCS / "findings.md"
    section = prose_of(page).partition(f"\n## {kind}\n")[2].partition("\n## ")[0]
    assert "**Cure.**" in section
    assert kind in {example.heading for example in sections_of(page)}
