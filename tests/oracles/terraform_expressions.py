"""Generates expressions. Most have the types that they need, and some do not."""

import json

VARIABLES = """
variable "names" {
  type    = list(string)
  default = ["b", 1, true]
}
variable "no_names" {
  type    = list(string)
  default = []
}
variable "zones" {
  type    = set(string)
  default = ["c", "a", "c", "B"]
}
variable "sizes" {
  type    = map(number)
  default = { b = "2", a = 1.5 }
}
variable "mixed" {
  type    = map(any)
  default = { a = 1, b = "x" }
}
variable "unset" {
  type    = string
  default = null
}
variable "databases" {
  type = map(object({
    class  = string
    size   = optional(number, 20)
    window = optional(string)
    tuning = optional(object({ a = optional(bool, true) }), {})
    extra  = optional(any)
  }))
  default = { a = { class = "s", size = null, other = 1, extra = 1 }, b = { class = 7, size = "5", extra = "x" } }
}
variable "rules" {
  type    = set(object({ port = number, name = string }))
  default = [{ port = 80, name = "web" }, { port = 443, name = "web" }, { port = 9, name = "db" }]
}
"""
_TEXTS = ["", "a", "b", "a-b", "Hello World", " x ", "5", "010", "1.50", "-3", "1e2", "true", "0", "a,b,,c", "é", "x\n"]
_TEXTS += ["a/b/c.tf", "/", "<&>", '"', "$", "%", "#c", "/*", "\\", "db.t4g.small", "../x/", "aGk="]
_LITERALS = {
    "number": ["0", "1", "2", "3", "7", "10", "010", "0.1", "0.2", "1.1", "2.5", "1e3", "1.5e-2", "100", "-1", "-7"],
    "bool": ["true", "false"],
    "text": [*(json.dumps(text) for text in _TEXTS), '"\\u00e9\\t$${x}%%{y}"', "var.unset"],
    "list": ["[]", "var.names", "var.no_names", "var.zones", "var.rules", '["a", "b"]', "[1, 2, 3]"],
    "map": ["{}", "var.sizes", "var.mixed", "var.databases", "var.databases.a"],
}
_YAML = [
    "a: 1\nb: [x, 2.5, true, ~]\n",
    "- 03:00-04:00\n- 10Gi\n- 1.2.3\n- '5'\n- db.t4g.small\n",
    "a: yes\nb: 010\n",
    "a: &x {b: 1}\nc: *x\nd: |\n  text\n",
    "1: a\n",
    "- 12:30\n- -\n- 10.0.0.0/8\n- 1-2\n",
]
# In a form, <KIND> is replaced by an expression of that kind, and <any> by one of any kind.
_FORMS = {
    "number": [
        *(f"<number> {sign} <number>" for sign in "+-*/%"),
        *("-<number>", "(<number>)", "length(<list>)", "length(<map>)", "length(<text>)", "tonumber(<text>)"),
        *("min(<number>, <number>)", "max(<list>...)", "abs(<number>)", "ceil(<number>)", "floor(<number>)"),
        *("sum([<number>, <number>])", "index(<list>, <any>)", "pow(<number>, <number>)", 'parseint("11", 2)'),
        "length(<list>) / length(<list>)",
    ],
    "bool": [
        *(f"<number> {sign} <number>" for sign in ("<", "<=", ">", ">=", "==")),
        *("<any> == <any>", "<any> != <any>", "<list> == <list>", "<map> == <map>", "<any> == null", "!<bool>"),
        *("<bool> && <bool>", "<bool> || <bool>", "can(<any>)", "contains(<list>, <any>)", "tobool(<text>)"),
        *("startswith(<text>, <text>)", "endswith(<text>, <text>)", "strcontains(<text>, <text>)"),
        *("alltrue([<bool>, <bool>])", "anytrue([<bool>, null])", 'can(regex("^[a-z]+$", <text>))'),
    ],
    "text": [
        *('"${<any>}"', '"a ${<text>} #${<number>} "', '" a ${~ <text> ~} b "', '"${<bool>}${<text>}"'),
        *('"%{if <bool>} a %{else}${<number>}%{endif}"', '"%{for k, v in <list> ~} ${k}=${v}, %{~ endfor}"'),
        "(<<EOT\n  a ${<text>}\n\n  // $${b} \\n\nEOT\n)",
        "(<<-EOT\n    a\n      ${<text>} b\n\n  \n    %{if <bool> ~}\n    c\n    %{~ endif}\n    EOT\n)",
        "(<<-EOT\n  %{for v in <list> ~}\n    - ${v}\n  %{endfor ~}\nEOT\n)",
        *(f"{name}(<text>)" for name in ("lower", "upper", "trimspace", "chomp", "basename", "dirname", "md5")),
        *(f"{name}(<text>, <text>)" for name in ("trim", "trimprefix", "trimsuffix")),
        *("base64encode(<text>)", "base64decode(<text>)", "tostring(<number>)", "jsonencode(<any>)"),
        *("join(<text>, <list>)", "substr(<text>, <number>, <number>)", "replace(<text>, <text>, <text>)"),
        *('replace(<text>, "/([a-z])(-?)/", "$2$1x$${1}$$")', 'replace(<text>, "/b*/", "-")'),
        *('format("%s-%d%%", <any>, <number>)', 'format("%03d|%5s|%-4s|%v", <number>, <text>, <text>, <any>)'),
        'regex("[a-z]+", <text>)',
    ],
    "list": [
        *("[<any>, <any>]", "[<text>, <text>, <text>]", "[<number>, <number>]", "[<map>, <map>]", "[<list>, <list>]"),
        *(f"{name}(<list>)" for name in ("tolist", "toset", "flatten", "distinct", "compact", "sort", "reverse")),
        *(f"{name}(<list>, <list>)" for name in ("concat", "setunion", "setintersection", "setsubtract")),
        *("setproduct(<list>, <list>)", "coalescelist(<list>, <list>)", "slice(<list>, <number>, <number>)"),
        *("keys(<map>)", "values(<map>)", "split(<text>, <text>)", "range(<number>)", "range(<number>, <number>)"),
        *("range(<number>, <number>, <number>)", 'regexall("([a-z])(-)?", <text>)', "(<any>)[*]", "(<list>)[*].a"),
        *("[for k, v in <list> : [k, v] if <bool>]", "[for k, v in <map> : k]", "values(var.databases).*.size"),
    ],
    "map": [
        *("{ a = <any>, b = <any> }", "{ a = <number> }", "{ (<text>) = <any>, a : <text> }", "tomap(<map>)"),
        *("{\n  x = var.names\n  (<text>) = 1\n  null = 2\n}", "merge(<map>, <map>)", "merge(<map>, null)"),
        *("zipmap(<list>, <list>)", "{ for k, v in <list> : v => k }", "{ for k, v in <map> : <text> => v... }"),
        *("merge([<map>, <map>]...)", 'regex("(?P<first>[a-z])(?P<more>.*)", <text>)'),
    ],
}
_OF_ANY_KIND = [
    *("<bool> ? <own> : <own>", "<bool> ? <own> : <any>", "<bool> ? <own> : <bool> ? <own> : null"),
    *("(<bool> ? <own> : <own>)", "try(<any>, <own>)", "coalesce(<own>, <any>)", "lookup(<map>, <text>, <own>)"),
    *("[<own>, <any>][<number>]", "{ a = <own> }.a", "(<map>)[<text>]", "element(<list>, <number>)", "one([<own>])"),
    *("jsondecode(jsonencode(<own>))", *(f"yamldecode({json.dumps(text)})" for text in _YAML[:1]), "(<list>).0"),
]


def expression(chance, kind="any", depth=3):
    if kind == "any" or chance.random() < 0.03:
        if chance.random() < 0.06:
            return chance.choice(["null", *(f"yamldecode({json.dumps(text)})" for text in _YAML)])
        kind = chance.choice(list(_FORMS))
    if depth == 0 or chance.random() < 0.25:
        return chance.choice(_LITERALS[kind])
    form = chance.choice(_OF_ANY_KIND if chance.random() < 0.2 else _FORMS[kind]).replace("<own>", f"<{kind}>")
    for name in ("any", *_FORMS):
        form = form.replace(f"<{name}>", f"\0{name}\0")
    parts = form.split("\0")
    parts[1::2] = [expression(chance, name, depth - 1) for name in parts[1::2]]
    return "".join(parts)
