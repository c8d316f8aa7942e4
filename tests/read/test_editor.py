"""The editor sets, removes and restores fields, and keeps the rest of a file as it is."""

import random

import pytest
from hypothesis import Phase, given, settings

from gitops_guard.compare.edits import edits_of
from gitops_guard.diff.documents import compare_docs
from gitops_guard.diff.revert import restoring_edits, reverted
from gitops_guard.policy_tests.field_values import with_value
from gitops_guard.read import yaml_outline
from gitops_guard.read.editor import edited, written_anew
from gitops_guard.read.field_edits import CannotEdit
from gitops_guard.read.files import read_file
from gitops_guard.values.data import ABSENT, Item, same
from gitops_guard.values.fields import path_text
from tests.soundness import shops
from tests.support.documents import STYLES, maps
from tests.support.seeds import seeds

CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"
POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: %s}  # note\n"


def changes_in(file, old, new):
    return compare_docs(read_file(file, old).docs, read_file(file, new).docs)


def restored(file, old, new, changes):
    return edited(changes[0].doc.syntax, new, restoring_edits(changes, file, new), old)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("a.yaml", "a: '1'  # one\nkept: 1\n", "a: 2  # one\nkept: 1\n"),
        ("a.yaml", "kept: 1\na: 1  # one\nb: 2", "kept: 1"),
        ("a.yaml", "kept: 1", "kept: 1\na: 1  # one\nb:\n  c: [2]"),
        ("a.yaml", "kept: 1\nl:\n- a: 1\n  b: 2\n- # a-b\n  c: 3\n", "kept: 1\nl:\n- b: 2\n"),
        ("a.yaml", "kept: 1\nl:\n  - b: 2\n", "kept: 1\nl:\n  - a: 1\n    b: 2\n    c: 3\n  - 4\n"),
        ("a.yaml", "m:\n  a: 1\n  b: 2\nz: 3\nkept: 1\n", "m:\n  a: 1\nkept: 1\n"),
        ("a.yaml", "m:\n  a: 1\nkept: 1\n", "m:\n  b: 2\nkept: 1\n"),
        ("a.yaml", "m: {}\nl:\n- 1\nkept: 1\n", "m:\n  a: 1\nl: []\nkept: 1\n"),
        ("a.yaml", "{a: 1, kept: 1, b: [1, 2, 3]}\n", "{x: 0, kept: 1, y: 0, b: [2]}\n"),
        ("a.yaml", "a: |\n  one\n  two\n\nkept: 1\n", "a: other\n\nkept: 1\n"),
        ("a.yaml", "args:\n  - a  # first\n  - b\nkept: 1\n", "args:\n  - b\n  - a  # first\nkept: 1\n"),
        ("a.yaml", "a: &x 1\nb: *x\nkept: 1\n", "a: &x 2\nb: *x\nkept: 1\n"),
        ("a.yaml", "a: &x\n  k: 1\nb: *x\nc:\n  <<: *x\nkept: 1\n", "a: &x\n  k: 2\nb: *x\nc:\n  <<: *x\nkept: 1\n"),
        ("a.yaml", "a: &x\n  k: 1\nb: *x\nkept: 1\n", "a: &x\n  k: 1\n  l: 2\nb: *x\nkept: 1\n"),
        ("a.yaml", "on: 1\n010: 1\nkept: 1\n", "on: 2\n010: 2\nkept: 1\n"),
        ("a.yaml", "# top\n---\nkept: 1\n---\n\ufeffa: 1\n", "# top\n---\nkept: 1\n---\n\ufeffb: 1\n"),
        ("a.yaml", f"kept: 1\n---\n{POD % 'a'}", f"kept: 1\n---\n{POD % 'b'}"),
        ("a.yaml", "kind: List\nitems:\n- kept: 1\n  a: 1\n", "kind: List\nitems:\n- kept: 1\n  a: 2\n- b: 1\n"),
        ("a.yaml", CONFIG_MAP + "  a.yaml: |\n    # n\n    kept: 1\n\n    a: 1\n",
         CONFIG_MAP + "  a.yaml: |\n    # n\n    kept: 1\n\n    b: 1\n    c: 1\n"),
        ("a.yaml", CONFIG_MAP + "  a.env: |-\n    kept=1\n    A=1\n", CONFIG_MAP + "  a.env: |-\n    kept=1\n"),
        ("a.yaml", CONFIG_MAP + "  kept: '1'\n  a.yaml: |\n    a: 1  # n\n", CONFIG_MAP + "  kept: '1'\n"),
        ("a.json", '{\n\t"a": "\\ud83d\\ude00",\n\t"kept": 1,\n\t"b": [1]\n}', '{\n\t"kept": 1,\n\t"c": 2\n}'),
        ("a.yaml", CONFIG_MAP + "  a.yaml: |\n    kept: 1\n", CONFIG_MAP + "  a.yaml: |\n    kept: 1\n\n    a: 1\n"),
        ("a.json", '{"kept": 1}\n{"a": 1}\n', '{"kept": 1}\n{"a": 2}\n'),
        ("a.env", "# n\nA=1\nkept=1\nB=1\nC=1", "# n\nA=2\nkept=1\nD=1"),
        ("a.ini", "kept = 1\n[a]\nx = 1 ; n\ny = 1\n[b]\nz = 1\n", "kept = 1\n[a]\ny = 1\n[c]\nw = 1\n"),
        ("a.toml", 'kept = 1\nl = [\n  1,  # n\n]\nt = {a = 1}\n', 'kept = 1\nl = [\n  1,\n  2,\n]\nt = {a = 2}\n'),
        ("a.toml", 'kept = 1\ns = """\nkept2 = 1\n"""\n[[t]]\na = 1\n[[t]]\nb = 1\n', "kept = 1\n[[t]]\nb = 1\n"),
    ],
)  # fmt: skip
def test_restoring_gives_the_old_text_except_for_the_edit_that_is_kept(file, old, new, newline):
    def content(text, kept):
        for form in ("kept: %d", "kept: '%d'", '"kept": %d', "kept=%d", "kept = %d"):
            text = text.replace(form % 1, form % kept)
        return text.replace("\n", newline).encode()

    base, proposed = content(old, 1), content(new, 7)
    changes = [change for change in changes_in(file, base, proposed) if not path_text(change.path).endswith("kept")]
    assert restored(file, base, proposed, changes) == content(old, 7)


