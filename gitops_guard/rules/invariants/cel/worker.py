"""Runs expressions in a separate process, because the engine cannot be interrupted and has no time or memory limit."""

import atexit
import json
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from ....errors import GuardError
from ....values.data import as_unknown
from .engine import Answer, compiled, evaluate
from .library.unknowns import STAND_IN

# This is processor time, so a busy machine gives the same answer. A usual expression takes under a millisecond.
_MOST_SECONDS = 0.5
_MOST_BYTES = 2 << 30
RAN_AWAY = Answer(None, "it is past the limit of half a second, or of 2 GiB", is_past_a_limit=True)
# In a request, an unknown value is a map with its text under this key.
_UNKNOWN = "\0unknown"
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def answers(text: str, lists: dict[str, list[Any]], objects: list[tuple[Any, Any]]) -> list[Answer]:
    """Returns an answer for each pair of `object` and `oldObject`.

    If one evaluation exceeds a limit, the remaining pairs are not tried, and get the same answer.
    """
    found: list[Answer] = []
    if not objects:
        return found
    process = _process()
    assert process.stdin and process.stdout
    try:
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps([text, _as_stored(lists), _as_stored(objects)]) + "\n")
            process.stdin.flush()
        while len(found) < len(objects) and (line := process.stdout.readline()):
            found.append(Answer(*json.loads(line)))
    finally:
        if len(found) < len(objects):
            _stop(process)
            _process.cache_clear()
    return found + [RAN_AWAY] * (len(objects) - len(found))


def _as_stored(value: Any) -> Any:
    """Returns the value as the API server would store it, without null fields. Unknown values are marked."""
    if isinstance(value, dict):
        return {key: _as_stored(child) for key, child in value.items() if child is not None}
    if isinstance(value, list | tuple):
        return [_as_stored(item) for item in value]
    return value if as_unknown(value) is None else {_UNKNOWN: str(value)}


@cache
def _process() -> "subprocess.Popen[str]":
    # With -I, Python imports nothing from the current folder, whose content the change's author controls.
    process = subprocess.Popen(
        [sys.executable, "-I", "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    atexit.register(_stop, process)
    assert process.stdout
    if not process.stdout.readline():
        raise GuardError(f"could not start {sys.executable} to run a `cel` rule", "install gitops-guard[cel] again")
    return process


def _stop(process: "subprocess.Popen[str]") -> None:
    process.kill()
    process.wait()
    for stream in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            stream.close()


def serve() -> None:
    # Not every system has these limits, or lets them be set.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    print("ready", flush=True)
    for line in sys.stdin:
        for answer in _answers_to(line):
            print(json.dumps(answer), flush=True)


def _answers_to(request: str) -> Iterator[Answer]:
    text, lists, objects = _parsed(request, lambda unknown: unknown)
    has_unknowns = json.dumps(_UNKNOWN) in request
    _, marked_lists, marked_objects = (
        _parsed(request, lambda unknown: STAND_IN) if has_unknowns else (text, lists, objects)
    )
    compiled(text, names := tuple(lists))
    for (new, old), (marked_new, marked_old) in zip(objects, marked_objects, strict=True):
        _end_in(_MOST_SECONDS)
        answer = evaluate(text, names, lists | {"object": new, "oldObject": old})
        if (marked_new, marked_old, marked_lists) != (new, old, lists):
            _end_in(_MOST_SECONDS)
            marked = marked_lists | {"object": marked_new, "oldObject": marked_old}
            checked = evaluate(text, names, marked, has_unknowns=True)
            # If the result is the same with stand-ins as with the values' text, no unknown value decided it.
            answer = answer if checked == answer else Answer(None, reads_unknown=True)
        _end_in(0)
        yield answer


def _parsed(request: str, in_place_of_unknown: Callable[[str], object]) -> Any:
    def restored(pairs: dict[str, Any]) -> object:
        return in_place_of_unknown(pairs[_UNKNOWN]) if _UNKNOWN in pairs else pairs

    return json.loads(request, parse_int=_whole_number, object_hook=restored)


def _end_in(seconds: float) -> None:
    """Ends the process after this much processor time, because nothing handles the signal. 0 stops the timer."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _whole_number(text: str) -> int | float:
    """Parses an integer. One that does not fit in 64 bits becomes a float, as it does in the API server."""
    return number if -(2**63) <= (number := int(text)) < 2**63 else float(text)
