"""Runs `verify` once: takes two commits and returns a report."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ..check.guard import CheckRequest, Guard
from ..check.policy_choice import choose_policy
from ..errors import GuardError
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.findings import ERROR
from ..model.judgements import Judgement
from ..policy.rules import Policy
from ..repo.git import Repository
from ..repo.proposals import Proposal, between_commits
from ..report.masking import without_url_passwords
from ..report.view import Report, StageView, build_report
from ..rules.judge import unreadable_findings
from ..rules.trust import AuthorTrust, trust_of
from .cluster import Cluster
from .expectations import plan_of
from .kubectl import Kubectl
from .outages import StageProgress
from .prometheus import Prometheus
from .soak import Soak
from .stages import STAGES, Verification, nothing_to_verify


@dataclass(frozen=True, slots=True)
class VerifyOptions:
    base: str
    head: str
    environments: tuple[str, ...]
    context: str | None
    namespace: str | None
    prometheus: str | None
    restart: bool
    timeout: int


def verify(guard: Guard, options: VerifyOptions, progress: StageProgress) -> Report:
    base, head = guard.repository.commit(options.base), guard.repository.commit(options.head)
    proposal = between_commits(guard.blobs, base, head)
    choice = choose_policy(proposal, guard.policy_path)
    trust = _trust(guard, proposal, choice.ruling)
    rule_set, policy = choice.rule_set(trust.is_restricted)
    comparison = guard.comparer.compare(policy, proposal.tree, choice.base, options.environments or None)
    # The list was checked before the merge, so here only an unreadable file or build is an error.
    findings = list(unreadable_findings(comparison.unreadable))
    stages = [StageView(name, "skipped") for name in STAGES]
    if not any(finding.severity == ERROR for finding in findings):
        comparison = _without_policy_files(comparison, policy)
        _refuse_unless_one_environment(comparison, options.environments)
        soak, kubectl = (
            Soak(policy, _prometheus(policy, options.prometheus)),
            Kubectl(options.context, options.namespace),
        )
        plan = plan_of(comparison.diffs, kubectl.namespace, with_outside_files=not options.environments)
        if not plan.expectations:
            raise nothing_to_verify(plan.unverifiable)
        progress("cluster", f"context {kubectl.context}" if kubectl.context else "this pod's own")
        run = Verification(
            Cluster(kubectl), plan, soak, rule_set.invariants, options.restart, options.timeout, progress
        )
        run.run()
        findings += run.findings
        stages = run.stages
    report = build_report(Judgement(tuple(comparison.changes), tuple(findings)), comparison, trust, base, head)
    report.stages = [replace(stage, lines=tuple(map(without_url_passwords, stage.lines))) for stage in stages]
    report.undo = undo_command(guard.repository, base, head) if report.errors else None
    return report


def _trust(guard: Guard, proposal: Proposal, policy: Policy) -> AuthorTrust:
    """Returns the trust of the most restricted author. As in `check`, only a person may bring a new policy."""
    authors = dict.fromkeys(
        commit.author_email for commit in proposal.commits if policy.people and len(commit.parents) < 2
    )
    requests = [CheckRequest(datetime.now(UTC), author, evidence="commits") for author in authors or [""]]
    return max(
        (trust_of(policy, guard.context(proposal, policy, request)) for request in requests),
        key=lambda one: one.is_restricted,
    )


def _without_policy_files(comparison: Comparison, policy: Policy) -> Comparison:
    def narrowed(diff: EnvironmentDiff) -> EnvironmentDiff:
        deployed = [change for change in diff.changes if not policy.is_policy_file(change.doc.file or "")]
        return replace(diff, changes=deployed)

    environments = [narrowed(diff) for diff in comparison.environments]
    return replace(comparison, outside=narrowed(comparison.outside), environments=environments)


def _refuse_unless_one_environment(comparison: Comparison, environments: tuple[str, ...]) -> None:
    if not comparison.changes:
        raise nothing_to_verify([])
    changed = [diff.environment for diff in comparison.diffs if diff.environment and diff.changes]
    if len(changed) > 1 and not environments:
        cure = "name the one that this cluster runs with --environment; repeat it if it runs several"
        raise GuardError(f"the change alters several environments: {', '.join(changed)}", cure)


def _prometheus(policy: Policy, url: str | None) -> Prometheus | None:
    if not (policy.verify.indicators or policy.verify.alerts):
        return None
    if not url:
        cause = f"{policy.verify.source}: the policy has indicators or alerts, and there is no Prometheus to ask"
        raise GuardError(cause, "give its URL with --prometheus")
    return Prometheus(url)


def undo_command(repository: Repository, base: str, head: str) -> str:
    commits = repository.log("--first-parent", head, f"^{base}")
    if not commits or commits[-1].parents[:1] != (base,):
        # The base is not a first-parent ancestor of the head, so no list of commits adds up to the difference.
        return f"git diff --binary {head} {base} | git apply --index"
    if any(len(commit.parents) > 1 for commit in commits):
        return f"git revert -m 1 {' '.join(commit.id for commit in commits)}"
    return f"git revert {head}" if len(commits) == 1 else f"git revert {base}..{head}"
