"""Works out from a job's event which change to judge, who made it, and who approved it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from ..check.guard import CheckRequest
from ..errors import GuardError
from ..policy.rules import Policy
from ..repo import proposals
from ..repo.proposals import Proposal
from ..repo.trees import Blobs
from .api import Api, ApiError
from .clone import Clone
from .contributors import contributors_of
from .event import CHANGE_EVENTS, Event, PullRequest, QueueEntry
from .reviews import approvals_of


@dataclass(slots=True)
class ChangeFinder:
    event: Event
    clone: Clone
    blobs: Blobs
    api: Api
    warn: Callable[[str], None]

    def proposal(self, base: str, head: str) -> Proposal:
        """Returns the proposal to judge. `base` and `head` are the Action's inputs, which are empty if not set."""
        pull, entry = self.event.pull_request, self.event.queue_entry
        if self.event.name not in CHANGE_EVENTS and not (base and head):
            cure = f"run it on {', '.join(CHANGE_EVENTS)}, or set both of the inputs `base` and `head`"
            raise GuardError(f"the event `{self.event.name}` does not say which change to check", cure)
        base, head = base and self.clone.commit(base), head and self.clone.commit(head)
        if entry:
            base, head = base or entry.base, head or entry.head
        elif pull:
            merge = self._merge_commit(pull)
            head = pull.head if head in ("", merge) else head
            base = base or self._tip_of(self._base_branch(pull))
            if merge and head == pull.head and base == self.clone.repository.parents(merge)[0]:
                return self._as_merged(base, merge, pull)
        self.clone.have(base, head)
        return self.clone.with_history(lambda: proposals.of_revisions(self.blobs, base, head), base, head)

    def request(self, proposal: Proposal, policy: Policy, now: datetime) -> CheckRequest:
        assert proposal.base and proposal.head
        entry = self.event.queue_entry
        pull = self._queued(entry, proposal) if entry else self.event.pull_request
        request = CheckRequest(now, author="", queue_target=self._queue_target(entry, proposal) if entry else None)
        if not pull:
            return request
        if policy.people.matches(pull.author):
            # Any one of the commits may show that an agent took part in the change.
            self.clone.have_commits_between(proposal.base, proposal.head)
            commits = {commit.id for commit in proposal.commits}
            request = request._replace(contributors=contributors_of(self.api, pull, commits, self.warn))
        # The merge queue makes a new commit that nobody reviewed, so approvals are matched to the pull request's head.
        head = pull.head if entry else proposal.head
        approvals = approvals_of(self.api, pull, head, policy, self.warn)
        return request._replace(author=pull.author, branch=pull.branch, head=head, approvals=approvals)

    def _merge_commit(self, pull: PullRequest) -> str | None:
        """Returns GitHub's test merge of the pull request, if the job has checked it out."""
        found = map(self.clone.find, filter(None, (os.environ.get("GITHUB_SHA"), "HEAD")))
        return next(
            (commit for commit in found if commit and self.clone.repository.parents(commit)[1:] == [pull.head]), None
        )

    def _as_merged(self, base: str, merge: str, pull: PullRequest) -> Proposal:
        """Returns the proposal for a merge into the base's tip.

        That merge's tree is what would land, so no history is needed.
        """
        self.clone.have(base, pull.head)
        proposal = proposals.between_commits(self.blobs, base, merge)
        proposal.head = proposal.tip = proposal.revision = pull.head
        return proposal

    def _base_branch(self, pull: PullRequest) -> str:
        """Returns the pull request's base branch.

        A re-run asks the API, because the base may have changed since the event.
        """
        if not self.event.is_repeated:
            return pull.base_branch
        try:
            current = PullRequest.of(self.api.get(self.api.pull_request(pull.number)))
        except ApiError as error:
            outcome = f"so its base is taken to be {pull.base_branch} still. {error.cure('pull-requests: read')}"
            self.warn(f"The pull request could not be read ({error}), {outcome}")
            return pull.base_branch
        return current.base_branch or pull.base_branch

    def _tip_of(self, branch: str) -> str:
        """Returns the branch's current tip.

        The event's base and GitHub's merge commit can both be hours old, and an old base has an old policy.
        """
        try:
            tip = self.clone.remote_tip(f"refs/heads/{branch}")
        except GuardError:
            names = (f"refs/remotes/origin/{branch}", f"refs/heads/{branch}")
            if not (tip := next(filter(None, map(self.clone.find, names)), None)):
                raise
            self.warn(f"The remote does not answer, so the tip of {branch} is taken to be the checkout's, {tip[:10]}.")
        if not tip:
            raise GuardError(f"the base branch `{branch}` is gone", "give the pull request another base")
        return tip

    def _queue_target(self, entry: QueueEntry, proposal: Proposal) -> str:
        """Returns the commit where the merge group forks from the target branch, which may have merged some entries by
        now.
        """
        base, tip = proposal.base, self._tip_of(entry.target_branch)
        assert base
        if tip == base:
            return tip
        self.clone.have(tip)
        return self.clone.with_history(lambda: self.clone.repository.merge_base(tip, base), tip, base)

    def _queued(self, entry: QueueEntry, proposal: Proposal) -> PullRequest | None:
        """Returns the pull request of a merge queue entry, or None if the entry cannot be tied to one.

        A queue's event names no author, but the name of its branch has the pull request's number.
        """
        outcome = "so the change is restricted to the list, with no approvals."
        if not entry.number:
            self.warn(f"The merge queue's branch names no pull request, {outcome}")
            return None
        try:
            pull = PullRequest.of(self.api.get(self.api.pull_request(entry.number)))
        except ApiError as error:
            cure = error.cure("pull-requests: read")
            self.warn(f"Pull request {entry.number} could not be read ({error}), {outcome} {cure}")
            return None
        added = self.clone.repository.line("rev-list", "--count", "--first-parent", f"{entry.base}..{entry.head}")
        if (proposal.base, proposal.head) != (entry.base, entry.head) or int(added or 0) > pull.commits:
            self.warn(f"The commits that are checked are not those of pull request {entry.number} alone, {outcome}")
            return None
        return pull
