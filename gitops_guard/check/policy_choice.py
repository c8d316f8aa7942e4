"""Chooses the policy that judges a proposal.

That is the base's policy, unless the change adds the first policy or corrects an invalid one.
"""

from dataclasses import dataclass, field, replace

from ..errors import PolicyError
from ..model.findings import WARNING, Finding, FindingKind, Source
from ..policy.load import SHARED_KEYS
from ..policy.rules import Policy
from ..read.files import read_file
from ..repo.proposals import Proposal
from ..repo.trees import EditedTree
from ..rules.rule_set import RuleSet
from ..values.data import map_at
from .policy_files import no_policy, read_policy


@dataclass(slots=True)
class PolicyChoice:
    base: Policy | None
    proposed: Policy | None = None  # None unless the proposal edits the policy and leaves a valid one
    findings: list[Finding] = field(default_factory=list)
    is_removed: bool = False
    is_trusted: bool = False

    @property
    def ruling(self) -> Policy:
        """The policy that names the people and approvers: the base's, never one that is not yet in force."""
        assert self.base or self.proposed
        return self.base or Policy(file=self.proposed.file if self.proposed else "")

    @property
    def trusted(self) -> Policy | None:
        return self.base if self.is_trusted else None

    def rule_set(self, is_restricted: bool) -> tuple[RuleSet, Policy]:
        """Returns the rules to apply, and the policy whose `environments` and `ignore` define the proposed side."""
        base, proposed = self.base, self.proposed
        if not base:
            assert proposed
            rules = Policy(file=proposed.file, owner=proposed.owner)
            return RuleSet(rules, proposed.invariants, proposed.invariants, has_list=False), proposed
        if is_restricted or not proposed or self.is_trusted:
            return RuleSet(base, base.invariants), base
        old, new = ({each.meaning for each in policy.invariants} for policy in (base, proposed))
        moved = frozenset(name for name, spec in base.windows.items() if repr(spec) != repr(proposed.windows.get(name)))
        invariants = [replace(each, moved_windows=moved) for each in proposed.invariants]
        added = [each for each in invariants if each.meaning not in old]
        return RuleSet(base, invariants, added, [each for each in base.invariants if each.meaning not in new]), proposed


def choose_policy(proposal: Proposal, path: str, trusted: Policy | None = None) -> PolicyChoice:
    tree = proposal.tree
    try:
        base = trusted or read_policy(proposal.policy_tree, path)
    except PolicyError as error:
        return _for_invalid_base(proposal, path, error)
    if not base:
        # A branch may still have a policy that the base has since removed. So it counts only if the proposal edits it.
        proposed = read_policy(tree, path) if path in tree.edits else None
        if not proposed:
            raise no_policy(path, "the base", tree)
        return PolicyChoice(None, proposed, [_not_in_force(path, "the base has no policy")])
    policies = PolicyChoice(base, None, is_trusted=trusted is not None)
    if any(each == path or base.is_policy_file(each) for each in tree.edits):
        try:
            policies.proposed = read_policy(_as_landed(proposal), path)
            policies.is_removed = not policies.proposed and path in tree.edits
        except PolicyError as error:
            message, source = f"the proposed policy is not valid: {error.problem}", Source(error.file, error.line)
            content = tree.read(error.file) if tree.entry(error.file) else b""
            policies.findings.append(
                Finding(FindingKind.POLICY, message, error.cure, owner=base.owner, source=source, content=content)
            )
    return policies


def _as_landed(proposal: Proposal) -> EditedTree:
    return EditedTree(proposal.policy_tree, proposal.tree.edits)


def _for_invalid_base(proposal: Proposal, path: str, error: PolicyError) -> PolicyChoice:
    """Accepts a change that only corrects the base's invalid policy. Raises `error` for any other change."""
    edits = proposal.tree.edits
    if path not in edits and error.file not in edits:
        raise error
    proposed = read_policy(_as_landed(proposal), path)
    if not proposed or not all(_stays_policy(proposal, proposed, each, (path, error.file)) for each in edits):
        error.cure = f"{error.cure}; fix the base's policy in a change that touches nothing else"
        raise error
    return PolicyChoice(None, proposed, [_not_in_force(path, f"the base's policy is not valid ({error.cause})")])


def _stays_policy(proposal: Proposal, proposed: Policy, path: str, known: tuple[str, ...]) -> bool:
    """Whether an edited file is a policy file on each side that has it.

    Otherwise `include` could name a manifest that the change deletes, or drop a file that then becomes a manifest.
    """
    if proposal.tree.entry(path) and not proposed.is_policy_file(path):
        return False
    base = proposal.tree.base
    entry = base.entry(path)
    if not entry or path in known:
        return True
    docs = read_file("policy.yaml", base.read(path)).docs if entry.is_file else None
    keys = {key for doc in docs or () for key in map_at(doc.body)}
    return "version" in keys and keys <= {"version", "owner", *SHARED_KEYS}


def _not_in_force(path: str, reason: str) -> Finding:
    message = f"{reason}, so the list is not yet in force; only the proposed invariants are applied"
    return Finding(
        FindingKind.POLICY,
        message,
        "have a person read it and merge it into the base, which is by default the remote's default branch; "
        "to try it before that, commit it, and pass --base HEAD",
        WARNING,
        source=Source(path),
    )
