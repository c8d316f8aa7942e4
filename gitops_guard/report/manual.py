"""Leads from a finding to its section of docs/findings.md."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from ..shipped import read_shipped
from .view import FindingView

PAGE = "docs/findings.md"


def kinds_of(findings: Iterable[FindingView]) -> list[str]:
    return list(dict.fromkeys(finding.kind for finding in findings))


def explain_hint(findings: Iterable[FindingView]) -> str:
    """Returns the sentence that names the command which explains these findings."""
    return f"For examples and cures, run `gitops-guard explain {' '.join(kinds_of(findings))}`."


def page_url(server: str, repository: str, ref: str) -> str:
    """Returns the page's address in one version of the project on GitHub, or "" if a part of it is not known."""
    return f"{server}/{quote(repository)}/blob/{quote(ref)}/{PAGE}" if server and repository and ref else ""


def section_on(kind: str) -> str:
    """Returns the page's section on one kind of finding, as text for a terminal."""
    section = read_shipped(PAGE).partition(f"\n## {kind}\n")[2].partition("\n## ")[0]
    section = re.sub(r"^<!--.*-->\n", "", section, flags=re.MULTILINE)
    # Splitting at the fences leaves prose at the even positions, and examples at the odd ones.
    parts = re.split(r"^```\w*\n", section, flags=re.MULTILINE)
    text = "".join(_indented(part) if index % 2 else _plain(part) for index, part in enumerate(parts))
    return f"{kind}\n{'=' * len(kind)}\n\n{text.strip()}\n"


def _indented(example: str) -> str:
    return re.sub(r"^(?=.)", "    ", example, flags=re.MULTILINE)


def _plain(prose: str) -> str:
    """A link to another page becomes its text and that page's path. Any other link becomes its text."""
    prose = re.sub(r"\[([^\]]+)\]\(([\w-]+\.md)[^)]*\)", r"\1 (docs/\2)", prose)
    prose = re.sub(r"\[([^\]]+)\]\([^)]*\)", r"\1", prose)
    return re.sub(r"(?<![`\w/.])\*\*([^*`]+)\*\*", r"\1", prose)
