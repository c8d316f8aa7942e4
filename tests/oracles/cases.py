"""Generates seeded cases, and compares the guard's result for each case with a real controller's."""

import difflib
import random
from collections import defaultdict
from fractions import Fraction

import yaml

from tests.support.seeds import FIRST_SEED, seed_numbers

REFUSED = "refused"


class Case(random.Random):
    """A random case that records each option that it was offered, and each option that it took.

    The cases of a run draw from shared decks, so that a few cases are enough to cover every option.
    """

    def __init__(self, seed, decks):
        super().__init__(seed)
        self.name, self.offered, self.used, self._decks = f"case-{seed}", set(), set(), decks

    def _draw(self, what, cards):
        if not self._decks.get(what):
            self._decks[what] = self.sample(cards, len(cards))
        return self._decks[what].pop()

    def has(self, option, chance=0.4):
        self.offered.add(option)
        taken, of = Fraction(chance).limit_denominator(20).as_integer_ratio()
        if is_taken := self._draw((option, chance), range(of)) < taken:
            self.used.add(option)
        return is_taken

    def one(self, what, choices):
        self.offered |= {f"{what}: {each}" for each in choices}
        self.used.add(f"{what}: {(choice := self._draw((what, *choices), list(choices)))}")
        return choice

    def some(self, chance=0.4, **options):
        return {key: value for key, value in options.items() if self.has(key, chance)}

    def several(self, items, least=1, most=3):
        return self.sample(items, self.randint(least, min(most, len(items))))


def seeded(count):
    """Returns `count` cases. GITOPS_GUARD_SEEDS=10 gives ten times as many."""
    decks = {}
    return [Case(seed, decks) for seed in seed_numbers(count)]


def rendered(repo):
    """Returns the objects by their parent's label. A parent whose build fails gets REFUSED and the reason."""
    page, found = repo.run("render", "--format", "json").json, defaultdict(list)
    for each in page["resources"]:
        found[each["parent"]].append(each["object"])
    for each in page["unseen"]:
        # The guard warns of clusters outside git. That does not apply here, since it is told of every cluster.
        if "matches no known cluster" not in each["reason"]:
            found[each["resource"]] = f"{REFUSED}: {each['reason']}"
    return found


def assert_agreement(cases, ours, theirs):
    """Asserts that both sides agree. For every case, each side has a list of objects or a REFUSED text."""
    faults = [
        f"{case.name}, with {', '.join(sorted(case.used))}\n{_difference(own, real)}"
        for case, own, real in zip(cases, ours, theirs, strict=True)
        if _comparable(own) != _comparable(real)
    ]
    assert not faults, f"{len(faults)} of {len(cases)} differ\n\n" + "\n\n".join(faults[:20])
    built = [case for case, real in zip(cases, theirs, strict=True) if real and not isinstance(real, str)]
    print(f"{len(cases)} cases agree: {len(built)} with output, {sum(isinstance(r, str) for r in theirs)} refused")
    assert_every_option_used(cases, built)


def assert_every_option_used(cases, built):
    """Asserts that each option was used in a case with output to compare, unless it is meant to break the build."""
    used = {option for case in cases for option in case.used if case in built or option.startswith("broken")}
    unused = {option for case in cases for option in case.offered} - used
    # Only the seeds of CI are chosen to cover every option.
    assert FIRST_SEED or not unused, f"no case with output has {sorted(unused)}"


def _comparable(result):
    return (
        REFUSED if isinstance(result, str) else sorted(yaml.dump(e, Dumper=yaml.CSafeDumper, width=999) for e in result)
    )


def _difference(own, real):
    if isinstance(own, str) or isinstance(real, str):
        return f"guard: {str(own)[:500]}\nreal: {str(real)[:500]}"
    sides = ("---\n".join(_comparable(side)).splitlines() for side in (own, real))
    return "\n".join(list(difflib.unified_diff(*sides, "guard", "real", lineterm="", n=1))[:24])
