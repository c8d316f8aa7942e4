"""Makes the contents of a frozen dataclass immutable. `frozen=True` only stops its fields from being replaced."""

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
    """Replaces each list, set and dict field with an immutable copy. Call this from `__post_init__`."""
    for field in fields(instance):
        value = getattr(instance, field.name)
        if copy := _FROZEN_COPY.get(type(value)):
            object.__setattr__(instance, field.name, copy(value))
