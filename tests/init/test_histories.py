"""A draft made from 20 commits permits most of the next 20, and still refuses dangerous edits."""

import pytest

from gitops_guard.compare import file_state as states
from tests.support.histories import FluxReleases, Overlays, TagFiles, resource
from tests.support.repos import POLICY

CASES = [
    *((style, seed) for style in (FluxReleases, TagFiles) for seed in (1, 2)),
    pytest.param(Overlays, 1, marks=pytest.mark.needs("kustomize")),
]


@pytest.mark.parametrize(("style", "seed"), CASES)
def test_a_draft_passes_routine_commits_and_refuses_dangerous_edits(repo, init, style, seed):
    history = style(repo, seed)
    history.add_twenty()
    drafted = init()
    assert len(drafted.text.splitlines()) <= 120
    assert all(
        rule["operation"] != "any" and ("field" in rule or rule["operation"] != "change")
        for rule in drafted.permits.values()
    )
    assert "ClusterRole/reader" in drafted.under("access rights")
    assert '# people: ["dana@example.com"]' in drafted.text

    repo.commit("Add the policy")
    history.add_twenty()
    commits = repo.run("replay", "--format", "json").json["commits"]
    passed = [commit["subject"].split()[0] for commit in commits if commit["verdict"] == "pass"]
    assert len(commits) == 20
    assert len(passed) >= 12
    assert not {"grant", "add"} & set(passed)

    for overreach in (history.delete_volume, history.make_privileged, history.swap_registry):
        overreach("api")
        assert set(repo.check().kinds) in ({"unlisted"}, {"out-of-bounds"}, {"forbidden"}), overreach.__name__
        repo.git("checkout", ".")


def test_the_count_in_the_heading_is_what_replay_finds(repo, init):
    FluxReleases(repo, 3).add_twenty()
    drafted = init()
    verdicts = [commit["verdict"] for commit in repo.run("replay", "--format", "json").json["commits"]]
    assert f"It would have let {verdicts.count('pass')} through." in drafted.text


def test_the_same_history_gives_the_same_draft(repo, init):
    TagFiles(repo, 3).add_twenty()
    assert init().text == repo.run("init", "--stdout").out == repo.read(POLICY)


def test_init_does_not_parse_files_that_no_commit_touched(repo, monkeypatch):
    for number in range(200):
        repo.write(f"bystanders/{number}.yaml", resource("Service", f"bystander-{number}"))
    FluxReleases(repo, 1).add_twenty()
    parsed, read_file = [], states.read_file
    monkeypatch.setattr(states, "read_file", lambda *file: parsed.append(file) or read_file(*file))
    assert repo.run("init").status == 0
    assert len(parsed) == len(set(parsed)) > 20
    assert not [path for path, *_ in parsed if path.startswith("bystanders/")]
