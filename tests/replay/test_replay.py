import pytest

from tests.support.repos import EXAMPLES, POLICY, Repo

SCALE = {"id": "scale", "resource": "Deployment/api", "operation": "scale"}


def replay(repo, *args):
    result = repo.run("replay", "--format", "json", *args)
    assert result.status == 0, result.err
    return result.json


def kinds(repo):
    """Returns the kinds of each commit's errors, oldest commit first."""
    commits = reversed(replay(repo)["commits"])
    return [[each["kind"] for each in commit["findings"] if each["severity"] == "error"] for commit in commits]


def scale(repo, *steps):
    for old, (new, at) in zip([4, *(replicas for replicas, _ in steps)], steps, strict=False):
        repo.replace("apps/api.yaml", f"replicas: {old}", f"replicas: {new}").commit(
            f"Scale to {new}", f"2026-11-{at}Z"
        )


def test_commits_are_judged_by_todays_policy_newest_first(shop):
    scale(shop, (6, "02T10:00:00"), (9, "03T10:00:00"))
    newest, oldest = replay(shop)["commits"]
    assert (newest["commit"], newest["subject"]) == (shop.git("rev-parse", "HEAD"), "Scale to 9")
    assert (newest["verdict"], newest["findings"][0]["rule"], oldest["verdict"]) == ("fail", "scale-api", "pass")
    shop.replace(POLICY, "max: 8", "max: 9")
    assert [each["verdict"] for each in replay(shop, "--last", 1)["commits"]] == ["pass"]


def test_replay_applies_the_list_to_people_too(shop):
    scale(shop, (9, "02T10:00:00"))
    assert kinds(shop.policy(people=["test@example.com"])) == [["out-of-bounds"]]


def test_a_window_is_judged_at_each_commits_own_time(shop):
    scale(shop, (5, "02T10:00:00"), (6, "02T20:00:00"))
    shop.policy(permit=[SCALE | {"during": "day"}], windows={"day": {"from": "09:00", "to": "17:00"}}, invariants=None)
    assert kinds(shop) == [[], ["outside-window"]]


def test_rate_and_revert_see_only_what_came_before_each_commit(shop):
    scale(shop, (5, "02T10:00:00"), (6, "02T11:00:00"), (5, "02T12:00:00"), (7, "04T10:00:00"))
    shop.policy(permit=[SCALE | {"rate": {"max": 1, "per": "24h"}, "revert": "24h"}])
    assert kinds(shop) == [[], ["rate"], [], []]


def test_a_merge_is_one_change_by_the_author_of_its_branch(shop):
    bot = {"GIT_AUTHOR_EMAIL": "7+scaler[bot]@users.noreply.github.com"}
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").propose(env=bot)
    shop.git("merge", "--quiet", "--no-ff", "--message", "Merge", "proposal")
    [commit] = replay(shop.policy(permit=[SCALE | {"author": "scaler[bot]"}]))["commits"]
    assert (commit["subject"], commit["author"], commit["verdict"]) == ("Merge", bot["GIT_AUTHOR_EMAIL"], "pass")


def test_replay_counts_commits_by_rule_and_suggests_a_working_permit_for_unlisted_changes(shop):
    for name in ("api", "worker"):
        shop.replace(f"apps/{name}.yaml", "cpu: 500m", "cpu: 600m").commit()
    shop.replace("data/pg.yaml", "instances: 2", "instances: 3").replace("apps/api.yaml", '"15"', '"16"').commit()
    result = replay(shop)
    tally = {each["rule"]: (each["allowed"], each["refused"]) for each in result["rules"]}
    assert (tally["pools"], tally["unlisted"], tally["scale-api"]) == ((1, 0), (0, 3), (0, 0))
    cpu, instances = result["unlisted"]
    assert (cpu["change"], cpu["commits"], instances["commits"]) == ("resources.limits.cpu of Deployment", 2, 1)
    shop.replace(POLICY, "  - id: pools\n", f"  - {instances['row']}\n  - id: pools\n")
    assert kinds(shop)[-1] == []


def test_a_repository_with_no_history_is_not_an_error(repo):
    assert replay(repo.lay(EXAMPLES / "shop"))["commits"] == []
    assert "no commit to replay" in repo.land().run("replay").out


def test_a_shallow_clone_says_where_it_ends(shop, tmp_path):
    scale(shop, (5, "02T10:00:00"), (6, "02T11:00:00"), (7, "02T12:00:00"))
    shop.git("clone", "--quiet", "--depth=2", shop.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert (len(replay(clone)["commits"]), replay(clone)["shallow"]) == (1, True)
    result = clone.policy(permit=[SCALE | {"rate": {"max": 1, "per": "24h"}}]).run("replay")
    assert result.status == 2
    assert "shallow" in result.err


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_subject_is_escaped_and_secrets_are_masked(shop, format):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    shop.write("db.yaml", secret | {"stringData": {"key": "first-secret-value"}}).commit()
    shop.write("db.yaml", secret | {"stringData": {"key": "second-secret-value"}})
    shop.commit("\x1b[31m Use pg://app:hunter2@db")
    out = shop.run("replay", "--format", format).out
    assert "Use " in out
    assert not any(text in out for text in ("\x1b", "hunter2", "secret-value"))
