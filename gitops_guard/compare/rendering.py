"""The rendering part of a comparison. It makes each environment's diff, and finds the edits that no output explains."""

import posixpath
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

from ..diff.documents import OrderedLists
from ..diff.files import FileEdit
from ..errors import MissingProgram
from ..model.changes import Cause, Change, Edit
from ..model.comparisons import Comparison, EnvironmentDiff, IdleEdit, Unseen
from ..model.documents import PLAIN
from ..model.secrets import Secrets, all_secrets
from ..model.unreadable import Unreadable
from ..render.inputs import RenderFault
from ..render.renderer import Renderer
from ..values.data import ABSENT
from .blind_spots import blind_spots, other_destinations, unseen_changes
from .build_diff import Status
from .causes import trace
from .edits import edits_by_file, edits_of, files_of
from .empty_sources import empty_clusters, empty_sources
from .file_state import ParseCache, in_chart_templates
from .hidden_builds import below_hidden_builds
from .idle_edits import sort_idle_edits
from .listed_overrides import overrides
from .managed_namespaces import merged_behind
from .membership import Membership
from .overridden import overridden
from .render_diff import RenderDiff, work_out
from .render_faults import render_faults
from .render_secrets import secrets_of
from .rendered_state import EnvironmentBuilds, RenderedState
from .repairs import changes_behind_repairs
from .sync.dormant_hooks import without_dormant_hooks
from .sync.followed_parents import FollowedParents
from .unknown_defaults import behind_defaults
from .unread_values import UnreadValues


