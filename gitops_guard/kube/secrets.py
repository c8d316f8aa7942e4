"""Finds the values in a document that must never be shown."""

import re
from typing import Any

from ..model.documents import TERRAFORM, Doc
from ..values.data import Path, children, map_at, value_at
from ..values.fields import step_text, variable_at
from .terraform import is_secret_argument

_SECTIONS = ("data", "stringData")
_METADATA = (
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"),
    *("uid", "resourceVersion", "generation", "creationTimestamp"),
)
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_COPIES = (LAST_APPLIED, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied", "banzaicloud.com/last-applied")
_KEY = re.compile(r"[-._a-zA-Z0-9]+")
_PADDING = ("=", "PQ==")  # the value left when a base64 line is read as KEY=VALUE, plain and encoded
_SHORTEST_KEY_TO_HIDE = 6
_PASSWORD_KEY = re.compile(r"passw(or)?d$", re.IGNORECASE)
_SECRET_TEXT = re.compile(r"""kind["']?\s*:\s*["']?Secret(?:Generator)?\b|stringData""")


def in_secret(doc: Doc, path: Path) -> bool:
    """Returns whether the path is in the data of a Secret. The Secret may be the document or a map nested in it."""
    for index, step in enumerate(path):
        if step == "stringData" or (step == "literals" and _is_generator(doc, path[:index])):
            return True
        if step in _SECTIONS and value_at(doc.body, (*path[:index], "kind")) == "Secret":
            return True
        if step == "patch" and map_at(doc.body, *path[:index], "target").get("kind") == "Secret":
            return True
    return bool(path) and type(doc.body) is dict and doc.body.get("kind") == "Secret" and not _is_ordinary(path)


def _is_generator(doc: Doc, path: Path) -> bool:
    is_plugin = value_at(doc.body, (*path, "kind")) == "SecretGenerator"
    return is_plugin or any(str(step).lower() == "secretgenerator" for step in path)


def _is_ordinary(path: Path) -> bool:
    """Returns whether a path is one of a Secret's ordinary fields, which may be shown.

    Any other field may be a secret value that has lost its indentation.
    """
    if path[0] != "metadata":
        return len(path) == 1 and path[0] in ("apiVersion", "kind", "type", "immutable")
    return not any(copy in path for copy in _COPIES) and (len(path) == 1 or path[1] in _METADATA)


def is_secret(doc: Doc, path: Path, value: Any) -> bool:
    if in_secret(doc, path) or path in doc.secret_paths:
        return True
    if doc.syntax == TERRAFORM and is_secret_argument(doc, path, value):
        return True
    if not isinstance(value, str) or not path:
        return False
    return bool(_PASSWORD_KEY.search(variable_at(path) or step_text(path[-1])) or _SECRET_TEXT.search(value))


def secret_texts(doc: Doc, everything: bool = False) -> set[str]:
    """Returns the document's secret values, to be masked in text from elsewhere, such as a renderer's message."""
    found: set[str] = set()

    def visit(value: Any, path: Path) -> None:
        for step, child in children(value):
            visit(child, (*path, step))
        if type(value) not in (dict, list, bool) and value is not None and (everything or is_secret(doc, path, value)):
            text = str(value)
            found.update((text, text.partition("=")[2] if "literals" in path else "", *text.splitlines()))
            if "data" in path:
                found.add(_decoded(text))

    visit(doc.body, ())
    return {text.strip() for text in found}


def values_as_keys(doc: Doc) -> set[str]:
    """Returns the keys of a Secret that may really be values.

    A typo such as `{user:pass}`, or `user: pass` in an env file, puts a value into a key.
    """
    found = set()
    for section in _SECTIONS if doc.kind == "Secret" else ():
        for key, value in map_at(doc.body, section).items():
            if not _KEY.fullmatch(key) or value in _PADDING:
                found.add(key)
            found.update(inner for inner, child in map_at(value).items() if child is None)
    return {key for key in found if len(key) >= _SHORTEST_KEY_TO_HIDE}


def _decoded(text: str) -> str:
    from base64 import b64decode

    try:
        return b64decode(text, validate=True).decode()
    except ValueError:
        return ""
