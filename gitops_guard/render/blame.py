"""Tells whether a build's input or the machine is to blame for a failure.

A fault of the input can be "broken on the base too", which may pass. So a failure is the input's only if it looks as
bad input makes it look. All else is the machine's, and is exit 2: words that a chart prints cannot gain it a pass.
"""

import errno
import re
import signal

from ..errors import MachineFault

# A repository can cause these: by a name that is too long, by a file where a folder must be, by a link to itself.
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

# How Go and git word an error of the system.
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
    r"died of signal [0-9]+",  # a helper of git
    # Kustomize says these of the helm that it runs.
    r"(?<=installed\?\): )(signal: [a-z ]+|exit status (?![12]\b)[0-9]+)",
    r"fork/exec(?= \S+: (?!argument list too long|invalid argument))",
    r"cannot find version string",
)
_TROUBLE = re.compile("|".join(_TROUBLES))
# Helm starts like this where a template calls `fail` or `required`. What follows is the chart's own text.
_WORDS_OF_CHART = re.compile(r"Error: execution error at \(.*", re.DOTALL)
# By exit status, how kustomize, kubectl and Helm turn down an input. Some inputs make them panic.
_REFUSALS = {
    1: re.compile(r"^([Ee]rror: |[0-9/]{10} [0-9:]{8} )", re.MULTILINE),
    2: re.compile(r"^(panic: |fatal error: stack overflow)", re.MULTILINE),
}
# Kustomize puts its own "Error: ", and kubectl an "error: ", before that of the helm that it runs.
_HELM_HAS_FAILED = "unable to run: 'helm "
_REFUSAL_OF_HELM = re.compile(r"[Ee]rror: .*(Error: |panic: |fatal error: stack overflow)", re.DOTALL)
# git's messages are in the user's language, so only its status can be checked.
_REFUSALS_OF_GIT = (1, 128)
# Go gives the size of a block that it could not get in its message, or in its stack.
_REFUSED_BLOCK = re.compile(r"cannot allocate ([1-9][0-9]*)-byte block|runtime\.sysMap\w*\(0x\w+\??, (0x[0-9a-f]+)")


def is_caused_by_input(error: OSError) -> bool:
    return error.errno in _ERRORS_OF_INPUT


def is_shortage(error: BaseException) -> bool:
    """Whether a connection failed because this machine is out of memory or of file descriptors."""
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def is_refusal_of_input(program: str, status: int, message: str) -> bool:
    """Whether a program that ended with this status and this message has found a fault in its input."""
    if trouble_in(message):
        return False
    if program == "git":
        return status in _REFUSALS_OF_GIT and bool(message.strip())
    if _HELM_HAS_FAILED in message and not _REFUSAL_OF_HELM.search(message):
        return False
    return status in _REFUSALS and bool(_REFUSALS[status].search(message))


def trouble_in(message: str) -> str:
    """The words in which a program reports a fault of the machine, or an empty text."""
    found = _TROUBLE.search(_WORDS_OF_CHART.sub("", message))
    return found[0] if found else ""


def refused_bytes(message: str) -> int:
    """The size of the block of memory for want of which a Go program has ended, or 0."""
    found = _REFUSED_BLOCK.search(_WORDS_OF_CHART.sub("", message))
    return int(found[1] or found[2], 0) if found else 0


def failure_of_program(program: str, status: int, message: str) -> MachineFault:
    """The message itself is left out, since it may quote a Secret and nothing masks an exit 2."""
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
