"""Decodes the bytes of a file into the text that the readers parse."""

import codecs


def is_utf16(content: bytes) -> bool:
    return content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode(content: bytes, errors: str = "replace") -> str:
    return content.decode("utf-16" if is_utf16(content) else "utf-8", errors).removeprefix("\ufeff")
