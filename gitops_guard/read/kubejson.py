"""Parses JSON as kubectl does: one value, or several in a row."""

import json
import math
import re
from typing import Any

from .faults import MOST_LEVELS, MOST_NODES, Ambiguity, ReadError, check_depth, repeated_key, too_deep, too_many_nodes
from .kubeyaml import parse_yaml
from .parsed import Parsed
from .scalars import as_value

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STRING_OR_COMMENT = re.compile(rf"{_STRING.pattern}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING.pattern}|,(?=\s*+[\]}}])", re.DOTALL)


def _number(text: str) -> Any:
    number = float(text)
    if not math.isfinite(number):
        raise ReadError("a number is too large for JSON")
    return as_value(int(text) if len(text) < 21 and text.lstrip("-").isdigit() else number)


def _refuse(text: str) -> Any:
    raise ValueError(text)


def parse_json(text: str) -> tuple[Parsed, list[int]] | None:
    """Returns the values and the start position of each, or None if the text is not JSON (it may be YAML)."""
    parsed, starts = Parsed(), []

    def to_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in pairs:
            if key in result:
                parsed.ambiguities.append(repeated_key(key, None, (result[key], value)))
            result[key] = value
        return result

    if not text.lstrip(" \t\r\n").startswith(("{", "[")):
        return None
    if len(text) > MOST_NODES and sum(map(_STRING.sub("", text).count, ",:[{")) > MOST_NODES:
        raise too_many_nodes()
    decoder = json.JSONDecoder(object_pairs_hook=to_map, parse_float=_number, parse_int=_number, parse_constant=_refuse)
    position = 0
    try:
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            starts.append(position)
            value, position = decoder.raw_decode(text, position)
            parsed.roots.append(value)
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        return None
    if text.count("{") + text.count("[") > MOST_LEVELS:
        for root in parsed.roots:
            check_depth(root)
    if parsed.ambiguities:
        parsed.ambiguities = _with_lines(parsed.ambiguities, text)
    return parsed, starts


def _with_lines(repeats: list[Ambiguity], text: str) -> list[Ambiguity]:
    """Adds line numbers to repeated keys. Python's JSON parser reports no positions, so libyaml finds them."""
    try:
        located = parse_yaml(as_yaml(text)).ambiguities
    except ReadError:
        return repeats
    return located if len(located) == len(repeats) else repeats


def json_doubts(text: str) -> list[Ambiguity]:
    """Returns an ambiguity if the text, which is valid YAML, is not valid JSON."""
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        problem = "it is valid as YAML but not as JSON"
        return [Ambiguity(problem, error.lineno, "fix the JSON: no comments, trailing commas or unquoted words", None)]
    return []


def is_commented_settings(text: str) -> bool:
    """Returns whether the text is JSON with comments, as in an editor's settings, and holds no resource."""
    if "/" not in text or len(text) > MOST_NODES:
        return False
    bare = _STRING_OR_COMMENT.sub(lambda match: match[0] if match[0][0] == '"' else " ", text)
    if bare == text:
        return False
    try:
        value = json.loads(_STRING_OR_LAST_COMMA.sub(lambda match: match[0].lstrip(","), bare), strict=False)
    except (ValueError, RecursionError):
        return False
    # The comments are searched too, because a YAML parser reads a `//` comment as data.
    return type(value) in (dict, list) and not ("apiVersion" in text + repr(value) and "kind" in text + repr(value))


def as_yaml(text: str) -> str:
    """Replaces the escapes and tabs that libyaml refuses, so that libyaml can find lines. Positions do not change."""
    return re.sub(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}", r"\\u003f", text).replace("\t", " ")
