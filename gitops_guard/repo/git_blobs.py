"""Reads many blobs through `git cat-file --batch`."""

import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from ..cores import usable_cores
from ..errors import GuardError

# Starts git on some ids, with its output going to a pipe or a file.
Start = Callable[[Sequence[str], int | IO[bytes]], subprocess.Popen[bytes]]
Blob = tuple[str, bytes | None]

_LEAST_A_PROCESS = 2_000
_MOST_PROCESSES = 4
# This is well above the size of any ordinary manifest. If the average is higher, some blob is large.
_MOST_BYTES_A_BLOB = 16_384


def read_blobs(start: Start, ids: Sequence[str], most_bytes: int) -> Iterator[Blob]:
    """Yields the id and the content of each blob. The content is None if the blob is too large."""
    processes = min(len(ids) // _LEAST_A_PROCESS, usable_cores(), _MOST_PROCESSES)
    with ExitStack() as stack:
        # Neighbours stay together, since git stores them as deltas of each other.
        shares = [ids[len(ids) * n // processes : len(ids) * (n + 1) // processes] for n in range(processes)]
        files = _spool(start, shares, stack)
        for share, file in zip(shares, files, strict=False):
            yield from _parse(file, share, most_bytes, stops_at_large=False)
    done = len(ids) if files else 0
    while done < len(ids):
        with start(ids[done:], subprocess.PIPE) as process:
            assert process.stdout
            try:
                # After a large blob, starting git again is faster than reading past the blob.
                for blob in _parse(process.stdout, ids[done:], most_bytes, stops_at_large=True):
                    done += 1
                    yield blob
            finally:
                process.kill()


def _spool(start: Start, shares: list[Sequence[str]], stack: ExitStack) -> list[IO[bytes]]:
    """Runs one git for each share in parallel, and returns the files with their outputs.

    Unlike a pipe, a file never makes git wait for a reader. Returns [] if the files grow too large or git fails.
    """
    files: list[IO[bytes]] = [stack.enter_context(tempfile.TemporaryFile(buffering=1 << 16)) for _ in shares]  # noqa: SIM115
    running = [stack.enter_context(start(share, file)) for share, file in zip(shares, files, strict=True)]
    try:
        while any(process.poll() is None for process in running):
            if sum(os.fstat(file.fileno()).st_size for file in files) > sum(map(len, shares)) * _MOST_BYTES_A_BLOB:
                return []
            time.sleep(0.001)
    finally:
        for process in running:
            process.kill()
    for file in files:
        file.seek(0)
    return [] if any(process.returncode for process in running) else files


def _parse(stream: IO[bytes], ids: Sequence[str], most_bytes: int, stops_at_large: bool) -> Iterator[Blob]:
    read_line, read = stream.readline, stream.read
    for name in ids:
        header = read_line().split()
        if len(header) != 3:
            cure = f"fetch it, or run `git fsck`; `git log --raw --find-object={name}` names its file"
            raise GuardError(f"git cannot read the object {name}", cure)
        if (size := int(header[2])) <= most_bytes:
            content = read(size)
            if read(1) != b"\n":
                raise GuardError(f"git stopped in the middle of the object {name}", "run `git fsck`")
            yield name, content
            continue
        yield name, None
        if stops_at_large:
            return
        stream.seek(size + 1, io.SEEK_CUR)
