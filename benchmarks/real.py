"""Measures gitops-guard on a clone of a real repository: `python -m benchmarks.real CLONE [--against RELEASE]`.

It works on a copy of the clone's last commit, and fetches nothing from the addresses in it. The edit doubles one memory
limit. Exits 1 if a target is missed, or if the clone cannot be measured.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.clones import CEILING_ID, Copy, Edit, bounded_policy, ceiling_policy, limits_of, policy
from benchmarks.measure import (
    CHECK_AGAINST_FLUX_LOCAL,
    HERE,
    RENDER_AGAINST_FLUX_LOCAL,
    Command,
    Table,
    costs,
    finished,
    flux_local,
    guard,
    warmed,
)
from benchmarks.repositories import Files, is_installed

# In CPU time, against the release 8b472f1: the ratio that the row must reach, and its aim.
_COLD_TARGETS = (1 / 4, 1 / 10)
_WARM_TARGETS = (1 / 10, 1 / 30)


def earlier_release(named: str, folder: Path) -> str:
    """Returns the path of an earlier release's program.

    A git revision is first installed, with its own dependencies.
    """
    if os.path.isfile(named) and os.access(named, os.X_OK):
        return os.path.abspath(named)
    archive = folder / "release.tar"
    export = ["git", "archive", "--prefix=release/", f"--output={archive}", "--end-of-options", named]
    if subprocess.run(export, cwd=HERE.parent, capture_output=True).returncode:
        raise SystemExit(
            f"error: --against takes a program's path or a revision of this project, and `{named}` is neither"
        )
    for step in ([sys.executable, "-m", "venv", folder / "venv"], [folder / "venv/bin/pip", "install", archive]):
        done = subprocess.run(step, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"error: the release {named} cannot be installed\n{done.stderr.strip()}")
    return str(folder / "venv/bin/gitops-guard")


@contextmanager
def without_network() -> Iterator[dict[str, str]]:
    """Yields variables that stop flux-local's kustomize from fetching a remote base.

    The proxy that they name is a port of ours that never listens.
    """
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "GIT_ALLOW_PROTOCOL": "file", "KUBECONFIG": os.devnull}


def flux_entry_point(environment: dict[str, Any]) -> str | None:
    """Returns the environment's Flux folder, or None if the environment is not exactly one Flux folder."""
    [entry] = environment["environments"].values()
    source = entry.get("flux") if isinstance(entry, dict) else None
    path = source.get("path") if isinstance(source, dict) else source
    return path if isinstance(path, str) else None


def working_flux_local(copy: Copy, environment: dict[str, Any], kind: str, variables: dict[str, str]) -> Command | None:
    """Returns the flux-local command, or None. Prints how much flux-local builds, or why it is left out."""
    entry_point = flux_entry_point(environment)
    if entry_point is None:
        reason = "this environment is not one Flux folder"
    elif not is_installed("flux-local"):
        reason = "it is not on PATH. `make bench` installs it in .tools/bin"
    else:
        command = replace(flux_local(copy.folder, entry_point), variables=variables)
        done = finished(command)
        printed = len(re.findall(rf"(?m)^kind: {kind}$", done.stdout))
        if printed and not done.returncode:
            print(f"flux-local prints {printed} of kind {kind}.")
            return command
        last_line = done.stderr.strip().rpartition("\n")[2]
        reason = f"it cannot build this repository: {last_line[:300]!r}" if done.returncode else f"it prints no {kind}"
    print(f"Left out: flux-local, since {reason}.")
    return None


def _report(command: Command) -> Any:
    done = finished(replace(command, args=(*command.args, "--format", "json")))
    if done.returncode not in (0, 1):
        raise SystemExit(f"error: {' '.join(command.args)} could not check\n{done.stderr.strip()}")
    return json.loads(done.stdout)


def _errors(report: Any) -> list[Any]:
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def verified_check(copy: Copy, base: str, policy_file: Files, edit: Edit, refusing_rule: str) -> Command:
    """Returns the check of the edit under this policy.

    The edit must pass, and the rule must refuse one mebibyte more.
    """
    copy.add_commit(base, "main", policy_file)
    for name, mebibytes in (("proposal", edit.raised), ("excess", edit.raised + 1)):
        copy.add_commit(f"{base}-{name}", base, copy.with_amounts({edit.limit: mebibytes}))
    check = guard(copy.folder, f"{base}-proposal", base=base)
    if errors := _errors(_report(check)):
        raise SystemExit(f"error: wrong verdict: the permitted edit is refused: {errors[0]['message']}")
    refusals = _errors(_report(guard(copy.folder, f"{base}-excess", base=base)))
    if refusing_rule not in [finding["rule"] for finding in refusals]:
        raise SystemExit(f"error: wrong verdict: the rule `{refusing_rule}` does not refuse an edit past its limit")
    return check


