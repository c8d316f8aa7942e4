"""Reads the pages of the manual, and the examples in them.

An HTML comment above a fenced block says which test runs it. docs/testing.md describes both comments for authors:

    <!-- example: shop -->    The blocks that follow are steps in a copy of that repository.
    <!-- blocks: NAME -->     The blocks that follow are run by the test that calls `named_blocks("NAME")`.

A comment lasts until the next one. An `example` also ends at the next heading.
"""

import re
import textwrap
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tests.support.needs import CEL_ENGINE
from tests.support.repos import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/**/*.md"))]

_PART = re.compile(
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$"
    r"|^ *<!-- (?P<keyword>example|blocks|run): (?P<words>.*?) -->$"
    r"|^#+ (?P<heading>[^\n]+)",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str  # "run" stands for a `<!-- run: COMMAND -->` comment, which readers do not see
    text: str

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


@dataclass
class Section:
    """The blocks below one comment. The keyword is None for blocks that no comment covers."""

    keyword: str | None
    name: str = ""
    needs: tuple[str, ...] = ()
    heading: str = ""  # the nearest one above it
    blocks: list[Block] = field(default_factory=list)


def read(page):
    return page.read_text(encoding="utf-8")


@cache
def sections_of(page):
    text = read(page)
    sections, heading = [Section(None)], ""
    for part in _PART.finditer(text):
        line = text.count("\n", 0, part.start()) + 1
        if part["heading"]:
            heading = part["heading"]
            if sections[-1].keyword == "example":
                sections.append(Section(None))
        elif part["keyword"] == "run":
            sections[-1].blocks.append(Block(page, line, "run", part["words"]))
        elif part["keyword"]:
            name, _, words = part["words"].partition(" needs ")
            needs = tuple(CEL_ENGINE if word == "cel" else word for word in words.split())
            sections.append(Section(part["keyword"], name, needs, heading))
        elif part["language"] != "mermaid":
            sections[-1].blocks.append(Block(page, line, part["language"], textwrap.dedent(part["text"])))
    return [section for section in sections if section.blocks]


def sections(keyword):
    return [section for page in PAGES for section in sections_of(page) if section.keyword == keyword]


def named_blocks(name):
    """The text of each block below `<!-- blocks: NAME -->`. Unpack the list, so that a new block fails the test."""
    [section] = [section for section in sections("blocks") if section.name == name]
    return [block.text for block in section.blocks]


def prose_of(page):
    """The page without its fenced blocks."""
    return re.sub(r"^( *)```.*?^\1```$", "", read(page), flags=re.DOTALL | re.MULTILINE)
