"""Snapshots of each command's output, in each format. `pytest --snapshot-update` rewrites them."""

from pathlib import Path

import pytest

from tests.support.repos import NOW, POLICY

ENDINGS = {"text": "txt", "json": "json", "markdown": "md"}


def for_lint(shop):
    shop.replace(POLICY, "env: DB_POOL_SIZE\n", "env: DB_POOLSIZE\n").replace("apps/api.yaml", '"15"', '"50"')
    return ["--now", NOW]


def for_scope(shop):
    shop.replace(POLICY, "max: 8}\n", "max: 8}\n    rate: {max: 3, per: 24h}\n    revert: 24h\n")
    shop.replace(POLICY, "{semver: patch}\n", "{semver: patch}\n    during: nightly-batch\n")
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").land("2026-12-25T09:00:00Z")
    return ["--now", NOW]


def for_replay(shop):
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 6").commit("Scale the API", "2026-12-01T09:00:00Z")
    shop.replace("apps/api.yaml", '"15"', '"30"').replace("apps/api.yaml", "info", "debug")
    shop.commit("Grow the pool", "2026-12-02T09:00:00Z")
    return []


def for_test(shop):
    scale = {"resource": "Deployment/api", "field": "spec.replicas"}
    tests = [{"name": f"{to} pods", "edit": scale | {"to": to}, "expect": "pass"} for to in (8, 9, 4)]
    shop.write(".gitops-guard.test.yaml", {"version": 1, "tests": tests})
    return ["--now", NOW]


@pytest.mark.parametrize("format", ENDINGS)
@pytest.mark.parametrize("prepare", [for_lint, for_scope, for_replay, for_test])
def test_the_output_matches_its_snapshot(shop, snapshot, prepare, format):
    command = prepare.__name__.removeprefix("for_")
    out = shop.run(command, *prepare(shop), "--format", format).out
    # A commit's id depends on every file of the example.
    for digit, commit in enumerate(shop.git("rev-list", "HEAD").split(), 1):
        out = out.replace(commit, str(digit) * 40).replace(commit[:10], str(digit) * 10)
    snapshot.snapshot_dir = Path(__file__).parent / "snapshots"
    snapshot.assert_match(out, f"{command}.{ENDINGS[format]}")
