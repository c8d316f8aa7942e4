"""The oldest kustomize and Helm that the guard works with."""

import os
import re
import subprocess
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from threading import Lock

from ..errors import MissingProgram
from .blame import cannot_start
from .process_groups import Process, running

# For each program: how to ask it, where its answer has the version, whose version that is, and the least one.
_QUESTIONS = {
    "kustomize": (["version"], r"v([0-9]+)\.([0-9]+)", "kustomize", (5, 0)),
    "kubectl": (
        ["version", "--client", "-o", "json"],
        r'kustomizeVersion": *"v([0-9]+)\.([0-9]+)',
        "kustomize",
        (5, 0),
    ),
    "helm": (["version", "--short"], r"v([0-9]+)\.([0-9]+)", "Helm", (3, 12)),
}
_MOST_SECONDS = 30
# By each program's file as it stands on disk, for a process that makes many checks.
_new_enough: set[Hashable] = set()


class Versions:
    """Each program is asked once, while the first builds run."""

    def __init__(self) -> None:
        self._asked: dict[str, Process] = {}
        self._running = ExitStack()
        self._answers: dict[str, str] = {}
        self._files: dict[str, Hashable] = {}
        self._lock = Lock()

    def ask(self, program: str, path: str, env: Mapping[str, str]) -> None:
        status = os.stat(path)
        with self._lock:
            self._files[program] = file = path, status.st_ino, status.st_ctime_ns
            if program in _QUESTIONS and program not in self._asked and file not in _new_enough:
                command = [program, *_QUESTIONS[program][0]]
                try:
                    self._asked[program] = self._running.enter_context(running(command, None, env))
                except OSError as error:
                    raise cannot_start(program, error) from None

    def collect(self, is_stopped: bool) -> None:
        with self._running:
            for program, process in self._asked.items():
                if program not in self._answers:
                    self._answers[program] = _answer_of(process, 0 if is_stopped else _MOST_SECONDS)

    def check(self) -> None:
        """A build from source may not know its version, and is taken to be new."""
        for program, answer in self._answers.items():
            _, pattern, name, least = _QUESTIONS[program]
            if (found := re.search(pattern, answer)) and (int(found[1]), int(found[2])) < least:
                cause = (
                    f"`{program}` on PATH has {name} {found[1]}.{found[2]}, and the guard needs {least[0]}.{least[1]}"
                )
                cure = f"install a newer {name}, at best the one that your controller runs"
                raise MissingProgram(name.lower(), cause, cure)
            _new_enough.update([self._files[program]] if found else [])


def _answer_of(process: Process, seconds: float) -> str:
    try:
        return process.communicate(timeout=seconds)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        return ""
