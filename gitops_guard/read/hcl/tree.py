"""The syntax tree of a file. Positions count bytes from the start of the `Piece` that holds a node."""

from fractions import Fraction
from typing import NamedTuple, Union

Expression = Union[
    "Literal", "Name", "Traversal", "Template", "Call", "Operation", "Conditional", "TupleOf", "ObjectOf", "For"
]
# A string step is the name of an attribute.
TraversalStep = Union[str, "Index", "Splat"]


class Literal(NamedTuple):
    value: str | int | Fraction | bool | None


class Name(NamedTuple):
    name: str


class Index(NamedTuple):
    key: Expression


class Splat(NamedTuple):
    steps: tuple[TraversalStep, ...]  # these steps are applied to each item


class Traversal(NamedTuple):
    source: Expression
    steps: tuple[TraversalStep, ...]


class Template(NamedTuple):
    """A string template, whose parts are joined as text."""

    parts: tuple[Expression, ...]


class Call(NamedTuple):
    name: str
    arguments: tuple[Expression, ...]
    expands_last: bool = False


class Operation(NamedTuple):
    operator: str
    operands: tuple[Expression, ...]


class Conditional(NamedTuple):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Element(NamedTuple):
    """An item of a tuple or of an object, as it is written."""

    key: Expression | None
    value: Expression
    start: int = 0
    value_start: int = 0
    end: int = 0


class TupleOf(NamedTuple):
    elements: tuple[Element, ...]


class ObjectOf(NamedTuple):
    elements: tuple[Element, ...]


class For(NamedTuple):
    key_name: str  # empty if the loop names no key
    value_name: str
    collection: Expression
    key: Expression | None  # None if it makes a tuple
    value: Expression
    condition: Expression | None = None
    groups: bool = False


class Attribute(NamedTuple):
    name: str
    value: Expression
    start: int = 0
    value_start: int = 0
    end: int = 0


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    attributes: dict[str, Attribute]
    blocks: tuple["Block", ...]
    start: int = 0
    body_start: int = 0  # just after its opening brace
    end: int = 0

    def nested(self, block_type: str) -> list["Block"]:
        return [block for block in self.blocks if block.type == block_type]


class Piece(NamedTuple):
    """A run of whole lines from a file that is valid HCL by itself."""

    start: int
    body: Block
