"""The base's policy judges a change. The exceptions let a first policy be merged, and a broken one be fixed."""

import pytest

from gitops_guard.errors import GuardError
from tests.support.memory import flow
from tests.support.repos import POLICY

SCALE = "resource: Deployment/api, operation: scale"


def pools(limit, variable="POOL", more=""):
    rule = f"ceiling: {{limit: {limit}, sum: {{resource: Deployment/*, env: {variable}, times: pods}}}}"
    return flow(f"id: pools, why: Logins., {more} {rule}")


def findings(shop, **context):
    return sorted((finding.kind, finding.severity) for finding in shop.check(**context).findings)


@pytest.fixture
def shop(shop):
    """The pools open 80 connections, and the ceiling allows 100."""
    return shop.rules(people="dana", invariants=[pools(100)]).permit(f"{SCALE}, bound: {{max: 8}}")


def test_a_restricted_author_is_judged_by_the_bases_list_and_invariants(shop):
    shop.scale("api", 9).policy.update(permit=[flow(f"id: p1, {SCALE}")], invariants=[pools(999)])
    assert shop.check(author="bot").kinds == ["guardrail", "invariant", "out-of-bounds"]


def test_the_base_decides_who_is_a_person_or_an_approver(shop):
    shop.policy.update(people="bot", approvers="kim")
    assert shop.check(author="bot", approved_by=["kim"]).kinds == ["guardrail"]


def test_a_person_cannot_add_an_approver_to_an_invariant_and_use_the_approval_at_once(shop):
    shop.scale("api", 6).policy["invariants"] = [pools(100, more="approvers: kim,")]
    assert shop.check(author="dana", approved_by=["kim"]).kinds == ["invariant"]


def test_a_person_is_judged_by_the_proposed_invariants_and_warned_of_the_old(shop):
    shop.scale("api", 6).policy["invariants"] = [pools(110)]
    [finding] = shop.check(author="dana").findings
    assert (finding.severity, finding.detail["total"], finding.detail["allowed"]) == ("warning", 110, 100)
    assert findings(shop.scale("api", 7), author="dana") == [("invariant", "error"), ("invariant", "warning")]


def test_a_removed_invariant_is_judged_once_more_though_nothing_that_it_reads_changes(shop):
    del shop.scale("api", 6).land().policy["invariants"]
    assert findings(shop, author="dana") == [("invariant", "warning")]


def test_a_new_invariant_must_be_worked_out_but_may_find_an_existing_fault(shop):
    shop.policy["invariants"] = [pools(100, "POOLS")]
    assert findings(shop, author="dana") == [("unknown", "error")]
    shop.policy["invariants"] = [pools(70)]
    assert findings(shop, author="dana") == [("invariant", "warning")]


def test_a_new_why_does_not_make_an_invariant_new(shop):
    shop.env("api", POOL="${POOL}").land().policy["invariants"][0]["why"] = "Other words."
    assert shop.check(author="dana").kinds == []


@pytest.mark.parametrize(("author", "kinds"), [("dana", ["policy"]), ("bot", ["guardrail", "policy"])])
def test_a_proposed_policy_must_be_valid(shop, author, kinds):
    shop.policy["permit"][0]["operation"] = "scael"
    assert shop.check(author=author).kinds == kinds


def test_removing_the_policy_is_an_error_for_every_author(shop):
    assert [shop.delete(POLICY).check(author="dana").kinds, shop.check().kinds] == [["policy"], ["guardrail"]]


def test_the_first_policy_applies_its_invariants_and_not_yet_its_list(shop):
    del shop.base[POLICY]
    assert findings(shop.env("api", LOG="debug")) == [("policy", "warning")]
    assert shop.scale("api", 6).check().kinds == ["invariant"]


def test_an_invalid_policy_can_be_fixed_in_a_change_that_touches_nothing_else(shop):
    shop.base[POLICY][0]["permit"][0]["operation"] = "scael"
    assert findings(shop) == [("policy", "warning")]
    with pytest.raises(GuardError, match="scael"):
        shop.scale("api", 5).check()


class TestInclude:
    @pytest.fixture
    def shop(self, shop):
        shop.rules(include=[{"file": "policy/vendor.yaml", "may": "permit"}, "policy/team-*.yaml"])
        shop.write("policy/vendor.yaml", flow("version: 1, permit: {id: any, file: '**', operation: any}"))
        shop.write(
            "policy/team-db.yaml", flow(f"version: 1, owner: dba, forbid: {{id: still, why: Licence., {SCALE}}}")
        )
        return shop.land()

    def test_rules_add_up_and_each_has_its_files_owner(self, shop):
        result = shop.env("api", LOG="debug").scale("api", 5).check()
        assert [(each.rule, each.owner) for each in result.errors] == [("still", "dba")]
        assert [change.rule for change in result.changes] == [None, "any"]

    def test_an_included_file_and_a_new_file_that_include_would_match_are_guardrails(self, shop):
        shop.delete("policy/team-db.yaml").write("policy/team-x.yaml", {"version": 1}).write(
            "policy/notes.yaml", {"a": 1}
        )
        assert shop.scale("api", 5).check().kinds == ["forbidden", "guardrail", "guardrail"]

    @pytest.mark.parametrize("more", [{"invariants": [pools(1) | {"id": "mine"}]}, {"people": "bot"}])
    def test_an_included_file_may_have_only_the_keys_that_may_lists(self, shop, more):
        assert shop.write("policy/vendor.yaml", {"version": 1, **more}).check(author="dana").kinds == ["policy"]

    def test_a_persons_new_file_is_judged_by_its_invariants(self, shop):
        shop.write("policy/team-x.yaml", {"version": 1, "invariants": [pools(90) | {"id": "tight"}]}).scale("api", 5)
        assert [finding.rule for finding in shop.check(author="dana").errors] == ["tight"]
