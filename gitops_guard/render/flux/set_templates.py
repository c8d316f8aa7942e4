"""Evaluates a ResourceSet's templates, which are Go templates between `<<` and `>>`, by rewriting them for Helm."""

import re
from functools import partial
from typing import Any

from ...values.data import text_of, value_at
from ..controller import View
from ..go_templates import KEYS, LITERAL, required_field
from ..helm_templates import Evaluate
from ..plans import Blind
from ..processes import Failed
from ..specs import as_json
from .set_unknowns import UnknownInputs

Inputs = dict[str, Any]

ACTION = re.compile(rf"<<((?:{LITERAL}|[^>]|>(?!>))*+)(?:>>|\Z)", re.DOTALL)
_TOKEN = re.compile(
    rf"{LITERAL}|[0-9][\w.]*|(?P<opening>\()|(?P<closing>\))(?P<after>{KEYS}*)"
    rf"|(?P<start>\$\w*|inputs\b|(?={KEYS}))(?P<chain>{KEYS}*)|(?P<word>[^\W\d]\w*)",
    re.DOTALL,
)
_ONE_INPUT = re.compile(rf"<<\s*inputs({KEYS}+)\s*>>")
_OF_GO = """if else end range with break continue nil true false
    and or not len index slice print printf println html js urlquery call eq ne lt le gt ge"""
# The deterministic functions of slim-sprig, which Helm has too. The operator lacks Helm's others, so they must fail.
_OF_SPRIG = """hello duration durationRound must_date_modify mustDateModify mustToDate toDate unixEpoch
    trunc trim upper lower title substr repeat trimall trimAll trimSuffix trimPrefix contains hasPrefix hasSuffix
    quote squote cat indent nindent replace plural sha1sum sha256sum adler32sum toString toStrings join sortAlpha
    split splitList splitn atoi int int64 float64 toDecimal seq until untilStep
    add add1 sub div mod mul biggest max min maxf minf ceil floor round
    default empty coalesce all any compact mustCompact ternary fail
    toJson toPrettyJson toRawJson mustFromJson mustToJson mustToPrettyJson mustToRawJson
    typeOf typeIs typeIsLike kindOf kindIs deepEqual base dir clean ext isAbs osBase osClean osDir osExt osIsAbs
    b64enc b64dec b32enc b32dec tuple list dict get set unset hasKey pluck keys pick omit values dig
    append push mustAppend mustPush prepend mustPrepend first mustFirst rest mustRest last mustLast initial mustInitial
    reverse mustReverse uniq mustUniq without mustWithout has mustHas mustSlice concat chunk mustChunk
    regexMatch mustRegexMatch regexFindAll mustRegexFindAll regexFind mustRegexFind regexReplaceAll mustRegexReplaceAll
    regexReplaceAllLiteral mustRegexReplaceAllLiteral regexSplit mustRegexSplit regexQuoteMeta urlParse urlJoin"""
_IN_HELM = {
    **{word: word for word in (*_OF_GO.split(), *_OF_SPRIG.split())},
    "fromJson": "mustFromJson",  # Helm's own `fromJson` reads only maps.
    "toYaml": 'include "toYaml"',
    "mustToYaml": 'include "toYaml"',
    "slugify": 'include "slugify"',
}
_NOT_EVALUATED = ("define", "block", "template", "ago", "randInt")
_INPUTS = "$inputs_of_the_set"
_NOT_ASCII = "slugify:not-ascii"
# The operator's `toYaml` keeps the last line break. Its inputs hold integers, where Helm reads every number as a float.
_DEFINITIONS = r"""{{- define "toYaml" }}{{ toYaml . }}{{ "\n" }}{{ end }}
{{- define "slugify" }}
{{- if regexMatch "[^[:ascii:]]" . }}{{ fail "NOT_ASCII" }}{{ end }}
{{- $slug := lower . | replace "&" "and" | replace "@" "at" | replace "'" "" | replace "\"" "" }}
{{- $slug = regexReplaceAll "[^a-z0-9_]+" $slug "-" | trimAll "-_" }}
{{- if gt (len $slug) 63 }}
{{- $slug = regexFind "^.{0,63}-" $slug | trimSuffix "-" | default (trunc 63 $slug) }}
{{- end }}
{{- $slug }}
{{- end }}
{{- define "integers" }}
{{- range $key, $value := . }}
{{- if kindIs "map" $value }}{{ include "integers" $value }}
{{- else if kindIs "slice" $value }}
{{- $items := list }}
{{- range $value }}
{{- $box := dict "item" . }}{{ include "integers" $box }}{{ $items = append $items $box.item }}
{{- end }}
{{- $_ := set $ $key $items }}
{{- else if kindIs "float64" $value }}
{{- if eq $value (float64 (int64 $value)) }}{{ $_ := set $ $key (int64 $value) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}""".replace("NOT_ASCII", _NOT_ASCII)
# In the operator's templates the dot is empty, so the inputs are moved from the dot to a variable.
_OPENING = f'{{{{ include "integers" . }}}}{{{{ {_INPUTS} := .inputs }}}}{{{{ $_ := unset . "inputs" }}}}'


