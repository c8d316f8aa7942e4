"""Runs one renderer within the limits of time, output and memory."""

import errno
import re
import subprocess
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack
from threading import Event

from ..errors import MachineFault
from ..read.faults import ReadError
from .blame import cannot_start, failure_of_program, is_refusal_of_input, refused_bytes
from .process_groups import Process, memory_of, running

MOST_SECONDS = 120
MOST_OUTPUT = 200 * 1024 * 1024
MOST_MEMORY = 2 * 1024 * 1024 * 1024
SECONDS_BETWEEN_LOOKS = 0.1
FIX_THE_BUILD = "fix what the message names, so that it builds"


class Failed(Exception):
    """A fault of a build's input. A fault of the machine is a MachineFault, which ends the check."""

    def __init__(self, problem: str, cure: str = FIX_THE_BUILD, is_past_limit: bool = False) -> None:
        super().__init__(problem)
        self.cure = cure
        self.is_past_limit = is_past_limit


def cannot_read(name: str, error: ReadError) -> Failed:
    return Failed(f"{name} cannot be read: {error.problem}", error.cure, error.is_past_limit)


def run_limited(command: list[str], folder: str, env: dict[str, str], deadline: float, stop: Event) -> bytes:
    """Returns the program's output. Raises Failed or MachineFault."""
    program = command[0]
    with ExitStack() as stack:
        try:
            process = stack.enter_context(running(command, folder, env))
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise Failed(f"the arguments for {program} are too long", "use shorter parameters") from None
            raise cannot_start(program, error) from None
        output, errors = _wait_within_limits(program, process, deadline, stop)
    if process.returncode:
        raise _failure(program, process.returncode, errors[: 1 << 20].decode(errors="replace"))
    return output


def _wait_within_limits(program: str, process: Process, deadline: float, stop: Event) -> tuple[bytes, bytes]:
    """Returns the program's stdout and stderr.

    They are read from pipes and not from files, because on a full disk Helm drops the rest of its output and reports
    success.
    """
    while True:
        try:
            output, errors = process.communicate(timeout=SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired as so_far:
            _check_size(program, so_far.stdout or b"", so_far.stderr or b"")
        else:
            _check_size(program, output, errors)
            return output, errors
        if stop.is_set():
            raise CancelledError
        if time.monotonic() > deadline:
            raise _past_limit(program, f"{MOST_SECONDS} s")
        if memory_of(process) > MOST_MEMORY:
            raise _past_limit(program, "2 GB of memory")


def _check_size(program: str, output: bytes, errors: bytes) -> None:
    if len(output) + len(errors) > MOST_OUTPUT:
        raise _past_limit(program, "200 MB")


def _past_limit(program: str, limit: str) -> Failed:
    return Failed(f"{program} went past the limit of {limit} for one render", "render less at once", is_past_limit=True)


def _failure(program: str, status: int, message: str) -> Failed | MachineFault:
    if refused_bytes(message) > MOST_MEMORY:
        return _past_limit(program, "2 GB of memory")
    if is_refusal_of_input(program, status, message):
        return Failed(f"{program} failed:\n{tidied(message)}")
    return failure_of_program(program, status, message)


_ADVICE = ("# Warning", "Use --debug")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_CUTS = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        (r"(?m)(^fatal error: [^\n]*).*", r"\1"),  # Go's stacks, as when a template recurses without end
        (r" with config: `\n.*?\n`", ""),  # a plugin's whole configuration, its patch included
        (rf"\[patch: {_QUOTED}\]", "[an inline patch]"),
        (r"\[(?:[0-9]{1,3} ){3,}+[0-9]{1,3}\] (has invalid utf8 bytes)[^\n]*", r"\1"),
        (r"(cannot unmarshal !!\w+) `[^`]*\.\.\.`", r"\1"),  # the first letters of a value
        (r"((?:cannot overwrite table|is a table)[^\n(]*) \([^\n]*", r"\1"),  # Helm's warnings on merging values
    )
]
_ESCAPE = re.compile(r'\\(?:u00(26|3c|3e)|(["\\])|([nt]))')


def tidied(message: str) -> str:
    for pattern, replacement in _CUTS:
        message = pattern.sub(replacement, message)
    # Go's quoting is undone, because masking looks for a secret as it is written.
    message = re.sub(_QUOTED, lambda quoted: _ESCAPE.sub(_unescaped, quoted[0]), message)
    return "\n".join(line for line in message.strip().splitlines() if line and not line.startswith(_ADVICE))


def _unescaped(escape: re.Match[str]) -> str:
    code, sign, letter = escape.groups()
    return chr(int(code, 16)) if code else sign or {"n": "\n", "t": "\t"}[letter]
