"""A person's pull request is restricted to the list once an agent or a bot has contributed to it."""

import pytest


@pytest.fixture
def deletion(shop, job):
    """dana's pull request, which deletes what the list forbids."""
    shop.policy(people=["dana", "sam"]).land().delete("data/invoices.yaml")
    return job.open_pull_request("dana")


@pytest.mark.parametrize(
    ("sender", "author", "reason"),
    [
        ("dana", None, "is one of `people`"),
        ("Sam", "sam", "is one of `people`"),
        ("repair-agent", "dana", "repair-agent pushed commit {}, and is not one of `people`"),
        ("repair-app[bot]", None, "repair-app[bot] pushed commit {}, and is a bot"),
        ("dana", "repair-agent", "repair-agent is the author of commit {}, and is not one of `people`"),
    ],
)
def test_the_sender_and_the_commits_authors_must_be_people(deletion, sender, author, reason):
    step = deletion.push(sender=sender, author=author).checkout().run()
    assert step.report.json["reason"] == reason.format(deletion.head[:10])
    assert (step.report.kinds, step.annotations("warning")) == (["forbidden"] if "{}" in reason else [], [])


@pytest.mark.parametrize(
    "then",
    [
        lambda job: job.happens("edited", "dana").checkout(),
        lambda job: job.push().checkout(),
        lambda job: job.enqueue(),
    ],
    ids=["an edit of the title", "a person's push", "the merge queue"],
)
def test_an_agents_push_is_not_forgotten(deletion, then):
    assert then(deletion.push(sender="repair-agent", author="dana")).run().report.kinds == ["forbidden"]


def test_a_push_of_a_commit_that_is_not_in_the_change_is_ignored(deletion, github):
    github.push("repair", deletion.pull["base"]["sha"], "repair-agent", None)
    github.commits.pop()
    assert deletion.happens("edited", "repair-agent").checkout().run().report.kinds == []


@pytest.mark.parametrize("call", ["commits", "activity"])
def test_a_failed_look_up_is_a_warning_and_the_sender_still_counts(deletion, github, call):
    github.faults[call] = [403, 403]
    step = deletion.checkout().run()
    [warning] = step.annotations("warning")
    assert (step.status, "would be missed" in warning, "The job needs" in warning) == (0, True, True)
    assert deletion.push(sender="repair-agent").checkout().run().report.kinds == ["forbidden"]


def test_more_commits_than_github_lists_is_a_warning(deletion, github):
    github.commits *= 251
    deletion.pull["commits"] = 251
    assert "first 250 commits" in deletion.checkout().run().annotations("warning")[0]
