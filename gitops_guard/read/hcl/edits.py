"""Sets, adds and removes values and blocks in HCL text, and leaves every other character unchanged."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..field_edits import CannotEdit, FieldAction, FieldEdit, Keys
from ..splices import Splice, in_line_ends_of, newline_of, spliced
from ..syntax import Verbatim
from .outline import Shape, Written, outline_of

_BEFORE_ENTRY = re.compile(r"[ \t]*")
# When an entry is the last on its line, a comma, a comment and the line end belong to it.
_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?P<comment>(?:#|//)[^\r\n]*)?\r?\n")
_COMMA = re.compile(r"\s*,[ \t]*")
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_BLOCKS = (Shape.BLOCK, Shape.BLOCKS)


def edit_hcl(text: str, edits: Sequence[FieldEdit], original: str) -> str:
    """Returns the text with the edits applied. Raises CannotEdit, ReadError or LookupError."""
    editor = _Editor(_File(text), _File(original))
    return _from_bytes(spliced(editor.file.text, [splice for edit in edits for splice in editor.splices_for(edit)]))


def _as_bytes(text: str) -> str:
    """Positions count bytes, so the editor works on a text that has one character for each byte."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def _from_bytes(text: str) -> str:
    return text.encode("latin-1").decode(errors="surrogateescape")


class _File:
    def __init__(self, text: str) -> None:
        self.text = _as_bytes(text)
        documents = [document.written for document in outline_of(self.text.encode("latin-1"))]
        self._root = Written(Shape.BLOCKS, None, 0, 0, len(self.text), documents)

    def at(self, keys: Keys) -> Written:
        found = self._root
        for key in keys:
            members: Any = found.members
            if members is None or isinstance(members, list) != isinstance(key, int):
                raise CannotEdit
            found = members[key]
        return found

    def line_start(self, entry: Written) -> int | None:
        """Returns the start of the entry's line, or None if other text comes before the entry on that line."""
        start = self.text.rfind("\n", 0, entry.start) + 1
        return start if _BEFORE_ENTRY.fullmatch(self.text, start, entry.start) else None

    def indent_at(self, position: int) -> str:
        match = _BEFORE_ENTRY.match(self.text, self.text.rfind("\n", 0, position) + 1)
        return match[0] if match else ""

    def entry_text(self, entry: Written, comma: str, has_comment: bool) -> str:
        rest = _REST_OF_LINE.match(self.text, entry.end) if has_comment else None
        text = self.text[entry.start : entry.end] + comma
        return f"{text} {rest['comment']}" if rest and rest["comment"] else text


