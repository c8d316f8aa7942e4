import pytest

from tests.support.repos import POLICY, Repo, guard


def assert_cannot_check(result, cause, cure):
    error, help_ = result.err.splitlines()
    assert (result.status, result.out) == (2, "")
    assert error.startswith("error: ") and cause in error
    assert help_.startswith("help:  ") and cure in help_


def test_a_missing_policy_is_exit_2_and_suggests_init(shop):
    assert_cannot_check(shop.delete(POLICY).land().check(), POLICY, "gitops-guard init")


@pytest.mark.parametrize("command", ["check", "lint"])
def test_a_policy_in_a_subfolder_is_named(shop, command):
    shop.move(POLICY, f"deploy/{POLICY}").land()
    result = guard(shop.path / "deploy", command)
    assert_cannot_check(result, "there is no policy", f"--policy deploy/{POLICY}")
    assert "init" not in result.err
    assert guard(shop.path / "deploy", command, "--policy", f"deploy/{POLICY}").status == 0


def test_a_repository_of_another_user_is_exit_2_and_suggests_safe_directory(shop):
    result = shop.check(env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert_cannot_check(result, "another user owns it", f"safe.directory {shop.path}")


def test_an_invalid_policy_is_exit_2_and_names_the_line(shop):
    shop.replace(POLICY, "bound: {min: 2,", "bond: {min: 2,").land()
    assert_cannot_check(shop.check(), f"{POLICY}:9: unknown key `bond`", "did you mean `bound`?")


def test_a_policy_that_is_a_link_is_exit_2(shop):
    shop.move(POLICY, "real.yaml").link(POLICY, "real.yaml").land()
    assert_cannot_check(shop.check(), "cannot be a link", "put the file itself here")


def test_a_policy_path_outside_the_repository_is_exit_2(shop):
    assert_cannot_check(shop.check("--policy", "../p.yaml"), "not a place in the repository", "--trusted-policy")


@pytest.mark.parametrize("flag", ["--base", "--head"])
@pytest.mark.parametrize("name", ["nope", "--all"])
def test_an_unknown_ref_is_exit_2(shop, flag, name):
    assert_cannot_check(shop.check(f"{flag}={name}"), f"no commit `{name}`", "fetch")


def test_a_branch_that_only_the_remote_has_is_exit_2_and_suggests_its_remote_name(shop, tmp_path):
    shop.git("branch", "release")
    shop.git("clone", shop.path, tmp_path / "clone")
    assert_cannot_check(Repo(tmp_path / "clone").check("--base", "release"), "no commit", "origin/release")


def test_a_missing_default_branch_is_exit_2(shop):
    shop.git("branch", "--move", "trunk")
    assert_cannot_check(shop.check(), "no default branch", "--base")


def test_a_repository_with_no_commits_is_exit_2(repo):
    assert_cannot_check(repo.check(), "no commits", "commit the policy")


def test_a_folder_outside_any_repository_is_exit_2(tmp_path):
    result = guard(tmp_path, "check", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert_cannot_check(result, "not in a git repository", "--before and --after")


def test_a_missing_git_is_exit_2(shop):
    assert_cannot_check(shop.check(env={"PATH": ""}), "git is not installed", "install git")


def test_a_shallow_clone_with_no_merge_base_is_exit_2(shop, tmp_path):
    shop.write("a.sh", "a\n").propose()
    shop.write("b.sh", "b\n").land()
    shop.git("clone", "--depth=1", "--no-single-branch", shop.path.as_uri(), tmp_path / "clone")
    assert_cannot_check(Repo(tmp_path / "clone").check("--head", "origin/proposal"), "shallow", "git fetch --unshallow")


def test_unrelated_histories_are_exit_2(shop):
    shop.git("checkout", "--orphan", "other")
    shop.commit("Another root")
    assert_cannot_check(shop.check(), "share no history", "--base")


def test_an_unresolved_conflict_in_the_index_is_exit_2(shop):
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").propose()
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 6").land()
    shop.git("read-tree", "-m", "main~", "main", "proposal")
    assert_cannot_check(shop.check("--staged"), "apps/api.yaml has a merge conflict", "git add")


def test_an_output_file_that_cannot_be_written_is_exit_2(shop):
    result = shop.check("--output", "json=no/such/folder.json")
    assert (result.status, "cannot write no/such/folder.json" in result.err) == (2, True)


@pytest.mark.parametrize(
    "args",
    [
        ("--before", "apps"),
        ("--before", "apps", "--after", "ops", "--base", "main"),
        ("--staged", "--head", "main"),
        ("--base", ""),
        ("--now", "noon"),
        ("--output", "pdf=r.pdf"),
        ("--environment", "prod"),
        ("--no-such-flag",),
    ],
    ids=" ".join,
)
def test_bad_usage_is_exit_2_without_a_traceback(shop, args):
    result = shop.check(*args)
    assert (result.status, result.out, "Traceback" in result.err) == (2, "", False)


def test_a_bug_is_exit_2_without_its_text(shop, monkeypatch):
    def crash(*args):
        raise KeyError("a secret")

    monkeypatch.setattr("gitops_guard.rules.judge.judge", crash)
    result = shop.check(env={"GITOPS_GUARD_DEBUG": ""})
    assert_cannot_check(result, "KeyError", "a bug")
    assert "a secret" not in result.err


def test_fixing_an_invalid_policy_cannot_delete_a_manifest_by_including_it(shop):
    shop.replace(POLICY, "operation: scale", "operation: scael").land()
    shop.replace(POLICY, "scael", "scale").append(POLICY, "include: data/inv*.yaml\n").delete("data/invoices.yaml")
    assert_cannot_check(shop.check(), "scael", "touches nothing else")


def test_fixing_an_invalid_policy_cannot_turn_an_included_file_into_a_manifest(shop):
    shop.append(POLICY, "include: more.yaml\n").write("more.yaml", "version: 1\npermits: []\n").land()
    shop.replace(POLICY, "include: more.yaml\n", "")
    shop.write("more.yaml", {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "extra"}})
    assert_cannot_check(shop.check(), "permits", "touches nothing else")
