"""Sets, removes and restores fields in the bytes of a file, through the `edit` method of its syntax.

All the edits to a file are made in one pass, and the result is parsed again to check it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..values.data import Embedded, same
from .decoding import decode
from .exact_text import ExactText
from .faults import ReadError
from .field_edits import CannotEdit, FieldAction, FieldEdit, applied
from .splices import newline_of
from .syntaxes import SYNTAXES


def edited(syntax: str, content: bytes, edits: Sequence[FieldEdit], original: bytes = b"") -> bytes:
    """Returns the edited file. Raises CannotEdit unless the result holds exactly the values that the edits ask for."""
    result = _with_fields_edited(syntax, content, edits, original)
    wanted = _wanted(syntax, content, edits)
    if not same(_without_empty(wanted), _without_empty(documents_in(syntax, result))):
        raise CannotEdit
    return result


def edited_as_by_hand(syntax: str, content: bytes, edits: Sequence[FieldEdit]) -> bytes:
    """Returns the file as a person would edit it. Raises CannotEdit.

    Setting an anchored value also changes its aliases. If an anchored value is removed, its aliases keep the value.
    """
    if not SYNTAXES[syntax].has_aliases:
        return _with_fields_edited(syntax, content, edits, b"")
    try:
        result = _with_fields_edited(syntax, content, edits, b"")
        documents_in(syntax, result)
    except CannotEdit:
        return written_anew(syntax, _wanted(syntax, content, edits))
    return result


def written_anew(syntax: str, bodies: Sequence[Any]) -> bytes:
    """Returns a new file that holds these documents, with no comments, aliases or special layout."""
    edits = [FieldEdit(FieldAction.ADD, (0,), body) for body in bodies]
    return SYNTAXES[syntax].edit("", edits, "").encode(errors="replace")


@lru_cache(maxsize=16)
def documents_in(syntax: str, content: bytes) -> list[Any]:
    """Returns the documents of a file.

    The first key of an edit is an index into this list. Raises CannotEdit if the file does not parse.
    """
    try:
        return SYNTAXES[syntax].parse(decode(content))
    except ReadError:
        raise CannotEdit from None


def as_file(text: Embedded) -> tuple[bytes, int]:
    """Returns embedded text as the bytes of a file, and the index of its only document."""
    content = text.encode(errors="replace")
    documents = documents_in(text.syntax, content)
    for index, body in enumerate(documents):
        if body is not None:
            return content, index
    raise CannotEdit


def as_text(old: Embedded, content: bytes) -> str:
    """Reverses `as_file`. The text keeps its old ending, so that it still fits the header of its YAML block."""
    text = content.decode().rstrip("\r\n") + old[len(old.rstrip("\r\n")) :]
    has_same_values = same(documents_in(old.syntax, text.encode()), documents_in(old.syntax, content))
    return text if has_same_values else content.decode()


def _with_fields_edited(syntax: str, content: bytes, edits: Sequence[FieldEdit], original: bytes) -> bytes:
    file = ExactText.of(content)
    source = ExactText.of(original).text
    # A syntax may rely on a line end after every line. If the file had none at its end, it is removed again below.
    added_end = _missing_line_end(file.text, source)
    try:
        text = SYNTAXES[syntax].edit(file.text + added_end, edits, source + _missing_line_end(source, file.text))
        return file.encoded(text.removesuffix(added_end))
    except (ReadError, LookupError, UnicodeError):
        raise CannotEdit from None


def _missing_line_end(text: str, other: str) -> str:
    if not text or text.endswith(("\n", "\r")):
        return ""
    return newline_of(text if "\n" in text or "\r" in text else other)


def _wanted(syntax: str, content: bytes, edits: Sequence[FieldEdit]) -> list[Any]:
    try:
        return list(applied(documents_in(syntax, content), edits))
    except LookupError:
        raise CannotEdit from None


def _without_empty(bodies: list[Any]) -> list[Any]:
    return [body for body in bodies if body is not None]
