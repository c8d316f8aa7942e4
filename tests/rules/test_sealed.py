"""Tests of `judge` alone, on a comparison of two objects in memory, with no git and no files."""

from dataclasses import FrozenInstanceError

import pytest

from gitops_guard.diff.documents import compare_docs
from gitops_guard.model.comparisons import Comparison, EnvironmentDiff
from gitops_guard.model.findings import ERROR, FindingKind
from gitops_guard.model.states import ListedState
from gitops_guard.rules.judge import judge
from gitops_guard.rules.rule_set import RuleSet
from gitops_guard.rules.trust import trust_of
from tests.support.sealed import agents_context, api_with, scaling_policy


def scaled(old_pods, new_pods):
    old, new = api_with(old_pods), api_with(new_pods)
    return Comparison(EnvironmentDiff(ListedState([old]), ListedState([new]), compare_docs([old], [new])))


def judgement_of(comparison, *approvers):
    policy, context = scaling_policy(), agents_context(lambda environment: comparison, approvers)
    return judge(RuleSet(policy, policy.invariants), comparison, context, trust_of(policy, context)).judgement


def test_a_broken_ceiling_is_refused_with_nothing_but_the_two_states_and_their_changes():
    [error] = judgement_of(scaled(4, 11)).errors
    assert (error.kind, error.rule, error.detail["total"]) == (FindingKind.INVARIANT, "connections", 110)


def test_a_ceiling_that_holds_passes():
    judgement = judgement_of(scaled(4, 10))
    assert (judgement.findings, list(judgement.allowed.values())) == ((), ["scale"])


def test_a_diff_cannot_be_made_without_its_changes():
    with pytest.raises(TypeError):
        EnvironmentDiff(ListedState([]), ListedState([]))


def test_an_approval_is_recorded_beside_the_finding_and_does_not_alter_it():
    judgement = judgement_of(scaled(4, 11), "kim")
    [finding] = judgement.findings
    assert (finding.severity, judgement.errors, judgement.waivers[finding]) == (ERROR, [], "approved by kim")


def test_one_fault_has_one_key_whatever_its_figures():
    [lower], [higher] = (judgement_of(scaled(4, pods)).errors for pods in (11, 12))
    assert (lower.key == higher.key, higher.exceeds(lower), lower.exceeds(higher)) == (True, True, False)


def test_two_faults_have_two_keys():
    assert len({error.key for error in judgement_of(scaled(4, 60)).errors}) == 2


def test_no_part_of_a_comparison_or_a_judgement_can_be_replaced():
    comparison = scaled(4, 11)
    judgement = judgement_of(comparison)
    parts = [
        (comparison, "unreadable"),
        (comparison.outside, "changes"),
        (comparison.changes[0], "new"),
        (comparison.changes[0].doc, "body"),
        (judgement, "findings"),
        (judgement.findings[0], "severity"),
    ]
    for part, field in parts:
        with pytest.raises(FrozenInstanceError):
            setattr(part, field, None)


def test_nothing_can_be_added_to_a_diff_or_a_judgement():
    changes = list(scaled(4, 11).changes)
    diff = EnvironmentDiff(ListedState([]), ListedState([]), changes)
    changes.clear()
    assert (type(diff.changes), len(diff.changes)) == (tuple, 1)
    judgement = judgement_of(scaled(4, 11))
    for mapping in (judgement.allowed, judgement.waivers, judgement.findings[0].detail):
        with pytest.raises(TypeError):
            mapping["more"] = 1
