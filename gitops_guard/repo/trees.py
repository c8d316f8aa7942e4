"""Defines trees, which map paths to contents. Their users need not know if one is a commit, the index or a folder."""

import os
import stat
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from ..errors import GuardError
from ..model.context import Commit
from ..read.faults import MOST_BYTES
from ..read.names import syntax_of
from .git import Repository, split_nul

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
_NO_FILE = "000000"
_RAW = ("-r", "--raw", "-z", "--no-renames", "--no-abbrev")


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


Edits = dict[str, Entry | None]


@cache
def _too_large() -> bytes:
    return bytes(MOST_BYTES + 1)


class Blobs:
    """File contents by id, for all the trees of one run.

    Content over the size limit is read as `MOST_BYTES + 1` bytes.
    """

    def __init__(self, repository: Repository | None = None) -> None:
        self.repository = repository
        self.contents: dict[str, bytes] = {}
        self._on_disk: dict[str, str] = {}

    def add(self, content: bytes, mode: str = FILE) -> Entry:
        import hashlib

        algorithm = self.repository.object_format if self.repository else "sha1"
        name = hashlib.new(algorithm, b"blob %d\0" % len(content) + content).hexdigest()
        # The first copy is kept. Caches are keyed by content, and would compare a second copy with the first byte by
        # byte at each look-up.
        self.contents.setdefault(name, content)
        return Entry(mode, name)

    def add_file(self, path: str, mode: str) -> Entry:
        import hashlib

        with open(path, "rb") as file:
            name = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        self._on_disk[name] = path
        return Entry(mode, name)

    def load(self, ids: Iterable[str]) -> None:
        """Loads many blobs at once. A process for each blob would be a hundred times slower."""
        missing = [name for name in dict.fromkeys(ids) if name not in self.contents]
        for name in missing if self._on_disk else ():
            with open(self._on_disk[name], "rb") as file:
                self.contents[name] = file.read(MOST_BYTES + 1)
        if missing and self.repository and not self._on_disk:
            for name, content in self.repository.blobs(missing, MOST_BYTES):
                self.contents[name] = _too_large() if content is None else content

    def get(self, entry: Entry) -> bytes:
        if entry.id not in self.contents:
            self.load([entry.id])
        return self.contents[entry.id]


class Tree:
    def __init__(self, blobs: Blobs, list_entries: Callable[[], dict[str, Entry]] = dict) -> None:
        self.blobs = blobs
        self._list_entries = list_entries
        self.commit: str | None = None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self._list_entries()

    def entry(self, path: str) -> Entry | None:
        return self.entries.get(path)

    def read(self, path: str) -> bytes:
        return self.blobs.get(self.entry(path) or self.entries[path])

    def load(self, paths: Iterable[str]) -> None:
        self.blobs.load(entry.id for entry in map(self.entry, paths) if entry and entry.mode != SUBMODULE)


class EditedTree(Tree):
    """A tree that is another tree with some files added, replaced or removed. Every proposal has one."""

    def __init__(self, base: Tree, edits: Edits) -> None:
        super().__init__(base.blobs, self._merged)
        self.base = base
        self.edits = {path: entry for path, entry in sorted(edits.items()) if entry != base.entry(path)}

    def _merged(self) -> dict[str, Entry]:
        return {path: entry for path, entry in (self.base.entries | self.edits).items() if entry}

    def entry(self, path: str) -> Entry | None:
        return self.edits[path] if path in self.edits else self.base.entry(path)


def commit_tree(blobs: Blobs, commit: str) -> Tree:
    def list_entries() -> dict[str, Entry]:
        assert blobs.repository
        records = split_nul(blobs.repository.run("ls-tree", "-r", "-z", "--full-tree", commit))
        fields = (record.partition("\t") for record in records)
        # Each head is `MODE TYPE ID`. This runs for every file, so it bypasses the named tuple's slow constructor.
        return {path: tuple.__new__(Entry, (head[:6], head.rpartition(" ")[2])) for head, _, path in fields}

    tree = Tree(blobs, list_entries)
    tree.commit = commit
    return tree


