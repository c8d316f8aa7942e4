import os
import shutil

import pytest

from tests.support.repos import EXAMPLES, NOW, POLICY, Repo, guard

BRANCHES = ("--base", "main", "--head", "proposal")


def scale(repo, replicas, was=4):
    return repo.replace("apps/api.yaml", f"replicas: {was}", f"replicas: {replicas}")


def test_the_work_tree_counts_commits_edits_and_untracked_files(shop):
    shop.git("switch", "--create", "work")
    scale(shop, 5).commit()
    shop.replace("apps/api.yaml", "512Mi", "1Gi").write("new folder/café.sh", "echo\n").delete("ops/vacuum.yaml")
    assert sorted((change.operation, change.file) for change in shop.check().changes) == [
        ("change", "apps/api.yaml"),
        ("change", "apps/api.yaml"),
        ("create", "new folder/café.sh"),
        ("delete", "ops/vacuum.yaml"),
    ]


def test_ignored_files_and_changed_timestamps_are_no_change(shop):
    shop.write(".gitignore", "*.log\n").write("run.sh", "echo\n").land().write("debug.log", "x")
    os.utime(shop.path / "run.sh", (1, 1))
    assert shop.check().changes == []


def test_line_ends_that_git_converts_are_no_change(shop):
    shop.write(".gitattributes", "*.sh text eol=crlf\n").write("run.sh", "echo\n").land().write("run.sh", b"echo\r\n")
    assert shop.check().changes == []


def test_an_untracked_link_and_a_nested_repository_are_plain_files(shop):
    Repo(shop.path / "vendor").write("a", "b").commit()
    errors = shop.link("apps/more.yaml", "api.yaml").check().errors
    assert sorted((error.kind, error.file) for error in errors) == [
        ("unlisted", "apps/more.yaml"),
        ("unlisted", "vendor"),
    ]


def test_the_work_tree_is_compared_with_the_merge_base_and_judged_by_the_tips_policy(shop):
    shop.git("branch", "work")
    shop.replace(POLICY, "max: 8", "max: 6").write("other.sh", "echo\n").land().git("switch", "work")
    result = scale(shop, 7).check()
    assert ([change.field for change in result.changes], result.kinds) == (["spec.replicas"], ["out-of-bounds"])


