"""What an error asks of its author, where no other value fixes it."""

from ...model.changes import Change
from ...model.findings import Finding, FindingKind
from ...model.judgements import Action
from ...values.data import ABSENT, text_of
from ...values.versions import parse_release, parse_version

_ONLY_OTHERS_SETTLE = (
    FindingKind.NEEDS_APPROVAL,
    FindingKind.OUTSIDE_WINDOW,
    FindingKind.RATE,
    FindingKind.BUDGET,
    FindingKind.UNSEEN,
)
_ABOUT_A_WHOLE_FILE = (FindingKind.UNREADABLE, FindingKind.POLICY)


def action_without_repair(finding: Finding) -> Action:
    if finding.kind in _ONLY_OTHERS_SETTLE or finding.is_about_a_release or finding.needs_ci:
        return Action.ASK
    return Action.UNDO if finding.change or finding.kind in _ABOUT_A_WHOLE_FILE else Action.ASK


def is_rollback(change: Change) -> bool:
    if ABSENT in (change.old, change.new):
        return False
    old, new = (parse_release(text_of(each).rpartition("=")[2]) for each in (change.old, change.new))
    if not old or not new or old.repository != new.repository:
        return False
    was, now = parse_version(old.tag), parse_version(new.tag)
    return bool(was and now and now.order < was.order)
