"""Writes parts of a policy as YAML. Text from commits and manifests is quoted so that it reads back as text."""

import io
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, ScalarEvent, StreamEndEvent
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from ..read.scalars import read_scalar

_BARE = re.compile(r"[A-Za-z][A-Za-z0-9_./*-]*|_[A-Za-z][\w./*-]*|[0-9]+(\.[0-9]+)?([KMGT]i|[mshMG])", re.ASCII)
_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9 ,;'`-]* [A-Za-z0-9`]+\.")
_ENDLESS = 1 << 30
_INDENT = 2


def flow(value: Any) -> str:
    """Returns the value as one line of YAML.

    A report may suggest thousands of rules, and ruamel.yaml would take a millisecond for each one.
    """
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return str(value) if isinstance(value, str) and _may_stand_bare(value) else _scalar(value)


@lru_cache(maxsize=1024, typed=True)
def _scalar(value: Any) -> str:
    return _dumped([_in_flow_style([value])], _ENDLESS)[0].removeprefix("- [").removesuffix("]")


def block(entries: Mapping[str, Any], columns: int) -> list[str]:
    """Returns YAML lines, one for each key. A value that is too wide gets block style, and a list of texts is wrapped.

    A list of maps directly under one of these keys, such as the rules under `permit`, always gets block style.
    """
    styled = CommentedMap()
    for key, value in entries.items():
        is_rules = isinstance(value, list) and all(isinstance(item, Mapping) for item in value)
        if is_rules:
            styled[key] = [_opened(item, columns - 2 * _INDENT) for item in value]
        else:
            styled[key] = _opened(value, columns - _INDENT) if isinstance(value, Mapping) else _in_flow_style(value)
    return _dumped(styled, columns)


def wrapped(key: str, rules: list[dict[str, Any]], columns: int) -> list[str]:
    """Returns YAML lines with the rules under `key`, each rule in flow style and on as few lines as possible."""
    return _dumped({key: list(map(_in_flow_style, rules))}, columns)


def _opened(value: Any, room: int) -> Any:
    if isinstance(value, Mapping):
        return CommentedMap(
            (_in_flow_style(key), _fitted(child, room - len(f"{flow(key)}: "), room - _INDENT))
            for key, child in value.items()
        )
    return [_fitted(item, room - _INDENT, room - _INDENT) for item in value]


def _fitted(value: Any, room_on_line: int, room_below: int) -> Any:
    if isinstance(value, str) and _SENTENCE.fullmatch(value):
        return str(value)
    has_maps = isinstance(value, list) and any(isinstance(item, Mapping) for item in value)
    can_be_opened = has_maps or isinstance(value, Mapping)
    return _opened(value, room_below) if can_be_opened and len(flow(value)) > room_on_line else _in_flow_style(value)


def _in_flow_style(value: Any) -> Any:
    styled: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        styled = CommentedMap((_in_flow_style(key), _in_flow_style(child)) for key, child in value.items())
    elif isinstance(value, list):
        styled = CommentedSeq(map(_in_flow_style, value))
    else:
        return _quoted(str(value)) if isinstance(value, str) else value
    styled.fa.set_flow_style()
    return styled


def _may_stand_bare(text: str) -> bool:
    """Whether the text needs no quotes.

    ruamel.yaml would not quote `no` and `09:00`, which a YAML 1.1 parser reads as other types.
    """
    return bool(_BARE.fullmatch(text)) and isinstance(read_scalar(text.lower(), None, is_plain=True), str)


def _quoted(text: str) -> str:
    if _may_stand_bare(text):
        return text
    has_quotes = '"' in text and text.isprintable()
    quoted: str = SingleQuotedScalarString(text) if has_quotes else DoubleQuotedScalarString(text)
    return quoted


class _Emitter(RoundTripEmitter):
    """Breaks a line before the item that would pass the width. ruamel.yaml itself breaks it after that item."""

    columns = _ENDLESS

    def need_more_events(self) -> bool:
        # Collect all the events first, because an item's width depends on the events that follow.
        return not self.events or not isinstance(self.events[-1], StreamEndEvent)

    def expect_flow_sequence_item(self) -> None:
        if self._starts_a_line(nodes=1):
            self.expect_first_flow_sequence_item()
        else:
            super().expect_flow_sequence_item()

    def expect_flow_mapping_key(self) -> None:
        if self._starts_a_line(nodes=2):
            self.expect_first_flow_mapping_key()
        else:
            super().expect_flow_mapping_key()

    def _starts_a_line(self, nodes: int) -> bool:
        """Starts a new line if the next nodes do not fit on this one, and returns whether it did.

        `nodes` is 1 for a list item, and 2 for a key with its value.
        """
        if self.columns == _ENDLESS or isinstance(self.event, CollectionEndEvent):
            return False
        width, depth = self.column + len(","), 0
        for event in (self.event, *self.events):
            if not nodes and not isinstance(event, CollectionEndEvent):
                break
            width += len(", " + flow(event.value)) if isinstance(event, ScalarEvent) else len("]")
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            nodes -= bool(nodes) and not depth
        if width > self.columns:
            self.write_indicator(",", False)
            self.write_indent()
        return bool(width > self.columns)


def _dumped(value: Any, columns: int) -> list[str]:
    yaml, stream = YAML(), io.StringIO()
    yaml.Emitter, yaml.width = _Emitter, _ENDLESS
    yaml.indent(mapping=_INDENT, sequence=2 * _INDENT, offset=_INDENT)
    yaml.brace_single_entry_mapping_in_flow_sequence = True
    yaml.allow_unicode = json.dumps(value, ensure_ascii=False).isprintable()
    yaml.emitter.columns = columns
    yaml.dump(value, stream)
    return stream.getvalue().strip().split("\n")
