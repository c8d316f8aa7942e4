"""The first release's examples and recipes, frozen, with the verdict and the rules that it gave for each test."""

import json
from pathlib import Path

import pytest

from tests.support.repos import NOW

FOLDER = Path(__file__).parent / "first_release"
VERDICTS = json.loads((FOLDER / "verdicts.json").read_text(encoding="utf-8"))


def case(file):
    return pytest.param(file, marks=pytest.mark.needs(*{"helm", "kustomize"} & {file.partition("/")[0]}))


@pytest.mark.parametrize("file", [case(file) for file in VERDICTS])
def test_each_test_gets_the_verdict_that_it_got(repo, file):
    folder, _, name = file.partition("/")
    result = repo.lay(FOLDER / folder).land().run("test", name, "--now", NOW, "--format", "json")
    for test, (name, (verdict, *rules)) in zip(result.json["tests"], VERDICTS[file].items(), strict=True):
        assert (test["name"], test["verdict"]) == (name, verdict)
        # It named only the nearest of the rules that refuse a change.
        assert set(test["rules"]) >= set(rules)
    assert result.status == 0


def test_no_test_file_is_left_out():
    assert {path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*.test.yaml")} == set(VERDICTS)
