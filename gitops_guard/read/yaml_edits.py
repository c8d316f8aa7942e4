"""Makes edits in YAML or JSON text. A value that has no original text is written as JSON, which is also YAML."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

from .field_edits import CannotEdit, FieldAction, FieldEdit, Keys
from .splices import Splice, in_line_ends_of, newline_of, spliced
from .yaml_outline import Member, Node, Outline

# JSON may hold these as they are. YAML takes them for line ends, or refuses them.
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_MEANS_THE_SAME_IN_BRACKETS = re.compile(r"""[\w ./:@"'-]*""")
_INDENTATION = re.compile(r"(?<=[\r\n]) *(?=\S)")
_REST_OF_LINE = re.compile(r"[ \t]*,[ \t]*(?:#.*)?\r?\n")
_INVALID_BYTES = re.compile("\ufffd+")


def edit_yaml(text: str, edits: Sequence[FieldEdit], original: str) -> str:
    return spliced(text, _Editor(text, original).splices(edits))


class _Editor:
    def __init__(self, text: str, original: str) -> None:
        self._file, self._original = Outline(text), Outline(original)
        self._newline = newline_of(text)
        # Aliases give one piece of text several paths, and it is edited through the first of them.
        self._members_set: set[int] = set()
        self._first_keys: dict[int, Keys] = {}

    def splices(self, edits: Sequence[FieldEdit]) -> Iterator[Splice]:
        by_holder: dict[Keys, list[FieldEdit]] = defaultdict(list)
        for edit in edits:
            if edit.action is FieldAction.SET:
                yield from self._set(edit)
            else:
                by_holder[edit.keys[:-1]].append(edit)
        # Where a map and its parent end on the same line, the new members of the inner one must come first.
        for keys in sorted(by_holder, key=len, reverse=True):
            if not keys:
                yield from self._add_and_remove_documents(by_holder[keys])
                continue
            holder = self._file.node_at(keys)
            if self._first_keys.setdefault(id(holder), keys) == keys:
                yield from self._add_and_remove(holder, by_holder[keys])

    def _add_and_remove_documents(self, edits: list[FieldEdit]) -> Iterator[Splice]:
        """Adds and removes whole documents. A document can only be added at the end."""
        file = self._file
        is_json_stream = file.is_json and len(file.documents) > 1
        needs_separator = bool(file.text.strip()) and not is_json_stream
        for edit in edits:
            if edit.action is FieldAction.REMOVE:
                span = file.documents[int(edit.keys[0])]
                yield Splice(span.start, span.stop)
                continue
            text = self._document(edit)
            if needs_separator and not text.startswith("---"):
                text = f"---{self._newline}{text}"
            yield Splice(len(file.text), len(file.text), text)
            needs_separator = not is_json_stream

    def _document(self, edit: FieldEdit) -> str:
        if edit.original and len(edit.original) == 1:
            span = self._original.documents[int(edit.original[0])]
            return self._copied(span.start, span.stop, 0)
        return _as_json(edit.value) + self._newline

    def _set(self, edit: FieldEdit) -> Iterator[Splice]:
        if len(edit.keys) == 1:
            span = self._file.documents[int(edit.keys[0])]
            text = self._document(edit)
            needs_separator = self._file.text.startswith("---", span.start) and not text.startswith("---")
            yield Splice(span.start, span.stop, f"---{self._newline}{text}" if needs_separator else text)
            return
        holder = self._file.node_at(edit.keys[:-1])
        member = holder.member(edit.keys[-1])
        restored = self._restored(edit, holder, self._file.column(member.start))
        is_new_scalar = restored is None and member.value.kind is str
        if not is_new_scalar and edit.keys[-1] not in holder.positions:
            # The value comes from a map that `<<` merges in, and others may share that map.
            yield from self._add_and_remove(holder, [edit._replace(action=FieldAction.ADD, after="<<")])
            return
        if member.start in self._members_set:
            return
        self._members_set.add(member.start)
        if is_new_scalar:
            yield from self._set_scalar(member.value, edit.value)
        elif restored is not None:
            yield Splice(member.start, member.end, restored)
        else:
            gap = "" if member.head_end == member.start else " "
            yield Splice(member.head_end, member.end, gap + _as_json(edit.value))

    def _set_scalar(self, node: Node, value: Any) -> Iterator[Splice]:
        if node.style == "|" and isinstance(value, str) and _can_keep_its_header(node.text, value):
            yield from self._set_lines(node, value)
            return
        gap = " " if node.start == node.end else ""
        # An anchor stays, so that its aliases follow.
        anchor = f"&{node.anchor} " if node.anchor else ""
        yield Splice(node.start, node.end, gap + anchor + _as_json(value))

    def _set_lines(self, block: Node, value: str) -> Iterator[Splice]:
        """Rewrites only the lines of a block that differ, so that the other lines keep their bytes."""
        start = self._file.line_end(block.start)
        written = self._file.text[start : self._file.line_end(block.end)].split("\n")[:-1]
        starts = list(accumulate((len(line) + 1 for line in written), initial=start))
        first = next(line for line in written if line.strip())
        indent = first[: len(first) - len(first.lstrip(" "))]
        # One reader may see two U+FFFD where another sees one.
        old_lines, new_lines = (
            _INVALID_BYTES.sub("\ufffd", text).rstrip("\n").split("\n") for text in (block.text, value)
        )
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
            if tag == "equal":
                continue
            texts = []
            for index, line in enumerate(new_lines[new_start:new_end], old_start):
                newline = self._file.newline_after(starts[index]) if index < old_end else self._newline
                texts.append((indent + line if line else "") + newline)
            yield Splice(starts[old_start], starts[old_end], "".join(texts))

    def _add_and_remove(self, holder: Node, edits: list[FieldEdit]) -> Iterator[Splice]:
        members = holder.members
        removed = {holder.positions[edit.keys[-1]] for edit in edits if edit.action is FieldAction.REMOVE}
        column = self._file.column(members[0].start) if members else 0
        # keyed by the index of the member that they are inserted before.
        added: dict[int, list[str]] = defaultdict(list)
        for edit in edits:
            if edit.action is FieldAction.ADD:
                text = self._restored(edit, holder, column) or _new_member(holder, edit)
                added[_position_for(holder, edit)].append(text)
        first_kept = next((index for index in range(len(members)) if index not in removed), None)
        if first_kept is None:
            yield self._replace_all(holder, [text for index in sorted(added) for text in added[index]])
            return
        start = 0
        if holder.is_flow or not self._file.starts_a_line(members[0].start):
            # The first member shares its line with a bracket or a dash, which must stay.
            leading = [text + self._gap(holder) for index in range(first_kept + 1) for text in added.pop(index, ())]
            yield Splice(members[0].start, members[first_kept].start, "".join(leading))
            start = first_kept
        for index, texts in added.items():
            takes_its_place = index == 0 or index in removed
            yield from (self._insert(holder, index, text, takes_its_place) for text in texts)
        for run in _runs(sorted(index for index in removed if index >= start)):
            # A new member that follows a removed one is inserted with its own leading comma.
            keeps_next_comma = run.stop == len(members) or any(index + 1 in added for index in run)
            yield from self._remove(holder, run, keeps_next_comma)

    def _replace_all(self, holder: Node, texts: list[str]) -> Splice:
        members = holder.members
        if not members:
            return Splice(holder.end - 1, holder.end - 1, ", ".join(texts))
        if texts:
            return Splice(members[0].start, members[-1].end, self._gap(holder).join(texts))
        if holder.is_flow:
            return Splice(members[0].start, holder.end - 1)
        # A block list may start in the column of its key, but `[]` must be indented further.
        return Splice(members[0].start, holder.end, "{}" if holder.kind is dict else "  []")

    def _insert(self, holder: Node, index: int, text: str, takes_its_place: bool) -> Splice:
        """Inserts a member: on the line of the member at `index` if it replaces that one, otherwise after the previous
        member.
        """
        members, file = holder.members, self._file
        if holder.is_flow:
            position = members[index - 1].end
            # The previous member keeps its kind of line end.
            gap = self._gap(holder).replace(self._newline, file.newline_after(position))
            return Splice(position, position, gap + text)
        position = file.line_start(members[index].start) if takes_its_place else file.line_end(members[index - 1].end)
        return Splice(position, position, " " * file.column(members[0].start) + text + self._newline)

    def _remove(self, holder: Node, run: range, keeps_next_comma: bool) -> Iterator[Splice]:
        """Removes a run of members. In flow style, the comma before each is removed too, unless whole lines can go."""
        members, file = holder.members, self._file
        takes_whole_lines = not holder.is_flow or (
            not keeps_next_comma and all(self._has_own_lines(members[index]) for index in run)
        )
        for index in run:
            if takes_whole_lines:
                yield Splice(file.line_start(members[index].start), file.line_end(members[index].end))
            else:
                yield Splice(members[index - 1].end, members[index].end)

    def _has_own_lines(self, member: Member) -> bool:
        """Returns whether a member in flow style shares its lines only with its comma and a comment."""
        return self._file.starts_a_line(member.start) and bool(_REST_OF_LINE.match(self._file.text, member.end))

    def _gap(self, holder: Node) -> str:
        """Returns the text that separates two members."""
        start = holder.members[0].start
        if not holder.is_flow:
            return self._newline + " " * self._file.column(start)
        if self._file.starts_a_line(start):
            return "," + self._newline + self._file.text[self._file.line_start(start) : start]
        return ", "

    def _restored(self, edit: FieldEdit, holder: Node, column: int) -> str | None:
        """Returns the member's original text, or None if that text would not mean the same in this map or list."""
        if not edit.original or len(edit.original) == 1 or self._file.is_json != self._original.is_json:
            return None
        former_holder = self._original.node_at(edit.original[:-1])
        if edit.original[-1] not in former_holder.positions:
            return None
        former = former_holder.member(edit.original[-1])
        if holder.is_flow != former_holder.is_flow:
            return self._in_other_style(former, holder)
        end = former.end
        if edit.action is FieldAction.ADD and not holder.is_flow:
            # A restored line gets its comment back.
            end += len(self._original.text[end : self._original.line_end(end)].rstrip("\r\n"))
        return self._copied(former.start, end, column - self._original.column(former.start))

    def _in_other_style(self, former: Member, holder: Node) -> str | None:
        text = self._original.text[former.head_end if holder.kind is list else former.start : former.end].strip()
        if former.value.kind is not str or not _MEANS_THE_SAME_IN_BRACKETS.fullmatch(text):
            return None
        if not former.value.text or (holder.kind is dict and ": " not in text):
            return None
        return f"- {text}" if holder.kind is list and not holder.is_flow else text

    def _copied(self, start: int, end: int, shift: int) -> str:
        """Returns a piece of the original, with every line after the first moved by `shift` columns."""
        text = in_line_ends_of(self._file.written, self._original.written, self._original.written[start:end])
        return _INDENTATION.sub(lambda match: " " * (len(match[0]) + shift), text) if shift else text


