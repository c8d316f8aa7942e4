"""Formats the lines of a draft.

Text from commits and manifests reaches a draft only through these functions, so it cannot inject YAML.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from ..model.context import Commit
from ..policy.write import block
from ..report.phrases import shortened, some
from ..values.data import Path
from ..values.fields import path_text

RuleKeys = dict[str, Any]  # one rule, as the policy writes it
DOTS = "..."
MOST_COLUMNS = 120
# One line of a wrapped list holds about this many characters.
LINE_OF_A_LIST = 100
_HASH = "# "


def is_nameable(text: str) -> bool:
    """Tells whether a policy can name exactly this text, on one line. Globs cannot escape `*`, `?` or a leading `!`."""
    return text.isprintable() and not re.search(r"[*?]|^!|##\[", text) and len(text) <= LINE_OF_A_LIST


def one_or_list(values: Iterable[Any]) -> Any:
    return alone_or_listed(sorted(set(values)))


def alone_or_listed(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def width_of(texts: Iterable[str]) -> int:
    """Returns the width of the texts as a YAML list, with quotes and commas."""
    return sum(len(f'"{text}", ') for text in texts)


def first_that_fit(texts: Iterable[str], lines: int) -> list[str]:
    taken: list[str] = []
    for text in texts:
        if width_of([*taken, text]) > lines * LINE_OF_A_LIST:
            break
        taken.append(text)
    return taken


def yaml_lines(key: str, value: Any, is_commented: bool = False) -> list[str]:
    """Returns the YAML for one key. With `is_commented`, removing `# ` from each line gives valid YAML."""
    start = _HASH if is_commented else ""
    return [start + line for line in block({key: value}, MOST_COLUMNS - len(start))]


def lines_under(key: str, value: Any, is_commented: bool = False) -> list[str]:
    """Returns the YAML under the key without the key's own line, so that the caller can put comments between items."""
    return yaml_lines(key, value, is_commented)[1:]


def fits(lines: Iterable[str]) -> bool:
    return all(len(line) <= MOST_COLUMNS for line in lines)


def comment(text: str, before: str = "") -> str:
    """Returns a comment of exactly one line, even if the text has line breaks or is too long."""
    words = "".join(char if char.isprintable() else " " for char in text).replace("##[", "## [")
    return shortened(f"{before}{_HASH}{words}", MOST_COLUMNS, DOTS).rstrip()


def paragraph(text: str, before: str = "") -> list[str]:
    lines = textwrap.wrap(text, MOST_COLUMNS - len(before + _HASH), break_on_hyphens=False)
    return [comment(line, before) for line in lines]


def naming(names: Sequence[str], lines: int = 2) -> str:
    """Lists as many names as fit on that many lines, followed by the number of the others."""
    return some(names, max(1, len(first_that_fit(names, lines))))


def short_ids(commits: Sequence[Commit], most: int = 3) -> str:
    return some([commit.id[:7] for commit in commits], most)


def slug(text: str) -> str:
    words = re.sub(r"([a-z])([A-Z])", r"\1-\2", text).lower()
    return re.sub(r"[^a-z0-9]+", "-", words)[:48].strip("-")


def anywhere(steps: Path) -> str:
    """Returns the field that matches this path at any depth."""
    text = path_text(steps)
    return f"**{text}" if text.startswith("[") else f"**.{text}"
