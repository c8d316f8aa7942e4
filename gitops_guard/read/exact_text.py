"""A file as text that turns back into the same bytes, even where those are not valid in the file's encoding."""

import codecs
import re
from bisect import bisect_right
from typing import NamedTuple

# Readers drop a second byte order mark of UTF-16 too, so it is no part of the text.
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
    """In `text`, a surrogate stands for each byte, or each unit of UTF-16, that is not valid."""

    text: str
    codec: str
    mark: bytes  # the byte order mark
    odd_byte: bytes  # at the end of a UTF-16 file

    @classmethod
    def of(cls, content: bytes) -> "ExactText":
        mark = next(mark for mark in _CODECS if content.startswith(mark))
        codec = _CODECS[mark]
        end = len(content) if codec == "utf-8" else len(content) // 2 * 2
        return cls(content[len(mark) : end].decode(codec, _error_handler(codec)), codec, mark, content[end:])

    def encoded(self, text: str) -> bytes:
        """The file's bytes, with another text in the place of its own."""
        return self.mark + text.encode(self.codec, _error_handler(self.codec)) + self.odd_byte

    def position_in(self, line: str, column: int) -> int:
        """Readers count columns in text where one U+FFFD may stand for up to three bytes that are not valid."""

        def columns_before(position: int) -> int:
            return len(line[:position].encode(self.codec, _error_handler(self.codec)).decode(self.codec, "replace"))

        if line.isascii():
            return column
        return bisect_right(range(len(line) + 1), column, key=columns_before) - 1


def parseable(text: str) -> str:
    """The same positions, with U+FFFD for each surrogate, which parsers refuse."""
    return _SURROGATE.sub("\ufffd", text)


def _error_handler(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"
