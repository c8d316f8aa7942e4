"""Measures gitops-guard beside conftest, and against itself at other sizes. Exits 1 if a target is missed.

usage: python -m benchmarks.run [NAME ...]    default: all of them
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.agents import agents
from benchmarks.fixes import fixes
from benchmarks.fleets import fleets
from benchmarks.flux import flux
from benchmarks.measure import AGAINST_CONFTEST, HERE, Command, Cost, Table, conftest, costs, guard, run
from benchmarks.repositories import CEILING, PERMIT_POOLS, POLICY, Files, build, deployment, fleet, path_of, stage
from benchmarks.shapes import applications, labels, names, shapes
from benchmarks.terraform import terraform

DEPENDENCIES = "import click, deepdiff, git, jsonschema, re2, ruamel.yaml, yaml, yaml_rs"


def one_line(root: Path, size: int, holders: int) -> Path:
    """Builds a repository with a staged edit that raises a pool to the ceiling. Both programs must refuse one more."""
    pools = {name: {path_of(0): deployment(0, pool)} for name, pool in (("proposal", 20), ("excess", 21))}
    folder = build(root / f"{holders}-of-{size}", fleet(size, holders), **pools)
    stage(folder, "excess")
    run(guard(folder, "excess", status=1))
    run(conftest(folder, status=1))
    stage(folder, "proposal")
    return folder


def sparse(root: Path, table: Table) -> None:
    small, middle, large = (one_line(root, size, 10) for size in (100, 1_000, 10_000))
    local = [Command(large, ("gitops-guard", "check", *flags)) for flags in (["--staged"], [])]
    refusal = guard(large, "excess", status=1)
    ours = costs(
        guard(small), guard(middle), guard(large), *local, refusal, *map(conftest, (small, middle, large)), rounds=7
    )
    theirs = ours[-3:]
    table.times("one line among 100 manifests, against conftest", ours[0], theirs[0])
    table.times("one line among 1,000", ours[1], theirs[1])
    for work, cost in zip(("", ", `--staged`", ", the work tree", ", refused, with `help:`"), ours[2:6], strict=True):
        table.times(f"one line among 10,000{work}", cost, theirs[2], *AGAINST_CONFTEST)
    table.memory("one line among 10,000, memory", ours[2], theirs[2], 1 / 4)
    table.times("10,000 manifests against 1,000", ours[2], ours[1], 1.75, 1.2)


def huge(root: Path, table: Table) -> None:
    folder = one_line(root, 100_000, 10)
    ours, theirs = costs(guard(folder), conftest(folder), rounds=1)
    table.times("one line among 100,000, against conftest", ours, theirs)
    table.memory("one line among 100,000, memory", ours, theirs)


def dense(root: Path, table: Table) -> None:
    folder = one_line(root, 10_000, 10_000)
    ours, theirs = costs(guard(folder), conftest(folder), rounds=3)
    table.times("one line among 10,000 that all hold the pool, against conftest", ours, theirs, 1.5, 0.5)


def _releases(size: int) -> Files:
    return {path_of(number): deployment(number, 10 if number < 10 else None, "1.4.3") for number in range(size)}


def sweeping(root: Path, table: Table) -> None:
    before, after = (build(root / name, fleet(3_000, 10), proposal=_releases(3_000)) for name in ("before", "after"))
    stage(after, "proposal")
    ours, *sides = costs(guard(before), conftest(before), conftest(after))
    both = Cost(sum(side.seconds for side in sides), sum(side.cpu_seconds for side in sides), sides[0].megabytes)
    table.times("all of 3,000 manifests changed, against conftest on both sides", ours, both, 1.0, 0.5)


def _many_changes(size: int) -> tuple[Files, Files]:
    return fleet(size, 10), _releases(size)


def _many_rules(size: int) -> tuple[Files, Files]:
    rules = "".join(
        f"  - {{id: r{n}, resource: Deployment/app-{n}, operation: scale, bound: {{max: 8}}}}\n" for n in range(size)
    )
    return fleet(100, 10) | {POLICY: PERMIT_POOLS + rules + CEILING}, _releases(100)


def _many_items(size: int) -> tuple[Files, Files]:
    def hosts(step: int) -> str:
        return "hosts:\n" + "".join(f"  - host-{n}{'b' if n % step else ''}.example.com\n" for n in range(size * 10))

    policy = "version: 1\npermit: {id: hosts, file: values.yaml, operation: change}\n"
    return {POLICY: policy, "values.yaml": hosts(1)}, {"values.yaml": hosts(2)}


def _long_file(size: int) -> tuple[Files, Files]:
    def bundle(tag: str) -> str:
        return "---\n".join(deployment(number, tag=tag if number == 0 else "1.4.2") for number in range(size * 2))

    return {POLICY: PERMIT_POOLS, "bundle.yaml": bundle("1.4.2")}, {"bundle.yaml": bundle("1.4.3")}


def scaling(root: Path, table: Table) -> None:
    makers = {"changes": _many_changes, "rules": _many_rules, "list items": _many_items, "file size": _long_file}
    for name, make in makers.items():
        pairs = {size: make(size) for size in (500, 5_000)}
        folders = [build(root / f"{name}-{size}", base, proposal=change) for size, (base, change) in pairs.items()]
        small, large = costs(*map(guard, folders), rounds=3)
        table.times(f"ten times the {name}", large, small, 12, 10)
        table.memory(f"ten times the {name}, memory", large, small, 12, 10)


def overlays(root: Path, table: Table) -> None:
    files = {"base/kustomization.yaml": "resources: [app.yaml]\n", "base/app.yaml": deployment(0)}
    files |= {f"overlays/e{n}/kustomization.yaml": f"namespace: e{n}\nresources: [../../base]\n" for n in range(50)}
    files[POLICY] = (
        PERMIT_POOLS + "environments:\n" + "".join(f"  e{n}: {{kustomize: overlays/e{n}}}\n" for n in range(50))
    )
    edited = "overlays/e7/kustomization.yaml"
    release = "images: [{name: images.example.com/shop/app-0, newTag: 1.4.3}]\n"
    folder = build(root / "overlays", files, proposal={edited: files[edited] + release})
    # The real kustomize, behind a script that writes down what it is asked to build.
    (spy := root / "spy" / "kustomize").parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$*" >> "{root}/builds"\nexec "{shutil.which("kustomize")}" "$@"\n')
    spy.chmod(0o755)
    run(Command(folder, ("env", f"PATH={spy.parent}{os.pathsep}{os.environ['PATH']}", *guard(folder).args)))
    asked = [line.split() for line in (root / "builds").read_text().splitlines()]
    rendered = len({words[-1].rpartition("/")[2] for words in asked if words[0] == "build"})
    table.add("an edit to one overlay of 50: overlays rendered", rendered, 1, rendered, 1)


def windows(root: Path, table: Table) -> None:
    def job(schedule: str) -> Files:
        spec = f"spec: {{schedule: '{schedule}', timeZone: Europe/Amsterdam}}\n"
        return {"job.yaml": "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: job}\n" + spec}

    permit = "version: 1\npermit: {id: times, resource: CronJob/job, operation: change}\n"
    invariant = """invariants:
  id: apart
  why: They share a lock.
  schedule: {window: {resource: CronJob/job, duration: 20s}, avoid: {period: 60, offset: 30, duration: 20}, every: 2m}
