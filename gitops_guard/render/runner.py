"""Runs builds and jobs in parallel, each in a sandbox of its own."""

import os
import tempfile
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime
from threading import Event
from typing import Any

from ..cores import usable_cores
from ..errors import MissingProgram
from ..read.faults import MOST_BYTES, too_large
from ..repo.trees import Tree
from .blame import failure_of_system, is_caused_by_input
from .chart_files import as_helm_gets_them
from .inputs import BuildInputs, RenderFault
from .output import Printed
from .plans import Blind
from .processes import MOST_OUTPUT, Failed
from .remote.fetcher import Fetcher
from .sandbox import FileContents, Sandbox
from .sources import program_of
from .versions import Versions

# This gets the number of finished renders and the total, about five times a second and once more at the end.
RenderProgress = Callable[[int, int], None]
Task = Callable[["WatchedSandbox"], Any]
# A download mostly waits, so more of them run at once than there are cores.
_DOWNLOADS_AT_ONCE = 8
# A small build has finished after this time. A large one has written its files, which other work in Python would have
# slowed down.
_QUICK_SECONDS = 0.05


class Instead(Exception):
    """Raised to end a task, and to run another task in its place in a new sandbox."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task


class WatchedSandbox(Sandbox):
    """A sandbox that records, for the cache, which programs a build uses."""

    programs: frozenset[tuple[str, ...]] = frozenset()  # the arguments of each call of `program`
    on_failure: Instead | None = None  # raised in place of Failed, which a builder might catch and retry

    def program(self, *names: str) -> str:
        self.programs |= {names}
        return super().program(*names)

    def run(self, command: list[str]) -> bytes:
        try:
            return super().run(command)
        except Failed as error:
            if self.on_failure and not error.is_past_limit:
                raise self.on_failure from None
            raise


class Runner:
    def __init__(
        self,
        environ: Mapping[str, str],
        fetcher: Fetcher,
        progress: RenderProgress | None,
        while_waiting: Callable[[], None],
    ) -> None:
        """Creates a runner. `while_waiting` is called once in each `run` whose tasks take long."""
        self._while_waiting = while_waiting
        # A user's kuberc file could give `kubectl kustomize` more flags.
        self._environ = {**environ, "KUBERC": "off"}
        self._fetcher, self._progress, self._versions = fetcher, progress, Versions()
        self._identities: dict[tuple[str, ...], str | None] = {}

    def identity_of(self, names: tuple[str, ...]) -> str | None:
        """Returns a text that identifies the program that a build would choose from `names`, or None if unknown.

        Must not be called while tasks run.
        """
        if names not in self._identities:
            sandbox = Sandbox(os.devnull, self._environ, Event(), self._versions, self._fetcher)
            try:
                program = sandbox.program(*names)
            except (MissingProgram, OSError):
                return None  # The build then runs, and reports the problem.
            self._versions.collect(is_stopped=False)
            self._identities[names] = self._versions.identity_of(program)
        return self._identities[names]

    def run(self, tasks: Mapping[Hashable, Task], has_downloads: bool) -> dict[Hashable, Any]:
        """Returns each task's result, or the Blind or Failed that it raised. Raises MachineFault and MissingProgram."""
        # There is one more worker than cores, because a worker leaves its core idle while it waits for Python's GIL.
        pool, stop = ThreadPoolExecutor(max(usable_cores() + 1, _DOWNLOADS_AT_ONCE * has_downloads)), Event()
        results: dict[Hashable, Any] = {}
        try:
            running = {pool.submit(self._result_of, task, stop): key for key, task in tasks.items()}
            pending = set(running)
            if wait(pending, timeout=_QUICK_SECONDS).not_done:
                self._while_waiting()
            while pending:
                done, pending = wait(pending, timeout=0.2)
                results |= {running[future]: future.result() for future in done}
                if self._progress:
                    self._progress(len(running) - len(pending), len(running))
        except OSError as error:
            raise failure_of_system(error) from None
        finally:
            # Each renderer has its own process group, which Ctrl-C does not reach.
            stop.set()
            pool.shutdown(cancel_futures=True)
            self._versions.collect(is_stopped=len(results) < len(tasks))
        self._versions.check()
        return results

    def _result_of(self, task: Task, stop: Event) -> Any:
        try:
            return self._in_sandbox(task, stop)
        except Instead as instead:
            return self._in_sandbox(instead.task, stop)

    def _in_sandbox(self, task: Task, stop: Event) -> Any:
        with tempfile.TemporaryDirectory(prefix="gitops-guard-") as folder:
            sandbox = WatchedSandbox(os.path.realpath(folder), self._environ, stop, self._versions, self._fetcher)
            try:
                return task(sandbox)
            except Blind as blind:
                return blind.with_traceback(None)
            except (Failed, OSError, ValueError) as error:
                if isinstance(error, OSError) and not is_caused_by_input(error):
                    raise
                failed = error if isinstance(error, Failed) else Failed(str(error))
                message = str(error).replace(sandbox.root + os.sep, "").replace(sandbox.root, ".")
                failed.args = (message.replace(sandbox.scratch, ""),)
                return failed.with_traceback(None)


def contents_of(inputs: BuildInputs, tree: Tree) -> FileContents | RenderFault:
    tree.load(inputs.paths)
    files = {path: (entry.mode, tree.blobs.get(entry)) for path in inputs.paths if (entry := tree.entry(path))}
    if large := min((path for path, (_, content) in files.items() if len(content) > MOST_BYTES), default=None):
        return RenderFault(too_large().problem, too_large().cure, large, is_past_limit=True)
    if sum(len(content) for _, content in files.values()) > MOST_OUTPUT:
        return RenderFault(
            "its inputs are past the limit of 200 MB for one render", "render less at once", is_past_limit=True
        )
    return files


def run_build(
    build: Hashable, inputs: BuildInputs, now: datetime, may_fetch: bool, files: FileContents, sandbox: Sandbox
) -> Printed:
    if may_fetch:
        sandbox.allow_remote()
    sandbox.lay_out(as_helm_gets_them(files, inputs, now, may_fetch) if inputs.needs_helm else files)
    output = program_of(build).run(build, inputs, sandbox)
    return output if isinstance(output, Printed) else Printed(output)
