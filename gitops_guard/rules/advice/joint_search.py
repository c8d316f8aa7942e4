"""Searches how far several numbers can move together. Each moves from step 0, which passes, towards its last step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

_MOST_ROUNDS = 10


class Way(NamedTuple):
    last: int
    turns: Sequence[int]  # the steps where the result may switch between pass and fail, the furthest first
    allows: Callable[[int], bool]  # whether the number's own bounds allow a step


def furthest(passes: Callable[[int], bool], good: int, most: int, turns: Sequence[int]) -> int:
    """Returns a step that passes, from `good` up to `most`, whose next step fails or is past `most`.

    Bounds may leave gaps, so the steps in `turns` are tried before the binary search.
    """
    bad = most + 1
    for step in (most, *turns):
        if good < step < bad:
            if passes(step):
                good = step
                break
            bad = step
    if good + 1 >= bad or not passes(good + 1):
        return good
    good += 1
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if passes(middle) else (good, middle)
    return good


def together(ways: Sequence[Way], start: Sequence[int], passes: Callable[[Sequence[int]], bool]) -> list[int]:
    """Returns a step for each number. All first move by the same fraction of their way, then each as far as it can."""
    parts = max(way.last for way in ways) or 1

    def at(part: int) -> list[int]:
        # A number that has reached its own bound stays there, and does not hold the others back.
        return [
            furthest(way.allows, first, max(first, way.last * part // parts), way.turns)
            for way, first in zip(ways, start, strict=True)
        ]

    low, high = 0, parts + 1
    while high - low > 1:
        middle = parts if high > parts else (low + high) // 2
        low, high = (middle, high) if passes(at(middle)) else (low, middle)
    steps = at(low)
    # Moving one number may ease a limit or jump a gap, which makes room for the earlier numbers. So repeat.
    for _ in range(_MOST_ROUNDS):
        before = list(steps)
        for index, way in enumerate(ways):

            def goes(step: int, index: int = index, way: Way = way) -> bool:
                return way.allows(step) and passes([*steps[:index], step, *steps[index + 1 :]])

            steps[index] = furthest(goes, steps[index], way.last, way.turns)
        if steps == before:
            break
    return steps
