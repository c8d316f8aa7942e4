"""Globs as the controllers' Go libraries read them. A change writes them, so RE2 matches them in linear time."""

import re
from collections.abc import Callable
from functools import lru_cache

from ..values.expressions import compiled_quietly

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\[(?:\\.|[^\]\\])+\]|\\.|.", re.DOTALL)
_IN_CLASS = re.compile(r"\\.|.", re.DOTALL)
_SPECIAL = re.compile(r"[^A-Za-z0-9_./-]")
_BRACES = {"{": "(?:", ",": "|", "}": ")"}


def is_glob(text: str) -> bool:
    return any(sign in text for sign in "*?[")


@lru_cache(maxsize=512)
def go_glob(
    pattern: str, slash: str = "stops", has_braces: bool = False, negation: str = ""
) -> Callable[[str], object]:
    """At a slash, `*` `stops` or `crosses`. Under `doublestar` only `**` crosses. A bad glob matches nothing.

    `negation` has the signs that turn a class around. By default that is `^`, and under `doublestar` also `!`.
    """
    if not _SPECIAL.search(pattern):
        return pattern.__eq__
    import re2

    negation = negation or ("!^" if slash == "doublestar" else "^")
    one, parts, depth = "." if slash == "crosses" else "[^/]", [], 0
    for token in _TOKEN.findall(pattern):
        if slash == "doublestar" and token in ("**", "**/"):
            parts.append(".*" if token == "**" else "(?:.*/)?")
        elif token[0] in "*?":
            parts.append(one if token == "?" else f"{one}*{'/' * token.endswith('/')}")
        elif token in ("[", "\\"):
            return lambda text: False
        elif token[0] == "[":
            is_negated = token[1] in negation
            members = _IN_CLASS.findall(token[1 + is_negated : -1])
            parts += ["[^" if is_negated else "[", *(m if m == "-" else f"\\x{{{ord(m[-1]):x}}}" for m in members), "]"]
        elif has_braces and token in _BRACES and (depth or token == "{"):
            depth += (token == "{") - (token == "}")
            parts.append(_BRACES[token])
        else:
            parts.append(re2.escape(token[-1]))
    try:
        matches = compiled_quietly("".join(parts), dot_matches_newline=True).fullmatch
    except (re2.error, UnicodeError):
        return lambda text: False
    return lambda text: matches(text.encode(errors="replace").decode())
