"""Field patterns such as `**.containers[api].env[POOL].value`, and how paths are printed."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import InvalidValue
from .data import ABSENT, Item, Path, Step, children, opened, slot_of, text_of, value_at
from .flags import Flag, flag_at, is_flag_name
from .globs import name_matcher
from .shell_flags import flags_in_line, flags_inside
from .words import Word, word_in

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_STEP = re.compile(
    r"""\.?\[(?:(?P<quoted>"(?:[^"\\]|\\.)*")|'(?P<single>[^']*)'|(?P<inside>[^\[\]"']+))\]|(?:^|\.)(?P<bare>[^.\[\]"]+)""",
    re.DOTALL,
)
_PICK = re.compile(r"""\.?\[ *([^\[\]"'= ]+) *= *(?:"([^"]*)"|'([^']*)'|([^\[\]"']*?)) *\]""")
_ANY_STEPS = "**"
# The path syntax of other tools. Each of these would parse and then match nothing, so a forbid would never apply.
_LOOKALIKES = (
    (r"^!", "`!` cannot exclude anything here", "a `forbid` rule for the exception"),
    (r",\s", "it holds a comma", "several as a list, in [ ]"),
    (r"^(?:/|\$[.\[]|\{)", "it starts as JSON Pointer or JSONPath does", "it with dots, such as spec.replicas"),
    (r"\[\?", "it holds a JSONPath filter", "it as in containers[api].image or syncWindows[kind=allow]"),
    (r"\[[\w. -]+(?:==|!=|=~)", "an item is picked with a plain `=`", "it as in syncWindows[kind=allow]"),
    (r"\\\.", "a dot cannot be escaped", 'a key with dots in brackets, such as metadata.labels["a.io/b"]'),
)
ENV_KEYS = ("env", "extraEnv", "environment")


def step_text(step: Step) -> str:
    if isinstance(step, Item):
        return step.name if step.nth == 1 else f"{step.name}#{step.nth}"
    return str(step)


def path_text(path: Path) -> str:
    text = ""
    for step in path:
        name = step_text(step)
        if not _BARE.fullmatch(step.name if isinstance(step, Item) else name):
            text += f"[{json.dumps(name, ensure_ascii=False)}]"
        elif isinstance(step, str):
            text += f".{name}" if text else name
        else:
            text += f"[{name}]"
    return text


def any_item_text(path: Path) -> str:
    """Formats a path as a policy's `field`, with `*` for each position in a list."""
    text = path_text(tuple("*" if type(step) is int else step for step in path))
    return text.replace('["*"]', "[*]").replace('["**"]', ".**").removeprefix(".")


def variable_at(path: Path) -> str | None:
    """Returns the name of the environment variable whose plain value is at this path, or None."""
    if len(path) > 2 and path[-1] == "value" and isinstance(path[-2], Item) and path[-3] == "env":
        return path[-2].name
    if len(path) > 1 and path[-2] in ENV_KEYS and isinstance(path[-1], str):
        return path[-1]
    return None


def setting_name(path: Path, flag: str = "") -> str:
    """Returns the name of the flag, or else of the environment variable or the key at this path."""
    return flag or variable_at(path) or (step_text(path[-1]) if path else "")


def names_an_image(path: Path, flag: str = "") -> bool:
    """Returns whether the key, variable or flag is named like a whole image, such as `image` or `sidecarImage`."""
    return setting_name(path, flag).lower().endswith(("image", "imagename"))


def short_text(path: Path) -> str:
    """Formats a path for a message. A variable is shown by its name, and a container's field from the container on."""
    if name := variable_at(path):
        return name
    for index in range(len(path) - 2):
        if path[index] in ("containers", "initContainers"):
            return path_text(path[index + 2 :])
    return path_text(path)


class Pick(str):
    """The step `[KEY=VALUE]`, which picks list items. It also matches a map key with exactly that text."""

    key: str
    value: str

    def is_held_by(self, item: Any, looks_inside: bool) -> bool:
        found = item.get(self.key, value_at(item, tuple(self.key.split(".")))) if type(item) is dict else ABSENT
        values = found if looks_inside and type(found) is list else [found]
        matches = name_matcher(self.value, False)
        return any(isinstance(value, str | int | float) and matches(text_of(value)) for value in values)


class Match(NamedTuple):
    path: Path
    value: Any
    flag: str = ""  # the name of the flag whose value this is


def _steps_text(steps: tuple[str, ...]) -> str:
    texts = (f"[{step}]" if isinstance(step, Pick) or is_flag_name(step) else path_text((step,)) for step in steps)
    return "".join(text if text.startswith("[") else f".{text}" for text in texts).removeprefix(".")


