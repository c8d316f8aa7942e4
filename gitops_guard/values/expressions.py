"""Regular expressions from a policy. RE2 runs them in linear time, so no value in a change can make them slow."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import InvalidValue
from .data import text_or_unknown
from .unknown import part_of


class Extracted(NamedTuple):
    before: str
    group: str
    after: str

    def group_in(self, value: Any) -> str:
        """Returns the group as a part of the searched value. The result is unknown if that part of the value is."""
        return part_of(text_or_unknown(value), len(self.before), len(self.before) + len(self.group))


def compiled_quietly(pattern: str, dot_matches_newline: bool = False) -> Any:
    """Compiles a pattern, and stops RE2 from printing errors on stderr. Raises re2.error and UnicodeError."""
    import re2

    options = re2.Options()
    options.log_errors, options.dot_nl = False, dot_matches_newline
    return re2.compile(pattern, options)


class Expression:
    def __init__(self, text: str, groups: int | None = None) -> None:
        import re2

        self.text = text
        try:
            self._compiled = compiled_quietly(_encodable(text))
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise InvalidValue(
                f"`{text}` is not an RE2 expression: {reason}", "it in Go's syntax, with no lookaround"
            ) from None
        if groups is not None and self._compiled.groups != groups:
            raise InvalidValue(f"`{text}` must have exactly one group", "one such as (\\d+), and others as (?:...)")

    def __repr__(self) -> str:
        return self.text

    def matches_whole(self, text: str) -> bool:
        return self._compiled.fullmatch(_encodable(text)) is not None

    def occurs_in(self, text: str) -> bool:
        return self._compiled.search(_encodable(text)) is not None

    def find_all(self, text: str) -> Iterator[str]:
        """Yields all whole matches. As in Go, an empty match directly after another match does not count."""
        end = -1
        for match in self._compiled.finditer(_encodable(text)):
            yield from [match.group(0)] if match.end() > end else []
            end = match.end()

    def extract(self, text: str) -> Extracted | None:
        """Returns the group and the text around it, or None unless there is exactly one match."""
        matches = self._compiled.finditer(_encodable(text))
        first = next(matches, None)
        # As in Go, an empty match directly after another match does not count.
        if first is None or first.group(1) is None or any(other.end() > first.end() for other in matches):
            return None
        start, end = first.span(1)
        return Extracted(text[:start], text[start:end], text[end:])


def _encodable(text: str) -> str:
    # JSON can encode half of a surrogate pair, and UTF-8 cannot.
    return text.encode(errors="replace").decode()
