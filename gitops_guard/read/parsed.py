"""The result that the YAML and JSON parsers return."""

from dataclasses import dataclass, field
from typing import Any

from .faults import Ambiguity

# Maps the id() of each map and list to its members. A member has the events of its key (None in a list) and its value.
Marks = dict[int, dict[Any, tuple[Any, Any]]]


@dataclass(slots=True)
class Parsed:
    roots: list[Any] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    nodes: int = 0  # the number of YAML keys and values, with aliases expanded
    aliased: int = 0  # roughly how many bytes the aliases expand to
