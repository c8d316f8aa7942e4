"""Outlines an HCL file as it is written: one document for each block, with the position of every value.

Nothing is evaluated.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from ...kube.terraform import arranged
from ..syntax import Verbatim
from .parser import parse_file
from .tree import Attribute, Block, Element, Literal, ObjectOf, TupleOf


class Shape(Enum):
    SCALAR = auto()  # also an expression, which counts as one value whatever it contains
    OBJECT = auto()
    TUPLE = auto()
    BLOCK = auto()
    BLOCKS = auto()  # several blocks of one type, which need not be adjacent


class Written(NamedTuple):
    """One value and its position in bytes. Its *entry*, which is the key and the value, runs from `start` to `end`."""

    shape: Shape
    value: Any
    start: int
    value_start: int  # for a block, just after its opening brace
    end: int
    members: "dict[str, Written] | list[Written] | None" = None

    @property
    def entries(self) -> list["Written"]:
        return self.members if self.shape is Shape.BLOCKS and isinstance(self.members, list) else [self]


class Document(NamedTuple):
    block: Block  # for a file of variables, the whole file, with no type
    written: Written


@lru_cache(maxsize=64)
def outline_of(content: bytes) -> list[Document]:
    """Returns the documents of a file. Raises ReadError."""
    documents = []
    for start, body in parse_file(content):
        if body.attributes:
            documents.append(Document(body, _Outliner(content, start).block(body._replace(blocks=()))))
        documents += [Document(block, _Outliner(content, start).block(block)) for block in body.blocks]
    return documents


class _Outliner(NamedTuple):
    content: bytes
    offset: int

    def block(self, block: Block) -> Written:
        members = {name: self._entry(attribute) for name, attribute in block.attributes.items()}
        by_header: dict[str, list[Written]] = defaultdict(list)
        for nested in block.blocks:
            by_header[" ".join((nested.type, *nested.labels))].append(self.block(nested))
        for header, blocks in by_header.items():
            # An argument and a block with the same name must not hide each other.
            members[f"{header} block" if header in members else header] = _together(blocks)
        members = dict(sorted(members.items(), key=lambda member: member[1].start))
        value = {name: member.value for name, member in members.items()}
        start, body_start, end = (self.offset + position for position in (block.start, block.body_start, block.end))
        return Written(Shape.BLOCK, value, start, body_start, end, members)

    def _entry(self, entry: Attribute | Element) -> Written:
        expression, offset = entry.value, self.offset
        start, value_start, end = offset + entry.start, offset + entry.value_start, offset + entry.end
        is_in_brackets = self.content.startswith(b"(", value_start)
        if isinstance(expression, Literal):
            value = expression.value
            return Written(
                Shape.SCALAR, float(value) if isinstance(value, Fraction) else value, start, value_start, end
            )
        if isinstance(expression, TupleOf) and not is_in_brackets:
            items = [self._entry(element) for element in expression.elements]
            return Written(Shape.TUPLE, [item.value for item in items], start, value_start, end, items)
        if isinstance(expression, ObjectOf) and not is_in_brackets and (keys := _plain_keys(expression)) is not None:
            members = dict(zip(keys, map(self._entry, expression.elements), strict=True))
            value_by_key = {key: member.value for key, member in members.items()}
            return Written(Shape.OBJECT, value_by_key, start, value_start, end, members)
        text = self.content[value_start:end].decode(errors="replace").replace("\r\n", "\n")
        return Written(Shape.SCALAR, Verbatim(text), start, value_start, end)


def _plain_keys(expression: ObjectOf) -> list[str] | None:
    """Returns the keys of an object, or None if a key is computed or repeated."""
    literals = (element.key.value for element in expression.elements if isinstance(element.key, Literal))
    keys = [str(key) for key in literals if type(key) in (str, int)]
    return keys if len(set(keys)) == len(expression.elements) else None


def _together(blocks: Sequence[Written]) -> Written:
    value = arranged([block.value for block in blocks])
    if isinstance(value, dict):
        return blocks[0]
    return Written(Shape.BLOCKS, value, blocks[0].start, blocks[0].value_start, blocks[-1].end, list(blocks))
