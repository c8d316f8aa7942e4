"""The one line on a terminal that says what a slow command is doing, and for how long it has run.

A thread draws it, so no part of the work has to report in order to be seen. Any output erases it first.
"""

import io
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

QUIET_SECONDS = 1.0  # a command that ends sooner shows nothing
_REDRAW_SECONDS = 0.25
_ERASE = "\r\x1b[K"
_STDERR = 2


class StatusLine:
    def __init__(self) -> None:
        self.is_on = False
        self.detail = ""  # shown in place of the command's activity, while it is set
        self._started = time.monotonic()
        self._drawn = ""
        self._lock, self._ended = Lock(), Event()

    def stamped(self, text: str) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"[{minutes}:{seconds:02d}] {text}"

    @contextmanager
    def showing(self, activity: str) -> Iterator[None]:
        self._started, self.detail, self._ended = time.monotonic(), "", Event()
        if isinstance(sys.stderr, ErasingStream) and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            # A machine that has no thread to spare still gets its verdict.
            with suppress(RuntimeError):
                Thread(target=self._keep_drawing, args=(activity, self._ended), daemon=True).start()
                self.is_on = True
        try:
            yield
        finally:
            with self.erased(for_good=True):
                self.is_on = False

    @contextmanager
    def erased(self, for_good: bool) -> Iterator[None]:
        with self._lock:
            if for_good:
                self._ended.set()
            self._draw("")
            yield

    def _keep_drawing(self, activity: str, ended: Event) -> None:
        ended.wait(QUIET_SECONDS)
        while not ended.is_set():
            with self._lock, suppress(OSError, MemoryError):
                if not ended.is_set() and _is_terminal_free():
                    # A line that wraps could not be erased. A terminal of unknown size says 0.
                    columns = os.get_terminal_size(_STDERR).columns or 80
                    # The space sets apart a prompt that another program may write after it.
                    self._draw(f"{self.stamped(self.detail or activity)} "[: columns - 1])
            ended.wait(_REDRAW_SECONDS)

    def _draw(self, line: str) -> None:
        if line != self._drawn:
            # The terminal may have been closed, which is no reason to end the command.
            with suppress(OSError):
                # Only ASCII is sure to take one column for each character.
                os.write(_STDERR, (_ERASE + line).encode("ascii", "replace"))
            self._drawn = line


def _is_terminal_free() -> bool:
    """False in a background job, and while a pager or a prompt has the terminal."""
    if sys.platform == "win32":
        return True
    import termios

    with suppress(OSError):
        # This fails on a terminal that does not control this process.
        if os.tcgetpgrp(_STDERR) != os.getpgrp():
            return False
    try:
        local_modes: int = termios.tcgetattr(_STDERR)[3]
    except termios.error:
        return False
    return bool(local_modes & termios.ECHO) and not _is_waiting_for_an_answer()


def _is_waiting_for_an_answer() -> bool:
    """Whether another program reads the terminal, as git does when it asks for a user's name in a partial clone.

    A read of no bytes takes nothing that was typed. Linux refuses it while another process waits in a read.
    """
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        os.read(terminal, 0)
    except BlockingIOError:
        return True
    finally:
        os.close(terminal)
    return False


STATUS = StatusLine()


class ErasingStream(io.TextIOWrapper):
    """Standard output or standard error, which erases the status line before it writes."""

    def write(self, text: str) -> int:
        if not STATUS.is_on:
            return super().write(text)
        # Output may reach the terminal later, through a pipe, so the line does not come back after it.
        with STATUS.erased(for_good=bool(text) and self is sys.stdout):
            return super().write(text)
