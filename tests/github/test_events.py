"""How the Action finds the change, its author and the history that it needs."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.github import TOKEN, basic_credentials
from tests.support.partial_clones import add_settings, fetches_into

API = "apps/api.yaml"


def scale(repo, to, was=4):
    return repo.replace(API, f"replicas: {was}", f"replicas: {to}")


def land_many(repo, number):
    for index in range(number):
        repo.git("commit", "--quiet", "--allow-empty", "--message", f"Filler {index}", at="2020-01-01T00:00:00Z")


@pytest.mark.parametrize("event", ["pull_request", "pull_request_review"])
def test_a_depth_1_clone_is_judged_against_the_true_base_and_not_the_stale_one(shop, job, event):
    land_many(shop, 5)
    scale(shop, 6)
    job.open_pull_request().event_name = event
    shop.replace("apps/worker.yaml", "name: worker\n  namespace", "name: other\n  namespace").land()
    step = job.checkout().run()
    assert job.pull["base"]["sha"] != shop.git("rev-parse", "main") == step.report.json["base"]
    assert (step.status, step.outputs["verdict"], step.report.json["head"]) == (0, "pass", job.head)
    assert [(change.field, change.new) for change in step.report.changes] == [("spec.replicas", 6)]
    assert job.commits_fetched() == 3


@pytest.mark.parametrize("checked_out", [None, "proposal", "main"])
def test_a_policy_that_was_tightened_after_the_event_is_applied(shop, job, checked_out):
    scale(shop, 8)
    job.open_pull_request()
    shop.replace(".gitops-guard.yaml", "max: 8", "max: 5").land()
    assert job.checkout(checked_out).run().report.kinds == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("attempt", "event", "action"),
    [
        (2, "pull_request", "synchronize"),
        (1, "pull_request", "edited"),
        (1, "pull_request", "reopened"),
        (1, "pull_request_review", "submitted"),
    ],
)
def test_a_stale_merge_commit_does_not_hide_what_the_base_has_now(shop, job, attempt, event, action):
    scale(shop, 8)
    job.open_pull_request().checkout()
    job.attempt, job.event_name, job.event["action"] = attempt, event, action
    assert job.run().report.kinds == []
    shop.replace(".gitops-guard.yaml", "max: 8", "max: 5").land()
    assert job.run().report.kinds == ["out-of-bounds"]


def test_a_re_run_is_judged_by_the_branch_that_the_pull_request_has_been_moved_to(shop, job, github):
    shop.replace(".gitops-guard.yaml", "max: 8", "max: 5").propose(branch="release")
    scale(shop, 8)
    job.open_pull_request().checkout().attempt = 2
    github.pull = job.pull | {"base": {"ref": "release"}}
    assert job.run().report.kinds == ["out-of-bounds"]
    github.faults["pulls/7$"] = [403]
    assert "taken to be main still" in job.run().annotations("warning")[0]


def test_falling_back_on_the_checkouts_tip_of_the_base_gets_a_warning(shop, job):
    scale(shop, 6)
    job.open_pull_request().checkout(depth=0).workspace.git("update-ref", "refs/remotes/origin/main", "HEAD^")
    step = job.run(github_token="")
    assert (step.status, "The remote does not answer" in step.annotations("warning")[0]) == (0, True)


def test_a_workspace_that_another_user_owns_is_checked(shop, job):
    scale(shop, 1)
    job.open_pull_request().checkout()
    land_many(shop, 1)
    assert job.run({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}).report.kinds == ["out-of-bounds"]


@pytest.mark.parametrize(("is_stale", "fetches"), [(False, 2), (True, 3)])
def test_a_blobless_checkout_that_kept_no_credentials_takes_few_fetches(shop, job, is_stale, fetches):
    land_many(add_settings(shop, 300).land(), 30)
    shop.replace(API, '"15"', '"50"')
    job.open_pull_request().checkout(blobless=True)
    land_many(shop, is_stale)
    before = fetches_into(job.workspace)
    assert [finding.detail["total"] for finding in job.run().report.errors] == [220]
    assert fetches_into(job.workspace) - before == fetches
    assert job.commits_fetched() < 30


def test_a_head_checkout_is_deepened_to_the_merge_base_and_no_further_than_it_must(shop, job):
    land_many(shop, 80)
    scale(shop, 6)
    job.open_pull_request()
    land_many(shop, 20)
    assert job.checkout("proposal").run().report.kinds == []
    assert 22 <= job.commits_fetched() < 100


def test_a_whole_clone_stays_whole(shop, job):
    scale(shop, 6)
    job.open_pull_request()
    land_many(shop, 2)
    assert job.checkout("proposal", depth=0).run().status == 0
    assert job.workspace.git("rev-parse", "--is-shallow-repository") == "false"


def test_a_rate_fetches_the_history_that_it_counts(shop, job):
    rule = {"id": "scale", "resource": "Deployment/api", "operation": "scale", "rate": {"max": 1, "per": "24h"}}
    recently = (datetime.now(UTC) - timedelta(hours=1)).isoformat(timespec="seconds")
    shop.policy(permit=[rule]).land(at="2020-01-01T00:00:00Z")
    scale(shop, 5).land(at=recently)
    for _ in range(15):
        shop.land(at=recently)
    scale(shop, 6, was=5)
    assert job.open_pull_request().checkout().run().report.kinds == ["rate"]


@pytest.mark.parametrize(
    ("author", "branch", "message", "held"),
    [
        ("dana", "tuning", "Tune", False),
        ("eve", "tuning", "Tune", True),
        ("dana", "copilot/tuning", "Tune", True),
        ("dana", "tuning", "Tune\n\nCo-authored-by: helper[bot] <helper@example.com>", True),
    ],
)
def test_the_author_the_branch_and_any_commit_decide_who_is_restricted(shop, job, author, branch, message, held):
    scale(shop.policy(people=["dana"]).land(), 1)
    job.open_pull_request(author, branch, message)
    for _ in range(18 if "\n" in message else 0):
        job.push()
    report = job.checkout().run().report
    assert (report.json["author"], report.json["held"], report.status) == (author, held, int(held))


def test_history_that_cannot_be_fetched_is_an_error_that_hides_the_token(shop, job):
    scale(shop, 6)
    step = job.open_pull_request().checkout().run(github_token="wrong-token")
    assert (step.status, step.outputs) == (2, {"verdict": "error"})
    assert "cannot fetch" in step.annotations("error")[0]
    assert "fetch-depth: 0" in step.summary
    assert "wrong-token" not in step.log.out + step.log.err + step.summary


def test_the_token_is_never_left_on_disk(shop, job):
    scale(shop, 6)
    assert job.open_pull_request().checkout().run().status == 0
    files = [file.read_bytes() for file in (job.workspace.path / ".git").rglob("*") if file.is_file()]
    assert not any(secret.encode() in content for content in files for secret in (TOKEN, basic_credentials()))


def test_credentials_that_the_checkout_kept_are_not_sent_twice(shop, job):
    scale(shop, 6)
    job.open_pull_request().checkout()
    job.workspace.git("config", f"http.{job.github.url}/.extraheader", f"AUTHORIZATION: basic {basic_credentials()}")
    assert job.run().status == 0


@pytest.mark.parametrize("event", ["push", "schedule", "pull_request_target"])
@pytest.mark.parametrize("inputs", [{}, {"base": "main"}, {"warn_only": "true"}])
def test_another_event_without_base_and_head_never_passes(job, event, inputs):
    job.open_pull_request().checkout("main").event_name = event
    step = job.run(**inputs)
    assert (step.status, step.outputs["verdict"]) == (2, "error")
    assert f"the event `{event}`" in step.log.err
    assert "`base` and `head`" in step.log.err


@pytest.mark.parametrize("base", ["HEAD~1", "before", "origin/before", "v1", "{id}"])
def test_base_and_head_are_fetched_by_any_name(shop, job, base):
    shop.git("branch", "before")
    shop.git("tag", "--annotate", "--message", "First", "v1")
    before = shop.git("rev-parse", "HEAD")
    scale(shop, 1).land()
    report = job.checkout("main").run(base=base.format(id=before), head="HEAD").report
    assert (report.json["base"], report.kinds) == (before, ["out-of-bounds"])


def test_the_runners_git_identity_is_not_the_author(shop, job):
    scale(shop.policy(people=["dana@example.com"]).land(), 1).land()
    job.checkout("main").workspace.git("config", "user.email", "dana@example.com")
    assert job.run(base="HEAD~1", head="HEAD").report.kinds == ["out-of-bounds"]


@pytest.mark.parametrize(("base", "said"), [("0" * 40, "creates a branch"), ("--help", "knows no commit")])
def test_a_base_that_is_not_a_commit_is_a_clear_error(job, base, said):
    step = job.checkout("main").run(base=base, head="HEAD")
    assert (step.status, said in step.log.err) == (2, True)


def test_an_event_without_its_pull_request_is_a_clear_error(job):
    job.checkout("main").event_name = "pull_request"
    assert "has no `pull_request`" in job.run().log.err


class TestMergeQueue:
    @pytest.fixture(autouse=True)
    def off_the_list(self, shop):
        scale(shop.policy(people=["dana"], approvers=["sam"]).land(), 1)

    def test_the_author_is_taken_from_the_queued_pull_request(self, job):
        report = job.open_pull_request("dana").enqueue().run().report
        assert (report.json["held"], report.json["head"], len(report.changes)) == (False, job.sha, 1)

    def test_an_approval_of_the_pull_requests_head_counts(self, job, github):
        assert job.open_pull_request().enqueue().run().report.kinds == ["out-of-bounds"]
        github.review("sam", "APPROVED", job.head)
        assert job.run().report.kinds == []

    def test_a_pull_request_that_cannot_be_read_is_restricted(self, job, github):
        github.faults["pulls/7$"] = [403]
        step = job.open_pull_request("dana").enqueue().run()
        assert step.report.kinds == ["out-of-bounds"]
        assert "pull-requests: read" in step.annotations("warning")[0]

    def test_a_persons_entry_is_restricted_if_it_has_commits_from_elsewhere(self, shop, job):
        job.open_pull_request("dana")
        earlier = shop.git("rev-parse", "main")
        shop.land()
        job.enqueue().event["merge_group"]["base_sha"] = earlier
        assert job.run().report.kinds == ["out-of-bounds"]


class TestPlainCheck:
    @pytest.fixture
    def check(self, shop, job):
        def run(author, branch, *args):
            scale(shop.policy(people=["dana", "runner@example.com"]).land(), 1)
            shop.git("config", "user.email", "runner@example.com")
            env = job.open_pull_request(author, branch).checkout().environment()
            return shop.check("--head", job.head, *args, env=env).json

        return run

    def test_the_pull_requests_author_is_preferred_to_the_git_identity(self, check):
        report = check("eve", "tuning")
        assert (report["author"], report["held"]) == ("eve", True)

    def test_the_branch_is_taken_from_the_pull_request(self, check):
        assert "codex/tuning" in check("dana", "codex/tuning")["reason"]

    def test_the_sender_of_a_push_counts_as_a_contributor(self, shop, job):
        scale(shop.policy(people=["dana"]).land(), 1)
        env = job.open_pull_request("dana").push(sender="eve").checkout().environment()
        assert shop.check("--head", job.head, env=env).kinds == ["out-of-bounds"]

    def test_the_author_option_overrides_the_event(self, check):
        assert check("eve", "tuning", "--author", "dana")["held"] is False
