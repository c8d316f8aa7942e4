"""Renders a chart with a plain word in place of each unknown variable's `${NAME}`.

A template such as `args: [--log={{ .Values.level }}]` is valid YAML with the variable's real value. With the braces of
`${NAME}` it is not, so Helm refuses a release that the cluster would deploy.
"""

import re
from collections.abc import Sequence

from ..read.faults import ReadError
from ..read.files import read_manifests
from .output import SEPARATOR
from .specs import as_json

# A template may alter the letter case of a value.
_WORD = re.compile(rb"unknownvariable(\d+)x", re.IGNORECASE)


def with_words(texts: Sequence[str], placeholders: Sequence[str]) -> tuple[str, ...]:
    for index, placeholder in enumerate(placeholders):
        texts = [text.replace(placeholder, f"unknownvariable{index}x") for text in texts]
    return tuple(texts)


def with_placeholders(output: bytes, placeholders: Sequence[str]) -> bytes:
    """Returns Helm's output with each `${NAME}` back in its place."""
    return b"---\n".join(_restored(chunk, placeholders) for chunk in SEPARATOR.split(output))


def _restored(chunk: bytes, placeholders: Sequence[str]) -> bytes:
    def placeholder_for(word: re.Match[bytes]) -> bytes:
        index = int(word[1])
        return placeholders[index].encode() if index < len(placeholders) else word[0]

    return _WORD.sub(placeholder_for, _quoted(chunk)) if _WORD.search(chunk) else chunk


def _quoted(chunk: bytes) -> bytes:
    """Returns a document as JSON, in which every string has quotes.

    Helm's heading is kept, because it names the template.
    """
    try:
        reading = read_manifests(chunk)
    except ReadError:
        return chunk  # `OutputReader` reports the error later.
    if reading.ambiguities or not reading.docs:
        return chunk
    heading = chunk.partition(b"\n")[0] + b"\n" if chunk.startswith(b"#") else b""
    return b"---\n".join(heading + as_json(doc.body) for doc in reading.docs)
