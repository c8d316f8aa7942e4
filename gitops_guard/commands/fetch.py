"""`gitops-guard fetch`."""

import sys
from functools import partial

import click

from ..errors import GuardError
from ..prefetch.run import fill_cache
from ..report.phrases import printable, some
from . import options
from .progress import News


@click.command("fetch")
@click.option(
    "--rev",
    "revision",
    metavar="REV",
    help="A commit to fetch for, by its own policy. Default: the work tree and its base.",
)
@options.policy_option
def command(*, revision: str | None, policy: str) -> int:
    """Fill the cache with the charts and repositories that the environments need.

    After that, `check --offline` needs no network. Only what `remote` lists is fetched.

    Exit 0: the cache has it all. 2: something could not be fetched, and the cache has the rest.
    """
    with options.open_guard(policy) as guard:
        filled = fill_cache(guard, revision, partial(News().show, "fetch", stays=True))
    problems = [f"warning: on the base, {failure}" for failure in filled.failures_of_base]
    problems += [f"error: {failure}" for failure in filled.failures[:-1]]
    sys.stderr.write("".join(f"{printable(line)}\n" for line in problems))
    lines = [f"{filled.downloaded} downloaded and {filled.already_cached} already cached, in {filled.folder}"]
    if filled.unlisted:
        lines.append(f"Not fetched, since `remote` does not list them: {some(filled.unlisted)}")
    elif not filled.downloaded + filled.already_cached and not filled.failures:
        lines = ["Nothing was fetched: the environments need nothing that `remote` lists."]
    sys.stdout.write("".join(f"{printable(line)}\n" for line in lines))
    if filled.failures:
        raise GuardError(filled.failures[-1], "check the address, the version, the network and your credentials")
    return 0
