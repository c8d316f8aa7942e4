"""Finds the rendered fields that hold a Flux variable which cannot be known.

Such a variable stays in the output as `${NAME}`. The text alone does not tell it from `$${NAME}`, which Flux turns into
the same characters. So the output is written a second time, with a mark in place of the dollar sign of each unknown
variable, and the two readings are compared. The marked one is then dropped, so no mark can reach a report.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ..model.documents import Doc
from ..values.data import Embedded, as_unknown, opened
from ..values.unknown import Gap, Unknown, placeholders_of
from .specs import NAME_VARIABLES

# YAML reads this as it reads a dollar sign, so both readings have the same shape.
MARK = "_"
_PLACEHOLDER = re.compile(r"\$\{\w+\}?")
_CAUSE = "holds a Flux variable that cannot be known"


def with_marks(text: str, placeholders: Iterable[str]) -> str:
    """A chart may pass a value through `lower` or `upper`, and it is no better known for that."""
    for placeholder in placeholders:
        for form in dict.fromkeys((placeholder, placeholder.lower(), placeholder.upper())):
            text = text.replace(form, MARK + form[1:])
    return text


def placeholders_in(docs: Iterable[Doc]) -> set[str]:
    """The `${NAME}` of each unknown variable that these documents hold."""
    placeholders: set[str] = set()
    pending = [doc.body for doc in docs if b"${" in doc.content]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            pending += value.values()
        elif type(value) is list:
            pending += value
        elif (unknown := as_unknown(value)) is not None:
            placeholders |= placeholders_of(unknown)
    return placeholders


def with_placeholders_replaced(value: Any, replacement_of: Callable[[str], str]) -> Any:
    """A copy with other text in place of each unknown variable's `${NAME}`."""
    if type(value) is dict:
        return {key: with_placeholders_replaced(child, replacement_of) for key, child in value.items()}
    if type(value) is list:
        return [with_placeholders_replaced(item, replacement_of) for item in value]
    if (unknown := as_unknown(value)) is None:
        return value
    text = str(unknown)
    for start, end in reversed(unknown.gaps):
        text = text[:start] + replacement_of(text[start:end]) + text[end:]
    return text


def with_unknowns(value: Any, marked: Any) -> Any:
    """A copy of the value, in which each text is unknown that has a mark in the other reading."""
    if value == marked:
        return value
    if type(value) is dict:
        children = with_unknowns(list(value.values()), list(marked.values()) if type(marked) is dict else None)
        return dict(zip(value, children, strict=True))
    if type(value) is list:
        is_alike = type(marked) is list and len(marked) == len(value)
        return [with_unknowns(item, marked[index] if is_alike else None) for index, item in enumerate(value)]
    if not isinstance(value, str) or not (gaps := _gaps(value, marked)):
        return value
    unknown = Unknown(value, _CAUSE, NAME_VARIABLES, gaps)
    return _embedded(value, marked, unknown) if type(value) is Embedded else unknown


def _gaps(text: str, marked: Any) -> list[Gap]:
    """Where the two readings cannot be laid side by side, every placeholder counts as unknown."""
    gaps = [Gap(*match.span()) for match in _PLACEHOLDER.finditer(text)]
    is_alike = isinstance(marked, str) and len(marked) == len(text)
    return [gap for gap in gaps if marked[gap.start] == MARK] if is_alike else gaps


def _embedded(original: Embedded, marked: Any, unknown: Unknown) -> Embedded:
    """Embedded configuration is parsed only on demand, so its fields are compared only then."""
    embedded = Embedded(original)
    embedded.syntax, embedded.unknown = original.syntax, unknown
    embedded.reader = lambda text, syntax: with_unknowns(original.reader(text, syntax), opened(marked))
    return embedded
