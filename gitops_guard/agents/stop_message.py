"""Writes the message that an agent gets when it stops: a refusal, and the `fragile` warnings that it has not seen."""

import json
from typing import NamedTuple

from ..model.findings import FindingKind
from ..report import text
from ..report.view import FindingView
from .instructions import ACTIONS
from .memory import Memory
from .session import Session

_REFUSED = [
    "gitops-guard refuses the change in the work tree, and CI will too. Do what each error's `action:` line says:",
    *ACTIONS,
    "Do not edit the policy or the hooks.",
]
_FRAGILE = [
    "gitops-guard passes the change in the work tree, but warns that it may not do its job. "
    "If a warning applies, follow its `help:` line. If not, tell the user why, and stop."
]


class StopMessage(NamedTuple):
    text: str  # empty if the agent may stop
    is_refusal: bool = False
    warnings: tuple[str, ...] = ()  # the key of each new `fragile` warning, for Memory


def stop_message(session: Session, memory: Memory) -> StopMessage:
    report = session.check()
    fragile = [finding for finding in report.findings if finding.kind == FindingKind.FRAGILE]
    new_warnings = [finding for finding in fragile if not memory.has_heard(_identity(session, finding))]
    writer = text.Writer(colour=False)
    if report.errors:
        others = [finding for finding in report.findings if finding.kind != FindingKind.FRAGILE]
        # The repair comes first, so that it is never cut from a long message.
        blocks = [_REFUSED, writer.repair(report), *writer.findings([*others, *new_warnings])]
    elif new_warnings:
        blocks = [_FRAGILE, *writer.findings(new_warnings)]
    else:
        blocks = []
    return StopMessage(
        "\n\n".join("\n".join(block) for block in blocks if block),
        is_refusal=bool(report.errors),
        warnings=tuple(_identity(session, finding) for finding in new_warnings),
    )


def _identity(session: Session, warning: FindingView) -> str:
    """Returns a key for a warning.

    It leaves out the line number, which changes when the agent edits the lines above.
    """
    place = (session.folder, warning.environment, warning.file, warning.namespace, warning.resource, warning.field)
    return json.dumps([*place, warning.message])
