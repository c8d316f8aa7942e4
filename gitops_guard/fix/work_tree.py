"""Turns the repaired tree into files to write, and saves a patch that restores the edits which `fix` undid."""

import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from ..errors import GuardError
from ..read.faults import MOST_BYTES
from ..repo.git import Repository, split_nul
from ..repo.trees import LINK, PROGRAM, SUBMODULE, Entry, Tree
from ..workspace.files_on_disk import NewFile, path_inside
from .conversions import edited_on_disk

_NO_CONVERSION = ("unspecified", "unset", "", "utf-8", "utf8")
_PLAIN_DIFF = ("--binary", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "-p", "-r")


def new_files(repository: Repository, files: list[str], before: Tree, after: Tree) -> dict[str, NewFile | None]:
    written: dict[str, NewFile | None] = {}
    encodings = _working_tree_encodings(repository, files)
    for file in files:
        path, old, new = path_inside(repository.root or "", file), before.entry(file), after.entry(file)
        _stop_if_not_writable(file, path, before, after)
        if not new:
            written[path] = None
            continue
        if not new.is_file:
            content = after.read(file)
        elif old and old.is_file:
            on_disk = Path(path).read_bytes()
            content = edited_on_disk(file, on_disk, before.read(file), after.read(file), encodings.get(file))
        else:
            # There is no file on disk whose bytes to keep, so write it as a checkout would.
            content = repository.run("cat-file", "--filters", f"--path={file}", new.id)
        is_program = None if old and old.mode == new.mode else new.mode == PROGRAM
        written[path] = NewFile(content, new.mode == LINK, is_program)
    return written


def _stop_if_not_writable(file: str, path: str, before: Tree, after: Tree) -> None:
    for tree in (before, after):
        if not (entry := tree.entry(file)):
            continue
        if entry.mode == SUBMODULE:
            raise GuardError(f"{file} is a submodule, so nothing was written", "undo that change with git")
        # A tree does not load all of a file this large, so both the written file and the saved patch would be wrong.
        if len(tree.read(file)) > MOST_BYTES:
            raise GuardError(f"{file} is too large, so nothing was written", "undo that change with git")
    if not before.entry(file) and os.path.lexists(path):
        raise GuardError(f"{file} is there, but git ignores it, so nothing was written", "move it away")


def _working_tree_encodings(repository: Repository, files: list[str]) -> dict[str, str]:
    names = b"".join(os.fsencode(file) + b"\0" for file in files)
    fields = split_nul(repository.run("check-attr", "-z", "--stdin", "working-tree-encoding", stdin=names))
    # Each answer is a file, the attribute's name and its value.
    answers = zip(fields[::3], fields[2::3], strict=True)
    return {file: value for file, value in answers if value.lower() not in _NO_CONVERSION}


def patch_between(repository: Repository, files: list[str], old: Tree, new: Tree) -> bytes:
    """Returns a patch that `git apply` accepts, with binary files, links and modes.

    git makes the patch in a temporary object folder, so the repository gains no objects.
    """
    with tempfile.TemporaryDirectory(prefix="gitops-guard-") as folder:
        os.mkdir(objects := os.path.join(folder, "objects"))

        def write_tree(name: str, tree: Tree) -> str:
            env = {"GIT_OBJECT_DIRECTORY": objects, "GIT_INDEX_FILE": os.path.join(folder, name)}

            def record(file: str, entry: Entry) -> bytes:
                blob = repository.run("hash-object", "-w", "--stdin", stdin=tree.read(file), env=env).strip()
                return b"%s %s\t%s\0" % (entry.mode.encode(), blob, os.fsencode(file))

            records = b"".join(record(file, entry) for file in files if (entry := tree.entry(file)))
            repository.run("update-index", "--no-split-index", "-z", "--index-info", stdin=records, env=env)
            return repository.run("write-tree", env=env).decode().strip()

        trees = write_tree("old", old), write_tree("new", new)
        return repository.run("diff-tree", *_PLAIN_DIFF, *trees, env={"GIT_OBJECT_DIRECTORY": objects})


def save_patch(repository: Repository, patch: bytes) -> str:
    """Saves the patch and returns its path. Only the file's owner can read it, because it may hold a Secret."""
    folder = os.path.join(repository.git_dir, "gitops-guard")
    try:
        os.makedirs(folder, exist_ok=True)
        descriptor, path = tempfile.mkstemp(".patch", f"undone-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", folder)
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(patch)
            stream.flush()
            os.fsync(descriptor)
    except OSError as error:
        raise GuardError(f"cannot save a patch in {folder}: {error.strerror}", "nothing was taken back") from None
    return path
