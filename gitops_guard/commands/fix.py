"""`gitops-guard fix`."""

import io
import sys
from typing import Unpack

import click

from ..fix.progress import Progress
from ..fix.run import run_fix
from ..repo import proposals
from . import judging, options, output


@click.command("fix")
@judging.base_option
@click.option("--diff", is_flag=True, help="Print the patch, and write nothing.")
@click.option("--undo", is_flag=True, help="Also revert edits that cannot be repaired. They are saved as a patch.")
@judging.judging_options
def command(*, base: str | None, diff: bool, undo: bool, **given: Unpack[judging.Judging]) -> int:
    """Write the proposed repair into the work tree, and check again.

    Exit codes: 0 if the change now passes, 1 if it is still refused, 2 if the check or a write failed. After a failure,
    the output names any files that were written.
    """
    if base == "":
        raise click.UsageError("--base cannot be empty")
    progress = Progress()
    try:
        return _fix(base, diff, undo, given, progress)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) or progress.planned:
            sys.stderr.write("".join(f"{line}\n" for line in progress.lines_after_a_stop()))
        raise


def _fix(base: str | None, diff: bool, undo: bool, given: judging.Judging, progress: Progress) -> int:
    with options.open_guard(given["policy"], given["fetching"], has_report=True) as guard:
        progress.root = guard.repository.root or ""
        proposal = proposals.of_checkout(guard.blobs, base, False)
        trusted = judging.trusted_policy(given, proposal, guard.policy_path)
        lines, report = run_fix(guard, proposal, judging.request_of(given), trusted, undo, diff, progress)
    if diff and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # `git apply` needs the file's exact bytes. A terminal gets escapes instead, because it could obey control
        # codes.
        sys.stdout.reconfigure(errors="surrogateescape", newline="")
    # A program that reads the output gets the patch or the report, and nothing else.
    (sys.stdout if diff or given["format_name"] == "text" else sys.stderr).write("".join(f"{each}\n" for each in lines))
    output.emit(report, given["format_name"], given["outputs"], sys.stderr if diff else sys.stdout)
    return 1 if report.errors and not given["warn_only"] else 0
