"""Code that Terraform would refuse, input past a limit, and files that the guard must not read."""

import pytest

from gitops_guard.render.inputs import RenderFault
from gitops_guard.values.data import as_unknown
from tests.support.tofu import evaluated
from tests.terraform.estate import ANY_RESOURCE, MAIN, SOURCE, VALUES, VARIABLES, add, fields, places

REFUSED = {
    "a = 1 b = 2": ("locals { a = 1 b = 2 }", "refuses it"),
    "an open brace": ("locals {", "unclosed"),
    "a zero byte": ('locals { a = "\0" }', "zero byte"),
    "an argument in no block": ("size = 1", "outside any block"),
    "a mistyped block": ('resorce "a" "b" {}', "no block of the type `resorce`"),
    "a missing label": ('resource "a" {}', "takes 2 labels"),
    "a second declaration": ('resource "aws_db_instance" "audit" {}', "declared twice"),
    "an undeclared variable": ("locals { a = var.b }", "var.b is not declared"),
    "an undeclared resource inside `try`": ("locals { a = try(a.b.id, 1) }", "a.b is not declared"),
    "a missing attribute": ("locals { a = var.databases.orders.size }", "no attribute `size`"),
    "a wrong type": ('locals { a = 1 + "x" }', "a number is needed"),
    "a cycle": ("locals { a = local.a }", "local.a → local.a is a cycle"),
    "a list for for_each": ('resource "a" "b" { for_each = ["x"] }', "`toset`"),
    "a map for a name": ('resource "a" "b" { provider = {} }', "`provider` is not valid"),
    "a negative count": ('resource "a" "b" { count = -1 }', "negative"),
    "a missing module": ('module "m" { source = "./none" }', "no folder infra/none"),
    "a missing input": ('module "m" { source = "./m" }', "needs the argument `size`"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_code_that_terraform_refuses_is_unreadable_at_its_line(estate, name):
    text, words = REFUSED[name]
    estate.write("infra/m/main.tf", 'variable "size" {}\n').land().write("infra/z.tf", f"# One.\n\n{text}\n")
    [error] = estate.check("--author", "dana").errors
    assert (error.kind, error.file, error.line, words in error.message) == ("unreadable", "infra/z.tf", 3, True)


def test_a_value_of_the_wrong_type_or_that_fails_its_validation_is_unreadable(estate):
    validation = (
        '  validation {\n    condition = var.databases.orders.storage < 300\n    error_message = "Too large."\n  }\n'
    )
    estate.replace(VARIABLES, "  type", validation + "  type").land()
    [error] = estate.replace(VALUES, "100", '"many"').check().errors
    assert (places([error]), "in `storage`, a number is needed" in error.message) == ([("unreadable", VALUES, 1)], True)
    [error] = estate.replace(VALUES, '"many"', "400").check().errors
    assert (places([error]), "Too large." in error.message) == ([("unreadable", VALUES, 4)], True)


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("infra/a.tf.json", "{", "expected"),
        ("infra/a_override.tf", 'resource "a" "b" {}', "overrides nothing"),
        ("infra/a.auto.tfvars", "databases = var.other", "cannot refer"),
        ("infra/a.tf", "locals {}".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_terraform_refuses_is_unreadable(estate, file, content, words):
    [error] = estate.write(file, content).check().errors
    assert (error.kind, error.file, words in error.message) == ("unreadable", file, True)


def test_deleting_a_listed_file_of_variables_is_unreadable(estate):
    [error] = estate.delete(VALUES).check("--author", "dana").errors
    assert (error.kind, f"there is no file {VALUES}" in error.message) == ("unreadable", True)


def test_a_change_that_fixes_a_broken_root_is_judged_as_written_and_cannot_hide_a_deletion(estate):
    add(estate.policy(permit=ANY_RESOURCE, invariants=None).land(), "locals { a = var.b }").land()
    assert estate.replace(MAIN, "var.b", "1").check().kinds == []
    assert estate.replace(MAIN, '"audit"', '"log"').check().kinds.count("forbidden") >= 1


def test_a_broken_root_fails_only_the_changes_that_edit_it_or_read_it(estate):
    estate.write("other/main.tf", 'resource "a" "b" { size = var.none }\n').policy(permit=ANY_RESOURCE)
    sources = [{"files": "apps/**"}, SOURCE, {"terraform": "other", "namespace": "other"}]
    estate.policy(environments={"prod": sources}).land()
    assert add(estate, 'resource "a" "c" {}').replace("apps/api.yaml", "'20'", "'21'").check().findings == []
    assert estate.append("other/main.tf", "# More.\n").check().kinds == ["unreadable"]
    estate.replace("other/main.tf", '"a"', '"aws_db_instance"').land()
    assert estate.replace("apps/api.yaml", "'21'", "'22'").check().kinds == ["unreadable"]


def doubling(first, next_one, times=60):
    lines = (f"  v{number + 1} = {next_one.replace('LAST', f'local.v{number}')}\n" for number in range(times))
    return f"locals {{\n  v0 = {first}\n{''.join(lines)}}}\n"


PAST_A_LIMIT = {
    "brackets": ("locals { a = " + "[" * 300 + "]" * 300 + " }", "100 levels"),
    "more brackets than Go's stack should hold": ("locals { a = " + "[" * 50_000 + " }", "100 levels"),
    "very many brackets": ("locals { a = " + "[" * 500_000 + " }", "100,000"),
    "operators": ("locals { a = 1" + " + 1" * 3000 + " }", "100 levels"),
    "signs": ("locals { a = " + "-" * 100_000 + "1 }", "100 levels"),
    "templates": ("locals { a = " + '"${(((' * 30 + "1" + ')))}"' * 30 + " }", "100 levels"),
    "more templates than the parser holds": ("locals { a = " + '"${' * 500 + "1" + '}"' * 500 + " }", "cannot read"),
    "blocks": ('resource "a" "b" {\n' + "x {\n" * 500 + "}\n" * 501, "100 levels"),
    "an exponent": ("locals { a = 1e999999999 }", "exponent"),
    "a file": ("#" * 3_000_000, "2 MB"),
    "a count": ('resource "a" "b" { count = 1e12 }', "20,000 instances"),
    "a module that calls itself": ('module "m" {\n source = "./"\n databases = {}\n}', "20 levels"),
    "a text that doubles": (doubling('"ab"', '"${LAST}${LAST}"'), "20 MB"),
    "a list that doubles": (doubling("[1]", "[LAST, LAST]"), "200,000 items"),
    "a value that deepens": (doubling("[1]", "[LAST]", 200), "100 levels"),
    "a product": ("locals { a = setproduct(range(1000), range(1000), range(1000)) }", "200,000 items"),
    "a replacement": (doubling('"aaaaaaaa"', 'replace(LAST, "a", LAST)'), "20 MB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_and_the_limit_is_named(estate, name):
    text, words = PAST_A_LIMIT[name]
    [error] = estate.write("infra/z.tf", text.encode() + b"\n").check().errors
    assert (error.kind, words in error.message) == ("unreadable", True)


def test_nested_loops_are_refused_at_the_limit_of_steps(monkeypatch):
    monkeypatch.setattr("gitops_guard.render.terraform.faults.MOST_STEPS", 10_000)
    result = evaluated({"main.tf": "locals { a = [for x in range(999) : [for y in range(999) : y if false]] }\n"})
    assert (type(result), result.is_past_limit, "steps" in result.problem) == (RenderFault, True, True)


def test_a_long_chain_of_references_is_evaluated():
    lines = "".join(f"  v{number} = local.v{number + 1} + 1\n" for number in range(3000))
    text = f'locals {{\n{lines}  v3000 = 0\n}}\noutput "sum" {{ value = local.v0 }}\n'
    assert evaluated({"main.tf": text}).docs[0].body == {"value": 3000}
    assert "is a cycle" in evaluated({"main.tf": text.replace("v3000 = 0", "v3000 = local.v0")}).problem


@pytest.mark.parametrize("path", ["ABSOLUTE", "../../outside/note.txt", "link/note.txt", "linked.txt", "untracked.txt"])
@pytest.mark.parametrize("call", ['file("PATH")', 'templatefile("PATH", {})', 'filebase64("PATH")'])
def test_no_function_reads_a_file_outside_the_repository(estate, tmp_path, call, path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "note.txt").write_text("not-for-the-guard")
    estate.link("infra/link", outside).link("infra/linked.txt", "../../outside/note.txt")
    estate.write(".gitignore", "untracked.txt\n").write("infra/untracked.txt", "not-for-the-guard")
    path = path.replace("ABSOLUTE", str(outside / "note.txt"))
    add(estate, f'output "note" {{ value = {call.replace("PATH", path)} }}')
    assert fields(estate)["output/note"]["value"].startswith("(unknown ")


@pytest.mark.parametrize("source", ["../../outside", "./link", "ABSOLUTE"])
def test_a_module_outside_the_repository_is_treated_as_external(estate, tmp_path, source):
    (outside := tmp_path / "outside").mkdir()
    (outside / "main.tf").write_text('resource "not_for" "the_guard" {}\n')
    add(estate.link("infra/link", outside), f'module "m" {{ source = "{source.replace("ABSOLUTE", str(outside))}" }}')
    assert [name for name in fields(estate) if "aws_db" not in name] == ["module/m"]


def test_a_symlinked_file_that_leads_out_of_the_repository_is_unreadable(estate, tmp_path):
    (tmp_path / "outside.tf").write_text('output "a" { value = "not-for-the-guard" }\n')
    result = estate.link("infra/a.tf", "../../outside.tf").check()
    assert ("unreadable" in result.kinds, "not-for-the-guard" in result.out) == (True, False)


def test_a_listing_outside_the_repository_is_unknown():
    [output] = evaluated({"main.tf": 'output "a" { value = [fileset("/etc", "*"), fileexists("../x")] }\n'}).docs
    assert all(as_unknown(value) is not None for value in output.body["value"])
