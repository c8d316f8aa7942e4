"""Implements `yamldecode`."""

import re
import unicodedata

import yaml

from ..faults import MOST_VALUE_LEVELS, Unsure
from ..numbers import number_in
from ..values import NULL, Value, mapping, sequence

_YAML_WORDS: dict[str, Value] = {"true": True, "false": False, "null": NULL, "~": NULL, "": NULL}
_YAML_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?")
# Other ways to write a boolean, a number or a date. The versions of YAML disagree on these.
_YAML_DOUBTFUL = re.compile(
    r"(?i)y|n|yes|no|on|off|true|false|null|<<|[+-]?\.(?:inf|nan)|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t ].*)?"
    r"|[+-]?(?:0[xob][0-9a-f_]+|[0-9_]*\.?[0-9_]+\.?(?:e[+-]?[0-9]+)?)"
)


def value_of_yaml(text: str) -> Value:
    """Builds the value from the parser's events, because libyaml's own composer can overflow the stack."""
    anchors: dict[str, Value] = {}
    open_items: list[tuple[yaml.CollectionStartEvent | None, list[Value]]] = [(None, [])]
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if getattr(event, "tag", None) or len(open_items) > MOST_VALUE_LEVELS:
                raise Unsure
            if isinstance(event, yaml.CollectionStartEvent):
                open_items.append((event, []))
            elif isinstance(event, yaml.AliasEvent):
                open_items[-1][1].append(anchors[str(event.anchor)])
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
                start, items = (event, []) if isinstance(event, yaml.ScalarEvent) else open_items.pop()
                assert start
                anchors[start.anchor or ""] = value = _yaml_value(start, items)
                open_items[-1][1].append(value)
        [document] = open_items[0][1]
    except (yaml.YAMLError, KeyError, ValueError):
        raise Unsure from None
    return document


def _yaml_value(start: yaml.Event, items: list[Value]) -> Value:
    if isinstance(start, yaml.ScalarEvent):
        return unicodedata.normalize("NFC", start.value) if start.style else _plain_scalar(start.value)
    if isinstance(start, yaml.SequenceStartEvent):
        return sequence(items)
    members = {key: item for key, item in zip(items[::2], items[1::2], strict=True) if isinstance(key, str)}
    if 2 * len(members) != len(items):
        raise Unsure  # a key is repeated, or is not a string
    return mapping(members)


def _plain_scalar(text: str) -> Value:
    if text in _YAML_WORDS:
        return _YAML_WORDS[text]
    if _YAML_NUMBER.fullmatch(text):
        return number_in(text)
    if len(text) < 100 and _YAML_DOUBTFUL.fullmatch(text):
        raise Unsure
    return unicodedata.normalize("NFC", text)
