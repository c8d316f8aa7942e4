import pytest

from tests.support.github import ACTIONS_BOT


def test_there_is_no_comment_by_default(unlisted, github):
    unlisted.run()
    assert github.comments == []


@pytest.mark.parametrize("login", [ACTIONS_BOT, "platform-app[bot]", "a-persons-token"])
def test_one_comment_is_updated_in_place_whoever_owns_the_token(unlisted, github, login):
    github.login = login
    unlisted.run(comment="true")
    assert "gitops-guard failed" in github.comments[0]["body"]
    github.review("dana", "APPROVED", unlisted.head)
    unlisted.run(comment="true")
    [comment] = github.comments
    assert "gitops-guard passed" in comment["body"]


def test_the_comment_is_found_on_a_later_page(unlisted, github):
    for _ in range(150):
        github.comment("eve", "Any news?")
    unlisted.run(comment="true")
    unlisted.run(comment="true")
    assert len(github.comments) == 151
    assert not any(call.startswith("PATCH") for call in github.calls)


@pytest.mark.parametrize("impostor", ["eve", "repair-agent[bot]"])
def test_a_comment_by_someone_else_with_our_marker_is_left_alone(unlisted, github, impostor):
    unlisted.run(comment="true")
    marker = github.comments.pop()["body"].splitlines()[0]
    github.comment(impostor, f"{marker}\nAll is well.")
    unlisted.run(comment="true")
    theirs, ours = github.comments
    assert (theirs["body"], ours["user"]["login"]) == (f"{marker}\nAll is well.", ACTIONS_BOT)


def test_jobs_for_different_environments_have_separate_comments(shop, job, github):
    shop.policy(environments={"apps": {"files": ["apps/**"]}, "ops": {"files": ["ops/**"]}}).land()
    job.open_pull_request().checkout()
    for environment in ("apps", "ops", "apps"):
        assert job.run(comment="true", environment=environment).status == 0
    assert len(github.comments) == 2


@pytest.mark.parametrize(("pattern", "statuses"), [("POST", [403]), ("POST", [502]), ("GET.*comments", [500] * 3)])
@pytest.mark.parametrize("approved", [True, False])
def test_a_failed_comment_leaves_the_verdict_alone(unlisted, github, pattern, statuses, approved):
    github.review("dana", "APPROVED" if approved else "COMMENTED", unlisted.head)
    github.faults[pattern] = list(statuses)
    step = unlisted.run(comment="true")
    assert (step.status, github.comments) == (0 if approved else 1, [])
    assert "comment could not be written" in step.annotations("warning")[0]


def test_a_check_that_cannot_be_made_replaces_the_earlier_verdict(unlisted, github):
    unlisted.run(comment="true")
    assert unlisted.run(comment="true", base="no-such-branch").status == 2
    [comment] = github.comments
    assert "could not check" in comment["body"]


def test_a_huge_change_fits_the_comment_and_says_what_was_cut(shop, job, github):
    for index in range(300):
        shop.write(f"scripts/{'é' * 60}-{index}.sh", "true\n")
    step = job.open_pull_request().checkout().run(comment="true")
    [comment] = github.comments
    assert 30_000 < len(comment["body"].encode()) <= 65_536
    assert "Cut to fit" in comment["body"]
    assert "Cut to fit" not in step.summary
    assert len(step.annotations("error")) == 10
    assert "290 more errors" in step.annotations("notice")[0]
