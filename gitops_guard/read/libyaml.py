"""Builds values from libyaml's events, as kubectl does."""

from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from yaml import YAMLError, events
from yaml._yaml import CParser
from yaml.events import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from . import faults
from .faults import MOST_ALIASED_BYTES, MOST_LEVELS, MOST_NODES, Ambiguity, ReadError
from .parsed import Marks, Parsed
from .scalars import as_key, as_value, read_scalar
from .streams import TEMPLATE_CURE, may_have_too_many_nodes, prepared, separator_doubts, syntax_error


def parse_with_libyaml(text: str, marks: Marks | None) -> Parsed:
    text = prepared(text)
    parsed = Parsed()
    try:
        if may_have_too_many_nodes(text):
            _count_nodes(CParser(text))
        _Builder(CParser(text), parsed, marks).build()
    except YAMLError as error:
        raise syntax_error(error, text) from None
    except UnicodeError:
        raise ReadError("it holds a character that has no UTF-8 form") from None
    parsed.ambiguities += separator_doubts(text)
    return parsed


def is_valid(text: str) -> bool:
    """Returns whether libyaml accepts the syntax.

    This builds no Python objects, so it is ten times faster than parsing.
    """
    parser: Any = CParser(text)
    try:
        parser.raw_parse()
    except YAMLError:
        return False
    return True


def _count_nodes(parser: Any) -> None:
    """Refuses a huge file several times faster than building it would. `_Builder` reports all other errors."""
    kinds, seen = map(type, iter(parser.get_event, None)), Counter[type]()
    while batch := list(islice(kinds, 5000)):
        seen.update(batch)
        opened = seen[MappingStartEvent] + seen[events.SequenceStartEvent]
        if opened - seen[MappingEndEvent] - seen[SequenceEndEvent] > MOST_LEVELS:
            return
        if opened + seen[ScalarEvent] > MOST_NODES:
            raise faults.too_many_nodes()


class _Anchored(NamedTuple):
    """The value of an anchor, and how much each of its aliases counts against the limits."""

    value: Any
    event: Any
    nodes: int
    levels: int
    size: int


