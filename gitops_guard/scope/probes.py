"""Makes edits in memory, renders them, and finds the fields that each edit changes.

Such an edit is called a probe. Each probe writes a unique number, its mark. One render can therefore test many probes,
because each effect shows the mark of the probe that caused it.
"""

import re
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from ..read.field_edits import CannotEdit
from ..workspace.workspace import Workspace
from .builds import Builds
from .effects import Effect, Outcome, effects_in_file, outcome_of, with_contents

# Every mark has four digits.
FIRST_MARK = 7301
MOST_MARKS = 2500
_MOST_RENDERS = 8


class Probe(Protocol):
    @property
    def file(self) -> str: ...

    @property
    def mark(self) -> int: ...

    def applied_to(self, content: bytes) -> bytes:
        """Returns the file's content with the probe's edit. Raises CannotEdit."""


_Probe = TypeVar("_Probe", bound=Probe)


class Prober:
    """Runs probes with a limited number of renders, so that a page with many values is not slow."""

    def __init__(self, builds: Builds) -> None:
        self._builds, self._renders_left = builds, _MOST_RENDERS

    def effects_of(self, probes: Sequence[_Probe], matters: Callable[[Effect], bool]) -> dict[_Probe, list[Effect]]:
        """Returns the effects of each probe. A probe is left out if it breaks a build or its effects are unclear.

        An effect with no mark could come from any probe. If such an effect `matters`, the two halves of the probes are
        rendered separately.
        """
        if not probes or not self._renders_left:
            return {}
        self._renders_left -= 1
        effects, is_whole = self._outcome(probes)
        if len(probes) == 1:
            return {probes[0]: effects} if is_whole else {}
        marks = {probe.mark for probe in probes}
        if is_whole and not any(matters(effect) for effect in effects if marks.isdisjoint(effect.marks)):
            return {probe: [effect for effect in effects if probe.mark in effect.marks] for probe in probes}
        half = len(probes) // 2
        return self.effects_of(probes[:half], matters) | self.effects_of(probes[half:], matters)

    def _outcome(self, probes: Sequence[Probe]) -> Outcome:
        contents: dict[str, bytes] = {}
        try:
            for probe in probes:
                content = contents.get(probe.file) or self._builds.workspace.tree.read(probe.file)
                contents[probe.file] = probe.applied_to(content)
        except CannotEdit:
            return Outcome([], is_whole=False)
        return outcome_of(self._builds, contents)


def effects_as_written(workspace: Workspace, probe: Probe) -> list[Effect]:
    """Returns the fields that a probe changes in its own file."""
    tree = with_contents(workspace, {probe.file: probe.applied_to(workspace.tree.read(probe.file))})
    return list(effects_in_file(workspace, probe.file, tree, None))


def marked(word: str, mark: int) -> str:
    """Writes the mark into the word, and keeps the word's form so that a build still accepts it.

    `512Mi` becomes `7301Mi`, and `s3:1.2` becomes `s3:7301.2`.
    """
    has_digest = "@" in word
    image, colon, tag = ("", "", word) if has_digest else word.rpartition(":")
    if re.search("[0-9]", tag):
        return image + colon + re.sub("[0-9]+", str(mark), tag, count=1)
    return f"{word}{mark}"
