"""`fix` on a user's files."""

import codecs
import os
import re

import pytest
import yaml

from gitops_guard.report.formats import render
from tests.support.memory import Memory, workload
from tests.support.repos import EXAMPLES, NOW, POLICY

API = "apps/api.yaml"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: hunter2-of-the-shop\n"


def fix(repo, *args):
    return repo.run("fix", "--now", NOW, *args)


def content(repo, file=API):
    return (repo.path / file).read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_value_is_rewritten(shop, encoding, newline):
    def text(pool):
        written = (EXAMPLES / "shop" / API).read_text().replace('"15"', f"'{pool}'   # é, not 60")
        return written.replace("\n", newline).encode(encoding)

    shop.write(API, text(15)).land().write(API, text(60))
    (shop.path / API).chmod(0o640)
    assert (fix(shop).status, content(shop), (shop.path / API).stat().st_mode & 0o777) == (0, text(40), 0o640)


def test_line_ends_that_git_converts_are_kept(shop):
    shop.git("config", "core.autocrlf", "true")
    shop.write(API, content(shop).replace(b"\n", b"\r\n").replace(b'"15"', b'"60"'))
    expected = content(shop).replace(b'"60"', b'"40"')
    assert (fix(shop).status, content(shop)) == (0, expected)


def test_an_alias_is_repaired_at_its_anchor(shop):
    anchored = '- name: WANTED\n              value: &pool "15"\n            - name: DB_POOL_SIZE\n'
    shop.replace(API, 'value: "15"', "value: *pool").replace(API, "- name: DB_POOL_SIZE\n", anchored)
    shop.policy(permit={"id": "all", "resource": "*/*", "operation": "change"}).land().replace(API, '"15"', '"60"')
    assert (fix(shop).status, '&pool "40"' in shop.read(API)) == (0, True)


def test_diff_prints_a_patch_that_git_takes_and_writes_nothing(shop):
    before, shown = content(shop.replace(API, '"15"', '"60"')), fix(shop, "--diff")
    assert (shown.status, content(shop)) == (0, before)
    (patch := shop.path.parent / "repair.patch").write_text(shown.out)
    shop.git("apply", patch)
    assert shop.check().kinds == []


def test_a_file_that_does_not_parse_stops_fix_before_anything_is_written(shop):
    before = content(shop.replace(API, '"15"', '"60"').append("ops/vacuum.yaml", "  a: [\n"))
    result = fix(shop, "--undo")
    assert (result.status, "ops/vacuum.yaml" in result.err, content(shop)) == (2, True, before)


def test_a_folder_that_became_a_link_out_of_the_repository_is_not_followed(shop, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    shop.delete("ops/vacuum.yaml")
    (shop.path / "ops").rmdir()
    result = fix(shop.link("ops", outside), "--undo")
    assert (result.status, list(outside.iterdir()), (shop.path / "ops").is_symlink()) == (2, [], True)


def test_a_write_that_fails_alters_no_file(shop, monkeypatch):
    shop.replace(API, '"15"', '"60"').replace("ops/vacuum.yaml", "30 4", "30 2")
    before, calls = shop.git("diff"), iter([None])

    def full_disk(descriptor):
        if next(calls, True):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    result = fix(shop)
    assert (result.status, shop.git("diff"), shop.git("ls-files", "--others")) == (2, before, "")
    assert "No space left" in result.err


def test_undo_prints_a_masked_patch_and_saves_the_full_patch_for_the_owner_only(shop):
    result = fix(shop.write("apps/secret.yaml", SECRET), "--undo")
    saved = shop.path / re.search(r"git apply (\S+)", result.out)[1]
    assert (result.status, "hunter2" in result.out + result.err, "hunter2" in saved.read_text()) == (0, False, True)
    assert (saved.parent, saved.stat().st_mode & 0o077) == (shop.path / ".git/gitops-guard", 0)


def test_undo_keeps_the_permitted_edits_of_the_same_file(shop):
    expected = content(shop.replace(API, "replicas: 4", "replicas: 6  # sale"))
    shop.replace(API, "value: info", "value: debug").replace(API, "              cpu: 500m\n", "")
    assert (fix(shop, "--undo").status, content(shop)) == (0, expected)


@pytest.mark.parametrize("entry", ["app.properties", "app.toml"])
def test_undo_keeps_the_permitted_edit_of_an_embedded_file(repo, entry):
    def config_map(pool, level):
        data = f"data:\n  {entry}: |\n    # sizes\n    pool = {pool}\n    level = {level}\n"
        return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app}}\n{data}"

    rule = {"id": "pool", "resource": "ConfigMap/app", "operation": "change", "field": "**.pool"}
    repo.policy(permit=[rule]).write("app.yaml", config_map(1, 1)).land().write("app.yaml", config_map(2, 2))
    assert (fix(repo, "--undo").status, repo.read("app.yaml")) == (0, config_map(2, 1))


