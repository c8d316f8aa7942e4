"""Writes the `help:` for a change that passes once another change has merged."""

from collections.abc import Sequence

from ...model.changes import Change
from ...model.findings import Finding, FirstStep
from ...policy.rules import Policy
from ..wording import edits_text, whom_to_ask


def ship_first(finding: Finding, step: FirstStep, way_today: str | None, policy: Policy) -> str:
    """Advises shipping the value to an earlier stage first. `way_today` says what passes without that step."""
    today = f", which has {step.value_there} now" if step.value_there else ""
    parts = [
        f"first ship it to {step.stage}{today}, in a change of its own",
        "once that has merged, this passes",
        way_today and f"until then, {way_today}",
        f"if it cannot wait, {whom_to_ask(policy, finding.owner)}",
    ]
    return "; ".join(filter(None, parts))


def move_limit_first(finding: Finding, edit: Change, way_today: str | None, errors: Sequence[Finding]) -> str:
    """Advises moving the limit first. A change cannot ease its own limit, but it may ease it for the next change."""
    refused = (change for error in errors if error is not finding for change in error.changes)
    if any(change.spot == edit.spot for change in refused):
        ask = f"ask {finding.owner or 'the owner of the invariant'} to move the limit first"
        return f"{way_today}; for more, {ask}" if way_today else ask
    steps = f"it passes in two steps: first merge {edits_text([edit])} by itself, and then the rest"
    return f"{steps}; until then, {way_today}" if way_today else steps
