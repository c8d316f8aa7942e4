"""The lines of a draft. Text from commits and manifests reaches a draft only through these, and stays text."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from ..model.context import Commit
from ..policy.write import block
from ..report.phrases import shortened, some
from ..values.data import Path
from ..values.fields import path_text

Row = dict[str, Any]
DOTS = "..."
MOST_COLUMNS = 120
# About what one line of a wrapped list holds, in characters.
LINE_OF_A_LIST = 100
_HASH = "# "


def is_nameable(text: str) -> bool:
    """Whether a policy can name this and nothing else, on one line. Globs have no escapes."""
    return text.isprintable() and not re.search(r"[*?]|^!|##\[", text) and len(text) <= LINE_OF_A_LIST


def one_or_list(values: Iterable[Any]) -> Any:
    return alone_or_listed(sorted(set(values)))


def alone_or_listed(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def width_of(texts: Iterable[str]) -> int:
    """Of a list, with its quotes and commas."""
    return sum(len(f'"{text}", ') for text in texts)


def first_that_fit(texts: Iterable[str], lines: int) -> list[str]:
    taken: list[str] = []
    for text in texts:
        if width_of([*taken, text]) > lines * LINE_OF_A_LIST:
            break
        taken.append(text)
    return taken


def yaml_lines(key: str, value: Any, is_commented: bool = False) -> list[str]:
    """Taking `# ` off each commented line gives the YAML back."""
    start = _HASH if is_commented else ""
    return [start + line for line in block({key: value}, MOST_COLUMNS - len(start))]


def lines_under(key: str, value: Any, is_commented: bool = False) -> list[str]:
    """Without the key's own line, so that a comment can stand between the items."""
    return yaml_lines(key, value, is_commented)[1:]


def fits(lines: Iterable[str]) -> bool:
    return all(len(line) <= MOST_COLUMNS for line in lines)


def comment(text: str, before: str = "") -> str:
    """One line, however many the text has."""
    words = "".join(char if char.isprintable() else " " for char in text).replace("##[", "## [")
    return shortened(f"{before}{_HASH}{words}", MOST_COLUMNS, DOTS).rstrip()


def paragraph(text: str, before: str = "") -> list[str]:
    lines = textwrap.wrap(text, MOST_COLUMNS - len(before + _HASH), break_on_hyphens=False)
    return [comment(line, before) for line in lines]


def naming(names: Sequence[str], lines: int = 2) -> str:
    """As many of the names as fit on that many lines, and the number of the others."""
    return some(names, max(1, len(first_that_fit(names, lines))))


def short_ids(commits: Sequence[Commit], most: int = 3) -> str:
    return some([commit.id[:7] for commit in commits], most)


def slug(text: str) -> str:
    words = re.sub(r"([a-z])([A-Z])", r"\1-\2", text).lower()
    return re.sub(r"[^a-z0-9]+", "-", words)[:48].strip("-")


def anywhere(steps: Path) -> str:
    """The field that matches these steps at any depth."""
    text = path_text(steps)
    return f"**{text}" if text.startswith("[") else f"**.{text}"
