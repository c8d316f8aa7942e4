"""Simulates a version manager's shim: one file that stays the same whichever version of the program is chosen."""

import os
import shutil


class Shim:
    """Runs the real program, and replaces `BY_VERSION` in its output with the chosen version."""

    def __init__(self, folder, program, version):
        self.folder, self.file = folder, folder / program
        self._chosen, self._log = folder / f"{program}.version", folder / f"{program}.log"
        folder.mkdir(exist_ok=True)
        self.file.write_text(
            f"""#!/bin/sh
echo "$1" >> {self._log}
version=$(cat .tool-versions 2>/dev/null || cat {self._chosen})
[ "$1" = version ] && echo "$version" && exit
output=$({shutil.which(program)} "$@") || exit
printf '%s\\n' "$output" | sed "s/BY_VERSION/by-$version/"
"""
        )
        self.file.chmod(0o755)
        self.choose(version)

    def choose(self, version):
        self._chosen.write_text(version)

    @property
    def env(self):
        return {"PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}"}

    def take_calls(self):
        """Returns the first argument of each call since this method was last called."""
        calls = self._log.read_text().split()
        self._log.write_text("")
        return calls