def rows_against_flux_local(table: Table, check: Command, theirs: Command | None, rounds: int) -> None:
    works = {"`render`": RENDER_AGAINST_FLUX_LOCAL, "a one-line check": CHECK_AGAINST_FLUX_LOCAL}
    render = Command(check.folder, ("gitops-guard", "render"))
    measured = costs(render, check, *([theirs] if theirs else []), rounds=rounds)
    for (work, targets), cost in zip(works.items(), measured, strict=False):
        if theirs:
            table.times(f"{work}, against flux-local", cost, measured[-1], *targets)
        else:
            table.alone(work, cost)


def rows_against_release(table: Table, check: Command, kind: str, release: str | None, rounds: int) -> None:
    cold = [check, *([replace(check, args=(release, *check.args[1:]))] if release else [])]
    warm = [warmed(command, check.folder.with_name(f"cache-{number}")) for number, command in enumerate(cold)]
    measured = costs(*cold, *warm, rounds=rounds)
    rows = [
        (f"one value under a ceiling over every {kind}", measured[: len(cold)], _COLD_TARGETS),
        ("the same, run again with a warm cache", measured[len(cold) :], _WARM_TARGETS),
    ]
    for work, found, targets in rows:
        if release:
            table.cpu(f"{work}, against the earlier release", *found, *targets)
        else:
            table.alone(work, *found)


def measure(options: argparse.Namespace, root: Path, variables: dict[str, str]) -> int:
    copy = Copy(options.clone.resolve(), root / "copy")
    if options.flux and not any(Path(path).is_relative_to(options.flux) for path in copy.paths):
        raise SystemExit(f"error: the last commit has no folder {options.flux}\nhelp: give --flux a path from its root")
    release = earlier_release(options.against, root) if options.against else None
    named = {"environments": {"cluster": {"flux": options.flux}}}
    environment = named if options.flux else copy.drafted_environment(options.environment)
    copy.add_commit("main", "main", policy(environment))
    resources, edit = copy.rendered(), copy.chosen_edit()
    of_kind = sum(resource.get("kind") == edit.kind for resource in resources)
    print(f"{options.clone.resolve().name} at {copy.commit}: {json.dumps(environment['environments'])}")
    print(f"The edit: {edit.limit.path}:{edit.limit.line}, from {edit.limit.amount} to {edit.raised}Mi.")
    print(f"The guard renders {len(resources)} resources: {of_kind} of kind {edit.kind}", end=", ")
    print(f"with {len(limits_of(edit.kind, resources))} memory limits.", flush=True)

    theirs = working_flux_local(copy, environment, edit.kind, variables)
    one_line = verified_check(copy, "bounded", bounded_policy(environment, edit), edit, "memory")
    ceiling = ceiling_policy(environment, edit, resources)
    summed = verified_check(copy, "summed", ceiling, edit, CEILING_ID) if ceiling else None
    if not summed:
        print("Left out: the ceiling, since a memory limit is not a known amount.")
    elif not release:
        print("Left out: an earlier release, since --against names none.")
    print()
    table = Table()
    rows_against_flux_local(table, one_line, theirs, options.rounds)
    if summed:
        rows_against_release(table, summed, edit.kind, release, options.rounds)
    return 1 if table.misses else 0


def main(args: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real", description=__doc__)
    parser.add_argument("clone", type=Path, metavar="CLONE", help="the folder of a git repository")
    parser.add_argument(
        "--against",
        metavar="RELEASE",
        help="an earlier gitops-guard: its program's path, or a revision of this project. The targets are for 8b472f1",
    )
    entry = parser.add_mutually_exclusive_group()
    entry.add_argument("--environment", metavar="NAME", help="one of those that `init` drafts. Default: the first")
    entry.add_argument("--flux", metavar="FOLDER", help="the folder that Flux syncs first, in place of the draft's")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="the most runs of a command. Default: 5")
    options = parser.parse_args(args)
    if not options.clone.is_dir():
        parser.error(f"{options.clone} is not a folder")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if missing := [name for name in ("gitops-guard", "kustomize", "helm") if not is_installed(name)]:
        parser.error(f"{', '.join(missing)} must be on PATH: `make tools` installs the renderers in .tools/bin")
    with tempfile.TemporaryDirectory(prefix="gitops-guard-bench-") as root, without_network() as variables:
        return measure(options, Path(root), variables)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
