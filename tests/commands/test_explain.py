"""`explain` prints sections of docs/findings.md, and a report says which sections to read."""

import re

import pytest

from gitops_guard.model.findings import FindingKind
from gitops_guard.report.manual import PAGE
from tests.support.repos import ROOT, guard

KINDS = [kind.value for kind in FindingKind]
API = "apps/api.yaml"


@pytest.fixture
def explain(tmp_path):
    """Runs `explain` in a folder that is in no repository."""
    return lambda *kinds: guard(tmp_path, "explain", *kinds, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})


def section_in_the_page(kind):
    sections = re.split(r"(?m)^## ", (ROOT / PAGE).read_text(encoding="utf-8"))
    [section] = [section for section in sections if section.startswith(f"{kind}\n")]
    return section


def words(text):
    return re.findall(r"[A-Za-z0-9]+", text)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_prints_the_whole_of_its_own_section_and_no_other(explain, kind):
    result = explain(kind)
    assert (result.status, result.err) == (0, "")
    assert result.out.startswith(f"{kind}\n{'=' * len(kind)}\n\n")
    assert "Cure." in result.out
    # Both sides lose the targets of links, which `explain` writes in another form.
    written = re.sub(r"(?s)<!--.*?-->|```\w*|\]\([^)]*\)", "", section_in_the_page(kind))
    link_target = r"\(docs/[\w-]+\.md\)"
    assert words(re.sub(link_target, "", result.out)) == words(re.sub(link_target, "", written))


@pytest.mark.parametrize("kind", KINDS)
def test_no_comment_fence_or_link_of_markdown_is_left(explain, kind):
    assert re.findall(r"<!--|-->$|```|\]\(|\*\*Cure", explain(kind).out, re.MULTILINE) == []


def test_several_kinds_are_printed_in_the_order_given(explain):
    assert explain("rate", "unlisted").out == f"{explain('rate').out}\n{explain('unlisted').out}"


def test_no_argument_lists_the_kinds(explain):
    result = explain()
    assert (result.status, result.out.splitlines()) == (0, KINDS)


@pytest.mark.parametrize(
    ("name", "cure"),
    [("unlistd", "did you mean `unlisted`?"), ("db-pool-x", f"the known ones are {', '.join(KINDS)}")],
    ids=["a mistyped kind", "the id of a rule"],
)
def test_a_name_that_is_not_a_kind_is_exit_2_with_a_cure(explain, name, cure):
    result = explain("rate", name)
    error, help_line = result.err.splitlines()
    assert (result.status, result.out, help_line) == (2, "", f"help:  {cure}")
    assert error.startswith(f"error: `{name}` is not a kind of finding")
    assert "a rule of your policy" in error


@pytest.mark.parametrize("format_name", ["text", "markdown"])
def test_a_report_offers_a_command_that_explains_each_of_its_kinds_once(shop, format_name):
    shop.replace(API, "replicas: 4", "replicas: 1").replace(API, "info", "debug").write("run.sh", "true\n")
    [kinds] = re.findall(r"For examples and cures, run `gitops-guard explain (.*)`", shop.check(format=format_name).out)
    assert sorted(kinds.split()) == ["out-of-bounds", "unlisted"]
    assert shop.run("explain", *kinds.split()).status == 0


@pytest.mark.parametrize("format_name", ["text", "markdown"])
def test_a_report_with_no_findings_does_not_mention_explain(shop, format_name):
    result = shop.replace(API, "replicas: 4", "replicas: 5").check(format=format_name)
    assert (result.status, "scale-api" in result.out) == (0, True)
    assert ("explain" in result.out, "cures" in result.out) == (False, False)
