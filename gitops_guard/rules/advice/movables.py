"""The edited values that a repair may rewrite, and the pairs of fields that must stay in order as it does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...kube.workloads import is_scale
from ...model.documents import Doc, Place
from ...values.amounts import parse_amount
from ...values.data import Path, value_at
from ...values.expressions import Extracted
from .edited_values import EditedValue, Showing
from .trials import OtherValue


@dataclass(eq=False)
class Movable:
    """An edited value, of which a repair may rewrite one part."""

    value: EditedValue
    part: Extracted
    shown_as: Callable[[Showing, str], Any]
    _others: dict[str, OtherValue] = field(default_factory=dict)

    def written(self, text: str) -> Any:
        return self.value.typed(self.part.before + text + self.part.after)

    def at(self, text: str) -> OtherValue:
        """The same text gives the same object, by which the trials remember their answers."""
        if text not in self._others:
            self._others[text] = OtherValue({showing: self.shown_as(showing, text) for showing in self.value.showings})
        return self._others[text]


# For each movable value, the text of its part.
Texts = Mapping[Movable, str]


def edits_for(texts: Texts) -> list[OtherValue]:
    return [movable.at(text) for movable, text in texts.items()]


def ordered_pair(place: Place) -> tuple[Path, Path] | None:
    """Two fields, this among them, of which the API server wants the first no larger than the second."""
    doc, path, _ = place
    if path[-3:-1] in (("resources", "requests"), ("resources", "limits")):
        return (*path[:-2], "requests", path[-1]), (*path[:-2], "limits", path[-1])
    if is_scale(doc, path) and path[-1] != "replicas":
        return ("spec", f"min{str(path[-1])[3:]}"), ("spec", f"max{str(path[-1])[3:]}")
    return None


def is_in_order(doc: Doc, pair: tuple[Path, Path]) -> bool:
    low, high = (parse_amount(value_at(doc.body, path), milli=True) for path in pair)
    return not low or not high or low.number <= high.number
