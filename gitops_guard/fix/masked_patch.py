"""Builds a patch that is safe to print, with secrets masked. If nothing is masked, `git apply` accepts it."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from ..kube.secrets import is_secret
from ..model.documents import Doc
from ..read.decoding import decode, is_utf16
from ..read.files import read_file
from ..read.lines import LINE_END
from ..read.spans import locate
from ..repo.trees import Tree
from ..report.masking import Mask
from ..report.phrases import printable
from ..rules.wording import HIDDEN
from ..values.data import Path, leaves, text_of
from .line_diff import hunks_between
from .work_tree import patch_between

_MAY_BE_SECRET = re.compile(r"secret|passw|stringdata|private key|token", re.IGNORECASE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# Tabs, bytes that are not UTF-8, and a carriage return at the end of a line are not escaped: the patch needs them.
_TO_ESCAPE = re.compile(r"(?:[^\t\r\udc80-\udcff]|\r(?!\Z))+")


def masked_patch(files: list[str], old: Tree, new: Tree, masks: list[Mask]) -> list[str]:
    """Returns the lines of the patch. A byte that is not valid UTF-8 appears as a surrogate."""
    return [line for file in files for line in _patch_of_file(file, old, new, masks)]


def _patch_of_file(file: str, old: Tree, new: Tree, masks: list[Mask]) -> Iterator[str]:
    contents = [tree.read(file) if tree.entry(file) else b"" for tree in (old, new)]
    old_name = f"a/{file}" if old.entry(file) else "/dev/null"
    new_name = f"b/{file}" if new.entry(file) else "/dev/null"
    if not any(b"\0" in content for content in contents):
        yield from _text_patch(file, contents, old_name, new_name, masks)
    elif old.blobs.repository and all(_is_utf16_without_secrets(file, content, masks) for content in contents):
        # git applies a change to UTF-16 only from a binary patch, in which nothing can be masked.
        patch = patch_between(old.blobs.repository, [file], old, new)
        yield from map(printable, patch.decode(errors="replace").splitlines())
    else:
        yield printable(f"Binary files {old_name} and {new_name} differ")


def _is_utf16_without_secrets(file: str, content: bytes, masks: list[Mask]) -> bool:
    if not is_utf16(content):
        return False
    text = decode(content)
    lines = _LINE.findall(text)
    has_secret_lines = _secret_lines(file, text.encode(), lines, masks)
    return not has_secret_lines and all(_masked(line, masks) == line for line in lines)


def _text_patch(file: str, contents: list[bytes], old_name: str, new_name: str, masks: list[Mask]) -> Iterator[str]:
    old_lines, new_lines = (_LINE.findall(content.decode(errors="surrogateescape")) for content in contents)
    hidden = {*_secret_lines(file, contents[0], old_lines, masks), *_secret_lines(file, contents[1], new_lines, masks)}
    # The last line of a file may have no newline, but it has one in a patch. So lines are compared without it.
    hidden = {line.removesuffix("\n") for line in hidden}
    if hunks := hunks_between(contents[0], contents[1], context=3):
        yield from (printable(f"--- {old_name}"), printable(f"+++ {new_name}"))
    for hunk in hunks:
        yield hunk.header
        for written in hunk.lines:
            line = written.decode(errors="surrogateescape").removesuffix("\n")
            if line.startswith("\\"):
                yield line  # git's note that the file has no final line end
            else:
                yield line[0] + HIDDEN if line[1:] in hidden else _shown(line, masks)


def _shown(line: str, masks: list[Mask]) -> str:
    # The masks know each secret in its decoded form, so decode the line in the same way.
    readable = line.encode(errors="surrogateescape").decode(errors="replace")
    masked = _masked(readable, masks)
    text = line if masked == readable else masked
    return _TO_ESCAPE.sub(lambda match: printable(match[0]), text)


def _masked(line: str, masks: list[Mask]) -> str:
    for mask in masks:
        line = mask.foreign(line)
    return line


def _secret_lines(file: str, content: bytes, lines: list[str], masks: list[Mask]) -> list[str]:
    """Returns the lines to hide: all lines from each secret value up to the next value.

    Searching for a secret's text is not enough, because it may be folded over several lines or be too short.
    """
    syntax = next((mask.syntaxes[file] for mask in masks if file in mask.syntaxes), None)
    docs = read_file(file, content, syntax).docs
    if any(file in mask.files for mask in masks):
        return lines
    if docs is None:
        return lines if _MAY_BE_SECRET.search(file + content.decode(errors="replace")) else []
    starts: dict[int, bool] = {}
    follows_a_secret = False
    for doc in docs:
        values = [(path, _is_hidden(doc, path, value, masks, bool(syntax))) for path, value in leaves(doc.body)]
        has_a_secret = any(is_hidden for _, is_hidden in values)
        # Locating a value takes a second parse, so it is done only in documents where a secret starts or ends.
        for path, is_hidden in values if has_a_secret or follows_a_secret else ():
            if span := locate(doc, path):
                starts[span.line] = starts.get(span.line, False) or is_hidden
                if syntax and span.end is not None:
                    starts.setdefault(span.line + 1, False)  # such a file has no folded values
        follows_a_secret = has_a_secret
    return _lines_inside_secrets(lines, starts)


def _is_hidden(doc: Doc, path: Path, value: Any, masks: list[Mask], has_variables: bool) -> bool:
    if is_secret(doc, path, value) or any(mask.hides(doc, path, value) for mask in masks):
        return True
    # The file may write a sensitive variable's value with escapes, or over several lines.
    return has_variables and any(text_of(mask.value(value)) != text_of(value) for mask in masks)


def _lines_inside_secrets(lines: list[str], starts: dict[int, bool]) -> list[str]:
    """Returns the lines that hold part of a secret.

    `starts` maps the number of a line where a value starts to whether that value is secret. One line of a patch may
    span several numbers, because YAML knows more kinds of line break than git.
    """
    found, is_inside, numbers = [], False, count(1)
    for line in lines:
        is_hidden = False
        for part in LINE_END.split(line.removesuffix("\n").removesuffix("\r")):
            is_inside = starts.get(next(numbers), is_inside and not part.startswith("---"))
            is_hidden |= is_inside
        if is_hidden:
            found.append(line)
    return found
