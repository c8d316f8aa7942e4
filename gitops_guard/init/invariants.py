"""Proposes invariants for the user to confirm. An invariant is proposed only if it can be evaluated today."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ..errors import GuardError
from ..model.comparisons import EnvironmentDiff
from ..model.findings import FindingKind
from ..model.states import State
from ..policy.load import load_policy
from ..rules.invariants.judge_invariants import assess_all, faults_today
from ..rules.invariants.kinds import KINDS
from ..rules.invariants.totals.assessment import TotalAssessment
from .ceilings import ceilings
from .schedules import BUSY_HOURS, schedules
from .survey import DraftInvariant, Survey
from .writing import one_or_list


def proposals(survey: Survey) -> list[DraftInvariant]:
    """Returns the invariants, ceilings first. An invariant that fits several environments names them all."""
    merged: dict[str, tuple[DraftInvariant, dict[str | None, str]]] = {}
    for state in survey.deployed.values():
        for candidate in (*ceilings(state, survey), *schedules(state)):
            first, todays = merged.get(candidate.keys["id"], (candidate, {}))
            if state.environment not in todays and (today := _today(first, state, survey)) is not None:
                merged[candidate.keys["id"]] = first, todays | {state.environment: today}
    found = list(_with_todays_numbers(merged))
    return sorted(found, key=lambda proposal: "ceiling" not in proposal.keys)


def _with_todays_numbers(merged: dict[str, tuple[DraftInvariant, dict[str | None, str]]]) -> Iterator[DraftInvariant]:
    for proposal, todays in merged.values():
        names = [name for name in todays if name]
        where: dict[str, Any] = {"environment": one_or_list(names)} if names else {}
        told = [f"{text} in {name}" if name else text for name, text in todays.items() if text]
        note = f"Today: {'; '.join(told[:3])}. {proposal.note}" if told else proposal.note
        yield DraftInvariant({"id": proposal.keys["id"], **where, **proposal.keys}, note)


def _today(proposal: DraftInvariant, state: State, survey: Survey) -> str | None:
    """Returns today's figures for a ceiling, or "" for another invariant that holds today.

    Returns None if the invariant cannot be evaluated, or if it is not a ceiling and fails today.
    """
    keys = {"version": 1, "windows": {"busy-hours": BUSY_HOURS}, "invariants": [proposal.keys]}
    try:
        policy = load_policy(survey.policy_file, json.dumps(keys).encode(), KINDS)
        assessments = assess_all(policy, EnvironmentDiff(state, state, changes=()), datetime.now(UTC))
        faults = {finding.kind for assessment in assessments for finding in faults_today(assessment)}
    except GuardError:
        return None
    if not assessments or FindingKind.UNKNOWN in faults:
        return None
    if isinstance(total := assessments[0], TotalAssessment) and (limit := total.proposed.limit):
        figures = total.figures(limit)
        today = f"{figures.of_sum(total.proposed.total)} of {figures.of_limit(limit.total)}"
        return today + (", which is too high" if faults else "")
    return None if faults else ""