def rendered(templates: list[str], input_sets: list[Inputs], view: View) -> list[list[str]]:
    """Returns the text of each template for each set of inputs. Raises Blind, Pending or Failed."""
    plain = [[_with_plain_inputs(template, inputs) for template in templates] for inputs in input_sets]
    if all(text is not None for texts in plain for text in texts):
        return [[text or "" for text in texts] for texts in plain]
    for_helm = tuple(map(_for_helm, templates))
    unknown_inputs = UnknownInputs(input_sets)
    for template in templates:
        unknown_inputs.require_only_printed(ACTION.findall(template))
    try:
        return view.result(Evaluate(for_helm, as_json([{"inputs": inputs} for inputs in input_sets]), _DEFINITIONS))
    except Failed as error:
        if _NOT_ASCII in str(error):
            raise Blind("it calls `slugify` on text that is not ASCII", "write that input in ASCII") from None
        raise


def _with_plain_inputs(template: str, inputs: Inputs) -> str | None:
    """Fills in a template that only prints inputs, as most do, without running Helm. Returns None for any other."""
    parts = _ONE_INPUT.split(template)
    values = [value_at(inputs, tuple(chain[1:].split("."))) for chain in parts[1::2]]
    if any("<<" in text for text in parts[::2]) or not all(isinstance(value, str | int) for value in values):
        return None
    parts[1::2] = map(text_of, values)
    return "".join(parts)


def _for_helm(template: str) -> str:
    parts = ACTION.split(template)
    if any(action.end(1) == len(template) for action in ACTION.finditer(template)):
        raise Failed("a template has a `<<` that no `>>` closes", 'close it, or write << "<<" >> for the text itself')
    parts[::2] = map(partial(re.sub, r"\{(?=\{|\Z)", '{{"{"}}'), parts[::2])
    parts[1::2] = ("{{" + _action_for_helm(action) + "}}" for action in parts[1::2])
    return _OPENING + "".join(parts)


def _action_for_helm(action: str) -> str:
    pieces: list[str] = []
    openings: list[int] = []  # the index in `pieces` of each parenthesis that is still open
    position = 0
    for token in _TOKEN.finditer(action):
        pieces.append(action[position : token.start()])
        position = token.end()
        if token["opening"]:
            openings.append(len(pieces))
        if token["closing"] and openings:
            opening = openings.pop()
            pieces[opening:] = [_field_of_result("".join(pieces[opening:]) + ")", token["after"].split(".")[1:])]
        else:
            pieces.append(_token_for_helm(token))
    return "".join(pieces) + action[position:]


def _field_of_result(expression: str, keys: list[str]) -> str:
    """`pluck` gives an empty list for a missing key, and `index` then fails as the operator does."""
    for key in keys:
        expression = f'(index (pluck "{key}" {expression}) 0)'
    return expression


def _token_for_helm(token: re.Match[str]) -> str:
    if token["start"] is not None:
        start = _INPUTS if token["start"] == "inputs" else token["start"]
        keys = token["chain"].split(".")[1:]
        return required_field(start, keys, "the inputs have no key") if keys else start
    if not (word := token["word"]):
        return token[0]
    if word in _NOT_EVALUATED:
        raise Blind(f"its template uses `{word}`", "write the text out where it is used")
    if word not in _IN_HELM:
        cure = "write it with the functions of Go's templates and of slim-sprig"
        raise Failed(f"the templates of a ResourceSet have no function `{word}`", cure)
    return _IN_HELM[word]
