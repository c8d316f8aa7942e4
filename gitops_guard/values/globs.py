"""Globs over names and paths: `*`, `?`, `**` and a leading `!`. Brackets are literal."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache

Matcher = Callable[[str], object]
_ROOT = re.compile(r"^(\./|/)+")
# Users cannot escape a wildcard. When the guard puts a name into a glob, it writes each special character as a NUL and
# a letter. No path contains a NUL.
_ESCAPES = {"*": "\0s", "?": "\0q", "!": "\0n"}


def escaped(text: str) -> str:
    """Returns a glob that matches only this text."""
    return text.translate(str.maketrans(_ESCAPES))


def unescaped(pattern: str, spell: Callable[[str], str] = str) -> str:
    for sign, escape in _ESCAPES.items() if "\0" in pattern else ():
        pattern = pattern.replace(escape, spell(sign))
    return pattern


def _runs(pattern: str, anything: str, single: str | None) -> str:
    def fixed(part: str) -> str:
        return unescaped("".join(single if single and char == "?" else re.escape(char) for char in part), re.escape)

    first, *rest = re.split(r"\*+", pattern)
    # An atomic group takes the first match of each middle part and never backtracks, so matching takes linear time.
    middle = "".join(f"(?>{anything}*?{fixed(part)})" for part in rest[:-1])
    return fixed(first) + middle + (f"{anything}*{fixed(rest[-1])}" if rest else "")


@cache
def name_matcher(pattern: str, question_mark: bool = True) -> Matcher:
    if "*" not in pattern and not (question_mark and "?" in pattern):
        return unescaped(pattern).__eq__
    return re.compile(_runs(pattern, ".", "." if question_mark else None), re.DOTALL).fullmatch


@cache
def path_matcher(pattern: str) -> Matcher:
    pattern = _ROOT.sub("", pattern)
    if pattern.endswith("/"):
        pattern += "**"
    if is_literal(pattern):
        return unescaped(pattern).__eq__
    return re.compile(path_expression(pattern), re.DOTALL).fullmatch


def path_expression(pattern: str) -> str:
    segments = re.sub(r"(?<![^/])(\*\*+/)+", "**/", pattern).split("/")
    expression = ""
    for index, segment in enumerate(segments, 1):
        last = index == len(segments)
        if segment == "**" and not last:
            expression += "(?:[^/]*+/)*"
            continue
        pieces = re.split(r"\*\*+", segment)
        expression += ".*".join(_runs(piece, "[^/]", "[^/]") for piece in pieces) + ("" if last else "/")
    return expression


def is_literal(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


class Globs:
    """A list of globs, in which `!` excludes.

    A list with only `!` patterns matches everything else. An empty list matches nothing.
    """

    def __init__(self, patterns: Iterable[str] = (), matcher: Callable[[str], Matcher] = name_matcher) -> None:
        self.patterns = tuple(patterns)
        self.wanted = tuple(pattern for pattern in self.patterns if not pattern.startswith("!"))
        self._wanted = [matcher(pattern) for pattern in self.wanted]
        self._left_out = [matcher(pattern[1:]) for pattern in self.patterns if pattern.startswith("!")]

    def matches(self, text: str) -> bool:
        for match in self._left_out:
            if match(text):
                return False
        for match in self._wanted:
            if match(text):
                return True
        return bool(self._left_out) and not self._wanted

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __str__(self) -> str:
        return unescaped(", ".join(self.patterns))

    def __repr__(self) -> str:
        return f"Globs{self.patterns}"


def path_globs(patterns: Iterable[str]) -> Globs:
    return Globs(patterns, path_matcher)


def folders_of(globs: Globs) -> list[str]:
    """Returns folders such that every matching path starts with one of them. All except the root end in a slash."""
    starts = (re.split(r"[*?]", _ROOT.sub("", pattern))[0] for pattern in globs.wanted)
    return [unescaped(start[: start.rfind("/") + 1]) for start in starts] or [""]


def tidy_path(path: str) -> str:
    """Normalises a path relative to the root, which is the empty string. A `..` never leads above the root."""
    return posixpath.normpath(f"/{path}").strip("/")


def with_parents(path: str) -> list[str]:
    """Returns a path and each folder above it, nearest first."""
    steps = path.split("/")
    return ["/".join(steps[:length]) for length in range(len(steps), 0, -1)]
