"""Every link of the manual leads to a file and a heading that exist."""

import re

import pytest

from tests.support.manual import PAGES, prose_of
from tests.support.repos import ROOT


def links_of(page):
    """Returns the file and the anchor of each link, except for those to other sites."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_of_a_page_leads_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {target for target, _ in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_each_page_that_the_code_names_exists():
    sources = (file.read_text(encoding="utf-8") for file in (ROOT / "gitops_guard").rglob("*.py"))
    named = {page for source in sources for page in re.findall(r"\bdocs/[a-z-]+\.md", source)}
    assert named and [page for page in named if not (ROOT / page).is_file()] == []