class Field:
    """A pattern over paths. It covers the paths that it matches, and everything below them.

    With `looks_inside`, `[KEY=VALUE]` also finds the value inside a list, and `[--flag]` finds the flag inside a shell
    line. A permit's fields must not look inside, because the permit would then cover the rest of that list or line too.
    """

    def __init__(self, text: str, steps: tuple[str, ...] | None = None, looks_inside: bool = False) -> None:
        self.text = text
        self.looks_inside = looks_inside
        self.steps = _parse(text) if steps is None else steps
        self.names_a_flag = bool(self.steps) and is_flag_name(self.steps[-1])
        # The steps that choose list items by their content. A path alone does not show whether these match.
        self._by_content = [at for at, step in enumerate(self.steps) if isinstance(step, Pick)]
        self._by_content += [len(self.steps) - 1] if self.names_a_flag else []
        self._matchers = [name_matcher(step, False) for step in self.steps]
        self._end = len(self.steps)
        # A text outside a list is read as a shell line only if the pattern names its key. `**` does not count, because
        # it also reaches prose, such as a description.
        self._reads_lone_lines = looks_inside and self.names_a_flag and self.steps[-2:-1] != (_ANY_STEPS,)
        self._start = self._skipping(0)
        self._moves: dict[tuple[frozenset[int], Step], frozenset[int]] = {}

    def __repr__(self) -> str:
        return self.text

    @property
    def reads_content(self) -> bool:
        return bool(self._by_content)

    @property
    def picked_items(self) -> "Field | None":
        """The pattern up to and including its last `[KEY=VALUE]`, or None if it has no such step."""
        picks = [at for at, step in enumerate(self.steps) if isinstance(step, Pick)]
        return self.split(picks[-1] + 1)[0] if picks else None

    @property
    def word(self) -> Word | None:
        """A word that a file must contain for this pattern to match. The last step is usually the rarest word."""
        for step in reversed(self.steps):
            if word := word_in(step.partition("#")[0]):
                return word._replace(whole=False)
        return None

    def split(self, steps: int) -> tuple["Field", "Field"]:
        """Returns two patterns: the first `steps` steps, and the rest."""
        start, rest = self.steps[:steps], self.steps[steps:]
        return Field(_steps_text(start), start, self.looks_inside), Field(_steps_text(rest), rest, self.looks_inside)

    def lists_by_position(self) -> list["Field"]:
        """Returns a pattern for each list in which this pattern names an item by position."""
        return [self.split(at)[0] for at, step in enumerate(self.steps) if at and step.isdigit()]

    def covers(self, path: Path, body: Any = ABSENT) -> bool:
        return self.depth_in(path, body) is not None

    def depth_in(self, path: Path, body: Any = ABSENT) -> int | None:
        """Returns the number of path steps in the shortest match, or None if the pattern does not cover the path.

        `body` is the document that the path leads into. Without it, `[KEY=VALUE]` and `[--flag]` match any list item.
        """
        states = self._start
        for depth, step in enumerate(path):
            if self._end in states:
                return depth
            following = self._advance(states, step)
            if not isinstance(step, str) and not states.isdisjoint(self._by_content):
                items = opened(value_at(body, path[:depth]))
                if body is ABSENT:
                    following |= self._advance_by_content(states, None, 0)
                elif type(items) is list and (index := slot_of(items, step)) is not ABSENT:
                    following |= self._advance_by_content(states, items, index)
            if not (states := following):
                return None
        is_line = self._leads_to_a_line(states) and (body is ABSENT or self._flags_of_text(value_at(body, path)))
        return len(path) if self._end in states or is_line else None

    def flags_at(self, body: Any, path: Path) -> list[Flag]:
        """Returns the flags that this pattern matches at a path. A shell line may contain several."""
        if not self.names_a_flag or not path or self.depth_in(path, body) != len(path):
            return []
        items = opened(value_at(body, path[:-1]))
        if type(items) is not list:
            return self._flags_of_text(value_at(body, path)) if self.looks_inside else []
        index = slot_of(items, path[-1])
        return [] if index is ABSENT else self._flags_of_item(items, index) or self._flags_of_text(items[index])

    def find(self, value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
        """Yields the outermost matches in a value, which itself is at `path`. For a flag, only its value is yielded."""
        return ((match.path, match.value) for match in self.matches(value, path))

    def matches(self, value: Any, path: Path = ()) -> Iterator[Match]:
        """Works like `find`, and also yields the name of each flag."""
        return self._find(value, path, self._start)

    def _find(self, value: Any, path: Path, states: frozenset[int]) -> Iterator[Match]:
        if self._end in states:
            yield Match(path, value)
            return
        if self._leads_to_a_line(states):
            yield from (Match(path, flag.value, flag.name) for flag in self._flags_of_text(value))
        items = opened(value) if self._by_content and type(opened(value)) is list else None
        for index, (step, child) in enumerate(children(value)):
            following = self._advance(states, step)
            if items and (chosen := self._advance_by_content(states, items, index)):
                if self.names_a_flag and (flags := self._flags_of_item(items, index)):
                    yield from (Match((*path, step), flag.value, flag.name) for flag in flags if flag.last == index)
                    continue
                following |= chosen
            is_match = self._end in following or self._leads_to_a_line(following)
            if following and (is_match or type(opened(child)) in (dict, list)):
                yield from self._find(child, (*path, step), following)

    def _leads_to_a_line(self, states: frozenset[int]) -> bool:
        return self._reads_lone_lines and self._end - 1 in states

    def _flags_of_item(self, items: list[Any], index: int) -> list[Flag]:
        flags = [flag_at(items, index), *(flags_inside(items, index) if self.looks_inside else ())]
        return [flag for flag in flags if flag and self._matchers[-1](flag.name)]

    def _flags_of_text(self, value: Any) -> list[Flag]:
        flags = flags_in_line(value) if self._reads_lone_lines and isinstance(opened(value), str) else []
        return [flag for flag in flags if self._matchers[-1](flag.name)]

    def _advance_by_content(self, states: frozenset[int], items: list[Any] | None, index: Any) -> frozenset[int]:
        following = frozenset[int]()
        for state in states.intersection(self._by_content):
            if items is None:
                is_chosen = True
            elif isinstance(step := self.steps[state], Pick):
                is_chosen = step.is_held_by(items[index], self.looks_inside)
            else:
                is_chosen = bool(self._flags_of_item(items, index))
            following |= self._skipping(state + 1) if is_chosen else frozenset()
        return following

    def _skipping(self, state: int) -> frozenset[int]:
        last = state
        while last < self._end and self.steps[last] == _ANY_STEPS:
            last += 1
        return frozenset(range(state, last + 1))

    def _advance(self, states: frozenset[int], step: Step) -> frozenset[int]:
        known = self._moves.get((states, step))
        if known is None:
            names = {step_text(step), step.name} if isinstance(step, Item) else {str(step)}
            known = frozenset()
            for state in states - {self._end}:
                if self.steps[state] == _ANY_STEPS:
                    known |= self._skipping(state)
                elif any(self._matchers[state](name) for name in names):
                    known |= self._skipping(state + 1)
            self._moves[states, step] = known
        return known


def _refuse_lookalike(text: str, what: str) -> None:
    unquoted = re.sub(r""""(?:[^"\\]|\\.)*"|'[^']*'""", "", text, flags=re.DOTALL)
    for pattern, problem, write in _LOOKALIKES:
        if re.search(pattern, unquoted):
            raise InvalidValue(f"`{text}` is not a valid {what}: {problem}", write)


def _pick(match: re.Match[str], text: str) -> Pick:
    if match[1].startswith("--"):
        raise InvalidValue(
            f"`{text}` is not a field: a flag is written by its name only, with no value",
            f"[{match[1]}], and its value in `bound`",
        )
    pick = Pick(match[0].removeprefix(".")[1:-1])
    pick.key, pick.value = match[1], match[2] or match[3] or match[4] or ""
    return pick


def _parse(text: str) -> tuple[str, ...]:
    _refuse_lookalike(text, "field")
    steps: list[str] = []
    position = 0
    while position < len(text) or not steps:
        if match := _PICK.match(text, position):
            steps.append(_pick(match, text))
            position = match.end()
            continue
        match = _STEP.match(text, position)
        if not match:
            raise InvalidValue(
                f"`{text}` is not a field: it goes wrong at character {position + 1}",
                'it as reports do, such as spec.containers[api].image or metadata.labels["a.io/b"]',
            )
        if match["quoted"]:
            try:
                steps.append(json.loads(match["quoted"], strict=False))
            except ValueError:
                raise InvalidValue(
                    f"`{text}` is not a field: {match['quoted']} holds an unknown escape", "\\\\ for \\"
                ) from None
        else:
            steps.append(match["single"] or match["inside"] or match["bare"] or "")
        position = match.end()
    return tuple(steps)


class Variable:
    """The pattern `env: NAME`. It matches an environment variable in a list or in a map of variables."""

    def __init__(self, name: str) -> None:
        _refuse_lookalike(name, "variable")
        self.name = name
        self.matches = name_matcher(name, False)

    def __repr__(self) -> str:
        return self.name

    def covers(self, path: Path) -> bool:
        """Returns whether the path leads to the variable's plain value."""
        if path[-1:] == ("value",) and len(path) > 2 and isinstance(path[-2], str) and path[-3] in ENV_KEYS:
            path = path[:-1]
        name = variable_at(path)
        return name is not None and bool(self.matches(name))

    def covers_entry(self, path: Path) -> bool:
        """Returns whether the path leads anywhere into the variable's entry, including `valueFrom`."""
        return any(
            key in ENV_KEYS and self.matches(step.name if isinstance(step, Item) else str(step))
            for key, step in zip(path, path[1:], strict=False)  # noqa: RUF007
        )
