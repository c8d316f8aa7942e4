"""An edit is judged by its effects, at the line where it was made."""

import pytest

from tests.support.repos import PERMIT_ALL
from tests.terraform.estate import (
    ANY_RESOURCE,
    AUDIT,
    DISK,
    KEEP_DATA,
    MAIN,
    ORDERS,
    SOURCE,
    VALUES,
    VARIABLES,
    add,
    changes,
    in_audit,
    places,
)

PARAMETERS = '  parameter {\n name = "a"\n }\n  parameter {\n name = "b"\n }'
NO_CHANGE = {
    "a comment": lambda repo: repo.replace(MAIN, "= 50", "=   50 # GB"),
    "a sum": lambda repo: repo.replace(MAIN, "= 50", "= 25 * 2"),
    "a text for a number": lambda repo: repo.replace(MAIN, "= 50", '= "50"').replace(VALUES, "100", '"100"'),
    "a null": lambda repo: in_audit(repo, "  port = null"),
    "a local": lambda repo: add(repo.replace(MAIN, "= 50", "= local.gb"), "locals { gb = 50 }"),
    "a new variable": lambda repo: add(
        add(repo.replace(MAIN, "= 50", "= var.gb"), 'variable "gb" {}', VARIABLES), "gb = 50", VALUES
    ),
    "a description": lambda repo: repo.replace(VARIABLES, "  type", '  description = "All."\n  type'),
    "another file": lambda repo: repo.move(MAIN, "infra/databases.tf"),
    "JSON": lambda repo: repo.delete(VARIABLES).write("infra/v.tf.json", '{"variable": {"databases": {}}}'),
}


@pytest.mark.parametrize("name", NO_CHANGE)
def test_an_edit_with_no_effect_is_not_a_change(estate, name):
    result = NO_CHANGE[name](estate).check()
    assert (result.changes, result.findings) == ([], [])


def test_reordering_parameter_blocks_is_not_a_change(estate):
    in_audit(estate, PARAMETERS).land()
    assert estate.replace(MAIN, PARAMETERS, PARAMETERS.translate(str.maketrans({"b": "0"}))).check().changes
    estate.git("checkout", MAIN)
    swapped = PARAMETERS.replace('"a"', '"c"').replace('"b"', '"a"').replace('"c"', '"b"')
    assert estate.replace(MAIN, PARAMETERS, swapped).check().changes == []


def test_each_of_many_edits_is_found_at_its_own_line(estate):
    names = [f"v{number}" for number in range(7)]
    estate.write("infra/a.tf", "locals {\n" + "".join(f"  {name} = 1\n" for name in names) + "}\n")
    add(estate, "".join(f'output "{name}" {{ value = local.{name} + 1 }}\n' for name in names)).land()
    result = estate.write("infra/a.tf", estate.read("infra/a.tf").replace("= 1", "= 5")).check()
    assert {change.resource: change.line for change in result.changes} == {
        f"output/{name}": line for line, name in enumerate(names, 2)
    }


def test_an_edit_inside_a_long_expression_is_found_and_repaired_at_its_line(estate):
    estate.replace(MAIN, "= 50", '= lookup({\n    staging = 10\n    prod    = 50\n  }, "prod")').land()
    assert places(estate.replace(MAIN, "= 50", "= 900").check().errors) == [("disk", MAIN, 14)]
    assert estate.run("fix").status == 0
    assert "prod    = 500\n" in estate.read(MAIN)


@pytest.mark.parametrize(
    ("file", "text", "old"),
    [
        ("infra/z.auto.tfvars.json", '{\n  "gb": 50\n}\n', "50"),
        ("infra/gb_override.tf", 'variable "gb" {\n  default = 50\n}\n', "50"),
        ("infra/gb_override.tf.json", '{"variable": {"gb": {\n  "default": 50\n}}}\n', "50"),
    ],
)
def test_fix_writes_into_whichever_file_has_the_value(estate, file, text, old):
    add(estate.replace(MAIN, "= 50", "= var.gb"), 'variable "gb" { default = 1 }').write(file, text).land()
    assert places(estate.replace(file, old, "900").check().errors) == [("disk", file, 2)]
    assert (estate.run("fix").status, estate.read(file)) == (0, text.replace(old, "500"))


