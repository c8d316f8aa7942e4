"""The quick parser either gives the same result as libyaml, or leaves the document to libyaml."""

import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitops_guard.read import kubeyaml, libyaml
from gitops_guard.read.faults import ReadError
from tests.fuzz import targets
from tests.support.documents import STYLES, maps

PIECES = [
    *("a", "a: ", "b: ", "- ", "\n", "\n  ", " ", ":", ", ", "[", "]", "{", "}", "'", '"', " #", "|", ">-", "\\"),
    *("&a ", "*a ", "!", "? ", "<<: ", "\n---\n", "\n...\n", "\t", "\r\n", "\r", "é", "\x85", "no", "010", "1.0"),
]
# yaml-rs alone would read each of these differently from libyaml.
DISPUTED = [
    "a: yes",
    "a: [Off]",
    "on: push",
    "mode: 0644",
    "a: 1.0",
    "a: .inf",
    "a: 99999999999999999999",
    "80: a",
    "~: a",
    "a: 1\na: 2",
    "<<: {a: 1}",
    "a: !!binary YQ==",
    "a: &x !y 1",
    "a: &x.y 1",
    "a: [&x :b]",
    "a: &x {b: *x}",
    "a: &x [1]\nb: *x",
    "a: [?b]",
    'a: {"b":?c}',
    "a:" + " " * 300 + "!!binary YQ==",
    "a: {b:}",
    "a: [|]",
    "a: {b\n  c: d}",
    'a: "\\ud83d\\ude00"',
    "a: |",
    "|\na",
    "a: b\x85c: d",
    "a: b\x01",
    "a: b\n...\nc: d",
    "a: b\n--- c",
    "%YAML 1.2\n---\na: b",
    "a: " + "[" * 200 + "]" * 200,
]


@pytest.mark.parametrize("text", DISPUTED)
@pytest.mark.parametrize("around", ["{}\n", "# note\n---\nx: 1\n--- # next\n{}\n---\n"], ids=["alone", "in a stream"])
def test_syntax_on_which_the_parsers_disagree_is_read_as_libyaml_reads_it(text, around):
    targets.quick_yaml(around.format(text).encode())


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_random_text_is_read_as_libyaml_reads_it(pieces):
    targets.quick_yaml("".join(pieces).encode())


@given(maps, st.sampled_from(sorted(STYLES)))
def test_random_documents_are_read_as_libyaml_reads_them(body, style):
    targets.quick_yaml(STYLES[style](body))


def test_every_short_word_that_may_be_a_number_is_read_as_libyaml_reads_it():
    for letters in product(["", *"0189_.+-eExXob"], repeat=3):
        targets.quick_yaml(f"a: {''.join(letters)}\n---\nb: [{''.join(letters)}1]\n".encode())


@pytest.fixture
def left_to_libyaml(monkeypatch):
    texts, parse = [], libyaml.parse_with_libyaml
    monkeypatch.setattr(libyaml, "parse_with_libyaml", lambda text, marks: texts.append(text) or parse(text, marks))
    return texts


def test_typical_renderer_output_is_read_by_the_quick_parser(left_to_libyaml):
    text = "---\n# Source: a\nscript: |\n  mode: 0644\n  test ! -f a[?b]\n"
    text += 'long: a\n  b\nc: &c "é\\\n  \\ d"\ne: [f, "no"]\n'
    body = {"script": "mode: 0644\ntest ! -f a[?b]\n", "long": "a b", "c": "é d", "e": ["f", "no"]}
    assert kubeyaml.parse_yaml(text * 12_000).roots == [body] * 12_000
    assert left_to_libyaml == []


def test_libyaml_gets_only_the_disputed_document_of_a_stream(left_to_libyaml):
    assert kubeyaml.parse_yaml("a: b\n---\nc: no\n---\nd: e\n").roots == [{"a": "b"}, {"c": False}, {"d": "e"}]
    assert left_to_libyaml == ["---\nc: no\n"]


@pytest.mark.parametrize(("limit", "problem"), [("MOST_NODES", "nodes"), ("MOST_ALIASED_BYTES", "aliases expand")])
def test_a_limit_counts_over_all_documents(monkeypatch, limit, problem):
    for module in (kubeyaml, libyaml):
        monkeypatch.setattr(module, limit, 50)
    document = "---\na: b\n---\nc: &c [d]\ne: *c\n"
    assert len(kubeyaml.parse_yaml(document).roots) == 2
    with pytest.raises(ReadError, match=problem):
        kubeyaml.parse_yaml(document * 20)


HOSTILE = """
from contextlib import suppress
from gitops_guard.read.faults import ReadError
from gitops_guard.read.kubeyaml import outlines, parse_yaml
from gitops_guard.read.quick_yaml import Unsure

deep = [piece * 100_000 + "a" for piece in ("- ", "? ", ": ", "- ? ", "[", "{a: ", "a: ", "&a ")]
chain = "a0: &a0 []\\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\\n" for n in range(60))
copies = "a: &a " + "x" * 5_000_000 + "\\nb: [" + "*a, " * 900 + "]"
deep.append("[" + "a: " * 100_000 + "]")
for text in (*deep, chain, copies, "a: " + "1" * 5_000_000, "a: \\ud800", "{[\\n---\\n]: a}"):
    for read in (parse_yaml, outlines):
        with suppress(ReadError, Unsure):
            read(text)
print("done")
"""


def test_hostile_text_does_not_end_the_process():
    done = subprocess.run([sys.executable, "-c", HOSTILE], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


UNDER_A_LIMIT = """
import os, resource
resource.setrlimit(resource.RLIMIT_DATA, (1200 << 20, 1200 << 20))
from gitops_guard.read import kubeyaml, quick_yaml

quick_yaml.yaml_rs.loads = None
print(len(bytes(800 << 20)) >> 20, kubeyaml.parse_yaml("a: b").roots, "MIMALLOC_ARENA_RESERVE" in os.environ)
"""


def test_under_a_memory_limit_the_quick_parser_is_not_used_and_reserves_no_memory():
    done = subprocess.run([sys.executable, "-c", UNDER_A_LIMIT], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("800 [{'a': 'b'}] False\n", "")