"""
    folders = [
        build(root / name, job("*/2 * * * *") | {POLICY: policy}, proposal=job("* * * * *"))
        for name, policy in (("windows", permit + invariant), ("no-windows", permit))
    ]
    table.times("two windows that open every minute, against no invariant", *costs(*map(guard, folders), rounds=7), 2)


def example(root: Path, table: Table) -> None:
    shop = HERE.parent / "examples" / "shop"
    files = {str(path.relative_to(shop)): path.read_text() for path in shop.rglob("*") if path.is_file()}
    change = {"apps/api.yaml": files["apps/api.yaml"].replace('"15"', '"60"')}
    change["ops/vacuum.yaml"] = files["ops/vacuum.yaml"].replace("30 4", "30 2")
    folder = build(root / "shop", files, proposal=change)
    ours, imports = costs(guard(folder, status=1), Command(folder, (sys.executable, "-c", DEPENDENCIES)), rounds=7)
    table.times("the example shop with both invariants broken, against importing the dependencies", ours, imports, 2)


def repeated(root: Path, table: Table) -> None:
    """Measures the memory of many checks in one process, as in a server. A finished check must leave nothing behind."""
    policy = PERMIT_POOLS.replace("{min: 5}", "{min: 5}, rate: {max: 5, per: 24h}") + CEILING
    folder = build(root / "rate", fleet(2_000, 2_000) | {POLICY: policy}, proposal={path_of(0): deployment(0, 9)})
    loop = "import sys; from gitops_guard.cli import run\n"
    loop += "sys.exit(max(run(sys.argv[2:]) for _ in range(int(sys.argv[1]))))"
    commands = [Command(folder, (sys.executable, "-c", loop, count, *guard(folder).args[1:])) for count in ("20", "1")]
    table.memory("twenty checks with a `rate` rule in one process, against one", *costs(*commands, rounds=1), 1.3)


BENCHMARKS: list[Callable[[Path, Table], None]] = [
    example,
    sparse,
    names,
    labels,
    applications,
    shapes,
    dense,
    sweeping,
    scaling,
    overlays,
    flux,
    fleets,
    terraform,
    windows,
    agents,
    fixes,
    repeated,
    huge,
]


def main(wanted: list[str]) -> int:
    if missing := [name for name in ("gitops-guard", "conftest", "kustomize", "helm") if not shutil.which(name)]:
        raise SystemExit(f"{', '.join(missing)} must be on PATH: run this through `make bench`")
    if set(wanted) - {benchmark.__name__ for benchmark in BENCHMARKS}:
        raise SystemExit(f"the benchmarks are {', '.join(benchmark.__name__ for benchmark in BENCHMARKS)}")
    table = Table()
    for benchmark in BENCHMARKS:
        if not wanted or benchmark.__name__ in wanted:
            with tempfile.TemporaryDirectory(prefix="gitops-guard-bench-") as root:
                benchmark(Path(root), table)
    return 1 if table.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
