"""Prepares a copy of a real repository for measuring: its environment, one edited value, and policies for that."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import Command, finished
from benchmarks.repositories import ENV, POLICY, Files
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS
from gitops_guard.values.amounts import parse_amount

CEILING_ID = "nodes"
# The kinds whose value may be edited, the most wanted first, each with the field that holds its memory limits.
_FIELDS = {"HelmRelease": "spec.values.**.limits.memory"} | dict.fromkeys(
    ("Deployment", "StatefulSet", "DaemonSet"), "spec.**.limits.memory"
)
# `memory` under `limits`, as a block or in braces. Only `cpu` may come before it.
_MEMORY_LIMIT = re.compile(
    r"""\blimits:\s*\{?\s*(?:cpu:\s*["']?[\w.]+["']?,?\s*)?memory: +["']?(?P<amount>\d+[MG]i?)\b"""
)
_MARKER = 7_000_000_000  # more mebibytes than any real limit has
_MEBIBYTE = 2**20
_IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")


@dataclass(frozen=True)
class WrittenLimit:
    """A memory limit, and where it is written."""

    path: str
    start: int
    end: int
    amount: str
    line: int

    @property
    def mebibytes(self) -> int:
        return ceil(_bytes_in(self.amount) / _MEBIBYTE)


@dataclass(frozen=True)
class Edit:
    limit: WrittenLimit
    kind: str  # of the one resource that gets the value

    @property
    def raised(self) -> int:
        """The new value, in mebibytes."""
        return 2 * self.limit.mebibytes


def _bytes_in(value: Any) -> int | None:
    amount = parse_amount(value, milli=True)
    return None if amount is None else ceil(amount.number)


def _memory_limits(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and isinstance(value.get("limits"), dict) and "memory" in value["limits"]:
        yield value["limits"]["memory"]
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _memory_limits(child)


def limits_of(kind: str, resources: list[Any]) -> list[Any]:
    specs = [resource.get("spec") or {} for resource in resources if resource.get("kind") == kind]
    return list(_memory_limits([spec.get("values") for spec in specs] if kind == "HelmRelease" else specs))


class Copy:
    """A copy of the clone's last commit, in its own repository. The branch `main` is checked out."""

    def __init__(self, clone: Path, folder: Path) -> None:
        self.folder = folder
        # Git may use no network here, not even for an object that a partial clone lacks.
        self._env = ENV | {"GIT_ALLOW_PROTOCOL": "file"}
        folder.mkdir()
        self.git(
            "clone", "--quiet", "--shared", str(clone), ".", failure=f"{clone} is not a whole clone of a repository"
        )
        self.commit = self.git("rev-parse", "--short", "HEAD", failure=f"{clone} has no commit").strip()
        self.git("checkout", "--quiet", "-B", "main")
        # `init` tells the repository's own sources from others by this address.
        origin = finished(Command(clone, ("git", "config", "remote.origin.url"))).stdout.strip()
        self.git("config", "remote.origin.url", origin or str(clone))
        self.paths = self.git("ls-files", "-z").split("\0")[:-1]

    def git(self, *args: str, failure: str = "git failed in the copy") -> str:
        command = ["git", *_IDENTITY, *args]
        done = subprocess.run(command, cwd=self.folder, env=self._env, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SystemExit(f"error: {failure}\n{done.stderr.strip()}")
        return done.stdout

    def guard(self, *args: str) -> str:
        done = finished(Command(self.folder, ("gitops-guard", *args)))
        if done.returncode:
            raise SystemExit(f"error: `gitops-guard {args[0]}` failed on this repository\n{done.stderr.strip()}")
        return done.stdout

    def read(self, path: str) -> str:
        return (self.folder / path).read_bytes().decode(errors="surrogateescape")

    def _write(self, files: Files) -> None:
        for path, text in files.items():
            # The old file may be a link that leads out of the copy.
            (self.folder / path).unlink(missing_ok=True)
            (self.folder / path).write_bytes(text.encode(errors="surrogateescape"))

    def add_commit(self, branch: str, parent: str, files: Files) -> None:
        self.git("checkout", "--quiet", "-B", branch, parent)
        self._write(files)
        self.git("add", "--force", "--", *files)
        self.git("commit", "--quiet", "--allow-empty", "--message", branch)
        self.git("checkout", "--quiet", "main")

    @contextmanager
    def _edited(self, files: Files) -> Iterator[None]:
        self._write(files)
        yield
        self.git("checkout", "--quiet", "--", ".")

    def drafted_environment(self, wanted: str | None) -> dict[str, Any]:
        """Returns a policy's keys for one of the environments that `init` finds: the one named, or else the first."""
        text = self.guard("init", "--stdout", "--last", "0")
        draft = yaml.safe_load(text)
        found = load_policy(POLICY, text.encode(), KINDS, lambda: self.paths).environments
        rendered = {environment.name: environment for environment in found.values() if environment.builds}
        if not rendered:
            raise SystemExit("error: `init` finds nothing to render here\nhelp: name Flux's first folder with --flux")
        name = wanted or next(iter(rendered))
        if name not in rendered:
            raise SystemExit(f"error: there is no environment `{name}`\nhelp: choose one of {', '.join(rendered)}")
        key = rendered[name].fleet or name
        entry = json.dumps(draft["environments"][key])
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(key))
        for placeholder, value in re.fullmatch(pattern, name).groupdict().items():
            entry = entry.replace(f"{{{placeholder}}}", value)
        address = {"repository": draft["repository"]} if "repository" in draft else {}
        return address | {"environments": {name: json.loads(entry)}}

    def rendered(self) -> list[Any]:
        found = json.loads(self.guard("render", "--format", "json"))["resources"]
        return [resource["object"] for resource in found if isinstance(resource["object"], dict)]

    def _written_limits(self) -> Iterator[WrittenLimit]:
        for path in self.paths:
            if path.endswith((".yaml", ".yml")) and not (self.folder / path).is_symlink():
                text = self.read(path)
                for match in _MEMORY_LIMIT.finditer(text):
                    start, end = match.span("amount")
                    yield WrittenLimit(path, start, end, match["amount"], text.count("\n", 0, start) + 1)

    def with_amounts(self, mebibytes: dict[WrittenLimit, int]) -> Files:
        """Returns the files that hold these limits, with the new amounts."""
        files: Files = {}
        for limit in sorted(mebibytes, key=lambda limit: -limit.start):
            text = files.get(limit.path) or self.read(limit.path)
            files[limit.path] = f"{text[: limit.start]}{mebibytes[limit]}Mi{text[limit.end :]}"
        return files

    def chosen_edit(self) -> Edit:
        """Chooses the memory limit to edit: the middle one, by path, of those that reach exactly one rendered field.

        To find them in one render, each written limit first gets a unique amount.
        """
        markers = {limit: _MARKER + number for number, limit in enumerate(self._written_limits()) if limit.mebibytes}
        with self._edited(self.with_amounts(markers)):
            resources = self.rendered()
        everywhere = Counter(re.findall(r"\d+Mi", json.dumps(resources)))
        used_once = [limit for limit, marker in markers.items() if everywhere[f"{marker}Mi"] == 1]
        for kind in _FIELDS:
            amounts = limits_of(kind, resources)
            if fitting := [limit for limit in used_once if f"{markers[limit]}Mi" in amounts]:
                return Edit(fitting[len(fitting) // 2], kind)
        raise SystemExit(
            "error: there is nothing to edit: no written `limits.memory` reaches just one HelmRelease or workload\n"
            "help: choose another entry point, with --environment or --flux"
        )


def policy(environment: dict[str, Any], **keys: Any) -> Files:
    """Returns a policy file. It has no `remote`, so the guard fetches nothing, and a remote chart is a blind spot."""
    return {POLICY: yaml.safe_dump({"version": 1, **environment, "unseen": "warning", **keys}, sort_keys=False)}


def _selector(edit: Edit) -> dict[str, str]:
    return {"resource": f"{edit.kind}/*", "field": _FIELDS[edit.kind]}


def bounded_policy(environment: dict[str, Any], edit: Edit) -> Files:
    permit = {"id": "memory", **_selector(edit), "operation": "change", "bound": {"max": f"{edit.raised}Mi"}}
    return policy(environment, permit=[permit])


def ceiling_policy(environment: dict[str, Any], edit: Edit, resources: list[Any]) -> Files | None:
    """Returns a policy with a ceiling that the edit fills exactly.

    A check that overlooked one resource would then pass one mebibyte more. Returns None if a limit is not a known
    amount, as with a variable that git does not set.
    """
    amounts = [_bytes_in(value) for value in limits_of(edit.kind, resources) if value is not None]
    if None in amounts:
        return None
    total = sum(amounts) - _bytes_in(edit.limit.amount) + edit.raised * _MEBIBYTE
    ceiling = {"limit": total, "sum": _selector(edit)}
    invariant = {"id": CEILING_ID, "why": "The nodes have no more memory.", "ceiling": ceiling}
    permit = {"id": "memory", **_selector(edit), "operation": "change"}
    return policy(environment, permit=[permit], invariants=[invariant])
