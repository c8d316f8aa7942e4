"""Classifies the fields in the `spec` of a controller's object.

`flux_fields.py` and `argocd_fields.py` hold the tables. A table has the shape of the object, without list indexes. An
entry that is not a table covers everything below it, such as a chart's values. A field that a table lacks may do
anything, so a change to it is `unseen`.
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
    assumed: tuple[str, ...] = ()  # values with which the controller acts as the guard assumes, as if unset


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
    """Yields the fields above a value, or inside it, whose effect the guard does not work out."""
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


# The fields of a kustomize `target`, which Flux and Argo CD both use.
TARGET = "group version kind name namespace labelSelector annotationSelector"
LABEL_SELECTOR: Fields = {**modelled("matchLabels"), "matchExpressions": modelled("key operator values")}
