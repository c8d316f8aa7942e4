"""`benchmarks.real` on a small generated repository. Nothing here asserts a time."""

import pytest

from benchmarks import home_lab, real
from benchmarks.measure import CACHE_VARIABLE, Command, finished, run, warmed
from benchmarks.repositories import build, deployment

pytestmark = pytest.mark.needs("kustomize", "helm")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    for name, number in (("RELEASES", 3), ("WORKLOADS", 1), ("_NAMESPACES", 2)):
        monkeypatch.setattr(home_lab, name, number)
    monkeypatch.setattr(real, "is_installed", lambda program: program != "flux-local")
    return build(tmp_path / "lab", home_lab.home_lab())


def test_it_measures_a_clone_and_leaves_it_as_it_was(lab, capsys):
    before = contents(lab)
    assert real.main([str(lab), "--rounds", "1"]) == 0
    printed = capsys.readouterr().out
    assert "app-2/app/helmrelease.yaml:" in printed
    assert "3 of kind HelmRelease, with 3 memory limits" in printed
    assert "Left out: flux-local" in printed
    assert "| the same, run again with a warm cache |" in printed
    assert contents(lab) == before


def test_a_ceiling_that_refuses_nothing_stops_it(lab, monkeypatch):
    ceiling_policy = real.ceiling_policy
    monkeypatch.setattr(real, "ceiling_policy", lambda keys, edit, found: ceiling_policy(keys, edit, found * 2))
    with pytest.raises(SystemExit, match="wrong verdict: the rule `nodes` does not refuse"):
        real.main([str(lab), "--flux", home_lab.ENTRY_POINT])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "`init` finds nothing to render"),
        (["--flux", "nowhere"], "has no folder nowhere"),
        (["--flux", "apps"], "nothing to edit"),
        (["--against", "no-such-release"], "`no-such-release` is neither"),
    ],
)
def test_what_cannot_be_measured_is_named(tmp_path, options, message):
    clone = build(tmp_path / "clone", {"apps/app.yaml": deployment(0).replace("memory", "storage")})
    with pytest.raises(SystemExit, match=message):
        real.main([str(clone), *options])


def test_each_run_has_an_empty_cache_unless_it_is_warm(tmp_path):
    leaves_a_mark = Command(tmp_path, ("sh", "-c", f'mkdir "${CACHE_VARIABLE}/mark"'))
    run(leaves_a_mark)
    assert finished(leaves_a_mark).returncode == 0
    (cache := tmp_path / "cache").mkdir()
    assert finished(warmed(leaves_a_mark, cache)).returncode != 0