def test_a_value_in_a_file_that_an_expression_reads_is_judged_and_repaired_there(estate):
    estate.replace(MAIN, "= 50", '= yamldecode(file("${path.module}/sizes.yaml")).audit')
    estate.write("infra/sizes.yaml", "other: 1\naudit: 50\n").land()
    assert places(estate.replace("infra/sizes.yaml", "50", "900").check().errors) == [("disk", "infra/sizes.yaml", 2)]
    assert (estate.run("fix").status, estate.read("infra/sizes.yaml")) == (0, "other: 1\naudit: 500\n")


def test_a_new_file_that_a_fileset_matches_creates_its_resource(estate):
    add(estate, 'resource "a" "b" {\n  for_each = fileset(path.module, "teams/*.txt")\n}').land()
    assert changes(estate.write("infra/teams/shop.txt", "x").check()) == [("create", 'a/b["teams/shop.txt"]', None)]


def test_undo_reverts_only_the_refused_edits_and_shows_them(estate):
    in_audit(estate, "  public = true # for a moment").replace(MAIN, "= 50", "= 60")
    add(estate, 'resource "a" "b" {}').replace(VALUES, "100", "200").replace(VALUES, "medium", "small")
    result = estate.run("fix", "--undo")
    assert result.status == 0
    assert "+  public = true # for a moment" in result.out
    assert estate.git("diff", "--numstat").split() == ["1", "1", MAIN, "1", "1", VALUES]


@pytest.mark.parametrize(
    ("edit", "file", "cure"),
    [
        (lambda repo: repo.replace(VARIABLES, "default = 1", "default = 2"), VARIABLES, f"edit in {VALUES}"),
        (lambda repo: add(repo, "nodse = 5", VALUES), VALUES, "declares no variable `nodse`"),
        (lambda repo: repo.replace(VALUES, "  }\n", "    storgae = 5\n  }\n"), VALUES, "no such attribute"),
        (lambda repo: repo.replace(VALUES, "nodes = 3", "nodes = 4"), VALUES, "no resource depends on"),
        (lambda repo: repo.write("infra/a.auto.tfvars", "nodes = 9\n"), "infra/a.auto.tfvars", f"edit in {VALUES}"),
    ],
    ids=["an overridden default", "a mistyped variable", "a mistyped attribute", "an unused value", "a losing file"],
)
def test_a_value_with_no_effect_is_judged_as_written_with_a_warning(estate, edit, file, cure):
    add(add(estate, 'variable "nodes" { default = 1 }', VARIABLES), "nodes = 3", VALUES).land()
    result = edit(estate).replace(MAIN, "= 50", "= 60").check()
    [error], [warning] = result.errors, result.warnings
    assert (error.kind, error.file, warning.kind, cure in warning.remedy) == ("unlisted", file, "fragile", True)


def test_a_default_that_another_environment_uses_is_judged_by_its_effect_there(estate):
    add(estate.replace(MAIN, "= 50", "= var.gb"), 'variable "gb" { default = 50 }')
    add(estate, "gb = 50", VALUES).policy(environments={"prod": SOURCE, "staging": {"terraform": "infra"}})
    result = estate.policy(invariants=None).land().replace(MAIN, "default = 50", "default = 60").check()
    assert ([change.environment for change in result.changes], result.kinds) == (["staging"], [])


def test_an_edit_to_a_file_that_a_new_tofu_file_hides_is_judged_as_written(estate):
    result = estate.write("infra/main.tofu", estate.read(MAIN)).replace(MAIN, "= 50", "= 900").check()
    assert places(result.errors) == [("disk", MAIN, 12)]
    assert [(warning.kind, warning.file) for warning in result.warnings] == [("unseen", "infra/main.tofu")]


def test_an_edit_under_ignore_changes_does_not_raise_a_ceiling(estate):
    estate.replace(MAIN, "  engine ", "  lifecycle { ignore_changes = [instance_class] }\n  engine ")
    estate.policy(permit=ANY_RESOURCE).land().replace(VALUES, "medium", "large")
    [warning] = estate.check().findings
    assert (warning.kind, "ignore_changes" in warning.message, "will not be applied" in warning.message) == (
        "fragile",
        True,
        True,
    )
    [error] = estate.replace("apps/api.yaml", "'20'", "'60'").check("--author", "dana").errors
    assert (error.rule, error.detail["allowed"]) == ("connections", 400)


