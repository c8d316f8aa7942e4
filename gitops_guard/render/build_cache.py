"""Caches the output of builds for later runs.

A stale output would be a silent pass, so a build is not cached if there is any doubt about it.
"""

import json
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, partial
from hashlib import sha256
from typing import Any, NamedTuple

from ..cache import Cache, digest_of
from ..read.faults import MOST_BYTES
from .clear_secrets import has_clear_secret, has_login
from .inputs import BuildInputs, Stop
from .output import Printed
from .runner import Instead, Runner, Task, WatchedSandbox
from .sandbox import FileContents

# These are the prefixes of the environment variables that kustomize, kubectl, Helm and Go read. A version manager's
# variables are not needed, because their effect shows in the program's version.
_VARIABLES = ("KUSTOMIZE", "KUBE", "HELM", "POD_NAMESPACE", "GODEBUG", "SOURCE_DATE_EPOCH", "TZ", "ZONEINFO")
# This record marks a build whose output may differ between runs, so that the next run need not test it again.
_VARIES = "varies"

Run = Callable[[FileContents, WatchedSandbox], Printed]


class Built(NamedTuple):
    """A build that has just run, with the facts that its cache record needs."""

    printed: Printed
    key: str
    is_second: bool  # whether this is a chart's second render
    programs: list[tuple[str, ...]]  # each program that ran, with its alternatives, such as kubectl
    may_vary: bool
    may_be_kept: bool


class BuildCache:
    def __init__(self, store: Cache, runner: Runner, environ: Mapping[str, str]) -> None:
        self._store, self._runner = store, runner
        # KUBECONFIG is left out, because a sandbox sets its own.
        names = sorted(name for name in environ if name.startswith(_VARIABLES) and name != "KUBECONFIG")
        self._variables = [(name, environ[name]) for name in names]
        # Many builds read the same files, so these results are remembered.
        self._digest_of, self._has_clear_secret = cache(digest_of), cache(has_clear_secret)

    def printed_or_task(
        self, build: Hashable, inputs: BuildInputs, files: FileContents, is_second: bool, run: Run
    ) -> Printed | Task:
        """Returns the build's cached output, or else a task that runs the build. Pass a `Built` result to `keep`."""
        if not (code := digest_of_code()):
            return partial(run, files)
        digests = sorted((path, mode, self._digest_of(content)) for path, (mode, content) in files.items())
        key = json.dumps(["build", code, self._variables, build, inputs, digests], default=_as_json)
        record = self._store.record(key)
        if record == _VARIES:
            return partial(run, files)
        is_second = is_second and inputs.needs_helm
        # `tpl` can call a random function whose name appears in no file. So the cache answers for a second render only
        # after a real second render has agreed with the first.
        if record and (record["is_confirmed"] or not is_second) and self._has_same_programs(record):
            return _printed_from(record["printed"])
        return partial(self._first_try, build, inputs, files, partial(self._built, key, is_second, inputs, run))

    def keep(self, built: Built) -> None:
        if built.may_vary:
            self._store.set_record(built.key, _VARIES)
            return
        programs = [[list(names), self._runner.identity_of(names)] for names in built.programs]
        if not built.may_be_kept or not all(identity for _, identity in programs):
            return
        record = {"programs": programs, "printed": _as_record(built.printed), "is_confirmed": False}
        first = self._store.record(built.key) if built.is_second else None
        if first == _VARIES:
            return
        if first and first["programs"] == programs:
            is_same = _printed_from(first["printed"]) == built.printed
            self._store.set_record(built.key, record | {"is_confirmed": True} if is_same else _VARIES)
        else:
            self._store.set_record(built.key, record)

    def _has_same_programs(self, record: dict[str, Any]) -> bool:
        return all(self._runner.identity_of(tuple(names)) == identity for names, identity in record["programs"])

    def _first_try(
        self,
        build: Hashable,
        inputs: BuildInputs,
        files: FileContents,
        built: Callable[[FileContents, bool, WatchedSandbox], Built],
        sandbox: WatchedSandbox,
    ) -> Built:
        if not inputs.needs_helm:
            return built(files, False, sandbox)
        from .chance import failing_on_chance

        strict_files = failing_on_chance(files, inputs, _texts_in(build))
        if strict_files is None:
            return built(files, True, sandbox)
        if strict_files != files:
            sandbox.on_failure = Instead(partial(built, files, True))
        return built(strict_files, False, sandbox)

    def _built(
        self,
        key: str,
        is_second: bool,
        inputs: BuildInputs,
        run: Run,
        files: FileContents,
        may_vary: bool,
        sandbox: WatchedSandbox,
    ) -> Built:
        printed = run(files, sandbox)
        # A build that ran no program is as fast as the cache, so it is not stored.
        may_be_kept = bool(sandbox.programs) and not may_vary and not self._may_hold_secret(printed, inputs, files)
        return Built(printed, key, is_second, sorted(sandbox.programs), may_vary, may_be_kept)

    def _may_hold_secret(self, printed: Printed, inputs: BuildInputs, files: FileContents) -> bool:
        outputs = (printed.text, printed.chart_crds, *printed.with_other_values)
        is_too_large_to_search = sum(map(len, outputs)) > MOST_BYTES
        if inputs.secret_files or is_too_large_to_search or any(map(has_login, outputs)):
            return True
        # Kustomize can copy a value from a Secret that it does not print, so the input files are searched too.
        manifests = (content for path, (_, content) in files.items() if not inputs.is_chart_code(path))
        return any(map(self._has_clear_secret, (*outputs, *manifests)))


