"""One comparison of two trees: the files that are judged as written, and those that are judged by their output."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..diff.documents import compare_docs, with_overwrites
from ..diff.files import moved_as_they_were, moved_markers
from ..model.changes import Change, Comparison, EnvironmentDiff
from ..model.documents import PLAIN, Doc
from ..read.names import MANIFEST, syntax_of
from ..repo.trees import Tree
from .cluster_scope import mark_cluster_scoped
from .dropped_entries import implied_deletions, skipped_by_argocd
from .file_state import ParseCache, in_chart_templates
from .membership import Membership
from .namespaces import deleted_with_namespaces
from .ordered_lists import ordered_lists

if TYPE_CHECKING:
    from ..render.renderer import Renderer
    from .rendering import Rendering


class TreeComparison:
    def __init__(
        self, membership: Membership, parse_cache: ParseCache, renderer: Callable[[], "Renderer"], is_hook: bool
    ) -> None:
        self.membership, self.parse_cache, self._renderer, self._is_hook = membership, parse_cache, renderer, is_hook
        self.policy, self.tree = policy, tree = membership.policy, membership.tree
        self.ordered = ordered_lists(policy)
        edited = [path for path in tree.edits if membership.is_visible(path)]
        paths = [*edited, *filter(membership.is_visible, membership.files_with_a_new_role())]
        self.files = moved_as_they_were(parse_cache.file_edits(tree, paths, policy.is_policy_file))
        self.result = Comparison(files=edited, secret_files=set(membership.secret_files))
        if any(each.unreadable or not all(doc.identity for doc in each.old + each.new) for each in self.files.values()):
            self.result.secret_files.update(*(parse_cache.index(side).secret_files for side in (tree.base, tree)))
        self._lost = [doc for edit in self.files.values() if edit.unreadable for doc in edit.old]
        self._hidden = self._made_into_templates()
        self._held: dict[str, list[str]] = defaultdict(list)  # the edited files of each environment
        for path in self.files:
            for name in membership.holders(path):
                self._held[name].append(path)

    def compare(self, selected: list[str], everything: bool) -> Comparison:
        membership = self.membership
        names = [name for name in selected if everything or self._is_affected(name)]
        input_changes = self._written([path for path in self.files if membership.is_input(path)])
        rendering = self._render(names, input_changes, everything)
        for name in names:
            self._add_environment(name, rendering)
        as_written = rendering.as_written() if rendering else []
        self._add_outside_environments(as_written)
        self._add_edits(input_changes, rendering.ignored if rendering else set())
        if rendering:
            rendering.finish(selected)
        if any(row.selector.namespace for row in (*self.policy.permits, *self.policy.forbids)):
            mark_cluster_scoped(self.result, self.tree, self.parse_cache)
        return self.result

    def _render(self, names: list[str], input_changes: list[Change], everything: bool) -> "Rendering | None":
        if not self.membership.graphs:
            return None
        from .rendering import Rendering

        rendering = Rendering(
            self.membership, self.files, self.parse_cache, self._renderer(), self._is_hook, self.result
        )
        rendering.run(
            [name for name in names if name in self.membership.graphs], input_changes, self.ordered, everything
        )
        return rendering

    def _written(
        self, paths: Iterable[str], environment: str | None = None, is_on: Callable[[str, Tree], bool] | None = None
    ) -> list[Change]:
        """`is_on` tells on which sides a file counts."""
        edits = {path: self.files[path] for path in paths if not self.files[path].unreadable}
        old = [doc for path, edit in edits.items() if not is_on or is_on(path, self.tree.base) for doc in edit.old]
        new = [doc for path, edit in edits.items() if not is_on or is_on(path, self.tree) for doc in edit.new]
        changes = compare_docs(old, new, environment, self.ordered)
        kept = [change for change in changes if not self._stays_behind_a_link(change)]
        return kept + moved_markers(changes, self.files)

    def _stays_behind_a_link(self, change: Change) -> bool:
        """An ignored file is seen only through the link, so the new link is the change, and nothing has moved."""
        is_ignored = change.operation == "move" and self.policy.ignores(change.new)
        return is_ignored and change.old in self.parse_cache.index(self.tree).aliases(change.new)

    def _made_into_templates(self) -> list[tuple[Doc, Doc]]:
        """Both sides of each resource in a folder that a new Chart.yaml turns into a chart's templates."""
        tree, base = self.tree, self.tree.base
        charts = [path for path in tree.edits if path.rpartition("/")[2] == "Chart.yaml" and not base.entry(path)]
        folders = tuple(path.removesuffix("Chart.yaml") + "templates/" for path in charts)
        pairs = []
        for path in (each for each in base.entries if each.startswith(folders)) if folders else ():
            if syntax_of(path) == MANIFEST and in_chart_templates(tree, path) and self.membership.is_visible(path):
                old = {doc.identity: doc for doc in self.parse_cache.docs(base, path) if doc.identity}
                pairs += [
                    (old[doc.identity], doc) for doc in self.parse_cache.as_manifest(tree, path) if doc.identity in old
                ]
        return pairs

    def _referred_to(self, name: str | None) -> list[str]:
        """The edited files that an invariant of this environment names with `file`."""
        rules = [each.rule for each in self.policy.invariants if each.applies_in(name)]
        globs = [selector.file for rule in rules for selector in rule.selectors() if selector.file]
        return [path for path in self.files if any(each.matches(path) for each in globs)] if globs else []

    def _is_affected(self, name: str) -> bool:
        membership = self.membership
        paths = (*self.files, *(before.file or "" for before, _ in self._hidden))
        is_edited = bool(self._held[name]) or any(membership.reads(name, path) for path in paths)
        graphs = membership.graphs.get(name)
        return is_edited or membership.is_redefined(name) or bool(self._referred_to(name) or (graphs and graphs.differ))

    def _add_environment(self, name: str, rendering: "Rendering | None") -> None:
        membership = self.membership
        own = self._held[name]
        inputs = [path for path in self.files if membership.is_input_of(name, path)] if rendering else []
        self._add_unreadable([*inputs, *own], name)
        if rendering and name in membership.graphs:
            diff = rendering.diff_of(name)
        else:
            diff = EnvironmentDiff(name, membership.state(name, self.tree.base), membership.state(name, self.tree))
        if diff:
            self._fill(diff, own, lambda path, side: membership.holds(name, path, side))
            diff.changes += rendering.in_blind_spots(name) if rendering and name in membership.graphs else []
            if membership.is_redefined(name):
                diff.touched += [*diff.after.candidates(None, ()), *diff.before.candidates(None, ())]

    def _add_outside_environments(self, as_written: list[Change]) -> None:
        membership, is_policy_file = self.membership, self.policy.is_policy_file
        own = [path for path in self.files if membership.is_outside_environments(path) or is_policy_file(path)]
        self._add_unreadable(own, None)
        diff = EnvironmentDiff(None, membership.state(None, self.tree.base), membership.state(None, self.tree))
        diff.is_outside_environments = bool(membership.environments)
        self._fill(diff, own, lambda path, side: is_policy_file(path) or membership.is_outside_environments(path, side))
        diff.changes += [change for change in as_written if not is_policy_file(change.doc.file or "")]

    def _fill(self, diff: EnvironmentDiff, own: list[str], is_on: Callable[[str, Tree], bool]) -> None:
        written = self._written(own, diff.environment, is_on)
        diff.changes = with_overwrites(diff.changes + written, diff.before, self.ordered)
        if self.membership.environments:
            diff.inputs = self._written(sorted(set(self._referred_to(diff.environment)) - set(own)))
        sides = [self.files[path].good_docs for path in own if not self.files[path].unreadable]
        old, new = ([doc for docs in sides for doc in docs[side]] for side in (0, 1))
        in_broken_files = compare_docs(old, new, diff.environment, self.ordered)
        diff.hidden = [pair for pair in self._hidden if is_on(pair[0].file or "", self.tree.base)]
        changes = (*diff.changes, *diff.inputs, *in_broken_files)
        changed = [doc for change in changes for doc in change.docs if doc.syntax != PLAIN]
        diff.touched = list(dict.fromkeys([*diff.touched, *changed, *(doc for pair in diff.hidden for doc in pair)]))
        diff.implied += in_broken_files
        if self.policy.forbids and not diff.is_outside_environments:
            diff.implied += implied_deletions(written, self.tree, self.parse_cache)
            diff.implied += skipped_by_argocd((self.files[path] for path in own), diff.environment)
            diff.implied += list(deleted_with_namespaces(diff))
        diff.lost, diff.edited_files = [*diff.lost, *self._lost], self.files.keys()
        self.result.diffs.append(diff)

    def _add_edits(self, input_changes: list[Change], ignored: set[str]) -> None:
        judged = set(self.result.changes)
        own = {doc.file for change in judged.difference(input_changes) for doc in change.docs}
        edits = [each for each in input_changes if each not in judged and not all(doc.file in own for doc in each.docs)]
        seen = {doc.file for change in (*judged, *edits) for doc in change.docs}
        self.result.files = [path for path in self.result.files if path not in ignored]
        files = (self.files[path] for path in self.result.files if path not in seen)
        membership = self.membership
        for edit in (*edits, *(file.whole for file in files if not file.unreadable)):
            if (file := edit.doc.file or "") not in ignored:
                self.result.edits.append(
                    (edit, [name for name in membership.environments if membership.reads(name, file)])
                )

    def _add_unreadable(self, paths: list[str], environment: str | None) -> None:
        faults = (self.files[path].unreadable for path in paths)
        self.result.unreadable += [fault._replace(environment=environment) for fault in faults if fault]
