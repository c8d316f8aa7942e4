"""The guard and the real kubectl must read generated documents in the same way."""

import itertools
import json
import os
import random
import subprocess

import pytest

from gitops_guard.read.faults import ReadError
from gitops_guard.read.files import read_manifests
from gitops_guard.values.data import fingerprint

pytestmark = pytest.mark.needs("kubectl")

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
WORDS = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "22:30", "2026-12-25", "1.2.3", "é"]
NUMBER_PARTS = [
    ["", "+", "-"],
    ["", "0", "0x", "0X", "0o", "0b", ".", "_"],
    ["0", "1", "7", "8", "10", "1_0", "f", "9223372036854775807", "9223372036854775808", "18446744073709551616"],
    ["", ".", ".0", ".10", "e3", "E-2", ".5e+2", "e", "_", "m", ":30"],
]
SPELLINGS = [
    *(case(word) for word in WORDS for case in (str.lower, str.upper, str.title, lambda word: word.title().swapcase())),
    *("".join(parts) for parts in itertools.product(*NUMBER_PARTS)),
]


def by_kubectl(content):
    command = ["kubectl", "patch", "--local", "-f", "-", "--type", "merge", "-p", "{}", "-o", "json"]
    done = subprocess.run(command, input=content, capture_output=True, env=os.environ | {"KUBECONFIG": os.devnull})
    if done.returncode:
        return None
    text, found = done.stdout.decode().strip(), []
    while text:
        value, end = json.JSONDecoder(parse_int=whole_number).raw_decode(text)
        found.append(value)
        text = text[end:].lstrip()
    return found


def whole_number(text):
    """Go prints a large float without a point."""
    return int(text) if -(2**63) <= int(text) < 2**63 else float(text)


def assert_agreement(content):
    reading = read_manifests(content)
    assert not reading.ambiguities
    for ours, theirs in zip(reading.docs, by_kubectl(content), strict=True):
        assert fingerprint(ours.body) == fingerprint(theirs)


def test_every_spelling_of_a_scalar_is_read_as_kubectl_reads_it():
    text = HEAD + "spec:\n" + "".join(f"  - - '{word}'\n    - {word}\n" for word in SPELLINGS)
    [ours], [theirs] = read_manifests(text.encode()).docs, by_kubectl(text.encode())
    pairs = zip(ours.body["spec"], theirs["spec"], strict=True)
    assert [pair for pair in pairs if fingerprint(pair[0]) != fingerprint(pair[1])] == []


def test_every_spelling_of_a_key_is_read_as_kubectl_reads_it():
    keys = [word for word in SPELLINGS if word.lower() not in ("~", "null") and len(word) < 19]
    assert_agreement((HEAD + "spec:\n" + "".join(f"  - {word}: '{word}'\n" for word in keys)).encode())


class Writer:
    def __init__(self, seed):
        self.random, self.anchors, self.maps = random.Random(seed), [], []

    def document(self):
        self.anchors, self.maps = [], []
        return HEAD + "spec:" + self.map(1)

    def value(self, depth):
        kinds = [self.scalar] * 3 + [self.block, self.flow] + [self.map, self.list] * (2 if depth < 4 else 0)
        kind = self.random.choice(kinds)
        if self.anchors and self.random.random() < 0.1:
            return f" *{self.random.choice(self.anchors)}\n"
        text = kind(depth)
        if self.random.random() < 0.8:
            return text
        name = f"a{self.random.getrandbits(32)}"
        self.anchors.append(name)
        self.maps += [name] if kind == self.map else []
        return f" &{name}{text}"

    def scalar(self, depth):
        style = self.random.choice(["{}", "{}", "'{}'", '"{}\\t\\u00e9"', "!!str {}", "!own {}", "{} # note", ""])
        return f" {style.format(self.random.choice(SPELLINGS))}\n"

    def block(self, depth):
        lines = self.random.choices(["one", "two  ", "", "  # inside"], k=3)
        header = self.random.choice(["|", "|-", "|+", ">", ">-"])
        return f" {header}\n" + "".join(f"{'  ' * depth}{line}\n" for line in ["first", *lines])

    def flow(self, depth):
        return " [{}, {{k: {}}}, [], {{}}]\n".format(*self.random.choices(SPELLINGS, k=2))

    def map(self, depth):
        indent = "  " * depth
        merge = f"{indent}<<: *{self.random.choice(self.maps)}\n" if self.maps and self.random.random() < 0.4 else ""
        keys = self.random.sample(["a", "b", "name", "on", "010", "'x y'", "1.50"], k=self.random.randint(1, 4))
        return "\n" + merge + "".join(f"{indent}{key}:{self.value(depth + 1)}" for key in keys)

    def list(self, depth):
        return "\n" + "".join(f"{'  ' * depth}-{self.value(depth + 1)}" for _ in range(self.random.randint(1, 3)))


@pytest.mark.parametrize(("seed", "newline", "start"), [(1, "\n", ""), (2, "\r\n", ""), (3, "\n", "\ufeff")])
def test_generated_documents_are_read_as_kubectl_reads_them(seed, newline, start):
    writer = Writer(seed)
    text = "---\n".join(start + writer.document() for _ in range(200))
    assert_agreement(text.replace("\n", newline).encode())


@pytest.mark.parametrize(
    "content",
    [
        (HEAD + "spec: |\n  no last newline").encode(),
        (HEAD + "spec: é\n").encode("utf-16"),
        b'{\n\t"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": [1.0, 1e3, "\\/"]}',
        b"apiVersion: v1\nkind: ThingList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n",
    ],
)
def test_unusual_whole_files_are_read_as_kubectl_reads_them(content):
    assert_agreement(content)


@pytest.mark.parametrize("text", [HEAD + "a: .nan\n", HEAD + "a: .inf\n", "%YAML 1.1\n---\n" + HEAD, HEAD + "~: 1\n"])
def test_the_guard_refuses_the_yaml_that_kubectl_refuses(text):
    assert by_kubectl(text.encode()) is None
    with pytest.raises(ReadError):
        read_manifests(text.encode())
