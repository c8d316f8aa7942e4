"""Judging has no side effects, so judging again or reordering the rules gives the same findings."""

import random
import shutil
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass

import pytest

from gitops_guard.model.states import State
from gitops_guard.rules import judge as judge_module
from gitops_guard.rules.judge import judge
from tests.controllers.objects import RELEASE, SIZES, deployment, kustomization
from tests.soundness.test_properties import any_change, lay
from tests.support.repos import EXAMPLES, NOW, guard
from tests.support.seeds import seeds


def contents(value):
    """Returns a deep snapshot of a value, in a form that can be compared."""
    if isinstance(value, State):
        return "a state"
    if is_dataclass(value):
        return tuple(contents(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, Mapping):
        return tuple((contents(key), contents(child)) for key, child in value.items())
    if isinstance(value, Set):
        return frozenset(map(contents, value))
    return tuple(map(contents, value)) if isinstance(value, list | tuple) else value


@pytest.fixture
def judgements(monkeypatch):
    """Runs a check twice: once judging two times, and once with the rules reversed.

    Each run makes its own comparison, so it cannot reuse the builds of the other.
    """

    def run(check):
        found = []

        def twice(rule_set, comparison, *rest):
            as_made = contents(comparison)
            first, second = (judge(rule_set, comparison, *rest) for _ in range(2))
            assert contents(comparison) == as_made
            assert contents(second.judgement) == contents(first.judgement)
            found.append(first.judgement.findings)
            return first

        def backwards(rule_set, comparison, *rest):
            with monkeypatch.context() as patch:
                patch.setattr(judge_module, "RULES", judge_module.RULES[::-1])
                judged = judge(rule_set._replace(invariants=rule_set.invariants[::-1]), comparison, *rest)
            found.append(judged.judgement.findings)
            return judged

        firsts = []
        for way in (twice, backwards):
            monkeypatch.setattr(judge_module, "judge", way)
            found.clear()
            assert check().status != 2
            # The later judgements are trials of the repair.
            firsts.append(found[0])
        assert Counter(map(contents, firsts[0])) == Counter(map(contents, firsts[1]))
        return firsts[0]

    return run


@seeds(30)
def test_judging_is_pure_for_any_change_to_plain_files(tmp_path, judgements, seed):
    chance = random.Random(f"pure {seed}")
    for _ in range(60):
        policy, before, after, _ = any_change(chance)
        old, new = lay(tmp_path / "before", before, policy), lay(tmp_path / "after", after, policy)
        if judgements(lambda: guard(tmp_path, "check", "--before", old, "--after", new, "--now", NOW)):  # noqa: B023
            return
    pytest.fail("the generator makes no change with a finding")


def count_of(name):
    term = {"resource": f"Deployment/{name}*", "field": "spec.replicas"}
    everything = {"resource": "Deployment/*", "field": "spec.replicas"}
    return {"id": name, "why": "It must.", "ceiling": {"limit": term, "sum": everything}}


@pytest.fixture
def fleet(repo):
    """The Flux example, with two more builds that only an invariant needs."""
    repo.lay(EXAMPLES / "flux")
    for name in ("north", "south"):
        repo.write(f"clusters/prod/{name}.yaml", kustomization(name, f"./apps/{name}"))
        repo.write(f"apps/{name}/app.yaml", deployment(name, pods=5))
    return repo


@pytest.mark.needs("kustomize", "helm")
def test_judging_is_pure_when_the_rules_are_the_first_to_need_a_build(fleet, judgements):
    fleet.policy(invariants=[count_of("north"), count_of("south")]).land()
    findings = judgements(fleet.replace(SIZES, '"3"', '"40"').replace(RELEASE, "12", "1").check)
    assert sorted(finding.rule for finding in findings) == ["north", "pools", "scale", "south"]


@pytest.mark.needs("kustomize")
def test_a_failure_of_a_build_that_only_a_rule_needs_is_found_every_time(fleet, judgements, tmp_path):
    (without_helm := tmp_path / "bin").mkdir()
    for program in ("git", "kustomize"):
        (without_helm / program).symlink_to(shutil.which(program))
    fleet.land().replace("apps/north/app.yaml", "replicas: 5", "replicas: 6").git("add", "--all")
    findings = judgements(lambda: fleet.check("--staged", env={"PATH": str(without_helm)}))
    assert [finding.kind for finding in findings] == ["unreadable"]
