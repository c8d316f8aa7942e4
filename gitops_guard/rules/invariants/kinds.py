"""The kinds of invariant, by their key in a policy."""

from functools import partial
from importlib import import_module

from ...policy.condition import Condition


def _load(module: str, name: str) -> type[Condition]:
    kind: type[Condition] = getattr(import_module(module, __package__), name)
    return kind


KINDS = {
    "ceiling": partial(_load, ".ceiling.condition", "Ceiling"),
    "floor": partial(_load, ".floor.condition", "Floor"),
    "schedule": partial(_load, ".schedule.condition", "Schedule"),
    "require": partial(_load, ".require", "Require"),
    "cel": partial(_load, ".cel.condition", "Cel"),
}
