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
    help="Fetch what this commit needs, using the policy in that commit. Default: the work tree and its base.",
)
@options.policy_option
def command(*, revision: str | None, policy: str) -> int:
    """Download the charts and repositories that a check needs.

    The downloads go into the cache, so that `check --offline` needs no network. Only addresses that the policy lists
    under `remote` are fetched.

    Exit codes: 0 if all of them are in the cache, 2 if a download failed. The other downloads are still cached.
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
