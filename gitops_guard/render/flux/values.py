"""A HelmRelease's `valuesFrom` and `values`, as Helm's values files and flags."""

import re
from typing import Any

from ...model.documents import Doc
from ...values.data import leaves, list_at, map_at, text_of
from ..controller import View
from ..plans import Blind, BlindSpot, Plan
from ..processes import Failed
from ..specs import ENCRYPTED, as_json, is_set, parsed, text_at
from .substitution import data_in

_BY_HAND = "review changes to this release by hand"
_KEY = re.compile(r"(?:\\.|[^.\\])+")
_SEVERAL = re.compile(r"(?:\\.|[^,\\])*+,")


def values_of(doc: Doc, view: View, plan: Plan) -> tuple[list[str], list[str]]:
    """The texts of values files, the lowest first, and flags. Raises Blind and Failed."""
    references = list_at(doc.body, "spec", "valuesFrom")
    # All are looked up first, so that a blind spot knows everything that it reads.
    datas = [data_in(view, text_at(each, "kind"), doc.namespace, text_at(each, "name")) for each in references]
    layers: list[tuple[Any, str]] = []
    for reference, data in zip(references, datas, strict=True):
        if (text := _text(reference, data)) is None and data is None:
            reason = f"it takes values from {_label(reference)} if the cluster has that, and the repository does not"
            plan.unknowns.append(BlindSpot(reason, "commit it, or review the change by hand"))
        elif text is not None:
            layers.append((reference, text))
            plan.secrets |= _secrets(reference, text) if text_at(reference, "kind") == "Secret" else set()
    layers.append(({}, as_json(map_at(doc.body, "spec", "values")).decode()))
    if ENCRYPTED in layers[-1][1]:
        raise Blind("its values are encrypted", _BY_HAND)
    files, flags = [], []
    for index, (reference, text) in enumerate(layers):
        if not (path := text_at(reference, "targetPath")):
            files.append(text)
            continue
        for other, later in layers[index + 1 :]:
            if not text_at(other, "targetPath") and _holds(
                parsed(later.encode(errors="replace"), "a values text"), path
            ):
                raise Blind(f"{path} is set both by a `targetPath` and by later values", "set it in one place")
        flags.append(_flag(path, text, is_set(reference, "literal")))
    return files, flags


def _label(reference: Any) -> str:
    return f"{text_at(reference, 'kind')}/{text_at(reference, 'name')}"


def _text(reference: Any, data: dict[str, str] | None) -> str | None:
    label, key = _label(reference), text_at(reference, "valuesKey") or "values.yaml"
    if is_set(reference, "optional") and key not in (data or {}):
        return None
    if data is None:
        raise Blind(f"it takes values from {label}, which is not in the repository", _BY_HAND)
    if key not in data:
        raise Failed(f"{label} has no key {key}", "add the key, or fix `valuesKey`")
    if ENCRYPTED in data[key]:
        raise Blind(f"its values in {label} are encrypted", _BY_HAND)
    return data[key]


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
    """Whether merging these values would replace what stands at the path."""
    for step in _KEY.findall(path):
        key, is_list, _ = step.partition("[")
        if type(values) is not dict:
            return values is not None
        if (key := re.sub(r"\\(.)", r"\1", key)) not in values:
            return False
        values = [] if is_list or values[key] is None else values[key]
    return True


def _flag(path: str, value: str, is_literal: bool) -> str:
    is_quoted = value[:1] in ("'", '"') and value[-1] == value[0]
    value = re.sub(r"[\\,\[\]{}]", r"\\\g<0>", value) if is_literal else value.strip("\"'") if is_quoted else value
    is_list = re.fullmatch(r"\{[^}]*\}", value)
    if "=" in path or _SEVERAL.match(path) or (_SEVERAL.match(value) and not is_list):
        raise Blind(f"the value for the `targetPath` {path} has a comma, so it sets other values too", "set `literal`")
    return f"--set{'-string' if is_literal or is_quoted else ''}={path}={value}"
