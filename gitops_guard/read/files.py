"""Reads the documents of a file, given its name and its bytes."""

from .decoding import decode as decode
from .embedded import mark_embedded
from .manifests import read_stream
from .names import MANIFEST as MANIFEST
from .names import syntax_of as syntax_of
from .syntax import Reading as Reading
from .syntaxes import SYNTAXES


def read_file(path: str, content: bytes, syntax: str | None = None) -> Reading:
    """Reads a file. If `syntax` is given, it overrides the syntax that the file name implies."""
    name = syntax or syntax_of(path)
    return _with_embedded_files(SYNTAXES[name].read(path, content)) if name else Reading()


def read_manifests(content: bytes, path: str | None = None) -> Reading:
    """Reads the documents of a YAML or JSON stream. Raises ReadError."""
    return _with_embedded_files(read_stream(content, path))


def _with_embedded_files(reading: Reading) -> Reading:
    for doc in reading.docs or reading.good_docs:
        # Only YAML files may embed other files. In any other syntax, the word search would not know the escapes of the
        # embedded syntax, and could miss a word.
        if doc.identity and doc.syntax == MANIFEST:
            mark_embedded(doc)
    return reading