def test_restored_lines_take_the_indentation_and_line_ends_of_the_new_text():
    old, new = b"m:\n  a:\n    b: 1\n  c: 1\n", b"m:\r\n    c: 1\r\n"
    assert restored("a.yaml", old, new, changes_in("a.yaml", old, new)) == b"m:\r\n    a:\r\n      b: 1\r\n    c: 1\r\n"


def test_an_edit_that_would_alter_an_alias_too_is_refused():
    old, new = b"a: &x 1\nb: *x\n", b"a: &x 2\nb: *x\n"
    with pytest.raises(CannotEdit):
        restored("a.yaml", old, new, changes_in("a.yaml", old, new)[:1])


def test_many_edits_parse_each_text_only_once(monkeypatch):
    old, new = ("".join(f"key{number}: {value}\n" for number in range(300)).encode() for value in "ab")
    parsed, builder = [], yaml_outline._Builder
    monkeypatch.setattr(yaml_outline, "_Builder", lambda *args: parsed.append(1) or builder(*args))
    assert (restored("a.yaml", old, new, changes_in("a.yaml", old, new)), len(parsed)) == (old, 2)


@pytest.mark.parametrize(
    ("file", "text", "path", "value", "result"),
    [
        ("a.yaml", "a: 1  # n\n", ("a",), "on", 'a: "on"  # n\n'),
        ("a.yaml", "a:\nb: 1\n", ("a",), 1, "a: 1\nb: 1\n"),
        ("a.yaml", "a:\n- 1\nb: 1  # n\n", ("a",), {"c": 1}, 'a: {"c": 1}\nb: 1  # n\n'),
        ("a.yaml", "a:\n- 1\nb: 1\n", ("a", 0), ABSENT, "a:\n  []\nb: 1\n"),
        ("a.yaml", "a:\n  - name: x\n", ("a", Item("y"), "v"), 1, 'a:\n  - name: x\n  - {"name": "y", "v": 1}\n'),
        ("a.yaml", "a:\n  b: 1\n", ("a", "b"), ABSENT, "a:\n  {}\n"),
        ("a.yaml", "a: &x 1\nb: *x\n", ("b",), 2, "a: &x 2\nb: *x\n"),
        ("a.yaml", "a: &x 1\nb: *x\n", ("a",), ABSENT, '{"b": 1}\n'),
        ("a.yaml", "a: &x {k: [1]}\nb:\n  <<: *x\n", ("b", "k"), [2], 'a: &x {k: [1]}\nb:\n  <<: *x\n  "k": [2]\n'),
        ("a.json", '{"a": {}}', ("a", "b"), "\x85", '{"a": {"b": "\\u0085"}}'),
        ("a.ini", "[a]\nx = 1\n[b]\n", ("a", "y"), 2, "[a]\nx = 1\ny=2\n[b]\n"),
        ("a.toml", "a = [1]\n[t]\n", ("a", 1), "x", 'a = [1, "x"]\n[t]\n'),
        ("a.toml", "[t]\nx = 1\n", ("a", "b"), True, '"a" = {"b" = true}\n[t]\nx = 1\n'),
    ],
)
def test_a_value_is_set_or_removed(file, text, path, value, result):
    [doc] = read_file(file, text.encode()).docs
    assert with_value(doc, path, value).decode() == result


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=25, phases=[Phase.generate])
@given(old=maps, new=maps)
def test_any_one_edit_can_be_restored_in_any_style(style, old, new):
    base, proposed = STYLES[style](old), STYLES[style](new)
    for edit in edits_of(changes_in("a.yaml", base, proposed), {}):
        [doc] = read_file("a.yaml", restored("a.yaml", base, proposed, edit)).docs
        assert same(doc.body, reverted(edit[0].before.body, edit[0].after.body, edit))


@seeds(60)
def test_any_edits_to_a_workload_can_be_restored_from_another_style(seed):
    chance = random.Random(seed)
    old = new = {"a": shops.deployment(chance, "api")}
    for _ in range(chance.randint(2, 6)):
        new = shops.any_edit(chance, new).on(new)
    base, proposed = (chance.choice(list(STYLES.values()))(side["a"]) for side in (old, new))
    edits = edits_of(changes_in("a.yaml", base, proposed), {})
    chosen = [change for edit in chance.sample(edits, (len(edits) + 1) // 2) for change in edit]
    result = edited("yaml", proposed, restoring_edits(chosen, "a.yaml", proposed), base)
    assert same(read_file("a.yaml", result).docs[0].body, reverted(old["a"], new["a"], chosen))


@settings(max_examples=50)
@given(one=maps, other=maps)
def test_a_newly_written_file_holds_the_given_documents(one, other):
    assert same([doc.body for doc in read_file("a.yaml", written_anew("yaml", [one, other])).docs], [one, other])
