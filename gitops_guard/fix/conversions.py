"""Applies an edit to a file on disk, when the edit was made to the file as git stores it.

The two differ if git converts line endings, an encoding (`working-tree-encoding`) or `$Id$` (`ident`). git cannot
convert the edited file back for us: it would give every line the same ending, and `$Id$` another hash.
"""

import codecs
import re
from collections import defaultdict, deque
from collections.abc import Iterator

from ..errors import GuardError
from .line_diff import Hunk, hunks_between, split_lines

_ID = re.compile(rb"\$Id(?::[^$\n]*)?\$")
_BIG_ENDIAN_MARKS = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# The on-disk text of each `$Id$`, by its name (see `_name_of_id`) and then in file order.
_Ids = dict[tuple[bytes, bytes], deque[bytes]]


def edited_on_disk(file: str, on_disk: bytes, judged: bytes, repaired: bytes, encoding: str | None) -> bytes:
    """Returns the new bytes for the file on disk.

    `judged` and `repaired` are the contents as git stores them. `encoding` is the file's `working-tree-encoding`.
    """
    if encoding is None:
        return _with_edited_lines(file, on_disk, judged, repaired)
    codec = _codec_of(encoding, on_disk)
    try:
        text = on_disk.decode(codec)
        # Some encodings can write one character in two ways, so make sure that encoding gives the same bytes back.
        if text.encode(codec) == on_disk:
            mark = "\ufeff" if _has_a_mark_on_disk_only(text, judged, encoding) else ""
            edited = _with_edited_lines(file, text.removeprefix(mark).encode(), judged, repaired)
            return (mark + edited.decode()).encode(codec)
    except (LookupError, UnicodeError):
        pass
    cause = f"cannot keep the bytes of {file} in its working-tree-encoding, {encoding}, so nothing was written"
    raise GuardError(cause, "edit the file yourself; `gitops-guard check` shows what to alter")


def _codec_of(encoding: str, on_disk: bytes) -> str:
    """Returns Python's codec for git's name of an encoding. The codec keeps a byte order mark as a character."""
    name = encoding.upper().removesuffix("-BOM")
    if unordered := re.fullmatch(r"UTF-?(16|32)", name):
        return f"UTF-{unordered[1]}{'BE' if on_disk.startswith(_BIG_ENDIAN_MARKS) else 'LE'}"
    return re.sub(r"^UTF(?=\d)", "UTF-", name)


def _has_a_mark_on_disk_only(text: str, judged: bytes, encoding: str) -> bool:
    """Tells whether the file needs a byte order mark on disk that git does not store.

    For some encodings git drops the mark, and requires one on disk unless the file is empty.
    """
    if not text:
        return bool(re.fullmatch(r"UTF-?(16|32)|.*-BOM", encoding.upper()))
    return text.startswith("\ufeff") and not judged.startswith(codecs.BOM_UTF8)


def _with_edited_lines(file: str, on_disk: bytes, judged: bytes, repaired: bytes) -> bytes:
    if on_disk == judged:
        return repaired
    disk_lines, old_lines, new_lines = map(split_lines, (on_disk, judged, repaired))
    if list(map(_unconverted, disk_lines)) != list(map(_unconverted, old_lines)):
        cause = f"{file} is not on disk as it was judged, so nothing was written"
        raise GuardError(cause, "run this again; edit the file yourself if git filters it")
    result: list[bytes] = []
    copied = 0
    for hunk in hunks_between(judged, repaired, context=0):
        result += disk_lines[copied : hunk.old.start]
        ids = _ids_on_disk(hunk, old_lines, disk_lines)
        for index, model in zip(hunk.new, _models(hunk, old_lines, new_lines), strict=True):
            line = _with_ids(new_lines[index], ids)
            result.append(_with_crlf(line) if _has_lost_its_cr(disk_lines, old_lines, model) else line)
        copied = hunk.old.stop
    return b"".join(result + disk_lines[copied:])


def _models(hunk: Hunk, old_lines: list[bytes], new_lines: list[bytes]) -> Iterator[int]:
    """Yields, for each new line, the index of the old line whose ending it copies.

    That is the old line with the same key, or else the old line in the same position.
    """
    by_key: dict[bytes, deque[int]] = defaultdict(deque)
    for index in hunk.old:
        by_key[_key_of(old_lines[index])].append(index)
    for place, index in enumerate(hunk.new, hunk.old.start):
        same_key = by_key[_key_of(new_lines[index])]
        yield same_key.popleft() if same_key else max(0, min(place, hunk.old.stop - 1))


def _key_of(line: bytes) -> bytes:
    """Returns the line's key. If lone carriage returns put several keys on one git line, returns the last key."""
    last_part = line.rstrip(b"\r\n").rpartition(b"\r")[2]
    return re.split(rb"[:=]", last_part, maxsplit=1)[0]


def _unconverted(line: bytes) -> bytes:
    return _ID.sub(b"$Id$", line).rstrip(b"\r\n")


def _ids_on_disk(hunk: Hunk, old_lines: list[bytes], disk_lines: list[bytes]) -> _Ids:
    ids: _Ids = defaultdict(deque)
    for index in hunk.old:
        for judged, on_disk in zip(_ID.finditer(old_lines[index]), _ID.findall(disk_lines[index]), strict=True):
            ids[_name_of_id(judged)].append(on_disk)
    return ids


def _with_ids(line: bytes, ids: _Ids) -> bytes:
    """Restores the on-disk text of each `$Id$` that the edit did not change."""

    def as_on_disk(found: re.Match[bytes]) -> bytes:
        waiting = ids[_name_of_id(found)]
        return waiting.popleft() if waiting else found[0]

    return _ID.sub(as_on_disk, line)


def _name_of_id(found: re.Match[bytes]) -> tuple[bytes, bytes]:
    """Identifies an `$Id$` by the key in front of it and by its text as git stores it."""
    return _key_of(found.string[: found.end()]), found[0]


def _has_lost_its_cr(disk_lines: list[bytes], old_lines: list[bytes], index: int) -> bool:
    """Tells whether git removed a carriage return from this line. A last line with no ending follows the line above."""
    if index and not disk_lines[index].endswith(b"\n"):
        index -= 1
    return disk_lines[index].endswith(b"\r\n") and not old_lines[index].endswith(b"\r\n")


def _with_crlf(line: bytes) -> bytes:
    return line if line.endswith(b"\r\n") else line.replace(b"\n", b"\r\n")
