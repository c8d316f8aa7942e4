"""Records what `fix` has written so far, so that it can report that if a signal or an error stops it."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..report.phrases import printable
from ..values.plurals import count


@dataclass
class Progress:
    """The files that `fix` plans to write and has written, as absolute paths. A deleted file counts as written."""

    root: str = ""
    planned: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    saved_patch: str = ""

    def lines_after_a_stop(self) -> list[str]:
        if not self.written:
            return ["`fix` stopped, and wrote no file in the work tree"]
        lines = [f"`fix` stopped after it wrote {count(len(self.written), 'file')}:", *self._listed(self.written)]
        # Files are written in the order of the plan.
        if unwritten := self.planned[len(self.written) :]:
            lines += ["it did not write:", *self._listed(unwritten)]
        if self.saved_patch:
            lines.append(self.how_to_bring_back(unwritten))
        return lines

    def how_to_bring_back(self, unwritten: Sequence[str] = ()) -> str:
        # git would refuse the whole patch because of a file that was not written, so exclude those. `--exclude` takes a
        # pattern, so the names are escaped.
        patterns = (re.sub(r"[\\*?\[]", r"\\\g<0>", self._shown(path)) for path in unwritten)
        command = ["git", "apply", self._shown(self.saved_patch), *(f"--exclude={pattern}" for pattern in patterns)]
        return printable(f"to restore your edits, run at the repository's root: {shlex.join(command)}")

    def _listed(self, paths: list[str]) -> list[str]:
        return [f"  {printable(self._shown(path))}" for path in paths]

    def _shown(self, path: str) -> str:
        return os.path.relpath(path, self.root) if path.startswith(self.root + os.sep) else path
