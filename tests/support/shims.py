"""A program as a version manager installs it: one file that stays as it is, whichever version is chosen."""

import os
import shutil


class Shim:
    """It runs the real program, and puts the chosen version in place of `BY_VERSION` in the output."""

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
        """The first argument of each call since the last look."""
        calls = self._log.read_text().split()
        self._log.write_text("")
        return calls
