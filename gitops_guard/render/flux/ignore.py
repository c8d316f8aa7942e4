"""Removes the files that Flux leaves out of a repository's artifact."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise

from ...read.files import decode
from ...repo.trees import LINK
from ..go_globs import go_glob
from ..inputs import Layout
from ..plans import Artifact

_IGNORE_FILE = ".sourceignore"
_OF_GIT = re.compile(r"(?:^|/)\.git(?:ignore|modules|attributes)$")
_BY_DEFAULT = re.compile(
    r"\.(?:jpe?g|gif|png|wmv|flv|tar\.gz|zip)(?:/|$)|(?:^|/)(?:\.github/|\.circleci/|(?:\.sops\.yaml|\.flux\.yaml"
    r"|cloudbuild\.yaml|(?:\.travis|\.gitlab-ci|appveyor|\.drone|\.goreleaser|codeship-services|codeship-steps)\.yml)$)"
)
# Given a path, returns True to leave it out, False to keep it, and None if no pattern matches.
_Verdict = Callable[[str], bool | None]


def without_ignored(artifact: Artifact, ignore: str, only: tuple[str, ...]) -> Artifact:
    """Returns the artifact without its ignored files.

    `ignore` overrides every `.sourceignore`. If `only` names folders, everything outside them is dropped.
    """
    layout = artifact.layout

    def leave_out() -> tuple[Layout, list[str]]:
        tree, paths = layout.tree, layout.below("")
        files = [path for path in paths if path.endswith(_IGNORE_FILE) and posixpath.basename(path) == _IGNORE_FILE]
        files.sort(key=lambda path: path.split("/")[:-1])
        written = [(path.removesuffix(_IGNORE_FILE), tree.read(path)) for path in files if tree.entries[path].is_file]
        of_files = [(folder, layout.of_content(_rule_of_file, content)) for folder, content in written]
        rules = [(folder, rule) for folder, rule in (*of_files, ("", _rule(ignore))) if rule][::-1]

        def is_left_out(path: str) -> bool:
            verdicts = (rule(path[len(folder) :]) for folder, rule in rules if path.startswith(folder))
            verdict = next((verdict for verdict in verdicts if verdict is not None), None)
            if verdict is not None:
                return verdict
            return bool(_OF_GIT.search(path) or (not rules and _BY_DEFAULT.search(path)))

        kept = {
            path: entry
            for path in paths
            if (entry := tree.entries[path]).mode != LINK and not is_left_out(path) and path.startswith(only or "")
        }
        return layout.with_only(kept), files

    kept_layout, files = layout.once_per_tree((_IGNORE_FILE, ignore, only), leave_out)
    return replace(
        artifact, layout=kept_layout, paths=artifact.paths.union(filter(None, map(artifact.own_path, files)))
    )


def _rule_of_file(content: bytes) -> _Verdict | None:
    return _rule(decode(content))


def _rule(text: str) -> _Verdict | None:
    lines = (line.removesuffix("\r") for line in text.split("\n"))
    patterns = [_Pattern(line) for line in lines if line.strip() and not line.startswith("#")][::-1]
    if not patterns:
        return None

    @cache
    def worth_trying(name: str) -> set[int]:
        return {
            index for index, pattern in enumerate(patterns) if pattern.steps and go_glob(pattern.steps[-1][0])(name)
        }

    @cache
    def verdict(path: str) -> bool | None:
        # Unlike git, Flux lets a later pattern bring back a file from a folder that is left out.
        names = path.split("/")
        tried = (patterns[index] for index in sorted(set[int]().union(*map(worth_trying, names))))
        return next((not pattern.keeps for pattern in tried if pattern.matches(names)), None)

    return verdict


class _Pattern:
    """One line of a `.sourceignore`.

    It differs from .gitignore in two ways: `[!a]` is not a negation, and `**` stops at the first match of the glob that
    follows it.
    """

    def __init__(self, line: str) -> None:
        self.keeps = line.startswith("!")
        text = (line if line.endswith("\\ ") else line.rstrip(" ")).removeprefix("!")
        self._is_for_folders, globs = text.endswith("/"), text.removesuffix("/").split("/")
        # Each glob, and whether any folders may come before it.
        self.steps = [(globs[0], True)]
        if len(globs) > 1:
            steps = [(glob, before == "**") for before, glob in pairwise(["", *globs]) if glob not in ("", "**")]
            self.steps = [] if any("**" in glob for glob, _ in steps) else steps

    def matches(self, names: list[str]) -> bool:
        """Returns whether the pattern matches a file, given as the parts of its path, or any folder above the file."""
        rest = iter(names)
        for glob, skips in self.steps:
            if not any(map(go_glob(glob), rest if skips else islice(rest, 1))):
                return False
        return not self._is_for_folders or next(rest, None) is not None
