"""Stores the cache on disk: contents by their digests, and small records that say what a name resolved to.

Every entry is checked when it is read, and a damaged one counts as missing. An entry is written under another name and
then renamed, so runs that share the cache need no lock. No failure here ends a check, because the cache only saves
work.
"""

import json
import os
import re
import stat
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

MOST_BYTES = 2 * 1024 * 1024 * 1024
# The folder may hold other files too, so only files with these names are ever removed.
_OWN_NAME = re.compile(r"(content|record)-[0-9a-f]{64}|partial-\w+")
# The tally file has the number and the total size of the entries when they were last listed, and then one line for each
# addition since.
_TALLY = "tally"
_ENTRIES_FOR_EACH_ADDITION = 100  # a run lists at most this many entries, on average


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.write_error: OSError | None = None
        self._added = 0  # the bytes written that are not yet in the tally

    def content(self, digest: str) -> bytes | None:
        content = self._read(f"content-{digest}")
        return content if content is not None and digest_of(content) == digest else None

    def add_content(self, content: bytes) -> str:
        """Stores the content, and returns its digest."""
        digest = digest_of(content)
        if self.content(digest) is None:
            self._write(f"content-{digest}", content)
        return digest

    def record(self, key: str) -> Any:
        """Returns the record for a key, or None if it is missing or damaged."""
        checksum, _, text = (self._read(_record_name(key)) or b"").partition(b"\n")
        return json.loads(text) if checksum == _checksum(key, text) else None

    def set_record(self, key: str, value: Any) -> None:
        """Stores a record. Only the key's digest is stored, so a key may hold a token."""
        text = json.dumps(value).encode()
        self._write(_record_name(key), _checksum(key, text) + b"\n" + text)

    def _size(self) -> int:
        """Returns the cache's size in bytes, which may be a little too high.

        It comes from the tally, so that a large cache is not listed in every run.
        """
        path, added, self._added = self.folder / _TALLY, self._added, 0
        with suppress(OSError, ValueError):
            if added:
                with open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
                    file.write(b"%d\n" % added)
            entries, counted, *additions = map(int, path.read_bytes().split())
            if len(additions) * _ENTRIES_FOR_EACH_ADDITION < entries:
                return counted + sum(additions)
        sizes = [size for _, size, _ in self._entries()]
        self._forget_size()
        if len(sizes) > _ENTRIES_FOR_EACH_ADDITION:
            self._write(_TALLY, b"%d %d\n" % (len(sizes), sum(sizes)))
            self._added = 0
        return sum(sizes)

    def _forget_size(self) -> None:
        with suppress(OSError):
            (self.folder / _TALLY).unlink()

    def _entries(self) -> list[tuple[int, int, Path]]:
        """Returns each entry's time of last use, size and path. Another run may be removing entries meanwhile."""
        entries = []
        with suppress(OSError):
            for path in self.folder.iterdir():
                with suppress(OSError):
                    status = path.lstat()
                    entries += [(status.st_mtime_ns, status.st_size, path)] if _OWN_NAME.fullmatch(path.name) else []
        return entries

    @cached_property
    def _is_private(self) -> bool:
        """Whether the folder exists and only this user can write to it. It is created or restricted if need be.

        Whoever can write a record chooses the chart that is judged, so another user's folder is not used.
        """
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            status = self.folder.stat()
            if hasattr(os, "geteuid") and status.st_uid != os.geteuid():
                raise PermissionError(0, "it belongs to another user")
            if stat.S_IMODE(status.st_mode) & 0o077:
                self.folder.chmod(0o700)
        except OSError as error:
            self.write_error = error
            return False
        return True

    def _read(self, name: str) -> bytes | None:
        path = self.folder / name
        try:
            content = path.read_bytes() if self._is_private else None
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        return content

    def _write(self, name: str, content: bytes) -> None:
        if not self._is_private:
            return
        partial = ""
        try:
            descriptor, partial = tempfile.mkstemp(prefix="partial-", dir=self.folder)
            with open(descriptor, "wb") as file:
                file.write(content)
            os.replace(partial, self.folder / name)
            self._added += len(content)
        except OSError as error:
            self.write_error = error
            with suppress(OSError):
                os.unlink(partial)


def trim(caches: Sequence[Cache], most_bytes: int | None = None) -> None:
    """Removes the least recently used entries, if the caches together are over the size limit."""
    most_bytes = MOST_BYTES if most_bytes is None else most_bytes
    if not any(cache._added for cache in caches):
        return
    caches = [cache for cache in caches if cache.folder.is_dir() and cache._is_private]
    if sum(cache._size() for cache in caches) <= most_bytes:
        return
    kept = 0
    for _, size, path in sorted((entry for cache in caches for entry in cache._entries()), reverse=True):
        kept += size
        # A tenth is kept free, or every later run would list all the entries again.
        if kept > most_bytes * 0.9:
            with suppress(OSError):
                path.unlink()
    for cache in caches:
        cache._forget_size()


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def _record_name(key: str) -> str:
    return f"record-{digest_of(key.encode())}"


def _checksum(key: str, text: bytes) -> bytes:
    """Returns a record's checksum. It covers the key too, so that one record cannot be used in place of another."""
    return digest_of(key.encode() + text).encode()