def _raw_edits(repository: Repository, command: str, *args: str) -> Edits:
    fields = split_nul(repository.run(command, *_RAW, *args, "--"))
    edits: Edits = {}
    for head, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, name, status = head.split()
        if status == "U":
            raise GuardError(f"{path} has a merge conflict", "resolve it and `git add` the file")
        edits[path] = None if mode == _NO_FILE else Entry(mode, name)
    return edits


def edits_between(repository: Repository, old: str, new: str) -> Edits:
    return _raw_edits(repository, "diff-tree", "--ignore-submodules=none", old, new)


def files_changed_by(blobs: Blobs, commits: list[Commit]) -> list[dict[str, tuple[Entry | None, Entry | None]]]:
    """Returns, for each commit, the old and the new entry of each file that differs from its first parent.

    The contents of the files that the guard can parse are loaded.
    """
    assert blobs.repository
    asked = "".join(f"{commit.id} {commit.parents[0]}\n" for commit in commits).encode()
    options = ("--stdin", "--always", "--ignore-submodules=none", *_RAW)
    fields = iter(split_nul(blobs.repository.run("diff-tree", *options, stdin=asked)))
    found: list[dict[str, tuple[Entry | None, Entry | None]]] = []
    for head in fields:
        if not head.startswith(":"):
            found.append({})
            continue
        words = head[1:].split()
        old, new = (None if words[side] == _NO_FILE else Entry(words[side], words[side + 2]) for side in (0, 1))
        found[-1][next(fields)] = old, new
    entries = (entry for files in found for path, pair in files.items() if syntax_of(path) for entry in pair)
    blobs.load(entry.id for entry in entries if entry and entry.is_file)
    return found


def staged_edits(repository: Repository, base: str) -> Edits:
    return _raw_edits(
        repository, "diff-index", "--cached", "--ita-invisible-in-index", "--ignore-submodules=none", base
    )


def work_tree_edits(blobs: Blobs, base: str) -> Edits:
    """Returns the work tree's edits to a base. Untracked files count, unless git ignores them."""
    repository = blobs.repository
    assert repository and repository.root
    edits = _raw_edits(repository, "diff-index", "--ignore-submodules=dirty", base)
    unread = {path: entry.mode for path, entry in edits.items() if entry and not entry.id.strip("0")}
    for path in split_nul(repository.run("ls-files", "-z", "--others", "--exclude-standard")):
        unread[path.rstrip("/")] = _mode_of(os.path.join(repository.root, path)) or SUBMODULE
    files = [path for path, mode in unread.items() if mode not in (LINK, SUBMODULE)]
    edits |= {path: Entry(unread[path], name) for path, name in zip(files, repository.store_files(files), strict=True)}
    for path, mode in unread.items():
        full = os.path.join(repository.root, path)
        if mode == LINK and os.path.islink(full):
            edits[path] = blobs.add(os.fsencode(os.readlink(full)), LINK)
        elif mode == LINK:
            # With core.symlinks=false, a link is checked out as a file that holds its target.
            with open(full, "rb") as file:
                edits[path] = blobs.add(file.read(MOST_BYTES + 1), LINK)
        elif mode == SUBMODULE:
            edits[path] = Entry(
                mode, repository.line("--git-dir", os.path.join(full, ".git"), "rev-parse", "HEAD") or "0"
            )
    return edits


def _mode_of(path: str) -> str | None:
    mode = os.lstat(path).st_mode
    return LINK if stat.S_ISLNK(mode) else None if not stat.S_ISREG(mode) else PROGRAM if mode & 0o100 else FILE


def folder_tree(blobs: Blobs, root: str) -> Tree:
    def fail(error: OSError) -> None:
        raise error

    entries = {}
    for folder, folders, files in os.walk(root, onerror=fail):
        folders[:] = [name for name in folders if name != ".git"]
        for name in (*files, *folders):
            full = os.path.join(folder, name)
            if name != ".git" and (mode := _mode_of(full)):
                entry = blobs.add(os.fsencode(os.readlink(full)), LINK) if mode == LINK else blobs.add_file(full, mode)
                entries[os.path.relpath(full, root).replace(os.sep, "/")] = entry
    return Tree(blobs, lambda: dict(sorted(entries.items())))
