"""`ValueTrials.passes` judges only what a value affects. Its answer must match a whole check with that value."""

import random

import pytest

from gitops_guard.check.guard import Guard
from gitops_guard.rules.advice.passing_values import PassingValues
from tests.controllers.objects import RELEASE, SIZES
from tests.support.memory import Memory, resource, workload
from tests.support.repos import EXAMPLES
from tests.support.seeds import seeds


@pytest.fixture
def trial_of(monkeypatch):
    """Checks a change, and returns a function that tries another value for the edit whose effect is at `last_key`."""

    def after(check, last_key):
        outcomes, repaired = [], Guard.repaired
        with monkeypatch.context() as patch:
            patch.setattr(Guard, "repaired", lambda *args: outcomes.append(repaired(*args)) or outcomes[-1])
            check()
        search = PassingValues(outcomes[0].judged.environments)
        showings = (showing for value in search.edited.values() for showing in value.showings)
        showing = next(showing for showing in showings if showing.place.path[-1] == last_key)
        return lambda value: search.passes(showing.rules, showing.place, value)

    return after


def any_rules(chance, shop):
    bounds = ["max: 12", "min: 3, max: 30", "step: 5", "not: {one_of: [7, 8]}", "direction: up"]
    shop.permit(*(f"resource: Deployment/*, operation: scale, bound: {{{one}}}" for one in chance.sample(bounds, 2)))
    invariants = [
        "ceiling: {limit: {resource: Cluster/pg, field: spec.most}, sum: {resource: '*/*', env: POOL, times: pods}}",
        "floor: {limit: 5, sum: {resource: Deployment/*, field: spec.replicas}}",
        "require: {resource: Deployment/*, field: spec.replicas, bound: {not: {one_of: [6]}}}",
    ]
    shop.invariant(*chance.sample(invariants, 2))
    return shop.forbid(f"resource: Deployment/api, field: spec.replicas, severity: {chance.choice(SEVERITIES)}")


SEVERITIES = ["warning"] * 5 + ["error"]


@seeds(12)
def test_a_trial_agrees_with_a_whole_check_on_plain_files(trial_of, seed):
    chance = random.Random(f"trial {seed}")
    shop = Memory().add(workload("Deployment/api", 4, POOL="10"), workload("Deployment/worker", 2, POOL="5"))
    any_rules(chance, shop.add(resource("Cluster/pg", f"most: {chance.randint(60, 200)}"))).land()
    passes = trial_of(shop.scale("api", 40).check, "replicas")
    values = [4, *chance.sample(range(1, 16), 7)]
    assert [passes(pods) for pods in values] == [not shop.scale("api", pods).check().errors for pods in values]


CAUSES = {
    "a variable": ({"resource": "ConfigMap/sizes", "field": "data.*"}, SIZES, '"3"', '"{}"', "replicas"),
    "a value of a release": ({"resource": "HelmRelease/*", "field": "spec.values"}, RELEASE, "12", "{}", "value"),
    "a file": ({"file": RELEASE, "field": "spec.values"}, RELEASE, "12", "{}", "value"),
}


@pytest.mark.needs("kustomize", "helm")
@pytest.mark.parametrize(("selector", "file", "old", "form", "last_key"), CAUSES.values(), ids=CAUSES)
def test_a_trial_agrees_with_a_whole_check_when_a_permit_for_the_cause_allows_the_effect(
    repo, trial_of, selector, file, old, form, last_key
):
    permit = {"id": "cause", "operation": "change", "bound": {"min": 5, "max": 30}, **selector}
    original = repo.lay(EXAMPLES / "flux").policy(permit=[permit]).land().read(file)

    def check(value):
        return repo.write(file, original.replace(old, form.format(value))).check()

    passes = trial_of(lambda: check(50), last_key)
    by_checks = {value: not check(value).errors for value in (4, 6, 34)}
    assert by_checks == {4: False, 6: True, 34: False}
    assert {value: passes(str(value) if last_key == "value" else value) for value in by_checks} == by_checks
