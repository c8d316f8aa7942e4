"""Provides a temporary folder that holds the inputs of one build and nothing else. The build's programs run in it."""

import os
import shutil
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future, wait
from threading import Event, Thread
from typing import TYPE_CHECKING, TypeVar

from ..errors import MissingProgram
from ..repo.trees import LINK
from . import processes
from .processes import Failed, run_limited
from .versions import Versions

if TYPE_CHECKING:
    from .remote.fetcher import Fetcher

# In a git hook these variables point at the user's repository. They are removed, because kustomize runs git.
_OF_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX")
_PROTOCOLS = "GIT_ALLOW_PROTOCOL"
_Result = TypeVar("_Result")

# Each file's mode and content.
FileContents = dict[str, tuple[str, bytes]]


class Sandbox:
    def __init__(
        self, scratch: str, environ: Mapping[str, str], stop: Event, versions: Versions, fetcher: "Fetcher"
    ) -> None:
        self._versions, self.fetcher = versions, fetcher
        self.scratch, self.root = scratch, os.path.join(scratch, "repository")
        self.files: FileContents = {}  # the files that `lay_out` has written
        self._stop, self._protocols = stop, environ.get(_PROTOCOLS)
        self._seconds_left: float = processes.MOST_SECONDS  # shared by all programs of the build
        self.env = {name: value for name, value in environ.items() if name not in _OF_REPOSITORY}
        self.env |= {"TMPDIR": scratch, "KUBECONFIG": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
        self.env |= {
            f"HELM_{name}": os.path.join(scratch, name) for name in ("PLUGINS", "CACHE_HOME", "REPOSITORY_CACHE")
        }
        self.env[_PROTOCOLS] = "none"

    def allow_remote(self) -> None:
        del self.env[_PROTOCOLS]
        self.env |= {_PROTOCOLS: self._protocols} if self._protocols else {}

    def path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def lay_out(self, files: FileContents) -> None:
        os.mkdir(self.root)
        self.files = files
        # Symlinks are created last, so that nothing is written through one.
        for path, (mode, content) in sorted(files.items(), key=lambda item: item[1][0] == LINK):
            if ".." in path.split("/") or os.path.isabs(path):
                raise Failed(f"{path} leads out of the repository")
            os.makedirs(os.path.dirname(full := self.path(path)), exist_ok=True)
            if mode == LINK:
                os.symlink(os.fsdecode(content), full)
            else:
                with open(full, "xb") as file:
                    file.write(content)

    def write(self, name: str, content: bytes) -> str:
        """Writes one of the guard's own files outside the folder of the inputs, and returns its path."""
        os.makedirs(os.path.dirname(path := os.path.join(self.scratch, name)), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
        return path

    def program(self, *names: str) -> str:
        """Returns the first of these programs that is installed."""
        for name in names:
            if path := shutil.which(name, path=self.env.get("PATH")):
                self._versions.ask(name, path, self.env)
                return name
        needs = f"{names[0]} (or {names[1]}), and neither is" if names[1:] else f"{names[0]}, and it is not"
        cure = "install it, or judge these files as written in a `files` environment"
        raise MissingProgram(names[0], f"`environments` needs {needs} on PATH", cure)

    def run(self, command: list[str]) -> bytes:
        os.makedirs(self.root, exist_ok=True)
        deadline = time.monotonic() + self._seconds_left
        try:
            return run_limited(command, self.root, self.env, deadline, self._stop)
        finally:
            self._seconds_left = deadline - time.monotonic()

    def ask(self, command: list[str]) -> bytes:
        """Like `run`, for a question about the program itself. The answer is shared by all builds."""
        return self._versions.answer_to(tuple(command), lambda: self.run(command))

    def pause(self, seconds: float) -> None:
        """Waits for some seconds. Raises CancelledError as soon as the check is stopped."""
        if self._stop.wait(seconds):
            raise CancelledError

    def wait_for(self, download: Callable[[], _Result], most_seconds: float) -> _Result:
        """Waits for a download, but no longer than the check goes on. Raises TimeoutError past `most_seconds`.

        Nothing can interrupt a thread that looks up a name or waits for a server. So the download gets a daemon
        thread, which is left behind when the check is stopped.
        """
        outcome: Future[_Result] = Future()

        def work() -> None:
            try:
                outcome.set_result(download())
            except Exception as error:
                outcome.set_exception(error)

        Thread(target=work, daemon=True).start()
        deadline = time.monotonic() + most_seconds
        while not wait([outcome], processes.SECONDS_BETWEEN_LOOKS).done:
            if self._stop.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                raise TimeoutError
        return outcome.result()
