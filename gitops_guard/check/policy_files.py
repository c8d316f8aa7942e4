"""Reads a policy from a tree."""

import os
import posixpath

from ..errors import GuardError, PolicyError
from ..model.comparisons import Unseen
from ..policy.load import load_policy
from ..policy.rules import DEFAULT_POLICY, Policy
from ..repo.proposals import Proposal
from ..repo.trees import Tree
from ..rules.invariants.kinds import KINDS
from ..values.globs import Globs
from .agent_files import agent_files

_MOST_NAMED = 3


def policy_path(written: str) -> str:
    path = posixpath.normpath(written.replace(os.sep, "/"))
    if os.path.isabs(written) or path.split("/")[0] == "..":
        cure = "give its path from the repository's root, or use --trusted-policy for a file on disk"
        raise GuardError(f"--policy {written} is not a place in the repository", cure)
    return path


def read_policy(tree: Tree, path: str, content: bytes | None = None) -> Policy | None:
    """Returns the tree's policy, or None if it has none.

    `content` replaces the text of the main file. Included files still come from the tree.
    """

    def read(file: str) -> bytes:
        entry = tree.entry(file)
        if not entry or not entry.is_file:
            raise PolicyError(file, 1, "a policy file cannot be a link or a submodule", "put the file itself here")
        return tree.blobs.get(entry)

    if content is None and not tree.entry(path):
        return None
    policy = load_policy(path, read(path) if content is None else content, KINDS, lambda: tree.entries, read)
    policy.agent_files = agent_files(tree)
    return policy


def trusted_policy_of(file: str, proposal: Proposal, path_in_base: str) -> Policy:
    with open(file, "rb") as stream:
        policy = read_policy(proposal.policy_tree, file, stream.read())
    assert policy
    # The repository's own policy stays a guardrail, and so does this file if it lies in the repository.
    root = proposal.repository.root if proposal.repository else None
    own = [os.path.relpath(os.path.realpath(file), root).replace(os.sep, "/")] if root else []
    policy.includes.append(Globs([path_in_base, *own]))
    return policy


def no_policy(path: str, where: str, tree: Tree) -> GuardError:
    cure = "draft one with `gitops-guard init` and commit it, or name another with --policy"
    names = (posixpath.basename(path), DEFAULT_POLICY)
    # Another policy is only suggested, never used: the choice must not depend on the folder that the command starts in.
    if others := sorted((each for each in tree.entries if posixpath.basename(each) in names), key=len)[:_MOST_NAMED]:
        cure = f"name it by its path from the repository's root: {' or '.join(f'--policy {each}' for each in others)}"
    return GuardError(f"there is no policy: {path} is not in {where}", cure)


def empty_source_error(policy: Policy, empty: Unseen) -> PolicyError:
    file, line = policy.environments[empty.environment or ""].source
    return PolicyError(file, line or 1, f"{empty.environment} finds nothing to build: {empty.problem}", empty.cure)
