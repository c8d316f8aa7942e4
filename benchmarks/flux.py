"""Measures the guard against flux-local, on a generated Flux repository that behaves like a public home lab."""

import shutil
from pathlib import Path

from benchmarks.home_lab import ENTRY_POINT, MEBIBYTES, RELEASES, WORKLOADS, helm_release, home_lab
from benchmarks.measure import (
    CHECK_AGAINST_FLUX_LOCAL,
    RENDER_AGAINST_FLUX_LOCAL,
    Command,
    Table,
    costs,
    finished,
    flux_local,
    guard,
    run,
    warmed,
)
from benchmarks.repositories import POLICY, build

# The release 8b472f1 took half of flux-local's CPU time for the ceiling. So these are the targets of `real.py`, halved.
_COLD_TARGETS = (1 / 8, 1 / 20)
_WARM_TARGETS = (1 / 20, 1 / 60)
_EDITED = 30  # it has a component and a generator
_RAISED = 2 * MEBIBYTES
_MEMORY = 'resource: HelmRelease/*, field: "spec.values.**.limits.memory"'
_HEAD = f"version: 1\nenvironments: {{lab: {{flux: {ENTRY_POINT}}}}}\nunseen: warning\n"
_BOUNDED = f"{_HEAD}permit: {{id: memory, {_MEMORY}, operation: change, bound: {{max: {_RAISED}Mi}}}}\n"
# The raised value fills the ceiling, so a check that overlooks one HelmRelease would pass the excess.
_UNDER_A_CEILING = f"""{_HEAD}permit: {{id: memory, {_MEMORY}, operation: change}}
invariants:
  id: nodes
  why: The nodes have no more memory.
  ceiling: {{limit: {(RELEASES - 1) * MEBIBYTES + _RAISED}Mi, sum: {{{_MEMORY}}}}}
"""


def _repository(folder: Path, policy: str) -> Path:
    proposal, excess = helm_release(_EDITED, _RAISED), helm_release(_EDITED, _RAISED + 1)
    build(folder, home_lab() | {POLICY: policy}, proposal=proposal, excess=excess)
    run(guard(folder, "excess", status=1))
    return folder


def _require_everything_printed(command: Command) -> None:
    done = finished(command)
    for kind, number in (("HelmRelease", RELEASES), ("Deployment", WORKLOADS)):
        if done.stdout.count(f"\nkind: {kind}\n") != number:
            raise SystemExit(f"{command.args[0]} does not print every {kind}\n{done.stderr}")


def flux(root: Path, table: Table) -> None:
    if not shutil.which("flux-local"):
        raise SystemExit("flux-local must be on PATH: run this through `make bench`")
    bounded, summed = _repository(root / "bounded", _BOUNDED), _repository(root / "summed", _UNDER_A_CEILING)
    renderers = [Command(bounded, ("gitops-guard", "render")), flux_local(bounded, ENTRY_POINT)]
    for command in renderers:
        _require_everything_printed(command)
    checks = [guard(bounded), guard(summed), warmed(guard(summed), root / "cache")]
    render, theirs, one_line, cold, warm = costs(*renderers, *checks)
    table.times("`render` of a Flux home lab, against flux-local", render, theirs, *RENDER_AGAINST_FLUX_LOCAL)
    table.times("a one-line check there", one_line, theirs, *CHECK_AGAINST_FLUX_LOCAL)
    table.cpu("one value under a ceiling over every HelmRelease", cold, theirs, *_COLD_TARGETS)
    table.cpu("the same, run again with a warm cache", warm, theirs, *_WARM_TARGETS)
