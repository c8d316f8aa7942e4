"""Makes an expression fail exactly where it reads an unknown value.

The engine does not support unknown values, so a *stand-in* replaces each one. The stand-in is bytes, which no manifest
contains and nearly every operation refuses. The few operations that accept bytes, such as `==`, get a check written
around their operands. A failure then spreads by CEL's own rules, so `true || FAILURE` is still true.
"""

import re
from collections.abc import Iterator
from typing import Any

from .declaring import declare

# These bytes are not valid UTF-8, so `string()` refuses them.
STAND_IN = b"\xffunknown\xff"
_TOKEN = re.compile(
    r"//[^\n]*"
    r"""|(?i:b?r|rb)(?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")"""
    r"""|[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
    r"|`[^`]*`|\w+|[=!<>]=|&&|\|\||\S",
    re.DOTALL,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_RELATIONS = ("==", "!=", "<", "<=", ">", ">=", "in")
# These operators bind less tightly than a relation, so each one ends an operand.
_SEPARATORS = ("&&", "||", "?", ":", ",")
_READS_ARGUMENTS = ("type", "format", "contains", "intersects", "equivalent", "indexOf", "lastIndexOf")
_READS_RECEIVER = ("indexOf", "lastIndexOf", "distinct", "sort", "sortBy", "isSorted", "min", "max")
_SIZED = ("string", "bytes", "list", "map")
_PLAIN_LITERAL = re.compile(r"""null|true|false|\{\}|\[\]|-?[0-9][\w.]*|'[^']*'|"[^"]*\"""")
# The types that a check looks into for a stand-in: the value itself, also a list's items, or also a map's values.
_ITSELF, _WITH_ITEMS, _WHOLE = "[bytes]", "[bytes, list]", "[bytes, list, map]"
# `isKnown` returns true or fails. It does not return the value, because not every CEL type converts to Python.
_CHECK = (
    "cel.bind(read_, {operand}, cel.bind(held_, type(read_) == optional_type ? read_.orValue(null) : read_, "
    "!(type(held_) in {types}) || isKnown(held_)) ? read_ : read_)"
)


def _holds_stand_in(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_stand_in, value.values()))
    if isinstance(value, list):
        return any(map(_holds_stand_in, value))
    return isinstance(value, bytes | bytearray) and STAND_IN in value


def _known(value: Any) -> Any:
    if _holds_stand_in(value):
        raise ValueError("it reads an unknown value")
    return value


def _known_size(value: Any) -> int:
    return len(value if isinstance(value, dict | list) else _known(value))


FUNCTIONS = [
    *declare("isKnown(bytes|list|map) bool", lambda value: _known(value) is value),
    *declare("list.known() dyn", _known),
    *declare("string.known() dyn", _known),
    *declare("knownSize(string|bytes|list|map) int", _known_size),
    *(function for kind in _SIZED for function in declare(f"{kind}.knownSize() int", _known_size)),
]


def with_checks(expression: str) -> str:
    """Returns the expression with checks for stand-ins added. The expression must already compile."""
    tokens = (token for token in _TOKEN.findall(expression) if not token.startswith("//"))
    return _group(tokens, closing="", checks_all=False)


def _group(tokens: Iterator[str], closing: str, checks_all: bool) -> str:
    """Rewrites the tokens up to the closing bracket."""
    operands: list[list[str]] = [[]]
    operators: list[str] = []
    for token in tokens:
        operand = operands[-1]
        if token == closing:
            break
        if token in _CLOSING:
            _add_brackets(operand, token, tokens)
        elif token in _RELATIONS + _SEPARATORS and operand and operand[-1] != ".":
            operators.append(token)
            operands.append([])
        else:
            # A `?` at the start, or after a dot, makes a field or an item optional.
            operand.append(token)
    # Two words never follow each other in an operand, and a number such as `1.5e-3` must stay whole.
    return _with_operands_checked(["".join(operand) for operand in operands], operators, checks_all)


def _with_operands_checked(operands: list[str], operators: list[str], checks_all: bool) -> str:
    parts = []
    for index, operand in enumerate(operands):
        before, after = ["", *operators][index], [*operators, ""][index]
        compared = [operands[index + step] for step, operator in ((-1, before), (1, after)) if operator in _RELATIONS]
        is_read = bool(operand) and not _PLAIN_LITERAL.fullmatch(operand) and (checks_all or bool(compared))
        if is_read:
            operand = _CHECK.format(operand=operand, types=_types_read(before, compared))
        parts += [operand, after]
    return " ".join(parts)


def _types_read(operator_before: str, compared_with: list[str]) -> str:
    """Returns the types in which an operand's stand-in counts as read.

    `in` reads only the keys of a map, and `oldObject != null` reads nothing inside the object.
    """
    if operator_before == "in":
        return _WITH_ITEMS
    return _ITSELF if compared_with and all(map(_PLAIN_LITERAL.fullmatch, compared_with)) else _WHOLE


def _add_brackets(operand: list[str], opening: str, tokens: Iterator[str]) -> None:
    function = operand[-1] if operand and opening == "(" else ""
    if function == "size":
        operand[-1] = "knownSize"
    elif function in _READS_RECEIVER and operand[-2:-1] == ["."]:
        operand[-1] = f"known().{function}"
    inside = _group(tokens, _CLOSING[opening], checks_all=function in _READS_ARGUMENTS)
    operand.append(opening + inside + _CLOSING[opening])
