"""From a file's name and bytes to its documents."""

from .decoding import decode as decode
from .embedded import mark_embedded
from .manifests import read_stream
from .names import MANIFEST as MANIFEST
from .names import syntax_of as syntax_of
from .syntax import Reading as Reading
from .syntaxes import SYNTAXES


def read_file(path: str, content: bytes, syntax: str | None = None) -> Reading:
    """With `syntax`, the file is read as that whatever its name ends in."""
    name = syntax or syntax_of(path)
    return _with_embedded_files(SYNTAXES[name].read(path, content)) if name else Reading()


def read_manifests(content: bytes, path: str | None = None) -> Reading:
    """The documents of a YAML or JSON stream. Raises ReadError."""
    return _with_embedded_files(read_stream(content, path))


def _with_embedded_files(reading: Reading) -> Reading:
    for doc in reading.docs or reading.good_docs:
        # The search would miss a word that only the embedded syntax hides, in a file of any other syntax.
        if doc.identity and doc.syntax == MANIFEST:
            mark_embedded(doc)
    return reading
