"""Converts a HelmRelease's `valuesFrom` and `values` into Helm's values files and flags."""

import json
import re
from typing import Any, NamedTuple

from ...model.documents import Doc
from ...policy.rules import Flux
from ...values.data import leaves, list_at, map_at, text_of, value_at
from ..controller import View
from ..plans import Blind, BlindSpot, Plan
from ..processes import Failed
from ..specs import ENCRYPTED, as_json, is_set, parsed, text_at
from ..unknown_fields import value_placeholder
from .substitution import data_in

_KEY = re.compile(r"(?:\\.|[^.\\])+")
_SEVERAL = re.compile(r"(?:\\.|[^,\\])*+,")


class Values(NamedTuple):
    files: list[str]  # the texts of the values files, lowest precedence first
    flags: list[str]
    unknowns: list[str]  # the placeholders in the flags, for values that git does not show


def values_of(doc: Doc, source: Flux, view: View, plan: Plan) -> Values:
    """Returns the values files and flags of a HelmRelease. Raises Blind or Failed."""
    references = list_at(doc.body, "spec", "valuesFrom")
    # All references are looked up first, so that all of them are recorded as inputs even if one is a blind spot.
    datas = [data_in(view, text_at(entry, "kind"), doc.namespace, text_at(entry, "name")) for entry in references]
    layers: list[tuple[Any, str | None]] = []
    for reference, data in zip(references, datas, strict=True):
        layers += [(reference, text) for text in _texts(reference, data, source, plan)]
    layers.append(({}, inline := as_json(map_at(doc.body, "spec", "values")).decode()))
    if ENCRYPTED in inline:
        raise Blind("its values are encrypted", "review changes to this release by hand")
    values = Values([], [], [])
    for index, (reference, text) in enumerate(layers):
        path = text_at(reference, "targetPath")
        if text is None:
            # If later values set the same path, either one may win. The value is unknown in both cases.
            values.unknowns.append(value_placeholder(_label(reference), _key(reference)))
            values.flags.append(_flag(path, values.unknowns[-1], is_quoted=True))
        elif not path:
            values.files.append(text)
        elif any(
            _holds(parsed(later.encode(errors="replace"), "a values text"), path) for later in _files(layers[index:])
        ):
            raise Blind(f"{path} is set both by a `targetPath` and by later values", "set it in one place")
        else:
            values.flags.append(_flag(path, *_unquoted(text, is_set(reference, "literal"))))
    return values


def _files(layers: list[tuple[Any, str | None]]) -> list[str]:
    return [text for reference, text in layers if text is not None and not text_at(reference, "targetPath")]


def _label(reference: Any) -> str:
    return f"{text_at(reference, 'kind')}/{text_at(reference, 'name')}"


def _key(reference: Any) -> str:
    return text_at(reference, "valuesKey") or "values.yaml"


def _texts(reference: Any, data: dict[str, str] | None, source: Flux, plan: Plan) -> list[str | None]:
    """Returns the text that a reference supplies, in a list of at most one. None represents an unknown value."""
    label, key, is_optional = _label(reference), _key(reference), is_set(reference, "optional")
    if data is not None and key not in data:
        if is_optional:
            return []
        raise Failed(f"{label} has no key {key}", "add the key, or fix `valuesKey`")
    if data is not None and ENCRYPTED not in data[key]:
        plan.secrets |= _secrets(reference, data[key]) if text_at(reference, "kind") == "Secret" else set()
        return [data[key]]
    stand_in, has_target = _stand_in(reference, source), bool(text_at(reference, "targetPath"))
    if data is None and stand_in is not None:
        return [stand_in]
    unknown = _why_unknown(reference, is_encrypted=data is not None)
    is_left_out = data is None and is_optional and not has_target
    if stand_in is None and not has_target and not is_left_out:
        raise Blind(unknown.reason, unknown.cure)
    # No output shows a change to an encrypted value, and the policy's stand-in may be out of date after one.
    if stand_in is not None:
        unknown = unknown._replace(
            cure=f"check that {label} under `values` in the environment still matches the real values"
        )
    plan.unknowns.append(unknown)
    return [] if is_left_out else [stand_in]


def _why_unknown(reference: Any, is_encrypted: bool) -> BlindSpot:
    """Explains why a value is unknown.

    A change is reported as unseen if it gives a release a new reason, so the reason names the path and the key.
    """
    label, path = _label(reference), text_at(reference, "targetPath")
    taken = f"{path} from the key {_key(reference)} of {label}" if path else f"values from {label}"
    if is_encrypted:
        reason = f"it takes {taken}, which is encrypted"
    elif is_set(reference, "optional"):
        reason = f"it takes {taken} if that exists in the cluster, but it is not in the repository"
    else:
        reason = f"it takes {taken}, which is not in the repository"
    return BlindSpot(reason, f"give {label} under `values` in the environment, or review the change by hand")


def _stand_in(reference: Any, source: Flux) -> str | None:
    """Returns the values that the policy gives in place of a ConfigMap or a Secret.

    For a `targetPath`, that is the entry at its key, or else the entry at that path.
    """
    text, path = dict(source.values).get(_label(reference)), text_at(reference, "targetPath")
    if text is None or not path:
        return text
    found = (value_at(json.loads(text), steps) for steps in ((_key(reference),), tuple(path.split("."))))
    return next((text_of(value) for value in found if type(value) in (str, int, float, bool)), None)


def _secrets(reference: Any, text: str) -> set[str]:
    if text_at(reference, "targetPath"):
        return {text, text.strip("\"'")}
    try:
        values = parsed(text.encode(errors="replace"), "")
    except Failed as error:
        problem = f"the values in Secret/{text_at(reference, 'name')} cannot be read"
        raise Failed(problem, "fix their YAML", error.is_past_limit) from None
    return {text_of(value) for _, value in leaves(values) if type(value) in (str, int, float)}


def _holds(values: Any, path: str) -> bool:
    """Returns whether merging these values would replace the value at the path."""
    for step in _KEY.findall(path):
        key, is_list, _ = step.partition("[")
        if type(values) is not dict:
            return values is not None
        if (key := re.sub(r"\\(.)", r"\1", key)) not in values:
            return False
        values = [] if is_list or values[key] is None else values[key]
    return True


def _unquoted(value: str, is_literal: bool) -> tuple[str, bool]:
    """Returns the value in the form that Helm's flag takes, and whether it must stay a string."""
    if is_literal:
        return re.sub(r"[\\,\[\]{}]", r"\\\g<0>", value), True
    is_quoted = value[:1] in ("'", '"') and value[-1] == value[0]
    return value.strip("\"'") if is_quoted else value, is_quoted


def _flag(path: str, value: str, is_quoted: bool) -> str:
    is_list = re.fullmatch(r"\{[^}]*\}", value)
    if "=" in path or _SEVERAL.match(path) or (_SEVERAL.match(value) and not is_list):
        raise Blind(f"the value for the `targetPath` {path} has a comma, so it sets other values too", "set `literal`")
    return f"--set{'-string' if is_quoted else ''}={path}={value}"
