"""Writes the message for a check that could not be made."""

from ..errors import explained
from .masking import without_url_passwords
from .phrases import printable


def failure_text(error: Exception) -> str:
    reason = explained(error)
    lines = [f"error: {reason.cause}", *([f"help:  {reason.cure}"] if reason.cure else [])]
    return "".join(printable(without_url_passwords(line)) + "\n" for line in lines)
