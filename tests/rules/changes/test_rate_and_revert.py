"""Tests of `rate` and `revert` on real git history. The check runs on 2026-12-25 at 12:00 UTC."""

import pytest

from tests.support.memory import flow, resource

YESTERDAY, MORNING = "2026-12-24T13:00:00Z", "2026-12-25T09:00:00Z"
SCALE = "resource: Deployment/*, operation: scale"
TWICE = f"{SCALE}, rate: {{max: 2, per: 24h}}"
ONLY_UP = f"{SCALE}, bound: {{direction: up, max: 8}}, revert: 24h"


class Story:
    def __init__(self, repo, *permits, **policy):
        self.repo = repo.policy(permit=[flow(f"id: p{n}, {permit}") for n, permit in enumerate(permits, 1)], **policy)
        self.write(4).write(2, "worker")
        repo.land()

    def write(self, replicas, name="api", file=None, **more):
        spec = {"paused": False} | ({"replicas": replicas} if replicas else {}) | more
        self.repo.write(file or f"{name}.yaml", resource(f"Deployment/{name}", spec))
        return self

    def land(self, at=MORNING):
        self.repo.land(at)
        return self

    def check(self, *args):
        return self.repo.check(*args)


def test_the_third_scaling_in_a_day_waits_until_the_first_is_a_day_old(repo):
    story = Story(repo, TWICE, approvers="sam").write(5).land(YESTERDAY)
    assert story.write(6).check().kinds == []
    [finding] = story.land().write(7).check().errors
    assert (finding.kind, finding.detail) == ("rate", {"used": 2, "opens": "2026-12-25T13:00:01Z"})
    assert story.check("--now", finding.detail["opens"]).kinds == []
    assert story.check("--approved-by", "sam").kinds == []


def test_a_change_past_the_rate_waits_until_enough_earlier_changes_are_old_enough(repo):
    story = Story(repo, TWICE).write(5).land(YESTERDAY).write(6).land("2026-12-24T15:00:00Z").write(7).land()
    assert story.write(8).check().errors[0].detail == {"used": 3, "opens": "2026-12-25T15:00:01Z"}


def test_only_this_resources_edits_under_this_rule_in_this_period_count(repo):
    story = Story(repo, f"{SCALE}, rate: {{max: 1, per: 24h}}").write(5).land("2026-12-24T11:00:00Z")
    story.write(3, "worker").write(5, paused=True).write(1, file="other/api.yaml").land()
    story.write(2, file="other/api.yaml").land()
    assert story.write(6, paused=True).check().kinds == []
    assert story.write(4, "worker").check().kinds == ["rate"]


def test_a_merged_branch_counts_once(repo):
    story = Story(repo, TWICE)
    repo.git("switch", "--quiet", "--create", "side")
    story.write(5).land().write(6).land()
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--message", "Merge", "side", at=MORNING)
    assert story.write(7).check().kinds == []


def test_the_rate_follows_a_resource_through_moves_even_back_to_its_old_file(repo):
    story = Story(repo, TWICE, "resource: '*/*', operation: move").write(5).land()
    repo.move("api.yaml", "new.yaml").land(MORNING)
    assert story.write(6, file="new.yaml").check().kinds == []
    story.land().repo.move("new.yaml", "api.yaml").land(MORNING).move("api.yaml", "last.yaml")
    assert story.write(7, file="last.yaml").check().errors[0].detail["used"] == 2


def test_each_environment_has_its_own_rate(repo):
    environments = {"prod": {"files": "api.yaml"}}
    story = Story(repo, f"{SCALE}, rate: {{max: 1, per: 24h}}", environments=environments).write(5).land()
    assert [(each.kind, each.environment) for each in story.write(6).write(3, "worker").check().errors] == [
        ("rate", "prod")
    ]


@pytest.mark.parametrize(
    ("replicas", "kinds"), [(5, []), (4, []), (3, ["out-of-bounds"]), (2, ["out-of-bounds"]), (None, ["out-of-bounds"])]
)
def test_revert_goes_back_to_a_value_that_this_field_had_in_the_period(repo, replicas, kinds):
    story = Story(repo, ONLY_UP).write(3).land("2026-12-20T00:00:00Z").write(4).land("2026-12-21T00:00:00Z")
    story.write(5, other=3).land(YESTERDAY).write(6).write(7, "worker").land()
    assert story.write(replicas).check().kinds == kinds


def test_revert_may_go_back_to_no_value_or_to_the_value_of_a_deleted_resource(repo):
    story = Story(repo, ONLY_UP)
    repo.delete("api.yaml").land(YESTERDAY)
    story.write(None).land().write(6).land()
    assert (story.write(None).check().kinds, story.write(4).check().kinds) == ([], [])


def test_a_revert_is_free_of_the_rate_but_not_of_the_window_or_the_invariants(repo):
    permit = f"{SCALE}, rate: {{max: 1, per: 24h}}, revert: 24h, during: friday"
    story = Story(repo, permit, windows={"friday": {"days": "fri"}}).write(5).land()
    assert (story.write(6).check().kinds, story.write(4).check().kinds) == (["rate"], [])
    assert story.check("--now", "2026-12-26T01:00:00Z").kinds == ["outside-window"]
    rule = flow("id: i, why: Load., require: {resource: Deployment/api, field: spec.replicas, bound: {min: 5}}")
    story.write(5).repo.policy(invariants=[rule]).land(MORNING)
    assert story.write(4).check().kinds == ["invariant"]


def test_without_revert_there_is_no_way_back(repo):
    assert Story(repo, f"{SCALE}, bound: {{direction: up}}").write(5).land().write(4).check().kinds == ["out-of-bounds"]


def test_the_help_names_the_way_back(repo):
    [finding] = Story(repo, ONLY_UP).write(6).land().write(3).check().errors
    assert finding.remedy.startswith("spec.replicas from 6 to 8 passes; or go back to 4;")


def test_a_commit_counts_whatever_else_it_changed(repo):
    story = Story(repo, f"{SCALE}, rate: {{max: 1, per: 24h}}").write(5, paused=True).land()
    assert story.write(6, paused=True).check().kinds == ["rate"]


def test_creating_has_a_rate_too(repo):
    story = Story(repo, "resource: '*/*', operation: [create, delete], rate: {max: 1, per: 24h}")
    assert story.write(1, "new").check().kinds == []
    story.land().repo.delete("new.yaml").land(MORNING)
    assert story.write(1, "new").check().kinds == ["rate"]


def test_a_plain_file_has_no_value_to_go_back_to(repo):
    story = Story(repo.write("run.sh", "a\n"), "file: run.sh, operation: change, rate: {max: 1, per: 24h}, revert: 24h")
    repo.write("run.sh", "b\n").land(MORNING).write("run.sh", "c\n")
    assert story.check().kinds == ["rate"]


def test_a_later_resource_of_the_same_name_in_the_old_file_does_not_use_up_the_rate(repo):
    story = Story(repo, f"{SCALE}, rate: {{max: 1, per: 24h}}", "resource: '*/*', operation: move")
    repo.move("api.yaml", "new.yaml").land(YESTERDAY)
    story.write(1).land().write(2).land()
    repo.move("api.yaml", "other.yaml").land(MORNING)
    assert story.write(5, file="new.yaml").check().kinds == []
