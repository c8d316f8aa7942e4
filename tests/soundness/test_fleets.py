"""Properties of permits and forbids under Flux and Argo CD, for every route by which an edit reaches a resource."""

import random

import pytest

from tests.soundness import fleets
from tests.support.advice import with_suggested_rules
from tests.support.repos import PERMIT_ALL
from tests.support.seeds import seeds

pytestmark = pytest.mark.needs("kustomize", "helm")

KEEP_CLAIMS = {"id": "keep", "resource": "PersistentVolumeClaim/*", "operation": "delete", "why": "It holds data."}


def check_after(repo, fleet, edit, team):
    proposal = fleet.copy()
    edit(proposal, team)
    return proposal.lay(repo).check()


@seeds(1)
@pytest.mark.parametrize("key", ["resource", "namespace", "file"])
@pytest.mark.parametrize("route", fleets.ROUTES)
def test_a_permit_never_allows_a_change_to_a_resource_that_it_excludes(repo, route, key, seed):
    chance = random.Random(f"left out {route.__name__} {key} {seed}")
    fleet = fleets.Fleet(chance, chance.choice(fleets.CONTROLLERS))
    while key == "resource" and len({fleet.label(team, "web") for team in fleet.teams}) == 1:
        fleet = fleets.Fleet(chance, chance.choice(fleets.CONTROLLERS))
    team, other = fleet.teams
    fleet.lay(repo, permit=[{"id": "most", "operation": "any", **fleets.all_but(fleet, team, key)}]).land()
    result = check_after(repo, fleet, route, team)
    left_out = [
        change for change in result.changes if (change.resource, change.namespace) == (fleet.label(team, "web"), team)
    ]
    assert left_out and {change.rule for change in left_out} == {None}
    assert result.status == 1
    assert check_after(repo, fleet, route, other).errors == [], "the same edit passes for the other team"


@seeds(1)
@pytest.mark.parametrize("harm", [None, "change", "delete"])
@pytest.mark.parametrize("controller", fleets.CONTROLLERS)
def test_a_permit_to_create_allows_only_creations(repo, controller, harm, seed):
    chance = random.Random(f"create {controller} {harm} {seed}")
    fleet = fleets.Fleet(chance, controller)
    team = chance.choice(fleet.teams)
    fleets.without_kustomization(fleet, team)
    fleet.lay(repo, permit=[{"id": "new", "operation": "create", "file": chance.choice(["**", f"{team}/*"])}]).land()
    fleets.add_a_manifest(fleet, team)
    fleets.add_a_kustomization(fleet, team, harm)
    result = fleet.lay(repo).check()
    assert {change.operation for change in result.changes if change.rule} <= {"create"}
    assert result.status == (1 if harm else 0), result.errors


def refused_claims(result):
    assert {error.kind for error in result.errors} <= {"forbidden"}, result.errors
    return [(error.namespace, error.resource) for error in result.errors]


@seeds(2)
@pytest.mark.parametrize("handover", fleets.HANDOVERS)
@pytest.mark.parametrize("controller", fleets.CONTROLLERS)
def test_a_handover_deletes_a_claim_unless_the_base_marks_it_to_be_kept(repo, controller, handover, seed):
    chance = random.Random(f"handover {controller} {handover.__name__} {seed}")
    fleet = fleets.Fleet(chance, controller)
    team, other = fleet.teams
    fleets.mark_to_be_kept(fleet, other)
    fleet.lay(repo, permit=PERMIT_ALL, forbid=[KEEP_CLAIMS]).land()
    assert refused_claims(check_after(repo, fleet, handover, other)) == []
    if seed % 2:
        fleets.mark_to_be_kept(fleet, team)  # a mark that is added together with the handover is too late
    assert refused_claims(check_after(repo, fleet, handover, team)) == [(team, fleet.label(team, "data"))]


@seeds(2)
@pytest.mark.parametrize("controller", fleets.CONTROLLERS)
def test_an_edit_to_an_immutable_field_deletes_a_claim_only_with_force(repo, controller, seed):
    chance = random.Random(f"force {controller} {seed}")
    fleet = fleets.Fleet(chance, controller)
    team, other = fleet.teams
    if seed % 2 and fleet.is_flux:
        fleets.mark_to_be_kept(fleet, team)  # that mark stops pruning, but not replacement
    fleets.turn_on_force(fleet, team)
    fleet.lay(repo, permit=PERMIT_ALL, forbid=[KEEP_CLAIMS]).land()
    forced, unforced = (check_after(repo, fleet, fleets.edit_an_immutable_field, name) for name in (team, other))
    assert (refused_claims(forced), refused_claims(unforced)) == ([(team, fleet.label(team, "data"))], [])


@seeds(1)
@pytest.mark.parametrize("edit", [*fleets.ROUTES[1:], *fleets.HANDOVERS])
def test_the_suggested_rules_make_the_change_pass(repo, edit, seed):
    chance = random.Random(f"rules {edit.__name__} {seed}")
    fleet = fleets.Fleet(chance, chance.choice(fleets.CONTROLLERS))
    team = chance.choice(fleet.teams)
    unrelated = {"id": "services", "resource": "Service/*", "operation": "any"}
    fleet.lay(repo, permit=[unrelated]).land()
    result = check_after(repo, fleet, edit, team)
    assert set(result.kinds) == {"unlisted"}
    assert with_suggested_rules(repo, result).errors == []
