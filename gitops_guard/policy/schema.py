"""Validates a policy or a test file against its JSON Schema, and explains the first error."""

from typing import TYPE_CHECKING, Any

from ..errors import PolicyError, did_you_mean
from .located import Located
from .schema_files import Schema, validator_of
from .validating_process import VALIDATING_PROCESS

if TYPE_CHECKING:
    from jsonschema import ValidationError

_IN_WORDS = {"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "null": "empty"}
_FILL_IT = "give it a value, or remove it"


def validate(document: Located, schema_name: str) -> None:
    """Raises a PolicyError if the document is not valid. Of several errors, it reports the one to fix first."""
    if VALIDATING_PROCESS.finds_valid(document.value, schema_name):
        return
    validator = validator_of(schema_name)
    errors = validator.iter_errors(document.value)
    faults = [(_rank(error), _explain(document, error, validator.schema)) for error in errors]
    if faults:
        _, first = min(faults, key=lambda fault: (fault[0], fault[1].line))
        raise first


def _rank(error: "ValidationError") -> int:
    """Ranks causes before their effects.

    A file of another version also has unknown keys, and a mistyped key is also a missing key.
    """
    if _is_other_version(error):
        return 0
    return 1 if error.validator == "additionalProperties" else 2


def _is_other_version(error: "ValidationError") -> bool:
    return error.validator == "enum" and list(error.absolute_path) == ["version"]


def _explain(document: Located, error: "ValidationError", schema: Any) -> PolicyError:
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
    """Returns the schema's description of the innermost key on the path to an error."""
    part: Any = schema
    meaning = ""
    for step in list(error.absolute_schema_path)[:-1]:
        part = part[step]
        if isinstance(part, dict) and isinstance(part.get("description"), str):
            meaning = part["description"]
    return f"{name}: {meaning}" if meaning else "write it as `key: value` lines"
