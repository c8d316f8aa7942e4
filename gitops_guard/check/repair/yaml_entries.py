"""Puts one entry of a YAML or JSON document back as another text has it. All other characters stay."""

import re
from typing import NamedTuple

import yaml

from ...read.exact_text import parseable
from ...values.data import Item, Path, Step


class Entry(NamedTuple):
    """A key with its value, or a list's item."""

    step: Step
    start: int  # at its key, or its dash
    value: yaml.Node
    end: int


class YamlText:
    """Raises yaml.YAMLError or LookupError for what it cannot follow."""

    def __init__(self, text: str, index: int) -> None:
        self.text = text
        self._root = list(yaml.compose_all(parseable(text), yaml.SafeLoader))[index]

    def around(self, path: Path) -> tuple[yaml.Node, list[Entry], int | None]:
        """What holds the path's last step, its entries, and which of them that is."""
        node = self._root
        for step in path[:-1]:
            node = {each.step: each.value for each in self._entries(node)}[step]
        entries = self._entries(node)
        return node, entries, next((at for at, each in enumerate(entries) if each.step == path[-1]), None)

    def column(self, index: int) -> int:
        return index - self.text.rfind("\n", 0, index) - 1

    def line_end(self, index: int) -> int:
        return self.text.find("\n", index) + 1 or len(self.text)

    def _entries(self, node: yaml.Node) -> list[Entry]:
        if isinstance(node, yaml.MappingNode):
            return [Entry(key.value, key.start_mark.index, value, self._end(value)) for key, value in node.value]
        if not isinstance(node, yaml.SequenceNode):
            raise LookupError
        entries: list[Entry] = []
        for item in node.value:
            pairs = item.value if isinstance(item, yaml.MappingNode) else ()
            name = next((str(value.value) for key, value in pairs if key.value == "name"), None)
            alike = sum((each.step.name if isinstance(each.step, Item) else None) == name for each in entries)
            start = item.start_mark.index if node.flow_style else self.text.rfind("-", 0, item.start_mark.index)
            entries.append(Entry(alike if name is None else Item(name, alike + 1), start, item, self._end(item)))
        return entries

    def _end(self, node: yaml.Node) -> int:
        """Without the comments and empty lines that follow it."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return len(self.text[: node.end_mark.index].rstrip())


def without_entry(new: YamlText, path: Path) -> str:
    holder, entries, at = new.around(path)
    if at is None:
        raise LookupError
    text, entry = new.text, entries[at]
    line_start = entry.start - new.column(entry.start)
    if not _is_flow(holder) and not text[line_start : entry.start].strip():
        return text[:line_start] + text[new.line_end(entry.end) :]
    if at + 1 < len(entries):
        return text[: entry.start] + text[entries[at + 1].start :]
    return text[: entries[at - 1].end if at else entry.start] + text[entry.end :]


def with_old_value(new: YamlText, old: YamlText, path: Path) -> str:
    (_, entries, at), (_, olds, was) = new.around(path), old.around(path)
    if at is None or was is None:
        raise LookupError
    own, former = entries[at], olds[was]
    written = _indented(old.text[former.start : former.end], new.column(own.start) - old.column(former.start))
    return new.text[: own.start] + written + new.text[own.end :]


def with_old_entry(new: YamlText, old: YamlText, path: Path) -> str:
    """After the entry that it followed."""
    (holder, entries, _), (_, olds, was) = new.around(path), old.around(path)
    if was is None or not entries:
        raise LookupError
    text, former, earlier = new.text, olds[was], {each.step for each in olds[:was]}
    previous = next((each for each in reversed(entries) if each.step in earlier), None)
    column, newline = new.column(entries[0].start), "\r\n" if "\r\n" in text else "\n"
    end = former.end if _is_flow(holder) else len(old.text[: old.line_end(former.end)].rstrip())
    written = _indented(old.text[former.start : end], column - old.column(former.start))
    if not previous:
        gap = ", " if _is_flow(holder) else newline + " " * column
        return text[: entries[0].start] + written + gap + text[entries[0].start :]
    if _is_flow(holder):
        return f"{text[: previous.end]}, {written}{text[previous.end :]}"
    at = len(text[: new.line_end(previous.end)].rstrip("\r\n"))
    return text[:at] + newline + " " * column + written + text[at:]


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _indented(text: str, by: int) -> str:
    return re.sub(r"\n( *)(?=\S)", lambda match: "\n" + " " * (len(match[1]) + by), text)
