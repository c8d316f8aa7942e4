"""In a merge queue, a fault counts as already there only if the target branch has it.

GitHub can merge a whole group once its last entry passes, so that entry is checked for the whole group.
"""

from dataclasses import replace

from ..model.findings import ERROR
from ..model.judgements import Action, Advice, Judgement
from ..report.view import Report, Viewer
from ..rules.judge import Judged

_NOTE = "this is the merge queue's whole group, compared with the target branch: an entry ahead has a part in it"
_CURE = "queue it again once the entries ahead have merged or left the queue"
_ADVICE = Advice(_CURE, notes=((_NOTE,),), action=Action.ASK)


def faults_of_group(entry: Judgement, group: Judged) -> Judged:
    """Returns the group's judgement, with only the errors that are new or worse than the entry's own."""
    own = {error.key: error for error in entry.errors}
    added = [error for error in group.judgement.errors if error.key not in own or error.exceeds(own[error.key])]
    return group._replace(judgement=Judgement((), tuple(added)))


def without_warnings_for(entry: Judgement, group: Judgement) -> Judgement:
    """Returns the entry's judgement without the warnings that the group reports as errors.

    A fault from an entry ahead is already on this entry's base, so it gets only a warning there.
    """
    raised = {finding.key for finding in group.findings}
    kept = [finding for finding in entry.findings if entry.is_error(finding) or finding.key not in raised]
    return replace(entry, findings=tuple(kept))


def with_faults_of_group(entry: Report, group: Judged) -> Report:
    viewer = Viewer(group.comparison)
    added = [viewer.finding(finding, advice=_ADVICE) for finding in group.judgement.findings]
    if not added:
        return entry
    added.sort(key=lambda finding: (finding.file or "", finding.line or 0))
    warnings = [finding for finding in entry.findings if finding.severity != ERROR]
    repair = entry.repair and entry.repair._replace(passes=False)
    return replace(entry, findings=[*entry.errors, *added, *warnings], repair=repair)
