"""Follows the unknown inputs of a ResourceSet through its templates.

An unknown input is the text `${NAME}`. A template may print it, and the output then shows where the value goes. But a
template that tests it, or computes with it, would give a result that looks known and is not.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...values.data import as_unknown
from ..go_templates import KEYS, LITERAL
from ..plans import Blind
from ..specs import texts_by_keys

# The keys that lead to a value, without list indexes. None matches any key.
_Keys = tuple[str | None, ...]
_VALUE = rf"(?:(?:inputs|\$\w+){KEYS}*|{KEYS}+|\.)"
_PRINTING = r"(?:quote|squote|toString|toYaml|mustToYaml|toJson|n?indent\s+[0-9]+)"
_FORMAT = r'printf\s+"(?:[^"%]|%[sv])*"'
_ONLY_PRINTS = re.compile(rf"(?:(?:{_PRINTING}\s+)?{_VALUE}|{_FORMAT}(?:\s+{_VALUE})*)(?:\s*\|\s*{_PRINTING})*")
_ONLY_NAMES = re.compile(
    rf"(?:(?P<block>range|with|if)\s+)?(?:(?:\$\w+\s*,\s*)?(?P<variable>\$\w+)\s*:=\s*)?(?P<value>{_VALUE})"
)
_READ = re.compile(
    rf'{LITERAL}|(?<![\w.$)])(?:(?P<function>get|index|hasKey)\s+(?P<map>{_VALUE})\s+"(?P<key>[\w-]+)"'
    rf"|(?P<value>{_VALUE})(?!\w))",
    re.DOTALL,
)


class UnknownInputs:
    def __init__(self, input_sets: list[dict[str, Any]]) -> None:
        texts = texts_by_keys(input_sets)
        self._unknowns = {keys: unknown for keys, text in texts if (unknown := as_unknown(text)) is not None}

    def require_only_printed(self, actions: Iterable[str]) -> None:
        """Raises Blind if the actions of one template, given in order, do more with an unknown input than print it."""
        # The inputs that each template variable may refer to. The dot is stored under the empty name.
        names: dict[str, set[_Keys]] = {"inputs": {()}}
        for action in (action.strip("- \t\r\n") for action in actions) if self._unknowns else ():
            if _ONLY_PRINTS.fullmatch(action):
                continue
            if naming := _ONLY_NAMES.fullmatch(action):
                self._note_name(naming, names)
                continue
            for value in _values_read_by(action):
                self._refuse(_resolved(value, names), is_whole_read=True)

    def _note_name(self, naming: re.Match[str], names: dict[str, set[_Keys]]) -> None:
        meant, block = _resolved(naming["value"], names), naming["block"]
        if block:
            # Testing a map, or looping over it, does not read the values in it.
            self._refuse(meant, is_whole_read=False)
        if block == "range":
            meant |= {(*keys, None) for keys in meant}
        holding = {keys for keys in meant if any(_leads_to(keys, path) for path in self._unknowns)}
        for name in (*filter(None, [naming["variable"]]), *([""] if block in ("range", "with") else [])):
            names.setdefault(name, set()).update(holding)

    def _refuse(self, read: set[_Keys], is_whole_read: bool) -> None:
        for path, unknown in self._unknowns.items():
            if any(_leads_to(keys, path) and (is_whole_read or len(keys) == len(path)) for keys in read):
                raise Blind(
                    f"its template computes with the input {'.'.join(path)}, which {unknown.cause}", unknown.cure
                )


def _values_read_by(action: str) -> Iterator[str]:
    for match in _READ.finditer(action):
        if match["value"]:
            yield match["value"]
        elif match["key"] and match["function"] != "hasKey":
            yield f"{match['map'].rstrip('.')}.{match['key']}"


def _resolved(value: str, names: dict[str, set[_Keys]]) -> set[_Keys]:
    name, *keys = value.rstrip(".").split(".")
    return {(*start, *keys) for start in names.get(name, ())}


def _leads_to(keys: _Keys, path: tuple[str, ...]) -> bool:
    return len(keys) <= len(path) and all(key in (None, step) for key, step in zip(keys, path, strict=False))
