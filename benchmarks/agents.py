"""Measures the agent hook against a plain check, and the time that a repair adds to a check."""

import json
from pathlib import Path

from benchmarks.measure import Command, Table, costs
from benchmarks.repositories import build, deployment, fleet, path_of, stage

_CHECK = ("gitops-guard", "check", "--agent")


def _hook(folder: Path, event: str) -> Command:
    given = json.dumps({"hook_event_name": event, "cwd": str(folder)})
    return Command(folder, ("gitops-guard", "agent-hook", "claude"), stdin=given)


def agents(root: Path, table: Table) -> None:
    for size in (10, 1_000):
        folder = build(root / f"hook-{size}", fleet(size, 10), proposal={path_of(0): deployment(0, 21)})
        stage(folder, "proposal")
        stop, start, check = costs(
            _hook(folder, "Stop"), _hook(folder, "SessionStart"), Command(folder, _CHECK, 1), rounds=9
        )
        table.times(f"`agent-hook` at the end, among {size:,} manifests, against `check`", stop, check, 1.2)
        table.times(f"`agent-hook` at the start, among {size:,}", start, check, 1.2)
    pools = {name: {path_of(n): deployment(n, pool) for n in range(10)} for name, pool in (("fits", 11), ("eager", 90))}
    folder = build(root / "repair", fleet(1_000, 10), **pools)
    eager, fits = (
        Command(folder, (*_CHECK, "--base", "main", "--head", name), int(name == "eager")) for name in ("eager", "fits")
    )
    table.times(
        "a refusal with a repair of ten values, against a pass of the same ten", *costs(eager, fits, rounds=7), 4
    )
