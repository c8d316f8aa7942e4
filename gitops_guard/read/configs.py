"""Parses TOML and `key = value` files. A file is split into fields only if every line is understood."""

import math
import re
from collections import Counter
from typing import Any

from .faults import MOST_NODES, ReadError, check_depth, too_deep, too_many_nodes

# Maps the path of each key to its line number, counted from 1.
Lines = dict[tuple[str, ...], int]

_COMMENTS = {"ini": ("#", ";"), "conf": ("#", ";"), "properties": ("#", "!"), "env": ("#",)}
_SECTION = re.compile(r"\[([^\[\]]+)\]")
_PAIR = re.compile(r"([\w.*/@-]+)[ \t]*=(.*)")
# Whether a `#` starts a comment depends on the program. After one of these values, it can only be a comment.
_COMMENTED = re.compile(r"""(-?[0-9][\w.%]*|on|off|true|false|'[^']*'|"[^"]*")[ \t]+[#;].*""")
_QUOTED_NUMBER = re.compile(r"'(-?[0-9][\w.]*)'")
_TOML_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_TOML_KEYS = rf"{_TOML_KEY}(?:\s*\.\s*{_TOML_KEY})*"


def parse_config(text: str, syntax: str) -> dict[str, Any]:
    if text.count("\n") + text.count(",") > MOST_NODES // 2:
        raise too_many_nodes()
    return _parse_toml(text) if syntax == "toml" else _parse_pairs(text, syntax, {})


def config_lines(text: str, syntax: str) -> Lines:
    lines: Lines = {}
    if syntax != "toml":
        _parse_pairs(text, syntax, lines)
        return lines
    table: tuple[str, ...] = ()
    counts: Counter[tuple[str, ...]] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(rf"\s*\[\[?\s*({_TOML_KEYS})\s*\]\]?\s*(?:#|$)", line):
            table = _toml_keys(header[1])
            if line.lstrip().startswith("[["):
                counts[table] += 1
                table = (*table, line_key(counts[table] - 1))
            lines.setdefault(table, number)
        elif pair := re.match(rf"\s*({_TOML_KEYS})\s*=", line):
            lines.setdefault(table + _toml_keys(pair[1]), number)
    return lines


def line_key(slot: str | int) -> str:
    """Returns the name under which `Lines` stores a key, or the index of a table in an array."""
    return slot if isinstance(slot, str) else f"#{slot}"


def _toml_keys(text: str) -> tuple[str, ...]:
    return tuple(key.strip("\"'") for key in re.findall(_TOML_KEY, text))


def _parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(child) for key, child in value.items()}
        if isinstance(value, list):
            return [plain(child) for child in value]
        is_json = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        return value if is_json else str(value)

    # tomllib takes quadratic time over one long dotted key.
    if re.search(rf"(?m)^[\s\[]*+(?:{_TOML_KEY}\s*\.\s*){{200}}", text):
        raise too_deep()
    try:
        table = tomllib.loads(text)
        check_depth(table)
    except (ValueError, RecursionError):
        raise ReadError("it is not valid TOML") from None
    return dict(plain(table))


def _parse_pairs(text: str, syntax: str, lines: Lines) -> dict[str, Any]:
    root: dict[str, Any] = {}
    section = root
    prefix: tuple[str, ...] = ()
    indent: int | None = None
    has_sections = syntax in ("ini", "conf")
    for number, written in enumerate(text.split("\n"), 1):
        written = written.removesuffix("\r")
        line = written.strip()
        if "\r" in written or line.endswith("\\"):
            raise _unclear(number)
        if not line or line.startswith(_COMMENTS[syntax]):
            continue
        if has_sections and (header := _SECTION.fullmatch(line)):
            if header[1] in root:
                raise _unclear(number)
            section = root[header[1]] = {}
            prefix, indent = (header[1],), None
            lines[prefix] = number
            continue
        pair = _PAIR.fullmatch(written.lstrip())
        depth = len(written) - len(written.lstrip())
        # In an INI file, a line indented past the one before may continue its value.
        if not pair or pair[1] in section or (has_sections and indent is not None and depth > indent):
            raise _unclear(number)
        value = pair[2] if syntax == "env" else pair[2].strip()
        if value[:1] in ("'", '"') and value.count(value[0]) < 2:
            raise _unclear(number)
        if has_sections and (commented := _COMMENTED.fullmatch(value)):
            value = commented[1]
        if syntax == "conf" and (quoted := _QUOTED_NUMBER.fullmatch(value)):
            value = quoted[1]
        section[pair[1]], indent = value, depth
        lines[(*prefix, pair[1])] = number
    return root


def _unclear(line: int) -> ReadError:
    return ReadError("a line is not a plain `key = value`", line)
