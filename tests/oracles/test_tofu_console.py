"""The guard's evaluator gives the same value as `tofu console`, or an unknown value, and never another value."""

import base64
import json
import random
from collections import Counter

import pytest

from gitops_guard.policy.rules import Terraform
from gitops_guard.read.faults import ReadError
from gitops_guard.read.hcl.parser import parse_expression
from gitops_guard.render.terraform.conversions import to_text
from gitops_guard.render.terraform.faults import Invalid
from gitops_guard.render.terraform.files import Files
from gitops_guard.render.terraform.modules import Module, Root
from gitops_guard.render.terraform.plain import plain
from gitops_guard.render.terraform.values import Collection, Marked, Opaque
from tests.oracles.terraform_expressions import VARIABLES, expression
from tests.support.seeds import seeds
from tests.support.tofu import layout_of, tofu

pytestmark = pytest.mark.needs("tofu")
ERROR = object()
TRAPS = [
    *("7 / 2", "0.1 + 0.2", "-7 % 3", "010", "1e3", '"1" == 1', 'max(1, "2")', 'true ? 1 : "a"', '"${5}"'),
    *('lookup({ a = null }, "a", 3)', 'coalesce("", null, "x")', "true ? 1 : false ? 2 : 3", "ceil(100 * 1.1)"),
    *("var.no_names == []", "var.databases", "[for rule in var.rules : rule.port]", "1 - 2 - 3", "-2 * 3 + 4"),
    "{\n  x = var.unset\n  (var.names[0]) = 2\n}",
]


def by_tofu(folder, expressions):
    folder.mkdir()
    items = "".join(f'try(jsonencode(\n{text}\n), "error"),\n' for text in expressions)
    (folder / "main.tf").write_text(f"{VARIABLES}locals {{\n  all = [\n{items}]\n}}\n")
    answer = tofu(folder, "console", stdin="base64encode(jsonencode(local.all))\n")
    texts = json.loads(base64.b64decode(answer.split()[-1].strip('"')))
    return [ERROR if text == "error" else json.loads(text) for text in texts]


def by_us(text):
    root = Root(Terraform(""), "", Files(layout_of({"main.tf": VARIABLES})))
    try:
        return Module(root, "", root.configuration_in("")).evaluator.value(parse_expression(text))
    except (Invalid, ReadError):
        return ERROR


def agrees(ours, theirs):
    if isinstance(ours, Opaque):
        return True
    if ours is ERROR:
        return False
    if isinstance(ours, Marked):
        return agrees(ours.value, theirs) or to_text(ours) == theirs
    if not isinstance(ours, Collection):
        return plain(ours) == theirs and isinstance(ours, bool) == isinstance(theirs, bool)
    if not isinstance(theirs, dict if ours.is_mapping else list):
        return False
    members = theirs if ours.is_mapping else dict(enumerate(theirs))
    if ours.may_be_a_set and not ours.is_mapping:
        return True
    return ours.members.keys() == members.keys() and all(agrees(ours.members[key], members[key]) for key in members)


def compare(folder, expressions):
    """Returns the expressions on which the guard and tofu differ, and how many of the others had each outcome."""
    wrong, outcomes = [], Counter()
    for text, theirs in zip(expressions, by_tofu(folder, expressions), strict=True):
        ours = by_us(text)
        if theirs is ERROR:
            outcomes["refused" if ours is ERROR or isinstance(ours, Opaque) else "not refused"] += 1
        elif agrees(ours, theirs):
            outcomes["unknown" if isinstance(ours, Opaque) else "value"] += 1
        else:
            wrong.append((text, "error" if ours is ERROR else plain(ours), theirs))
    return wrong, outcomes


def test_the_traps_of_the_language_give_the_same_known_values(tmp_path):
    assert compare(tmp_path / "root", TRAPS) == ([], {"value": len(TRAPS)})


@seeds(4)
def test_generated_expressions_give_the_same_value_or_an_unknown_one(tmp_path, seed):
    chance = random.Random(seed)
    wrong, outcomes = compare(tmp_path / "root", [expression(chance) for _ in range(1000)])
    assert wrong == []
    # An evaluator that knows nothing would pass without this.
    assert outcomes["value"] > 5 * outcomes["unknown"]
    assert outcomes["value"] > 500
    # The guard misses a fault in an operand that is unknown to it, and in the body of a loop that never runs.
    assert outcomes["not refused"] < outcomes["refused"] / 10
