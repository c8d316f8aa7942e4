"""Finds where Flux, Argo CD and kustomize write a chart's values, and which of two such places wins."""

from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from ..model.documents import Doc
from ..values.data import Item, Path
from .controllers import is_kind

Keys = tuple[str, ...]


class Layer(IntEnum):
    """The kind of place in which a value is written. A later layer wins over an earlier one."""

    FILE = 0
    INLINE = 1
    PARAMETER = 2


class ChartValue(NamedTuple):
    keys: Keys  # the chart's keys up to the first list, because Helm replaces a list as a whole
    layer: Layer


def value_in_file(path: Path) -> ChartValue:
    return ChartValue(_up_to_a_list(path), Layer.FILE)


def chart_value_at(doc: Doc, path: Path) -> ChartValue | None:
    """Returns the chart value that a field of a parent, a ConfigMap or a kustomization sets, if it sets one."""
    if is_kind(doc, "ConfigMap"):
        return value_in_file(path[2:]) if path[2:] else None
    if is_kind(doc, "HelmRelease"):
        return _inline(path[2:]) if path[:2] == ("spec", "values") else None
    if path[:1] == ("helmCharts",):
        return _inline(path[3:]) if path[2:3] == ("valuesInline",) else None
    if not is_kind(doc, "Application") or "helm" not in path:
        return None
    option, *rest = path[path.index("helm") + 1 :] or ("",)
    if option == "parameters" and rest and isinstance(rest[0], Item):
        return ChartValue(tuple(rest[0].name.partition("[")[0].split(".")), Layer.PARAMETER)
    return _inline(tuple(rest)) if option in ("values", "valuesObject") else None


def _inline(path: Path) -> ChartValue | None:
    keys = _up_to_a_list(path)
    return ChartValue(keys, Layer.INLINE) if keys else None


def _up_to_a_list(path: Path) -> Keys:
    return tuple(map(str, takewhile(lambda step: isinstance(step, str), path)))
