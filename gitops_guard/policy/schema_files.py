"""Loads the JSON Schemas in `schemas/`, and makes validators for them."""

import json
import os
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

Schema = dict[str, Any]


@cache
def load_schema(name: str) -> Schema:
    package = os.path.dirname(os.path.dirname(__file__))
    # A wheel has the schemas inside the package. A clone has them beside it.
    folder = package if os.path.isdir(os.path.join(package, "schemas")) else os.path.dirname(package)
    with open(os.path.join(folder, "schemas", f"{name}.schema.json"), encoding="utf-8") as file:
        return dict(json.load(file))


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
