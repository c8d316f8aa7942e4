"""Validation against the JSON Schemas in `schemas/`."""

import json
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from ..errors import PolicyError, did_you_mean
from .located import Located

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]

_IN_WORDS = {"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "null": "empty"}
_FILL_IT = "give it a value, or remove it"


@cache
def load_schema(name: str) -> Schema:
    package = os.path.dirname(os.path.dirname(__file__))
    # A wheel holds the schemas inside the package; a checkout, beside it.
    folder = package if os.path.isdir(os.path.join(package, "schemas")) else os.path.dirname(package)
    with open(os.path.join(folder, "schemas", f"{name}.schema.json"), encoding="utf-8") as file:
        return dict(json.load(file))


def validate(document: Located, schema_name: str) -> None:
    """Raises a PolicyError for the fault that is best mended first."""
    from jsonschema import Draft202012Validator

    schema = _with_references_resolved(load_schema(schema_name))
    errors = Draft202012Validator(schema).iter_errors(document.value)
    faults = [(_rank(error), _explain(document, error, schema)) for error in errors]
    if faults:
        _, first = min(faults, key=lambda fault: (fault[0], fault[1].line))
        raise first


def _with_references_resolved(schema: Schema) -> Schema:
    """A copy in which the definition stands in place of each `$ref`. A recursive definition becomes a cycle.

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


def _rank(error: "ValidationError") -> int:
    """Causes come before their effects: another version has unknown keys, and a mistyped key is also a missing one."""
    if _is_other_version(error):
        return 0
    return 1 if error.validator == "additionalProperties" else 2


def _is_other_version(error: "ValidationError") -> bool:
    return error.validator == "enum" and list(error.absolute_path) == ["version"]


def _explain(document: Located, error: "ValidationError", schema: Schema) -> PolicyError:
    at = document
    for step in error.absolute_path:
        at = at[step]
    name = next((f"`{step}`" for step in reversed(error.absolute_path) if isinstance(step, str)), "the file")
    wanted: Any = error.validator_value
    broken_schema: Any = error.schema
    if _is_other_version(error):
        return at.error(f"this release reads version 1, not {at.value!r}", "write `version: 1`, or upgrade")
    match error.validator:
        case "additionalProperties":
            return _unknown_key(at, broken_schema)
        case "required":
            return _missing_key(at, broken_schema)
        case "enum":
            return at.error(f"{name} cannot be `{at.value}`", did_you_mean(str(at.value), map(str, wanted)))
        case "type":
            return _wrong_type(at, name, wanted, _meaning(name, error, schema))
        case "minimum":
            return at.error(f"{name} must be at least {wanted}", "raise it")
        case "minItems" | "minLength" | "minProperties":
            return at.error(f"{name} is empty", _FILL_IT)
    return at.error(f"{name}: {error.message}", _meaning(name, error, schema))


def _unknown_key(at: Located, schema: Schema) -> PolicyError:
    known = schema["properties"]
    key = next(key for key in at.value if key not in known)
    return at[key].error(f"unknown key `{key}`", did_you_mean(str(key), known))


def _missing_key(at: Located, schema: Schema) -> PolicyError:
    key = next(key for key in schema["required"] if key not in at.value)
    meaning = schema["properties"][key].get("description", "")
    cure = "add `version: 1`" if key == "version" else f"add `{key}`. {meaning}"
    return at.error(f"`{key}` is missing", cure)


def _wrong_type(at: Located, name: str, wanted: str | list[str], meaning: str) -> PolicyError:
    types = [wanted] if isinstance(wanted, str) else wanted
    in_words = " or ".join(_IN_WORDS.get(type_name, f"a {type_name}") for type_name in types)
    if at.value is None:
        cure = _FILL_IT
    elif "string" in types and isinstance(at.value, int | float):
        cure = "put it in quotes"
    else:
        cure = meaning
    return at.error(f"{name} must be {in_words}", cure)


def _meaning(name: str, error: "ValidationError", schema: Schema) -> str:
    """What the schema says of the innermost key on the way to an error."""
    part: Any = schema
    meaning = ""
    for step in list(error.absolute_schema_path)[:-1]:
        part = part[step]
        if isinstance(part, dict) and isinstance(part.get("description"), str):
            meaning = part["description"]
    return f"{name}: {meaning}" if meaning else "write it as `key: value` lines"