def _as_json(value: Any) -> Any:
    """Converts a value that JSON has no type for.

    All fields of a dataclass are included, so a field that is added later becomes part of the cache key.
    """
    if is_dataclass(value):
        return {type(value).__name__: {field.name: getattr(value, field.name) for field in fields(value)}}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    raise TypeError(f"a build's key cannot hold a {type(value).__name__}")


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _texts_in(item)
    elif is_dataclass(value):
        yield from _texts_in(tuple(getattr(value, field.name) for field in fields(value)))


def _as_record(printed: Printed) -> list[Any]:
    """Returns the output in a form that JSON can hold. Latin-1 is used because it has one character for each byte."""
    text, chart_crds, stops, upgrade_fails, with_other_values = printed
    return [stops, upgrade_fails, *(output.decode("latin-1") for output in (text, chart_crds, *with_other_values))]


def _printed_from(record: list[Any]) -> Printed:
    stops, upgrade_fails, *outputs = record
    text, chart_crds, *with_other_values = (output.encode("latin-1") for output in outputs)
    return Printed(text, chart_crds, tuple(Stop(*stop) for stop in stops), upgrade_fails, tuple(with_other_values))


@cache
def digest_of_code() -> str | None:
    """Returns a digest of the guard's own files and of the versions of Python and the libraries.

    The guard's version number is not enough, because its files may change while the number stays the same. Returns None
    if the files cannot be read, as in a zip archive.
    """
    package = os.path.dirname(os.path.dirname(__file__))
    digest = sha256(ascii((sys.version, _installed_libraries())).encode())
    try:
        for path in _files_below(package):
            # Any write alters a file's ctime, and no program can set it back.
            status = os.stat(path)
            digest.update(b"%a %d %d %d\n" % (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError:
        return None
    return digest.hexdigest()


def _files_below(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.is_dir():
            yield entry.path
        elif entry.name != "__pycache__":
            yield from _files_below(entry.path)


def _installed_libraries() -> list[str]:
    """Returns the names of the `.dist-info` folders, which include the libraries' versions.

    `importlib.metadata` would take longer than many of the builds that the cache saves.
    """
    names: set[str] = set()
    for folder in filter(None, sys.path):
        with suppress(OSError):
            names.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return sorted(names)
