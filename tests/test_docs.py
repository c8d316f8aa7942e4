import re

import click
import pytest
import yaml

from gitops_guard.cli import cli
from gitops_guard.policy.load import load_policy
from gitops_guard.policy.schema_files import load_schema
from gitops_guard.rules.invariants.kinds import KINDS
from tests.support.repos import POLICY, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/**/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


POLICIES = [
    pytest.param(block, id=f"{page.stem}-{index}")
    for page in PAGES
    for index, block in enumerate(blocks(page, "yaml"))
    if re.search(r"^version: 1", block, re.MULTILINE) and not re.search(r"^(tests|cases):", block, re.MULTILINE)
]


@pytest.mark.parametrize("text", POLICIES)
def test_every_policy_in_the_docs_is_valid(text):
    includes = yaml.safe_load(text).get("include", [])
    paths = [
        each["file"] if isinstance(each, dict) else each
        for each in ([includes] if isinstance(includes, str) else includes)
    ]
    policy = load_policy(POLICY, text.encode(), KINDS, lambda: paths, lambda path: b"version: 1\n")
    assert len(policy.permits) == text.count("operation:") - sum(row.operations != ("any",) for row in policy.forbids)


@pytest.mark.needs("kustomize", "helm")
def test_the_readmes_policy_gives_the_readmes_refusal(repo):
    readme = ROOT / "README.md"
    repo.lay(ROOT / "examples/flux").write(POLICY, blocks(readme, "yaml")[0]).land()
    repo.replace("clusters/prod/sizes.yaml", '"3"', '"10"')
    assert repo.check(format="text").out.startswith(blocks(readme, "text")[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if target.is_file() else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_flag_is_in_the_manual():
    context = click.Context(cli)
    commands = [cli.get_command(context, name) for name in cli.list_commands(context)]
    flags = {flag for command in commands if not command.hidden for each in command.params for flag in each.opts}
    assert sorted(flag for flag in flags if flag.startswith("--") and flag not in MANUAL) == []


def test_every_policy_key_is_in_the_manual():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
            for part in schema.values():
                yield from keys(part)

    assert (
        sorted(key for key in set(keys(load_schema("policy"))) if not re.search(rf"[`{{ ]{key}[`:,}}]", MANUAL)) == []
    )
