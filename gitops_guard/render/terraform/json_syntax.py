"""Parses Terraform's JSON syntax into the same blocks and expressions as its native syntax."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

from ...read.faults import ReadError
from ...read.hcl.parser import parse_template
from ...read.hcl.tree import Attribute, Block, Element, Expression, Literal, ObjectOf, TupleOf
from ...read.hcl.validity import MOST_NESTING, too_deeply_nested
from .faults import Unsure
from .numbers import number_in

_COMMENT = "//"
# How many labels each type of block has.
LABELS = {
    **dict.fromkeys(("resource", "data", "ephemeral", "action"), 2),
    **dict.fromkeys(("variable", "output", "module", "provider", "check"), 1),
    **dict.fromkeys(("terraform", "language", "locals", "moved", "removed", "import"), 0),
}
_NESTED_LABELS = {"dynamic": 1, "provisioner": 1, "backend": 1}
_ALWAYS_BLOCKS = ("lifecycle", "connection", "validation", "precondition", "required_providers", *_NESTED_LABELS)
_NEVER_BLOCKS = ("for_each", "input", "triggers_replace")
_WITH_ONLY_ARGUMENTS = ("variable", "output", "module", "locals", "required_providers")


class _Object(list[tuple[str, Any]]):
    """A JSON object as a list of pairs, because a key may be repeated to declare several blocks."""


def parse_json(text: str, is_variables: bool) -> Block:
    """Parses a `.tf.json` file or, with `is_variables`, a `.tfvars.json` file. Raises ReadError."""
    try:
        root = json.loads(text, object_pairs_hook=_Object, parse_float=number_in, parse_int=number_in)
    except json.JSONDecodeError as error:
        raise ReadError("it is not valid JSON", error.lineno) from None
    except RecursionError:
        raise too_deeply_nested() from None
    except Unsure:
        raise ReadError("a number is too large for the guard", None, "write it as text") from None
    _check_depth(root)
    pairs = [pair for part in _objects_in(root, "the file") for pair in part if pair[0] != _COMMENT]
    if is_variables:
        return Block("", (), _attributes(pairs, is_literal=True), ())
    return Block("", (), {}, tuple(block for key, value in pairs for block in _blocks(key, LABELS.get(key, 0), value)))


def _check_depth(root: Any) -> None:
    level = [root]
    for _ in range(MOST_NESTING):
        level = [child for value in level if isinstance(value, list) for child in _members(value)]
    if level:
        raise too_deeply_nested()


def _members(value: list[Any]) -> list[Any]:
    return [member for _, member in value] if isinstance(value, _Object) else value


def _objects_in(value: Any, name: str) -> list[_Object]:
    objects = [value] if isinstance(value, _Object) else [] if value is None else value
    if not isinstance(objects, list) or not all(isinstance(item, _Object) for item in objects):
        raise ReadError(f"{name} must be an object, or a list of objects")
    return objects


def _blocks(block_type: str, label_count: int, value: Any, labels: tuple[str, ...] = ()) -> Iterator[Block]:
    for body in _objects_in(value, f"`{block_type}`"):
        if len(labels) == label_count:
            yield _block(block_type, labels, body)
            continue
        for label, inner in body:
            yield from _blocks(block_type, label_count, inner, (*labels, label))


def _block(block_type: str, labels: tuple[str, ...], body: _Object) -> Block:
    arguments, nested = [], list[Block]()
    for key, value in (pair for pair in body if pair[0] != _COMMENT):
        if _is_block(block_type, key, value):
            nested += _blocks(key, _NESTED_LABELS.get(key, 0), value)
        else:
            arguments.append((key, value))
    return Block(block_type, labels, _attributes(arguments, is_literal=block_type == "variable"), tuple(nested))


def _is_block(parent_type: str, key: str, value: Any) -> bool:
    """Guesses whether a key is a nested block.

    Only a provider's schema can distinguish a block from a map, but both give the same fields except in the cases
    handled here.
    """
    if parent_type == "locals" or key in _NEVER_BLOCKS or not isinstance(value, list):
        return False
    if (key in _ALWAYS_BLOCKS and (parent_type, key) != ("module", "connection")) or parent_type == "dynamic":
        return key != "labels"
    if parent_type in _WITH_ONLY_ARGUMENTS:
        return False
    if not isinstance(value, _Object):
        return bool(value) and all(isinstance(item, _Object) for item in value)
    is_a_setting = {"name", "value"} <= {name for name, _ in value}
    return is_a_setting or any(_is_block(key, name, member) for name, member in value)


def _attributes(pairs: list[tuple[str, Any]], is_literal: bool) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for name, value in pairs:
        if name in attributes:
            raise ReadError(f"the argument `{name}` is set twice", None, "keep one")
        attributes[name] = Attribute(name, _expression(value, is_literal))
    return attributes


def _expression(value: Any, is_literal: bool) -> Expression:
    if isinstance(value, _Object):
        pairs = ((_expression(key, is_literal), _expression(member, is_literal)) for key, member in value)
        return ObjectOf(tuple(Element(key, member) for key, member in pairs))
    if isinstance(value, list):
        return TupleOf(tuple(Element(None, _expression(item, is_literal)) for item in value))
    if isinstance(value, float):
        raise ReadError("it is not valid JSON")  # Python accepts NaN and Infinity
    if not isinstance(value, str):
        return Literal(value)
    text = unicodedata.normalize("NFC", value.encode(errors="replace").decode())
    try:
        return Literal(text) if is_literal else parse_template(text)
    except ReadError as error:
        error.line = None  # the line was counted within this one string, not within the file
        raise
