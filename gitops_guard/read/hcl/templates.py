"""Parses quoted strings and heredocs: escapes, `~`, the indentation that `<<-` removes, `%{if}` and `%{for}`."""

import re
import unicodedata
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from .tree import Call, Conditional, Expression, For, Literal, Name, Template, Traversal
from .validity import MOST_NESTING, too_deeply_nested

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|\$(\$\{)|%(%\{)", re.DOTALL)
_ESCAPED_MARK = re.compile(r"\$(\$\{)|%(%\{)")
_MARK = re.compile(r"(?<!\$)\$\{|(?<!%)%\{")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
# The characters that Go treats as white space. Python's `strip` would also remove four control characters.
SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Directive(Enum):
    VALUE = auto()
    IF = auto()
    ELSE = auto()
    FOR = auto()
    END = auto()


class Mark(NamedTuple):
    """One `${…}` or `%{…}`."""

    directive: Directive
    expression: Expression | None
    strips_before: bool
    strips_after: bool


Token = str | Mark


def unescaped(text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        if code := match[1] or match[2]:
            return chr(int(code, 16))
        return match[4] or match[5] or _CONTROLS.get(match[3], match[3])

    return unicodedata.normalize("NFC", _ESCAPE.sub(replacement, text))


def literal_tokens(text: str, following: str, is_heredoc: bool) -> list[str] | None:
    """Returns the tokens of the literal text between two marks.

    Returns None if tree-sitter has missed a mark, or has mistaken an escaped mark for a real one.
    """
    if _MARK.search(text) or (following in ("${", "%{") and text.endswith(following[0])):
        return None
    if not is_heredoc:
        return [unescaped(text)] if text else []
    # Each line is a token of its own, so `~` strips no further than one line end.
    return _LINE.findall(_ESCAPED_MARK.sub(lambda match: match[1] or match[2], text))


def template_of(tokens: list[Token], is_indented: bool) -> Expression:
    first = tokens[0] if len(tokens) == 1 else None
    if isinstance(first, Mark) and first.expression:
        # A string that consists of a single `${…}` keeps the type of that value.
        return Traversal(first.expression, ()) if isinstance(first.expression, Name) else first.expression
    tokens = _stripped(tokens)
    return _joined(deque(_without_indent(tokens) if is_indented else tokens), depth=0)


def _stripped(tokens: list[Token]) -> list[Token]:
    result = list(tokens)
    for position, token in enumerate(tokens):
        if isinstance(token, str):
            before, after = tokens[max(0, position - 1)], tokens[min(len(tokens) - 1, position + 1)]
            token = token.lstrip(SPACES) if isinstance(before, Mark) and before.strips_after else token
            result[position] = token.rstrip(SPACES) if isinstance(after, Mark) and after.strips_before else token
    return result


def _without_indent(tokens: list[Token]) -> list[Token]:
    indents: dict[int, int] = {}
    starts_a_line = True
    for position, token in enumerate(tokens):
        if starts_a_line and isinstance(token, Mark):
            return tokens
        is_blank_line = isinstance(token, str) and token.endswith("\n") and not token.strip(SPACES)
        if starts_a_line and isinstance(token, str) and not is_blank_line:
            indents[position] = len(token) - len(token.lstrip(SPACES))
        starts_a_line = isinstance(token, str) and token.endswith("\n")
    indent = min(indents.values(), default=0)
    return [
        token[indent:] if position in indents and isinstance(token, str) else token
        for position, token in enumerate(tokens)
    ]


def _joined(tokens: deque[Token], depth: int) -> Expression:
    """Joins the tokens up to the next `else`, `endif` or `endfor`, and leaves that mark in the queue."""
    if depth > MOST_NESTING:
        raise too_deeply_nested()
    parts: list[Expression] = []
    texts: list[str] = []
    while tokens and not (isinstance(tokens[0], Mark) and tokens[0].directive in (Directive.ELSE, Directive.END)):
        token = tokens.popleft()
        if isinstance(token, str):
            texts.append(token)
        else:
            parts += [Literal("".join(texts)), _part_for(token, tokens, depth)]
            texts = []
    last = Literal("".join(texts))
    return Template(tuple(part for part in (*parts, last) if not _is_empty(part))) if parts else last


def _is_empty(part: Expression) -> bool:
    return isinstance(part, Literal) and part.value == ""


def _part_for(mark: Mark, tokens: deque[Token], depth: int) -> Expression:
    assert mark.expression
    if mark.directive is Directive.VALUE:
        return mark.expression
    body, closing = _joined(tokens, depth + 1), tokens.popleft()
    if mark.directive is Directive.FOR:
        assert isinstance(mark.expression, For)
        return Call("join", (Literal(""), mark.expression._replace(value=body)))
    otherwise: Expression = Literal("")
    if isinstance(closing, Mark) and closing.directive is Directive.ELSE:
        otherwise, _ = _joined(tokens, depth + 1), tokens.popleft()
    return Conditional(mark.expression, body, otherwise)
