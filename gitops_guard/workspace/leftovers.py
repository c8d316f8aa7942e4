"""Removes the temporary files and empty folders of a write, even if this process is killed."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# The sweeper's input ends when we close it or are killed. Each path ends in a NUL, so a truncated path is ignored.
_SWEEPER = """
import os, sys
for path in reversed(sys.stdin.buffer.read().split(b"\\0")[:-1]):
    try:
        (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)
    except OSError:
        pass
"""


@contextmanager
def removing_leftovers() -> Iterator[Callable[[str], None]]:
    """Yields a function to call with a path before creating it. At the end, files and empty folders there are removed.

    A process that gets SIGKILL cannot clean up, so a second process does it. That process has its own session, so a
    signal to our process group does not reach it.
    """
    command = [sys.executable, "-ISc", _SWEEPER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as sweeper:

        def remove_later(path: str) -> None:
            assert sweeper.stdin
            sweeper.stdin.write(os.fsencode(path) + b"\0")
            sweeper.stdin.flush()

        yield remove_later
