"""The text for one workload fits an agent's context, and says what it leaves out."""

import pytest

from tests.scope.layouts import POOLS, SCALE, data_of_scope, deployment, text_of_scope
from tests.support.repos import EXAMPLES, POLICY

MOST_BYTES = 4000
WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "HelmRelease")
WHY = "A sentence of the length that a reason has in the policy of a real repository."


def size(text):
    return len(text.encode())


@pytest.mark.needs("kustomize", "helm")
@pytest.mark.parametrize("example", sorted(policy.parent.name for policy in EXAMPLES.glob(f"*/{POLICY}")))
def test_the_text_for_every_workload_of_every_example_fits_the_limit(repo, example):
    repo.lay(EXAMPLES / example).land()
    own_policy = repo.read(POLICY)
    # A permit with a rate lists each resource that it selects.
    every = {"id": "all", "resource": [f"{kind}/*" for kind in WORKLOADS], "operation": "any"}
    repo.policy(permit=[every | {"rate": {"max": 1, "per": "1h"}}])
    [rule] = [
        rule for rule in repo.run("scope", "--agent", "--format", "json").json["permits"] if rule["rule"] == "all"
    ]
    repo.write(POLICY, own_policy)
    sizes = {name: size(text_of_scope(repo, name)) for name in {value["resource"] for value in rule["values"]}}
    assert max(sizes.values()) <= MOST_BYTES, sizes


def forbids(number):
    fields = [f"**.a-field-that-gives-a-privilege-{index}" for index in range(5)]
    return [{"id": f"no-{index}-ü", "resource": "*/*", "field": fields, "why": WHY} for index in range(number)]


def fleet(repo, environments, **policy):
    """Lands a policy with this many environments. Each has its own file, with a different number of pods."""
    for index in range(environments):
        web = deployment("web", env=[{"name": "DB_POOL_SIZE", "value": "4"}])
        web["spec"]["replicas"] = index % 9 + 1
        repo.write(f"clusters/site-{index}/web.yaml", web)
    total = {"limit": 500, "sum": {"resource": "Deployment/*", "env": "DB_POOL_SIZE", "times": "pods"}}
    invariants = [{"id": "connections", "why": WHY, "ceiling": total}]
    sites = {"{site}": {"files": "clusters/{site}/**"}}
    return repo.policy(environments=sites, invariants=invariants, **policy).land()


@pytest.mark.parametrize(("environments", "rules"), [(1, 15), (30, 2), (12, 15), (1, 120)])
def test_the_text_fits_the_limit_with_many_environments_or_a_long_policy(repo, environments, rules):
    text = text_of_scope(fleet(repo, environments, permit=[SCALE, POOLS], forbid=forbids(rules)), "Deployment/web")
    assert size(text) <= MOST_BYTES < size(text_of_scope(repo, "Deployment/web", "--full"))
    assert all(rule["id"] in text for rule in forbids(rules))
    assert all(words in text for words in ("spec.replicas: 1 now, 1 to 20", "DB_POOL_SIZE: 4 now", "connections"))
    assert "Left out" in text
    assert "--full" in text


def test_forbids_too_many_to_name_are_counted(repo):
    permits = [{"id": f"go-{index}", "resource": "*/*", "operation": "delete", "why": WHY} for index in range(100)]
    text = text_of_scope(fleet(repo, 1, permit=permits, forbid=forbids(400)), "Deployment/web")
    assert size(text) <= MOST_BYTES
    assert "no-39-ü and 360 more" in text


def test_json_leaves_nothing_out(repo):
    data = data_of_scope(fleet(repo, 30, permit=[SCALE]), "Deployment/web")
    assert (len(data["permits"][0]["values"]), len(data["invariants"][0]["today"])) == (30, 60)


def test_environments_with_the_same_figures_are_folded(repo):
    text = text_of_scope(fleet(repo, 10, permit=[]), "Deployment/web")
    assert text.count("in all, against") == 9
    assert "site-0, site-9: " in text


def test_the_terms_of_other_workloads_and_the_week_are_left_out(shop):
    shop.replace(POLICY, "{semver: patch}\n", "{semver: patch}\n    during: nightly-batch\n").land()
    brief, full = (text_of_scope(shop, "Deployment/api", *flags) for flags in ((), ("--full",)))
    for words in ("Deployment/worker", "2h per mark", ".gitmodules"):
        assert (words in brief, words in full) == (False, True)
    assert all(words in brief for words in ("15 × 4 pods", "80  in all", "1 term of other", "closed now, opens"))
