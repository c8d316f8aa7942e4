"""Times whole processes, and prints a table of the ratios and their targets."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.repositories import ENV

HERE = Path(__file__).resolve().parent
CACHE_VARIABLE = "GITOPS_GUARD_CACHE"

# Each pair is the ratio that a measurement must reach, and the ratio that we aim for.
AGAINST_CONFTEST = (1 / 5, 1 / 20)
RENDER_AGAINST_FLUX_LOCAL = (1 / 5, 1 / 10)
CHECK_AGAINST_FLUX_LOCAL = (1 / 15, 1 / 30)

# A long run varies less than a short one, so a command that has run for this long skips the later rounds.
_ENOUGH_SECONDS = 15

# A child of this process would start out with our memory as its peak; a child of this small script does not.
# On Linux the script adopts orphans, so the CPU time also holds that of a process which the command does not wait for.
_LAUNCHER = """
import ctypes, os, resource, sys, time
PR_SET_CHILD_SUBREAPER = 36
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
_, status = os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
seconds = time.perf_counter() - started
try:
    while True:
        os.wait()
except ChildProcessError:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Command:
    folder: Path
    args: tuple[str, ...]
    status: int = 0  # the exit code of the right verdict
    stdin: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # user and system time, of the command and of all that it starts
    megabytes: float  # the peak of the largest process


def guard(
    folder: Path, branch: str = "proposal", status: int = 0, base: str = "main", program: str = "gitops-guard"
) -> Command:
    return Command(folder, (program, "check", "--base", base, "--head", branch), status)


def flux_local(folder: Path, entry_point: str) -> Command:
    return Command(folder, ("flux-local", "build", "all", entry_point, "--no-enable-helm"))


def conftest(folder: Path, status: int = 0) -> Command:
    """Returns the conftest command, which judges the files in the work tree."""
    return Command(
        folder, ("conftest", "test", "--combine", "--policy", str(HERE / "ceiling.rego"), "apps", "data"), status
    )


@contextmanager
def empty_cache() -> Iterator[dict[str, str]]:
    """Yields the environment variable that gives the guard a new, empty cache instead of the user's."""
    with tempfile.TemporaryDirectory(prefix="gitops-guard-bench-cache-") as folder:
        yield {CACHE_VARIABLE: folder}


def finished(command: Command, *wrapper: str) -> subprocess.CompletedProcess[str]:
    """Runs the command with an empty cache, unless it names a cache itself."""
    with empty_cache() as cache:
        return subprocess.run(
            [*wrapper, *command.args],
            cwd=command.folder,
            env={**ENV, **cache, **command.variables},
            input=command.stdin,
            capture_output=True,
            text=True,
            errors="replace",
        )


def run(command: Command) -> Cost:
    """Runs a command and returns its cost. Stops the benchmark if the verdict is wrong."""
    done = finished(command, sys.executable, "-ISc", _LAUNCHER)
    status, seconds, cpu_seconds, peak = done.stdout.split() or ("none", "0", "0", "0")
    if status != str(command.status):
        raise SystemExit(f"{' '.join(command.args)} in {command.folder.name}: exit {status}\n{done.stderr}")
    return Cost(float(seconds), float(cpu_seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def warmed(command: Command, cache: Path) -> Command:
    """Returns the command with a cache that lasts between runs, after one run has filled that cache."""
    again = replace(command, variables={**command.variables, CACHE_VARIABLE: str(cache)})
    run(again)
    return again


def costs(*commands: Command, rounds: int = 5) -> list[Cost]:
    """Returns each command's median cost. The commands take turns, so that a busy moment affects all of them alike."""
    samples: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, runs in zip(commands, samples, strict=True):
            if sum(cost.seconds for cost in runs) < _ENOUGH_SECONDS:
                runs.append(run(command))
    return [_median(runs) for runs in samples]


def _median(runs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in runs),
        statistics.median(cost.cpu_seconds for cost in runs),
        statistics.median(cost.megabytes for cost in runs),
    )


class Table:
    def __init__(self) -> None:
        self.misses = 0
        print("| work | measured | against | ratio | must reach | aim |\n| --- | --- | --- | --- | --- | --- |")

    def add(
        self,
        work: str,
        measured: object,
        against: object,
        ratio: float,
        most: float | None = None,
        aim: float | None = None,
        beside: str = "",
    ) -> None:
        is_missed = most is not None and ratio > most
        self.misses += is_missed
        targets = ["" if target is None else f"{target:.3g}" for target in (most, aim)]
        cells = [work, measured, against, f"{ratio:.3g}{beside}{' MISSED' if is_missed else ''}", *targets]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    def times(self, work: str, ours: Cost, other: Cost, most: float | None = None, aim: float | None = None) -> None:
        """Adds a row whose targets are for wall time."""
        cells = (f"{cost.seconds:.2f} s (CPU {cost.cpu_seconds:.2f})" for cost in (ours, other))
        beside = f" (CPU {ours.cpu_seconds / other.cpu_seconds:.3g})"
        self.add(work, *cells, ours.seconds / other.seconds, most, aim, beside)

    def cpu(self, work: str, ours: Cost, other: Cost, most: float | None = None, aim: float | None = None) -> None:
        """Adds a row whose targets are for CPU time."""
        cells = (f"{cost.cpu_seconds:.2f} s of CPU (clock {cost.seconds:.2f})" for cost in (ours, other))
        beside = f" (clock {ours.seconds / other.seconds:.3g})"
        self.add(work, *cells, ours.cpu_seconds / other.cpu_seconds, most, aim, beside)

    def alone(self, work: str, ours: Cost) -> None:
        """Adds a row that has nothing to compare with."""
        print(f"| {work} | {ours.seconds:.2f} s (CPU {ours.cpu_seconds:.2f}) |  |  |  |  |", flush=True)

    def memory(self, work: str, ours: Cost, other: Cost, most: float | None = None, aim: float | None = None) -> None:
        sizes = (f"{cost.megabytes:.0f} MB" for cost in (ours, other))
        self.add(work, *sizes, ours.megabytes / other.megabytes, most, aim)

    def growth(self, work: str, ours: Cost, other: Cost, most: float, aim: float) -> None:
        """Adds rows for time and for memory. Memory may grow no faster than time, with 10% allowed for noise."""
        self.times(work, ours, other, most, aim)
        self.memory("the same, memory", ours, other, 1.1 * max(1.0, ours.seconds / other.seconds))
