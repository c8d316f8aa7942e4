"""Finds where each document, key and item of a YAML or JSON text starts and ends. Positions count characters."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .exact_text import parseable
from .field_edits import CannotEdit, Keys
from .kubejson import as_yaml, parse_json
from .scalars import as_key, read_scalar

_SEPARATOR = re.compile(r"---(?<![^\n]---)(?=\s)")
_COMMENTS = re.compile(r"(?:\s++|#.*+)*+")
# kubectl lets each document start with a byte order mark, and libyaml does not.
_MARKED_START = re.compile("---.*\n\ufeff")
_COLON = re.compile(f"{_COMMENTS.pattern}:")
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
_MERGE = object()


@dataclass(slots=True)
class Node:
    start: int  # at its anchor or tag, if it has one
    end: int  # without the comments and empty lines that follow it
    anchor: str | None
    kind: type = str  # dict, list, or str for any scalar
    is_flow: bool = False  # written between brackets
    text: str = ""  # only for a scalar
    style: str = ""  # only for a scalar: its quote, `|` or `>`
    members: "list[Member]" = field(default_factory=list)
    positions: dict[Any, int] = field(default_factory=dict)  # each member's index in `members`, by its key or index

    def member(self, key: Any) -> "Member":
        """Returns a member of this node, or of a map that the node merges in with `<<`. Raises KeyError."""
        if key in self.positions:
            return self.members[self.positions[key]]
        merged = self.members[self.positions[_MERGE]].value
        for source in [member.value for member in merged.members] if merged.kind is list else [merged]:
            try:
                return source.member(key)
            except KeyError:
                continue
        raise KeyError(key)


class Member(NamedTuple):
    """A key with its value, or an item of a list."""

    start: int  # at its key or its dash
    head_end: int  # after its colon or its dash
    value: Node  # for an alias, the node that it names
    end: int


class Outline:
    """The outline of a text, which must end with a line end. A document is parsed only when an edit needs it."""

    def __init__(self, written: str) -> None:
        self.written = written
        # YAML also ends a line at a lone CR. Replacing it with a line feed keeps every position the same.
        self.text = text = _LONE_CARRIAGE_RETURN.sub("\n", written)
        as_json = parse_json(text)
        self.is_json = bool(as_json)
        starts = as_json[1] if as_json else [separator.start() for separator in _SEPARATOR.finditer(text)]
        if not as_json and not _COMMENTS.fullmatch(text, 0, starts[0] if starts else len(text)):
            starts = [0, *starts]
        # The range of each document includes the `---` before it.
        self.documents = list(map(slice, starts, [*starts[1:], len(text)]))
        self._roots: dict[int, Node] = {}

    def node_at(self, keys: Keys) -> Node:
        node = self._root(int(keys[0]))
        for key in keys[1:]:
            node = node.member(key).value
        return node

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def line_start(self, position: int) -> int:
        start = self.text.rfind("\n", 0, position) + 1
        return start + self.text.startswith("\ufeff", start)

    def line_end(self, position: int) -> int:
        """Returns the position just after the end of the line."""
        return self.text.index("\n", position) + 1

    def newline_after(self, position: int) -> str:
        """Returns the line end of the line that contains the position."""
        end = self.line_end(position)
        return "\r\n" if self.written.endswith("\r\n", 0, end) else self.written[end - 1]

    def starts_a_line(self, position: int) -> bool:
        return not self.text[self.line_start(position) : position].strip()

    def _root(self, index: int) -> Node:
        if index not in self._roots:
            span = self.documents[index]
            marked = _MARKED_START.match(self.text, span.start)
            start = marked.end() if marked else span.start
            text = parseable(self.text[start : span.stop])
            self._roots[index] = _Builder(text, start, self.is_json).root()
        return self._roots[index]


class _Builder:
    """Builds the nodes of one document, which starts at `offset` in the file's text."""

    def __init__(self, text: str, offset: int, is_json: bool) -> None:
        # This import is late because writing a whole new file does not need PyYAML.
        import yaml

        try:
            # The first two events open the stream and the document.
            self._events: Iterator[Any] = iter(
                list(yaml.parse(as_yaml(text) if is_json else text, yaml.CSafeLoader))[2:]
            )
        except yaml.YAMLError:
            raise CannotEdit from None
        self._text, self._offset, self._is_json = text, offset, is_json
        self._anchors: dict[str, Node] = {}

    def root(self) -> Node:
        return self._node(next(self._events))[0]

    def _node(self, event: Any) -> tuple[Node, int]:
        """Returns the node that starts with this event, and where its text ends.

        For an alias, that is the end of the alias and not of the anchored node.
        """
        kind = type(event).__name__
        start, end = self._offset + event.start_mark.index, self._offset + event.end_mark.index
        if kind == "AliasEvent":
            return self._anchors[event.anchor], end
        node = Node(start, end, event.anchor)
        if event.anchor:
            self._anchors[event.anchor] = node
        if kind == "ScalarEvent":
            node.text, node.style = event.value, event.style or ""
            if node.style in ("|", ">"):
                node.end = self._end_of_block(event)
        else:
            node.kind, node.is_flow = dict if kind == "MappingStartEvent" else list, bool(event.flow_style)
            self._fill(node)
        return node, node.end

    def _end_of_block(self, event: Any) -> int:
        """Returns the end of a block scalar's last non-empty line. Trailing spaces there are part of the value."""
        written = self._text[event.start_mark.index : event.end_mark.index]
        last_line_end = written.find("\n", len(written.rstrip()))
        return self._offset + int(event.start_mark.index) + len(written[:last_line_end].removesuffix("\r"))

    def _fill(self, node: Node) -> None:
        for event in self._events:
            if type(event).__name__ in ("MappingEndEvent", "SequenceEndEvent"):
                node.end = self._offset + event.end_mark.index if node.is_flow else node.members[-1].end
                return
            if node.kind is dict:
                key, member = self._pair(event)
            else:
                key, member = len(node.members), self._item(node, event)
            node.positions[key] = len(node.members)
            node.members.append(member)

    def _pair(self, event: Any) -> tuple[Any, Member]:
        key, key_end = self._node(event)
        start = event.start_mark.index
        # A long key is written after a question mark, and its colon is on a later line.
        if self._text.endswith("? ", 0, start):
            start -= 2
        colon = _COLON.match(self._text, key_end - self._offset)
        head_end = self._offset + colon.end() if colon else key_end
        member = Member(self._offset + start, head_end, *self._node(next(self._events)))
        if self._is_json:
            return json.loads(self._text[start : event.end_mark.index]), member
        if key.text == "<<" and not key.style:
            return _MERGE, member
        try:
            return as_key(read_scalar(key.text, getattr(event, "tag", None), not key.style)), member
        except ValueError:
            raise CannotEdit from None

    def _item(self, holder: Node, event: Any) -> Member:
        start = self._offset + event.start_mark.index
        if holder.is_flow:
            return Member(start, start, *self._node(event))
        # libyaml gives no position for a dash. Until a list has members, its `end` is at or just after its first dash.
        after = (holder.members[-1].end if holder.members else holder.end - 1) - self._offset
        comments = _COMMENTS.match(self._text, max(after, 0))
        dash = self._offset + (comments.end() if comments else after)
        return Member(dash, dash + 1, *self._node(event))
