"""Generated documents, the styles in which people write them, and small manifests."""

import json

import yaml
from hypothesis import strategies as st

from gitops_guard.diff.documents import compare_docs
from gitops_guard.read.files import read_manifests
from gitops_guard.values.data import ABSENT
from gitops_guard.values.fields import path_text

# Strings that YAML would read as another type without quotes, and strings that need escapes.
TRICKY = [
    "y",
    "No",
    "on",
    "010",
    "08",
    "1e3",
    "1_000",
    "~",
    "",
    "null",
    "22:30",
    "a: b",
    " #",
    "é",
    "😀",
    "a\nb\n",
    "<<",
]
words = st.sampled_from(["a", "b", "c", "name", "__x", "a.b", "env", "ports", *TRICKY])
scalars = st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from([0.5, 1e-7, 2**62]) | words
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4), max_leaves=15
)
maps = st.dictionaries(words, values, min_size=1, max_size=4)


def _as_yaml(value, quote, **options):
    class Dumper(yaml.SafeDumper):
        pass

    def text(dumper, text):
        # PyYAML does not know every spelling that kubectl takes for a number or a boolean.
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, quote if text in TRICKY else None)

    Dumper.add_representer(str, text)
    return yaml.dump(value, Dumper=Dumper, **options)


STYLES = {
    "block": lambda value: _as_yaml(value, '"', sort_keys=False).encode(),
    "sorted": lambda value: _as_yaml(value, "'", indent=6, allow_unicode=True).encode(),
    "flow": lambda value: _as_yaml(value, '"', default_flow_style=True, width=30).encode(),
    "literal": lambda value: _as_yaml(value, "|").encode(),
    "windows": lambda value: ("# note\n--- # c\n" + _as_yaml(value, '"')).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda value: _as_yaml(value, '"', allow_unicode=True).encode("utf-16"),
    "json": lambda value: json.dumps(value, indent="\t").encode(),
}


def changes_between(old, new):
    """Returns the changes between two texts of one file."""
    old, new = (side if isinstance(side, bytes) else side.encode() for side in (old, new))
    return compare_docs(read_manifests(old, "a.yaml").docs, read_manifests(new, "a.yaml").docs)


def edits_between(old, new):
    """Returns each change as (field, old, new), with `...` for a side that lacks the value."""
    return [
        (path_text(change.path), *(... if side is ABSENT else side for side in (change.old, change.new)))
        for change in changes_between(old, new)
    ]


def resource(kind, name, version="v1", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def stream(*docs):
    return yaml.safe_dump_all(docs, sort_keys=False)


def config_map_text(value, name="settings"):
    """Returns a ConfigMap's text. `value` is inserted as it is, so it may be YAML or a template."""
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  key: {value}\n"