class _Builder:
    """Reads each node by recursion. `level` is the number of maps and lists around a node."""

    __slots__ = ("_aliased", "_anchors", "_deepest", "_marks", "_next_event", "_nodes", "_parsed")

    def __init__(self, parser: Any, parsed: Parsed, marks: Marks | None) -> None:
        self._next_event, self._parsed, self._marks = parser.get_event, parsed, marks
        self._anchors: dict[str, _Anchored | None] = {}  # None until the node is finished
        self._nodes = self._deepest = self._aliased = 0

    def build(self) -> None:
        self._next_event()  # the start of the stream
        while type(self._next_event()) is events.DocumentStartEvent:
            self._anchors.clear()
            self._fill_list(self._parsed.roots, events.DocumentEndEvent, 0)
        self._parsed.nodes, self._parsed.aliased = self._nodes, self._aliased

    def _node(self, event: Any, level: int) -> tuple[Any, Any]:
        """Returns the value that starts with this event, and the event that gives its position.

        For an alias, that is the event of the anchor.
        """
        kind = type(event)
        if kind is ScalarEvent:
            self._nodes += 1
            value = _scalar(event)
            if event.anchor:
                self._anchors[event.anchor] = _Anchored(value, event, 1, 0, len(event.value))
            return value, event
        if kind is AliasEvent:
            return self._alias(event, level)
        if level >= MOST_LEVELS:
            raise faults.too_deep(_line(event))
        if event.anchor:
            return self._anchored_container(event, level), event
        self._nodes += 1
        if level >= self._deepest:
            self._deepest = level + 1
        if kind is MappingStartEvent:
            self._fill_map(value := {}, level + 1)
        else:
            self._fill_list(value := [], SequenceEndEvent, level + 1)
        return value, event

    def _anchored_container(self, start: Any, level: int) -> Any:
        nodes, deepest, aliased = self._nodes, self._deepest, self._aliased
        self._anchors[start.anchor] = None
        self._nodes, self._deepest = nodes + 1, level + 1
        value: Any
        if type(start) is MappingStartEvent:
            end = self._fill_map(value := {}, level + 1)
        else:
            end = self._fill_list(value := [], SequenceEndEvent, level + 1)
        # If the node contains another anchor with the same name, that later anchor wins.
        if self._anchors[start.anchor] is None:
            size = end.end_mark.index - start.start_mark.index + self._aliased - aliased
            self._anchors[start.anchor] = _Anchored(value, start, self._nodes - nodes, self._deepest - level, size)
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any, level: int) -> tuple[Any, Any]:
        anchored = self._anchors.get(event.anchor)
        if not anchored:
            raise ReadError("an alias has no finished anchor before it", _line(event), "define the anchor first")
        self._nodes += anchored.nodes
        self._deepest = max(self._deepest, level + anchored.levels)
        self._aliased += anchored.size
        if self._deepest > MOST_LEVELS:
            raise faults.too_deep(_line(event))
        if self._nodes > MOST_NODES:
            raise faults.too_many_nodes(_line(event))
        if self._aliased > MOST_ALIASED_BYTES:
            raise faults.too_much_aliased(_line(event))
        return anchored.value, anchored.event

    def _fill_list(self, items: list[Any], end_kind: type, level: int) -> Any:
        """Returns the event that ends the list."""
        next_event, marks = self._next_event, self._marks
        while type(event := next_event()) is not end_kind:
            value, event = self._node(event, level)
            if self._nodes > MOST_NODES:
                raise faults.too_many_nodes(_line(event))
            if type(value) is float or type(value) is int:
                value = as_value(value)
            if marks is not None:
                marks.setdefault(id(items), {})[len(items)] = (None, event)
            items.append(value)
        return event

    def _fill_map(self, pairs: dict[str, Any], level: int) -> Any:
        """Returns the event that ends the map."""
        next_event, marks = self._next_event, self._marks
        merged: set[str] | None = None  # the keys that `<<` has merged in, which the map may still override
        while type(key_event := next_event()) is not MappingEndEvent:
            key, key_event = self._node(key_event, level)
            key = _key(key, key_event)
            value, event = self._node(next_event(), level)
            if self._nodes > MOST_NODES:
                raise faults.too_many_nodes(_line(event))
            if type(value) is float or type(value) is int:
                value = as_value(value)
            if key == "<<" and _is_merge_key(key_event):
                merged = _merge(pairs, value, merged, key_event, self._parsed, marks)
                continue
            if key in pairs:
                if merged and key in merged:
                    merged.remove(key)
                else:
                    self._parsed.ambiguities.append(faults.repeated_key(key, _line(key_event), (pairs[key], value)))
            pairs[key] = value
            if marks is not None:
                marks.setdefault(id(pairs), {})[key] = (key_event, event)
        return key_event


def _is_merge_key(event: Any) -> bool:
    return bool(event.tag == "tag:yaml.org,2002:merge" or not (event.tag or event.style))


def _merge(
    target: dict[str, Any], source: Any, merged: set[str] | None, event: Any, parsed: Parsed, marks: Marks | None
) -> set[str]:
    sources = source if type(source) is list else [source]
    if not all(type(source_map) is dict for source_map in sources):
        raise ReadError("`<<` takes a map or a list of maps", _line(event))
    if merged is not None:
        parsed.ambiguities.append(faults.repeated_key("<<", _line(event), source))
    brought: dict[str, Any] = {}
    for source_map in reversed(sources):
        brought.update(source_map)
        if marks is not None:
            marks.setdefault(id(target), {}).update(marks.get(id(source_map), {}))
    for key in sorted(brought.keys() & target.keys() - (merged or set())):
        problem = f"`<<` comes after the key `{key}`, which it also holds, and tools disagree on which one counts"
        parsed.ambiguities.append(Ambiguity(problem, _line(event), "put `<<` first", (target[key], brought[key])))
    target.update(brought)
    return (merged or set()) | set(brought)


def _scalar(event: Any) -> Any:
    try:
        return read_scalar(event.value, event.tag, not event.style)
    except ValueError as error:
        raise ReadError(str(error), _line(event)) from None


def _key(value: Any, event: Any) -> str:
    try:
        return as_key(value)
    except ValueError as error:
        raise ReadError(str(error), _line(event), TEMPLATE_CURE if type(value) is dict else "quote it") from None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
