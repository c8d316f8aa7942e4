"""Finds the rendered fields that hold an unknown Flux variable or an unknown value of a release.

Such a variable stays in the output as `${NAME}`. The text alone does not distinguish it from `$${NAME}`, which Flux
turns into the same characters. So the output is written a second time, with a mark in place of the dollar sign of each
unknown variable, and the two parsed results are compared. The marked one is then dropped, so no mark can reach a
report.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ..model.documents import Doc
from ..values.data import ABSENT, Embedded, as_unknown, map_at, opened, text_of
from ..values.unknown import Gap, Unknown, placeholders_of
from .specs import NAME_VARIABLES

# YAML treats this character like a dollar sign, so the marked and the unmarked output have the same shape.
MARK = "_"
_PLACEHOLDER = re.compile(r"\$\{\w+\}?")
_CAUSE = "holds a Flux variable that cannot be known"
_START_OF_VALUE = "${valuesfrom_"
_START_OF_ID = "${id_of_provider_"
_CAUSE_OF_VALUE = "comes from a `valuesFrom` that is encrypted or not in the repository"
_NAME_VALUES = "give that source under `values` in the environment"


def value_placeholder(source: str, key: str) -> str:
    """Returns the placeholder for an unknown value of a release. It looks like a variable, and is traced like one."""
    return _START_OF_VALUE + re.sub(r"[^A-Za-z0-9]", "_", f"{source}/{key}") + "}"


def id_placeholder(provider: str) -> str:
    """Returns the placeholder for the `id` of a static provider of a ResourceSet's inputs."""
    return _START_OF_ID + re.sub(r"[^A-Za-z0-9]", "_", provider) + "}"


def with_cause(text: str, gaps: list[Gap]) -> Unknown:
    """Returns the text as an Unknown, whose cause depends on the kind of its first placeholder."""
    placeholder = text[gaps[0].start :].lower()
    if placeholder.startswith(_START_OF_ID):
        return Unknown(text, "holds a provider's `id`, which only the cluster knows", "use another input", gaps)
    if placeholder.startswith(_START_OF_VALUE):
        return Unknown(text, _CAUSE_OF_VALUE, _NAME_VALUES, gaps)
    return Unknown(text, _CAUSE, NAME_VARIABLES, gaps)


def with_marks(text: str, placeholders: Iterable[str]) -> str:
    """Returns the text with its placeholders marked, also where a chart passed them through `lower` or `upper`."""
    for placeholder in placeholders:
        for form in dict.fromkeys((placeholder, placeholder.lower(), placeholder.upper())):
            text = text.replace(form, MARK + form[1:])
    return text


def placeholders_in(docs: Iterable[Doc]) -> set[str]:
    """Returns the `${NAME}` of each unknown variable that these documents hold."""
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
    """Returns a copy with other text in place of each unknown variable's `${NAME}`."""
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
    """Returns a copy of `value` in which each string is unknown if it has a mark in `marked`."""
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
    unknown = with_cause(value, gaps)
    return _embedded(value, marked, unknown) if type(value) is Embedded else unknown


def with_computed_unknown(value: Any, other: Any) -> Any:
    """Returns a copy of `value` in which each field is unknown if it differs in `other`.

    `other` comes from a render with other values in place of the unknown ones.
    """
    if value == other or other is ABSENT or as_unknown(value) is not None:
        return value
    if type(value) is dict:
        return {key: with_computed_unknown(child, map_at(other).get(key, ABSENT)) for key, child in value.items()}
    if type(value) is list:
        is_alike = type(other) is list and len(other) == len(value)
        return list(map(with_computed_unknown, value, other)) if is_alike else value
    return Unknown(text_of(value), _CAUSE_OF_VALUE, _NAME_VALUES)


def _gaps(text: str, marked: Any) -> list[Gap]:
    """Returns the positions of the marked placeholders. If the two texts cannot be aligned, all placeholders count."""
    gaps = [Gap(*match.span()) for match in _PLACEHOLDER.finditer(text)]
    is_alike = isinstance(marked, str) and len(marked) == len(text)
    return [gap for gap in gaps if marked[gap.start] == MARK] if is_alike else gaps


def _embedded(original: Embedded, marked: Any, unknown: Unknown) -> Embedded:
    """Returns embedded configuration that compares its fields with the marked copy only when it is parsed."""
    embedded = Embedded(original)
    embedded.syntax, embedded.unknown = original.syntax, unknown
    embedded.reader = lambda text, syntax: with_unknowns(original.reader(text, syntax), opened(marked))
    return embedded
