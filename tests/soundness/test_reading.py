"""The shortcuts that scan a file's text agree with libyaml, on manifests with unusual lines inserted."""

import random

import pytest

from tests.fuzz import targets
from tests.support.seeds import seeds

MANIFESTS = [
    "apiVersion: v1\nkind: Pod\nmetadata:\n  labels:\n    a: b\n  name: api\nspec:\n  a: b",
    "spec:\n  a: b\napiVersion: v1\nkind:\n  Pod\nmetadata:\n  generateName:\n    api\n---\na: b",
    "apiVersion: v1\nkind: PodList\nitems:\n- metadata:\n    annotations:\n      a: b\n    name: api",
    "apiVersion: v1\nkind: Pod\nmetadata: {a: b,\n  name: api\n}",
    "apiVersion: v1\nkind: Pod\nspec:\n  a: &a api\nmetadata:\n  name: *a",
    "apiVersion: v1\nkind: Pod\nmetadata:\n  <<:\n    name: api",
    'apiVersion: v1\nkind: Pod\nmetadata:\n  name: "\\x61pi"',
    "apiVersion: v1\nkind: Pod\nspec:\n  a: b\rmetadata:\n  name: api",
]
KEYS = ["spec:", "labels:", "x:", "y:", "metadata:", "items:", "name:", "<<:", "-", "#", "", "---"]
VALUES = ["", "", "", " b", " no", " 010", " 1.0", " |", " &a", " *a", " !x", " {a: b}", " {a:}", " [?a]", "\r", "\t"]
# A quote or a bracket that spans several lines, one of which looks like a key.
SPANS = [
    ' "b\n{key}\n  b"',
    " 'b''\n{key}\n  b'",
    " [b,\n{key}\n  b]",
    " {{b: b, #}}\n{key}\n  b}}",
    " b\rz:\n  {key}",
]


def with_odd_lines(chance):
    lines = chance.choice(MANIFESTS).split("\n")
    for _ in range(chance.randint(1, 2)):
        value = chance.choice([*VALUES, *(span.format(key=chance.choice(KEYS[:2])) for span in SPANS)])
        lines.insert(chance.randint(0, len(lines)), " " * chance.choice([0, 2, 4]) + chance.choice(KEYS) + value)
    return ("\n".join(lines) + "\n").encode()


@pytest.mark.parametrize("compare", [targets.quick_yaml, targets.identities, targets.bundles])
@seeds(5)
def test_a_shortcut_gives_the_same_result_as_the_full_reader(compare, seed):
    chance = random.Random(f"reading {seed}")
    for _ in range(1000):
        compare(with_odd_lines(chance))
