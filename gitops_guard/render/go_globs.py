"""Matches globs as the controllers' Go libraries do.

The author of a change can write these globs, so they are matched with RE2, which takes linear time.
"""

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
    """Returns a function that matches a text against a glob. An invalid glob matches nothing.

    `slash` says what `*` does at a slash: it `stops` or `crosses`. With `doublestar`, only `**` crosses. `negation` has
    the characters that negate a class. By default that is `^`, and with `doublestar` also `!`.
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
