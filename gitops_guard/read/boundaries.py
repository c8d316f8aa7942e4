"""Finds where the documents of a large YAML file start and end, so that one can be parsed alone."""

import re
from functools import lru_cache

LEAST_BYTES = 32 * 1024  # a smaller file is parsed whole
_BOUNDARY = re.compile(rb"\n(?:---|\.\.\.|%)")
_SEPARATOR = re.compile(rb"---(?:[ ]+(?:#[ -~]*)?)?\r?\n")
_COMMENTS = re.compile(rb"(?:[ ]*(?:#[ -~]*)?\r?\n)*+")
_CARRIAGE_RETURN = ord("\r")  # `in` finds an int several times faster than a bytes object
# YAML parsers may also start a new line after any of these characters.
_OTHER_BREAKS = re.compile(rb"\r(?!\n)|\xc2\x85|\xe2\x80[\xa8\xa9]|\xef\xbb\xbf")


def has_odd_line_breaks(content: bytes) -> bool:
    return (_CARRIAGE_RETURN in content or not content.isascii()) and bool(_OTHER_BREAKS.search(content))


@lru_cache(maxsize=16)
def document_spans(content: bytes) -> list[slice]:
    """Returns the byte range of each document, or an empty list if the boundaries are not certain."""
    if has_odd_line_breaks(content):
        return []
    lines = [0] * content.startswith(b"---") + [match.start() + 1 for match in _BOUNDARY.finditer(content)]
    separators = [match for line in lines if (match := _SEPARATOR.match(content, line))]
    starts, ends = [0, *(separator.end() for separator in separators)], [*lines, len(content)]
    if len(separators) < len(lines):
        return []
    firsts = [comments.end() for start in starts if (comments := _COMMENTS.match(content, start))]
    # A document that starts with a brace would be read as JSON if it were parsed alone.
    if not all(first == end or content[first : first + 1].isalpha() for first, end in zip(firsts, ends, strict=True)):
        return []
    return list(map(slice, starts, ends))[firsts[0] == ends[0] :]
