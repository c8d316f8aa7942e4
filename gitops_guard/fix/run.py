"""Runs `fix`: writes the repair, and reports what it did."""

from dataclasses import replace

from ..check.guard import CheckRequest, Guard
from ..check.policy_choice import choose_policy
from ..policy.rules import Policy
from ..repo.proposals import Proposal
from ..report.phrases import edit_lines
from ..report.view import Report
from ..values.plurals import count
from ..workspace.files_on_disk import write_all
from ..workspace.held_signals import holding_signals
from ..workspace.tree_secrets import mask_for_files
from .masked_patch import masked_patch
from .progress import Progress
from .repaired_tree import fixed
from .work_tree import new_files, patch_between, save_patch


def run_fix(
    guard: Guard,
    proposal: Proposal,
    request: CheckRequest,
    trusted: Policy | None,
    may_undo: bool,
    only_shows: bool,
    progress: Progress,
) -> tuple[list[str], Report]:
    """Returns the lines to print, and the report of `check` on the repaired tree.

    The lines say what was done. With `only_shows`, nothing is written and the lines are the patch.
    """
    before = proposal.tree
    after, edits, has_undone, masks, would_leave_less = fixed(guard, proposal, request, trusted, may_undo)
    left = replace(proposal, tree=after)
    choice = choose_policy(left, guard.policy_path, trusted)
    report = guard.check(left, request, choice)
    files = sorted(file for file in before.edits | after.edits if before.entry(file) != after.entry(file))
    written = new_files(guard.repository, files, before, after)
    if files and (only_shows or has_undone):
        masks = [*masks, mask_for_files(files, before, choice.ruling, guard.comparer)]
    if only_shows:
        return masked_patch(files, before, after, masks), report
    lines = [f"repaired {count(len(edits), 'value')}:", *edit_lines(edits), ""] if edits else []
    if has_undone:
        lines += [
            "undid these edits, because no other value makes them pass:",
            *masked_patch(files, after, before, masks),
            "",
        ]
        patch = patch_between(guard.repository, files, after, before)
        with holding_signals():
            progress.saved_patch = save_patch(guard.repository, patch)
        lines += [progress.how_to_bring_back(), ""]
    progress.planned = list(written)
    write_all(written, progress.written.append)
    if would_leave_less:
        lines += ["nothing was written: the result would leave less than before, so undo the whole change", ""]
    elif report.errors and not may_undo:
        lines += ["no other value fixes the remaining errors; `gitops-guard fix --undo` would undo those edits", ""]
    return lines, report
