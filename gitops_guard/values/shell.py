"""Splits a shell line into commands and words. Nothing is expanded, and nothing is run."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SUBSTITUTION = re.compile(
    r"\$\((?P<commands>(?:[^()]|\([^()]*\))*+)\)|`(?P<backticks>[^`]*)`|\$\{\w+:?[-+=](?P<fallback>[^{}]*)\}"
)
_PIECE = re.compile(
    rf"""
      (?P<gap>[ \t\r]+ | (?<![^\s;&|(])\#[^\n]* | (?:(?<!\S)[0-9])?>&[0-9-])  # a space, a comment, or 2>&1
    | (?P<continuation>\\\r?\n)
    | (?P<end>\|\| | [;&\n()] | (?:(?<!\S)[0-9])?<)
    | (?P<pipe>\| | (?:(?<!\S)[0-9])?>)
    | '(?P<single_quoted>[^']*)'
    | "(?P<double_quoted>(?:[^"\\]|\\.)*+)"
    | \\(?P<escaped>.)
    | (?P<plain>{_SUBSTITUTION.pattern} | [\w=./:,-]+ | .)
    """,
    re.VERBOSE | re.DOTALL,
)
_SEPARATOR = re.compile(r"[\s;&|]")
_ESCAPE_IN_QUOTES = re.compile(r"""\\\n|\\(?=["\\$`])""")


class ShellText(NamedTuple):
    """A line or a word, with the offset of each character in the original text."""

    text: str
    offsets: Sequence[int]

    def part(self, start: int, end: int | None = None) -> "ShellText":
        return ShellText(self.text[start:end], self.offsets[start:end])


class Command(NamedTuple):
    words: list[ShellText]  # without their quotes
    is_piped: bool  # the command's output goes to another command or to a file


def commands_in(line: ShellText) -> Iterator[Command]:
    """Yields the commands of a line. An unclosed quote counts as a plain character, so it cannot hide what follows."""
    words: list[list[ShellText]] = [[]]
    for piece in _PIECE.finditer(line.text + "\n"):
        kind = piece.lastgroup or "plain"
        if kind in ("end", "pipe"):
            yield from _command(words, is_piped=kind == "pipe")
            words = [[]]
        elif kind == "gap":
            words.append([])
        elif kind == "double_quoted":
            words[-1] += _without_escapes(line.part(*piece.span(kind)))
        elif kind != "continuation":
            words[-1].append(line.part(*piece.span(kind)))
    yield from _command(words, is_piped=False)


def substitutions_in(word: ShellText) -> Iterator[ShellText]:
    """Yields the text inside each `$(...)`, pair of backticks and `${NAME:-...}`."""
    for match in _SUBSTITUTION.finditer(word.text):
        yield word.part(*match.span(match.lastgroup or 0))


def has_several_words(text: str) -> bool:
    return _SEPARATOR.search(_SUBSTITUTION.sub("", text)) is not None


def _command(words: list[list[ShellText]], is_piped: bool) -> list[Command]:
    joined = [_joined(pieces) for pieces in words if pieces]
    return [Command(joined, is_piped)] if joined else []


def _joined(pieces: list[ShellText]) -> ShellText:
    return ShellText("".join(piece.text for piece in pieces), [offset for piece in pieces for offset in piece.offsets])


def _without_escapes(quoted: ShellText) -> Iterator[ShellText]:
    start = 0
    for escape in _ESCAPE_IN_QUOTES.finditer(quoted.text):
        yield quoted.part(start, escape.start())
        start = escape.end()
    yield quoted.part(start)
