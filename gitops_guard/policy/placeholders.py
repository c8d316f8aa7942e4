"""Fills in `{placeholder}` texts, and finds the values for which a path with placeholders exists."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..values.globs import escaped, path_expression, unescaped

Values = Mapping[str, str]
# `${NAME}` is not a placeholder. It is a variable of Flux or Terraform.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_][A-Za-z0-9_-]*)\}")
# This mark replaces a placeholder while a path is turned into a regular expression. No path in git has a NUL.
_MARK = re.compile("\0<([0-9]+)>")


def placeholders_in(text: str) -> list[str]:
    return list(dict.fromkeys(_PLACEHOLDER.findall(text)))


def as_glob(text: str) -> str:
    return _PLACEHOLDER.sub("*", text)


def filled(text: str, values: Values, is_glob: bool = False) -> str:
    """Returns the text with the values filled in. A placeholder that has no value stays as it is.

    With `is_glob`, each value is escaped so that it matches only itself.
    """

    def value_of(found: re.Match[str]) -> str:
        value = values.get(found[1], found[0])
        return escaped(value) if is_glob else value

    return _PLACEHOLDER.sub(value_of, text)


class PathPattern(NamedTuple):
    """A path of a source. The path counts as existing if it leads to a file that the source can build from."""

    text: str
    is_glob: bool
    # Says whether the source can build from a file. The arguments are the file's whole path and the part of it below
    # this path. That part is empty if this path is the file itself.
    is_usable: Callable[[str, str], bool]

    def matches(self, paths: Sequence[str], known: Values, unknown: Sequence[str]) -> Iterator[dict[str, str]]:
        """Yields `known` plus each choice of the `unknown` values for which this path exists.

        `paths` must be sorted.
        """
        own = [name for name in unknown if name in placeholders_in(self.text)]
        marks = {name: f"\0<{index}>" for index, name in enumerate(own)}
        text = posixpath.normpath(self.text).lstrip("/")
        glob = filled(text if self.is_glob else escaped(text), {**known, **marks}, is_glob=True)
        expression = _with_groups(path_expression(glob), at_root=bool(_MARK.match(glob)))
        start = unescaped(re.split(r"\0<|[*?]", glob)[0])
        seen = set()
        for path in paths[bisect_left(paths, start) : bisect_left(paths, start + "\U0010ffff")]:
            found = expression.fullmatch(path)
            choice = tuple(found[f"value{index}"] for index in range(len(own))) if found else ()
            if found and choice not in seen and self.is_usable(path, found["below"] or ""):
                seen.add(choice)
                yield {**known, **dict(zip(own, choice, strict=True))}


def _with_groups(expression: str, at_root: bool) -> re.Pattern[str]:
    named = set()

    def group(mark: re.Match[str]) -> str:
        is_repeated = mark[1] in named
        named.add(mark[1])
        return f"(?P=value{mark[1]})" if is_repeated else f"(?P<value{mark[1]}>[^/]+)"

    # Hidden folders at the root, such as .github, contain the settings of tools, so no placeholder matches them.
    start = r"(?!\.)" if at_root else ""
    return re.compile(f"{start}{_MARK.sub(group, expression)}(?:/(?P<below>.+))?", re.DOTALL)
