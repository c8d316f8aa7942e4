"""Finds the versions of kustomize and Helm that a run uses, and checks that they are new enough."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from threading import Lock

from ..errors import MissingProgram
from .blame import cannot_start
from .process_groups import Process, running

# For each program: its arguments, the pattern of the version in its answer, the tool's name, and the oldest version.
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


class Versions:
    """Asks each program for its version once in a run, while the first builds run or when the cache first needs it."""

    def __init__(self) -> None:
        self._asked: dict[str, Process] = {}
        self._running = ExitStack()
        self._answers: dict[str, str | None] = {}  # None if a program did not answer in time
        self._files: dict[str, str] = {}
        self._other_answers: dict[tuple[str, ...], bytes] = {}
        self._lock = Lock()

    def ask(self, program: str, path: str, env: Mapping[str, str]) -> None:
        with self._lock:
            if program not in _QUESTIONS or program in self._asked:
                return
            status = os.stat(path)
            self._files[program] = ascii((os.path.realpath(path), status.st_size, status.st_ctime_ns))
            # A version manager's shim chooses the version by the current folder. Builds run below the temporary folder
            # and not in the repository, so the question is asked there too.
            folder = tempfile.gettempdir()
            try:
                asking = running([program, *_QUESTIONS[program][0]], folder, {**env, "TMPDIR": folder})
                self._asked[program] = self._running.enter_context(asking)
            except OSError as error:
                raise cannot_start(program, error) from None

    def answer_to(self, question: tuple[str, ...], ask: Callable[[], bytes]) -> bytes:
        """Returns the answer to another question about a program, such as its flags. `ask` is called only once."""
        with self._lock:
            if question not in self._other_answers:
                self._other_answers[question] = ask()
            return self._other_answers[question]

    def identity_of(self, program: str) -> str | None:
        """Returns the program's file and version as one text. Call `collect` first.

        Both are needed: a shim keeps its file while the version changes, and a program built from source may report no
        version.
        """
        answer = self._answers.get(program)
        return None if answer is None else f"{program} {self._files[program]} {answer}"

    def collect(self, is_stopped: bool) -> None:
        with self._running:
            for program, process in self._asked.items():
                if program not in self._answers:
                    self._answers[program] = _answer_of(process, 0 if is_stopped else _MOST_SECONDS)

    def check(self) -> None:
        """Raises MissingProgram if a program is too old. One that reports no version is assumed to be new."""
        for program, answer in self._answers.items():
            _, pattern, name, least = _QUESTIONS[program]
            if (found := re.search(pattern, answer or "")) and (int(found[1]), int(found[2])) < least:
                cause = (
                    f"`{program}` on PATH has {name} {found[1]}.{found[2]}, and the guard needs {least[0]}.{least[1]}"
                )
                cure = f"install a newer {name}, ideally the one that your controller runs"
                raise MissingProgram(name.lower(), cause, cure)


def _answer_of(process: Process, seconds: float) -> str | None:
    try:
        return process.communicate(timeout=seconds)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        return None
