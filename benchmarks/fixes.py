"""Measures how the time of `fix` grows with the documents in one file, when git converts that file's line ends."""

from pathlib import Path

from benchmarks.measure import Command, Table, costs
from benchmarks.repositories import PERMIT_POOLS, POLICY, build, deployment, git

_SIZES = (1_000, 10_000)
_POOL, _LOG_LEVEL = 'value: "10"', "value: info"
# For each command: the old text, the refused new text, and N, where every Nth document is edited. A repair moves at
# most 200 values.
_WORK = {
    "fix": (_POOL, 'value: "1"', 100),
    "fix --diff": (_POOL, 'value: "1"', 100),
    "fix --undo": (_LOG_LEVEL, "value: debug", 10),
}


def _command(root: Path, work: str, size: int) -> Command:
    """Returns a command that first restores the refused file, because the previous run has repaired it."""
    old, new, step = _WORK[work]
    documents = [deployment(number, 10) for number in range(size)]
    folder = build(root / f"{work}-{size}", {POLICY: PERMIT_POOLS, "bundle.yaml": "---\n".join(documents)})
    git(folder, "config", "core.autocrlf", "true")
    documents[::step] = [document.replace(old, new) for document in documents[::step]]
    (folder / ".git/refused.yaml").write_text("---\n".join(documents), newline="\r\n")
    return Command(folder, ("sh", "-c", f"cp .git/refused.yaml bundle.yaml && exec gitops-guard {work}"))


def fixes(root: Path, table: Table) -> None:
    for work in _WORK:
        small, large = costs(*(_command(root, work, size) for size in _SIZES), rounds=3)
        table.times(f"`{work}` of ten times the documents in one file, with `core.autocrlf`", large, small, 12, 10)
