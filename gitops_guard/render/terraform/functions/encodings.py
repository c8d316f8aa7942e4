"""Functions that read or write JSON, YAML and base64."""

import base64
import json
import re
import unicodedata

from ..conversions import from_json, to_text
from ..faults import Unsure
from ..values import Collection, Null, Value
from .table import exactly_known, function

_ESCAPED_BY_GO = re.compile("[<>&\u2028\u2029]")

function("jsondecode", to_text)(from_json)


@function("jsonencode", exactly_known)
def _jsonencode(value: Value) -> str:
    if isinstance(value, Collection) and value.is_mapping:
        return "{" + ",".join(f"{_jsonencode(key)}:{_jsonencode(item)}" for key, item in value.members.items()) + "}"
    if isinstance(value, Collection):
        return "[" + ",".join(map(_jsonencode, value.items)) + "]"
    if isinstance(value, str):
        return _ESCAPED_BY_GO.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
    return "null" if isinstance(value, Null) else to_text(value)


@function("base64encode", to_text)
def _base64encode(text: str) -> Value:
    return base64.b64encode(text.encode(errors="replace")).decode()


@function("base64decode", to_text)
def _base64decode(text: str) -> Value:
    try:
        decoded = base64.b64decode(text, validate=True)
        if base64.b64encode(decoded).decode() != text:
            raise Unsure
        return unicodedata.normalize("NFC", decoded.decode())
    except ValueError:
        raise Unsure from None


@function("yamldecode", to_text)
def _yamldecode(text: str) -> Value:
    # This import is late because it loads PyYAML, and few roots call `yamldecode`.
    from .yaml_values import value_of_yaml

    return value_of_yaml(text)
