"""Builds a small OpenAPI schema with the only part that kustomize uses: the merge keys of the built-in kinds.

For its first patch, kustomize parses the whole schema of Kubernetes, which takes several times as long as the rest of a
small build. A kustomization may name another schema, and this one gives the same output. The schema does not say which
kinds have a namespace, because kustomize has its own table for that.
"""

import json
import re
from collections import defaultdict
from functools import cache
from typing import Any

from ..kube.merge_keys import KINDS, TYPES, Fields, MergedBy, fields_of

# This matches comments, blank lines and `---`, up to the `{` of a flow map or the first key of a block map.
_BEFORE_FIRST_KEY = re.compile(rb"(?:(?:[ \t]*|---[ \t]+)(?:#[^\r\n]*)?\r?\n|---\r?\n)*+(?:(?P<flow>\{)|(?=[A-Za-z]))")
# This matches `$ref`, one of its letters as a JSON escape, or the NUL of UTF-16, also as it appears in a `repr`.
_REFERENCE = re.compile(rb"\$ref|\\u00(?:24|72|65|66)|\0|\\x00")


def may_refer_to_schema(content: bytes) -> bool:
    """Returns whether a file may need the full schema.

    A comment such as `# {"$ref": "#/definitions/…"}` can give a field any type of that schema.
    """
    return bool(_REFERENCE.search(content))


def naming_schema(kustomization: bytes, path: str) -> bytes | None:
    """Returns the kustomization with an `openapi` key added and no other byte changed.

    Returns None if the file starts in an unusual way.
    """
    if not (start := _BEFORE_FIRST_KEY.match(kustomization)):
        return None
    entry = f'"openapi": {json.dumps({"path": path}, ensure_ascii=False)}' + (", " if start["flow"] else "\n")
    return start[0] + entry.encode(errors="replace") + kustomization[start.end() :]


@cache
def small_schema() -> bytes:
    # Kinds with the same fields share one definition, because each definition costs kustomize time.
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
