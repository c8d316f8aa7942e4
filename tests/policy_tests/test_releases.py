"""Each release's examples and recipes still load, and each of their tests gets the verdict that it got then.

`first_release` is a frozen copy from commit bdc7619, and `second_release` from 8b472f1. Each has a verdicts.json, which
that release wrote: for each test, its verdict and the rules that allowed, refused or warned.
"""

import json
from pathlib import Path

import pytest

from tests.support.needs import needs_of_policy
from tests.support.repos import NOW, POLICY

RELEASES = [Path(__file__).parent / name for name in ("first_release", "second_release")]


def verdicts_of(release):
    return json.loads((release / "verdicts.json").read_text(encoding="utf-8"))


def released_test_files():
    for release in RELEASES:
        for name, verdicts in verdicts_of(release).items():
            file = release / name
            needs = needs_of_policy((file.parent / POLICY).read_text(encoding="utf-8"))
            yield pytest.param(file, verdicts, id=f"{release.name}/{name}", marks=needs)


@pytest.mark.parametrize(("file", "verdicts"), list(released_test_files()))
def test_each_released_test_gets_the_verdict_that_it_got(repo, file, verdicts):
    result = repo.lay(file.parent).land().run("test", file.name, "--now", NOW, "--format", "json")
    for test, (name, (verdict, *rules)) in zip(result.json["tests"], verdicts.items(), strict=True):
        assert (test["name"], test["verdict"]) == (name, verdict)
        # The first release named only the nearest of the rules that refuse a change.
        assert set(test["rules"]) >= set(rules)
    assert result.status == 0


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_released_test_file_has_its_verdicts(release):
    files = {path.relative_to(release).as_posix() for path in release.glob("*/*.test.yaml")}
    assert files == set(verdicts_of(release))
