"""`gitops-guard agents`."""

import os
import sys

import click

from ..agents.set_up import files_to_write
from ..agents.vendors import VENDORS
from ..check.agent_files import CLAUDE_INSTRUCTIONS, INSTRUCTIONS, SETTINGS
from ..errors import GuardError, did_you_mean
from ..repo.git import Repository
from ..report.phrases import printable
from ..workspace.files_on_disk import write_all
from . import options


def _names(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    names = [name.strip().lower() for value in values for name in value.split(",")]
    for name in names:
        if name not in VENDORS:
            raise click.BadParameter(f"there is no agent `{printable(name)}`; {did_you_mean(name, VENDORS)}")
    return names


def _ignored_by_git(repository: Repository) -> list[str]:
    """Returns the agents' files that `git add --all` would leave out. Many repositories ignore `.claude/`."""
    files = (INSTRUCTIONS, CLAUDE_INSTRUCTIONS, *SETTINGS.values())
    ignored = repository.run("ls-files", "--others", "--ignored", "--exclude-standard", "--", *files)
    return os.fsdecode(ignored).splitlines()


@click.command("agents")
@click.option(
    "--for",
    "names",
    metavar="NAME,...",
    multiple=True,
    callback=_names,
    help=f"The agents to set up: any of {', '.join(VENDORS)}. Default: those that are already set up, or else all.",
)
@click.option(
    "--check",
    "only_checks",
    is_flag=True,
    help="Write nothing, and exit 1 if a file is not set up. A file from an earlier release only gets a warning.",
)
@options.policy_option
def command(names: list[str], only_checks: bool, policy: str) -> int:
    """Tell the repository's coding agents about the guard.

    Writes a marked section in AGENTS.md, and merges hooks into each agent's settings.
    """
    with options.open_guard(policy) as guard:
        if not (root := guard.repository.root):
            raise GuardError("this repository has no work tree", "run it in a checkout")
        files = files_to_write(root, guard.policy_path, names)
        if not only_checks:
            write_all({path: update.file for path, update in files.items()})
        ignored = _ignored_by_git(guard.repository)
    lines = [f"{'would write' if only_checks else 'wrote'} {printable(os.path.relpath(path, root))}" for path in files]
    if not files:
        lines = ["The agents' files are up to date."]
    elif only_checks:
        lines.append("Run `gitops-guard agents`, and commit them.")
    else:
        lines.append(
            "Commit and merge these files before you start an agent. Each agent needs gitops-guard on its PATH."
        )
    if not only_checks:
        lines.append(
            "Where an agent will have no network, run `gitops-guard fetch` first, and set GITOPS_GUARD_OFFLINE=1."
        )
    for file in ignored:
        sys.stderr.write(f"warning: git ignores {file}, so other clones will lack it; run `git add --force {file}`\n")
    if not os.path.lexists(os.path.join(root, guard.policy_path)):
        sys.stderr.write(f"warning: there is no {printable(guard.policy_path)} yet; `gitops-guard init` drafts one\n")
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    if not only_checks or not files:
        return 0
    if all(update.is_upgrade for update in files.values()):
        sys.stderr.write("warning: an earlier release wrote these files; they still work, but the new ones do better\n")
        return 0
    return 1
