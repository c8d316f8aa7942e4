"""Starts git processes."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO

from ..errors import GuardError, MissingProgram

# A file system monitor would write to the repository.
SAFE_CONFIG = "core.fsmonitor=false"
_GIT = ("git", "-c", SAFE_CONFIG)
_NO_GIT = MissingProgram("git", "git is not installed", "install git 2.38 or later")
QUIET_FETCH = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")

# The exit status, the output and the error text.
GitResult = tuple[int, bytes, str]


def git_failed(command: str, error: str) -> GuardError:
    return GuardError(f"git {command} failed: {error}", "check that the repository is intact, and git is 2.38 or later")


def in_english(env: Mapping[str, str]) -> dict[str, str]:
    """Returns an environment in which git does not translate its errors, because the guard looks for words in them."""
    return {**env, "LANGUAGE": "C", "LC_ALL": "C"}


def run_git(args: Sequence[str], folder: str, env: dict[str, str], stdin: bytes = b"") -> GitResult:
    process = start(args, folder, env, stdin, errors=subprocess.PIPE)
    output, error = process.communicate()
    return process.returncode, output, error.decode(errors="replace").strip()


def start(
    args: Sequence[str],
    folder: str,
    env: dict[str, str],
    stdin: bytes,
    output: int | IO[bytes] = subprocess.PIPE,
    errors: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    env = in_english(env)
    try:
        with _as_file(stdin) as file:
            return subprocess.Popen(
                [*_GIT, *args], bufsize=1 << 16, cwd=folder, env=env, stdin=file, stdout=output, stderr=errors
            )
    except FileNotFoundError as error:
        raise (_NO_GIT if error.filename == "git" else error) from None


def split_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _as_file(content: bytes) -> IO[bytes]:
    # With a file instead of a pipe, the guard and git cannot block each other.
    if not content:
        return open(os.devnull, "rb")
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file
