"""Reads a policy or a test file as YAML, and keeps the line of each value for error messages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from ..errors import InvalidValue, PolicyError
from ..read.files import decode
from ..read.scalars import read_scalar

_Parsed = TypeVar("_Parsed")
_MOST_VALUES = 500_000
# Text that pasting or merging leaves behind. The parser would fail further down, with a misleading message.
_LEFTOVERS = (
    (r"(?m)^<{7} ", "the markers of a merge conflict", "resolve it"),
    (r"(?m)^```", "a Markdown code fence", "remove the lines of backticks"),
    (r"(?m)^[ -]*(?:[\w-]+:)?\xa0", "a no-break space, which YAML reads as a letter", "use a plain space"),
)


class _Constructor(SafeConstructor):
    """Keeps dates as text, because a window reads them in its own time zone."""

    def whole_number(self, node: ScalarNode) -> Any:
        """Reads an integer as a manifest's reader does, so the mode 0644 is the same number in both files."""
        return read_scalar(self.construct_scalar(node), None, is_plain=True)


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.whole_number)
for _tag in ("timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


@dataclass(frozen=True, slots=True)
class Located:
    value: Any
    file: str
    line: int
    node: Any = None

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and self.value.get(key) is not None

    def __getitem__(self, key: Any) -> "Located":
        """Returns a child. A missing child has the value None and the line of its parent."""
        if isinstance(self.value, list) and isinstance(self.node, SequenceNode):
            node = self.node.value[key]
            return Located(self.value[key], self.file, node.start_mark.line + 1, node)
        value = self.value.get(key) if isinstance(self.value, dict) else None
        for key_node, node in reversed(self.node.value) if isinstance(self.node, MappingNode) else ():
            if key_node.value == str(key):
                return Located(value, self.file, key_node.start_mark.line + 1, node)
        return Located(value, self.file, self.line)

    @property
    def spelled(self) -> Any:
        """The value, except that a number which would lose a digit, such as the version 1.10, stays text."""
        is_altered = type(self.value) is float and self.node and self.node.value != repr(self.value)
        return self.node.value.replace("_", "") if is_altered else self.value

    def spelled_key(self, key: Any) -> Any:
        """Returns one of this map's keys as it is written, for the same reason as `spelled`."""
        written = (node.value for node, _ in self.node.value if type(key) is float and node.tag.endswith("float"))
        return next((text for text in written if text.replace(".", "").isdecimal() and float(text) == key), key)

    def each(self) -> list["Located"]:
        """Returns the items of a list. A single value counts as a list of one item, and a missing value as none."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [] if self.value is None else [self]

    def texts(self) -> list[str]:
        return [str(item.value) for item in self.each()]

    def items(self) -> Iterator[tuple[str, "Located"]]:
        return ((str(key), self[key]) for key in self.value or ())

    def error(self, problem: str, cure: str = "") -> PolicyError:
        return PolicyError(self.file, self.line, problem, cure)

    def parsed(self, parse: Callable[[Any], _Parsed]) -> _Parsed:
        """Returns `parse(value)`. An InvalidValue from the parser becomes a PolicyError on this line."""
        try:
            return parse(self.value)
        except InvalidValue as error:
            raise self.error(error.problem, error.cure) from None


def load_located(file: str, content: bytes) -> Located:
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        raise PolicyError(
            file, content.count(b"\n", 0, error.start) + 1, "not valid UTF-8", "save it as UTF-8"
        ) from None
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        nodes = [node for node in yaml.compose_all(text) if node.value != ""]
        if len(nodes) > 1:
            raise PolicyError(file, nodes[1].start_mark.line + 1, "a second document", "keep all in one, with no `---`")
        if not nodes:
            raise PolicyError(file, 1, "the file is empty", "start it with `version: 1`")
        _refuse_endless(file, nodes[0])
        return Located(yaml.constructor.construct_document(nodes[0]), file, nodes[0].start_mark.line + 1, nodes[0])
    except YAMLError as error:
        raise _syntax_error(file, error, text) from None
    except RecursionError:
        raise PolicyError(file, 1, "too deep", "simplify it") from None
    except (ValueError, TypeError, LookupError, AssertionError):
        raise PolicyError(file, 1, "this YAML cannot be read", "write it without tags or directives") from None


def _refuse_endless(file: str, root: Any) -> None:
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen > _MOST_VALUES or depth > 50:
            raise PolicyError(file, node.start_mark.line + 1, "too large or too deep, aliases expanded", "simplify it")
        if isinstance(node, MappingNode):
            pending += [(child, depth + 1) for pair in node.value for child in pair]
        elif isinstance(node, SequenceNode):
            pending += [(child, depth + 1) for child in node.value]


def _syntax_error(file: str, error: Any, text: str) -> PolicyError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return PolicyError(file, line, "a character that YAML does not allow", "remove it")
    for pattern, leftover, cure in _LEFTOVERS:
        if found := re.search(pattern, text):
            return PolicyError(file, text.count("\n", 0, found.start()) + 1, f"not valid YAML: {leftover}", cure)
    problem = str(error.problem).partition(" with value")[0]
    cure = "quote a value that starts with *, ! or @, or that holds `: `, or [ ] inside { }"
    if "duplicate key" in problem:
        cure = "keep one of them; several rules go in one list"
    elif "'\\t'" in problem:
        cure = "indent with spaces"
    return PolicyError(file, mark.line + 1, f"not valid YAML: {problem}", cure)
