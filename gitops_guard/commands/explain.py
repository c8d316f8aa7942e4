"""`gitops-guard explain`."""

import click

from ..errors import GuardError, did_you_mean
from ..model.findings import FindingKind
from ..report.manual import section_on


@click.command("explain")
@click.argument("kinds", metavar="[KIND]...", nargs=-1)
def command(kinds: tuple[str, ...]) -> int:
    """Explain a kind of finding, with an example and its cure.

    With no KIND, list the kinds. The last lines of a report name the kinds of its findings.
    """
    known = [kind.value for kind in FindingKind]
    for kind in kinds:
        if kind not in known:
            about_rules = "A report's `error[NAME]` may name a rule of your policy; its last lines name the kind"
            raise GuardError(f"`{kind}` is not a kind of finding. {about_rules}", did_you_mean(kind, known))
    click.echo("\n".join(map(section_on, kinds)).rstrip() if kinds else "\n".join(known))
    return 0
