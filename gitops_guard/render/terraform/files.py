"""Gives access to the files of one root. They all come from the tree, so nothing outside the repository is read."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from ...model.documents import TERRAFORM
from ...read.faults import ReadError
from ...read.hcl.parser import parse_file
from ...read.hcl.tree import Piece
from ...read.names import MANIFEST
from ...read.terraform import utf8_text
from ...repo.trees import Entry
from ..inputs import InputFinder, Layout
from .faults import OverLimit, Refused
from .json_syntax import parse_json

_CONFIGURATION = re.compile(r"(?P<stem>[^.].*)\.(?P<tool>tf|tofu)(?P<json>\.json)?", re.DOTALL)
_FIRST_VARIABLE_FILES = ("terraform.tfvars", "terraform.tfvars.json")


class ParsedFile(NamedTuple):
    path: str  # the path after following any symlinks
    content: bytes  # empty for JSON, whose blocks have no positions
    pieces: tuple[Piece, ...]
    is_override: bool = False

    def line_at(self, position: int) -> int | None:
        return self.content.count(b"\n", 0, position) + 1 if self.content else None


class Files:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._finder = layout, InputFinder(layout)
        self.syntaxes: dict[str, str] = {}  # the syntax of each configuration file and variable file
        self.listed: dict[str, list[str]] = {}  # each folder that was listed, with its files

    @property
    def paths(self) -> set[str]:
        """Returns every path that was requested, including symlinks on the way and paths that the tree lacks."""
        return self._finder.inputs.paths

    def resolve(self, path: str) -> str | None:
        """Follows symlinks. Returns None for a path that leads out of the repository, or into a submodule."""
        return self._finder.resolve("", path, None)

    def resolve_inside(self, path: str) -> str:
        """Resolves a path like `resolve`, but raises Refused instead of returning None."""
        if (resolved := self.resolve(path)) is None:
            raise Refused(
                "it leads out of the repository", "keep every file that the root reads inside the repository", file=path
            )
        return resolved

    def is_folder(self, path: str) -> bool:
        return self._layout.is_folder(path)

    def below(self, folder: str) -> list[str]:
        """Returns the files at any depth below a resolved folder, as paths relative to it."""
        self.listed[folder] = self._layout.below(folder)
        return [path[len(folder) :].removeprefix("/") for path in self.listed[folder]]

    def entry(self, path: str) -> Entry | None:
        resolved = self._finder.file("", path, None)
        entry = None if resolved is None else self._layout.tree.entry(resolved)
        return entry if entry and entry.is_file else None

    def content(self, entry: Entry) -> bytes:
        return self._layout.tree.blobs.get(entry)

    def configuration_in(self, folder: str) -> list[str]:
        """Returns a folder's configuration files in reading order. As in OpenTofu, `main.tofu` hides `main.tf`."""
        matches = [match for name in self._names_in(folder) if (match := _CONFIGURATION.fullmatch(name))]
        hiding = {(match["stem"], match["json"]) for match in matches if match["tool"] == "tofu"}
        shown = [match for match in matches if match["tool"] == "tofu" or (match["stem"], match["json"]) not in hiding]
        return self._noted([posixpath.join(folder, match[0]) for match in shown])

    def variable_files(self, folder: str, named: tuple[str, ...]) -> list[str]:
        """Returns the variable files in Terraform's order, in which later files win."""
        names = self._names_in(folder)
        first = [name for name in _FIRST_VARIABLE_FILES if name in names]
        automatic = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
        return self._noted([*(posixpath.join(folder, name) for name in (*first, *automatic)), *named])

    def lacks(self, path: str) -> bool:
        return self.resolve(path) is not None and not self.entry(path)

    def _names_in(self, folder: str) -> list[str]:
        return [name for name in self.below(folder) if "/" not in name]

    def _noted(self, paths: list[str]) -> list[str]:
        for path in paths:
            if (resolved := self._finder.file("", path, None)) is not None:
                # The symlink is recorded too, so that an edit to it is also judged by its effect.
                self.syntaxes |= dict.fromkeys((path, resolved), MANIFEST if path.endswith(".json") else TERRAFORM)
        self._layout.tree.load(self.syntaxes)
        return paths

    def parsed(self, path: str, is_variables: bool = False) -> ParsedFile:
        """Parses a configuration file or a variable file. Raises Refused."""
        resolved, entry = self.resolve_inside(path), self.entry(path)
        if not entry:
            raise Refused("there is no such file", "commit it, or fix the path that names it", file=path)
        match = _CONFIGURATION.fullmatch(posixpath.basename(path))
        is_override = bool(match and f"_{match['stem']}".endswith("_override"))
        try:
            content, pieces = _parse(self.content(entry), path.endswith(".json"), is_variables)
        except ReadError as error:
            refusal = OverLimit if error.is_past_limit else Refused
            raise refusal(error.problem, error.cure, file=resolved, line=error.line) from None
        return ParsedFile(resolved, content, pieces, is_override)


@lru_cache(maxsize=512)
def _parse(content: bytes, is_json: bool, is_variables: bool) -> tuple[bytes, tuple[Piece, ...]]:
    text = utf8_text(content)
    if is_json:
        return b"", (Piece(0, parse_json(text, is_variables)),)
    without_mark = text.encode()
    return without_mark, parse_file(without_mark)


def is_local(source: str) -> bool:
    return source.replace("\\", "/").startswith(("./", "../")) or source in (".", "..")


def folder_of_module(caller: str, source: str) -> str:
    """Returns the folder of a local module. Terraform normalises the path as text, before it follows any symlink."""
    folder = posixpath.normpath(posixpath.join(caller, source.replace("\\", "/")))
    return "" if folder == "." else folder
