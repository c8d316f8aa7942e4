"""The edited values that a repair may rewrite, and the pairs of fields that it must keep in order."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...model.documents import Doc, Place
from ...values.amounts import parse_amount, reads_milli
from ...values.data import Item, Path, value_at
from ...values.expressions import Extracted
from .edited_values import EditedValue, Showing
from .trials import OtherValue

# These match `min` or `max` as a whole word of a name, as in `minReplicas`, `poolMax`, `DB_POOL_MIN` or `maximum_size`,
# but not in `admin`.
_IN_LOWER_CASE = r"(?:(?<![A-Za-z])m|M)(?:in|ax)(?=(?:imum)?(?![a-z]))"
_IN_UPPER_CASE = r"(?<![A-Z])M(?:IN|AX)(?=(?:IMUM)?(?![A-Z]))"
_MIN_OR_MAX = re.compile(f"{_IN_LOWER_CASE}|{_IN_UPPER_CASE}")


@dataclass(eq=False)
class Movable:
    """An edited value, with the one part of it that a repair may rewrite."""

    value: EditedValue
    part: Extracted
    shown_as: Callable[[Showing, str], Any]
    _others: dict[str, OtherValue] = field(default_factory=dict)

    def written(self, text: str) -> Any:
        return self.value.typed(self.part.before + text + self.part.after)

    def at(self, text: str) -> OtherValue:
        """Returns the value with `text` as its part. Equal texts give the same object, which the trials cache by."""
        if text not in self._others:
            self._others[text] = OtherValue({showing: self.shown_as(showing, text) for showing in self.value.showings})
        return self._others[text]


# Maps each movable value to the text for its part.
Texts = Mapping[Movable, str]


def edits_for(texts: Texts) -> list[OtherValue]:
    return [movable.at(text) for movable, text in texts.items()]


def ordered_pair(place: Place) -> tuple[Path, Path] | None:
    """Returns the pair of fields that this place belongs to, where the first must not exceed the second.

    A pair is a request and its limit, or two keys or variables whose names differ only in `min` and `max`.
    """
    path = place.path
    if path[-3:-1] in (("resources", "requests"), ("resources", "limits")):
        return (*path[:-2], "requests", path[-1]), (*path[:-2], "limits", path[-1])
    is_a_variable = len(path) > 1 and path[-1] == "value" and isinstance(path[-2], Item)
    at = len(path) - 1 - is_a_variable
    step = path[at] if path else 0
    name = step.name if isinstance(step, Item) else str(step)
    if not (word := _MIN_OR_MAX.search(name)):
        return None
    names = [name[: word.start() + 1] + letters + name[word.start() + 3 :] for letters in _letters_like(word[0])]
    low, high = ((*path[:at], Item(name) if is_a_variable else name, *path[at + 1 :]) for name in names)
    return low, high


def _letters_like(word: str) -> tuple[str, str]:
    return ("IN", "AX") if word.isupper() else ("in", "ax")


def is_in_order(doc: Doc, pair: tuple[Path, Path]) -> bool:
    low, high = (parse_amount(value_at(doc.body, path), reads_milli(path)) for path in pair)
    return not low or not high or not low.comparable(high) or low.number <= high.number
