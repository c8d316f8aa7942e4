"""The targets for Terraform's evaluator and for its editor, with their seeds."""

import json
import re
from contextlib import suppress

from gitops_guard.read.editor import documents_in, edited
from gitops_guard.read.field_edits import CannotEdit, FieldAction, FieldEdit
from gitops_guard.render.inputs import RenderFault
from gitops_guard.render.terraform.functions.table import _FUNCTIONS
from gitops_guard.values.data import fingerprint
from tests.support.tofu import evaluated

BESIDE = {
    "m/main.tf": 'variable "a" { default = 1 }\noutput "b" { value = [var.a] }\nresource "c" "d" { e = var.a }\n',
    "t.txt": "%{ for x in a }${x},%{ endfor ~}\n",
    "inputs.tf": 'variable "u" {}\nvariable "s" {\n  default   = "not-for-a-report"\n  sensitive = true\n}\n',
}


def _outcome(file, data):
    result = evaluated(BESIDE | {file: data})
    if isinstance(result, RenderFault):
        assert result.problem and result.cure
        return None
    json.dumps([doc.body for doc in result.docs], allow_nan=False)
    assert len({doc.identity for doc in result.docs}) == len(result.docs), "no resource hides another"
    return {doc.identity: fingerprint(doc.body) for doc in result.docs}


def terraform(data):
    """Evaluates the bytes as a Terraform file, and also as one expression."""
    for text in (data, b'output "a" {\n  value = (\n' + data + b"\n  )\n}\n"):
        resources = _outcome("main.tf", text)
        if resources is not None and not text.startswith(b"\xef\xbb\xbf"):
            is_same = _outcome("main.tf", b"# A note.\n" + text) == resources
            assert is_same or b"main.tf" in text, "a comment is no change, unless a function reads the file"


def terraform_words(data):
    """Lets each three bytes swap a value or a function in a seed, so that the syntax stays valid.

    Most mutations of raw bytes never get past the parser.
    """
    seeds = _FILES + _EXPRESSIONS
    text = seeds[data[0] % len(seeds)] if data else ""
    for place, kind, choice in zip(data[1:60:3], data[2::3], data[3::3], strict=False):
        pattern, words = (_CALLED, sorted(_FUNCTIONS)) if kind % 3 == 0 else (_VALUE, _VALUES)
        if matches := list(pattern.finditer(text)):
            start, end = matches[place % len(matches)].span()
            text = text[:start] + words[choice % len(words)] + text[end:]
    terraform(text.encode())


def terraform_json(data):
    _outcome("main.tf.json", data)


def _keys_in(value, keys):
    members = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    for key, member in members:
        yield (*keys, key), member
        yield from _keys_in(member, (*keys, key))


def terraform_edits(data):
    """Checks that each edit is either right or refused, and that a restored literal has its old bytes.

    The editor itself reads each result back.
    """
    try:
        documents = documents_in("terraform", data)
    except CannotEdit:
        return
    for keys, value in list(_keys_in(documents, ()))[:12]:
        with suppress(CannotEdit):
            shorter = edited("terraform", data, [FieldEdit(FieldAction.REMOVE, keys)])
            edited("terraform", shorter, [FieldEdit(FieldAction.ADD, keys, value, keys)], data)
        if type(value) in (str, int, bool):
            with suppress(CannotEdit):
                changed = edited("terraform", data, [FieldEdit(FieldAction.SET, keys, 'a"${b}')])
                restored = edited("terraform", changed, [FieldEdit(FieldAction.SET, keys, value, keys)], data)
                assert restored == data or b"\r" in data


