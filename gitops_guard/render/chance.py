"""Proves that a render of a chart does not depend on random values or on the clock.

Many charts call such a function in a branch that never runs, and two renders may agree by luck. So each call is
replaced by one that fails. If the chart still renders, it made no such call, and its output is the true one.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache

from ..repo.trees import LINK
from .archives import is_archive, packed, unpacked
from .go_templates import LITERAL
from .inputs import BuildInputs
from .processes import Failed
from .sandbox import FileContents

# `date` and similar functions read the clock when they are given no time. `toDate` reads the machine's time zone.
_OF_CLOCK = "now ago date dateInZone date_in_zone htmlDate htmlDateInZone durationRound toDate mustToDate"
_OF_CHANCE = r"rand[A-Z]\w* uuid\w+ shuffle gen[A-Z]\w* bcrypt htpasswd encryptAES getHostByName"
_OF_MAP_ORDER = "keys values"  # Go lists a map in a random order.
_FUNCTION = rf"(?<![\w.$])(?:{'|'.join(f'{_OF_CLOCK} {_OF_CHANCE} {_OF_MAP_ORDER}'.split())})\b".encode()
_NAME = re.compile(_FUNCTION)
# An action that is never closed matches the rest of the text. Text outside an action must never be replaced, so the
# character literal `'"'` must not be read as the start of a string.
_ACTION = re.compile(rb"\{\{(?:%b|[^}]|\}(?!\}))*+(?:\}\})?" % LITERAL.encode(), re.DOTALL)
_LITERAL_OR_CALL = re.compile(rb"%b|(%b|(?<![\w.$])tpl\b)" % (LITERAL.encode(), _FUNCTION), re.DOTALL)
# This matches a string that assembles an action, as in `tpl (printf "{{ %s }}" $name)`, which may call any function.
_PUTS_ACTION_TOGETHER = re.compile(rb"""["`][^"`]*\{\{[^"`}]*["`%]""")
# The name stays in the text, so that Helm still refuses a function that it lacks.
_FAILURE = b'(fail "this render may vary" %b)'

_FIELD = rb"(?:\$\w*|\.\w*)(?:\.\w+)*"
_END_OF_COMMAND = rb"\s*(?:[|)]|-?\}\})"
_IS_SORTED_NEXT = re.compile(rb"(?:\s+%b)*\s*(?:\|\s*uniq\s*)?\|\s*(?:sortAlpha|len)\b" % _FIELD)
_IGNORES_ORDER = re.compile(rb'(?<![\w.$])(?:sortAlpha|len|len\s+\(without|has\s+(?:"\w*"|%b))\s+\(\Z' % _FIELD)
_ONE_ARGUMENT = re.compile(rb"\s+(%b)(%b)" % (_FIELD, _END_OF_COMMAND))
_ONE_PIPED_VALUE = re.compile(rb"(?:\{\{-?|[(=])\s*(%b)\s*\|\s*\Z" % _FIELD)

# These paths are relative to a chart's folder. Helm reads any other file, and a subchart's `.prov` file, as data.
_SUBCHARTS = r"(?:charts/[^/_.][^/]*/)*"
_TEMPLATE = re.compile(rf"{_SUBCHARTS}templates/.+(?<!\.prov)")
_PACKED_SUBCHART = re.compile(rf"{_SUBCHARTS}charts/[^/_.][^/]*\.tgz")


class _CannotTell(Exception):
    """A call cannot be replaced, because the text around it may either be printed unchanged or be run by `tpl`."""


