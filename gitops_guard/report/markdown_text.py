"""Escapes untrusted text for Markdown, so that it never becomes markup, HTML, a link or a mention."""

import re
from collections.abc import Iterable, Sequence

from .phrases import printable, shortened

LONGEST_CELL = 200
# GitHub finds mentions, references, emoji and links after it has undone escapes, so only a code span stops them.
_LIVE_WORD = re.compile(r"@|#\d|://|www\.|\bGH-\d|:[a-z0-9_+-]+:(?![0-9])", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]~$#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_BLOCK_START = re.compile(r"^(?=[-+=:])|^\d+(?=[.)](?!\S))")
# The guard's own sentences put the policy's keys in backticks. Any other backtick is untrusted, and is escaped.
_POLICY_KEY = re.compile(r"`(people|approvers|permit|forbid|environments|ignore|default|extract|rate|revert)`[.,:;]?")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def text(value: str) -> str:
    """Returns the text as escaped prose on one line."""
    words = " ".join(_word(word) for word in printable(value).split(" ") if word)
    return _BLOCK_START.sub(r"\g<0>\\", words)


def code(value: str) -> str:
    """Returns the text as a code span, or "" if the text is empty."""
    value = printable(value)
    if not value:
        return ""
    fence = "`" * (_longest_backticks(value) + 1)
    padding = " " if value.strip() and (value[0] in "` " or value[-1] in "` ") else ""
    return f"{fence}{padding}{value}{padding}{fence}"


def short_code(value: str) -> str:
    return code(shortened(value, LONGEST_CELL))


def block(lines: Iterable[str]) -> str:
    """Returns a fenced code block. A leading `::` is escaped, because a CI runner would obey that line."""
    body = "\n".join(re.sub(r"^(\s*)::", r"\1\\::", printable(line)) for line in lines)
    fence = "`" * max(3, _longest_backticks(body) + 1)
    return f"{fence}text\n{body}\n{fence}"


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def details(summary: str, body: str) -> str:
    """Returns a collapsed section. `summary` is not escaped, so it must be our own text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns a table with no final newline. The cells must already be escaped, by `text` or `code`."""
    return "\n".join((row(headers), row("---" for _ in headers), *map(row, rows)))


def _word(word: str) -> str:
    if _POLICY_KEY.fullmatch(word):
        return word
    if not _LIVE_WORD.search(word):
        return _escaped(word)
    core = word.lstrip("(\"'")
    bare = core.rstrip(")\"'.,;")
    return word[: len(word) - len(core)] + code(bare) + core[len(bare) :]


def _escaped(word: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", word).translate(_ENTITIES)


def _longest_backticks(value: str) -> int:
    return max(map(len, re.findall("`+", value)), default=0)
