"""Writes the repair, and says what it did."""

import os
import shlex
from dataclasses import replace

from ..check.guard import CheckRequest, Guard
from ..check.policy_choice import choose_policy
from ..policy.rows import Policy
from ..repo.proposals import Proposal
from ..report.phrases import edit_lines, printable
from ..report.view import Report
from ..values.plurals import count
from ..workspace.files_on_disk import write_all
from ..workspace.tree_secrets import mask_for_files
from .masked_patch import masked_patch
from .repaired_tree import fixed
from .work_tree import new_files, patch_between, save_patch


def run_fix(
    guard: Guard, proposal: Proposal, request: CheckRequest, trusted: Policy | None, may_undo: bool, only_shows: bool
) -> tuple[list[str], Report]:
    """The lines that tell what was done, or with `only_shows` the patch; and the check of what is then there."""
    before, root = proposal.tree, guard.repository.root or ""
    after, edits, has_undone, masks = fixed(guard, proposal, request, trusted, may_undo)
    left = replace(proposal, tree=after)
    choice = choose_policy(left, guard.policy_path, trusted)
    report = guard.check(left, request, choice)
    files = sorted(file for file in before.edits | after.edits if before.entry(file) != after.entry(file))
    written = new_files(root, files, before, after)
    if files and (only_shows or has_undone):
        masks = [*masks, mask_for_files(files, before, choice.ruling, guard.comparer)]
    if only_shows:
        return masked_patch(files, before, after, masks), report
    lines = [f"repaired {count(len(edits), 'value')}:", *edit_lines(edits), ""] if edits else []
    if has_undone:
        path = save_patch(guard.repository, patch_between(guard.repository, files, after, before))
        shown = os.path.relpath(path, root) if path.startswith(root + os.sep) else path
        lines += ["took out what no value can repair:", *masked_patch(files, after, before, masks), ""]
        lines += [printable(f"to bring it all back, run at the repository's root: git apply {shlex.quote(shown)}"), ""]
    write_all(written)
    if report.errors and not may_undo:
        lines += ["no other value fixes what is left; `gitops-guard fix --undo` would take it back", ""]
    return lines, report
