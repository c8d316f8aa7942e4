"""Reads YAML and JSON files as kubectl does."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..kube.scopes import is_cluster_scoped
from ..model.documents import Doc, DocOrigin, Identity, identity_of
from ..values.data import Path
from . import yaml_spans
from .boundaries import document_spans
from .decoding import decode, is_utf16
from .faults import MOST_BYTES, Ambiguity, ReadError, too_large
from .field_edits import FieldEdit
from .identities import Identities
from .kubejson import is_commented_settings, json_doubts, parse_json
from .kubeyaml import parse_yaml
from .syntax import Disguises, Reading, Span, Syntax

MANIFEST = "yaml"
BARE = "bare"
# Escapes, tags such as !!binary, and UTF-16 can all spell a word without its letters.
# In embedded TOML, a backslash joins two lines even if spaces follow it.
YAML_DISGUISES: Disguises = {
    b"\\": rb"\\(?:[xuU\x00-\x1f\x80-\xff]| +[\t\r\n])",
    b"!": rb"![!<]",
    b"%": rb"%TAG",
    b"\0": rb"\0",
}

_SEPARATOR = re.compile(r"(^---[ \t]*(?:#[^\n]*)?\r?\n)", re.MULTILINE)
_LIST_KEYS = {"apiVersion", "kind", "metadata", "items"}


class Manifests(Syntax):
    name = MANIFEST
    endings: tuple[str, ...] = ("yaml", "yml", "json")
    disguises = YAML_DISGUISES
    has_aliases = True
    is_embeddable = True

    def parse(self, text: str) -> list[Any]:
        as_json = parse_json(text)
        return (as_json[0] if as_json else parse_yaml(text)).roots

    def identify(self, body: Any) -> Identity | None:
        return identity_of(body)

    def identities(self, content: bytes) -> Identities | None:
        try:
            return Identities(content)
        except UnicodeError:
            return None

    def locate(self, text: str, address: tuple[int, ...], path: Path) -> Span:
        return yaml_spans.span_of(text, address, path)

    def edit(self, text: str, edits: Sequence[FieldEdit], original: str) -> str:
        # This import is late because most checks edit nothing.
        from .yaml_edits import edit_yaml

        return edit_yaml(text, edits, original)

    def read(self, path: str, content: bytes) -> Reading:
        if len(content) > MOST_BYTES:
            return Reading() if _is_json_with_comments(path, content) else Reading(error=too_large())
        try:
            reading = read_stream(content, path)
        except UnicodeError:
            return Reading()
        except ReadError as error:
            return Reading() if _is_json_with_comments(path, content) else _one_by_one(path, content, error)
        is_doubtful_data = reading.ambiguities and not any(doc.identity for doc in reading.docs or ())
        return Reading() if is_doubtful_data and _is_json_with_comments(path, content) else reading

    def document_spans(self, content: bytes) -> list[slice]:
        return document_spans(content)

    def line_before_block(self, text: str, address: tuple[int, ...], path: Path) -> int | None:
        return yaml_spans.header_line_of_literal(text, address, path)


class BareFiles(Manifests):
    """A file with no extension is a manifest if it holds only YAML maps. Otherwise it is a plain file."""

    name = BARE
    endings = ()
    is_embeddable = False

    def read(self, path: str, content: bytes) -> Reading:
        if content.startswith(b"#!") or len(content) > MOST_BYTES:
            return Reading()
        try:
            reading = read_stream(content, path)
        except (UnicodeError, ReadError):
            return Reading()
        has_only_maps = reading.docs and all(type(doc.body) is dict for doc in reading.docs)
        return reading if has_only_maps and not reading.ambiguities else Reading()


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def _is_json_with_comments(path: str, content: bytes) -> bool:
    return is_json(path) and is_commented_settings(decode(content))


def _one_by_one(path: str, content: bytes, error: ReadError) -> Reading:
    """Reads the documents that parse in a broken file, because kubectl applies those.

    The other documents are replaced by empty lines, so that line numbers do not change.
    """
    parts, bad = _SEPARATOR.split(text := decode(content)), []
    if len(parts) == 1 or error.is_past_limit:
        return Reading(error=error, bad_text=text)
    for index, part in enumerate(parts):
        try:
            if index % 2 == 0:
                read_stream(part.encode(errors="replace"))
        except ReadError as fault:
            if fault.is_past_limit:
                return Reading(error=error, bad_text=text)
            bad.append(part)
            parts[index] = "\n" * part.count("\n")
    try:
        docs = read_stream("".join(parts).encode(errors="replace"), path).docs or []
    except ReadError:
        return Reading(error=error, bad_text=text)
    return Reading(error=error, good_docs=docs, bad_text="".join(bad))


def read_stream(content: bytes, path: str | None = None) -> Reading:
    """Reads the documents of a YAML or JSON stream. A stream with no path is a renderer's output. Raises ReadError."""
    ambiguities = []
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        text = decode(content)
        damaged = [line for line in content.split(b"\n") if "\ufffd" in line.decode(errors="replace")]
        line = content.count(b"\n", 0, error.start) + 1
        ambiguities.append(Ambiguity("it is not valid UTF-8", line, "save it as UTF-8", repr(damaged)))
    as_json = parse_json(text)
    parsed = as_json[0] if as_json else parse_yaml(text)
    ambiguities += parsed.ambiguities
    if is_utf16(content) and sum(root is not None for root in parsed.roots) > 1:
        ambiguities.append(
            Ambiguity(
                "it has several documents in UTF-16, and some tools drop some of them", None, "save it as UTF-8", text
            )
        )
    docs = []
    for index, root in enumerate(parsed.roots):
        for address, body in _expanded(root, (index,)):
            identity = identity_of(body)
            doc = Doc(
                body,
                path,
                identity,
                MANIFEST,
                content,
                address,
                is_cluster_scoped=identity is not None and is_cluster_scoped(identity.group, identity.kind),
                origin=DocOrigin.WRITTEN if path else DocOrigin.RENDERED,
            )
            if identity and type(body.get("items")) is list:
                problem = f"kubectl deploys the `items` of {doc.label} in its place, and other tools do not"
                ambiguities.append(Ambiguity(problem, None, "remove `items`, or use kind: List", body["items"]))
            docs.append(doc)
    # kubectl falls back to YAML for a resource. The program that reads any other .json file may not.
    if not as_json and path and is_json(path) and not all(doc.identity for doc in docs):
        ambiguities += json_doubts(text)
    return Reading(docs, None, ambiguities)


def _expanded(body: Any, address: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Any]]:
    kind, items = (body.get("kind"), body.get("items")) if type(body) is dict else (None, None)
    is_list_kind = type(kind) is str and kind.endswith("List")
    if is_list_kind and type(items) is list and all(type(item) is dict for item in items):
        for index, item in enumerate(items):
            if "kind" not in item and "apiVersion" not in item:
                item = {"apiVersion": body.get("apiVersion"), "kind": body["kind"].removesuffix("List"), **item}
            yield from _expanded(item, (*address, index))
        # Other keys beside `items` may mean something to another program.
        if body.keys() - _LIST_KEYS:
            yield address, {key: value for key, value in body.items() if key != "items"}
    elif body is not None:
        yield address, body
