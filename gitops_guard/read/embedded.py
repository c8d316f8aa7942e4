"""Opens configuration that is embedded as text in a resource: ConfigMap entries, and Argo CD's `helm.values`."""

from typing import Any

from ..model.documents import Doc
from ..values.data import ABSENT, Embedded, as_unknown, map_at
from ..values.unknown import Unknown
from .faults import ReadError
from .kubejson import parse_json
from .kubeyaml import parse_yaml
from .names import MANIFEST, is_json, syntax_of
from .parsed import Parsed
from .syntaxes import SYNTAXES

# A file may hold many entries, so none may expand to the limit of a whole file.
_MOST_EXPANSION = 50


def mark_embedded(doc: Doc) -> None:
    if doc.kind == "ConfigMap" and (data := map_at(doc.body, "data")):
        doc.body["data"] = {key: embedded(value, key) for key, value in data.items()}
    elif doc.kind in ("Application", "ApplicationSet"):
        pending = [doc.body]
        while pending:
            value = pending.pop()
            if "values" in (helm := map_at(value, "helm")):
                helm["values"] = embedded(helm["values"], "values.yaml", is_for_helm=True)
            pending += value.values() if type(value) is dict else value if type(value) is list else ()


def embedded(value: Any, name: str, is_for_helm: bool = False) -> Any:
    """Marks text so that it is parsed like a file with this name. Any other value is returned unchanged."""
    syntax = syntax_of(name)
    if type(value) not in (str, Unknown) or syntax is None or not SYNTAXES[syntax].is_embeddable:
        return value
    text = Embedded(value)
    text.unknown = as_unknown(value)
    text.syntax, text.reader = syntax, _helm_fields if is_for_helm else _json_fields if is_json(name) else _fields
    return text


def _helm_fields(text: str, syntax: str) -> Any:
    return _fields(text, syntax, last_key_wins=True)


def _fields(text: str, syntax: str, last_key_wins: bool = False) -> Any:
    try:
        if syntax != MANIFEST:
            return _only_root(Parsed(SYNTAXES[syntax].parse(text)))
        as_json = parse_json(text)
        parsed = as_json[0] if as_json else parse_yaml(text)
    except ReadError:
        return ABSENT
    if last_key_wins:
        parsed.ambiguities = [doubt for doubt in parsed.ambiguities if not doubt.is_repeated_key]
    return _only_root(parsed) if parsed.aliased <= _MOST_EXPANSION * len(text) else ABSENT


def _json_fields(text: str, syntax: str) -> Any:
    """Parses strict JSON. A trailing comma is valid YAML, but it would break the program that reads the text."""
    try:
        as_json = parse_json(text)
    except ReadError:
        return ABSENT
    return _only_root(as_json[0]) if as_json else ABSENT


def _only_root(parsed: Parsed) -> Any:
    roots = [root for root in parsed.roots if root is not None]
    is_whole = len(roots) == 1 and not parsed.ambiguities and type(roots[0]) in (dict, list)
    return roots[0] if is_whole and roots[0] else ABSENT
