"""Loads the JSON Schemas in `schemas/`, and makes validators for them."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from ..shipped import read_shipped

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

Schema = dict[str, Any]


@cache
def load_schema(name: str) -> Schema:
    return dict(json.loads(read_shipped(f"schemas/{name}.schema.json")))


def validator_of(name: str) -> "Draft202012Validator":
    from jsonschema import Draft202012Validator

    return Draft202012Validator(_with_references_resolved(load_schema(name)))


def _with_references_resolved(schema: Schema) -> Schema:
    """Returns a copy in which each `$ref` is replaced by its definition. A recursive definition becomes a cycle.

    jsonschema looks a reference up again for every value, which doubles its time on a long policy.
    """
    references = []

    def note_reference(part: Schema) -> Schema:
        if "$ref" in part:
            references.append(part)
        return part

    copy: Schema = json.loads(json.dumps(schema), object_hook=note_reference)
    for part in references:
        name = part.pop("$ref").removeprefix("#/$defs/")
        part.update(copy["$defs"][name] | part)
    return copy
