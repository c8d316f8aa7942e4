"""`gitops-guard verify`."""

from typing import Any

import click

from ..render.remote.settings import FetchSettings
from ..values.amounts import parse_seconds
from ..verify.run import VerifyOptions, verify
from . import options, output
from .progress import News


def _seconds(context: click.Context, parameter: click.Parameter, value: str) -> int:
    try:
        return parse_seconds(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("verify")
@click.option("--base", metavar="REV", required=True, help="The commit before the change.")
@click.option("--head", metavar="REV", required=True, help="The commit that the cluster should now have applied.")
@options.policy_option
@options.environment_option
@options.fetch_options
@click.option("--context", metavar="NAME", help="The kubeconfig context to use. Default: the current one.")
@click.option(
    "--namespace", metavar="NAME", help="The namespace for resources that name none. Default: the context's namespace."
)
@click.option(
    "--prometheus",
    metavar="URL",
    help="The Prometheus server for indicators and alerts. A token is read from PROMETHEUS_TOKEN.",
)
@click.option(
    "--restart", is_flag=True, help="Restart the affected workloads, to check that the change survives a restart."
)
@click.option(
    "--timeout",
    metavar="DURATION",
    default="10m",
    show_default=True,
    callback=_seconds,
    help="The time limit for each wait.",
)
@options.format_option
@options.output_option
def command(
    *, policy: str, fetching: FetchSettings, format_name: str, outputs: list[tuple[str, str]], **given: Any
) -> int:
    """Check that a merged change reached the cluster and works.

    Exit codes: 0 if the change is verified, 1 if verification fails, 2 if it could not be done.
    """
    asked = VerifyOptions(**given)
    if "" in (asked.base, asked.head, asked.context, asked.namespace):
        # An unset variable in a script must not fall back on whichever cluster is current.
        raise click.UsageError("--base, --head, --context and --namespace cannot be empty")
    news = News()
    with options.open_guard(policy, fetching) as guard:
        try:
            report = verify(guard, asked, news.show)
        except KeyboardInterrupt:
            news.show("interrupted", "the change is not verified", stays=True)
            raise
    output.emit(report, format_name, outputs)
    return 1 if report.errors else 0
