import pytest

from tests.support.histories import deployment
from tests.support.repos import POLICY, Repo, guard


@pytest.fixture
def bumped(repo):
    for patch in range(4):
        repo.write("apps/api.yaml", deployment("api", f"1.0.{patch}")).land()
    return repo


def test_a_repository_with_no_commits_gets_a_small_starter(repo, init):
    drafted = init()
    assert drafted.policy == {"version": 1}
    assert len(drafted.text.splitlines()) < 25


def test_init_never_overwrites_a_policy(shop):
    before = shop.read(POLICY)
    result = shop.run("init")
    assert (result.status, shop.read(POLICY)) == (2, before)
    assert "--stdout" in result.err


def test_init_does_not_write_through_a_symlink(repo):
    assert repo.link(POLICY, "elsewhere.yaml").run("init").status == 2
    assert not (repo.path / "elsewhere.yaml").exists()


def test_stdout_writes_nothing_even_beside_a_broken_policy(bumped):
    bumped.write(POLICY, "permit: [").land()
    result = bumped.run("init", "--stdout")
    assert "api-image-bumps" in result.out
    assert (result.status, bumped.git("status", "--porcelain")) == (0, "")


def test_the_policy_path_is_relative_to_the_repository_root(bumped):
    result = guard(bumped.path / "apps", "init", "--policy", "guard/policy.yaml")
    assert "1 permit. Judged as an agent's changes, 3 of the last 3 commits would pass" in result.out
    assert "lint --policy guard/policy.yaml" in result.out
    assert bumped.git("status", "--porcelain", "-uall") == "?? guard/policy.yaml"


def test_the_last_option_limits_the_commits_that_are_read(bumped, init):
    assert init("--last", 1).permits == {}


def test_a_merged_branch_is_one_change(bumped, init):
    bumped.git("switch", "--create", "sizing")
    for count in (3, 4, 5):
        bumped.write("apps/api.yaml", deployment("api", "1.0.3", count)).commit()
    bumped.git("switch", "main")
    bumped.git("merge", "--no-ff", "--no-edit", "sizing")
    assert list(init().permits) == ["api-image-bumps"]


def test_unreadable_files_do_not_stop_init(bumped, init):
    bumped.write("broken.yaml", "a: [").write("kustomization.yaml", "- 1").write("Chart.yaml", b"\xff\x00").land()
    drafted = init()
    assert "It would have let 3 through." in drafted.text


def test_init_warns_about_a_shallow_clone(bumped, tmp_path):
    bumped.git("clone", "--depth=1", f"file://{bumped.path}", tmp_path / "shallow")
    result = Repo(tmp_path / "shallow").run("init")
    assert result.status == 0
    assert "git fetch --unshallow" in result.err


@pytest.mark.parametrize("args", [("--last", "-1"), ("--policy", "../out.yaml"), ("--policy", "apps/api.yaml/a")])
def test_bad_options_are_exit_2(bumped, args):
    assert bumped.run("init", *args).status == 2
    assert bumped.git("status", "--porcelain") == ""


def test_outside_git_the_cure_is_git_init(tmp_path):
    result = guard(tmp_path, "init", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert result.status == 2
    assert "`git init`" in result.err


def test_the_next_steps_end_with_agents_the_hook_and_the_workflow(bumped):
    steps = bumped.run("init").out.splitlines()[-3:]
    assert all(map(str.__contains__, steps, ("gitops-guard agents", "pre-commit hook", "workflow")))