@pytest.mark.parametrize(
    ("listed", "is_skipped"),
    [
        ("all", True),
        ("[settings[0].tier]", True),
        ("[settings]", True),
        ("[settings[0].zone]", False),
        ("[set]", False),
    ],
)
def test_ignore_changes_skips_an_edit_only_at_or_below_the_listed_path(estate, listed, is_skipped):
    in_audit(estate, f'  settings {{ tier = "a" }}\n  lifecycle {{ ignore_changes = {listed} }}')
    estate.policy(permit=ANY_RESOURCE).land()
    assert bool(estate.replace(MAIN, '"a"', '"b"').check().warnings) == is_skipped


def test_a_forbid_on_a_file_also_refuses_variable_edits_that_change_its_resources(estate):
    estate.policy(forbid=[{"id": "frozen", "file": MAIN, "why": "Frozen."}]).land()
    assert places(estate.replace(VALUES, "100", "200").check().errors) == [("frozen", VALUES, 4)]


def test_an_invariant_can_read_a_variable_file_by_its_path(estate):
    require = {"file": VALUES, "field": "databases.*.storage", "bound": {"max": 150}}
    estate.policy(invariants=[{"id": "small", "why": "Cost.", "require": require}]).land()
    assert places(estate.replace(VALUES, "100", "200").check().errors) == [("small", VALUES, 4)]


def test_ignore_does_not_hide_the_files_of_a_terraform_root(estate):
    estate.policy(ignore=["infra/**"]).land()
    assert estate.replace(VALUES, "100", "900").check().kinds == ["out-of-bounds"]


# Deletions


def moved(source, target):
    return f"moved {{\n  from = {source}\n  to   = {target}\n}}"


DELETIONS = {
    "an emptied file": (lambda repo: repo.write(MAIN, ""), {AUDIT, ORDERS}),
    "a deleted root": (lambda repo: repo.delete(MAIN).delete(VARIABLES), {AUDIT, ORDERS}),
    "a count of 0": (lambda repo: in_audit(repo, "  count = 0"), {AUDIT}),
    "a first for_each": (lambda repo: in_audit(repo, "  for_each = { a = 1 }"), {AUDIT}),
    "an override": (
        lambda repo: repo.write("infra/override.tf", 'resource "aws_db_instance" "audit" { count = 0 }'),
        {AUDIT},
    ),
    "a replacement": (lambda repo: repo.replace(MAIN, '"admin"', '"root"'), {AUDIT}),
    "a first encryption": (lambda repo: in_audit(repo, "  storage_encrypted = true"), {AUDIT}),
    "a move and a replacement": (
        lambda repo: add(
            repo.replace(MAIN, '"audit"', '"log"').replace(MAIN, '"admin"', '"root"'),
            moved("aws_db_instance.audit", "aws_db_instance.log"),
        ),
        {AUDIT},
    ),
    "a written default": (lambda repo: in_audit(repo, "  storage_encrypted = false"), set()),
    "a count of 1": (lambda repo: in_audit(repo, "  count = 1"), set()),
}


@pytest.mark.parametrize("name", DELETIONS)
def test_a_resource_that_loses_its_address_or_is_replaced_counts_as_deleted(estate, name):
    edit, deleted = DELETIONS[name]
    errors = edit(estate.policy(permit=PERMIT_ALL, invariants=None).land()).check().errors
    assert {(error.rule, error.resource) for error in errors} == {("keep-data", resource) for resource in deleted}


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ("", 'region = "eu"', False),
        ("", 'region = "us"', True),
        ('region = "us"', "", True),
        ('region = "us"', 'region = "eu"', True),
        ("", "provider = aws.far", True),
        ("", "provider = aws.near", False),
        ("provider = aws.far", 'region = "us"', False),
    ],
)
def test_a_database_is_replaced_if_its_own_or_its_providers_region_changes(estate, old, new, is_replaced):
    add(estate, 'provider "aws" { region = "eu" }')
    for alias, region in (("near", "eu"), ("far", "us")):
        add(estate, f'provider "aws" {{\n alias = "{alias}"\n region = "{region}"\n}}')
    in_audit(estate, f"{old} # here").policy(permit=ANY_RESOURCE).land()
    assert set(estate.replace(MAIN, f"{old} # here", new).check().kinds) == ({"forbidden"} if is_replaced else set())


