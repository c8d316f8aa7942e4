"""Reads one document with yaml-rs, which is several times faster than building values from libyaml's events.

yaml-rs follows YAML 1.2, and kubectl follows YAML 1.1. Wherever the two may differ, this module raises Unsure.
"""

import re
from functools import lru_cache
from typing import Any

from .faults import MOST_LEVELS
from .scalars import as_value, read_scalar
from .yaml_rs_memory import IS_MEMORY_LIMITED, yaml_rs

# Syntax that the two parsers read differently at the start of a key or a value, by its first character.
_DISPUTED_STARTS = {
    "!": r"!",  # a tag
    "?": r"\?",  # an explicit key
    "&": r"&(?![A-Za-z0-9_-]++[ \n]++[^!?:#])",  # an anchor with an odd name, or before an odd node
}
# Syntax that the two parsers read differently anywhere.
_DISPUTED_ANYWHERE = {
    "%": r"\n%",  # a directive
    "\\": r"\\u[dD][89a-fA-F]",  # half of a surrogate pair
}
# Matches the reversed text before a key or a value. It may also match inside a string, which only costs time.
_BEFORE_A_NODE = re.compile(r"""[ ]*+(?:[\n,]|[\[{](?![\w$])|(?<=[ ])[:-]|:[ \n"'\]}]|.?\Z)""")
_LOOK_BACK = 200
_ORDINARY_BYTES = bytes({*range(0x20, 0x7F), ord("\n")} - set(map(ord, _DISPUTED_STARTS | _DISPUTED_ANYWHERE)))
# Tabs, the characters that libyaml refuses, and those that only libyaml treats as a line break.
_DISPUTED_CHARACTER = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_DOCUMENT_MARKER = re.compile(r"\n(?:---|\.\.\.)")
_ANCHOR, _ALIAS = r"&([A-Za-z0-9_-]+)", r"\*([A-Za-z0-9_-]+)"
_FLOW_COLLECTION = re.compile(r"[\[{][^\]}]")
# Matches an unquoted word that may be a number or a YAML 1.1 boolean.
_BARE_WORD = re.compile(
    r"[-+._0-9yYnNoO](?<=[ \n\[{,:].)(?:(?<=[-+._0-9])[\w.+-]*+|(?i:es|o|n|ff)?)(?=[ ]*+[\n#,:\]}])", re.ASCII
)

# yaml-rs builds values by recursion, and a full stack ends the process. It takes quadratic time over a long number.
_LONGEST_HARMLESS = 2_000
_DANGERS = (rf"\n[ ?:-]{{{MOST_LEVELS}}}", r"[0-9_](?<!\w.)[0-9a-fA-FxXoO_]{500}")
# yaml-rs copies the value of each alias.
_MOST_ALIASED_NODES, _MOST_COPIED_BYTES, _MOST_NESTED_ALIASES = 1_000, 10_000_000, 4


class Unsure(Exception):
    """The quick parser may misread this document, so libyaml must parse it or report its error."""


def read_document(text: str) -> tuple[Any, int]:
    """Returns the value that libyaml would give, and its number of nodes.

    The text must end with a line break. Raises Unsure.
    """
    text = _prepared(text)
    # Only libyaml's positions show how much text an alias expands to.
    if "&" in text and set(re.findall(_ANCHOR, text)).intersection(re.findall(_ALIAS, text)):
        raise Unsure
    root = _load(text)
    nodes = _nodes(root)
    misreadings = set(map(_misreading, _BARE_WORD.findall(text))) - {None}
    if misreadings and any(repr(node) in misreadings for node in nodes if type(node) not in (dict, list)):
        raise Unsure
    # Between brackets, YAML 1.2 allows much that libyaml refuses, such as a key on two lines.
    if _FLOW_COLLECTION.search(text) and not _is_valid_for_libyaml(text):
        raise Unsure
    return root, len(nodes)


def read_outline(text: str) -> Any:
    """Returns the maps, lists and strings that libyaml would give, if libyaml accepts the document. Raises Unsure.

    The result is only good enough for a search. Numbers and booleans may be wrong, and `<<` is an ordinary key.
    """
    return _load(_prepared(text))


def _prepared(text: str) -> str:
    """Puts a line break before the first line, so that every line follows one, and a comment at the end.

    The comment closes a final block scalar, which yaml-rs would otherwise misread.
    """
    return "\n" + (text.replace("\r\n", "\n") if "\r" in text else text) + "#"


def _load(text: str) -> Any:
    if IS_MEMORY_LIMITED or _has_disputed_syntax(text):
        raise Unsure
    if len(text) > _LONGEST_HARMLESS and any(re.search(danger, text) for danger in _DANGERS):
        raise Unsure
    try:
        root = yaml_rs.loads(text, parse_datetime=False, alias_limits=_alias_limits(text) if "*" in text else None)
    except (ValueError, TypeError):
        raise Unsure from None
    if root is not None and type(root) not in (dict, list):
        raise Unsure
    return root


def _has_disputed_syntax(text: str) -> bool:
    if _DOCUMENT_MARKER.search(text):
        return True
    unusual = text.encode(errors="replace").translate(None, _ORDINARY_BYTES).decode()
    if not unusual:
        return False
    if re.search(_DISPUTED_CHARACTER, unusual):
        return True
    if any(sign in unusual and re.search(pattern, text) for sign, pattern in _DISPUTED_ANYWHERE.items()):
        return True
    patterns = (pattern for sign, pattern in _DISPUTED_STARTS.items() if sign in unusual)
    return any(_may_start_a_node(text, match.start()) for pattern in patterns for match in re.finditer(pattern, text))


def _may_start_a_node(text: str, position: int) -> bool:
    return bool(_BEFORE_A_NODE.match(text[max(0, position - _LOOK_BACK) : position][::-1]))


def _alias_limits(text: str) -> yaml_rs.AliasLimits:
    return yaml_rs.AliasLimits(min(_MOST_ALIASED_NODES, _MOST_COPIED_BYTES // len(text)), _MOST_NESTED_ALIASES)


def _nodes(root: Any) -> list[Any]:
    """Returns every key and value. Raises Unsure at the nesting limit, at `<<`, and at a key that is not a string."""
    keys: list[Any] = []
    values, level = [root], [root]
    for _ in range(MOST_LEVELS):
        children: list[Any] = []
        for value in level:
            if type(value) is str:
                continue
            if type(value) is dict:
                keys += value
                children += value.values()
            elif type(value) is list:
                children += value
        if not children:
            if set(map(type, keys)) - {str} or "<<" in keys:
                break
            return keys + values
        values += children
        level = children
    raise Unsure


@lru_cache(maxsize=4096)
def _misreading(word: str) -> str | None:
    """Returns the `repr` of yaml-rs's reading of an unquoted word, or None if kubectl reads the word the same way."""
    quick = repr(_load(f"- {word}")[0])
    try:
        return None if quick == repr(as_value(read_scalar(word, None, is_plain=True))) else quick
    except ValueError:
        return quick


def _is_valid_for_libyaml(text: str) -> bool:
    from .libyaml import is_valid

    return is_valid(text)