def test_the_default_base_is_the_remotes_default_branch(shop, tmp_path):
    shop.git("branch", "--move", "trunk")
    shop.git("clone", shop.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    scale(clone, 9).commit()
    assert clone.check().kinds == ["out-of-bounds"]


def test_the_base_is_master_if_there_is_no_main(shop):
    shop.git("branch", "--move", "master")
    assert scale(shop, 9).check().kinds == ["out-of-bounds"]


def test_check_works_from_a_subfolder_and_reports_paths_from_the_root(shop):
    scale(shop, 9).write("top.sh", "echo\n")
    result = guard(shop.path / "ops", "check", "--format", "json")
    assert [error.file for error in result.errors] == ["apps/api.yaml", "top.sh"]


def test_staged_sees_the_index_alone(shop):
    scale(shop, 9).git("add", "--all")
    scale(shop, 5, was=9).write("untracked.sh", "echo\n").write("intended.sh", "echo\n").git("add", "-N", "intended.sh")
    assert [change.new for change in shop.check("--staged").changes] == [9]


def test_staged_only_warns_of_faults_that_head_already_has(shop):
    shop.git("switch", "--create", "work")
    scale(shop, 9).commit()
    shop.replace("apps/api.yaml", "512Mi", "1Gi").git("add", "--all")
    result = shop.check("--staged")
    assert (result.kinds, [warning.kind for warning in result.warnings]) == ([], ["out-of-bounds"])
    scale(shop, 10, was=9).git("add", "--all")
    assert shop.check("--staged").kinds == ["out-of-bounds"]


def test_staged_refuses_a_further_edit_to_a_file_that_head_already_edits(shop):
    shop.git("switch", "--create", "work")
    shop.write("run.sh", "one\n").commit()
    shop.write("run.sh", "two\n").git("add", "--all")
    assert shop.check("--staged").kinds == ["unlisted"]


def test_staged_lets_a_commit_ease_a_ceiling_that_head_breaks(shop):
    shop.git("switch", "--create", "work")
    shop.replace("apps/api.yaml", '"15"', '"60"').commit()
    shop.replace("apps/api.yaml", '"60"', '"50"').git("add", "--all")
    assert shop.check("--staged").kinds == []
    shop.replace("apps/api.yaml", '"50"', '"61"').git("add", "--all")
    assert shop.check("--staged").kinds == ["invariant"]


def test_staged_in_the_middle_of_a_merge_does_not_blame_what_the_base_brings(shop):
    scale(shop, 5).propose()
    shop.write("landed.sh", "echo\n").land().git("switch", "proposal")
    shop.git("merge", "--no-commit", "main")
    assert [change.field for change in shop.check("--staged").changes] == ["spec.replicas"]


def test_staged_works_before_the_first_commit(repo):
    repo.lay(EXAMPLES / "shop").git("add", "--all")
    result = repo.check("--staged")
    assert (result.kinds, [warning.kind for warning in result.warnings]) == ([], ["policy"])


def test_two_commits_are_judged_as_merged(shop):
    head = shop.replace("apps/api.yaml", '"15"', '"30"').propose()
    base = shop.replace("apps/worker.yaml", '"10"', '"40"').commit()
    result = shop.check(*BRANCHES)
    assert [error.detail["total"] for error in result.errors] == [200]
    assert (result.json["base"], result.json["head"], len(result.changes)) == (base, head, 1)


def test_a_conflict_is_judged_from_the_merge_base_by_the_tips_policy(shop):
    scale(shop, 7).propose()
    scale(shop, 5).replace(POLICY, "max: 8", "max: 6").land()
    result = shop.check(*BRANCHES)
    assert ([(change.old, change.new) for change in result.changes], result.kinds) == ([(4, 7)], ["out-of-bounds"])
    assert [(warning.kind, warning.file) for warning in result.warnings] == [("conflict", "apps/api.yaml")]


def test_a_merge_driver_of_the_work_tree_is_not_run(shop):
    scale(shop, 9).propose()
    scale(shop, 5).land().write(".gitattributes", "*.yaml merge=keep\n").git("config", "merge.keep.driver", "true")
    assert shop.check(*BRANCHES).kinds == ["out-of-bounds"]


def test_a_replacement_object_cannot_stand_in_for_the_change(shop):
    bad = scale(shop, 9).propose()
    shop.git("replace", bad, scale(shop, 5).propose(branch="good"))
    assert shop.check(*BRANCHES).kinds == ["out-of-bounds"]


def test_two_commits_can_be_checked_in_a_bare_repository(shop, tmp_path):
    scale(shop, 9).propose()
    shop.write("landed.sh", "echo\n").land().git("clone", "--bare", shop.path, tmp_path / "bare")
    assert guard(tmp_path / "bare", "check", *BRANCHES, "--format", "json").kinds == ["out-of-bounds"]


def test_two_folders_need_no_git_and_take_the_first_ones_policy(tmp_path):
    for name in ("old", "new"):
        shutil.copytree(EXAMPLES / "shop", tmp_path / name)
    for file, old, new in ((POLICY, "max: 8", "max: 9"), ("apps/api.yaml", "replicas: 4", "replicas: 9")):
        (tmp_path / "new" / file).write_text((tmp_path / "new" / file).read_text().replace(old, new))
    result = guard(tmp_path, "check", "--before", "old", "--after", "new", "--format", "json", env={"PATH": ""})
    assert (result.kinds, result.json["base"]) == (["guardrail", "out-of-bounds"], None)


def test_the_policy_may_have_another_path(shop):
    shop.move(POLICY, "platform/guard.yaml").land()
    scale(shop, 9).append("platform/guard.yaml", "# a comment\n")
    assert shop.check("--policy", "./platform/guard.yaml").kinds == ["guardrail", "out-of-bounds"]


def test_a_trusted_policy_replaces_the_bases_policy_which_stays_a_guardrail(shop, tmp_path):
    (tmp_path / "trusted.yaml").write_text(shop.read(POLICY).replace("max: 8", "max: 4"))
    scale(shop, 5).append(POLICY, "# a comment\n")
    assert shop.check("--trusted-policy", tmp_path / "trusted.yaml").kinds == ["guardrail", "out-of-bounds"]


def test_warn_only_exits_0_and_keeps_the_verdict(shop):
    result = scale(shop, 9).check("--warn-only")
    assert (result.status, result.json["verdict"]) == (0, "fail")


def test_output_writes_more_formats_to_files(shop, tmp_path):
    outputs = ("--output", f"json={tmp_path}/r.json", "--output", f"text={tmp_path}/r.txt")
    result = scale(shop, 9).check(*outputs, format="text")
    assert ((tmp_path / "r.txt").read_text(), (tmp_path / "r.json").read_text()) == (result.out, shop.check().out)


def test_an_ignored_file_is_checked_if_a_manifest_links_to_it(shop):
    shop.policy(ignore="attic/**").move("apps/api.yaml", "attic/api.yaml").link(
        "apps/api.yaml", "../attic/api.yaml"
    ).land()
    assert shop.replace("attic/api.yaml", "replicas: 4", "replicas: 9").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize("args", [(), ("--staged",), BRANCHES], ids=["work tree", "index", "merge"])
def test_check_changes_nothing_in_the_work_tree_or_in_git(shop, args):
    shop.replace("apps/api.yaml", "512Mi", "1Gi").propose()
    scale(shop, 5).land().write("untracked.sh", "echo\n").replace("apps/worker.yaml", '"10"', '"11"').git("add", "apps")
    os.utime(shop.path / "data/pg.yaml", (1, 1))

    def everything():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in shop.path.rglob("*") if path.is_file()}

    before = everything()
    assert shop.run("check", "--now", NOW, *args).status in (0, 1)
    assert everything() == before
