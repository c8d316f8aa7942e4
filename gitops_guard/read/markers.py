"""Finds Flux's `$imagepolicy` comments. Flux's image automation edits the values that carry them."""

import re
from collections import Counter
from typing import NamedTuple

from ..model.documents import Doc, Identity
from ..values.data import Path, leaves
from .spans import lines_of, locate, text_of_file

_MARKER = re.compile(r'#[ \t]*(\{[ \t]*"\$imagepolicy".*)')


class Marker(NamedTuple):
    text: str
    resource: Identity | None = None
    path: Path | None = None  # without list indexes, because a new item in a list would shift them


def image_markers(content: bytes, docs: list[Doc]) -> Counter[Marker]:
    """Counts each marker together with the field on its line. Flux ignores a line that is commented out."""
    if b"$" not in content or "$imagepolicy" not in (text := text_of_file(content)):
        return Counter()
    by_line = {
        number: "".join(match[1].split())
        for number, line in enumerate(lines_of(text), 1)
        if not line.lstrip().startswith("#") and (match := _MARKER.search(line))
    }
    markers: Counter[Marker] = Counter()
    unplaced = dict(by_line)
    for doc in docs:
        for path, _ in leaves(doc.body):
            if (span := locate(doc, path)) and span.line in by_line:
                markers[Marker(by_line[span.line], doc.identity, tuple(s for s in path if type(s) is not int))] += 1
                unplaced.pop(span.line, None)
    return markers + Counter(map(Marker, unplaced.values()))
