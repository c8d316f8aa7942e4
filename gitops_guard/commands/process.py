"""Sets up the process that runs a command: its standard streams, and the signals that end it."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from ..errors import GuardError
from .status_line import ErasingStream


class _Output(io.FileIO):
    """Discards output once the reader has gone, as after `| head`, so that the exit code is still the verdict."""

    is_dropping = False

    def write(self, data: Any) -> int:
        if not self.is_dropping:
            try:
                return super().write(data)
            except OSError as error:
                # Another fault, such as a full disk, is reported once.
                self.is_dropping = True
                if not isinstance(error, BrokenPipeError) and self.fileno() == 1:
                    raise GuardError(f"cannot write the output: {error.strerror}", "send it elsewhere") from None
        return len(data)


def set_up_streams() -> None:
    sys.stdout, sys.stderr = _stream(sys.stdout, 1), _stream(sys.stderr, 2)


def _stream(given: TextIO | None, descriptor: int) -> TextIO:
    if given is None:
        # The descriptor is closed. If it stayed closed, the next file that we open would get its number.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    elif os.name == "nt" and isinstance(given, io.TextIOWrapper) and given.isatty():
        # A Windows console needs Python's own writer.
        return ErasingStream(given.buffer, encoding="utf-8", errors="backslashreplace", line_buffering=True)
    buffer = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
    return ErasingStream(buffer, encoding="utf-8", errors="backslashreplace", line_buffering=True)


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP unwind the stack as Ctrl-C does, which ends renderers and removes temporary folders.

    After that, the signal is raised again with its default action.
    """
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        # A second signal must not interrupt the cleanup.
        if len(received) == 1:
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        # Under nohup, SIGHUP stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
            # Process 1 of a container is not ended by a signal's default action.
            sys.exit(128 + received[0])
