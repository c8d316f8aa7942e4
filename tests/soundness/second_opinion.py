"""Compares two documents with DeepDiff. The equivalences of docs/changes.md are implemented again here.

A *place* is a path of keys and item names. It stops at a list whose items have no unique names, because two diffs may
align such items differently and both be right.
"""

import re
from fractions import Fraction

from deepdiff import DeepDiff

from gitops_guard.values.data import Item, opened

MERGED_BY_NAME = {"containers", "volumes", "volumeMounts", "ports", "imagePullSecrets", "dependsOn"}
# The generators use these keys only where Kubernetes reads them as sets.
SETS = {"tolerations", "accessModes", "matchExpressions", "values", "add", "drop", "subjects"}
SETS |= {"rules", "verbs", "apiGroups", "resourceNames"}
UNITS = {"": 1, "m": Fraction(1, 1000), "Mi": 2**20, "Gi": 2**30}
ORDER = "the order of the items"


class Unordered(list):
    pass


def meaning(value, path=()):
    """Returns the value in a canonical form, so that equivalent spellings are equal."""
    value = opened(value)
    if isinstance(value, dict):
        return {key: meaning(child, (*path, key)) for key, child in value.items()}
    if isinstance(value, list):
        return _meaning_of_list(value, path)
    is_quantity = path[-3:-1] in [("resources", "limits"), ("resources", "requests")]
    if is_quantity and (match := re.fullmatch(r"([0-9.]+)(m|Mi|Gi|)", str(value))):
        return f"a quantity of {Fraction(match[1]) * UNITS[match[2]]}"
    return str(value) if isinstance(value, str) else value


def _meaning_of_list(items, path):
    key = path[-1] if path else None
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    is_set = key in SETS or (key == "resources" and "rules" in path)
    has_own_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names) > 0
    if not has_own_names:
        meanings = [meaning(item, (*path, 0)) for item in items]
        return Unordered(meanings) if is_set or key in MERGED_BY_NAME else meanings
    by_name = {f"[{name}]": meaning(item, (*path, name)) for name, item in zip(names, items, strict=True)}
    order_is_free = is_set or key in MERGED_BY_NAME or (key == "env" and "$(" not in repr(items))
    return by_name if order_is_free else by_name | {ORDER: " ".join(names)}


def places_by_deepdiff(old, new):
    diff = DeepDiff(
        meaning(old),
        meaning(new),
        view="tree",
        ignore_order_func=lambda level: isinstance(level.t1, Unordered),
        report_repetition=True,
        ignore_private_variables=False,
        threshold_to_diff_deeper=0,
    )
    paths = [level.path(output_format="list") for levels in diff.values() for level in levels]
    return {_up_to_a_position(path) for path in paths}


def place_of(path):
    """Converts one of the guard's own paths to a place."""
    return _up_to_a_position([f"[{step.name}]" if isinstance(step, Item) else step for step in path])


def _up_to_a_position(path):
    for depth, step in enumerate(path):
        if isinstance(step, int) or step == ORDER:
            return tuple(path[:depth])
    return tuple(path)


def disagreements(old, new, paths):
    """Returns the places that only one of the two diffs reports. `paths` is what the guard's diff found."""
    ours, theirs = set(map(place_of, paths)), places_by_deepdiff(old, new)
    missed = [("missed", place) for place in theirs if not _overlaps(place, ours)]
    invented = [("invented", place) for place in ours if not _overlaps(place, theirs)]
    return missed + invented


def _overlaps(place, others):
    """The guard reports an added map field by field, and DeepDiff as a whole, so one place may lie inside another."""
    return any(place[: len(other)] == other[: len(place)] for other in others)
