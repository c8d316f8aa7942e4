"""Options that several commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import wraps
from typing import Any

import click

from ..check.guard import Guard
from ..policy.rules import DEFAULT_POLICY
from ..render.remote.settings import FetchSettings
from ..repo.git import ENTER_ONE, Repository
from ..report.formats import FORMATS
from ..report.phrases import printable
from .progress import counter


def _outputs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [(name, file) for name, _, file in (value.partition("=") for value in values)]
    if any(name not in FORMATS or not file for name, file in pairs):
        raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}")
    return pairs


def time_of(value: str | None) -> datetime:
    from ..values.windows import parse_time

    try:
        return parse_time(value).astimezone(UTC) if value else datetime.now(UTC).replace(microsecond=0)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_choice(names: Iterable[str]) -> Decorator:
    """Returns a --format option that offers these formats. The first one is the default."""
    choice = click.Choice(choices := list(names))
    return click.option(
        "--format", "format_name", type=choice, default=choices[0], show_default=True, help="The output format."
    )


policy_option: Decorator = click.option(
    "--policy",
    metavar="PATH",
    default=DEFAULT_POLICY,
    show_default=True,
    help="The policy's path in the repository.",
)
format_option = format_choice(FORMATS)
output_option: Decorator = click.option(
    "--output",
    "outputs",
    metavar="FORMAT=FILE",
    multiple=True,
    callback=_outputs,
    help="Also write the report to a file, as in sarif=report.sarif. Repeatable.",
)
now_option: Decorator = click.option(
    "--now",
    metavar="TIME",
    callback=lambda context, parameter, value: time_of(value),
    help="Run as if at this time, such as 2026-12-25T12:00:00Z. Default: the current time.",
)
environment_option: Decorator = click.option(
    "--environment", "environments", metavar="NAME", multiple=True, help="Check only this environment. Repeatable."
)
no_cache_option: Decorator = click.option(
    "--no-cache", is_flag=True, help="Neither read nor write the cache of downloads and builds."
)


def fetch_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --allow-remote, --offline and --no-cache to a command, which gets them as one argument, `fetching`."""

    @click.option("--allow-remote", is_flag=True, help="Let kustomize and helm fetch remote bases and charts.")
    @click.option("--offline", is_flag=True, help="Do not use the network. Anything not in the cache is a blind spot.")
    @no_cache_option
    @wraps(function)
    def with_settings(*, allow_remote: bool, offline: bool, no_cache: bool, **others: Any) -> Any:
        fetching = FetchSettings(allow_remote, offline, not no_cache, others.get("warn_only", False))
        return function(fetching=fetching.with_variables(os.environ), **others)

    return with_settings


@contextmanager
def open_guard(
    policy: str,
    fetching: FetchSettings | None = None,
    shows_renders: bool = True,
    cure: str = ENTER_ONE,
    has_report: bool = False,
) -> Iterator[Guard]:
    """Yields a Guard for the repository that the command runs in.

    Afterwards, prints a warning for each old cached copy that was used. With `has_report`, the report has those
    warnings, so none is printed here.
    """
    fetching = (fetching or FetchSettings()).with_variables(os.environ)
    with closing(Repository(os.getcwd(), os.environ, cure)) as repository:
        guard = Guard(repository, os.environ, policy, fetching, counter("rendering") if shows_renders else None)
        with guard.masking_errors():
            yield guard
    for copy in () if has_report else guard.comparer.old_copies:
        sys.stderr.write(f"warning: {printable(guard.masked(str(copy)))}\n")


def page_options(function: Callable[..., Any]) -> Callable[..., Any]:
    return policy_option(fetch_options(format_choice(("text", "json", "markdown"))(function)))
