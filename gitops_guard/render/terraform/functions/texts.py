"""Terraform's string functions."""

import posixpath
import re
import unicodedata
from typing import Any

from ....read.hcl.templates import SPACES
from ....values.expressions import compiled_quietly
from ..conversions import to_text
from ..faults import Invalid, Unsure
from ..values import STRING, Collection, Null, Value, check_length, mapping, sequence, texts, type_of
from .table import ascii_text, exactly_known, function, integer, text_list, without_nulls

_VERB = re.compile(r"%(?P<flag>[0-]?)(?P<width>[1-9][0-9]?)?(?P<verb>.?)", re.DOTALL)
_GROUP = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))", re.ASCII)

function("lower", ascii_text)(str.lower)
function("upper", ascii_text)(str.upper)
function("trimprefix", to_text, to_text)(str.removeprefix)
function("trimsuffix", to_text, to_text)(str.removesuffix)
function("trim", to_text, to_text)(str.strip)
function("startswith", to_text, to_text)(str.startswith)
function("endswith", to_text, to_text)(str.endswith)
function("strcontains", to_text, to_text)(str.__contains__)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@function("trimspace", to_text)
def _trimspace(text: str) -> Value:
    return text.strip(SPACES)


@function("chomp", to_text)
def _chomp(text: str) -> Value:
    return text.rstrip("\r\n")


@function("pathexpand", to_text)
def _pathexpand(path: str) -> Value:
    if path.startswith("~"):
        raise Unsure
    return path


@function("basename", to_text)
def _basename(path: str) -> Value:
    return posixpath.basename(path.rstrip("/")) or path[:1] or "."


@function("dirname", to_text)
def _dirname(path: str) -> Value:
    return re.sub("^/+", "/", posixpath.normpath(posixpath.dirname(path)))


@function("join", to_text, text_list, rest=text_list)
def _join(separator: str, *lists: list[str | None]) -> Value:
    items = [item for one in lists for item in without_nulls(one)]
    check_length(len(separator) * len(items))
    return _normal(separator.join(items))


@function("split", to_text, to_text)
def _split(separator: str, text: str) -> Value:
    check_length(100 * (text.count(separator) + 1))
    return texts(text.split(separator) if separator else list(text))


@function("substr", ascii_text, integer, integer)
def _substr(text: str, offset: int, length: int) -> Value:
    if offset < 0 and length == 0:
        raise Unsure
    rest = text[max(0, offset + len(text)) if offset < 0 else offset :]
    return rest if length < 0 else rest[:length]


@function("format", to_text, rest=exactly_known)
def _format(template: str, *arguments: Value) -> Value:
    left = list(arguments)

    def formatted(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        if match["verb"] not in ("s", "d", "v"):
            raise Unsure
        if not left:
            raise Invalid("there are too few arguments")
        argument, width = left.pop(0), int(match["width"] or 0)
        if match["verb"] == "v" and type_of(argument) != STRING and not _is_short_whole(argument):
            raise Unsure
        if match["verb"] == "v" and isinstance(argument, Null):
            raise Unsure
        text = to_text(integer(argument) if match["verb"] == "d" else argument)
        if match["flag"] == "0" and width and match["verb"] != "d":
            raise Unsure
        pad = {"0": str.zfill, "-": str.ljust, "": str.rjust}[match["flag"]]
        return pad(ascii_text(text), width) if width else text

    result = _VERB.sub(formatted, template)
    if left:
        raise Invalid("there are too many arguments")
    return _normal(result)


def _is_short_whole(value: Value) -> bool:
    """`%v` prints a longer number with an exponent."""
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) < 100_000


def _compiled(pattern: str) -> Any:
    """Compiles a pattern with RE2, which has Go's syntax and runs in linear time whatever pattern a change writes."""
    import re2

    try:
        return compiled_quietly(pattern)
    except (re2.error, UnicodeError):
        raise Unsure from None


def _matches(pattern: Any, text: str) -> list[Any]:
    """Returns all matches. Each search may read the rest of the text, so a long text may have only few matches."""
    found: list[Any] = []
    for match in pattern.finditer(ascii_text(text) if not text.isprintable() else text):
        check_length(len(found) * len(text) // 10)
        # Go skips an empty match right after another match.
        if match.start() < match.end() or not found or found[-1].end() < match.start():
            found.append(match)
    return found


@function("replace", to_text, to_text, to_text)
def _replace(text: str, wanted: str, replacement: str) -> Value:
    if len(wanted) < 2 or wanted[0] != "/" or wanted[-1] != "/":
        check_length(len(text) + text.count(wanted) * len(replacement))
        return _normal(text.replace(wanted, replacement))
    pattern, parts, end = _compiled(wanted[1:-1]), [], 0
    matches = _matches(pattern, text)
    check_length(len(text) * (1 + replacement.count("$")) + len(matches) * len(replacement))
    for match in matches:
        parts += [text[end : match.start()], _expanded(replacement, pattern, match)]
        end = match.end()
    return _normal("".join(parts) + text[end:])


def _expanded(replacement: str, pattern: Any, match: Any) -> str:
    groups = {str(number): number for number in range(pattern.groups + 1)} | dict(pattern.groupindex)

    def group(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        return "$" if not name else (match.group(groups[name]) or "") if name in groups else ""

    return _GROUP.sub(group, replacement)


def _captured(pattern: Any, match: Any) -> Value:
    def group(number: int) -> Value:
        text: str | None = match.group(number)
        return Null(STRING) if text is None else text

    if not pattern.groupindex:
        return sequence(map(group, range(1, pattern.groups + 1))) if pattern.groups else group(0)
    return mapping({name: group(number) for name, number in pattern.groupindex.items()})


@function("regexall", to_text, to_text)
def _regexall(written: str, text: str) -> Collection:
    pattern = _compiled(written)
    if pattern.groupindex and len(pattern.groupindex) != pattern.groups:
        raise Invalid("either all groups have names, or none has")
    found = [_captured(pattern, match) for match in _matches(pattern, text)]
    return sequence(found, "list", type_of(found[0] if found else Null()))


@function("regex", to_text, to_text)
def _regex(written: str, text: str) -> Value:
    if not (found := _regexall(written, text).items):
        raise Invalid("the expression does not match")
    return found[0]
