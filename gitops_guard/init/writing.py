"""YAML lines. Text from commits and manifests reaches a draft only through these, and stays text."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from ..model.context import Commit
from ..policy.write import flow
from ..report.phrases import shortened, some
from ..values.data import Path
from ..values.fields import path_text

Row = dict[str, Any]
DOTS = "..."
_WIDTH = 116
_LONGEST_LINE = 160
_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9 ,;'-]* [A-Za-z0-9]+\.")


def is_nameable(text: str) -> bool:
    """Whether a policy can name this and nothing else: globs have no escapes."""
    return text.isprintable() and not re.search(r"[*?]|^!|##\[", text) and len(text) < _LONGEST_LINE


def one_or_list(values: Iterable[Any]) -> Any:
    distinct = sorted(set(values))
    return distinct[0] if len(distinct) == 1 else distinct


def row_lines(row: Row, width: int | None) -> list[str]:
    """One item of a top-level list. With no width, all of it is one line."""
    if width is None:
        return [f"  - {flow(row)}"]
    lines = [line for key, value in row.items() for line in entry_lines(key, value, width, "    ")]
    return ["  - " + lines[0].lstrip(), *lines[1:]]


def entry_lines(key: str, value: Any, width: int | None, indent: str = "") -> list[str]:
    """A key and its value, over several lines if one would be too wide."""
    is_sentence = key == "why" and _SENTENCE.fullmatch(value)
    start = f"{indent}{flow(key)}:"
    line = f"{start} {value if is_sentence else flow(value)}"
    if width is None or len(line) <= width or not isinstance(value, dict | list):
        return [line]
    if isinstance(value, dict):
        return [
            start,
            *(each for name, child in value.items() for each in entry_lines(name, child, width, indent + "  ")),
        ]
    if any(isinstance(each, dict) for each in value):
        return [start, *(f"{indent}  - {flow(each)}" for each in value)]
    lines = [f"{start} [{flow(value[0])}"]
    for text in map(flow, value[1:]):
        if len(lines[-1]) + len(text) + 3 <= width:
            lines[-1] += f", {text}"
        else:
            lines[-1:] = [lines[-1] + ",", f"{indent}  {text}"]
    return [*lines[:-1], lines[-1] + "]"]


def comment(text: str, indent: str = "") -> str:
    """One line, however many the text has."""
    line = "".join(char if char.isprintable() else " " for char in text)
    return f"{indent}# {shortened(line, _LONGEST_LINE, DOTS)}".rstrip()


def paragraph(text: str, indent: str = "") -> list[str]:
    lines = textwrap.wrap(text, _WIDTH - len(indent), break_on_hyphens=False, break_long_words=False)
    return [comment(line, indent) for line in lines]


def commented_out(lines: Iterable[str]) -> list[str]:
    """Taking `# ` off each line gives the YAML back."""
    return [f"# {line}" for line in lines]


def short_ids(commits: Sequence[Commit], most: int = 3) -> str:
    return some([commit.id[:7] for commit in commits], most)


def slug(text: str) -> str:
    words = re.sub(r"([a-z])([A-Z])", r"\1-\2", text).lower()
    return re.sub(r"[^a-z0-9]+", "-", words)[:48].strip("-")


def anywhere(steps: Path) -> str:
    """The field that matches these steps at any depth."""
    text = path_text(steps)
    return f"**{text}" if text.startswith("[") else f"**.{text}"
