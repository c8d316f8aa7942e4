"""Finds where a value is written in its file. This parses the file again, so it is done only when a report needs it."""

from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, cast

from ..model.documents import PLAIN, Doc
from ..values.data import Embedded, Path, opened, text_of, value_at
from .boundaries import LEAST_BYTES
from .decoding import decode
from .faults import ReadError
from .lines import LINE_END
from .names import MANIFEST
from .syntax import Span as Span
from .syntax import Syntax, Verbatim
from .syntaxes import SYNTAXES

LINES = "lines"  # the syntax of a plain file in which a path is a line number


@lru_cache(maxsize=16)
def text_of_file(content: bytes) -> str:
    return decode(content)


@lru_cache(maxsize=16)
def lines_of(text: str) -> list[str]:
    return LINE_END.split(text)


def line_at(content: bytes, number: int) -> str:
    """Returns a line, or "" past the end of the file. In a large file, only the line's document is decoded."""
    syntax = SYNTAXES[MANIFEST]
    if _is_read_in_parts(syntax, content):
        before = _lines_before(syntax, content)
        if (index := bisect_left(before, number) - 1) >= 0:
            lines = lines_of(_document_text(syntax, content, index))
            if number - before[index] < len(lines):
                return lines[number - before[index] - 1]
    lines = lines_of(text_of_file(content))
    return lines[number - 1] if number <= len(lines) else ""


def sole_edited_line(before: Doc, after: Doc, value: Any) -> int | None:
    """Returns the line of a new value without parsing the file again.

    This works only if the two files differ in exactly one line, and that line ends with the value. Otherwise the result
    is None.
    """
    if type(value) not in (str, int) or value == "":
        return None
    number, line = _sole_edit(before.content, after.content)
    return number if line.endswith(f": {value}".encode(errors="replace")) else None


@lru_cache(maxsize=16)
def _sole_edit(before: bytes, after: bytes) -> tuple[int | None, bytes]:
    old, new = before.split(b"\n"), after.split(b"\n")
    edited = [index for index, line in enumerate(new) if line != old[index]] if len(old) == len(new) else []
    return (edited[0] + 1, new[edited[0]]) if len(edited) == 1 else (None, b"")


def in_edited_line(span: Span, old: Any, new: Any, effect: Any) -> Span:
    """Narrows the span of a multi-line expression, which counts as one value, to one of its new lines.

    A line that contains the effect of the edit is preferred.
    """
    if not isinstance(new, Verbatim) or not isinstance(old, Verbatim) or "\n" not in new:
        return span
    kept = set(old.split("\n"))
    added = [(number, line) for number, line in enumerate(new.split("\n"), span.line) if line not in kept]
    added.sort(key=lambda numbered: text_of(effect) not in numbered[1])
    return Span(added[0][0]) if added else span


def locate(doc: Doc, path: Path) -> Span | None:
    """Returns the span of the value, or of the nearest enclosing value that the file has."""
    if doc.syntax == PLAIN or doc.file is None:
        return None
    if doc.syntax == LINES:
        return Span(cast(int, path[0]))
    syntax = SYNTAXES[doc.syntax]
    try:
        if not doc.address or not _is_read_in_parts(syntax, doc.content):
            return _in_text(syntax, text_of_file(doc.content), doc.address, path, doc.body)
        index, *within = doc.address
        span = _in_text(syntax, _document_text(syntax, doc.content, index), (0, *within), path, doc.body)
        return span._replace(line=span.line + _lines_before(syntax, doc.content)[index])
    except (ReadError, LookupError):
        return None


def _is_read_in_parts(syntax: Syntax, content: bytes) -> bool:
    return len(content) >= LEAST_BYTES and bool(syntax.document_spans(content))


@lru_cache(maxsize=16)
def _document_text(syntax: Syntax, content: bytes, index: int) -> str:
    return decode(content[syntax.document_spans(content)[index]])


@lru_cache(maxsize=16)
def _lines_before(syntax: Syntax, content: bytes) -> list[int]:
    starts = [0, *(span.start for span in syntax.document_spans(content))]
    return list(accumulate(content.count(b"\n", *between) for between in pairwise(starts)))


def _in_text(syntax: Syntax, text: str, address: tuple[int, ...], path: Path, body: Any) -> Span:
    value = body
    for depth, step in enumerate(path):
        if type(value) is Embedded:
            line_before = syntax.line_before_block(text, address, path[:depth])
            if line_before and opened(value) is not value:
                return _in_block(text, line_before, value, path[depth:])
            break
        value = value_at(value, (step,))
    return syntax.locate(text, address, path)


def _in_block(outer: str, line_before: int, block: Embedded, path: Path) -> Span:
    inner = SYNTAXES[block.syntax].locate(str(block), (), path)
    line = line_before + inner.line
    indent = len(lines_of(outer)[line - 1]) - len(lines_of(block)[inner.line - 1])
    return Span(line, inner.column + indent, inner.end and inner.end + indent)
