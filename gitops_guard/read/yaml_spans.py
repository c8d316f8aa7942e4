"""Finds where a value is written in YAML or JSON text."""

from functools import lru_cache
from typing import Any

from ..values.data import ABSENT, Path, slot_of
from .kubejson import as_yaml, parse_json
from .kubeyaml import parse_yaml
from .parsed import Marks
from .syntax import Span


def span_of(text: str, address: tuple[int, ...], path: Path) -> Span:
    key, value = _events_at(text, address, path)
    if not hasattr(value, "value") or value.start_mark.index == value.end_mark.index:
        value = key or value
    start, end = value.start_mark, value.end_mark
    is_one_line = hasattr(value, "value") and start.line == end.line
    return Span(start.line + 1, start.column, end.column if is_one_line else None)


def header_line_of_literal(text: str, address: tuple[int, ...], path: Path) -> int | None:
    _, value = _events_at(text, address, path)
    return value.start_mark.line + 1 if getattr(value, "style", None) == "|" else None


def _events_at(text: str, address: tuple[int, ...], path: Path) -> tuple[Any, Any]:
    """Returns the parser events of the key and the value, following the path as far as the text has it.

    An empty address means the only document.
    """
    container, marks = _parse_with_marks(text)
    slot: Any = address[0] if address else next(index for index, root in enumerate(container) if root is not None)
    for index in address[1:]:
        container, slot = container[slot]["items"], index
    for step in path:
        inner = slot_of(container[slot], step)
        if inner is ABSENT:
            break
        container, slot = container[slot], inner
    return marks[id(container)][slot]


@lru_cache(maxsize=16)
def _parse_with_marks(text: str) -> tuple[Any, Marks]:
    marks: Marks = {}
    as_json = parse_json(text)
    if as_json and len(starts := as_json[1]) > 1:
        # Consecutive JSON values are wrapped in one list, which keeps them on the same lines.
        values = [text[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]
        return parse_yaml(as_yaml(f"[{','.join(values)}]"), marks).roots[0], marks
    return parse_yaml(as_yaml(text) if as_json else text, marks).roots, marks