def _runs(indexes: list[int]) -> list[range]:
    """Groups sorted indexes into ranges of consecutive numbers."""
    runs: list[range] = []
    for index in indexes:
        start = runs.pop().start if runs and runs[-1].stop == index else index
        runs.append(range(start, index + 1))
    return runs


def _position_for(holder: Node, edit: FieldEdit) -> int:
    if holder.kind is list:
        return int(edit.keys[-1])
    if edit.after is None:
        return 0
    return holder.positions.get(edit.after, len(holder.members) - 1) + 1


def _new_member(holder: Node, edit: FieldEdit) -> str:
    if holder.kind is str:
        raise CannotEdit
    if holder.kind is dict:
        return f"{_as_json(edit.keys[-1])}: {_as_json(edit.value)}"
    return _as_json(edit.value) if holder.is_flow else f"- {_as_json(edit.value)}"


def _can_keep_its_header(old: str, new: str) -> bool:
    """Returns whether a block scalar can hold the new text under its old header.

    The header fixes how the text ends, and the first line fixes its indentation.
    """
    texts = old, new
    starts_plainly = all(text.lstrip("\n")[:1].strip() for text in texts)
    old_ending, new_ending = (text[len(text.rstrip("\n")) :] for text in texts)
    return starts_plainly and old_ending == new_ending and "\r" not in new and not _NOT_FOR_YAML.search(new)


def _as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if text.isascii() and "\x7f" not in text:
        return text
    return _NOT_FOR_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
