"""Runs the steps of a check: compares the base with the proposal, judges the changes, and builds the report."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..compare.comparer import Comparer
from ..errors import GuardError, MachineFault
from ..model.comparisons import Comparison
from ..model.context import Approval, Context, Contributor, Past
from ..model.findings import WARNING, Finding, FindingKind, Source
from ..model.judgements import Judgement, Repair
from ..model.secrets import Secrets
from ..policy.rules import DEFAULT_POLICY, Policy
from ..render.remote.settings import FetchSettings, refuse_cache_in_work_tree
from ..repo.git import Repository
from ..repo.proposals import Proposal, between_commits
from ..repo.trees import Blobs, EditedTree
from ..report.masking import Mask
from ..report.view import Report, build_report
from ..rules.trust import approvals_of, trust_of
from .history import History
from .hook import as_hook_judges
from .policy_choice import PolicyChoice, choose_policy
from .policy_files import empty_source_error, policy_path

if TYPE_CHECKING:
    from ..render.renderer import RenderProgress
    from ..rules.judge import Judged

# A check needs these only once its builds have run, so it imports them while it waits for a slow one.
_NEEDED_LATER = ("..read.libyaml", "..compare.tree_comparison", "..compare.rendering", "..rules.judge")


class CheckRequest(NamedTuple):
    """The facts about a change that the caller supplies, such as the time, the author and the approvals."""

    now: datetime
    author: str | None = None
    is_agent: bool = False
    branch: str | None = None
    head: str | None = None  # an approval counts only if it is of this commit
    approvals: Sequence[Approval] = ()
    environments: Collection[str] | None = None  # judge only these
    # Where else to look for the author and for signs of an agent: `checkout` adds git's settings and the variables.
    evidence: Literal["none", "commits", "checkout"] = "checkout"
    past: Past | None = None  # used instead of git's history
    is_past: bool = False  # the change is an old commit, in which a source of today's policy may find nothing
    contributors: Sequence[Contributor] = ()
    queue_target: str | None = None  # in a merge queue, the target branch's commit that the entries ahead build on
    wants_repair: bool = True


class Repaired(NamedTuple):
    judged: "Judged"
    repair: Repair | None  # None if none was looked for
    tree: EditedTree  # the proposal, with the repair's edits
    judge: Callable[[EditedTree], "Judged"]  # judges another tree in the same way


class Guard:
    """Holds the state of one run: the files read, parsed and rendered.

    `repository` is None when comparing two folders.
    """

    def __init__(
        self,
        repository: Repository | None,
        environ: Mapping[str, str],
        policy: str = DEFAULT_POLICY,
        fetching: FetchSettings = FetchSettings(),
        progress: "RenderProgress | None" = None,
    ) -> None:
        self.policy_path, self._environ = policy_path(policy), environ
        if repository:
            repository.fetcher.is_offline = fetching.is_offline
            fetching = fetching._replace(work_trees=(repository.root,) if repository.root else ())
        refuse_cache_in_work_tree(fetching, environ)
        self.blobs, self.comparer = Blobs(repository), Comparer(environ, fetching, progress, _import_ahead)
        self._history = History(self.comparer, self.blobs)

    @property
    def repository(self) -> Repository:
        assert self.blobs.repository
        return self.blobs.repository

    def masked(self, text: str) -> str:
        """Masks a message that is printed outside any report.

        A Flux variable may put a Secret's value into a chart's address.
        """
        return Mask(Secrets(carried=self.comparer.secret_values)).message(text)

    @contextmanager
    def masking_errors(self) -> Iterator[None]:
        try:
            yield
        except GuardError as error:
            if self.comparer.secret_values:
                error.cause = self.masked(error.cause)
            raise

    def context(self, proposal: Proposal, policy: Policy, request: CheckRequest) -> Context:
        """Builds the Context. No other code does, so all commands agree on who is restricted."""
        author, branch, variables = request.author, request.branch, frozenset[str]()
        if request.evidence == "checkout":
            variables = frozenset(name for name, value in self._environ.items() if value)
            if repository := self.blobs.repository:
                author = repository.line("config", "user.email") if author is None else author
                branch = branch or (repository.branch_of(proposal.revision) if policy.people else None)
        commits = proposal.commits if policy.people and request.evidence != "none" else []
        past = request.past or cache(partial(self._history.changes, policy, proposal.base, request.now))
        head = request.head or proposal.head
        return Context(
            request.now,
            author,
            request.is_agent,
            branch,
            head,
            commits,
            variables,
            request.approvals,
            past,
            cache(partial(self._base_of, proposal, policy)),
            request.contributors,
        )

    def _base_of(self, proposal: Proposal, policy: Policy, environment: str) -> Comparison:
        unedited = EditedTree(proposal.tree.base, {})
        names = self.comparer.expanded(policy, proposal.tree.base).environments.keys() & {environment}
        return self.comparer.compare(policy, unedited, None, names, True, proposal.is_staged)

    def check(self, proposal: Proposal, request: CheckRequest, choice: PolicyChoice | None = None) -> Report:
        """Judges a proposal and returns the report. Uses the base's policy, unless the caller passes a `choice`."""
        choice = choice or choose_policy(proposal, self.policy_path)
        with self.masking_errors():
            judged, repair, *_ = self.repaired(proposal, request, choice)
        if not request.queue_target or request.queue_target == proposal.base or not proposal.head:
            return _report(judged, repair, proposal)
        from .merge_queue import faults_of_group, with_faults_of_group, without_warnings_for

        group = faults_of_group(judged.judgement, self._judge_group(request.queue_target, proposal.head, request))
        judged = judged._replace(judgement=without_warnings_for(judged.judgement, group.judgement))
        return with_faults_of_group(_report(judged, repair, proposal), group)

    def repaired(self, proposal: Proposal, request: CheckRequest, choice: PolicyChoice) -> Repaired:
        """Judges a proposal, and searches for a repair if the request wants one."""
        errors_of_head = cache(partial(self._errors_of_head, proposal, request, choice))
        context = self.context(proposal, choice.ruling, request)
        policy_files = list(filter(choice.ruling.is_policy_file, proposal.tree.edits))

        def judge_tree(tree: EditedTree) -> "Judged":
            trial, trial_choice = replace(proposal, tree=tree), choice
            if any(tree.entry(path) != proposal.tree.entry(path) for path in policy_files):
                trial_choice = choose_policy(trial, self.policy_path, choice.trusted)
            judged = self._judge(trial, request, trial_choice, context)
            if proposal.is_staged:
                return judged._replace(judgement=as_hook_judges(judged.judgement, errors_of_head))
            return judged

        judged = judge_tree(proposal.tree)
        if not request.wants_repair or request.is_past:
            return Repaired(judged, None, proposal.tree, judge_tree)
        if not judged.judgement.errors:
            return Repaired(judged, Repair(passes=True), proposal.tree, judge_tree)
        from .repair.plan import repair_of

        return Repaired(judged, *repair_of(proposal.tree, judged, judge_tree), judge_tree)

    def _judge_group(self, target: str, head: str, request: CheckRequest) -> "Judged":
        """Judges a merge queue's whole group, by the invariants only.

        The list depends on who wrote each entry, and each entry's own run has already applied it.
        """
        group = between_commits(self.blobs, target, head)
        return self._judge(group, request, choose_policy(group, self.policy_path), with_list=False)

    def _judge(
        self,
        proposal: Proposal,
        request: CheckRequest,
        choice: PolicyChoice,
        context: Context | None = None,
        with_list: bool = True,
    ) -> "Judged":
        context = context or self.context(proposal, choice.ruling, request)
        trust = trust_of(choice.ruling, context)
        trust = trust if with_list else trust._replace(is_restricted=False)
        rule_set, proposed = choice.rule_set(trust.is_restricted)
        ruling = self.comparer.sides(rule_set.policy, rule_set.policy, proposal.tree).proposed
        rule_set = rule_set._replace(policy=ruling)
        everything = bool(rule_set.new or rule_set.retired)
        only = self._with_new_clusters(request.environments, proposed, choice.base or proposed, proposal.tree)
        comparison = self.comparer.compare(proposed, proposal.tree, choice.base, only, everything, proposal.is_staged)
        if comparison.empty_sources and not request.is_past and not all(map(proposed.is_policy_file, comparison.files)):
            raise empty_source_error(proposed, comparison.empty_sources[0])
        from ..rules.judge import judge  # imported late; see `_NEEDED_LATER`

        judged = judge(rule_set, comparison, context, trust)
        judgement = replace(judged.judgement, findings=(*choice.findings, *judged.judgement.findings))
        if choice.base and rule_set.invariants and proposed.ignore.patterns != choice.base.ignore.patterns:
            from .newly_ignored import hidden_by_ignore

            unignored = replace(proposed, ignore=choice.base.ignore)
            wider = self.comparer.compare(unignored, proposal.tree, choice.base, only, True, proposal.is_staged)
            level = choice.base.unseen
            hidden = list(
                hidden_by_ignore(proposed, rule_set.invariants, wider, judgement.findings, context.now, level)
            )
            judgement = judgement.adding(hidden).waiving(approvals_of(hidden, choice.base, trust, False))
            holders = [doc for change in wider.changes for doc in change.docs]
            judged = judged._replace(comparison=judged.comparison.with_secrets(Secrets(holders=holders)))
        return judged._replace(judgement=judgement.adding(self._about_proposal(proposal, choice, judgement)))

    def _with_new_clusters(
        self, only: Collection[str] | None, policy: Policy, base_policy: Policy, tree: EditedTree
    ) -> Collection[str] | None:
        """Returns the environments to judge: `only`, plus any cluster that the change adds.

        If CI runs one job for each environment, no job names the new cluster, so it would never be judged.
        """
        if only is None:
            return None
        base, proposed = self.comparer.sides(policy, base_policy, tree)
        present = (name for name, environment in proposed.environments.items() if not environment.is_absent)
        return [*only, *(name for name in present if name in base.environments and base.environments[name].is_absent)]

    def _about_proposal(self, proposal: Proposal, choice: PolicyChoice, judgement: Judgement) -> Iterator[Finding]:
        """Yields the findings that come from no rule, but from git, the cache or the choice of policy."""
        policy_file = Source(self.policy_path)
        if choice.is_removed and not any(error.kind is FindingKind.GUARDRAIL for error in judgement.errors):
            cure = "keep it; to stop using the guard, remove its check first"
            yield Finding(FindingKind.POLICY, "the change removes the policy", cure, source=policy_file)
        if proposal.conflicts:
            files, source = ", ".join(proposal.conflicts[:5]), Source(proposal.conflicts[0])
            message = f"the change conflicts with the base in {files}, so it is judged from where it left it"
            yield Finding(FindingKind.CONFLICT, message, "merge or rebase, and check again", WARNING, source=source)
        if proposal.no_base:
            message = f"nothing is staged, and the branch's commits were not judged: {proposal.no_base.cause}"
            cure = "in CI, judge them with the Action, or fetch the whole history and name the base with --base"
            yield Finding(FindingKind.UNKNOWN, message, cure, WARNING, source=policy_file)
        for copy in self.comparer.old_copies:
            cure = "the server may have other content by now, so check again once it answers"
            detail = {"cached_seconds": round(copy.age)}
            yield Finding(FindingKind.UNREADABLE, str(copy), cure, WARNING, source=policy_file, detail=detail)

    def _errors_of_head(self, proposal: Proposal, request: CheckRequest, choice: PolicyChoice) -> list[Finding]:
        """Returns the errors that the branch's commits already have, without the staged edits."""
        if not proposal.tip or not proposal.fork or proposal.tip == proposal.fork:
            return []
        committed = replace(proposal, tree=between_commits(self.blobs, proposal.fork, proposal.tip).tree)
        try:
            earlier = choose_policy(committed, self.policy_path, choice.trusted)
            return self._judge(committed, request, earlier).judgement.errors
        except MachineFault:
            raise
        except GuardError:
            # HEAD cannot be judged, so it excuses nothing.
            return []


def _import_ahead() -> None:
    for name in _NEEDED_LATER:
        import_module(name, __package__)


def _report(judged: "Judged", repair: Repair | None, proposal: Proposal) -> Report:
    judgement, comparison, trust, policy, environments = judged
    advice = None
    if judgement.findings:
        from ..rules.advice.help import advise

        advice = advise(judgement, repair, environments, policy, trust.is_restricted, comparison.secrets.files)
    return build_report(judgement, comparison, trust, proposal.base, proposal.head, advice, repair)
