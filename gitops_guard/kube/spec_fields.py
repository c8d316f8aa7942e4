"""Classes the fields in the `spec` of a controller's object. `flux_fields.py` and `argocd_fields.py` hold the tables.

A table has the shape of the object, with the steps into lists left out. An entry that is no table covers all that
lies below it, such as a chart's values. A field that a table lacks may do anything, so a change to it is `unseen`.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from ..values.data import ABSENT, Path, children


class Known(Enum):
    MODELLED = "the guard works out what it does"
    BLIND_SPOT = "a build that uses it is a blind spot, so a change to it is unseen already"
    INERT = "it alters nothing that is deployed"


class NotModelled(NamedTuple):
    """A field that alters what is deployed, in a way that the guard does not work out."""

    effect: str  # completes "the field ..."
    assumed: tuple[str, ...] = ()  # with these values, as with none, the controller does what the guard does


Fields: TypeAlias = dict[str, "Known | NotModelled | Fields"]


def modelled(names: str) -> Fields:
    return dict.fromkeys(names.split(), Known.MODELLED)


def blind_spot(names: str) -> Fields:
    return dict.fromkeys(names.split(), Known.BLIND_SPOT)


def inert(names: str) -> Fields:
    return dict.fromkeys(names.split(), Known.INERT)


class UnseenField(NamedTuple):
    path: Path
    effect: str | None  # None for a field that the table lacks


def unseen_fields(table: Fields, path: Path, value: Any) -> Iterator[UnseenField]:
    """The fields on the way to a value, or inside it, whose effect the guard does not work out."""
    if value is ABSENT or value is None:
        return
    entry: Known | NotModelled | Fields | None = table
    length = 0
    while isinstance(entry, dict) and length < len(path):
        step = path[length]
        entry = entry.get(step) if isinstance(step, str) else entry
        length += 1
    if entry is None:
        yield UnseenField(path[:length], None)
    elif isinstance(entry, NotModelled) and value and value not in entry.assumed:
        yield UnseenField(path[:length], entry.effect)
    elif isinstance(entry, dict) and isinstance(value, dict | list):
        for step, child in children(value):
            yield from unseen_fields(table, (*path, step), child)


# Kustomize's choice of resources, which both controllers use.
TARGET = "group version kind name namespace labelSelector annotationSelector"
