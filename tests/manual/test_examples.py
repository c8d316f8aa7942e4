"""Every fenced block of the manual is run, and the output that a page shows is the real one."""

import ast
import re

import pytest

from gitops_guard.model.findings import FindingKind
from tests.manual.steps import ELLIPSIS, Example, shows
from tests.support.manual import PAGES, Block, read, sections, sections_of
from tests.support.repos import ROOT


def example(section):
    name = f"{section.blocks[0].page.stem}.md-{section.blocks[0].line}"
    return pytest.param(section, id=name, marks=pytest.mark.needs("bash", *section.needs))


@pytest.mark.parametrize("section", list(map(example, sections("example"))))
def test_an_example_gives_the_output_that_its_page_shows(repo, request, section):
    steps = Example(repo, section.name, renew=request.config.option.snapshot_update)
    for block in section.blocks:
        steps.run(block)
    last = section.blocks[-1]
    lines = last.text.splitlines() if last.language == "console" else []
    has_output = any(line.strip() not in ("", ELLIPSIS) and not line.startswith("$ ") for line in lines)
    ends_in_a_check = has_output or last.language == "run" or request.config.option.snapshot_update
    assert ends_in_a_check, f"{last.place}: end the example with a command and its output, or nothing checks it"
    if last.page.name == "findings.md" and section.heading in list(FindingKind):
        # A report names the kinds of its findings in this line, also where the page leaves the line out.
        kinds = " ".join(re.findall(r"run `gitops-guard explain (.*)`", steps.output)).split()
        assert section.heading in kinds, f"{last.place}: this example gives no finding of its section's kind"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_block_of_a_page_is_run_by_a_test(page):
    asked_for = _names_that_tests_ask_for()
    not_run = [
        block.place
        for section in sections_of(page)
        if section.keyword is None or (section.keyword == "blocks" and section.name not in asked_for)
        for block in section.blocks
    ]
    assert not_run == []


def _names_that_tests_ask_for():
    sources = [text for text in map(read, (ROOT / "tests").rglob("*.py")) if "named_blocks(" in text]
    calls = (node for text in sources for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    return {ast.literal_eval(call.args[0]) for call in calls if ast.unparse(call.func) == "named_blocks"}


@pytest.mark.parametrize(
    ("shown", "output", "is_shown"),
    [
        ("a\nb\n", "a\nb\n", True),
        ("a\n", "a\nb\n", False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("...\nb\n", "ab\n", False),
        ("", "a\n", False),
    ],
)
def test_only_an_ellipsis_lets_a_page_leave_lines_out(shown, output, is_shown):
    assert shows(shown, output) == is_shown


@pytest.mark.needs("bash")
@pytest.mark.parametrize(
    "text", ["$ gitops-guard check\nFAILED: 1 error\n", "$ gitops-guard check --no-such-flag\n...\n"]
)
def test_a_wrong_output_or_a_broken_command_fails_its_example(repo, text):
    with pytest.raises(AssertionError, match=r"README\.md:1"):
        Example(repo, "shop").run(Block(ROOT / "README.md", 1, "console", text))
