"""Reads the work tree and the last commits, and makes the best draft from them."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ..check.guard import Guard
from ..compare.file_state import FileState
from ..model.comparisons import Comparison
from ..model.context import Commit
from ..model.documents import Doc
from ..policy.load import load_policy
from ..policy.rules import Policy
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
from .open_folder import open_globs
from .people import is_by_coding_agent
from .permit_list import permit_draft
from .risky_changes import holds_secret
from .survey import Deployments, Environments, PastCommit, PastEdit, Survey, commits_of
from .trials import EnvironmentTrials
from .version_signs import VERSIONS_OF_A_CHART

_CODE_OWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


class Surveyor:
    def __init__(self, guard: Guard, last: int, to_open: Sequence[str]) -> None:
        """Raises GuardError if the history cannot be read, or if a value of `--open` matches no file."""
        self._comparer, self._policy_path = guard.comparer, guard.policy_path
        self._tree = tree = work_tree(guard.blobs)
        commits, self.is_cut_short = guard.repository.last_commits(last)
        self._changed = {commit: between_commits(guard.blobs, commit.parents[0], commit.id).tree for commit in commits}
        # The author of a merge commit only pressed the button. The tip of the merged branch shows who wrote the change.
        tips = [commit.parents[1] for commit in commits if commit.parents[1:]]
        written_by = [*commits, *(guard.repository.log("--no-walk", *tips) if tips else ())]
        self._by_agents = {commit.id for commit in written_by if is_by_coding_agent(commit)}
        cache = guard.comparer.parse_cache
        written = FileState(cache, tree, is_visible=lambda path: True)
        origin = guard.repository.line("config", "--get", "remote.origin.url") or ""
        origin = origin if ":" in origin else ""  # a controller cannot fetch from a local folder
        self._files = Files(sorted(tree.entries), written, cache.index(tree), origin)
        self._ignore = ignore_globs(self._files.paths, written)
        self._open = open_globs(to_open, self._files.paths)

    def best_draft(self) -> Draft:
        """Returns a draft with the environments that render, unless the rules fit the history better without them."""
        trials = EnvironmentTrials(self._comparer.renderer, self._tree)
        found = Finder(self._files, trials, lambda *keys: self._policy(*keys).environments, bool(self._open)).find()
        written = replace(self._survey({}), deployments=found)
        written.written_edits = written.edits()
        if not found.environments:
            return draft(written)
        if found.has_controller:
            listed = permit_draft(written)
            # A permit for a chart's own file allows none of its effects, so with environments these commits would be
            # refused.
            edits = [edit for permit in listed.permits for edit in permit.edits]
            in_charts = [edit for edit in edits if _edits_a_chart(edit, found)]
            if 2 * len(commits_of(in_charts)) <= max(2, len(commits_of(edits))):
                return draft(written, listed)
            files = sorted({edit.change.doc.file or "" for edit in in_charts})
            note = f"These environments render, but routine commits edit a chart's own files ({some(files, 1)}). "
            note += "With them, each effect of such an edit needs a rule too."
            return draft(replace(written, deployments=found.only_offered(note)))
        if self._open:
            note = "These environments render, but with them the open folder would permit no edit to values. "
            note += "Without them, forbids see only the values' names."
            return draft(replace(written, deployments=found.only_offered(note)))
        note = (
            "These environments render, but fewer past commits fit a rule with them. "
            "If you use them, rules must select by `environment`."
        )
        without = replace(written, deployments=found.only_offered(note))
        rendered = replace(self._survey(found.environments), deployments=found, written_edits=written.written_edits)
        with_them, without_them = permit_draft(rendered), permit_draft(without)
        return draft(rendered, with_them) if with_them.covered >= without_them.covered else draft(without, without_them)

    def _survey(self, environments: Environments) -> Survey:
        policy, files, cache = self._policy(environments), self._files, self._comparer.parse_cache
        today = self._comparer.compare(policy, EditedTree(self._tree, {}), everything=True)
        states = {diff.environment: diff.after for diff in today.diffs}
        survey = Survey(self._policy_path, files.paths, files.written, states, self._read_before, ignore=self._ignore)
        survey.open = self._open
        owners = [self._tree.read(path) for path in _CODE_OWNERS if (entry := self._tree.entry(path)) and entry.is_file]
        survey.code_owners = owners[0].decode(errors="replace") if owners else ""
        comparisons = [self._comparer.compare(policy, tree) for tree in self._changed.values()]
        survey.secret_files = files.index.secret_files.union(
            *(comparison.secrets.files for comparison in (today, *comparisons))
        )
        mask = mask_of(self._tree, [today, *comparisons], cache)
        secrets = mask.for_subjects()
        survey.history = [
            PastCommit(
                _fit_to_print(commit, comparison, mask, secrets),
                comparison.changes,
                all(fault.in_base for fault in comparison.unreadable),
                not self._by_agents.isdisjoint((commit.id, *commit.parents[1:])),
            )
            for commit, comparison in zip(self._changed, comparisons, strict=True)
        ]
        return survey

    def _read_before(self, commit: Commit, path: str) -> list[Doc]:
        tree = next(tree for known, tree in self._changed.items() if known.id == commit.id)
        return self._comparer.parse_cache.docs(tree.base, path)

    def _policy(self, environments: Environments, repository: str = "") -> Policy:
        keys = {"version": 1, "ignore": self._ignore, "repository": repository, "environments": environments}
        text = json.dumps({key: value for key, value in keys.items() if value})
        return load_policy(self._policy_path, text.encode(), KINDS, lambda: self._files.paths)


def _edits_a_chart(edit: PastEdit, found: Deployments) -> bool:
    """Tells whether the edit is to a chart's own files. Its versions do not count, since their effects get a permit."""
    return found.is_chart_code(edit.change.doc.file or "") and edit.change.path not in VERSIONS_OF_A_CHART


def _fit_to_print(commit: Commit, comparison: Comparison, mask: Mask, secrets: list[str]) -> Commit:
    is_about_secrets = any(holds_secret(change, mask.files) for change in comparison.changes)
    return commit._replace(message="" if is_about_secrets else masked_subject(commit.subject, secrets))
