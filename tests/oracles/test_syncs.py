"""Compares the guard's verdicts on deleted and skipped resources with what Helm and Argo CD do to a real cluster.

An object is deleted if its UID does not survive the change. `syncs/` has the scenarios, and deploys them all at once.
No Flux controller can be installed, so the guard's knowledge of Flux comes from Flux's source code.
"""

import json

import pytest

from tests.oracles.syncs.deploy import ANSWER, SCENARIOS, sites_in
from tests.oracles.syncs.scenarios import PERSON
from tests.support import own_network
from tests.support.argocd import PROGRAMS

pytestmark = [pytest.mark.needs(*PROGRAMS, "unshare"), pytest.mark.xdist_group("syncs")]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    if reason := own_network.refusal():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("syncs")
    laid_out = sites_in(folder)
    for (source, _), site in laid_out.items():
        site.lay_out(source)
    own_network.run_module("tests.oracles.syncs.deploy", folder, seconds=900)
    return laid_out


def scenarios(is_wanted):
    keys = [(source, name) for source in SCENARIOS for name in SCENARIOS[source] if is_wanted(SCENARIOS[source][name])]
    return pytest.mark.parametrize(("source", "name"), keys)


def live_objects(site):
    """Returns the watched object before the change, and after the change or None."""
    answer = json.loads((site.folder / ANSWER).read_text())
    assert "failure" not in answer, answer["failure"]
    assert answer["before"], "the base does not deploy the watched object"
    return answer["before"], answer["after"]


def survives(site):
    before, after = live_objects(site)
    is_there = after is not None and "deletionTimestamp" not in after["metadata"]
    return is_there and after["metadata"]["uid"] == before["metadata"]["uid"]


def refusing_rules(site, *options):
    result = site.repo.check("--base", "main", "--head", "proposal", *options)
    assert "unseen" not in [finding.kind for finding in result.findings]
    return {error.rule or error.kind for error in result.errors}


@scenarios(lambda scenario: not (scenario.counted_as_deleted or scenario.not_counted or scenario.invariants))
def test_a_forbid_refuses_exactly_what_is_deleted(sites, source, name):
    site = sites[source, name]
    assert survives(site) == site.scenario.survives
    assert refusing_rules(site) == (set() if survives(site) else {"keep-data"})


@scenarios(lambda scenario: scenario.counted_as_deleted)
def test_some_survivors_count_as_deleted_on_purpose(sites, source, name):
    site = sites[source, name]
    assert survives(site)
    assert refusing_rules(site) == {"keep-data"}, site.scenario.counted_as_deleted


@scenarios(lambda scenario: scenario.not_counted)
def test_an_object_that_every_sync_recreates_is_not_blamed_on_the_change(sites, source, name):
    site = sites[source, name]
    assert not survives(site)
    assert refusing_rules(site) == set(), site.scenario.not_counted


@pytest.mark.parametrize(
    ("name", "arrives"), [("the hook Skip", False), ("ignored differences", True), ("respected differences", False)]
)
def test_a_raised_limit_makes_room_only_if_it_arrives(sites, name, arrives):
    site = sites["argocd", name]
    _, after = live_objects(site)
    assert survives(site)
    assert after["data"]["limit"] == ("200" if arrives else "100")
    # Only a person's change may raise its own limit.
    assert refusing_rules(site, "--author", PERSON) == (set() if arrives else {"room"})
