"""Parses the bytes of an HCL file into a syntax tree."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter
import tree_sitter_hcl

from ..faults import PastLimit, ReadError
from .converter import Converter, not_readable
from .tree import Block, Expression, Literal, Piece
from .validity import check_validity

MOST_FILE_BYTES = 2 * 1024 * 1024
_LANGUAGE = tree_sitter.Language(tree_sitter_hcl.language())
_END_OF_BLOCK = re.compile(rb"(?<=\n}\n)|(?<=\n}\r\n)")
# tree-sitter's grammar lacks two forms that Terraform accepts: `1e3`, and `(key) = …` after a line with no comma.
_WHOLE_WITH_EXPONENT = re.compile(rb"(?<![\w.\\-])(-*[0-9]+)[eE][+-]?(?=[0-9]+(?![\w-]))")
_KEY_IN_BRACKETS = re.compile(rb"([^\s,{])(\s*(?:(?:#|//)[^\n]*\s*)?)[ \t\n](?=\(.*\)[ \t]*=(?![=>]))")
_TEMPLATE_END = "GITOPS_GUARD_END_OF_TEMPLATE"


@lru_cache(maxsize=512)
def parse_file(content: bytes) -> tuple[Piece, ...]:
    """Parses a file into pieces. Raises ReadError.

    Each block is parsed alone where possible, so that two versions of a file share the work for unchanged blocks.
    """
    if len(content) > MOST_FILE_BYTES:
        raise PastLimit("it is larger than the limit of 2 MB per Terraform file", None, "split the file")
    pieces, start = [], 0
    try:
        for text in _END_OF_BLOCK.split(content):
            pieces.append(Piece(start, _parse_piece(text)))
            start += len(text)
    except ReadError:
        # A brace at the start of a line may lie inside a heredoc.
        return (Piece(0, _parse_piece(content)),)
    # Only the whole file shows whether an argument is set twice.
    has_arguments = any(piece.body.attributes for piece in pieces)
    return (Piece(0, _parse_piece(content)),) if has_arguments else tuple(pieces)


@lru_cache(maxsize=16384)
def _parse_piece(content: bytes) -> Block:
    check_validity(content)
    return Converter(content).file(_tree_of(content))


def _tree_of(content: bytes) -> tree_sitter.Node:
    for copy in _easier_copies(content):
        root = tree_sitter.Parser(_LANGUAGE).parse(copy).root_node
        if not root.has_error:
            return root
    while faulty := [child for child in root.children if child.has_error]:
        root = faulty[0]
    raise not_readable(root)


def _easier_copies(content: bytes) -> Iterator[bytes]:
    """Yields the content, and then copies of it that avoid the gaps in tree-sitter's grammar.

    Each copy has the same length as the original, so the converter can take all text from the original.
    """
    yield content
    yield (content := _WHOLE_WITH_EXPONENT.sub(lambda match: match[1].ljust(len(match[0]), b"0"), content))
    yield _KEY_IN_BRACKETS.sub(_with_comma, content)


def _with_comma(match: re.Match[bytes]) -> bytes:
    starts_a_line = b"\n" in match[0]
    return match[1] + b",".ljust(len(match[0]) - 1) if starts_a_line else match[0]


def parse_expression(text: str) -> Expression:
    """Parses text that holds one expression, such as a variable's type in a JSON file. Raises ReadError."""
    return _only_value(_parse_piece(f"value = (\n{text}\n)\n".encode(errors="replace")))


@lru_cache(maxsize=1024)
def parse_template(text: str) -> Expression:
    """Parses a standalone template, from a template file or a JSON string. Raises ReadError."""
    if "${" not in text and "%{" not in text:
        return Literal(text)
    content = f"value = <<{_TEMPLATE_END}\n{text}\n{_TEMPLATE_END}\n".encode(errors="replace")
    if len(content) > MOST_FILE_BYTES:
        raise PastLimit("it is larger than the limit of 2 MB per template", None, "split the template")
    check_validity(content)
    return _only_value(Converter(content, is_bare_template=True).file(_tree_of(content)))


def _only_value(body: Block) -> Expression:
    if list(body.attributes) != ["value"] or body.blocks:
        raise ReadError("it is more than one expression")
    return body.attributes["value"].value
