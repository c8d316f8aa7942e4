"""Turns each of the four ways to name a change into a `Proposal`: two revisions, work tree, index or two folders."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..errors import GuardError
from ..model.context import Commit
from .git import Repository
from .trees import Blobs, EditedTree, Tree, commit_tree, edits_between, folder_tree, staged_edits, work_tree_edits


@dataclass
class Proposal:
    tree: EditedTree  # the proposed files, as edits to the tree that they are compared with
    policy_tree: Tree  # the tip of the base
    base: str | None = None
    head: str | None = None
    tip: str | None = None  # the change's last commit, where it has any
    fork: str | None = None  # the commit that the proposal is compared with
    revision: str = "HEAD"  # as the user named it, which may show its branch
    conflicts: list[str] = field(default_factory=list)
    is_staged: bool = False
    no_base: GuardError | None = None  # if set, why the base is unknown and HEAD is used instead

    @property
    def repository(self) -> Repository | None:
        return self.tree.blobs.repository

    @cached_property
    def commits(self) -> list[Commit]:
        return self.repository.log(self.tip, f"^{self.base}") if self.repository and self.tip and self.base else []


def between_commits(blobs: Blobs, old: str, new: str) -> Proposal:
    """Returns the proposal that compares two commits' trees directly, with no merge."""
    assert blobs.repository
    blobs.repository.fetcher.expect((old, new))
    base = commit_tree(blobs, old)
    return Proposal(EditedTree(base, edits_between(blobs.repository, old, new)), base, old, new, new, old)


def of_revisions(blobs: Blobs, base: str | None, head: str) -> Proposal:
    """Returns the proposal that would land: the head, merged into the tip of the base."""
    repository = blobs.repository
    assert repository
    base_id = repository.commit(base) if base else repository.default_branch()
    head_id = repository.commit(head)
    fork = repository.merge_base(base_id, head_id)
    repository.fetcher.expect((fork, base_id, head_id))
    landed, conflicts = (head_id, []) if fork == base_id else repository.merge(base_id, head_id)
    proposal = between_commits(blobs, *((fork, head_id) if conflicts else (base_id, landed)))
    if conflicts:
        proposal.policy_tree = commit_tree(blobs, base_id)
    proposal.base, proposal.head, proposal.tip = base_id, head_id, head_id
    proposal.revision, proposal.conflicts = head, conflicts
    return proposal


def of_checkout(blobs: Blobs, base: str | None, staged: bool) -> Proposal:
    """Returns the proposal that compares the work tree or the index with the commit where it left the base."""
    repository = blobs.repository
    assert repository
    if not repository.root:
        raise GuardError("this repository has no work tree", "name two commits with --base and --head")
    tip = repository.find_commit("HEAD")
    if not tip and staged and not base:
        nothing = Tree(blobs)
        return Proposal(EditedTree(nothing, staged_edits(repository, repository.empty_tree())), nothing, is_staged=True)
    try:
        base_id = repository.commit(base) if base else repository.default_branch()
        tip = tip or repository.commit("HEAD")
        # In the middle of a merge, the commits that are being merged in are not part of the proposal.
        merging = filter(None, map(repository.find_commit, ["MERGE_HEAD"]))
        fork = tip if tip == base_id else repository.merge_base(base_id, tip, *merging)
    except GuardError as error:
        # `pre-commit run --all-files` in CI has a shallow clone and nothing staged, so it is compared with HEAD.
        if base or not (staged and tip and repository.shallow_commits) or staged_edits(repository, tip):
            raise
        return replace(of_checkout(blobs, tip, staged), no_base=error)
    repository.fetcher.expect((fork, base_id, tip))
    before = commit_tree(blobs, fork)
    edits = staged_edits(repository, fork) if staged else work_tree_edits(blobs, fork)
    policy_tree = before if fork == base_id else commit_tree(blobs, base_id)
    return Proposal(EditedTree(before, edits), policy_tree, base_id, None, tip, fork, is_staged=staged)


def of_folders(blobs: Blobs, before: str, after: str) -> Proposal:
    old, new = folder_tree(blobs, before), folder_tree(blobs, after)
    return Proposal(EditedTree(old, {path: new.entry(path) for path in old.entries | new.entries}), old)


def work_tree(blobs: Blobs) -> EditedTree:
    """Returns the current files of the work tree, even if the repository has no commits."""
    repository = blobs.repository
    assert repository
    if not repository.root:
        raise GuardError("this repository has no work tree", "run it in a checkout")
    if tip := repository.find_commit("HEAD"):
        repository.fetcher.expect([tip])
        return EditedTree(commit_tree(blobs, tip), work_tree_edits(blobs, tip))
    return EditedTree(Tree(blobs), work_tree_edits(blobs, repository.empty_tree()))
