"""One run of the Action. Its inputs and its event come from the job's environment."""

import os
import sys
from contextlib import closing
from datetime import UTC, datetime

from ..check.guard import Guard
from ..check.policy_choice import choose_policy
from ..errors import GuardError
from ..render.remote.settings import FetchSettings
from ..repo.git import Repository
from ..report import github, markdown
from ..report.formats import render
from ..report.masking import without_url_passwords
from ..report.view import Report
from . import job
from .api import Api, ApiError
from .change import ChangeFinder
from .clone import Clone
from .comment import MOST_COMMENT_BYTES, put_comment
from .event import read_event


def run_action() -> int:
    run = None
    try:
        run = ActionRun()
        return run.publish(run.check())
    except Exception as error:
        # Any other exception's text may quote a Secret.
        known = error if isinstance(error, GuardError) else GuardError("the check broke off", "see the job's log")
        cause, cure = without_url_passwords(known.cause), without_url_passwords(known.cure)
        sys.stdout.write(github.command("error", f"{cause}\nhelp: {cure}", "gitops-guard could not check"))
        job.set_outputs(verdict="error")
        job.add_summary(page := markdown.failure(cause, cure))
        if run:
            # Otherwise the comment would still show an earlier commit's verdict.
            run.comment(page)
        raise


class ActionRun:
    def __init__(self) -> None:
        self._inputs = job.take_inputs()
        self._event = read_event()
        self._api = Api(self._inputs.token)
        self._warnings: list[str] = []

    def check(self) -> Report:
        inputs = self._inputs
        cure = "put `actions/checkout` before this step, with no `path`"
        environ = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        # In a container job, the runner's user owns the workspace and we run as another user.
        with closing(Repository(os.getcwd(), environ, cure, any_owner=True)) as repository:
            # $GITOPS_GUARD_OFFLINE is not read: it would turn a required check's errors into warnings.
            # Builds are not cached: a workflow may restore a cache that the pull request wrote, and so let it forge a
            # build.
            fetching = FetchSettings(inputs.allow_remote, warns_of_failures=inputs.warn_only, caches_builds=False)
            guard = Guard(repository, os.environ, inputs.policy, fetching)
            clone = Clone(repository, inputs.token)
            finder = ChangeFinder(self._event, clone, guard.blobs, self._api, self._warn)
            proposal = finder.proposal(inputs.base, inputs.head)
            assert proposal.base
            choice = choose_policy(proposal, guard.policy_path)
            request = finder.request(proposal, choice.ruling, datetime.now(UTC).replace(microsecond=0))
            request = request._replace(environments=inputs.environments or None)
            # Only the rules know whether a `rate` or a `revert` needs history, and how much.
            return clone.with_history(lambda: guard.check(proposal, request), proposal.base)

    def publish(self, report: Report) -> int:
        inputs = self._inputs
        report.manual_url = job.manual_url()
        is_excused = inputs.warn_only and bool(report.errors)
        excuse = ["The job passes all the same, because warn-only is set."] if is_excused else []
        sys.stdout.write(render(report, "text") + "".join(f"{line}\n" for line in excuse))
        if inputs.sarif_file:
            job.save_sarif(inputs.sarif_file, render(report, "sarif"))
        report_file = job.save_report(render(report, "json"))
        self.comment(markdown.page(report, MOST_COMMENT_BYTES, [*excuse, *self._warnings]))
        sys.stdout.write(github.annotations(report, warnings_used=len(self._warnings)))
        job.add_summary(markdown.page(report, markdown.MOST_SUMMARY_BYTES, [*excuse, *self._warnings]))
        # A later step may merge on `pass`. So with warn-only, a chart that could not be fetched must not give `pass`.
        is_incomplete = not report.errors and any("fetch" in finding.detail for finding in report.findings)
        job.set_outputs(verdict="error" if is_incomplete else report.verdict, report=report_file)
        return 1 if report.errors and not is_excused else 0

    def comment(self, page: str) -> None:
        inputs, pull = self._inputs, self._event.pull_request
        if not (inputs.comment and pull and pull.number):
            return
        try:
            put_comment(self._api, pull.number, " ".join([inputs.policy, *sorted(inputs.environments)]), page)
        except ApiError as error:
            hint = " It needs `pull-requests: write`, which a fork's token never has." if error.status == 403 else ""
            self._warn(f"The comment could not be written ({error}); this does not affect the verdict.{hint}")

    def _warn(self, message: str) -> None:
        self._warnings.append(message)
        sys.stdout.write(github.command("warning", message))
