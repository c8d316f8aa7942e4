"""An OpenAPI schema with only what kustomize uses of its own: the merge keys of the built-in kinds.

For its first patch, kustomize parses the whole schema of Kubernetes, which takes several times as long as the rest of
a small build. A kustomization may name another schema, and this one gives the same output. Which kinds have a
namespace is no part of it, since kustomize has a table of its own for that.
"""

import json
import re
from collections import defaultdict
from functools import cache
from typing import Any

from ..kube.merge_keys import KINDS, TYPES, Fields, MergedBy, fields_of

# Comments, blank lines and a document's start. Then a flow map opens, or a block map's first key starts its line.
_BEFORE_FIRST_KEY = re.compile(rb"(?:(?:[ \t]*|---[ \t]+)(?:#[^\r\n]*)?\r?\n|---\r?\n)*+(?:(?P<flow>\{)|(?=[A-Za-z]))")
# `$ref`, one of its letters as an escape of JSON, or the NUL of UTF-16. The last may stand in a value's `repr` too.
_REFERENCE = re.compile(rb"\$ref|\\u00(?:24|72|65|66)|\0|\\x00")


def may_refer_to_schema(content: bytes) -> bool:
    """A comment such as `# {"$ref": "#/definitions/…"}` gives a field any type of the whole schema."""
    return bool(_REFERENCE.search(content))


def naming_schema(kustomization: bytes, path: str) -> bytes | None:
    """The kustomization with one more key, and every other byte as it is. None if it starts in an unusual way."""
    if not (start := _BEFORE_FIRST_KEY.match(kustomization)):
        return None
    entry = f'"openapi": {json.dumps({"path": path}, ensure_ascii=False)}' + (", " if start["flow"] else "\n")
    return start[0] + entry.encode(errors="replace") + kustomization[start.end() :]


@cache
def small_schema() -> bytes:
    # Kinds with the same fields share one definition, since kustomize takes long over each.
    kinds_by_schema: dict[str, list[dict[str, str]]] = defaultdict(list)
    for group, versions, kinds in KINDS:
        for kind in kinds.split():
            names = [{"group": group, "version": version, "kind": kind} for version in versions.split()]
            kinds_by_schema[json.dumps(_schema_of(fields_of(kind)))] += names
    definitions = {name: _schema_of(fields) for name, fields in TYPES.items()}
    for schema, names in kinds_by_schema.items():
        definitions[f"kind.{names[0]['kind']}"] = json.loads(schema) | {"x-kubernetes-group-version-kind": names}
    return json.dumps({"definitions": definitions}, separators=(",", ":")).encode()


def _schema_of(field: MergedBy | str | Fields) -> dict[str, Any]:
    if isinstance(field, str):
        return {"$ref": f"#/definitions/{field}"}
    if isinstance(field, dict):
        return {"properties": {name: _schema_of(child) for name, child in field.items()}}
    schema: dict[str, Any] = {"x-kubernetes-patch-strategy": "merge"}
    if field.keys:
        schema["x-kubernetes-list-map-keys"] = field.keys
    if field.items:
        schema |= {"type": "array", "items": _schema_of(field.items)}
    return schema
