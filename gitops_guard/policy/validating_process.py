"""Validates files in a second process, which imports jsonschema while the command imports its own code.

Importing jsonschema would take an eighth of the time of a small check. The process is a plain fork, because importing
`multiprocessing` would use up part of the saving.
"""

import marshal
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import Lock
from typing import IO, Any, NoReturn

from ..cores import usable_cores

_VALID, _NOT_VALID = b"y", b"n"


class ValidatingProcess:
    def __init__(self) -> None:
        self._pipes: tuple[IO[bytes], IO[bytes]] | None = None
        self._one_at_a_time = Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs the process for the length of the `with` block. Enter the block before any thread starts.

        No process starts if there is no free core, or on a system where a fork is unsafe.
        """
        pid = None
        if sys.platform == "linux" and usable_cores() > 1:
            with suppress(OSError):
                pid = self._start()
        try:
            yield
        finally:
            pipes, self._pipes = self._pipes or (), None
            if pid:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            for pipe in pipes:
                with suppress(OSError):
                    pipe.close()

    def finds_valid(self, value: Any, schema_name: str) -> bool:
        """Whether the process confirms that the value is valid.

        The result is also False if the process cannot answer. The caller then validates the value itself.
        """
        # marshal raises ValueError for a value that is not plain data.
        with self._one_at_a_time, suppress(OSError, ValueError):
            if self._pipes:
                questions, answers = self._pipes
                questions.write(marshal.dumps((value, schema_name)))
                questions.flush()
                return answers.read(1) == _VALID
        return False

    def _start(self) -> int:
        (read_question, write_question), (read_answer, write_answer) = os.pipe(), os.pipe()
        if not (pid := os.fork()):
            # The child closes this end, so it reads end-of-file when the command exits or is killed.
            os.close(write_question)
            _answer(read_question, write_answer)
        os.close(read_question)
        os.close(write_answer)
        self._pipes = open(write_question, "wb"), open(read_answer, "rb")  # noqa: SIM115
        return pid


def _answer(read_question: int, write_answer: int) -> NoReturn:
    try:
        from .schema_files import validator_of

        validator = cache(validator_of)
        # This call imports jsonschema, so the import is done before the first question arrives.
        validator("policy")
        with open(read_question, "rb") as questions:
            while True:
                value, schema_name = marshal.load(questions)
                os.write(write_answer, _VALID if validator(schema_name).is_valid(value) else _NOT_VALID)
    finally:
        # However this process ends, it must print nothing and must not go on as a second copy of the command.
        os._exit(0)


VALIDATING_PROCESS = ValidatingProcess()
