"""Turns tree-sitter's nodes into our own syntax tree."""

import unicodedata
from collections import deque
from collections.abc import Iterator
from fractions import Fraction

from tree_sitter import Node

from ..faults import PastLimit, ReadError
from .templates import Directive, Mark, Token, literal_tokens, template_of, unescaped
from .tree import (
    Attribute,
    Block,
    Call,
    Conditional,
    Element,
    Expression,
    For,
    Index,
    Literal,
    Name,
    ObjectOf,
    Operation,
    Splat,
    Traversal,
    TraversalStep,
    TupleOf,
)
from .validity import MOST_NESTING, too_deeply_nested

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_GROUPINGS = ("expression", "operation", "binary_operation", "unary_operation", "conditional")
_STEPS = ("get_attr", "index", "splat")
_TEMPLATE_GROUPINGS = ("template_directive", "template_if", "template_for")
_DIRECTIVES = {
    "template_interpolation": Directive.VALUE,
    "template_if_intro": Directive.IF,
    "template_else_intro": Directive.ELSE,
    "template_if_end": Directive.END,
    "template_for_start": Directive.FOR,
    "template_for_end": Directive.END,
}
_LONGEST_NUMBER, _LARGEST_EXPONENT = 200, 100


def not_readable(node: Node) -> ReadError:
    cure = "write it in another way, such as with a comma after each item, or with a part of it in a local"
    return ReadError("the guard cannot read this, although Terraform can", node.start_point.row + 1, cure)


def _children(node: Node) -> list[Node]:
    return [child for child in node.children if not child.is_extra]


def _named(node: Node, kind: str) -> list[Node]:
    return [child for child in node.children if child.type == kind]


def _flattened(nodes: list[Node], groupings: tuple[str, ...]) -> Iterator[Node]:
    """Yields the nodes, with each grouping replaced by its children. An expression in parentheses stays whole."""
    pending = nodes[::-1]
    is_in_brackets = False
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in groupings and not is_in_brackets:
            pending += _children(node)[::-1]
        else:
            is_in_brackets = kind == "("
            yield node


