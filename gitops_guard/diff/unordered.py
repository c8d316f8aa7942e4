"""Pairs the items of lists whose order does not matter.

A pairing only says what to compare with what. The caller still compares each pair, so a poor one hides no change.
"""

from collections import defaultdict, deque
from typing import Any

from ..kube.sets import is_set
from ..values.data import Path, fingerprint

# An item's index in the old list, and its index in the new one.
Pair = tuple[int, int]
# Some of a list's items, by their indexes.
Items = dict[int, Any]


def pair_in_any_order(old: Items, new: Items, path: Path) -> list[Pair]:
    """Pairs identical items first, then items that differ only in their internal order, and then the rest in order."""
    pairs = pair_identical(old, new)
    old, new = _without(pairs, old, new)
    has_a_choice = len(old) > 1 or len(new) > 1
    if has_a_choice:
        shuffled = _pair_shuffled(old, new, path)
        old, new = _without(shuffled, old, new)
        pairs += shuffled
    return [*pairs, *zip(old, new, strict=False)]


def pair_identical(old: Items, new: Items) -> list[Pair]:
    """Pairs identical items, in the new list's order."""
    old_keys = {index: fingerprint(item) for index, item in old.items()}
    new_keys = {index: fingerprint(item) for index, item in new.items()}
    return _pair_by_key(old_keys, new_keys)


def _pair_shuffled(old: Items, new: Items, path: Path) -> list[Pair]:
    """Pairs items that have the same content in another order, such as two RBAC rules whose verbs are shuffled."""
    old = {index: item for index, item in old.items() if _holds_a_set(item, (*path, 0))}
    new = {index: item for index, item in new.items() if _holds_a_set(item, (*path, 0))}
    if not old or not new:
        return []
    old_keys = {index: _hash_in_any_order(item) for index, item in old.items()}
    new_keys = {index: _hash_in_any_order(item) for index, item in new.items()}
    return _pair_by_key(old_keys, new_keys)


def _holds_a_set(value: Any, path: Path) -> bool:
    """Returns whether the value is or contains a list whose order does not matter."""
    if type(value) is dict:
        return any(_holds_a_set(child, (*path, key)) for key, child in value.items())
    if type(value) is not list:
        return False
    return (len(value) > 1 and is_set(path, value)) or any(_holds_a_set(item, (*path, 0)) for item in value)


def _hash_in_any_order(item: Any) -> str:
    # Importing DeepDiff takes about half as long as a small check, so only a change that needs it pays for it.
    from deepdiff import DeepHash

    hashes = DeepHash(
        item,
        ignore_iterable_order=True,
        ignore_repetition=False,
        ignore_private_variables=False,  # DeepDiff would skip a key that starts with `__`
        hasher=lambda text: DeepHash.sha256hex(ascii(text)),  # its own hasher refuses a lone surrogate
    )
    return str(hashes[item])


def _pair_by_key(old_keys: dict[int, str], new_keys: dict[int, str]) -> list[Pair]:
    """Pairs the items that share a key, in order."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for index, key in old_keys.items():
        waiting[key].append(index)
    return [(waiting[key].popleft(), index) for index, key in new_keys.items() if waiting[key]]


def _without(pairs: list[Pair], old: Items, new: Items) -> tuple[Items, Items]:
    old_left, new_left = dict(old), dict(new)
    for old_index, new_index in pairs:
        del old_left[old_index], new_left[new_index]
    return old_left, new_left
