import json
import re
import subprocess
import sys

import pytest

from tests.support.repos import EXAMPLES, clean_env

PROPOSALS = sorted((EXAMPLES / "proposals").glob("*.patch"))


def check_proposal(shop, patch, format):
    shop.git("apply", patch)
    shop.propose()
    return shop.check("--base", "main", "--head", "proposal", format=format)


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize("patch", PROPOSALS, ids=lambda patch: patch.stem)
def test_each_proposal_gets_its_verdict_and_explanation(shop, snapshot, patch, format):
    result = check_proposal(shop, patch, format)
    assert result.status == (0 if "Verdict: pass" in patch.read_text() else 1)
    snapshot.snapshot_dir = "tests/snapshots/examples"
    output = re.sub(r"\b[0-9a-f]{40}\b", "<sha>", result.out)
    snapshot.assert_match(output, f"{patch.stem}.{'txt' if format == 'text' else 'json'}")


def test_the_pool_that_help_offers_passes_and_the_next_one_up_fails(shop):
    [finding] = shop.replace("apps/api.yaml", '"15"', '"60"').check().errors
    assert finding.remedy == "DB_POOL_SIZE up to 40 passes"
    assert shop.replace("apps/api.yaml", '"60"', '"40"').check().kinds == []
    assert shop.replace("apps/api.yaml", '"40"', '"41"').check().kinds == ["invariant"]


def test_the_times_that_help_offers_pass(shop):
    [finding] = shop.replace("ops/vacuum.yaml", "30 4", "30 2").check().errors
    offered = [json.loads(text) for text in re.findall(r'"[^"]+"', finding.remedy)]
    assert offered == ["15 1 * * *", "0 4 * * *"]
    for old, new in zip(["30 2 * * *", *offered], offered, strict=False):
        assert shop.replace("ops/vacuum.yaml", old, new).check().kinds == []


@pytest.mark.needs("kustomize", "helm")
def test_the_demo_runs_every_proposal():
    done = subprocess.run([sys.executable, EXAMPLES / "demo.py"], env=clean_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (done.stdout.count("PASSED"), done.stdout.count("FAILED")) == (2, len(PROPOSALS) + 2)
    assert "repaired 2 values" in done.stdout
    assert ("HelmRelease/booking →" in done.stdout, "Application/data →" in done.stdout) == (True, True)
    assert 'instance_class "db.t4g.small" gives 225' in done.stdout
