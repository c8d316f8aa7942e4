"""Reads and merges the fields of a controller's objects, whatever their types turn out to be."""

import json
import posixpath
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from ..model.documents import Doc
from ..read.faults import ReadError
from ..read.files import decode
from ..read.kubejson import parse_json
from ..read.kubeyaml import parse_yaml
from ..values.data import ABSENT, list_at, map_at, text_of, text_or_unknown, value_at
from .plans import Blind
from .processes import Failed, cannot_read

ENCRYPTED = "ENC[AES256_GCM,"
NAME_VARIABLES = "give its value under `variables` in the environment"


def text_at(value: Any, *path: str) -> str:
    found = value_at(value, path)
    return "" if found in (ABSENT, None) or type(found) in (dict, list) else text_or_unknown(found)


def texts_at(value: Any, *path: str) -> list[str]:
    return [text_of(item) for item in list_at(value, *path) if item is not None]


def pairs_at(value: Any, *path: str) -> dict[str, str]:
    return {key: "" if child is None else text_or_unknown(child) for key, child in map_at(value, *path).items()}


def texts_by_keys(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields every string at any depth, with the keys that lead to it.

    Unlike `leaves`, this includes the names of list items.
    """
    if type(value) is dict:
        yield from (found for key, child in value.items() for found in texts_by_keys(child, (*keys, key)))
    elif type(value) is list:
        yield from (found for item in value for found in texts_by_keys(item, keys))
    elif isinstance(value, str):
        yield keys, value


def is_set(value: Any, *path: str) -> bool:
    return value_at(value, path) is True


def known(text: str, what: str) -> str:
    """Returns the text, or raises Blind if it holds a Flux variable whose value is not in git.

    Any `${` counts, even in a text that is otherwise known. No real path, name or address has one, so it must be meant
    for a `postBuild` that git does not show.
    """
    if "${" in text:
        raise Blind(f"{what} is {text}, with a variable that cannot be known", NAME_VARIABLES)
    return text


def inside(folder: str, written: str) -> str:
    """Returns `written`, which is relative to `folder`, as a path from the root of the source.

    A leading slash means that root. Raises Failed if the path leads out of the source.
    """
    path = posixpath.normpath(posixpath.join(folder, written).lstrip("/"))
    if path.split("/")[0] == "..":
        raise Failed(f"{written} leads out of the repository", "keep what a build reads inside it")
    return "" if path == "." else path


def data_of(doc: Doc) -> dict[str, str]:
    """Returns the data of a ConfigMap, or the decoded data of a Secret."""
    data = pairs_at(doc.body, "data")
    return (
        {key: _decoded(text) for key, text in data.items()} | pairs_at(doc.body, "stringData")
        if doc.kind == "Secret"
        else data
    )


def _decoded(text: str) -> str:
    try:
        return b64decode("".join(text.split()), validate=True).decode(errors="replace")
    except ValueError:
        return text


def parsed(content: bytes, name: str) -> Any:
    """Returns the first document of a YAML or JSON file. Raises Failed."""
    try:
        text = decode(content)
        as_json = parse_json(text)
        return next(iter((as_json[0] if as_json else parse_yaml(text)).roots), None)
    except ReadError as error:
        raise cannot_read(name, error) from None


def as_json(value: Any) -> bytes:
    """Returns a value as JSON, which is valid YAML that every parser reads with the same types."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n"


def merged(lower: Any, higher: Any) -> Any:
    """Returns `higher` merged over `lower`. Maps are merged, and any other value replaces the lower one."""
    if type(lower) is not dict or type(higher) is not dict:
        return higher
    return lower | {key: merged(lower.get(key), value) for key, value in higher.items()}


def merge_patched(target: Any, patch: Any) -> Any:
    """Returns `target` after a JSON merge patch (RFC 7386), in which null removes a key."""
    if type(patch) is not dict:
        return patch
    result = map_at(target) | {key: merge_patched(map_at(target).get(key), value) for key, value in patch.items()}
    return {key: value for key, value in result.items() if patch.get(key, ABSENT) is not None}
