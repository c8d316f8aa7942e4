"""The report is the same with any content of the cache, and when other runs share the cache."""

import json
import random
import subprocess
import sys

import pytest

from tests.render.remote.deployments import VERSIONS, ArgoCD, Flux, write_umbrella
from tests.support.repos import NOW, clean_env
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm", "docker-registry")
WANTED = (*VERSIONS, "~1.0", "^1.0.0", ">=1.0.0", "0.9.0")
DAMAGES = {
    "cut": lambda content, others, chance: content[: chance.randrange(len(content))],
    "one bit": lambda content, others, chance: flipped(content, chance.randrange(len(content))),
    "another entry": lambda content, others, chance: chance.choice([each for each in others if each != content]),
    "longer": lambda content, others, chance: content + b"\n",
}


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


def damage(cache, chance):
    """Damages either all records or all contents, so that an intact entry of one sort leads to a damaged one."""
    paths = sorted(cache.glob(f"downloads/{chance.choice(['record', 'content'])}-*"))
    contents = [path.read_bytes() for path in sorted(cache.glob("downloads/*"))]
    for path in paths:
        path.write_bytes(DAMAGES[chance.choice(sorted(DAMAGES))](path.read_bytes(), contents, chance))
    return paths


def two_at_once(repo, cache):
    command = [sys.executable, "-m", "gitops_guard", "check", "--now", NOW, "--format", "json"]
    env = clean_env(GITOPS_GUARD_CACHE=str(cache))
    runs = [subprocess.Popen(command, cwd=repo.path, env=env, stdout=subprocess.PIPE) for _ in range(2)]
    return [json.loads(run.communicate()[0]) for run in runs]


@seeds(12)
def test_no_cache_an_empty_one_a_warm_one_a_damaged_one_and_a_shared_one_agree(
    repo, index, git, oci, oci_index, cache, tmp_path, seed
):
    chance = random.Random(seed)
    deployer, origin = (Flux, ArgoCD)[seed % 2](repo), (index, git, oci, oci_index)[seed // 2 % 4]
    old = chance.choice(WANTED[:-1])
    new = chance.choice([version for version in WANTED if version != old])

    def deploy(version):
        if seed >= 8 and origin.kind == "index":
            return write_umbrella(deployer.own_chart("all"), "Chart.yaml", origin.url, version)
        return deployer.chart(origin, version)

    deployer.allow(origin.url)
    deploy(old).land()
    expected = deploy(new).check("--no-cache").json
    assert expected["changes"] or expected["findings"]
    assert repo.check().json == expected, "empty"
    assert repo.check().json == expected, "warm"
    for _ in range(2):
        assert damage(cache, chance)
        assert repo.check().json == expected, "damaged"
    assert two_at_once(repo, tmp_path / "shared") == [expected, expected]
    assert repo.check(env={"GITOPS_GUARD_CACHE": str(tmp_path / "shared")}).json == expected, "filled by two"
