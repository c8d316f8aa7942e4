"""A frozen dataclass keeps its fields from being replaced. This also keeps their contents from being altered."""

from collections.abc import Callable
from dataclasses import fields
from types import MappingProxyType
from typing import Any

_FROZEN_COPY: dict[type, Callable[[Any], Any]] = {
    list: tuple,
    set: frozenset,
    dict: lambda mapping: MappingProxyType(dict(mapping)),
}


def freeze_fields(instance: Any) -> None:
    """For `__post_init__`: each list, set and dict that the caller gave is replaced by a copy that cannot change."""
    for field in fields(instance):
        value = getattr(instance, field.name)
        if copy := _FROZEN_COPY.get(type(value)):
            object.__setattr__(instance, field.name, copy(value))