_FILES = [
    'variable "v" {\n  type = map(object({ a = optional(number, 2), b = set(string) }))\n'
    '  default = { x = { b = [1, "c"] } }\n  validation {\n    condition = true\n    error_message = "e"\n  }\n}\n'
    'resource "a" "b" {\n  for_each = var.v\n  n = each.value.a # note\n}\n',
    'resource "a" "b" {\n  count = 2\n  dynamic "p" {\n    for_each = { k = 1 }\n    iterator = i\n'
    "    content { name = i.key }\n  }\n  lifecycle {\n    ignore_changes = [p, t[0]]\n"
    '    replace_triggered_by = [a.c.x]\n  }\n}\nresource "a" "c" { x = a.b[*].id }\n',
    'module "m" {\n  source = "./m"\n  for_each = toset(["x"])\n  a = var.s\n  providers = { c = c.n }\n}\n'
    'provider "c" { alias = "n" }\nmoved {\n  from = module.o[0].c.d\n  to = module.m["x"].c.d\n}\n',
    'locals {\n  a = <<-T\n    x ${local.b[0]}\n    T\n  b = [1, 2.5e1,\n "c"]\n}\ndata "a" "b" { c = local.a }\n'
    'import {\n  to = a.b\n  id = "c"\n}\nremoved { from = a.c }\nterraform {\n  backend "s3" { k = 1 }\n}\n',
    'module "r" {\n  source = "a/b/c"\n  count = var.u\n}\noutput "o" { value = module.r[0].x }\n'
    'check "c" {\n  data "a" "b" {}\n  assert { condition = data.a.b.c }\n}\n',
]
_EXPRESSIONS = [
    '{ for k, v in merge({ a = 1 }, var.u) : upper(k) => v * 2 / 3 % 4... if !(v >= 1) && k != "b" }',
    'true ? tolist(["a", null]) : flatten([[1], setproduct([2], range(1, 9, 2))[*][0]])',
    'format("%03d %s %.2f %q %v", 1, lookup(zipmap(["a"], [2]), "a", null), pow(2, 0.5), var.s, [max([1]...)])',
    'try(regex("(?P<a>b+)", replace("ab", "/a/", "$0")).a, substr(trim("ab", "a"), -1, 2), element([], -1))',
    '[templatefile("t.txt", { a = fileset(path.module, "**/*.tf") }), jsondecode("[1.5]"), yamldecode("a: b")]',
    '"%{ if can(tonumber("1")) ~} \\u00e9$${a} %{ else }${jsonencode(slice(sort(split(",", "b,a")), 0, 1))}%{ endif }"',
    'coalesce(one(distinct(compact(["", base64decode("YQ==")]))), sum([floor(1.5)]), index(keys({ a = 1 }), "a"))',
]
_CALLED = re.compile(r"\w+(?=\()")
_VALUE = re.compile(r'(?:(?<=[=,?:] )|(?<=[(\[]))(?:"[^"]*"|[\w.]+(?![\w.(]| =|,? ?\w* in )|\[[^][]*\]|\{[^{}\n]*\})')
_VALUES = [
    *("0", "-1", "2", "0.1", "1e300", "1e-300", "9007199254740993", "1 / 0", "true", "null", "var.u", "var.s"),
    *(
        '""',
        '"a"',
        '"1"',
        '"é\\n"',
        '"%"',
        '"/(/"',
        '"../t.txt"',
        '"t.txt"',
        '"{"',
        '"a${1}"',
        '"%{ if true }a%{ endif }"',
    ),
    *("[]", "[1]", "[1, 2]", '["a", null]', "[[1], {}]", "{}", "{ a = 1 }", '{ ("a") = null, b = [1] }', "[1][0]"),
    *("abs(1)", "abs()", "max(1, 2)", "max(1, 2, 3)", "toset([1])", "tomap({ a = 1 })", "tolist([])", "max([1]...)"),
    *("(true ? 1 : 2)", "(1 + 2)", "(1 % 2)", "(1 == 2)", "(true && true)", "(-(1))", "(1)[*]", "(1).a", "(1)[1]"),
    *("[for x in [1] : x]", "{ for k, x in [1] : (k) => x }", "{ for x in [1] : (1) => x... if (true) }"),
    *("a.b", "a.c.x", "each", "each.value", "count.index", "module.m", "local.a", "var.v", "path", "self", "any"),
    *("list(any)", "set(bool)", "tuple([string])", "object({ a = optional(any, 1) })"),
]
SEEDS = {
    "terraform": _FILES + _EXPRESSIONS,
    "terraform_words": [chr(number) + "a seed" for number in range(len(_FILES + _EXPRESSIONS))],
    "terraform_json": [
        '{"variable": {"v": {"type": "list(number)", "default": [1]}}, "locals": [{"a": "${var.v[0]}x"}], '
        '"resource": {"a": {"b": {"count": 2, "//": "c", "p": [{"name": "n"}], "lifecycle": {"ignore_changes": ["p"]}, '
        '"dynamic": {"q": {"for_each": [1], "content": {"r": "${q.value}"}}}}}}}',
        '{"module": {"m": {"source": "./m", "a": {"${var.s}": null}, "providers": {"c": "c.n"}}}, '
        '"moved": [{"from": "a.b", "to": "module.m.c.d"}], "output": {"o": {"value": "${module.m.b}"}}}',
    ],
    "terraform_edits": [*_FILES, 'a = { b = [1, "c"], d = { e = true } } // f\ng = [\n  1, # h\n  2\n]\n'],
}
