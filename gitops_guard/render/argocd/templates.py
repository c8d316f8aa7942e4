"""Renders an ApplicationSet's templates, with Go templates or with the default `{{key}}` substitution."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from ...values.data import text_of, value_at
from ..controller import View
from ..go_templates import ACTION, STRING, required_field
from ..helm_templates import Evaluate
from ..inputs import Stop
from ..plans import Blind
from ..processes import Failed
from ..specs import as_json, is_set, texts_at

Parameters = dict[str, Any]

_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_FIELD = re.compile(r"\{\{\s*((?:\.[A-Za-z_]\w*)+)\s*\}\}")
_ACTION = re.compile(ACTION, re.DOTALL)
_PART = re.compile(
    STRING + r"|(?<![\w.$])(?P<function>normalize|define|block"
    r"|slugify(?:\s+(?P<size>[0-9]{1,3})(?:\s+(?P<smart>true|false))?)?)\b"
    r"|(?P<start>\$\w*|(?<![\w)\]]))(?P<chain>(?:\.[A-Za-z_]\w*)+)",
    re.DOTALL,
)
# The guard has Helm evaluate the templates. Helm has these functions, but Argo CD does not.
_ONLY_IN_HELM = re.compile(
    STRING + r"|(?<![\w.$])(include|tpl|required|lookup|getHostByName|fromJsonArray|toYamlPretty|mustToYaml"
    r"|toToml|mustToToml|fromToml|mustToDuration|duration(?:(?:Milli|Micro|Nano)s|S)econds"
    r"|duration(?:Minutes|Hours|Days|Weeks|RoundTo|TruncateTo))\b",
    re.DOTALL,
)
_NORMALIZE = (
    """{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}"""
)
_SLUGIFY = """{{- define "slugify-SIZE-SMART" }}
{{- $name := include "normalize" . }}
{{- if not SMART }}{{ $name = trunc SIZE $name }}{{ end }}
{{- $name = regexReplaceAll "[-.]+" $name "-" | trimAll "-" }}
{{- if and SMART (gt SIZE 0) (gt (len $name) SIZE) }}
{{- $name = regexFind "^.{0,SIZE}-" $name | trimSuffix "-" | default (trunc SIZE $name) }}
{{- end }}
{{- $name }}
{{- end }}"""
# In Go these are maps of strings, so a missing key gives an empty string.
_OF_TEXT = r"\$?\.(?:values|metadata\.(?:labels|annotations))"
_INDEX_OF_TEXT = re.compile(rf"{STRING}|(?<![\w.$])index\s+({_OF_TEXT})(?=\s)", re.DOTALL)
_GET = 'get (required "a generator gives no such map" {})'


def normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def flattened(value: Any, prefix: str = "") -> dict[str, str]:
    """Returns a nested value as a flat map. The keys are joined with dots, and each value is as Go prints it."""
    if type(value) not in (dict, list):
        return {prefix: _as_go_prints(value)}
    pairs = value.items() if type(value) is dict else enumerate(value)
    return {
        key: text for step, child in pairs for key, text in flattened(child, f"{prefix}{prefix and '.'}{step}").items()
    }


def _as_go_prints(value: Any) -> str:
    """Returns a scalar as Go prints it. In Argo CD every number has become a float by then."""
    if type(value) not in (int, float):
        return "<nil>" if value is None else text_of(value)
    number = Decimal(repr(float(value))).normalize()
    if -4 <= number.adjusted() < 6:
        return f"{number:f}"
    digits, _, exponent = f"{number:e}".partition("e")
    return f"{digits}e{int(exponent):+03d}"


class Templates:
    def __init__(self, spec: Any, view: View) -> None:
        self._view, self.is_go = view, is_set(spec, "goTemplate")
        self._missing_key = ["", *texts_at(spec, "goTemplateOptions")][-1].removeprefix("missingkey=")
        self.stops: list[Stop] = []  # found in the templates that have been rendered

    def rendered(self, value: Any, rows: list[Parameters]) -> list[Any]:
        """Returns a copy of `value` for each row, with all keys and strings rendered.

        Raises Blind, Pending and Failed.
        """
        texts: dict[str, None] = {}
        _mapped(value, lambda text: texts.setdefault(text) or text)
        templates = [text for text in texts if "{{" in text]
        results = (
            self._go(templates, rows, self._missing_key)
            if self.is_go
            else [[_flat(text, row) for text in templates] for row in rows]
        )
        return [_replaced(value, dict(zip(templates, result, strict=True))) for result in results]

    def rendered_if_complete(self, text: str, row: Parameters) -> str:
        """Renders one template, but leaves a Go template unchanged if it uses a key that the row lacks.

        Raises Blind and Pending.
        """
        if not self.is_go:
            return _flat(text, row)
        if any(field[1].split(".")[1] not in row for field in _FIELD.finditer(text)):
            return text
        try:
            return self._go([text], [row], "error")[0][0]
        except Failed as error:
            if error.is_past_limit:
                raise
            return text

    def _go(self, templates: list[str], rows: list[Parameters], missing_key: str) -> list[list[str]]:
        plain = [[_FIELD.sub(partial(_text_in, row), text) for text in templates] for row in rows]
        if not any("{{" in text for row in plain for text in row):
            return plain
        self.stops += _unknown_functions(templates)
        definitions = {_NORMALIZE: None}

        def for_helm(action: re.Match[str]) -> str:
            text = _INDEX_OF_TEXT.sub(lambda index: _GET.format(index[1]) if index[1] else index[0], action[0])
            return _PART.sub(partial(_for_helm, missing_key, definitions), text)

        adapted = tuple(_ACTION.sub(for_helm, text) for text in templates)
        return self._view.result(Evaluate(adapted, as_json(rows), "\n".join(definitions)))


def _unknown_functions(templates: list[str]) -> list[Stop]:
    """Returns a stop for each call of a function that Argo CD lacks.

    Go refuses such a template while parsing it, even if the call is in a branch that is not taken.
    """
    actions = (action for text in templates for action in _ACTION.findall(text))
    names = (name for action in actions for name in _ONLY_IN_HELM.findall(action) if name)
    cure = "write it with the functions of Go's templates and of sprig"
    return [Stop(f"the templates of an ApplicationSet have no function `{name}`", cure, name) for name in names]


def _for_helm(missing_key: str, definitions: dict[str, None], part: re.Match[str]) -> str:
    """Rewrites one field or function of a template for Helm, which lacks Argo CD's `normalize` and `slugify`."""
    if part["chain"]:
        return _field_for_helm(part["start"], part["chain"][1:].split("."), missing_key)
    if part["function"] in ("define", "block"):
        raise Blind(f"its template uses `{part['function']}`", "write the text out where it is used")
    if part["function"] and part["function"] != "normalize":
        size, smart = str(int(part["size"] or 50)), part["smart"] or "true"
        definitions[_SLUGIFY.replace("SIZE", size).replace("SMART", smart)] = None
        return f'include "slugify-{size}-{smart}"'
    return 'include "normalize"' if part["function"] else part[0]


