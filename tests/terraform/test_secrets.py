"""No command prints a sensitive value, or a value whose name suggests a credential."""

import base64

import pytest

from tests.terraform.estate import MAIN, VALUES, VARIABLES, add, in_audit

OLD, NEW = "Kq72mmVzfirst", "Lw83nnXysecond"
SENSITIVE = 'variable "login" {\n  sensitive = true\n}'
ROUTES = {
    "a sensitive variable": ("  note = var.login", SENSITIVE, f'login = "{OLD}"'),
    "a template": ('  url = "db://app/${var.login}"', SENSITIVE, f'login = "{OLD}"'),
    "a function": ("  note = base64encode(upper(var.login))", SENSITIVE, f'login = "{OLD}"'),
    "a part of an object": (
        "  note = local.all.a",
        SENSITIVE + "\nlocals { all = merge({ a = var.login }) }",
        f'login = "{OLD}"',
    ),
    "a key": ("  tags = { (var.login) = 1 }", SENSITIVE, f'login = "{OLD}"'),
    "no effect": ("", SENSITIVE, f'login = "{OLD}"'),
    "escapes": ("  note = var.login", SENSITIVE, f'login = "a\\"{OLD}"'),
    "a heredoc": ("  note = var.login", SENSITIVE, f"login = <<EOT\nfirst line\n{OLD}\nEOT"),
    "an overridden default": ("", f'variable "login" {{\n sensitive = true\n default = "{OLD}"\n}}', 'login = "x"'),
    "a variable's name": ("  note = var.api_token", 'variable "api_token" {}', f'api_token = "{OLD}"'),
    "an argument's name": (f'  auth_token = "{OLD}"', "", ""),
    "a key's name": (f'  headers = {{ apiKey = "{OLD}" }}', "", ""),
    "an item's name": (f'  env {{\n name = "DB_PASS"\n value = "{OLD}"\n }}', "", ""),
    "a block's type": (f'  set_sensitive {{\n name = "a.b"\n value = "{OLD}"\n }}', "", ""),
    "a local": ("  secret_key = local.a", f'locals {{ a = "{OLD}" }}', ""),
    "a stored secret": ("", f'resource "kubernetes_secret" "a" {{ data = {{ url = "{OLD}" }} }}', ""),
    "a sensitive output": ("", f'output "a" {{\n value = "{OLD}"\n sensitive = true\n}}', ""),
}
COMMANDS = [
    *(("check", "--format", name) for name in ("text", "json", "markdown", "sarif")),
    *(("render",), ("scope", "infra"), ("fix", "--undo", "--diff")),
]


def assert_hidden(estate):
    forms = [
        form for text in (OLD, NEW) for form in (text, text.upper(), base64.b64encode(text.upper().encode()).decode())
    ]
    for command in COMMANDS:
        result = estate.run(*command)
        assert [form for form in forms if form in result.out + result.err] == [], command


def rotate(estate):
    for file in (MAIN, VARIABLES, VALUES):
        estate.write(file, estate.read(file).replace(OLD, NEW).encode())


@pytest.mark.parametrize("name", ROUTES)
def test_a_secret_is_masked(estate, name):
    argument, declaration, value = ROUTES[name]
    add(add(in_audit(estate, argument), declaration, VARIABLES), value, VALUES).land()
    rotate(estate)
    assert "unlisted" in estate.check().kinds
    assert_hidden(estate)


@pytest.mark.parametrize("is_broken_on_base", [False, True])
@pytest.mark.parametrize("fault", ["locals { a = var.none }", "locals {"])
def test_a_secret_stays_masked_while_the_root_cannot_be_evaluated(estate, fault, is_broken_on_base):
    add(add(estate, SENSITIVE, VARIABLES), f'login = "{OLD}"', VALUES)
    estate.policy(forbid=[{"id": "frozen", "file": VALUES, "why": "Frozen."}])
    estate.write("infra/z.tf", fault if is_broken_on_base else "").land()
    rotate(estate.write("infra/z.tf", "" if is_broken_on_base else fault))
    assert "forbidden" in estate.check().kinds
    assert_hidden(estate)


def test_a_secret_on_the_line_of_a_refused_value_is_masked(estate):
    add(estate.replace(MAIN, "= 50", "= local.db.gb"), f'locals {{ db = {{ gb = 50, password = "{OLD}" }} }}').land()
    assert estate.replace(MAIN, "gb = 50", "gb = 900").check().kinds == ["out-of-bounds"]
    assert_hidden(estate)


def test_the_rest_of_an_object_that_holds_a_secret_is_shown_and_repaired(estate):
    add(
        estate.replace(MAIN, "= 50", "= local.db.gb"), SENSITIVE + "\nlocals {\n db = { gb = 50, login = var.login }\n}"
    )
    add(estate, f'login = "{OLD}"', VALUES).land()
    assert estate.replace(MAIN, "gb = 50", "gb = 900").check().json["repair"]["edits"][0]["value"] == 500


def test_a_secret_stays_masked_when_the_last_resource_that_reads_it_is_deleted(estate):
    reader = 'resource "a" "b" { password = var.users.app.pw }'
    add(add(estate, 'variable "users" {}\n' + reader), f'users = {{ app = {{ pw = "{OLD}" }} }}', VALUES).land()
    rotate(estate.replace(MAIN, reader, ""))
    assert VALUES in [error.file for error in estate.check().errors]
    assert_hidden(estate)


def test_a_patch_shows_the_lines_after_a_secret(estate):
    add(estate, SENSITIVE).write(VALUES, f'login = "{OLD}"\n' + estate.read(VALUES)).land()
    assert "+  orders = {" in estate.replace(VALUES, "orders", "sales").run("fix", "--undo", "--diff").out
    assert_hidden(estate)
