"""Properties of overlays, charts and linked files, checked against the output of the real kustomize and Helm."""

import random

import pytest

from tests.soundness import stacks
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm")


@seeds(4)
@pytest.mark.parametrize("layout", stacks.LAYOUTS)
def test_the_total_of_a_ceiling_matches_what_is_deployed(repo, layout, seed):
    chance = random.Random(f"total {layout} {seed}")
    stack, surge = stacks.make_stack(chance), chance.random() < 0.5
    ceiling = {"limit": 0, "surge": surge, "sum": {"resource": "*/*", "env": "POOL", "times": "pods"}}
    repo.policy(environments={"prod": stacks.lay(repo, chance, stack, layout)}, people="dana")
    repo.policy(invariants=[{"id": "pools", "why": "It must.", "environment": "prod", "ceiling": ceiling}]).land()
    stacks.lay(repo, chance, stacks.changed(chance, stack), layout)
    findings = repo.check("--author", "dana").findings
    totals = [finding.detail["total"] for finding in findings if finding.kind == "invariant"]
    assert totals == [stacks.connections(stacks.deployed(repo, layout), surge)], findings


@seeds(2)
@pytest.mark.parametrize("layout", stacks.LAYOUTS)
def test_a_cluster_scoped_resource_never_passes_a_permit_for_a_namespace(repo, layout, seed):
    chance = random.Random(f"scope {layout} {seed}")
    definition, wide = stacks.cluster_scoped(chance)
    stack = stacks.make_stack(chance) | {"definition": [definition]}
    permits = [{"id": "shop", "namespace": "shop", "operation": "any"}]
    repo.policy(environments={"prod": stacks.lay(repo, chance, stack, layout)}, permit=permits).land()
    stacks.lay(repo, chance, stacks.changed(chance, stack) | {"wide": [wide]}, layout)
    refused = {error.resource for error in repo.check().errors if error.environment and error.resource}
    assert refused - {"CustomResourceDefinition/gates.example.com"} == {f"{wide['kind']}/wide"}
