"""Where a run has met secrets. A report masks all of them."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from .documents import Doc
from .frozen import freeze_fields


@dataclass(frozen=True, slots=True)
class Secrets:
    files: Set[str] = frozenset()  # what a secretGenerator reads
    contents: Sequence[bytes] = ()  # of those, where a renderer might quote them
    carried: Set[str] = frozenset()  # the values that a controller puts into other resources
    holders: Sequence[Doc] = ()  # documents whose secrets must not be shown

    def __post_init__(self) -> None:
        freeze_fields(self)


def all_secrets(parts: Iterable[Secrets]) -> Secrets:
    parts = list(parts)
    return Secrets(
        {file for part in parts for file in part.files},
        [content for part in parts for content in part.contents],
        {text for part in parts for text in part.carried},
        [doc for part in parts for doc in part.holders],
    )
