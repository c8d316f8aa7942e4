"""Decides whether a build's input or the machine is to blame for a failure.

A build whose input is broken on the base too may pass the check. So a failure is blamed on the input only if it has the
form that bad input produces. Any other failure is blamed on the machine, and ends the check with exit code 2. A chart
therefore cannot gain a pass by printing certain words.
"""

import errno
import re
import signal

from ..errors import MachineFault

# A repository can cause these errors, for example with a name that is too long, a file where a folder must be, or a
# symlink to itself.
_ERRORS_OF_INPUT = {
    errno.E2BIG,
    errno.EEXIST,
    errno.EILSEQ,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
}
_SHORTAGES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}

# Go and git report errors of the operating system in these words.
_SYSTEM_ERRORS = (
    "no space left on device",
    "dis[ck] quota exceeded",
    "too many open files",
    "resource temporarily unavailable",
    "read-only file system",
    "cannot allocate memory",
    "input/output error",
    "file too large",
)
_TROUBLES = (
    rf"(?<=: )(?i:{'|'.join(_SYSTEM_ERRORS)})",
    r"fatal error: (runtime: )?out of memory",
    r"died of signal [0-9]+",  # git says this when one of its helper programs is killed
    # Kustomize prints these messages when the helm that it runs has failed.
    r"(?<=installed\?\): )(signal: [a-z ]+|exit status (?![12]\b)[0-9]+)",
    r"fork/exec(?= \S+: (?!argument list too long|invalid argument))",
    r"cannot find version string",
)
_TROUBLE = re.compile("|".join(_TROUBLES))
# Helm starts like this where a template calls `fail` or `required`. What follows is the chart's own text.
_WORDS_OF_CHART = re.compile(r"Error: execution error at \(.*", re.DOTALL)
# For each exit status, the message with which kustomize, kubectl and Helm reject an input. Some inputs make them panic.
_REFUSALS = {
    1: re.compile(r"^([Ee]rror: |[0-9/]{10} [0-9:]{8} )", re.MULTILINE),
    2: re.compile(r"^(panic: |fatal error: stack overflow)", re.MULTILINE),
}
# When the helm that kustomize runs fails, kustomize puts its own "Error: " before Helm's. kubectl puts "error: ".
_HELM_HAS_FAILED = "unable to run: 'helm "
_REFUSAL_OF_HELM = re.compile(r"[Ee]rror: .*(Error: |panic: |fatal error: stack overflow)", re.DOTALL)
# git's messages are in the user's language, so only its status can be checked.
_REFUSALS_OF_GIT = (1, 128)
# When Go runs out of memory, the size of the block that it asked for is in its message or in its stack trace.
_REFUSED_BLOCK = re.compile(r"cannot allocate ([1-9][0-9]*)-byte block|runtime\.sysMap\w*\(0x\w+\??, (0x[0-9a-f]+)")


def is_caused_by_input(error: OSError) -> bool:
    return error.errno in _ERRORS_OF_INPUT


def is_shortage(error: BaseException) -> bool:
    """Returns whether a connection failed because this machine is out of memory or of file descriptors."""
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def is_refusal_of_input(program: str, status: int, message: str) -> bool:
    """Returns whether this exit status and this message mean that the program has rejected its input."""
    if trouble_in(message):
        return False
    if program == "git":
        return status in _REFUSALS_OF_GIT and bool(message.strip())
    if _HELM_HAS_FAILED in message and not _REFUSAL_OF_HELM.search(message):
        return False
    return status in _REFUSALS and bool(_REFUSALS[status].search(message))


def trouble_in(message: str) -> str:
    """Returns the part of a program's message that reports a fault of the machine, or "" if there is none."""
    found = _TROUBLE.search(_WORDS_OF_CHART.sub("", message))
    return found[0] if found else ""


def refused_bytes(message: str) -> int:
    """Returns the size of the memory block that a Go program failed to allocate, or 0 if the message names none."""
    found = _REFUSED_BLOCK.search(_WORDS_OF_CHART.sub("", message))
    return int(found[1] or found[2], 0) if found else 0


def failure_of_program(program: str, status: int, message: str) -> MachineFault:
    """Returns the error for a program that failed through no fault of its input.

    The program's message is left out, because it may quote a Secret, and errors with exit code 2 are not masked.
    """
    if status < 0:
        return MachineFault(f"{program} was ended by signal {-status} ({signal.strsignal(-status)})")
    if trouble := trouble_in(message):
        return MachineFault(f"{program} failed for a reason outside the repository: {trouble}")
    return MachineFault(f"{program} ended with status {status}, and named no fault in its input")


def cannot_start(program: str, error: OSError) -> MachineFault:
    return MachineFault(f"{program} cannot be started: {error.strerror}")


def failure_of_system(error: OSError) -> MachineFault:
    return MachineFault(f"the system failed during a render: {error.strerror or error}")


def nonsense_from(program: str) -> MachineFault:
    cure = f"check that `{program}` on PATH is the real program, and that no wrapper around it alters its output"
    return MachineFault(f"{program} reported success, but did not print what it should", cure)
