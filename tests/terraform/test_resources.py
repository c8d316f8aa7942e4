"""The resources and fields that the guard reads from a Terraform root."""

import json
import re
import subprocess
import sys

import pytest

from gitops_guard.render.terraform.functions import table
from tests.support.repos import ROOT, clean_env
from tests.support.tofu import evaluated
from tests.terraform.estate import AUDIT, MAIN, ORDERS, SOURCE, VALUES, add, fields


def bodies(files, **options):
    result = evaluated({"main.tf": files} if isinstance(files, str) else files, **options)
    assert hasattr(result, "docs"), result
    return {" ".join(filter(None, (doc.namespace, doc.resource))): doc.body for doc in result.docs}


def test_count_and_for_each_name_their_instances():
    text = """
        resource "a" "counted" {
          count = 2
          size  = count.index + 1
        }
        resource "a" "keyed" {
          for_each = toset(["eu"])
          region   = each.value
          first    = a.counted[0].size
        }
        resource "a" "none" { count = 0 }
        resource "a" "off" {
          lifecycle { enabled = false }
        }
    """
    assert bodies(text) == {
        "a/counted[0]": {"size": 1},
        "a/counted[1]": {"size": 2},
        'a/keyed["eu"]': {"region": "eu", "first": 1},
    }


def test_nested_and_dynamic_blocks_are_fields():
    text = """
        resource "a" "b" {
          unset = null
          settings { tier = "x" }
          parameter {
            name  = "work_mem"
            value = 1
          }
          dynamic "parameter" {
            for_each = { jit = 0 }
            iterator = item
            content {
              name  = item.key
              value = item.value
            }
          }
          dynamic "ingress" {
            for_each = [80, 443]
            content { port = ingress.value }
          }
          dynamic "never" {
            for_each = []
            content {}
          }
          provisioner "local-exec" {
            when    = destroy
            command = "echo ${self.settings[0].tier}"
          }
        }
    """
    assert bodies(text)["a/b"] == {
        "settings": {"tier": "x"},
        "parameter": [{"name": "jit", "value": 0}, {"name": "work_mem", "value": 1}],
        "ingress": [{"port": 80}, {"port": 443}],
        "provisioner": {"local-exec": {"when": "destroy", "command": "echo x"}},
    }


def test_every_other_block_that_alters_a_plan_is_a_resource():
    text = """
        terraform {
          backend "s3" { bucket = "state" }
        }
        terraform { required_version = ">= 1" }
        provider "aws" { region = "eu" }
        provider "aws" {
          alias  = "us"
          region = "us"
        }
        data "aws_vpc" "main" { provider = aws.us }
        output "size" {
          description = "Not in a plan."
          value       = 2
        }
        module "queue" {
          source = "example.com/acme/queue/aws"
          kept   = null
        }
        import {
          for_each = ["x"]
          to       = a.b[each.value]
          id       = each.value
        }
        removed {
          from = a.old
          lifecycle { destroy = false }
        }
        check "up" {
          data "http" "page" { url = "http://example.com" }
        }
    """
    assert bodies(text) == {
        "terraform/settings": {"required_version": ">= 1", "backend": {"s3": {"bucket": "state"}}},
        "provider/aws": {"region": "eu"},
        "provider/aws.us": {"region": "us"},
        "data/aws_vpc.main": {"provider": "aws.us"},
        "output/size": {"value": 2},
        "module/queue": {"source": "example.com/acme/queue/aws", "kept": None},
        'import/a.b["x"]': {"id": "x"},
        "removed/a.old": {"lifecycle": {"destroy": False}},
        "check/up": {"data": {"http": {"page": {"url": "http://example.com"}}}},
    }


