"""Rewrites a part of one value in a file, and keeps every other byte."""

import re
from collections.abc import Iterable

from ..model.documents import Doc
from ..model.judgements import TextEdit
from ..values.data import Path
from .exact_text import ExactText
from .lines import line_starts
from .spans import lines_of, locate, text_of_file
from .splices import Splice, spliced

_ALIAS = re.compile(r"[^*#]*\*([\w-]+)")


def text_at(doc: Doc, path: Path, before: str, part: str) -> TextEdit | None:
    """Finds where `part` of the value at a path is written. `before` is the text of the value in front of `part`."""
    if not (span := locate(doc, path)) or not doc.file or "\n" in part:
        return None
    lines, lead = lines_of(text_of_file(doc.content)), before.rpartition("\n")[2].lstrip()
    pattern = re.compile(rf"(?<![\w.]){re.escape(lead)}({re.escape(part)})(?![\w.])")
    number, column = span.line, span.column
    if span.end is None or part not in lines[number - 1][column : span.end]:
        number, column = _anchor(lines, number, column) or (number, column)
    # The text of a block starts on the line after its header.
    skipped = before.count("\n") + (lines[number - 1][column : column + 1] in ("|", ">"))
    for index, line in enumerate(lines[number - 1 + skipped : number + skipped], number + skipped):
        if match := pattern.search(line, 0 if skipped else column):
            return TextEdit(doc.file, index, match.start(1), part)
    return None


def _anchor(lines: list[str], number: int, column: int) -> tuple[int, int] | None:
    """If this line has an alias, returns the line and the column of its anchor's value."""
    alias = _ALIAS.match(lines[number - 1], column)
    for index in range(number, 0, -1) if alias else ():
        if alias and (anchor := re.search(rf"&{alias[1]}\s+", lines[index - 1])):
            return index, anchor.end()
    return None


def with_edits(content: bytes, edits: Iterable[TextEdit]) -> bytes:
    file = ExactText.of(content)
    starts = [*line_starts(file.text), len(file.text)]
    splices = []
    # A value and its alias may each ask for the same edit.
    for edit in set(edits):
        line_start = starts[edit.line - 1]
        line = file.text[line_start : starts[edit.line]]
        start, end = (file.position_in(line, column) for column in (edit.column, edit.column + len(edit.old)))
        splices.append(Splice(line_start + start, line_start + end, edit.new))
    return file.encoded(spliced(file.text, splices))
