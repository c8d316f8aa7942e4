"""Pairs the items of an old list with the items of a new one."""

from bisect import bisect_left
from collections import Counter
from typing import Any

from ..kube.env import expansions
from ..kube.sets import KEYED
from ..values.data import Item, Path, Step, fingerprint, steps_of
from .unordered import Items, Pair, pair_identical, pair_in_any_order

# Aligning two lists costs the product of their lengths, so long lists are first split at items that occur once.
_MOST_PAIRS = 40_000


def pair_items(old: list[Any], new: list[Any], path: Path, as_set: bool) -> tuple[list[Step], list[Step], list[Pair]]:
    """Returns the path steps of both lists, and the pairs of indexes of matching items, in the new list's order."""
    old_steps, new_steps = steps_of(old), steps_of(new)
    if len(old) == 1 and old_steps == new_steps:
        return old_steps, new_steps, [(0, 0)]
    old_index_of = {step: index for index, step in enumerate(old_steps) if type(step) is Item}
    if as_set or (path and path[-1] in KEYED):
        old_index_of |= _reordered_repeats(old, old_steps, new, new_steps)
    pairs = [(old_index_of[step], index) for index, step in enumerate(new_steps) if step in old_index_of]
    old_nameless, new_nameless = _nameless(old, old_steps), _nameless(new, new_steps)
    if as_set:
        pairs += pair_in_any_order(old_nameless, new_nameless, path)
    else:
        pairs += _pair_in_order(old_nameless, new_nameless)
    return old_steps, new_steps, sorted(pairs, key=lambda pair: pair[1])


def _nameless(items: list[Any], steps: list[Step]) -> Items:
    return {index: items[index] for index, step in enumerate(steps) if type(step) is int}


def _reordered_repeats(old: list[Any], old_steps: list[Step], new: list[Any], new_steps: list[Step]) -> dict[Item, int]:
    """Returns the old index of each item with a repeated name, if such items were only reordered.

    An example is two mounts of one volume.
    """
    repeated = {step.name for step in old_steps if type(step) is Item and step.nth > 1}
    old_groups, new_groups = _by_name(old, old_steps, repeated), _by_name(new, new_steps, repeated)
    old_index_of: dict[Item, int] = {}
    for name in repeated:
        pairs = pair_identical(old_groups[name], new_groups[name])
        if len(pairs) == len(old_groups[name]) == len(new_groups[name]):
            old_index_of |= {Item(name, nth): old_index for nth, (old_index, _) in enumerate(pairs, start=1)}
    return old_index_of


def _by_name(items: list[Any], steps: list[Step], names: set[str]) -> dict[str, Items]:
    groups: dict[str, Items] = {name: {} for name in names}
    for index, step in enumerate(steps):
        if type(step) is Item and step.name in names:
            groups[step.name][index] = items[index]
    return groups


def _pair_in_order(old: Items, new: Items) -> list[Pair]:
    old_indexes, new_indexes = list(old), list(new)
    lined_up = _line_up(list(map(fingerprint, old.values())), list(map(fingerprint, new.values())))
    return [(old_indexes[left], new_indexes[right]) for left, right in lined_up]


def order_matters(key: Step | None, new: list[Any], pairs: list[Pair]) -> bool:
    if key == "env":
        in_new_order, in_old_order = ([new[right] for _, right in order] for order in (pairs, sorted(pairs)))
        return expansions(in_new_order) != expansions(in_old_order)
    return key not in KEYED


def _line_up(old: list[str], new: list[str]) -> list[Pair]:
    """Pairs equal items first, as a text diff does, and then pairs the items between them in order."""
    pairs: list[Pair] = []
    left = right = 0
    for equal in [*_equal_items(old, new), (len(old), len(new))]:
        pairs += zip(range(left, equal[0]), range(right, equal[1]), strict=False)
        pairs.append(equal)
        left, right = equal[0] + 1, equal[1] + 1
    return pairs[:-1]


def _equal_items(old: list[str], new: list[str], may_cut: bool = True) -> list[Pair]:
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    middle_old, middle_new = old[head : len(old) - tail], new[head : len(new) - tail]
    middle: list[Pair] = []
    if len(middle_old) * len(middle_new) > _MOST_PAIRS:
        middle = _cut_at_unique(middle_old, middle_new) if may_cut else []
    elif not set(middle_old).isdisjoint(middle_new):
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, middle_old, middle_new, autojunk=False).get_matching_blocks()
        middle = [(left + i, right + i) for left, right, size in blocks for i in range(size)]
    return [
        *((i, i) for i in range(head)),
        *((head + left, head + right) for left, right in middle),
        *((len(old) - i, len(new) - i) for i in range(tail, 0, -1)),
    ]


def _cut_at_unique(old: list[str], new: list[str]) -> list[Pair]:
    in_old, in_new = Counter(old), Counter(new)
    position = {item: index for index, item in enumerate(new)}
    unique = [(index, position[item]) for index, item in enumerate(old) if in_old[item] == in_new[item] == 1]
    pairs: list[Pair] = []
    left = right = 0
    for cut in [*_longest_rising(unique), (len(old), len(new))]:
        between = _equal_items(old[left : cut[0]], new[right : cut[1]], may_cut=False)
        pairs += [*((left + a, right + b) for a, b in between), cut]
        left, right = cut[0] + 1, cut[1] + 1
    return pairs[:-1]


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    ends: list[int] = []
    last: list[Pair] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1])
        previous[pair] = last[length - 1] if length else None
        ends[length : length + 1], last[length : length + 1] = [pair[1]], [pair]
    chain = []
    link = last[-1] if last else None
    while link:
        chain.append(link)
        link = previous[link]
    return chain[::-1]