class Converter:
    """Converts the nodes of one file, whose `content` must be valid HCL.

    With `is_bare_template`, the content is one heredoc that wraps a template. The guard added its last line end.
    """

    def __init__(self, content: bytes, is_bare_template: bool = False) -> None:
        self._content, self._is_bare_template = content, is_bare_template

    def _text(self, node: Node) -> str:
        return self._content[node.start_byte : node.end_byte].decode(errors="replace")

    def file(self, root: Node) -> Block:
        return Block("", (), *self._body(root, depth=0), end=len(self._content))

    def _body(self, parent: Node, depth: int) -> tuple[dict[str, Attribute], tuple[Block, ...]]:
        if depth > MOST_NESTING:
            raise too_deeply_nested()
        attributes, blocks = {}, []
        for node in (child for body in _named(parent, "body") for child in _children(body)):
            if node.type == "block":
                blocks.append(self._block(node, depth))
                continue
            name, _, value = _children(node)
            expression = self._expression(value, depth)
            attribute = Attribute(self._text(name), expression, node.start_byte, value.start_byte, node.end_byte)
            attributes[attribute.name] = attribute
        return attributes, tuple(blocks)

    def _block(self, node: Node, depth: int) -> Block:
        words = [child for child in node.children if child.type in ("identifier", "string_lit")]
        block_type, *labels = (unescaped(self._text(word).removeprefix('"').removesuffix('"')) for word in words)
        [brace] = _named(node, "block_start")
        attributes, blocks = self._body(node, depth + 1)
        return Block(block_type, tuple(labels), attributes, blocks, node.start_byte, brace.end_byte, node.end_byte)

    # tree-sitter groups `a ? 1 : b ? 2 : 3` to the left, which is wrong. So its grouping of operators is thrown away,
    # and the operands and operators are grouped again by precedence climbing.

    def _expression(self, node: Node, depth: int) -> Expression:
        if node.child_count == 1 and (only := node.children[0]).type == "literal_value":
            return self._term(only, depth)
        tokens = deque(_flattened([node], _GROUPINGS))
        expression = self._conditional(tokens, depth + 1)
        if tokens:
            raise not_readable(node)
        return expression

    def _conditional(self, tokens: deque[Node], depth: int) -> Expression:
        condition = self._binary(tokens, 0, depth)
        if not tokens or tokens[0].type != "?":
            return condition
        tokens.popleft()
        if_true = self._conditional(tokens, depth + 1)
        tokens.popleft()
        return Conditional(condition, if_true, self._conditional(tokens, depth + 1))

    def _binary(self, tokens: deque[Node], lowest: int, depth: int) -> Expression:
        left = self._unary(tokens, depth)
        while tokens and _PRECEDENCE.get(tokens[0].type, -1) >= lowest:
            operator, depth = tokens.popleft().type, depth + 1
            left = Operation(operator, (left, self._binary(tokens, _PRECEDENCE[operator] + 1, depth)))
        return left

    def _unary(self, tokens: deque[Node], depth: int) -> Expression:
        if depth > MOST_NESTING:
            raise too_deeply_nested()
        node = tokens.popleft()
        if node.type in ("-", "!"):
            return Operation(node.type, (self._unary(tokens, depth + 1),))
        if node.type == "(":
            term = self._expression(tokens.popleft(), depth)
            tokens.popleft()
            if isinstance(term, Name):
                # As the key of an object, a name in parentheses is a reference, and a bare name is a string.
                term = Traversal(term, ())
        else:
            term = self._term(node, depth)
        steps = []
        while tokens and tokens[0].type in _STEPS:
            steps.append(tokens.popleft())
        return Traversal(term, self._steps(steps, depth)) if steps else term

    def _steps(self, nodes: list[Node], depth: int) -> tuple[TraversalStep, ...]:
        if depth > MOST_NESTING:
            raise too_deeply_nested()
        steps: list[TraversalStep] = []
        for position, node in enumerate(nodes):
            inner = _children(node)[-1]
            if node.type == "get_attr":
                steps.append(self._text(inner))
            elif inner.type == "legacy_index":
                steps.append(Index(self._number(self._text(inner).removeprefix(".").strip(), inner)))
            elif inner.type == "new_index":
                steps.append(Index(self._expression(_named(inner, "expression")[0], depth)))
            elif inner.type == "full_splat":
                rest = [*_children(inner)[1:], *nodes[position + 1 :]]
                return (*steps, Splat(self._steps(rest, depth + 1)))
            else:
                # The legacy splat, `.*`, applies only the dotted steps to each item. A later index applies to the
                # result.
                rest = [*_children(inner)[1:], *nodes[position + 1 :]]
                own = next((at for at, step in enumerate(rest) if self._text(step).startswith("[")), len(rest))
                return (*steps, Splat(self._steps(rest[:own], depth + 1)), *self._steps(rest[own:], depth + 1))
        return tuple(steps)

    def _term(self, node: Node, depth: int) -> Expression:
        kind = node.type
        if kind == "variable_expr":
            return Name(self._text(node))
        if kind == "function_call":
            listed = [child for arguments in _named(node, "function_arguments") for child in _children(arguments)]
            arguments = (self._expression(child, depth) for child in listed if child.type == "expression")
            return Call(self._text(node.children[0]), tuple(arguments), bool(listed) and listed[-1].type == "ellipsis")
        [inner] = _children(node)
        match inner.type:
            case "string_lit" | "quoted_template" | "heredoc_template":
                return self._template(inner, depth)
            case "numeric_lit":
                return self._number(self._text(inner), inner)
            case "bool_lit":
                return Literal(self._text(inner) == "true")
            case "null_lit":
                return Literal(None)
            case "tuple":
                return TupleOf(tuple(self._element(None, item, depth) for item in _named(inner, "expression")))
            case "object":
                pairs = (_named(element, "expression") for element in _named(inner, "object_elem"))
                return ObjectOf(tuple(self._element(key, value, depth) for key, value in pairs))
            case "for_tuple_expr" | "for_object_expr":
                return self._for(inner, depth)
        raise not_readable(node)

    def _number(self, text: str, node: Node) -> Literal:
        exponent = text.lower().partition("e")[2]
        if len(text) > _LONGEST_NUMBER or (exponent and abs(int(exponent)) > _LARGEST_EXPONENT):
            problem = f"a number is past the limit of {_LONGEST_NUMBER} digits, or of the exponent {_LARGEST_EXPONENT}"
            raise PastLimit(problem, node.start_point.row + 1, "write it as text")
        if text.isdecimal():
            return Literal(int(text))
        try:
            return Literal(Fraction(text))
        except ValueError:
            raise not_readable(node) from None

    def _element(self, key_node: Node | None, value: Node, depth: int) -> Element:
        key = self._expression(key_node, depth) if key_node else None
        is_keyword = key_node is not None and key == Literal(None) and self._text(key_node) == "null"
        if key_node and (isinstance(key, Name) or is_keyword):
            key = Literal(self._text(key_node))
        start = (key_node or value).start_byte
        return Element(key, self._expression(value, depth), start, value.start_byte, value.end_byte)

    def _for(self, node: Node, depth: int) -> For:
        *keys, value = (self._expression(child, depth) for child in _named(node, "expression"))
        tests = (_named(test, "expression")[0] for test in _named(node, "for_cond"))
        condition = next((self._expression(test, depth) for test in tests), None)
        loop = self._loop(_named(node, "for_intro")[0], depth)
        key = keys[0] if keys else None
        return loop._replace(key=key, value=value, condition=condition, groups=bool(_named(node, "ellipsis")))

    def _loop(self, node: Node, depth: int) -> For:
        """Returns a loop with its names and its collection. The caller adds the body."""
        key_name, value_name = ["", *map(self._text, _named(node, "identifier"))][-2:]
        collection = self._expression(_named(node, "expression")[0], depth)
        return For(key_name, value_name, collection, None, Literal(None))

    def _template(self, node: Node, depth: int) -> Expression:
        """Converts a template.

        tree-sitter drops the spaces around literal text, so that text is taken from the source between the `${…}` and
        `%{…}` marks.
        """
        is_heredoc = node.type == "heredoc_template"
        start, end = node.start_byte + 1, node.end_byte - 1
        if node.type == "string_lit" and b"{" not in (content := self._content[start:end]):
            return Literal(unescaped(content.decode(errors="replace")))
        if is_heredoc:
            start = self._content.index(b"\n", node.start_byte) + 1
            end = self._content.rindex(b"\n", 0, node.end_byte) + (not self._is_bare_template or depth > 1)
        tokens: list[Token] = []
        for child in _flattened(node.children, _TEMPLATE_GROUPINGS):
            if child.type in _DIRECTIVES:
                mark_start = self._content.index(b"{", child.start_byte) - 1
                tokens += self._literals(start, mark_start, is_heredoc, node)
                tokens.append(self._mark(child, mark_start, depth))
                start = child.end_byte
        tokens += self._literals(start, end, is_heredoc, node)
        return template_of(tokens, is_indented=self._content.startswith(b"<<-", node.start_byte))

    def _literals(self, start: int, end: int, is_heredoc: bool, template: Node) -> list[str]:
        text = unicodedata.normalize("NFC", self._content[start:end].decode(errors="replace"))
        tokens = literal_tokens(text, self._content[end : end + 2].decode(errors="replace"), is_heredoc)
        if tokens is None:
            raise not_readable(template)
        return tokens

    def _mark(self, node: Node, start: int, depth: int) -> Mark:
        directive = _DIRECTIVES[node.type]
        expression: Expression | None = None
        if directive is Directive.FOR:
            expression = self._loop(node, depth)
        elif directive in (Directive.VALUE, Directive.IF):
            expression = self._expression(_named(node, "expression")[0], depth)
        content = self._content[start : node.end_byte]
        return Mark(directive, expression, strips_before=content[2:3] == b"~", strips_after=content.endswith(b"~}"))
