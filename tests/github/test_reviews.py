import pytest

from tests.support.repos import POLICY


@pytest.mark.parametrize(
    ("reviews", "approved"),
    [
        ([], False),
        (["dana APPROVED"], True),
        (["Dana APPROVED"], True),
        (["eve APPROVED"], False),
        (["dana DISMISSED"], False),
        (["dana APPROVED older"], False),
        (["dana APPROVED older", "dana APPROVED"], True),
        (["dana APPROVED", "dana DISMISSED"], False),
        (["dana APPROVED", "dana CHANGES_REQUESTED"], False),
        (["dana CHANGES_REQUESTED", "dana APPROVED"], True),
        (["dana APPROVED", "dana COMMENTED", "dana PENDING"], True),
        (["dana APPROVED older", "dana COMMENTED"], False),
        (["dana DISMISSED", "sam APPROVED"], True),
    ],
    ids=str,
)
def test_a_review_counts_while_it_is_the_latest_verdict_on_the_head(unlisted, github, reviews, approved):
    for login, state, *older in map(str.split, reviews):
        github.review(login, state, unlisted.pull["base"]["sha"] if older else unlisted.head)
    assert unlisted.run().report.kinds == ([] if approved else ["unlisted"])


def test_a_deleted_account_and_a_lost_commit_approve_nothing(unlisted, github):
    github.review(None, "APPROVED", unlisted.head)
    github.review("dana", "APPROVED", None)
    assert unlisted.run().report.kinds == ["unlisted"]


def test_the_authors_own_approval_does_not_count(unlisted, github):
    unlisted.pull["user"]["login"] = "dana"
    github.review("dana", "APPROVED", unlisted.head)
    assert unlisted.run().report.kinds == ["unlisted"]


def three_pages(github, head, first, last):
    github.review("dana", first, head)
    for _ in range(230):
        github.review("eve", "COMMENTED", head)
    github.review("dana", last, head)


@pytest.mark.parametrize(("first", "last", "status"), [("COMMENTED", "APPROVED", 0), ("APPROVED", "DISMISSED", 1)])
def test_a_review_on_the_last_page_overrules_one_on_the_first(unlisted, github, first, last, status):
    three_pages(github, unlisted.head, first, last)
    assert (unlisted.run().status, len(github.calls)) == (status, 3)


@pytest.mark.parametrize(("pattern", "statuses"), [("reviews", [403]), ("reviews", [502] * 3), ("&page=3", [500] * 3)])
def test_a_failed_call_means_no_approval_and_a_warning(unlisted, github, pattern, statuses):
    three_pages(github, unlisted.head, "APPROVED", "APPROVED")
    github.faults[pattern] = list(statuses)
    step = unlisted.run()
    [warning] = step.annotations("warning")
    assert step.report.kinds == ["unlisted"]
    assert f"HTTP {statuses[0]}" in warning
    assert "no approval counts" in step.summary


def test_a_temporary_server_error_is_retried(unlisted, github):
    github.review("dana", "APPROVED", unlisted.head)
    github.faults["reviews"] = [503]
    assert unlisted.run().status == 0


def test_a_failed_call_does_not_fail_a_listed_change(shop, job, github):
    shop.policy(approvers=["dana"]).land().replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    github.faults["reviews"] = [403]
    step = job.open_pull_request().checkout().run()
    assert (step.status, len(step.annotations("warning"))) == (0, 1)


def test_no_call_is_made_unless_the_base_has_approvers(shop, job, github):
    shop.policy(approvers=["eve"])
    step = job.open_pull_request().checkout().run()
    assert (step.status, github.calls) == (1, [])


def test_reviews_are_read_if_only_a_rule_has_approvers(shop, job, github):
    shop.replace(POLICY, "    operation: scale\n", "    operation: scale\n    approvers: [dana]\n").land()
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5")
    assert job.open_pull_request().checkout().run().report.kinds == ["needs-approval"]
    github.review("dana", "APPROVED", job.head)
    assert job.run().report.kinds == []


@pytest.mark.parametrize(
    ("approvers", "login", "role", "approved"),
    [
        (["*"], "dana", "admin", True),
        (["*"], "dana", "maintain", True),
        (["*"], "dana", "triage", False),
        (["*"], "eve", "read", False),
        (["!kim"], "eve", "none", False),
        (["acme-*"], "acme-eve", "read", False),
        (["*"], "github-actions[bot]", "write", False),
        (["*", "Dana"], "dana", "read", True),
        (["*", "review-app[bot]"], "review-app[bot]", "none", True),
    ],
    ids=str,
)
def test_a_glob_matches_only_a_person_who_can_write(shop, job, github, approvers, login, role, approved):
    shop.policy(approvers=approvers).land().replace("apps/api.yaml", "value: info", "value: debug")
    job.open_pull_request().checkout()
    github.permissions[login] = role
    github.review(login, "APPROVED", job.head)
    step = job.run()
    assert (step.report.kinds, "names them in full" in step.summary) == ([] if approved else ["unlisted"], not approved)


def test_a_glob_does_not_match_a_reviewer_whose_access_cannot_be_read(shop, job, github):
    shop.policy(approvers=["*"]).land().replace("apps/api.yaml", "value: info", "value: debug")
    github.review("dana", "APPROVED", job.open_pull_request().head)
    github.permissions["dana"], github.faults["permission"] = "write", [500] * 3
    step = job.checkout().run()
    assert (step.report.kinds, "HTTP 500" in step.annotations("warning")[0]) == (["unlisted"], True)


def test_a_glob_does_not_match_a_bot_on_the_command_line(shop):
    shop.policy(approvers=["*"]).land().replace("apps/api.yaml", "value: info", "value: debug")
    assert shop.check("--approved-by", "github-actions[bot]").kinds == ["unlisted"]
    assert shop.check("--approved-by", "dana").kinds == []