def _field_for_helm(start: str, keys: list[str], missing_key: str) -> str:
    """Rewrites a field so that it obeys `missing_key` in Helm, which always runs with `missingkey=zero`."""
    field = ".".join([start, *keys])
    if missing_key == "zero" and re.fullmatch(_OF_TEXT, parent := field.rpartition(".")[0]):
        return f'({_GET.format(parent)} "{keys[-1]}")'
    # A capitalised name after a variable may be a method, whose arguments must follow it directly.
    if missing_key == "zero" or (start not in ("", "$") and keys[-1][0].isupper()):
        return field
    if missing_key == "error":
        return required_field(start, keys, "a generator gives no key")
    return f"{'(' * (len(keys) - 1)}{start}.{').'.join(keys)}"


def _text_in(row: Parameters, field: re.Match[str]) -> str:
    value = value_at(row, tuple(field[1][1:].split(".")))
    return value if isinstance(value, str) else field[0]


def _flat(text: str, row: Parameters) -> str:
    """Replaces each `{{key}}` with its string from the row. A tag with no such string is left unchanged."""
    return _TAG.sub(lambda tag: value if isinstance(value := row.get(tag[1].strip()), str) else tag[0], text)


def _replaced(value: Any, texts: dict[str, str]) -> Any:
    return _mapped(value, lambda text: texts.get(text, text))


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a copy with `change` applied to all keys and strings.

    Keys whose value is null are dropped, as Argo CD does even in a `valuesObject`.
    """
    if type(value) is dict:
        return {change(key): _mapped(child, change) for key, child in value.items() if child is not None}
    if type(value) is list:
        return [_mapped(child, change) for child in value]
    return change(str(value)) if isinstance(value, str) else value
