"""Starts each program in a process group of its own, which ends with the guard even if the guard is killed."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

Process = subprocess.Popen[bytes]

_SHELL = "/bin/sh"
# Each line lists the groups that are running. The input ends when the guard does, however that happens.
_WATCH = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups'


class _Watchdog:
    """A shell that outlives a killed guard, and then kills its programs. It runs only while some program does.

    Linux's PR_SET_PDEATHSIG would not reach the git and helm that kustomize starts, and macOS lacks it.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._shell: Process | None = None
        self._watched: set[Process] = set()

    def start(self, command: list[str], folder: str | None, env: Mapping[str, str]) -> Process:
        with self._lock:
            if self._shell is None and os.path.exists(_SHELL):
                self._shell = _start_shell()
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=folder,
                    env=env,
                    start_new_session=True,
                )
                self._watched.add(process)
            finally:
                self._update_shell()
            return process

    def forget(self, process: Process) -> None:
        with self._lock:
            self._watched.discard(process)
            self._update_shell()

    def _update_shell(self) -> None:
        if self._shell is None:
            return
        assert self._shell.stdin
        groups = " ".join(f"-{process.pid}" for process in self._watched)
        with suppress(BrokenPipeError):
            self._shell.stdin.write(f"{groups}\n".encode())
        if not self._watched:
            self._shell.stdin.close()
            self._shell.wait()
            self._shell = None


def _start_shell() -> Process:
    # In a session of its own, the shell survives a signal to the guard's whole process group.
    return subprocess.Popen(
        [_SHELL, "-c", _WATCH],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,
    )


_watchdog = _Watchdog()


@contextmanager
def running(command: list[str], folder: str | None, env: Mapping[str, str]) -> Iterator[Process]:
    """Starts a program. If it still runs at the end of the block, it is killed with its children."""
    process = _watchdog.start(command, folder, env)
    with process:
        try:
            yield process
        finally:
            if process.returncode is None:
                _kill(process)
            _watchdog.forget(process)


def _kill(process: Process) -> None:
    if not hasattr(os, "killpg"):
        process.kill()
        return
    # macOS refuses to signal a group whose members have all just ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def memory_of(process: Process) -> int:
    """Returns the bytes that a program and its children hold in memory, or 0 on a system without /proc, like macOS."""
    total = 0
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        # A process may end between the listing and the reading.
        with suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == process.pid:
                _size, resident_pages, *_ = Path("/proc", name, "statm").read_bytes().split() or (b"", b"0")
                total += int(resident_pages) * os.sysconf("SC_PAGE_SIZE")
    return total
