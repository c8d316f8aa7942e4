"""The errors that prevent a check, and helpers to retry and explain them. The command line exits 2 for each."""

import errno
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

FILL_THE_CACHE = "run `gitops-guard fetch` where there is a network, or check without --offline"
_Result = TypeVar("_Result")


class GuardError(Exception):
    """An error for the user. `cause` says what went wrong, and `cure` says what to do about it."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.cure = cure


class PolicyError(GuardError):
    def __init__(self, file: str, line: int, problem: str, cure: str = "") -> None:
        super().__init__(f"{file}:{line}: {problem}", cure)
        self.file = file
        self.line = line
        self.problem = problem


class InvalidValue(ValueError):
    """A value in the policy, such as a duration or a selector, cannot be parsed."""

    def __init__(self, problem: str, write: str = "") -> None:
        super().__init__(f"{problem}. Write {write}" if write else problem)
        self.problem, self.cure = problem, write and f"write {write}"


class MissingHistory(GuardError):
    """The clone lacks commits that the check needs. Fetching more history cures this."""


class MissingProgram(GuardError):
    """A program that the check needs is not installed."""

    def __init__(self, program: str, cause: str, cure: str) -> None:
        super().__init__(cause, cure)
        self.program = program


class MachineFault(GuardError):
    """A build failed for a reason outside the repository, so the failure says nothing about either side."""

    def __init__(self, cause: str, cure: str = "check the machine's memory, disk and programs, and try again") -> None:
        super().__init__(cause, cure)


def explained(error: Exception) -> GuardError:
    """Returns any exception as a GuardError, with a cause and a cure that are safe to print."""
    if isinstance(error, GuardError):
        return error
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        cure = "give it more memory, or judge one environment at a time with --environment"
        return GuardError("the check ran out of memory", cure)
    if isinstance(error, OSError):
        cause = f"{error.filename or 'the system'}: {error.strerror or error}"
        return GuardError(cause, "check that it exists and can be read")
    if os.environ.get("GITOPS_GUARD_DEBUG"):
        raise error
    # The exception's text may quote a Secret.
    cure = "this is a bug in gitops-guard; please report it, with the output under GITOPS_GUARD_DEBUG=1"
    return GuardError(f"the check broke off with {type(error).__name__}", cure)


def retried(
    attempt: Callable[[], _Result],
    pauses: Iterable[float],
    pause_after: Callable[[Exception, float], float | None],
    sleep: Callable[[float], None],
) -> _Result:
    """Calls `attempt`, and tries again after each pause if it raises.

    `pause_after` may lengthen a pause, or stop the retries by returning None.
    """
    for planned in pauses:
        try:
            return attempt()
        except Exception as error:
            if (pause := pause_after(error, planned)) is None:
                raise
        sleep(pause)
    return attempt()


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Returns the known name that a mistyped name most likely means, or None if none is close."""
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), list(by_lower), n=1, cutoff=0.5)
    return by_lower[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    names = list(known)
    if guess := nearest(name, names):
        return f"did you mean `{guess}`?"
    return f"the known ones are {', '.join(names)}" if names else "none is defined"
