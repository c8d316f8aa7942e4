"""A value that only Terraform can work out meets no bound, and changes when its inputs change."""

import pytest

from tests.terraform.estate import ANY_RESOURCE, AUDIT, DISK, MAIN, VALUES, add, changes, in_audit

OPEN_BESIDE_DISK = [DISK, {"id": "rest", "resource": "!aws_db_instance/*", "operation": "any"}]
QUEUE = 'module "queue" {\n  source  = "example.com/acme/queue/aws"\n  version = "1.0.0"\n  days    = 4\n}'


@pytest.mark.parametrize(
    ("expression", "declaration"),
    [
        ("data.a.b.value", 'data "a" "b" { name = "one" }'),
        ("data.a.b.id", 'data "a" "b" { name = "one" }'),
        ("terraform_data.a.output", 'resource "terraform_data" "a" { input = "one" }'),
        ("random_id.a.id", 'resource "random_id" "a" { prefix = "one" }'),
        ("module.a.size", 'module "a" {\n source = "example.com/a/b/c"\n tier = "one"\n}'),
        ("parseint(local.a, 36)", 'locals { a = "one" }'),
        ("var.outside ? local.a : 1", 'variable "outside" {}\nlocals { a = length("one") }'),
        ("[for x in var.outside : local.a][0]", 'variable "outside" {}\nlocals { a = "one" }'),
        ("try(var.outside.size, local.a)", 'variable "outside" {}\nlocals { a = "one" }'),
        ("var.outside.a", 'variable "outside" { type = object({ a = optional(string, "one") }) }'),
        ('var.outside[*].sizes["one"][0]', 'variable "outside" {}'),
        ("a.b[0].size", 'variable "n" {}\nresource "a" "b" {\n count = var.n\n size = "one"\n}'),
    ],
)
def test_an_unknown_argument_changes_when_its_inputs_change(estate, expression, declaration):
    add(estate.replace(MAIN, "= 50", f"= {expression}"), declaration).policy(permit=OPEN_BESIDE_DISK).land()
    [error] = estate.replace(MAIN, '"one"', '"eleven"').check().errors
    assert (error.kind, error.resource, "meets no bound" in error.message) == ("out-of-bounds", AUDIT, True)


def test_an_unknown_argument_changes_when_a_file_that_it_hashes_changes(estate):
    estate.replace(MAIN, "= 50", '= length(filemd5("a.zip"))').write("infra/a.zip", b"\xff\0").land()
    assert estate.write("infra/a.zip", b"\xff\1").check().kinds == ["out-of-bounds"]


def test_rewriting_an_unknown_argument_with_the_same_inputs_is_not_a_change(estate):
    add(in_audit(estate, '  name = "db-${data.a.b.value}"'), 'data "a" "b" {}').land()
    add(
        estate.replace(MAIN, "db-${data.a.b.value}", "${local.start}-${local.end}"),
        'locals {\n start = "db"\n end = data.a.b.value\n}',
    )
    assert estate.check().changes == []


def test_an_in_place_update_does_not_change_the_identifiers_of_a_resource(estate):
    add(estate, QUEUE + '\noutput "hosts" { value = [aws_db_instance.audit.address, module.queue.queue_url] }').land()
    result = estate.replace(MAIN, "= 50", "= 60").replace(MAIN, "= 4", "= 5").check()
    assert changes(result) == [("change", AUDIT, "allocated_storage"), ("change", "module/queue", "days")]


def test_a_limit_that_becomes_unknown_fails_for_a_person_too(estate):
    add(estate.replace(MAIN, "each.value.class", "var.class"), 'variable "class" {}')
    [error] = estate.check("--author", "dana").errors
    assert (error.kind, "var.class, which the repository does not set" in error.message) == ("unknown", True)


@pytest.mark.parametrize(
    ("old", "new"),
    [("1.0.0", "1.1.0"), ("acme", "other"), (QUEUE, ""), ("= 4", "= 4\n  create_queue = false")],
    ids=["version", "source", "gone", "switched off"],
)
def test_the_effect_of_changing_an_external_module_is_unseen(estate, old, new):
    add(estate, QUEUE).policy(permit=ANY_RESOURCE).land()
    assert estate.replace(MAIN, "= 4", "= 5").check().findings == []
    estate.git("checkout", MAIN)
    assert [(found.kind, found.resource) for found in estate.replace(MAIN, old, new).check().findings] == [
        ("unseen", "module/queue")
    ]


@pytest.mark.parametrize(
    "block",
    [
        'resource "a" "b" { count = length(EXPANSION) }',
        'resource "a" "b" { for_each = EXPANSION }',
        'resource "a" "b" {\n lifecycle { enabled = EXPANSION }\n}',
        'resource "a" "b" {\n dynamic "rule" {\n for_each = EXPANSION\n content { port = rule.value }\n }\n}',
        'module "m" {\n source = "./m"\n for_each = EXPANSION\n}',
    ],
)
def test_a_change_to_an_unknown_count_or_for_each_is_unseen(estate, block):
    estate.write("infra/m/main.tf", 'resource "a" "b" {}\n').policy(permit=ANY_RESOURCE)
    add(estate, block.replace("EXPANSION", "data.x.y.one") + '\ndata "x" "y" {}').land()
    assert estate.replace(VALUES, "100", "200").check().findings == []
    assert [finding.kind for finding in estate.replace(MAIN, ".one", ".two").check().findings] == ["unseen"]
