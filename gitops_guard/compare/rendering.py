"""The part of a comparison that renders: each environment's diff, and the edits that no output accounts for."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ..diff.documents import OrderedLists
from ..diff.files import FileEdit
from ..errors import MissingProgram
from ..model.changes import Cause, Change, Comparison, Edit, EnvironmentDiff, Unreadable, Unseen
from ..model.documents import PLAIN, Doc
from ..render.inputs import RenderFault
from ..render.renderer import Renderer
from ..values.words import Clause
from .blind_spots import blind_spots, empty_sources, other_destinations, unseen_changes
from .build_diff import Status
from .causes import trace
from .edits import edits_of, files_of
from .failed_builds import below_failed_builds
from .file_state import ParseCache, in_chart_templates
from .listed_overrides import overrides
from .membership import Membership
from .overridden import overridden
from .render_diff import RenderDiff, holding, work_out
from .render_faults import refuse_failed_fetch, render_faults
from .render_secrets import note_rendered_secrets, note_secrets
from .repairs import changes_behind_repairs


class Rendering:
    def __init__(
        self,
        membership: Membership,
        files: Mapping[str, FileEdit],
        parse_cache: ParseCache,
        renderer: Renderer,
        is_hook: bool,
        result: Comparison,
    ) -> None:
        self._membership, self._tree, self._files, self._parse_cache = membership, membership.tree, files, parse_cache
        self._renderer, self._is_hook, self._result = renderer, is_hook, result
        self._renders: dict[str, RenderDiff] = {}
        self._markers: list[Change] = []
        self._of_layout: set[Edit] = set()
        self.ignored: set[str] = set()  # inputs that `ignore` covers after all

    def run(self, names: list[str], changes: list[Change], ordered: OrderedLists | None, everything: bool) -> None:
        membership = self._membership
        edits = self._edits(changes)
        for name in names:
            edited = [path for path in self._files if membership.is_input_of(name, path)]
            own = dict.fromkeys(edit for path in edited for edit in edits.get(path, ()))
            render = self._renders[name] = RenderDiff(membership.graphs[name], edited, list(own), ordered)
            if any(self._files[path].unreadable for path in edited):
                render.fault = RenderFault("", "")  # the unreadable input is its finding
            elif missing := render.graphs.missing_program:
                render.fault = RenderFault(missing.cause, missing.cure, needs_ci=True)
        readable = [render for render in self._renders.values() if not render.fault]
        try:
            work_out(readable, self._renderer, everything)
            trace(readable, self._tree, self._files, self._renderer)
        except MissingProgram as missing:
            if not self._is_hook:
                raise
            for render in readable:
                render.fault = RenderFault(missing.cause, missing.cure, needs_ci=True)

    def _edits(self, changes: list[Change]) -> dict[str, list[Edit]]:
        """By their files. No output shows a Flux marker, so that is always judged as written."""
        files = self._files
        self._markers = [each for each in changes if _is_marker(each, files)]
        edits = edits_of([each for each in changes if not _is_marker(each, files)], files)
        with_edits = {path for edit in edits for path in files_of(edit)}
        # Even a comment can have an effect: Argo CD skips a file that holds a certain one.
        inputs = (path for path in files if self._membership.is_input(path) and path not in with_edits)
        layouts = [(files[path].whole,) for path in inputs]
        self._of_layout = set(layouts)
        by_file: dict[str, list[Edit]] = {}
        for edit in (*edits, *layouts):
            for path in files_of(edit):
                by_file.setdefault(path, []).append(edit)
        return by_file

    def diff_of(self, name: str) -> EnvironmentDiff | None:
        """None if nothing of the environment can be judged."""
        render, tree, membership, result = self._renders[name], self._tree, self._membership, self._result
        is_redefined = membership.is_redefined(name)
        note_secrets(render, tree, self._parse_cache, result)
        result.unreadable += render_faults(render, tree, is_redefined, self._is_hook)
        if render.fault:
            return None
        before = membership.state(name, tree.base, partial(self._rendered, render, True))
        diff = EnvironmentDiff(name, before, membership.state(name, tree, partial(self._rendered, render, False)))
        diff.changes, diff.causes = list(render.changes), self._causes(render)
        diff.lost = [doc for build in render.with_status(Status.BROKEN) for doc in build.before]
        diff.touched = [doc for build in render.with_status(Status.REPAIRED) for doc in build.after]
        if not is_redefined:
            diff.overridden = list(overridden(render, tree, self._parse_cache))
            diff.implied = changes_behind_repairs(render, tree, self._renderer) if membership.policy.forbids else []
            result.secret_holders += [doc for change in diff.implied for doc in change.docs]
        result.unseen += unseen_changes(render)
        result.blind_spots += blind_spots(render)
        return diff

    def _rendered(self, render: RenderDiff, is_base: bool, clauses: tuple[Clause, ...]) -> list[Doc]:
        """The documents that may meet the clauses. Only now are the builds run that the change does not reach."""
        try:
            builds = render.run_more(self._renderer, holding(clauses))
            faults = [build.fault for build in builds if build.status is Status.BROKEN]
            note_rendered_secrets(builds, self._result)
        except MissingProgram as missing:
            if not self._is_hook:
                raise
            faults = [RenderFault(missing.cause, missing.cure, needs_ci=True)]
        for fault in (each for each in faults if isinstance(each, RenderFault)):
            refuse_failed_fetch(render.name, fault, self._is_hook)
            problem = f"a part of {render.name} cannot be rendered: {fault.problem}"
            if (
                found := Unreadable(None, None, problem, fault.cure, render.name, needs_ci=True)
            ) not in self._result.unreadable:
                self._result.unreadable.append(found)
        return render.docs(is_base)

    def _causes(self, render: RenderDiff) -> list[Cause]:
        """Those of the changes under Flux and Argo CD. A chart's code excuses none of its effects."""
        followed = {change for build in render.builds.values() if build.node.is_followed for change in build.changes}
        causes = []
        for cause in render.causes if render.graphs.is_followed else ():
            effects = [effect for effect in cause.effects if effect in followed]
            if not cause.is_written:
                causes.append(cause)
            elif effects:
                is_code = self._is_code(cause.changes)
                changes = (replace(each, environment=render.name, is_chart_code=is_code) for each in cause.changes)
                causes.append(replace(cause, changes=tuple(changes), effects=effects))
        return causes

    def _is_code(self, edit: Edit) -> bool:
        return any(map(self._membership.is_chart_code, files_of(edit)))

    def in_blind_spots(self, name: str) -> list[Change]:
        """They are judged as written in this environment, whatever they do to another."""
        return [replace(change, environment=name) for edit in self._only_unseen(self._renders[name]) for change in edit]

    def _only_unseen(self, render: RenderDiff) -> list[Edit]:
        causes = render.causes if render.graphs.is_followed and not render.fault else ()
        edits = (cause.changes for cause in causes if cause.is_written and cause.has_unseen_effects)
        return [
            each
            for each in edits
            if each not in render.effective and each not in self._of_layout and not self._is_code(each)
        ]

    def as_written(self) -> list[Change]:
        """A chart's code, and the edits that alter no output. A failed render gets its one finding instead."""
        renders = self._renders.values()
        by_output = {edit for render in renders for edit in (render.edits if render.fault else render.effective)}
        by_output.update(edit for render in renders for edit in self._only_unseen(render))
        # In the hook, what only CI can render is a warning, and must not excuse the chart's code.
        failed = (each for each in renders if each.fault and not (self._is_hook and each.fault.needs_ci))
        refused = {edit for render in failed for edit in render.edits}
        edited = {path for render in renders for path in render.edited}
        found = [marker for marker in self._markers if marker.doc.file in edited]
        for edit in dict.fromkeys(edit for render in renders for edit in render.edits if edit not in refused):
            if edit not in by_output and all(map(self._is_ignored_prose, files_of(edit))):
                self.ignored |= files_of(edit)
            elif edit not in self._of_layout and (edit not in by_output or self._is_code(edit)):
                found += edit
        for change in found:
            change.is_chart_code = self._is_code((change,))
        return found

    def _is_ignored_prose(self, path: str) -> bool:
        is_prose = path.endswith(".md") or posixpath.basename(path) == "LICENSE"
        is_template = any(in_chart_templates(side, path) for side in (self._tree.base, self._tree))
        return is_prose and not is_template and self._membership.policy.ignores(path)

    def _below_failed_builds(self, names: list[str]) -> list[Unseen]:
        """These environments need not be among the rendered ones: no known build of theirs reads what is edited."""
        result, policy = self._result, self._membership.policy
        changes = [*result.changes, *(edit for edit, _ in result.edits)]
        judged = [path for path in result.files if not policy.is_guardrail(path)]
        pairs = [pair for name in names if (pair := self._membership.graphs.get(name))]
        found = (
            unseen
            for pair in pairs
            for unseen in below_failed_builds(pair, self._parse_cache, changes, self._tree.edits, judged)
        )
        told = {(unseen.environment, unseen.doc and unseen.doc.key) for unseen in result.unseen}
        return [unseen for unseen in found if (unseen.environment, unseen.doc and unseen.doc.key) not in told]

    def finish(self, names: list[str]) -> None:
        renders = [render for render in self._renders.values() if not render.fault]
        self._result.unseen += self._below_failed_builds(names)
        self._result.unseen += other_destinations(renders, self._membership.graphs.values())
        self._result.overrides += overrides(self._result, renders, self._membership, self._parse_cache)
        self._result.empty_sources += [
            each for pair in self._membership.graphs.values() for each in empty_sources(pair)
        ]


def _is_marker(change: Change, files: Mapping[str, FileEdit]) -> bool:
    if change.doc.syntax != PLAIN or change.operation != "change":
        return False
    return files[change.doc.file or ""].alters_markers or len({doc.file for doc in change.docs}) > 1
