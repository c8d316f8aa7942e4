"""Parses YAML as kubectl does. The quick parser reads each document that it is sure of, and libyaml reads the rest."""

import re
from contextlib import suppress
from typing import Any

from .faults import MOST_ALIASED_BYTES, MOST_NODES, ReadError
from .parsed import Marks, Parsed
from .quick_yaml import Unsure, read_document, read_outline
from .streams import may_have_too_many_nodes

_SEPARATOR = re.compile(r"---(?<![^\n]---)(?:[ ]++(?:#[ -~]*+)?)?\r?\n")
_CONTENT = re.compile(r"^[ ]*+[^#\r\n]", re.MULTILINE)


def parse_yaml(text: str, marks: Marks | None = None) -> Parsed:
    """Parses every document of a stream. An empty one becomes None. Positions are recorded only if `marks` is given."""
    if marks is None:
        with suppress(Unsure):
            return _parse_one_by_one(text)
    return _parse_with_libyaml(text, marks)


def outlines(text: str) -> list[Any]:
    """Returns the result of `read_outline` for each document. Raises Unsure."""
    return list(map(read_outline, _documents(text)))


def _parse_one_by_one(text: str) -> Parsed:
    """Parses each document separately.

    Raises Unsure at any error or ambiguity, because its line must be counted from the start of the stream.
    """
    documents = _documents(text)
    stream = Parsed()
    for index, document in enumerate(documents):
        try:
            root, nodes = read_document(document)
        except Unsure:
            if len(documents) == 1:
                raise
            parsed = _parse_alone(document if index == 0 else f"---\n{document}")
            root, nodes = parsed.roots[0], parsed.nodes
            stream.aliased += parsed.aliased
        # Comments before the first `---` do not form a document.
        if index > 0 or root is not None or _CONTENT.search(document):
            stream.roots.append(root)
            stream.nodes += nodes
        if stream.nodes > MOST_NODES or stream.aliased > MOST_ALIASED_BYTES:
            raise Unsure
    return stream


def _documents(text: str) -> list[str]:
    """Splits the text at plain `---` lines. Each part ends with a line break, or is empty."""
    if may_have_too_many_nodes(text):
        raise Unsure
    if not text.endswith("\n"):
        text += "\n"
    return _SEPARATOR.split(text) if "---" in text else [text]


def _parse_alone(document: str) -> Parsed:
    try:
        parsed = _parse_with_libyaml(document, None)
    except ReadError:
        raise Unsure from None
    if parsed.ambiguities or len(parsed.roots) != 1:
        raise Unsure
    return parsed


def _parse_with_libyaml(text: str, marks: Marks | None) -> Parsed:
    # This import is late because many checks do not need PyYAML.
    from .libyaml import parse_with_libyaml

    return parse_with_libyaml(text, marks)
