"""The checks that `verify` makes before it contacts any server, and the command that it prints to undo a change."""

import subprocess
from contextlib import closing

import pytest

from gitops_guard.repo.git import Repository
from gitops_guard.verify.run import undo_command
from tests.support.repos import clean_env
from tests.support.sites import ERROR_RATE, workload


def verify(repo, *args, env=None):
    repo.land()
    env = {"KUBECONFIG": str(repo.path / "no-kubeconfig")} | (env or {})
    return repo.run("verify", "--base", "HEAD^", "--head", "HEAD", "--format", "json", *args, env=env)


def refusal(result):
    assert (result.status, result.out) == (2, "")
    return result.err


def test_no_change_to_verify_is_exit_2(shop):
    shop.append("apps/api.yaml", "# a comment\n").write("README.md", "Ignored.").policy(owner="@example/other")
    assert "there is no change to verify" in refusal(verify(shop))


def test_several_environments_need_a_name(repo):
    repo.policy(environments={name: {"files": [f"{name}/**"]} for name in ("prod", "staging")}).land()
    repo.write("prod/api.yaml", workload("api")).write("staging/api.yaml", workload("api"))
    assert "several environments: prod, staging" in refusal(verify(repo))


@pytest.mark.parametrize(
    "args, token, cause",
    [
        ([], "", "give its URL with --prometheus"),
        (["--prometheus", "prometheus.example.com"], "", "not an http or https URL"),
        (["--prometheus", "http://127.0.0.1:port"], "", "not an http or https URL"),
        (["--prometheus", "http://127.0.0.1:1"], "first-half\nsecond-half", "PROMETHEUS_TOKEN holds a character"),
        (["--timeout", "soon"], "", "`soon` is not a duration"),
        (["--context", ""], "", "cannot be empty"),
    ],
)
def test_bad_input_is_exit_2(shop, args, token, cause):
    shop.policy(verify={"indicators": [ERROR_RATE]}).land().replace("apps/api.yaml", '"15"', '"20"')
    error = refusal(verify(shop, *args, env={"PROMETHEUS_TOKEN": token}))
    assert cause in error
    assert "half" not in error


@pytest.mark.needs("kubectl")
def test_without_a_kubeconfig_no_server_is_tried(shop):
    assert "no cluster to talk to" in refusal(verify(shop.replace("apps/api.yaml", '"15"', '"20"')))


def test_a_change_that_cannot_be_read_is_not_verified(shop):
    assert verify(shop.append("apps/api.yaml", "  - [\n")).kinds == ["unreadable"]


@pytest.mark.parametrize("steps", ["commit", "commit commit", "merge", "commit merge commit"])
def test_the_undo_command_brings_back_the_base(shop, steps):
    base = shop.git("rev-parse", "HEAD")
    for index, step in enumerate(steps.split()):
        shop.append("apps/api.yaml", f"# {index}\n")
        if step == "merge":
            shop.git("merge", "--no-ff", "--no-edit", shop.propose())
        else:
            shop.land()
    with closing(Repository(str(shop.path), clean_env())) as repository:
        command = undo_command(repository, base, shop.git("rev-parse", "HEAD"))
    assert command.startswith("git revert ")
    subprocess.run(command.split(), cwd=shop.path, env=clean_env(GIT_EDITOR="true"), check=True, capture_output=True)
    assert shop.git("diff", base, "HEAD") == ""