class Rendering:
    """Renders the named environments when it is constructed.

    `changes` are the edits to the inputs of all environments.
    """

    def __init__(
        self,
        membership: Membership,
        files: Mapping[str, FileEdit],
        parse_cache: ParseCache,
        renderer: Renderer,
        is_hook: bool,
        *,
        names: list[str],
        changes: list[Change],
        ordered: OrderedLists | None,
        everything: bool,
    ) -> None:
        self._membership, self._tree, self._files, self._parse_cache = membership, membership.tree, files, parse_cache
        self._renderer, self._is_hook = renderer, is_hook
        self._warns_of_fetch = is_hook or renderer.fetcher.settings.warns_of_failures
        # No output shows a Flux image marker, so an edit to one is always judged as written.
        self._markers = [change for change in changes if _is_marker(change, files)]
        edits = edits_of([change for change in changes if not _is_marker(change, files)], files)
        self._of_layout = self._layout_edits(edits)
        by_file = edits_by_file([*edits, *self._of_layout])
        self._renders = {name: self._planned(name, by_file, ordered) for name in names}
        self._behind_defaults: list[Unseen] = []
        self._run(everything)
        self._builds = {render.name: EnvironmentBuilds(render, renderer, is_hook) for render in self._rendered()}
        self._unread = {render.name: UnreadValues(render, renderer) for render in self._rendered()}
        self.parents = {
            render.name: FollowedParents(render, self._builds[render.name], self._tree, renderer)
            for render in self._rendered()
        }

    def _layout_edits(self, edits: list[Edit]) -> dict[Edit, None]:
        """Returns an edit for each input in which only comments or layout change.

        Even a comment can have an effect: Argo CD skips a file that has `+argocd:skip-file-rendering`.
        """
        with_edits = {path for edit in edits for path in files_of(edit)}
        inputs = (path for path in self._files if self._membership.is_input(path) and path not in with_edits)
        return dict.fromkeys((self._files[path].whole,) for path in inputs)

    def _planned(self, name: str, by_file: dict[str, list[Edit]], ordered: OrderedLists | None) -> RenderDiff:
        edited = [path for path in self._files if self._membership.is_input_of(name, path)]
        edits = dict.fromkeys(edit for path in edited for edit in by_file.get(path, ()))
        render = RenderDiff(self._membership.graphs[name], edited, list(edits), ordered)
        render.other_clusters = lambda: (pair.old for pair in self._membership.every_pair())
        if any(self._files[path].unreadable for path in edited):
            render.fault = RenderFault("", "")  # the unreadable input is reported, so this fault needs no text
        elif missing := render.graphs.missing_program:
            render.fault = RenderFault(missing.cause, missing.cure, needs_ci=True)
        return render

    def _run(self, everything: bool) -> None:
        readable = self._rendered()
        try:
            work_out(readable, self._renderer, everything)
            trace(readable, self._tree, self._files, self._renderer)
            for render in self._rendered():
                sort_idle_edits(render, self._tree)
                self._behind_defaults += behind_defaults(render, self._renderer)
        except MissingProgram as missing:
            if not self._is_hook:
                raise
            for render in readable:
                render.fault = RenderFault(missing.cause, missing.cure, needs_ci=True)

    def _rendered(self) -> list[RenderDiff]:
        return [render for render in self._renders.values() if not render.fault]

    def secrets(self, secret_files: Set[str]) -> Secrets:
        renders = self._renders.values()
        return all_secrets(secrets_of(render, self._tree, self._parse_cache, secret_files) for render in renders)

    def faults_of(self, name: str) -> list[Unreadable]:
        is_redefined = self._membership.is_redefined(name)
        return list(render_faults(self._renders[name], self._tree, is_redefined, self._warns_of_fetch))

    def diff_of(self, name: str) -> EnvironmentDiff | None:
        """Returns the diff that an environment's builds show, or None if nothing of that environment can be judged."""
        render, tree, membership = self._renders[name], self._tree, self._membership
        if render.fault:
            return None
        builds = self._builds[name]
        is_comparable = not membership.is_redefined(name)
        has_forbids = bool(membership.policy.forbids)
        # An edit to a blind spot is judged as written in this environment, even if another environment renders it.
        as_written = [replace(change, environment=name) for edit in self._only_unseen(render) for change in edit]
        changes, of_hooks, causes = without_dormant_hooks(render, self._causes(render))
        behind_repairs = changes_behind_repairs(render, tree, self._renderer) if is_comparable and has_forbids else []
        repaired = [doc for build in render.with_status(Status.REPAIRED) for doc in build.after]
        return EnvironmentDiff(
            RenderedState(membership.state(name, tree.base), builds, is_base=True),
            RenderedState(membership.state(name, tree), builds, is_base=False),
            [*changes, *as_written],
            as_written=set(as_written),
            implied=[*of_hooks, *behind_repairs],
            causes=causes,
            also_touched=[*repaired, *merged_behind(changes, render.graphs.nodes, builds)],
            lost=[doc for build in render.with_status(Status.BROKEN) for doc in build.before],
            idle=list(self._idle_edits(render)) if is_comparable else (),
            chart_keys=dict(self._unread[name].keys_of_new_autoscalers()),
        )

    def _idle_edits(self, render: RenderDiff) -> Iterator[IdleEdit]:
        unread = self._unread[render.name]
        overridden_edits = {
            idle.change: idle for idle in overridden(render, self._tree, self._parse_cache, unread.readers)
        }
        for change, idle in overridden_edits.items():
            if change.old is ABSENT and unread.is_a_default(change):
                continue  # A new key in a chart's values.yaml is a default, and is meant to be overridden.
            works_elsewhere = change.spot in self._spots_with_effects
            yield idle._replace(works_elsewhere=works_elsewhere, meant_for=unread.meant_for(change))
        for change in unread.readers:
            # A file that many builds share often holds a value that only some of them use.
            is_unread_everywhere = change not in overridden_edits and change.spot not in self._spots_with_effects
            if is_unread_everywhere and (explained := unread.explained(change)):
                yield explained._replace(meant_for=unread.meant_for(change))

    @cached_property
    def _spots_with_effects(self) -> set[Hashable]:
        return {spot for unread in self._unread.values() for spot in unread.spots_with_effects()}

    def in_old_blind_spots(self, name: str) -> list[Change]:
        """Returns the edits to the files of blind spots that had no output on the base either.

        If the change itself turns a build into a blind spot, the build's old output counts as unchanged.
        """
        render = self._renders[name]
        blinded = [build for build in render.with_status(Status.BLIND) if build.old and build.old.docs]
        changes = (change for edit in self._only_unseen(render) for change in edit)
        unrendered = (change for change in changes if not any(build.reads_file_of(change) for build in blinded))
        return [replace(change, environment=name) for change in unrendered]

    def _causes(self, render: RenderDiff) -> list[Cause]:
        """Returns the causes of the changes under Flux and Argo CD.

        An edit to a chart's code excuses none of its effects.
        """
        if not render.graphs.permits_causes:
            return []
        builds = (build for build in render.builds.values() if build.node.controller.permits_causes)
        may_be_effects = {change for build in builds for change in build.changes}
        causes = []
        for cause in render.causes:
            effects = tuple(effect for effect in cause.effects if effect in may_be_effects)
            if not cause.is_written:
                causes.append(cause)
            elif effects:
                is_code = self._is_code(cause.changes)
                changes = (replace(part, environment=render.name, is_chart_code=is_code) for part in cause.changes)
                causes.append(replace(cause, changes=tuple(changes), effects=effects))
        return causes

    def _is_code(self, edit: Edit) -> bool:
        return any(map(self._membership.is_chart_code, files_of(edit)))

    def _only_unseen(self, render: RenderDiff) -> list[Edit]:
        """Returns the edits to values and manifests whose only known use is in a blind spot."""
        causes = render.causes if render.graphs.permits_causes and not render.fault else ()
        edits = (cause.changes for cause in causes if cause.is_written and cause.has_unseen_effects)
        without_effect = (edit for edit in edits if edit not in render.effective and edit not in self._of_layout)
        return [edit for edit in without_effect if not self._is_code(edit)]

    @cached_property
    def _judged_by_output(self) -> set[Edit]:
        edits = set[Edit]()
        for render in self._renders.values():
            edits.update(render.edits if render.fault else render.effective, self._only_unseen(render))
        return edits

    @cached_property
    def _unrefused_edits(self) -> list[Edit]:
        """All edits, except those of an environment that fails to render.

        That environment gets one finding for them all.
        """
        refused = set[Edit]()
        for render in self._renders.values():
            # In the hook, a build that only CI can render gives a warning. Edits to the chart's code must still be
            # judged.
            if render.fault and not (self._is_hook and render.fault.needs_ci) and not render.fault.is_fetch:
                refused.update(render.edits)
        edits = (edit for render in self._renders.values() for edit in render.edits)
        return list(dict.fromkeys(edit for edit in edits if edit not in refused))

    def as_written(self) -> list[Change]:
        """Returns the changes that are judged as written: Flux markers, chart code, and edits that alter no output."""
        edited = {path for render in self._renders.values() for path in render.edited}
        found = [marker for marker in self._markers if marker.doc.file in edited]
        for edit in self._unrefused_edits:
            needs_own_permit = edit not in self._judged_by_output or self._is_code(edit)
            if needs_own_permit and edit not in self._of_layout and not self._is_ignored(edit):
                found += edit
        return found

    def ignored_files(self) -> set[str]:
        """Returns the inputs that `ignore` still covers: prose files whose edits alter no output."""
        return {path for edit in filter(self._is_ignored, self._unrefused_edits) for path in files_of(edit)}

    def _is_ignored(self, edit: Edit) -> bool:
        return edit not in self._judged_by_output and all(map(self._is_ignored_prose, files_of(edit)))

    def _is_ignored_prose(self, path: str) -> bool:
        is_prose = path.endswith(".md") or posixpath.basename(path) == "LICENSE"
        is_template = any(in_chart_templates(side, path) for side in (self._tree.base, self._tree))
        return is_prose and not is_template and self._membership.policy.ignores(path)

    def with_what_is_unseen(self, comparison: Comparison, names: Sequence[str]) -> Comparison:
        """Returns the comparison with its blind spots and unseen changes.

        `names` includes the environments that the change seems to leave alone, because a blind spot may hide their
        inputs.
        """
        renders, pairs = self._rendered(), self._membership.graphs
        unseen = [entry for render in renders for entry in unseen_changes(render)] + self._behind_defaults
        reported = {_parent_key(entry) for entry in unseen}
        unseen += [
            entry for entry in self._below_hidden_builds(comparison, names) if _parent_key(entry) not in reported
        ]
        deleted_unseen = (entry for parents in self.parents.values() for entry in parents.unseen)
        unseen += [entry for entry in deleted_unseen if _parent_key(entry) not in reported]
        proposed_builds = (node for render in self._renders.values() for node in render.graphs.new.nodes)
        unseen += [entry for entry in empty_clusters(self._membership) if entry.environment in names]
        # A destination may belong to a spared cluster. Spared builds run only if no other cluster has the destination.
        if other_destinations(renders, pairs.values()):
            unseen += other_destinations(renders, list(self._membership.every_pair()))
        return replace(
            comparison,
            unseen=unseen,
            blind_spots=[spot for render in renders for spot in blind_spots(render)],
            overrides=list(overrides(comparison, renders, self._membership, self._parse_cache)),
            other_commits=list(dict.fromkeys(filter(None, (node.plan.other_commit for node in proposed_builds)))),
            empty_sources=[*comparison.empty_sources, *empty_sources(self._membership)],
        )

    def _below_hidden_builds(self, comparison: Comparison, names: Sequence[str]) -> list[Unseen]:
        changes = [*comparison.changes, *(edit.change for edit in comparison.edits)]
        judged = [path for path in comparison.files if not self._membership.policy.is_guardrail(path)]
        return [
            found
            for pair in filter(None, map(self._membership.graphs.get, names))
            for found in below_hidden_builds(pair, self._parse_cache, changes, self._tree.edits, judged)
        ]


def _parent_key(unseen: Unseen) -> object:
    return unseen.environment, unseen.doc and unseen.doc.key


def _is_marker(change: Change, files: Mapping[str, FileEdit]) -> bool:
    if change.doc.syntax != PLAIN or change.operation != "change":
        return False
    return files[change.doc.file or ""].alters_markers or len({doc.file for doc in change.docs}) > 1