def test_a_module_of_the_repository_gives_resources_and_outputs():
    files = {
        "root/main.tf": """
            module "db" {
              source    = "../modules/db"
              for_each  = { eu = 2 }
              size      = each.value
              providers = { aws = aws.eu }
            }
            resource "a" "b" { sizes = [for db in module.db : db.doubled] }
        """,
        "modules/db/main.tf": """
            variable "size" { type = string }
            resource "aws_db" "this" { note = "${file("${path.module}/note.txt")}${var.size}" }
            output "doubled" { value = var.size * 2 }
        """,
        "modules/db/note.txt": "size ",
    }
    assert bodies(files, path="root", namespace="rds") == {
        'rds.module.db["eu"] aws_db/this': {"note": "size 2", "provider": "aws.eu"},
        "rds a/b": {"sizes": [4]},
    }


@pytest.mark.parametrize("source", ["./m", "example.com/acme/m/aws"])
def test_two_modules_may_feed_each_other(source):
    call = 'module "{}" {{\n source = "{}"\n given = {}\n}}\n'
    files = {
        "main.tf": call.format("a", source, "module.b.own") + call.format("b", source, "module.a.own"),
        "m/main.tf": 'variable "given" {}\noutput "own" { value = 1 }\noutput "echo" { value = var.given }\n',
    }
    assert len(bodies(files)) == (0 if source == "./m" else 2)


def test_variables_are_read_in_terraforms_order_and_the_last_replaces_the_whole_value():
    names = ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars", "z.tfvars", "y.tfvars"]
    files = {"main.tf": 'variable "v" { default = { default = 1 } }\noutput "v" { value = var.v }\n'}
    for name in names:
        files[name] = json.dumps({"v": {name: 1}}) if name.endswith("json") else f'v = {{ "{name}" = 1 }}\n'
        named = tuple(file for file in names[4:] if file in files)
        assert bodies(files, var_files=named)["output/v"] == {"value": {name: 1}}
    assert bodies(files, var_files=named, variables=(("v", "7"),))["output/v"] == {"value": 7}


def test_override_files_merge_arguments_and_replace_blocks():
    files = {
        "main.tf": """
            variable "size" { default = 1 }
            locals { zone = "a" }
            resource "a" "b" {
              kept = var.size
              zone = local.zone
              size = 1
              rule { port = 1 }
              rule { port = 2 }
              lifecycle { prevent_destroy = true }
            }
        """,
        "a_override.tf": 'resource "a" "b" {\n size = 2\n rule { port = 3 }\n lifecycle { ignore_changes = all }\n}\n',
        "override.tf.json": '{"resource": {"a": {"b": {"size": 3}}}, "locals": {"zone": "z"}}',
        "v_override.tofu": 'variable "size" { default = 9 }\n',
    }
    assert bodies(files)["a/b"] == {
        "kept": 9,
        "zone": "z",
        "size": 3,
        "rule": {"port": 3},
        "lifecycle": {"prevent_destroy": True, "ignore_changes": ["all"]},
    }


def test_json_gives_the_fields_that_the_native_syntax_gives():
    native = """
        variable "sizes" {
          type    = map(object({ gb = optional(number, 5) }))
          default = { "$${x}" = {} }
        }
        resource "a" "b" {
          for_each   = var.sizes
          size       = each.value.gb
          note       = "is ${each.key}\\n"
          tags       = { team = "shop" }
          depends_on = [a.c]
          settings { tier = "x" }
          parameter {
            name  = "jit"
            value = 0
          }
          dynamic "rule" {
            for_each = [1, 2]
            content { port = rule.value }
          }
          lifecycle { ignore_changes = [tags] }
        }
    """
    body = {"//": "A comment.", "for_each": "${var.sizes}", "size": "${each.value.gb}", "note": "is ${each.key}\n"}
    body |= {"tags": {"team": "shop"}, "depends_on": ["a.c"], "settings": [{"tier": "x"}]}
    body |= {"parameter": {"name": "jit", "value": 0}, "lifecycle": {"ignore_changes": ["tags"]}}
    body |= {"dynamic": {"rule": {"for_each": [1, 2], "content": {"port": "${rule.value}"}}}}
    variable = {"type": "map(object({gb = optional(number, 5)}))", "default": {"${x}": {}}}
    text = json.dumps({"variable": {"sizes": variable}, "resource": [{"a": {"b": body}}]})
    assert bodies({"main.tf.json": text}) == bodies(native)
    assert bodies(native)['a/b["${x}"]']["size"] == 5


