"""Decodes a file so that the text encodes back to the same bytes, even if some bytes are invalid."""

import codecs
import re
from bisect import bisect_right
from typing import NamedTuple

# The readers also drop a second UTF-16 byte order mark, so that mark is not part of the text.
_CODECS = {
    codecs.BOM_UTF16_LE * 2: "utf-16-le",
    codecs.BOM_UTF16_BE * 2: "utf-16-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class ExactText(NamedTuple):
    """A decoded file. In `text`, a surrogate represents each invalid byte or invalid UTF-16 unit."""

    text: str
    codec: str
    mark: bytes  # the byte order mark
    odd_byte: bytes  # the leftover byte at the end of a UTF-16 file of odd length

    @classmethod
    def of(cls, content: bytes) -> "ExactText":
        mark = next(mark for mark in _CODECS if content.startswith(mark))
        codec = _CODECS[mark]
        end = len(content) if codec == "utf-8" else len(content) // 2 * 2
        return cls(content[len(mark) : end].decode(codec, _error_handler(codec)), codec, mark, content[end:])

    def encoded(self, text: str) -> bytes:
        """Returns the bytes of the file with its text replaced by `text`."""
        return self.mark + text.encode(self.codec, _error_handler(self.codec)) + self.odd_byte

    def position_in(self, line: str, column: int) -> int:
        """Converts a reader's column to a position in `line`.

        The two can differ, because a reader sees one U+FFFD for up to three invalid bytes.
        """

        def columns_before(position: int) -> int:
            return len(line[:position].encode(self.codec, _error_handler(self.codec)).decode(self.codec, "replace"))

        if line.isascii():
            return column
        return bisect_right(range(len(line) + 1), column, key=columns_before) - 1


def parseable(text: str) -> str:
    """Replaces each surrogate with U+FFFD, because parsers refuse surrogates. Positions do not change."""
    return _SURROGATE.sub("\ufffd", text)


def _error_handler(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"
