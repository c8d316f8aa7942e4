"""Finds the keys that a chart names in its values.yaml and its templates.

A template may also read a value without naming it. So the result is used only to explain why a value has no effect. A
render decides whether the value has an effect.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..kube.chart_values import Keys, value_in_file
from ..read.files import decode
from ..values.data import leaves, map_at, text_of
from .archives import is_archive, unpacked
from .go_templates import ACTION
from .inputs import BuildInputs, Layout
from .processes import Failed
from .specs import parsed

_ACTION = re.compile(ACTION, re.DOTALL)
_VALUE = re.compile(r"\.Values((?:\.\w+)+)")
_BLOCKS = ("if", "with", "range", "define", "block")
_PODS = re.compile(r"\b(replicas|(?:min|max)Replica(?:s|Count)):.*?" + _VALUE.pattern)


@dataclass(slots=True)
class ChartKeys:
    defaults: dict[Keys, Any] = field(default_factory=dict)
    # For each key in a template, the innermost `if` around each of its uses, or "" for a use outside any `if`.
    conditions: dict[Keys, list[str]] = field(default_factory=dict)
    # For `replicas`, `maxReplicas` and similar fields, the keys that set them.
    pods: dict[str, list[Keys]] = field(default_factory=dict)

    @property
    def named(self) -> list[Keys]:
        return list(dict.fromkeys([*self.conditions, *self.defaults]))

    @property
    def autoscaler_limits(self) -> list[Keys]:
        return [keys for name, found in self.pods.items() if name != "replicas" for keys in found]

    def add_defaults(self, prefix: Keys, values: Any) -> None:
        for path, value in leaves(values):
            self.defaults.setdefault(prefix + value_in_file(path).keys, value)

    def add_template(self, prefix: Keys, text: str) -> None:
        for name, dotted in _PODS.findall(text):
            self.pods.setdefault(name, []).append(prefix + _keys(dotted))
        blocks: list[str] = []
        for action in _ACTION.findall(text):
            words = action[2:-2].strip("-").split()
            keyword = words[0] if words else ""
            if keyword in ("end", "else") and blocks:
                blocks.pop()
            for dotted in _VALUE.findall(action):
                innermost = next(filter(None, reversed(blocks)), "")
                self.conditions.setdefault(prefix + _keys(dotted), []).append(innermost)
            if keyword in (*_BLOCKS, "else"):
                blocks.append(" ".join(words) if keyword == "if" else "")


def chart_keys(layout: Layout, inputs: BuildInputs, with_own_defaults: bool) -> ChartKeys:
    """Returns the keys that a build's charts name.

    A subchart's keys are prefixed with its name. A library chart's are not, because its templates read the values of
    the chart that uses it. `with_own_defaults` is false when the chart's own values.yaml is the edited file, because
    its keys then do not show what the chart reads.
    """
    files = dict(_chart_files(layout, inputs))
    folders = [posixpath.dirname(path) for path in files if posixpath.basename(path) == "Chart.yaml"]
    keys = ChartKeys()
    for folder in sorted(folders, key=len):
        start = folder and folder + "/"
        is_inside_another = any(folder != other and folder.startswith(other and other + "/") for other in folders)
        is_subchart = is_inside_another or folder in inputs.links.values()
        with suppress(Failed):
            metadata = map_at(parsed(files[start + "Chart.yaml"], "Chart.yaml"))
            prefix = (text_of(metadata.get("name")),) if is_subchart and metadata.get("type") != "library" else ()
            if is_subchart or with_own_defaults:
                keys.add_defaults(prefix, map_at(parsed(files.get(start + "values.yaml", b""), "values.yaml")))
            for path in sorted(path for path in files if path.startswith(start + "templates/")):
                keys.add_template(prefix, decode(files[path]))
    return keys


def _chart_files(layout: Layout, inputs: BuildInputs) -> Iterator[tuple[str, bytes]]:
    for path in filter(inputs.is_chart_code, inputs.paths):
        if (entry := layout.tree.entry(path)) and entry.is_file:
            with suppress(Failed):
                yield from _opened(path, layout.tree.read(path), depth=0)


def _opened(path: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    """Yields the file, or the files inside it if it is an archive, as if the archive were a folder."""
    if not is_archive(path, content, depth):
        yield path, content
        return
    for name, inner in unpacked(content).items():
        yield from _opened(f"{path}/{name}", inner, depth + 1)


def _keys(dotted: str) -> Keys:
    return tuple(dotted.split(".")[1:])
