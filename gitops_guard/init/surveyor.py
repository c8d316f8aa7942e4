"""Reads what a draft is made from: the last commits, and the work tree."""

from dataclasses import replace

from ..check.guard import Guard
from ..compare.file_state import FileState
from ..model.comparisons import Comparison
from ..model.context import Commit
from ..model.documents import Doc
from ..policy.load import load_policy
from ..policy.rows import Policy
from ..policy.write import flow
from ..repo.proposals import between_commits, work_tree
from ..repo.trees import EditedTree
from ..report.masking import Mask, masked_subject
from ..report.phrases import some
from ..rules.invariants.kinds import KINDS
from ..workspace.tree_secrets import mask_of
from .deployments import Finder
from .draft import Draft, draft
from .entry_points import Files
from .ignore import ignore_globs
from .permit_list import permit_draft
from .risky_changes import holds_secret
from .survey import Environments, PastCommit, Survey, commits_of
from .trials import EnvironmentTrials

_CODE_OWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


class Surveyor:
    def __init__(self, guard: Guard, last: int) -> None:
        self._comparer, self._policy_path = guard.comparer, guard.policy_path
        self._tree = tree = work_tree(guard.blobs)
        commits, self.is_cut_short = guard.repository.last_commits(last)
        self._changed = {each: between_commits(guard.blobs, each.parents[0], each.id).tree for each in commits}
        cache = guard.comparer.parse_cache
        written = FileState(cache, tree, is_visible=lambda path: True)
        origin = guard.repository.line("config", "--get", "remote.origin.url") or ""
        origin = origin if ":" in origin else ""  # a folder is no controller's address
        self._files = Files(sorted(tree.entries), written, cache.index(tree), origin)
        self._ignore = ignore_globs(self._files.paths, written)

    def best_draft(self) -> Draft:
        """With the environments that render, unless the past fits its rows better without them."""
        trials = EnvironmentTrials(self._comparer.renderer, self._tree)
        found = Finder(self._files, trials, lambda *keys: self._policy(*keys).environments).find()
        written = replace(self._survey({}), deployments=found)
        written.written_edits = written.edits()
        if not found.environments:
            return draft(written)
        offered = replace(found, environments={}, untaken=found.environments | found.untaken)
        without = replace(written, deployments=offered)
        if found.has_controller:
            listed = permit_draft(written)
            # A row for a chart's own file allows none of its effects, so these commits would all be refused.
            edits = [each for row in listed.rows for each in row.edits]
            in_charts = [each for each in edits if found.is_chart_code(each.change.doc.file or "")]
            if 2 * len(commits_of(in_charts)) <= max(2, len(commits_of(edits))):
                return draft(written, listed)
            files = sorted({each.change.doc.file or "" for each in in_charts})
            note = f"These render, but routine commits edit a chart's own files ({some(files, 1)}). "
            offered.notes = [*found.notes, note + "With them, each effect of such an edit needs a row too."]
            return draft(without)
        rendered = replace(self._survey(found.environments), deployments=found, written_edits=written.written_edits)
        with_them, without_them = permit_draft(rendered), permit_draft(without)
        if with_them.covered >= without_them.covered:
            return draft(rendered, with_them)
        note = "These render, but fewer past commits fit a row that way. With them, rows must select by `environment`."
        offered.notes = [*found.notes, note]
        return draft(without, without_them)

    def _survey(self, environments: Environments) -> Survey:
        policy, files, cache = self._policy(environments), self._files, self._comparer.parse_cache
        today = self._comparer.compare(policy, EditedTree(self._tree, {}), everything=True)
        states = {diff.environment: diff.after for diff in today.diffs}
        survey = Survey(self._policy_path, files.paths, files.written, states, self._read_before, ignore=self._ignore)
        owners = [self._tree.read(path) for path in _CODE_OWNERS if (entry := self._tree.entry(path)) and entry.is_file]
        survey.code_owners = owners[0].decode(errors="replace") if owners else ""
        comparisons = [self._comparer.compare(policy, tree) for tree in self._changed.values()]
        survey.secret_files = files.index.secret_files.union(*(each.secrets.files for each in (today, *comparisons)))
        mask = mask_of(self._tree, [today, *comparisons], cache)
        secrets = mask.for_subjects()
        survey.history = [
            PastCommit(
                _fit_to_print(commit, each, mask, secrets),
                each.changes,
                all(fault.in_base for fault in each.unreadable),
            )
            for commit, each in zip(self._changed, comparisons, strict=True)
        ]
        return survey

    def _read_before(self, commit: Commit, path: str) -> list[Doc]:
        tree = next(tree for each, tree in self._changed.items() if each.id == commit.id)
        return self._comparer.parse_cache.docs(tree.base, path)

    def _policy(self, environments: Environments, repository: str = "") -> Policy:
        keys = {"version": 1, "ignore": self._ignore, "repository": repository, "environments": environments}
        return load_policy(self._policy_path, flow({key: each for key, each in keys.items() if each}).encode(), KINDS)


def _fit_to_print(commit: Commit, comparison: Comparison, mask: Mask, secrets: list[str]) -> Commit:
    is_about_secrets = any(holds_secret(change, mask.files) for change in comparison.changes)
    return commit._replace(message="" if is_about_secrets else masked_subject(commit.subject, secrets))
