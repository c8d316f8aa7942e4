"""Decides which `action` an error asks of its author if no other value fixes it."""

from ...kube.workloads import REPLICA_KEYS
from ...model.changes import Change
from ...model.documents import Place
from ...model.findings import Finding, FindingKind
from ...model.judgements import Action
from ...values.data import ABSENT, text_of, value_at
from ...values.versions import parse_release, parse_version

_ONLY_OTHERS_SETTLE = (
    FindingKind.NEEDS_APPROVAL,
    FindingKind.OUTSIDE_WINDOW,
    FindingKind.RATE,
    FindingKind.BUDGET,
    FindingKind.UNSEEN,
)
_COUNTS_OF_PODS = (*REPLICA_KEYS, "maxreplicas", "maxreplicacount")
_ABOUT_A_WHOLE_FILE = (FindingKind.UNREADABLE, FindingKind.POLICY)


def may_be_repaired(finding: Finding) -> bool:
    return finding.kind in (FindingKind.OUT_OF_BOUNDS, FindingKind.INVARIANT) and not finding.has_no_effect


def action_without_repair(finding: Finding) -> Action:
    if finding.has_no_effect:
        return Action.UNDO
    if refuses_a_stop(finding) or finding.first_step:
        return Action.ASK
    if finding.kind in _ONLY_OTHERS_SETTLE or finding.is_about_a_release or finding.needs_ci:
        return Action.ASK
    return Action.UNDO if finding.change or finding.kind in _ABOUT_A_WHOLE_FILE else Action.ASK


def is_a_stop(place: Place) -> bool:
    """Whether the value scales a workload to 0. No other number would stop the workload, so a repair offers none."""
    is_a_count = bool(place.path) and str(place.path[-1]).lower() in _COUNTS_OF_PODS
    return is_a_count and text_of(value_at(place.doc.body, place.path)) == "0"


def refuses_a_stop(finding: Finding) -> bool:
    return may_be_repaired(finding) and any(map(is_a_stop, finding.suspects[:1]))


def is_rollback(change: Change) -> bool:
    if ABSENT in (change.old, change.new):
        return False
    old, new = (parse_release(text_of(value).rpartition("=")[2]) for value in (change.old, change.new))
    if not old or not new or old.repository != new.repository:
        return False
    was, now = parse_version(old.tag), parse_version(new.tag)
    return bool(was and now and now.order < was.order)
