"""Prepares a chart's files for Helm: fixes the clock, hides removed APIs, and empties schemas that need a download."""

import json
import re
from datetime import datetime
from typing import Any

from .archives import is_archive, packed, unpacked
from .go_templates import ACTION, STRING
from .inputs import BuildInputs
from .sandbox import FileContents

_ACTION = re.compile(ACTION.encode(), re.DOTALL)
_NOW = re.compile(STRING.encode() + rb"|(?<![\w.$])(now)\b", re.DOTALL)
# This matches `$.Capabilities.APIVersions`, and also `$capabilities.APIVersions` before `.Has`.
_API_LIST = re.compile(
    STRING.encode()
    + rb"|(?<![\w.$)])((?:\$\w*)?(?:\.\w+)*\.APIVersions)(?:(?=\.Has\b)|(?<=\.Capabilities\.APIVersions)\b)",
    re.DOTALL,
)
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_DRAFTS = re.compile(r"https?://json-schema\.org/(schema|draft-0[467]/schema|draft/20(19-09|20-12)/schema)#?")


def other_time(now: datetime) -> datetime:
    """Returns a time that differs from `now` in every part, so any value that a chart takes from the clock differs."""
    minute, second = ((part + 7) % 60 for part in (now.minute, now.second))
    return now.replace(now.year + 1, now.month % 12 + 1, now.day % 27 + 1, (now.hour + 7) % 24, minute, second)


def as_helm_gets_them(files: FileContents, inputs: BuildInputs, now: datetime, may_fetch: bool) -> FileContents:
    """Returns the files with their templates and schemas prepared for Helm. Raises Failed."""
    clock = f"(toDate `2006-01-02T15:04:05Z07:00` `{now:%Y-%m-%dT%H:%M:%SZ}`)".encode()

    def prepared(path: str, content: bytes, depth: int) -> bytes:
        is_template, is_schema = "/templates/" in f"/{path}", path.endswith("values.schema.json")
        # Through a symlink, a file with any name may be a template or a schema.
        if not depth and path in inputs.charts:
            is_template, is_schema = True, path not in inputs.values and content.lstrip()[:1] == b"{"
        if is_archive(path, content, depth) and (path.endswith(".tgz") or path in inputs.charts):
            old = unpacked(content)
            new = {name: prepared(name, inner, depth + 1) for name, inner in old.items()}
            return content if new == old else packed(new)
        if inputs.skips_schemas and path.endswith("values.schema.json"):
            return b"{}"
        if is_schema and not may_fetch and _refers_outside(content, path.endswith("values.schema.json")):
            return b"{}"
        return _with_served_apis(_with_clock(content, clock), inputs.served_apis) if is_template else content

    return {
        path: (mode, prepared(path, content, 0) if mode[:3] == "100" and inputs.is_chart_code(path) else content)
        for path, (mode, content) in files.items()
    }


def _with_clock(template: bytes, clock: bytes) -> bytes:
    if b"now" not in template:
        return template
    return _ACTION.sub(lambda action: _NOW.sub(lambda word: clock if word[1] else word[0], action[0]), template)


def _with_served_apis(template: bytes, count: int) -> bytes:
    """Returns the template with each use of `APIVersions` cut to the last `count` entries, which are the guard's.

    `helm template` first lists every API that it knows, including those that Kubernetes has removed.
    """
    if not count or b"APIVersions" not in template:
        return template

    def cut(found: re.Match[bytes]) -> bytes:
        if not found[1] or b".Values." in found[1]:
            return found[0]
        return b"(slice %b (max 0 (sub (len %b) %d)))" % (found[1], found[1], count)

    return _ACTION.sub(lambda action: _API_LIST.sub(cut, action[0]), template)


def _refers_outside(schema: bytes, is_surely_schema: bool) -> bool:
    found = []

    def note(pairs: list[tuple[str, Any]]) -> None:
        for key, value in pairs:
            if type(value) is str and key in _REFERENCES:
                found.append(not value.startswith("#"))
            elif type(value) is str and key == "$schema":
                found.append(not _DRAFTS.fullmatch(value))

    try:
        json.JSONDecoder(object_pairs_hook=note).raw_decode(schema.decode(errors="replace").lstrip("\ufeff \t\r\n"))
    except (ValueError, RecursionError):
        return any(found) or (is_surely_schema and b"$" in schema)
    return any(found)