def failing_on_chance(files: FileContents, inputs: BuildInputs, options: Iterable[str]) -> FileContents | None:
    """Returns the files with every random or clock call replaced by a failure, or None if that cannot be done.

    `options` are the texts in the build itself, such as its inline values.
    """
    data = {*inputs.values, *inputs.resources, *inputs.patches}
    # Through a symlink, a template may also be read as data.
    linked = tuple(_target_of(path, content) for path, (mode, content) in files.items() if mode == LINK)
    folders = [chart for chart in inputs.charts if chart[-1:] in ("", "/")]

    def replaced(path: str, content: bytes) -> bytes:
        names = [path[len(folder) :] for folder in folders if path.startswith(folder)]
        is_plain = path not in data and not f"{path}/".startswith(linked)
        if is_plain and names and all(map(_TEMPLATE.fullmatch, names)):
            return _in_template(content)
        if not is_archive(path, content, 0):
            return _as_data(content)
        is_chart = all(map(_PACKED_SUBCHART.fullmatch, names)) if names else path in inputs.charts
        new = _in_archive(content, 1)
        if new != content and not (is_plain and is_chart):
            raise _CannotTell
        return new

    try:
        for option in options:
            _as_data(option.encode(errors="replace"))
        return {path: (mode, replaced(path, content)) for path, (mode, content) in files.items()}
    except (_CannotTell, Failed):
        return None


def _target_of(link: str, content: bytes) -> str:
    """Returns the path that a symlink points at, with a trailing slash.

    Returns "", which covers the whole tree, if the target is the root or has a `..` that may follow another symlink.
    """
    written = os.fsdecode(content)
    target = posixpath.normpath(posixpath.join(posixpath.dirname(link), written))
    return "" if target == "." or ".." in written.lstrip("./") else f"{target}/"


@lru_cache(maxsize=8)
def _in_archive(archive: bytes, depth: int) -> bytes:
    def replaced(path: str, content: bytes) -> bytes:
        name = path.partition("/")[2]
        if _PACKED_SUBCHART.fullmatch(name) and is_archive(path, content, depth):
            return _in_archive(content, depth + 1)
        return _in_template(content) if _TEMPLATE.fullmatch(name) else _as_data(content)

    old = unpacked(archive)
    new = {path: replaced(path, content) for path, content in old.items()}
    return archive if new == old else packed(new)


def _as_data(content: bytes) -> bytes:
    if _may_call(content):
        raise _CannotTell
    return content


@lru_cache(maxsize=1024)
def _may_call(text: bytes) -> bool:
    """Returns whether a text may call a random or clock function if it is run as a template.

    The text may itself be quoted, so the strings inside it cannot be recognised reliably.
    """
    if b"{{" not in text:
        return False
    text = re.sub(rb"\\+[nrt]", b" ", text)
    actions = [part.partition(b"}}")[0] for part in text.split(b"{{")[1:]]
    return any(map(_NAME.search, (*actions, *_ACTION.findall(text))))


@lru_cache(maxsize=1024)
def _in_template(template: bytes) -> bytes:
    return _ACTION.sub(lambda action: _LITERAL_OR_CALL.sub(_in_action, action[0]), template)


def _in_action(found: re.Match[bytes]) -> bytes:
    function = found[1]
    if not function:
        # A string may be passed to `tpl`, so it is checked. A comment is never run.
        return found[0] if found[0].startswith(b"/*") else _as_data(found[0])
    if function == b"tpl":
        return _FAILURE % function if _PUTS_ACTION_TOGETHER.search(found.string) else function
    if function not in (b"keys", b"values"):
        return _FAILURE % function
    before, after = found.string[: found.start()], found.string[found.end() :]
    argument = None if before.rstrip().endswith(b"|") else _ONE_ARGUMENT.match(after)
    if _IS_SORTED_NEXT.match(after) or (argument and argument[2].endswith(b")") and _IGNORES_ORDER.search(before)):
        return function
    only_map = argument or (re.match(_END_OF_COMMAND, after) and _ONE_PIPED_VALUE.search(before))
    if function == b"keys" and only_map:
        # A map with one key has only one order, so only a larger map must fail. `keys` accepts several maps, so it gets
        # one more argument, which is an empty map or a failure.
        return b"keys (or (and (gt (len %b) 1) %b) dict)" % (only_map[1], _FAILURE % function)
    return _FAILURE % function
