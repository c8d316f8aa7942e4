"""`gitops-guard init`, which drafts a first policy from the files and the recent commits."""

import os
import sys

import click

from ..errors import GuardError
from ..init.draft import Draft
from ..init.surveyor import Surveyor
from ..render.remote.settings import FetchSettings
from ..report.phrases import printable
from ..values.plurals import count
from .options import no_cache_option, open_guard, policy_option

_NEXT_STEPS = """
Next (docs/ and examples/ are in gitops-guard's own repository):
  1. Read the policy. Fill in `people`, and remove any rule that you do not agree with.
  2. gitops-guard lint{option}     finds rules that select nothing
  3. gitops-guard replay{option}   shows the verdict that past commits would get
  4. Commit the policy, and get it merged. `check` reads it from the remote's default branch.
     To try it before the merge, commit it, and pass `--base HEAD` to `check`.
  5. gitops-guard agents{option}   tells coding agents about the policy before they edit
  6. Add the pre-commit hook `gitops-guard` to .pre-commit-config.yaml (docs/hook.md).
  7. Copy the workflow examples/workflows/guard.yml to .github/workflows/, and require it (docs/guide.md).
"""


@click.command("init")
@click.option(
    "--last",
    type=click.IntRange(0, 100_000),
    metavar="N",
    default=20,
    show_default=True,
    help="How many first-parent commits to learn from.",
)
@click.option(
    "--open",
    "to_open",
    multiple=True,
    metavar="GLOB",
    help="For coding agents: permit any change to these files, except to resources that store data or run the cluster.",
)
@click.option("--stdout", "to_stdout", is_flag=True, help="Print the draft, and write no file.")
@policy_option
@no_cache_option
def command(last: int, to_open: tuple[str, ...], to_stdout: bool, policy: str, no_cache: bool) -> int:
    """Draft a policy from the repository's files and recent commits."""
    cure = "run it in a clone of your GitOps repository, or start one with `git init`"
    fetching = FetchSettings(uses_cache=not no_cache)
    with open_guard(policy, fetching, cure=cure) as guard:
        repository, path = guard.repository, guard.policy_path
        target = os.path.join(repository.root or "", path)
        if not to_stdout and os.path.lexists(target):
            raise GuardError(f"{path} already exists", "use --stdout to see a new draft beside it")
        surveyor = Surveyor(guard, last, to_open)
        drafted = surveyor.best_draft()
    if surveyor.is_cut_short:
        sys.stderr.write("warning: this clone is shallow; `git fetch --unshallow` gives more commits to learn from\n")
    if drafted.dropped:
        sys.stderr.write(
            "warning: these permits were left out to keep the draft short; add those that you want to `permit`:\n"
        )
        sys.stderr.write(_printable_lines(drafted.dropped))
    text = _printable_lines(drafted.text.splitlines())
    if to_stdout:
        sys.stdout.write(text)
        return 0
    _create(target, text)
    option = "" if path == ".gitops-guard.yaml" else f" --policy {printable(path)}"
    sys.stdout.write(f"Wrote {printable(path)}: {_summary(drafted)}.\n{_NEXT_STEPS.format(option=option)}")
    return 0


def _printable_lines(lines: list[str]) -> str:
    return "".join(printable(line) + "\n" for line in lines)


def _summary(drafted: Draft) -> str:
    if not drafted.commits:
        return "a starter policy, since there is no history to learn from"
    past = f"{drafted.covered} of the last {count(drafted.commits, 'commit')}"
    return f"{count(drafted.permits, 'permit')}. Judged as an agent's changes, {past} would pass"


def _create(target: str, text: str) -> None:
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise GuardError(f"cannot write {target}: {error.strerror}", "use --stdout, or another --policy") from None
