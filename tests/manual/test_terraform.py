"""The table of replacements in docs/terraform.md is the guard's own list."""

import re

from gitops_guard.kube.terraform import _REPLACING
from tests.support.manual import read
from tests.support.repos import ROOT


def test_the_page_lists_exactly_the_arguments_that_force_a_replacement():
    table = read(ROOT / "docs/terraform.md").partition("| arguments that force a replacement |")[2].partition("\n\n")[0]
    lines = [re.findall(r"`(\w+)`", line) for line in table.splitlines()]
    assert {names[0]: tuple(names[1:]) for names in lines if names} == _REPLACING
