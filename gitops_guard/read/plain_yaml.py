"""A quick path for the plainest YAML: maps and lists by indentation, with each value on one line.

Manifests repeat their lines, so each line is read once a run. Whatever else a text holds is left to libyaml.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from .scalars import as_value, read_scalar

_LONGEST_TEXT, _DEEPEST, _MOST_REMEMBERED = 1 << 20, 48, 20_000
_LINE = re.compile(
    r"""(?P<indent>[ ]*+)(?P<dash>-[ ]++)?(?:(?P<key>[A-Za-z_][\w./-]{0,200}+):(?:[ ]++|\Z))?
    (?: (?P<plain>(?:[\w/$.]|-(?=[!-~]))(?:[!-9;-~]++|:(?=[!-~])|[ ]++(?=[!"$-~]))*+)
      | "(?P<double>[ !\#-\[\]-~]*+)" | '(?P<single>[ -&(-~]*+)'
      | (?P<flow>[\[{][ "$%'-)+-~]{0,200}(?<=[\]}]))
    )?[ ]*+(?:(?<![^ ])\#[ -~]*+)?""",
    re.VERBOSE | re.ASCII,
)
_START = re.compile(r"---(?:[ ]++(?:#[ -~]*)?)?")
_BLANK, _SEPARATOR, _NOTHING = object(), object(), object()
# For each line: its indentation, the column after its dash or 0, its key, its value, and whether that is JSON text.
_known: dict[str, Any] = {}


class NotPlain(Exception):
    pass


def plain_roots(text: str, read_flow: Callable[[str], Any]) -> list[Any]:
    """Every document, empty ones as None. `read_flow` reads a `{…}` or a `[…]`. Both raise NotPlain."""
    if len(text) > _LONGEST_TEXT:
        raise NotPlain
    roots: list[Any] = []
    outer: list[tuple[int, Any]] = []
    node: Any = None
    column, open_key, known = 0, None, _known_lines()
    for line in text.split("\n"):
        if (parts := known.get(line)) is None:
            parts = known[line] = _parts(line, read_flow)
        if parts is _BLANK:
            continue
        if parts is _SEPARATOR:
            roots.append(None)
            outer, node, column, open_key = [], None, 0, None
            continue
        indent, after_dash, key, value, is_json = parts
        if node is None:
            roots[-1:] = [node := {}]
        elif open_key and (indent > column or (after_dash and indent == column)):
            outer.append((column, node))
            node[open_key] = node = [] if after_dash else {}
            column = indent
        else:
            # A list may stand in the same column as its key.
            while indent < column or (indent == column and not after_dash and type(node) is list):
                column, node = outer.pop()
        if indent != column or (after_dash and type(node) is not list):
            raise NotPlain
        open_key = None
        if is_json:
            value = json.loads(value)
        elif value is _NOTHING:
            open_key, value = key, None
        if not after_dash:
            if key in node:
                raise NotPlain
            node[key] = value
        elif key:
            outer.append((column, node))
            node.append(node := {key: value})
            column = after_dash
        else:
            node.append(value)
    return roots


def _known_lines() -> dict[str, Any]:
    if len(_known) > _MOST_REMEMBERED:
        _known.clear()
    return _known


def _parts(line: str, read_flow: Callable[[str], Any]) -> Any:
    if _START.fullmatch(line):
        return _SEPARATOR
    if not (match := _LINE.fullmatch(line)):
        raise NotPlain
    indent, dash, key, plain, double, single, flow = match.groups()
    value: Any = _NOTHING
    if flow:
        value = json.dumps(read_flow(flow))
    elif plain:
        try:
            value = as_value(read_scalar(plain, None, True))
        except ValueError:
            raise NotPlain from None
    elif double is not None or single is not None:
        value = double or single or ""
    if not dash and not key and value is _NOTHING:
        return _BLANK
    is_whole = read_scalar(key, None, True) == key if key else dash and value is not _NOTHING
    if not is_whole or len(indent) > _DEEPEST:
        raise NotPlain
    return len(indent), len(indent + dash) if dash else 0, key, value, bool(flow)
