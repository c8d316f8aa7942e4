"""The command line, and the one place where an error becomes exit 2."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from .commands.process import cleaning_up_on_signals, set_up_streams
from .commands.status_line import STATUS
from .policy.validating_process import VALIDATING_PROCESS

# Maps each command to the activity that the status line shows for it. A command is a module in commands/, imported only
# when it is called. A command that ends at once, or that talks to another program, has no status line.
_COMMANDS = {
    "check": "checking",
    "explain": None,
    "fix": "looking for a repair",
    "init": "drafting a policy",
    "lint": "linting",
    "scope": "working out the scope",
    "render": "rendering",
    "fetch": "fetching",
    "replay": "replaying",
    "test": "testing",
    "verify": "verifying",
    "agents": "reading the agents' files",
    "agent-hook": None,
    "mcp": None,
    "action": None,
}
_COULD_NOT_CHECK = 2
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__package__}.commands.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="gitops-guard", prog_name="gitops-guard")
@click.pass_context
def cli(context: click.Context) -> None:
    """Check changes to a GitOps repository against a policy: what may change, and what must stay true.

    To get started, run `gitops-guard init` and then `gitops-guard check`.
    """
    if activity := _COMMANDS[context.invoked_subcommand or ""]:
        context.with_resource(STATUS.showing(activity))


def run(args: list[str] | None = None) -> int:
    # Documents may be nested 200 deep, and are walked by recursion.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))
    try:
        status = cli.main(args, prog_name="gitops-guard", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except click.ClickException as error:
        error.show()
        return _COULD_NOT_CHECK
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except MemoryError:
        # The message is written below, once the exception no longer refers to the objects that filled the memory.
        pass
    except Exception as error:
        return _fail(error)
    gc.collect()
    return _fail(MemoryError())


def _fail(error: Exception) -> int:
    from .report.failure import failure_text

    sys.stderr.write(failure_text(error))
    return _COULD_NOT_CHECK


def main() -> NoReturn:
    # A run is short and keeps what it parses, so looking for garbage would only cost time.
    gc.set_threshold(1_000_000, 50, 100)
    set_up_streams()
    with cleaning_up_on_signals(), VALIDATING_PROCESS.running():
        status = run()
    if status in (0, 1):
        # Output and cleanup are done. A normal exit would only spend time on freeing each document.
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
