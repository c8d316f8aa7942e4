"""What the YAML and JSON readers give back."""

from dataclasses import dataclass, field
from typing import Any

from .faults import Ambiguity

# For each map and list, by its id(): the events of each slot's key (or None) and value.
Marks = dict[int, dict[Any, tuple[Any, Any]]]


@dataclass(slots=True)
class Parsed:
    roots: list[Any] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    nodes: int = 0  # of YAML: its keys and values, with aliases expanded
    aliased: int = 0  # about how many bytes its aliases stand for
