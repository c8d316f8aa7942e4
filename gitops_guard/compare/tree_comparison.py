"""Compares two trees: both the files that are judged as written, and those that are judged by their output."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..diff.documents import compare_docs, with_overwrites
from ..diff.files import moved_as_they_were, moved_markers
from ..model.changes import Change
from ..model.comparisons import Comparison, EnvironmentDiff, FileChange, Unseen
from ..model.documents import Doc
from ..model.secrets import Secrets, all_secrets
from ..model.unreadable import Unreadable
from ..read.names import MANIFEST, syntax_of
from ..repo.trees import Tree
from .cluster_scope import mark_cluster_scoped
from .dropped_entries import implied_deletions, skipped_by_argocd
from .file_state import in_chart_templates
from .listed_releases import unfollowed_releases
from .membership import Membership
from .ordered_lists import ordered_lists
from .sync.account import account_of
from .sync.parents import Parents
from .unread_variable_files import unread_variable_files

if TYPE_CHECKING:
    from ..render.renderer import Renderer
    from .rendering import Rendering


class TreeComparison:
    def __init__(self, membership: Membership, renderer: Callable[[], "Renderer"], is_hook: bool) -> None:
        parse_cache = membership.parse_cache
        self.membership, self.parse_cache, self._renderer, self._is_hook = membership, parse_cache, renderer, is_hook
        self.policy, self.tree = policy, tree = membership.policy, membership.tree
        self.ordered = ordered_lists(policy)
        self._edited = [path for path in tree.edits if membership.is_visible(path)]
        paths = [*self._edited, *filter(membership.is_visible, membership.files_with_a_new_role())]
        self.files = moved_as_they_were(parse_cache.file_edits(tree, paths, policy.is_policy_file))
        self._lost = [doc for edit in self.files.values() if edit.unreadable for doc in edit.old]
        self._hidden = self._made_into_templates()
        self._edited_in: dict[str, list[str]] = defaultdict(list)  # the edited files of each environment
        for path in self.files:
            for name in membership.holders(path):
                self._edited_in[name].append(path)

    def compare(self, selected: list[str], everything: bool) -> Comparison:
        names = [name for name in selected if everything or self._is_affected(name)]
        input_changes = self._input_changes()
        rendering = self._rendering(names, input_changes, everything)
        secret_files = self._secret_files()
        secrets = [Secrets(secret_files), *([rendering.secrets(secret_files)] if rendering else [])]

        environments: list[EnvironmentDiff] = []
        unreadable: list[Unreadable] = []
        for name in names:
            diff, faults = self._environment(name, rendering if name in self.membership.graphs else None)
            environments += [diff] if diff else []
            unreadable += faults
        outside, faults = self._outside_environments(rendering.as_written() if rendering else [])
        unreadable += faults
        if any(rule.selector.namespace for rule in (*self.policy.permits, *self.policy.forbids)):
            unreadable += mark_cluster_scoped(environments, outside, self.tree, self.parse_cache)

        ignored = rendering.ignored_files() if rendering else set()
        files = [path for path in self._edited if path not in ignored]
        judged = {change for diff in (*environments, outside) for change in diff.changes}
        implied = (change for diff in environments for change in diff.implied)
        secrets.append(Secrets(holders=[doc for change in implied for doc in change.docs if doc.is_rendered]))
        comparison = Comparison(
            outside,
            environments,
            files=files,
            edits=self._unjudged_edits(input_changes, judged, files, ignored),
            unreadable=list(dict.fromkeys(unreadable)),
            secrets=all_secrets(secrets),
            empty_sources=list(self._unmatched_fleets()),
            added_environments=self.membership.added,
            removed_environments=self.membership.removed,
        )
        comparison = rendering.with_what_is_unseen(comparison, selected) if rendering else comparison
        if self.policy.forbids and not set(outside.changes).isdisjoint(spot.change for spot in comparison.unseen):
            comparison = replace(comparison, outside=self._as_if_deployed(outside))
        unfollowed = unfollowed_releases(comparison.for_one_reader(), self.membership)
        return replace(comparison, unseen=[*comparison.unseen, *unfollowed, *self._in_unread_files(comparison)])

    def _in_unread_files(self, comparison: Comparison) -> Iterator[Unseen]:
        change_in = {change.doc.file or "": change for diff in comparison.diffs for change in diff.changes}
        for file in unread_variable_files(change_in, self.membership):
            yield Unseen(file.environment, file.problem, file.cure, change=change_in[file.path])

    def _unmatched_fleets(self) -> Iterator[Unseen]:
        for fleet in self.policy.fleets:
            if (environment := self.policy.environments.get(fleet.name)) and environment.is_absent:
                yield Unseen(fleet.name, *fleet.why_unmatched())

    def _input_changes(self) -> list[Change]:
        def is_chart_code(change: Change) -> bool:
            return any(self.membership.is_chart_code(doc.file) for doc in change.docs if doc.file)

        changes = self._written([path for path in self.files if self.membership.is_input(path)])
        return [replace(change, is_chart_code=True) if is_chart_code(change) else change for change in changes]

    def _rendering(self, names: list[str], input_changes: list[Change], everything: bool) -> "Rendering | None":
        if not self.membership.graphs:
            return None
        from .rendering import Rendering

        return Rendering(
            self.membership,
            self.files,
            self.parse_cache,
            self._renderer(),
            self._is_hook,
            names=[name for name in names if name in self.membership.graphs],
            changes=input_changes,
            ordered=self.ordered,
            everything=everything,
        )

    def _secret_files(self) -> set[str]:
        """Returns the files that become Secrets.

        All kustomizations are searched for such files only if an edited file contains something other than resources.
        """
        files = set(self.membership.secret_files)
        if any(edit.unreadable or not all(doc.identity for doc in edit.old + edit.new) for edit in self.files.values()):
            files.update(*(self.parse_cache.index(side).secret_files for side in (self.tree.base, self.tree)))
        return files

    def _written(
        self, paths: Iterable[str], environment: str | None = None, is_on: Callable[[str, Tree], bool] | None = None
    ) -> list[Change]:
        """Returns the changes in these files as they are written. `is_on` tests whether a file counts on a side."""
        edits = {path: self.files[path] for path in paths if not self.files[path].unreadable}
        old = [doc for path, edit in edits.items() if not is_on or is_on(path, self.tree.base) for doc in edit.old]
        new = [doc for path, edit in edits.items() if not is_on or is_on(path, self.tree) for doc in edit.new]
        changes = compare_docs(old, new, environment, self.ordered)
        kept = [change for change in changes if not self._stays_behind_a_link(change)]
        return kept + moved_markers(changes, self.files)

    def _stays_behind_a_link(self, change: Change) -> bool:
        """Returns whether a file moves to an ignored path and leaves a link behind.

        Only the new link is then a change.
        """
        is_ignored = change.operation == "move" and self.policy.ignores(change.new)
        return is_ignored and change.old in self.parse_cache.index(self.tree).aliases(change.new)

    def _made_into_templates(self) -> list[tuple[Doc, Doc]]:
        """Returns both sides of each resource in a folder that a new Chart.yaml turns into a chart's templates."""
        tree, base = self.tree, self.tree.base
        charts = [path for path in tree.edits if path.rpartition("/")[2] == "Chart.yaml" and not base.entry(path)]
        folders = tuple(path.removesuffix("Chart.yaml") + "templates/" for path in charts)
        pairs = []
        for path in (path for path in base.entries if path.startswith(folders)) if folders else ():
            if syntax_of(path) == MANIFEST and in_chart_templates(tree, path) and self.membership.is_visible(path):
                old = {doc.identity: doc for doc in self.parse_cache.docs(base, path) if doc.identity}
                pairs += [
                    (old[doc.identity], doc) for doc in self.parse_cache.as_manifest(tree, path) if doc.identity in old
                ]
        return pairs

    def _referred_to(self, name: str | None) -> list[str]:
        """Returns the edited files that an invariant of this environment names with `file`."""
        rules = [invariant.condition for invariant in self.policy.invariants if invariant.applies_in(name)]
        globs = [selector.file for rule in rules for selector in rule.selectors() if selector.file]
        return [path for path in self.files if any(glob.matches(path) for glob in globs)] if globs else []

    def _is_affected(self, name: str) -> bool:
        membership = self.membership
        paths = (*self.files, *(before.file or "" for before, _ in self._hidden))
        is_edited = bool(self._edited_in[name]) or any(membership.reads(name, path) for path in paths)
        graphs = membership.graphs.get(name)
        is_due = bool(graphs and (graphs.differ or graphs.unfetched_fleets))
        is_due = is_due or name in (*membership.added, *membership.removed)
        return is_edited or is_due or membership.is_redefined(name) or bool(self._referred_to(name))

    def _environment(self, name: str, rendering: "Rendering | None") -> tuple[EnvironmentDiff | None, list[Unreadable]]:
        """Returns an environment's diff and its faults. The diff is None if the environment does not render."""
        membership, edited = self.membership, self._edited_in[name]
        inputs = [path for path in self.files if membership.is_input_of(name, path)] if rendering else []
        faults = self._unreadable([*inputs, *edited], name)
        if rendering:
            faults += rendering.faults_of(name)
            rendered = rendering.diff_of(name)
        else:
            rendered = self._unchanged(name)
        if not rendered:
            return None, faults
        # The queries below may run more builds. The faults of those builds belong to the comparison.
        reader = rendered.for_one_reader()
        diff = self._with_written_files(reader, edited, lambda path, side: membership.holds(name, path, side))
        if rendering and self.policy.forbids:
            dropped = implied_deletions(rendering.in_old_blind_spots(name), self.tree, self.parse_cache)
            diff = replace(diff, implied=[*diff.implied, *dropped])
        followed = rendering.parents[name] if rendering else None
        diff = self._with_sync(diff, followed or Parents())
        faults += followed.faults if followed else []
        also_touched = list(diff.also_touched)
        if membership.is_redefined(name):
            also_touched += [*reader.after.candidates(None, ()), *reader.before.candidates(None, ())]
        faults += Comparison(reader).faults_met()
        return replace(diff, before=rendered.before, after=rendered.after, also_touched=also_touched), faults

    def _outside_environments(self, input_changes: list[Change]) -> tuple[EnvironmentDiff, list[Unreadable]]:
        membership, is_policy_file = self.membership, self.policy.is_policy_file

        def is_on(path: str, side: Tree | None = None) -> bool:
            return is_policy_file(path) or membership.is_outside_environments(path, side)

        paths = list(filter(is_on, self.files))
        as_written = [change for change in input_changes if not is_policy_file(change.doc.file or "")]
        diff = replace(
            self._unchanged(None),
            changes=as_written,
            as_written=set(as_written),
            is_outside_environments=bool(membership.environments),
        )
        return self._with_sync(self._with_written_files(diff, paths, is_on), Parents()), self._unreadable(paths, None)

    def _as_if_deployed(self, outside: EnvironmentDiff) -> EnvironmentDiff:
        """Adds the deletions that a sync of these files would cause.

        A blind spot may deploy them, so forbids must look.
        """
        written = [change for change in outside.changes if change not in outside.as_written]
        implied = [*outside.implied, *implied_deletions(written, self.tree, self.parse_cache)]
        deployed = self._with_sync(replace(outside, implied=implied, is_outside_environments=False), Parents())
        return replace(deployed, is_outside_environments=True)

    def _with_sync(self, diff: EnvironmentDiff, parents: Parents) -> EnvironmentDiff:
        account = account_of(diff, parents, self.policy, self.ordered)
        return replace(diff, sync=account, implied=[*diff.implied, *account.deletions])

    def _unchanged(self, name: str | None) -> EnvironmentDiff:
        before, after = (self.membership.state(name, side) for side in (self.tree.base, self.tree))
        return EnvironmentDiff(before, after, changes=())

    def _with_written_files(
        self, diff: EnvironmentDiff, paths: list[str], is_on: Callable[[str, Tree], bool]
    ) -> EnvironmentDiff:
        """Returns the diff, with the changes to the edited files that its environment deploys as written."""
        name = diff.environment
        rendered = [change for change in diff.changes if change not in diff.as_written]
        as_written = [change for change in diff.changes if change in diff.as_written]
        written = self._written(paths, name, is_on) + self._with_the_cluster(name)
        changes = with_overwrites(rendered + written, diff.before, self.ordered)
        referred_to = set(self._referred_to(name)) - set(paths) if self.membership.environments else ()
        in_broken_files = self._in_broken_files(paths, name)
        implied = [*diff.implied, *in_broken_files]
        if self.policy.forbids and not diff.is_outside_environments:
            implied += implied_deletions(written, self.tree, self.parse_cache)
            implied += skipped_by_argocd((self.files[path] for path in paths), name)
        return replace(
            diff,
            changes=changes + as_written,
            implied=implied,
            inputs=self._written(sorted(referred_to)),
            also_touched=[*diff.also_touched, *(doc for change in in_broken_files for doc in change.docs)],
            hidden=[(old, new) for old, new in self._hidden if is_on(old.file or "", self.tree.base)],
            lost=[*diff.lost, *self._lost],
        )

    def _with_the_cluster(self, name: str | None) -> list[Change]:
        """Returns the resources of unedited files that an added or removed cluster creates or deletes."""
        if name not in (*self.membership.added, *self.membership.removed):
            return []
        states = (self.membership.state(name, side) for side in (self.tree.base, self.tree))
        old, new = ([doc for doc in state.candidates(None, ()) if doc.file not in self.files] for state in states)
        return compare_docs(old, new, name, self.ordered)

    def _in_broken_files(self, paths: list[str], environment: str | None) -> list[Change]:
        """Returns the changes to the documents that parse, in files that have a syntax error on both sides."""
        sides = [self.files[path].good_docs for path in paths if not self.files[path].unreadable]
        old, new = [doc for docs, _ in sides for doc in docs], [doc for _, docs in sides for doc in docs]
        return compare_docs(old, new, environment, self.ordered)

    def _unjudged_edits(
        self, input_changes: list[Change], judged: set[Change], files: list[str], ignored: set[str]
    ) -> list[FileChange]:
        """Returns the edits that are in no diff: edits to inputs, and edits to only a file's comments or layout."""
        deployed = {doc.file for change in judged.difference(input_changes) for doc in change.docs}
        unjudged = (change for change in input_changes if change not in judged)
        to_inputs = [change for change in unjudged if not all(doc.file in deployed for doc in change.docs)]
        with_changes = {doc.file for change in (*judged, *to_inputs) for doc in change.docs}
        without_changes = (self.files[path] for path in files if path not in with_changes)
        to_layout = [edit.whole for edit in without_changes if not edit.unreadable]
        return [
            FileChange(
                change, tuple(name for name in self.membership.environments if self.membership.reads(name, file))
            )
            for change in (*to_inputs, *to_layout)
            if (file := change.doc.file or "") not in ignored
        ]

    def _unreadable(self, paths: list[str], environment: str | None) -> list[Unreadable]:
        faults = (self.files[path].unreadable for path in paths)
        return [fault._replace(environment=environment) for fault in faults if fault]