def test_with_json_output_the_summary_goes_to_stderr(shop):
    result = fix(shop.replace(API, '"15"', '"60"'), "--format", "json")
    assert (result.json["verdict"], "repaired 1 value" in result.err) == ("pass", True)


def test_a_file_with_a_byte_order_mark_keeps_it_through_undo(shop):
    before = content(shop.write(API, codecs.BOM_UTF8 + content(shop)).land().replace(API, "replicas: 4", "replicas: 5"))
    assert (fix(shop.replace(API, "value: info", "value: debug"), "--undo").status, content(shop)) == (0, before)


def test_every_help_line_offers_the_values_of_the_repair(shop):
    result = shop.replace(API, "replicas: 4", "replicas: 12").replace(API, '"15"', '"50"').check()
    values = [str(edit["value"]) for edit in result.json["repair"]["edits"]]
    offered = [number for each in result.errors for number in re.findall(r' to "?(\d+)', each.remedy)]
    assert (values, set(offered), {each.action for each in result.errors}) == (["6", "26"], {"6", "26"}, {"repair"})


def test_a_removed_probe_is_one_finding_and_one_rule(shop):
    probe = "          livenessProbe: {periodSeconds: 5, httpGet: {path: /, port: 80}}\n"
    shop.replace(API, "          env:\n", f"{probe}          env:\n").land().replace(API, probe, "")
    [error] = shop.check().errors
    assert yaml.safe_load(error.detail["row"])["field"].endswith("[api].livenessProbe")
    assert error.action == "undo"


def test_the_same_edit_to_many_resources_is_reported_once():
    fleet = Memory().add(*(workload(f"Deployment/app-{number}", LOG="info") for number in range(43))).land()
    for number in range(43):
        fleet.env(f"app-{number}", LOG="debug")
    page = render(fleet.report(), "markdown")
    assert (page.count("**Help:**"), "43 changes are not on the list" in page) == (1, True)


@pytest.mark.needs("kustomize")
def test_a_rule_for_an_edit_to_a_base_names_every_environment(overlays):
    overlays.policy(permit=None).land().replace("base/settings.env", "CONSUMERS=8", "CONSUMERS=9")
    [rule] = {each.detail["row"] for each in overlays.check().errors}
    overlays.git("stash")
    overlays.policy(permit=yaml.safe_load(rule)).land().git("stash", "pop")
    assert overlays.check().kinds == []


def test_no_message_tells_a_restricted_author_to_edit_the_policy_or_to_approve_their_own_change(shop):
    shop.policy(approvers="sam").land().replace(API, "value: info", "value: debug").append(
        POLICY, "budget: {files: 9}\n"
    )
    text = shop.replace(API, "3.2.0", "3.1.0").check(format="text").out
    assert ("--approved-by" in text, text.count("sam") >= 3, "`revert`" in text) == (False, True, True)


@pytest.mark.needs("helm")
def test_a_repair_renders_at_most_five_more_times(chart, builds):
    chart.replace("values/prod.yaml", "replicas: 3", "replicas: 15").replace("values/prod.yaml", "2Gi", "8Gi")
    chart.run("check", "--author", "nobody", "--now", NOW)
    with_repair = len(builds)
    builds.clear()
    chart.policy(permit={"id": "all", "resource": "*/*", "operation": "any"}, invariants=None)
    chart.git("commit", "--message", "Permit all", POLICY)
    assert chart.check().kinds == []
    assert 0 < with_repair - len(builds) <= 5