def test_a_deletion_names_the_module_instance_and_the_likely_new_name(estate):
    estate.write("db/main.tf", 'resource "aws_db_instance" "this" {}\n').policy(permit=ANY_RESOURCE)
    add(estate, 'module "db" {\n source = "../db"\n for_each = toset(["a", "b"])\n}').land()
    [error] = estate.replace(MAIN, '"b"', '"c"').check().errors
    assert error.message.startswith('deleting aws_db_instance/this in module.db["b"] is forbidden')
    assert 'if aws_db_instance/this in module.db["c"] is its new name' in error.remedy


def test_a_move_needs_a_permit_and_does_not_change_values_that_refer_to_the_resource(estate):
    add(estate, 'output "host" { value = "${aws_db_instance.audit.address}:5432" }').land()
    estate.write(MAIN, estate.read(MAIN).replace("audit", "log"))
    result = add(estate, moved("aws_db_instance.audit", "aws_db_instance.log")).check()
    assert (changes(result), result.kinds) == ([("move", "aws_db_instance/log", None)], ["unlisted"])
    assert (result.changes[0].old, result.changes[0].new) == ("aws_db_instance.audit", "aws_db_instance.log")
    assert estate.land().replace(MAIN, moved("aws_db_instance.audit", "aws_db_instance.log"), "").check().changes == []


def test_a_change_to_a_resource_in_replace_triggered_by_replaces_the_database(estate):
    add(estate.policy(permit=ANY_RESOURCE), 'resource "terraform_data" "round" { input = 1 }').land()
    assert in_audit(estate, "  lifecycle { replace_triggered_by = [terraform_data.round] }").check().findings == []
    [error] = estate.land().replace(MAIN, "input = 1", "input = 2").check().errors
    assert (error.rule, error.resource) == ("keep-data", AUDIT)


@pytest.mark.parametrize(
    ("size", "autoresize", "kinds"), [(5, "false", ["forbidden"]), (5, "true", []), (50, "false", [])]
)
def test_a_smaller_disk_replaces_cloud_sql_unless_it_grows_by_itself(estate, size, autoresize, kinds):
    settings = f"settings {{\n disk_size = 10\n disk_autoresize = {autoresize}\n}}"
    add(estate, f'resource "google_sql_database_instance" "a" {{\n{settings}\n}}')
    estate.policy(permit=ANY_RESOURCE, forbid=[KEEP_DATA | {"resource": "google_sql_*/*"}]).land()
    assert estate.replace(MAIN, "size = 10", f"size = {size}").check().kinds == kinds


def test_deleting_a_namespace_of_the_cluster_deletes_no_database(estate):
    source = {"terraform": SOURCE["terraform"] | {"namespace": "shop"}}
    estate.write("apps/shop.yaml", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})
    estate.policy(permit=ANY_RESOURCE, environments={"prod": [{"files": "apps/**"}, source]}).land()
    assert estate.delete("apps/shop.yaml").check().kinds == []


def test_a_policy_test_can_edit_a_block_and_replay_can_judge_past_commits(estate):
    edit = {"resource": AUDIT, "field": "allocated_storage", "to": 900}
    tests = [{"name": "too large", "edit": edit, "expect": "fail", "rule": DISK["id"]}]
    tests += [{"name": "gone", "edit": {"resource": AUDIT, "delete": True}, "expect": "fail", "rule": "keep-data"}]
    results = estate.write(".gitops-guard.test.yaml", {"version": 1, "tests": tests}).run("test", "--format=json")
    assert [test["ok"] for test in results.json["tests"]] == [True, True]
    estate.delete(".gitops-guard.test.yaml").replace(VALUES, "100", "200").land().replace(VALUES, "200", "900").land()
    assert [commit["verdict"] for commit in estate.run("replay", "--format=json").json["commits"]] == ["fail", "pass"]


def test_scope_names_the_line_of_the_variable(estate):
    assert f"allocated_storage: 100 now, up to 500  {VALUES}:4" in estate.run("scope", ORDERS).out