def test_a_tofu_file_hides_the_tf_file_of_the_same_name_and_other_files_are_not_read():
    files = {
        name: f'output "{name.replace(".", "_").lstrip("_")}" {{ value = 1 }}\n' for name in ("a.tf", "a.tofu", "b.tf")
    }
    assert set(bodies(files | {".hidden.tf": "{", "b.tf~": "{", "sub/c.tf": "{"})) == {"output/a_tofu", "output/b_tf"}


@pytest.mark.parametrize(
    "saved",
    [lambda text: b"\xef\xbb\xbf" + text, lambda text: text.replace(b"\n", b"\r\n"), lambda text: text.rstrip()],
    ids=["a byte order mark", "CRLF", "no last line end"],
)
def test_the_way_an_editor_saves_a_file_does_not_alter_its_resources(estate, saved):
    before = fields(estate)
    for path in (MAIN, VALUES):
        estate.write(path, saved(estate.read(path).encode()))
    assert (fields(estate), estate.check().changes) == (before, [])


def test_a_linked_file_is_read(estate):
    estate.write("shared/zone.tf", 'output "zone" { value = "a" }\n').link("infra/zone.tf", "../shared/zone.tf").land()
    [change] = estate.replace("shared/zone.tf", '"a"', '"b"').check().changes
    assert (change.resource, change.file, change.line) == ("output/zone", "shared/zone.tf", 1)


def test_a_root_and_a_module_may_each_have_a_resource_of_the_same_name(estate):
    estate.write("infra/m/main.tf", 'resource "aws_db_instance" "db" {\n  for_each = { orders = 1 }\n}\n')
    add(estate, 'module "m" { source = "./m" }').land()
    assert (
        estate.replace(VALUES, "100", "200").replace("apps/api.yaml", "'20'", "'21'").check("--author=dana").findings
        == []
    )


def test_two_roots_need_different_namespaces(estate):
    result = estate.policy(environments={"prod": [SOURCE, {"terraform": "other"}]}).run("lint")
    assert (result.status, "same namespace" in result.err) == (2, True)
    estate.write("other/main.tf", 'resource "aws_db_instance" "audit" {}\n')
    estate.policy(environments={"prod": [SOURCE, {"terraform": {"path": "other", "namespace": "eu"}}]})
    assert set(fields(estate)) == {ORDERS, AUDIT, f"eu {AUDIT}"}


@pytest.mark.parametrize(
    ("source", "words"), [("infr", "infr has no .tf files"), ({"path": "infra", "var_files": "x"}, "no file x")]
)
def test_a_path_that_names_nothing_is_exit_2(estate, source, words):
    result = estate.policy(environments={"prod": {"terraform": source}}).land().replace(VALUES, "100", "9").check()
    assert (result.status, words in result.err) == (2, True)


def test_the_parsers_are_loaded_only_for_a_policy_with_a_terraform_source(estate):
    script = "import sys; from gitops_guard.cli import run; run(['check'])\n"
    script += "print(sorted({'pygohcl', 'tree_sitter'} & sys.modules.keys()))"

    def loaded():
        estate.replace(VALUES, "grows", "grows on")
        done = subprocess.run([sys.executable, "-c", script], cwd=estate.path, env=clean_env(), capture_output=True)
        return done.stdout.splitlines()[-1]

    assert loaded() == b"['pygohcl', 'tree_sitter']"
    estate.policy(environments=None, invariants=None).land()
    assert loaded() == b"[]"


def test_the_manual_lists_the_functions_that_are_evaluated():
    page = (ROOT / "docs/terraform.md").read_text(encoding="utf-8")
    listed = page.partition("It knows these functions:\n\n")[2].partition("\n\n")[0]
    by_the_evaluator = {"try", "can", "file", "fileexists", "fileset", "templatefile"}
    assert set(re.findall(r"`(\w+)`", listed)) == table._FUNCTIONS.keys() | by_the_evaluator
