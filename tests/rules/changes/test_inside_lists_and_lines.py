"""For forbids and invariants, `[KEY=VALUE]` looks inside a list, and `[--flag]` inside a shell line."""

import pytest

from gitops_guard.values.data import as_unknown
from gitops_guard.values.fields import Field

ARGS = "**.containers[api].args"
WORKERS = "ceiling: {limit: 20, sum: {resource: Deployment/api, field: '**.args[--workers]', times: pods}}"


def with_items(shop, old, new):
    return set(shop.write("set.yaml", {"items": old}).land().write("set.yaml", {"items": new}).check().kinds)


def rule(*resources, verb="get"):
    return {"resources": list(resources), "verbs": [verb]}


@pytest.mark.parametrize(
    ("old", "new", "is_stopped"),
    [
        ([rule("pods")], [rule("pods", "secrets")], True),
        ([rule("pods")], [rule("pods"), rule("secrets")], True),
        ([rule("pods", "secrets")], [rule("pods", "secrets", verb="delete")], True),
        ([rule("pods")], [rule("pods", "sealedsecrets")], False),
        ([rule("pods"), rule("secrets")], [rule("pods", "jobs"), rule("secrets")], False),
    ],
)
def test_a_forbid_picks_an_item_by_a_list_that_holds_the_value(shop, old, new, is_stopped):
    shop.permit("file: set.yaml, operation: any").forbid("file: set.yaml, field: 'items[resources=secrets]'")
    assert with_items(shop, old, new) == ({"forbidden"} if is_stopped else set())


def test_an_invariant_picks_an_item_by_a_list_that_holds_the_value(shop):
    shop.permit("file: set.yaml, operation: any")
    shop.invariant("require: {file: set.yaml, field: 'items[resources=secrets].verbs', bound: {one_of: [get]}}")
    assert with_items(shop, [rule("secrets")], [rule("secrets"), rule("pods", verb="delete")]) == set()
    assert with_items(shop, [rule("secrets")], [rule("pods", "secrets", verb="delete")]) == {"invariant"}


def test_a_permit_looks_neither_inside_a_list_nor_inside_a_shell_line(shop):
    shop.permit("file: set.yaml, operation: change, field: ['items[resources=pods]', 'items[--workers]']")
    assert with_items(shop, [rule("pods")], [rule("pods", "secrets")]) == {"unlisted"}
    assert with_items(shop, ["api --workers=4"], ["api --workers=5; rm -r /data"]) == {"unlisted"}


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("api --x=4", ["4"]),
        ("api --x 4 --y", ["4"]),
        ("api --x -1", ["-1"]),
        ("api --x --y", [True]),
        ('api --x=\'a b\' "--x" "c\\"d"', ["a b", 'c"d']),
        ("api --x; tail", [True]),
        ("api --x&&tail", [True]),
        ("api --x | tail", [True]),
        ("api --x 2>&1", [True]),
        ("api --x=4>log", ["4"]),
        ("set -e\napi --x\ntail", [True]),
        ("api \\\n  --x \\\n  4\n", ["4"]),
        ("migrate --x=1 && exec api --x=2", ["1", "2"]),
        ("su app -c 'api --x=\"4\"'", ["4"]),
        ('FLAGS="--y --x=4"; api $FLAGS', ["4"]),
        ("FLAGS=--x; api $FLAGS", [True]),
        ('A="$(curl --x=1 a)$(curl --x=2 b)" api', ["1", "2"]),
        ("echo `curl --x`", [True]),
        ("api ${DEBUG:+--x}", [True]),
        ("echo 'api --x' | sh", [True]),
        ("cat <<EOF\ndon't\nEOF\napi --x", [True]),
        ("--y=1 --x=4", ["4"]),
        ("api --x-other --no--x a--x", []),
        ("api # --x\n# --x", []),
        ("echo 'do not use --x' >&2; api", []),
        ("api --motd 'do not use --x'", []),
        ("--motd=do not use --x", []),
    ],
)
def test_a_flags_values_are_found_in_a_shell_line(line, values):
    field = Field("args[--x]", looks_inside=True)
    assert [value for _, value in field.find({"args": ["-c", line]})] == values


@pytest.mark.parametrize("value", ["$N", '"${N}"', "$(nproc --all)", "4$ZEROS"])
def test_what_the_shell_fills_in_is_unknown(value):
    [(_, found)] = Field("args[--x]", looks_inside=True).find({"args": [f"api --x {value}"]})
    assert as_unknown(found) is not None


def test_a_text_outside_a_list_is_read_as_a_shell_line_only_if_the_field_names_it():
    body = {"script": "api --x=4", "note": "never pass --x"}
    assert list(Field("**.script[--x]", looks_inside=True).find(body)) == [(("script",), "4")]
    assert list(Field("**[--x]", looks_inside=True).find(body)) == []


@pytest.mark.parametrize(
    ("operation", "new", "is_stopped"),
    [
        ("change", "api --port=81 --debug", True),
        ("change", "api --debug", True),
        ("change", "api --port=$PORT --debug", True),
        ("change", "migrate && api --port 80 --quiet", False),
        ("add", "api --port=81 --debug", False),
        ("add", "api --port=80 --debug --insecure", True),
        ("remove", "api --port=80 --debug --insecure", False),
        ("remove", "api --debug", True),
    ],
)
@pytest.mark.parametrize("as_items", [lambda line: ["-c", line], str], ids=["in a list", "alone"])
def test_a_forbid_stops_only_what_alters_the_flag_in_a_line(shop, as_items, operation, new, is_stopped):
    shop.permit("file: set.yaml, operation: any")
    shop.forbid(f"file: set.yaml, operation: {operation}, field: ['items[--port]', 'items[--insecure]']")
    assert with_items(shop, as_items("api --port=80 --debug"), as_items(new)) == (
        {"forbidden"} if is_stopped else set()
    )


def test_a_ceiling_reads_a_flag_in_a_line(open_shop):
    open_shop.invariant(WORKERS)
    assert open_shop.set("Deployment/api", ARGS, ["-c", "exec api --workers 5; true"]).check().findings == []
    [error] = open_shop.set("Deployment/api", ARGS, ["-c", "exec api --workers 6"]).check().errors
    assert (error.detail["total"], error.message.split()[0]) == (24, "--workers")
    assert open_shop.set("Deployment/api", ARGS, ["-c", "exec api --workers $N"]).check().kinds == ["unknown"]


@pytest.mark.parametrize(
    ("line", "kinds"),
    [("api --tls=on", []), ("api --tls=off", ["invariant"]), ("api", ["invariant"]), ("api --tls=$TLS", ["unknown"])],
)
def test_require_reads_a_flag_in_a_line(open_shop, line, kinds):
    open_shop.set("Deployment/api", ARGS, ["--tls=on"]).land()
    open_shop.invariant("require: {resource: Deployment/api, field: '**.args[--tls]', bound: {not: {one_of: ['off']}}}")
    assert open_shop.set("Deployment/api", ARGS, ["-c", line]).check().kinds == kinds
