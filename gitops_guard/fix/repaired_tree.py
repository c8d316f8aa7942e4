"""Works out the repaired tree in memory, before `fix` writes anything."""

from dataclasses import replace
from typing import NamedTuple

from ..check.guard import CheckRequest, Guard
from ..check.policy_choice import choose_policy
from ..check.repair.together import Undoer
from ..errors import GuardError
from ..model.findings import Finding, FindingKind
from ..model.judgements import Repair
from ..policy.rules import Policy
from ..repo.proposals import Proposal
from ..repo.trees import EditedTree
from ..report.masking import Mask
from ..report.view import EditView, Viewer
from ..rules.advice.least_capacity import LeastCapacity
from ..rules.judge import Judged

_MOST_ROUNDS = 8


class Fixed(NamedTuple):
    tree: EditedTree
    edits: list[EditView]
    has_undone: bool
    masks: list[Mask]
    would_leave_less: bool = False  # True if the result would leave less capacity; `tree` is then the proposal's


def fixed(guard: Guard, proposal: Proposal, request: CheckRequest, trusted: Policy | None, may_undo: bool) -> Fixed:
    """Returns the repaired tree. Undoing one edit may reveal a fault in another, so this runs in several rounds."""
    result = untouched = Fixed(proposal.tree, [], False, [])
    least = None
    for _ in range(_MOST_ROUNDS):
        trial = replace(proposal, tree=result.tree)
        choice = choose_policy(trial, guard.policy_path, trusted)
        judged, repair, repaired, judge = guard.repaired(trial, request, choice)
        _stop_if_unparsed(judged)
        undoer = Undoer(result.tree, judged, judge)
        least = least or undoer.least
        viewer = Viewer(judged.comparison)
        result.masks.append(viewer.mask)
        errors = _beyond_repair(judged.judgement.errors, repair) if may_undo else []
        undone = undoer.undo(errors).tree
        if undone.edits != result.tree.edits:
            result = result._replace(tree=undone, has_undone=True)
            continue
        if not repair or not repair.edits:
            break
        result = result._replace(tree=repaired, edits=[*result.edits, *map(viewer.edit, repair.edits)])
        if repair.passes:
            break
    if result.tree is proposal.tree:
        return result
    outcome = judged if result.tree is trial.tree else judge(result.tree)
    return untouched._replace(would_leave_less=True) if least and _passes_with_less(outcome, least) else result


def _passes_with_less(outcome: Judged, least: LeastCapacity) -> bool:
    """Tells whether the tree passes but leaves less capacity than before. Such a tree must not be written.

    This happens when a loss cannot be traced to any edit, so that no undo restores it.
    """
    return not outcome.judgement.errors and bool(least.of(outcome.environments).shortfalls())


def _beyond_repair(errors: list[Finding], repair: Repair | None) -> list[Finding]:
    """Returns the errors to undo.

    Invariants and the budget come last, since they may hold once other edits are gone.
    """
    left = [error for error in errors if not (repair and repair.settles(error))]
    return [error for error in left if error.kind not in (FindingKind.INVARIANT, FindingKind.BUDGET)] or left


def _stop_if_unparsed(judged: Judged) -> None:
    for fault in judged.comparison.unreadable:
        if fault.file and fault.content and not fault.in_base and not fault.render_problem:
            cause = f"{fault.file}{f':{fault.line}' if fault.line else ''} does not parse, so nothing was written"
            raise GuardError(cause, f"{fault.cure}, and run this again; `gitops-guard check` shows the fault")