class _Editor:
    def __init__(self, file: _File, original: _File) -> None:
        self.file, self._original = file, original
        self._newline = newline_of(file.text or original.text)

    def splices_for(self, edit: FieldEdit) -> Iterator[Splice]:
        if edit.action is FieldAction.ADD:
            yield from self._added(edit)
            return
        target = self.file.at(edit.keys)
        old = self._original.at(edit.original) if edit.original else None
        if edit.action is FieldAction.REMOVE:
            yield from map(self._removed, target.entries)
        elif target.shape not in _BLOCKS and not (old and old.shape in _BLOCKS):
            text = self._copied(self._original.text[old.value_start : old.end]) if old else _spelled(edit.value)
            yield Splice(target.value_start, target.end, text)
        elif old:
            first, *others = target.entries
            yield from map(self._removed, others)
            texts = (self._copied(self._original.text[entry.start : entry.end]) for entry in old.entries)
            yield Splice(first.start, first.end, (self._newline + self.file.indent_at(first.start)).join(texts))
        else:
            raise CannotEdit

    def _copied(self, text: str) -> str:
        return in_line_ends_of(self._newline, self._original.text, text)

    def _removed(self, entry: Written) -> Splice:
        text, line_start = self.file.text, self.file.line_start(entry)
        if line_start is not None and (rest := _REST_OF_LINE.match(text, entry.end)):
            is_after_blank_line = entry.shape is Shape.BLOCK and text.endswith(self._newline * 2, 0, line_start)
            return Splice(line_start - len(self._newline) * is_after_blank_line, rest.end())
        comma = _COMMA.match(text, entry.end)
        return Splice(entry.start, comma.end() if comma else entry.end)

    def _added(self, edit: FieldEdit) -> Iterator[Splice]:
        parent, key = self.file.at(edit.keys[:-1]), edit.keys[-1]
        if isinstance(parent.members, dict):
            previous = parent.members[edit.after].entries[-1] if edit.after in parent.members else None
        elif isinstance(parent.members, list) and isinstance(key, int):
            previous = parent.members[key - 1] if key else None
        else:
            raise CannotEdit
        if parent.shape is Shape.BLOCKS:
            yield self._added_block(edit, parent, previous)
        elif not parent.value_start and not previous:
            # A file of variables has no brace for its first entry to follow.
            yield Splice(0, 0, "".join(text + self._newline for text in self._entry_texts(edit, parent)))
        else:
            yield from self._between_brackets(edit, parent, previous)

    def _added_block(self, edit: FieldEdit, group: Written, previous: Written | None) -> Splice:
        if not edit.original:
            raise CannotEdit
        old = self._original.at(edit.original)
        text = self._copied(self._original.text[old.start : old.end])
        gap = self._newline * 2 + self.file.indent_at(group.start)
        if previous:
            return Splice(previous.end, previous.end, gap + text)
        return Splice(group.start, group.start, text + (gap if group.members else self._newline))

    def _between_brackets(self, edit: FieldEdit, parent: Written, previous: Written | None) -> Iterator[Splice]:
        inside = parent.value_start + (parent.shape is not Shape.BLOCK)
        position = previous.end if previous else inside
        if _REST_OF_LINE.match(self.file.text, position):
            yield from self._on_own_lines(edit, parent, previous, position)
        elif parent.shape is Shape.BLOCK:
            # A block on one line can hold only one argument.
            indent = self.file.indent_at(parent.start)
            yield Splice(inside, inside, f"{self._newline}{indent} " * bool(previous))
            lines = (f"{self._newline}{indent}  {text}" for text in self._entry_texts(edit, parent))
            yield Splice(position, position, "".join(lines) + (self._newline + indent) * (not previous))
            yield Splice(parent.end - 1, parent.end - 1, (self._newline + indent) * bool(parent.members))
        else:
            text = ", ".join(self._entry_texts(edit, parent, has_comment=False))
            yield Splice(position, position, f", {text}" if previous else f"{text}, ")

    def _on_own_lines(
        self, edit: FieldEdit, parent: Written, previous: Written | None, position: int
    ) -> Iterator[Splice]:
        """Inserts the new entries on their own lines, after the line that contains `position`."""
        text, comma = self.file.text, "," * (parent.shape is Shape.TUPLE)
        if previous and comma and not _COMMA.match(text, position):
            yield Splice(position, position, comma)
        indent = self.file.indent_at(previous.start) if previous else self.file.indent_at(parent.start) + "  "
        lines = (indent + entry + self._newline for entry in self._entry_texts(edit, parent, comma))
        start = text.index("\n", position) + 1
        yield Splice(start, start, "".join(lines))

    def _entry_texts(self, edit: FieldEdit, parent: Written, comma: str = "", has_comment: bool = True) -> list[str]:
        if edit.original:
            entries = self._original.at(edit.original).entries
            return [self._copied(self._original.entry_text(entry, comma, has_comment)) for entry in entries]
        key = f"{_key(str(edit.keys[-1]))} = " if isinstance(parent.members, dict) else ""
        return [key + _spelled(edit.value) + comma]


def _key(name: str) -> str:
    return name if _NAME.fullmatch(name) and name != "for" else _spelled(name)


def _spelled(value: Any) -> str:
    if isinstance(value, Verbatim):
        return _as_bytes(value)
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_spelled(member)}" for key, member in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spelled, value)) + "]"
    return _as_bytes(json.dumps(value, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{"))
