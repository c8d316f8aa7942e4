"""The `table` of a reference, which maps the value that the reference finds to another value."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from .data import ABSENT, text_of


def _key(value: Any) -> str:
    """Returns the key for a value without leading zeros, because people write a day's number as 3, "3" or "03"."""
    text = text_of(value)
    return (text.lstrip("0") or "0") if text.isdecimal() else text


class Table(NamedTuple):
    rows: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, rows: Iterable[tuple[Any, Any]]) -> Self:
        return cls(tuple((_key(key), value) for key, value in rows))

    def look_up(self, value: Any) -> Any:
        """Returns the result for a value, or ABSENT if the table has no such row. A list is looked up item by item."""
        if isinstance(value, list):
            items = [self.look_up(item) for item in value]
            return ABSENT if ABSENT in items else items
        wanted = _key(value)
        return next((result for key, result in self.rows if key == wanted), ABSENT)
