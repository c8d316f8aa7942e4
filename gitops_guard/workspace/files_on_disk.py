"""Writes the user's files. Each write is atomic, keeps the owner and mode, and stays inside the repository."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import GuardError
from .held_signals import holding_signals
from .leftovers import removing_leftovers


class NewFile(NamedTuple):
    content: bytes
    is_link: bool = False
    is_program: bool | None = None  # None keeps the file's executable bit as it is


def path_inside(root: str, file: str, follows_link: bool = False) -> str:
    """Returns the real path of a file, or raises GuardError if that is outside the repository or inside `.git`.

    With `follows_link`, the file itself may be a link, and the path of its target is returned.
    """
    folder, name = os.path.split(os.path.join(root, file))
    path = os.path.join(os.path.realpath(folder), name)
    path = os.path.realpath(path) if follows_link else path
    if os.path.commonpath([root, path]) != root or ".git" in os.path.relpath(path, root).lower().split(os.sep):
        raise GuardError(f"{file} leads out of the repository's files, so nothing was written", "replace the link")
    return path


def write_all(files: Mapping[str, NewFile | None], on_written: Callable[[str], None] = lambda path: None) -> None:
    """Writes the files, which are given by their real paths. None deletes a file.

    All new contents go to temporary files first, so a full disk changes nothing. Each file is then replaced, as git
    does it. A hard link to the file, which could be anywhere, therefore keeps the old content.
    """
    if not files:
        return
    with holding_signals(), removing_leftovers() as remove_later:
        staged: dict[str, str] = {}
        for path, new in files.items():
            if os.path.isdir(path) and not os.path.islink(path):
                raise GuardError(f"{path} is a folder, so nothing was written", "move it away, and run this again")
            if new:
                with _explaining_faults(path):
                    staged[path] = _staged(path, new, remove_later)
        for path in files:
            with _explaining_faults(path):
                if path in staged:
                    os.replace(staged[path], path)
                elif os.path.lexists(path):
                    os.remove(path)
            on_written(path)


@contextmanager
def _explaining_faults(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "check its permissions, and the free space"
        raise GuardError(f"cannot write {path}: {error.strerror}", cure) from None


def _staged(path: str, new: NewFile, remove_later: Callable[[str], None]) -> str:
    """Writes a temporary file that is ready to replace the file, and returns its path."""
    folder = os.path.dirname(path)
    _make_folder(folder, remove_later)
    temporary = os.path.join(folder, f".gitops-guard-{secrets.token_hex(8)}")
    remove_later(temporary)
    old = os.lstat(path) if os.path.lexists(path) else None
    replaces_a_file = old is not None and stat.S_ISREG(old.st_mode)
    if new.is_link:
        os.symlink(os.fsdecode(new.content), temporary)
    else:
        # The old file may be private, so no one else may open the new one before it has the old one's mode.
        _create(temporary, new.content, 0o600 if replaces_a_file else 0o666)
    if old:
        _give_to_owner(temporary, path, old)
    if new.is_link:
        return temporary
    if replaces_a_file:
        # `copystat` copies the mode and, on Linux, the access control list. It also copies the times, so reset them.
        shutil.copystat(path, temporary)
        os.utime(temporary)
    if new.is_program is not None:
        _set_executable(temporary, new.is_program)
    return temporary


def _make_folder(folder: str, remove_later: Callable[[str], None]) -> None:
    if not os.path.lexists(folder):
        _make_folder(os.path.dirname(folder), remove_later)
        remove_later(folder)
        os.mkdir(folder)


def _create(path: str, content: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _give_to_owner(temporary: str, path: str, old: os.stat_result) -> None:
    made = os.lstat(temporary)
    if (made.st_uid, made.st_gid) == (old.st_uid, old.st_gid):
        return
    try:
        os.lchown(temporary, old.st_uid, old.st_gid)
    except OSError as error:
        cause = f"cannot keep the owner and group of {path} ({error.strerror}), so nothing was written"
        raise GuardError(cause, "run this as the file's owner, or edit the file yourself") from None


def _set_executable(path: str, is_program: bool) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode)
    if is_program != bool(mode & 0o100):
        os.chmod(path, mode | (mode & 0o444) >> 2 if is_program else mode & ~0o111)
