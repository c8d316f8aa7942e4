"""Judges each change against the forbids, the guardrails and the permits, in that order."""

from collections import defaultdict
from collections.abc import Sequence

from ...model.changes import Change
from ...model.comparisons import Comparison, EnvironmentDiff
from ...model.documents import Place
from ...model.findings import WARNING, Finding, FindingKind
from ...model.judgements import Judgement
from ...policy.rules import ListRule, Policy
from ..wording import action, one_of
from .cause_and_effect import CauseAndEffect
from .effect_findings import finding_for_itself, findings_for_refused
from .forbidden_env import altering_variables
from .forbids import binds, by_forbid, forbidden, in_force, stopped, stopped_by_manifest
from .permits import PermitList

# For each change, the forbids that stop it, in the policy's order.
Stops = dict[Change, dict[ListRule, None]]


def judge_changes(diff: EnvironmentDiff, permit_list: PermitList, follows_variables: bool = True) -> Judgement:
    """Judges the changes in one environment.

    With `follows_variables`, a forbid with `env` also looks at the ConfigMaps and Secrets that a container reads.
    """
    stops, findings = _stops(diff, permit_list, follows_variables)
    for change in diff.implied:
        findings += _forbidden(change, list(stops.get(change, ())), permit_list)
    stopped_changes = {change for change in diff.changes if _is_stopped(change, stops, permit_list)}
    levels = CauseAndEffect(diff, permit_list, stopped_changes)
    allowed: dict[Change, str] = {}
    refused_in_levels: list[Change] = []
    for change in diff.changes:
        if change in stops or change in stopped_changes:
            findings += _refusals(change, list(stops.get(change, ())), permit_list)
        if change in stopped_changes:
            continue
        if permit := levels.permit_for(change):
            allowed[change] = permit.id
        elif levels.judges(change):
            refused_in_levels.append(change)
        else:
            findings.append(finding_for_itself(change, levels))
    findings += findings_for_refused(refused_in_levels, levels)
    return Judgement(tuple(diff.changes), tuple(findings), allowed)


def judge_edits(comparison: Comparison, permit_list: PermitList) -> Judgement:
    """Applies the guardrails and the forbids with `file` to the edits that the list sees only through their effects.

    The judgement lists only the refused edits as its changes.
    """
    by_environment: dict[str, list[Change]] = defaultdict(list)
    for change, readers in comparison.edits:
        for environment in readers or [""]:
            by_environment[environment].append(change)
    stops: Stops = defaultdict(dict)
    for environment, edits in by_environment.items():
        for forbid, selected in by_forbid(edits, permit_list, environment).items():
            for change in stopped(forbid, selected, environment) if forbid.selector.file else ():
                alters_no_field = forbid.has_target and change.operation == "change" and not change.path
                if not alters_no_field and in_force(forbid, permit_list):
                    stops[change][forbid] = None
    refusals = {change: _refusals(change, list(stops.get(change, ())), permit_list) for change, _ in comparison.edits}
    refused = tuple(change for change, findings in refusals.items() if findings)
    return Judgement(refused, tuple(finding for change in refused for finding in refusals[change]))


def _stops(diff: EnvironmentDiff, permit_list: PermitList, follows_variables: bool) -> tuple[Stops, list[Finding]]:
    """Returns the changes that the forbids stop, and a warning for each source of variables that they cannot read."""
    stops: Stops = defaultdict(dict)
    warnings = []
    all_changes = [*diff.changes, *diff.implied]
    selected = by_forbid(all_changes, permit_list, diff.environment)
    rendered = [change for change in all_changes if change.doc.is_rendered]
    for forbid in permit_list.policy.forbids:
        changes = selected.get(forbid, [])
        if forbid.values:
            # The policy's text names the forbidden fields, but nothing deploys it. It is a guardrail instead.
            changes = [change for change in changes if not permit_list.policy.is_policy_file(change.doc.file or "")]
        hits: list[Change | Place] = list(stopped(forbid, changes, diff.environment))
        hits += stopped_by_manifest(forbid, rendered, diff.before)
        if follows_variables:
            hits += altering_variables(forbid, diff, changes)
        if not hits or not in_force(forbid, permit_list):
            continue
        for hit in hits:
            if isinstance(hit, Change):
                stops[hit][forbid] = None
            else:
                warnings.append(_passed_over(forbid, hit, diff.environment))
    return stops, warnings


def _is_stopped(change: Change, stops: Stops, permit_list: PermitList) -> bool:
    """Whether a forbid or a guardrail refuses the change, so that the permits need not judge it."""
    is_forbidden = any(binds(forbid, permit_list) for forbid in stops.get(change, ()))
    return is_forbidden or _guardrail_of(change, permit_list.policy) is not None


def _refusals(change: Change, forbids: Sequence[ListRule], permit_list: PermitList) -> list[Finding]:
    """Returns the findings of the forbids and the guardrails. If a forbid gives an error, only that is returned."""
    findings = _forbidden(change, forbids, permit_list)
    file = _guardrail_of(change, permit_list.policy)
    if file is None or any(binds(forbid, permit_list) for forbid in forbids):
        return findings
    return [*findings, _guardrail(change, file, permit_list.policy)]


def _forbidden(change: Change, forbids: Sequence[ListRule], permit_list: PermitList) -> list[Finding]:
    binding = [forbid for forbid in forbids if binds(forbid, permit_list)]
    return [forbidden(forbid, change, permit_list) for forbid in binding[:1] or forbids]


def _guardrail_of(change: Change, policy: Policy) -> str | None:
    return next((doc.file for doc in change.docs if doc.file and policy.is_guardrail(doc.file)), None)


def _guardrail(change: Change, file: str, policy: Policy) -> Finding:
    subject = "it" if change.doc.label == file else file
    what = "part of the policy" if policy.is_policy_file(file) else "a guardrail"
    ask = f", and ask {policy.owner or 'a person'} to make this change"
    if approvers := policy.approvers.wanted:
        ask = f" here; in a pull request that touches nothing else, {one_of(approvers)} may approve it"
    predicate = f"is not allowed: {subject} is {what}"
    return Finding(
        FindingKind.GUARDRAIL,
        f"{action(change)} {predicate}",
        f"undo it{ask}",
        why="A change may not alter what checks it.",
        owner=policy.owner,
        environment=change.environment,
        change=change,
        predicate=predicate,
        group_remedy=f"undo them{ask}",
    )


def _passed_over(forbid: ListRule, entry: Place, environment: str | None) -> Finding:
    message = f"{entry.doc.label} takes variables from a source that is not in the repository"
    remedy = "make sure that it does not set what this rule forbids"
    return forbid.finding(FindingKind.UNKNOWN, message, remedy, severity=WARNING, environment=environment, place=entry)
