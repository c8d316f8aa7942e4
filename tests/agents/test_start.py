"""The start hook's message is small, and still names the rules."""

import re

import pytest
import yaml

from tests.support.agent_hooks import START, call, each_agent
from tests.support.repos import EXAMPLES, POLICY, Repo

MOST_BYTES = 3000
GUARDED_EXAMPLES = sorted(path.parent.name for path in EXAMPLES.glob(f"*/{POLICY}"))


def names_in(text):
    return re.findall(r"(?m)^- ([\w-]+): ", text)


def long_policy(permits, forbids, invariants):
    """Returns a policy in which each rule takes one line."""
    lines = ["version: 1", "owner: '@example/équipe'", "permit:"]
    lines += [
        f"  - {{id: permit-{number}, resource: Deployment/service-{number}, operation: change, env: POOL_SIZE, "
        f"bound: {{min: 2, max: {number + 10}}}}}"
        for number in range(permits)
    ]
    lines += ["forbid:"]
    lines += [
        f"  - {{id: forbid-{number}, resource: Secret/key-{number}, operation: delete, why: Keys.}}"
        for number in range(forbids)
    ]
    lines += ["invariants:"]
    lines += [
        f"  - {{id: invariant-{number}, why: Logins., ceiling: {{limit: {500 + number}, "
        "sum: [{resource: Deployment/*, env: DB_POOL_SIZE, times: pods}]}}"
        for number in range(invariants)
    ]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("example", GUARDED_EXAMPLES)
def test_every_rule_of_an_example_is_listed_whole(repo, example):
    text = call(repo.lay(EXAMPLES / example).land(), "claude", START)
    policy = yaml.safe_load(repo.read(POLICY))
    rules = {rule["id"] for key in ("permit", "forbid", "invariants") for rule in policy.get(key, [])}
    assert len(text.encode()) <= MOST_BYTES
    assert rules <= set(names_in(text)) != set()
    assert ("Left out" in text, "…" in text, "cut here" in text) == (False, False, False)


@each_agent
def test_a_policy_of_120_lines_gives_rules_of_each_kind_and_counts_the_rest(shop, name):
    text = call(shop.write(POLICY, long_policy(75, 20, 20)).land(), name, START)
    assert len(shop.read(POLICY).splitlines()) == 120
    assert MOST_BYTES - 200 < len(text.encode()) <= MOST_BYTES
    assert "- permit-0: Deployment/service-0 | change env POOL_SIZE | 2 to 10\n" in text
    for noun, total in (("permit", 75), ("forbid", 20), ("invariant", 20)):
        shown = sum(rule.startswith(noun) for rule in names_in(text))
        assert (shown >= 5, f" {total - shown} {noun}s" in text) == (True, True)
    assert text.endswith("`gitops-guard scope --agent` shows every rule in full.")


def test_a_long_list_is_shortened_before_a_rule_is_left_out_and_its_bound_stays(shop):
    files = [f"apps/équipe-{number}/**" for number in range(40)]
    permit = {"operation": "scale", "bound": {"min": 2, "max": 8}}
    shop.policy(permit=[{"id": f"team-{number}", "file": files} | permit for number in range(12)])
    text = call(shop.land(), "claude", START)
    assert len(text.encode()) <= MOST_BYTES
    assert (text.count("/**, … | scale | 2 to 8\n"), "Left out" in text) == (12, False)


@pytest.mark.parametrize("number_of_roots", [2, 3, 7])
def test_several_roots_share_the_bytes(tmp_path, number_of_roots):
    repos = [Repo(tmp_path / f"root-{number}") for number in range(number_of_roots)]
    for repo in repos:
        repo.write(POLICY, long_policy(30, 5, 5)).land()
    text = call(repos[0], "cursor", START, workspace_roots=[str(repo.path) for repo in repos])
    listed = min(number_of_roots, 3)
    assert len(text.encode()) <= MOST_BYTES
    assert (text.count("- permit-0: "), text.count("Left out here"), "cut here" in text) == (listed, listed, False)
    assert ("also checks 4 more folders" in text) == (number_of_roots == 7)


def test_a_policy_with_a_very_long_owner_still_fits(shop):
    text = call(shop.policy(owner="é" * 5000).land(), "claude", START)
    assert (len(text.encode()) <= MOST_BYTES, "gitops-guard scope --agent" in text) == (True, True)
