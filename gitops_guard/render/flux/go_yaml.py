"""Writes YAML as Go's sigs.k8s.io/yaml does.

The Flux Operator runs its templates over that text, so whether Go quotes a value decides the value's type.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ...read.scalars import read_scalar
from ...values.data import text_of

# Go quotes times and numbers in base 60, although it reads them as text.
_QUOTED_ANYWAY = re.compile(
    r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt ][0-9:.Z+-]+)?"
)
_LINE_WIDTH = 80


def as_go_writes(value: Any) -> str:
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(explicit=False),
        *_events(value),
        yaml.DocumentEndEvent(explicit=False),
        yaml.StreamEndEvent(),
    ]
    # Go's emitter is a port of libyaml's, so both fold a long line at the same places.
    dumper = getattr(yaml, "CDumper", yaml.Dumper)
    return str(yaml.emit(events, Dumper=dumper, width=_LINE_WIDTH, allow_unicode=True))


def _events(value: Any) -> Iterator[yaml.Event]:
    if type(value) is dict:
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key in sorted(value):
            yield from _events(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    elif type(value) is list:
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), value.encode(errors="replace").decode(), style=_style(value))
    else:
        yield yaml.ScalarEvent(None, None, (True, True), "null" if value is None else text_of(value))


def _style(text: str) -> str | None:
    """Returns the quoting style.

    With None, the emitter uses no quotes if YAML allows that, and otherwise single quotes.
    """
    if "\n" in text:
        return "|"
    try:
        stays_text = isinstance(read_scalar(text, None, is_plain=True), str)
    except ValueError:
        stays_text = False
    return None if stays_text and not _QUOTED_ANYWAY.fullmatch(text) else '"'
