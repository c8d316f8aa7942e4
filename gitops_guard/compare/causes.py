"""Leads each rendered change back to the edit that causes it, through every level of builds.

Under Flux and Argo CD one build renders the parents that decide the next builds. So the edits of a build are of two
sorts: those written in its files, and the rendered changes to the objects that it reads.

    an edit to a patch  →  a change to a HelmRelease  →  a change to a Deployment

Each arrow is one `Cause`, which `cause_search.py` finds within one build. The `source` of both changes is the edit to
the patch, since that is the one that a file holds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..diff.files import FileEdit
from ..diff.origins import source_through_parent
from ..model.changes import Cause, Change, Edit
from ..model.documents import Identity, Place
from ..render.renderer import Renderer
from ..repo.trees import EditedTree
from ..values.data import Path, leaves
from .build_diff import BuildDiff, Status
from .cause_search import CauseSearch, Effects
from .cause_trials import TrialRunner, run_trials
from .edits import TrialTrees, edits_by_file, edits_of
from .render_diff import RenderDiff

# Thousands of edits may be suspected of one change. Only the first ones are candidates for its source.
_MOST_CANDIDATES = 200


def trace(renders: Sequence[RenderDiff], tree: EditedTree, files: Mapping[str, FileEdit], renderer: Renderer) -> None:
    """Fills in each render's `effective` and `causes`, and replaces its changes by ones that have a `source`."""
    environments = [_Environment(render, tree, files) for render in renders if not render.fault]
    run_trials([runner for environment in environments for runner in environment.runners()], renderer)
    for environment in environments:
        render = environment.render
        render.causes = environment.causes()
        render.effective = environment.effective_edits()
        _put_sources_in(render, _Sources(environment.searches).with_sources(render.changes))


def _put_sources_in(render: RenderDiff, with_source: Mapping[Change, Change]) -> None:
    """Replaces each change with its copy in every list, because the rules look changes up by object identity."""

    def renewed(changes: Iterable[Change]) -> tuple[Change, ...]:
        return tuple(with_source.get(change, change) for change in changes)

    render.changes = list(renewed(render.changes))
    for build in render.builds.values():
        build.changes = list(renewed(build.changes))
    render.causes = [
        replace(cause, changes=renewed(cause.changes), effects=renewed(cause.effects)) for cause in render.causes
    ]
    render.effective = {renewed(edit) for edit in render.effective}


class _Environment:
    """One environment's edits, and a search for each of its builds that differs."""

    def __init__(self, render: RenderDiff, tree: EditedTree, files: Mapping[str, FileEdit]) -> None:
        self.render = render
        self._tree = tree
        self._files = files
        self._edits_by_file = edits_by_file(render.edits)
        self._edits_by_object: dict[Identity | None, list[Edit]] = defaultdict(list)
        for edit in edits_of(render.changes, {}) if render.graphs.has_children else ():
            self._edits_by_object[edit[0].doc.identity].append(edit)
        self.searches = [self._search_for(build) for build in render.with_status(Status.COMPARED) if build.differs]

    def runners(self) -> list[TrialRunner]:
        trees = TrialTrees(self._tree, self._files, self.render.edits, self.render.ordered)
        return [TrialRunner(self.render, search, trees) for search in self.searches]

    def causes(self) -> list[Cause]:
        """Returns a cause for each edit that has or may have an effect. Call this once the searches have ended."""
        effects_by_edit: dict[Edit, Effects] = defaultdict(dict)
        for search in self.searches:
            for edit, effects in (*search.effects.items(), *search.suspected.items()):
                effects_by_edit[edit].update(effects)
        to_uncompared_builds = self._edits_to_builds(Status.BLIND, Status.BROKEN, Status.REPAIRED)
        to_broken_builds = set(self._edits_to_builds(Status.BROKEN))
        to_unseen_builds = set(self._edits_to_builds(Status.BLIND, Status.REPAIRED))
        return [
            Cause(
                changes=edit,
                effects=tuple(effects_by_edit.get(edit, ())),
                is_written=edit[0].doc.is_written,
                has_unseen_effects=edit in to_unseen_builds,
                breaks_a_build=edit in to_broken_builds,
            )
            for edit in dict.fromkeys([*effects_by_edit, *to_uncompared_builds])
        ]

    def effective_edits(self) -> set[Edit]:
        """Returns the edits that alter the output or break a build. Edits that are only suspected are left out."""
        with_effect = {edit for search in self.searches for edit in search.effects}
        return with_effect.union(self._edits_to_builds(Status.BROKEN))

    def _search_for(self, build: BuildDiff) -> CauseSearch:
        edits = self._edits_to(build)
        dropped = [edit for edit in edits if self._deletes_a_former_input(edit, build)]
        return CauseSearch(build, edits, self._edits_that_make_or_end(build), dropped)

    def _edits_that_make_or_end(self, build: BuildDiff) -> list[Edit]:
        """Returns the edits to the parent of a build that only one side has. They explain all of the build's output."""
        parent = build.node.named_by
        is_on_both_sides = build.old and build.new
        if not parent or is_on_both_sides:
            return []
        return self._edits_by_object.get(parent.identity, [])

    def _deletes_a_former_input(self, edit: Edit, build: BuildDiff) -> bool:
        file = edit[0].doc.file
        if not file:
            return False
        return not self._tree.entry(file) and not build.node.files.reads(file)

    def _edits_to_builds(self, *statuses: Status) -> list[Edit]:
        return [edit for build in self.render.with_status(*statuses) for edit in self._edits_to(build)]

    def _edits_to(self, build: BuildDiff) -> list[Edit]:
        written = [edit for path in self._edited_files_of(build) for edit in self._edits_by_file[path]]
        rendered = [edit for identity in build.reads for edit in self._edits_by_object.get(identity, ())]
        return list(dict.fromkeys([*written, *rendered]))

    def _edited_files_of(self, build: BuildDiff) -> list[str]:
        paths = {path for inputs in build.inputs for path in self._edits_by_file.keys() & inputs.paths}
        if folders := _input_folders_of(build):
            paths.update(path for path in self._edits_by_file if path.startswith(folders))
        return sorted(paths)


def _input_folders_of(build: BuildDiff) -> tuple[str, ...]:
    """Returns the folders that a build reads whole, and those that only one side's plan names."""
    old_folders = build.old.plan.folders if build.old else frozenset()
    new_folders = build.new.plan.folders if build.new else frozenset()
    read_whole = {folder for inputs in build.inputs for folder in inputs.folders}
    return tuple(read_whole | (old_folders ^ new_folders))


class _Sources:
    """Follows rendered changes up through their parents, to the edits that files hold."""

    def __init__(self, searches: list[CauseSearch]) -> None:
        self._found: dict[Change, Change] = {}
        self._of_values: dict[Change, dict[Path, Change]] = {}
        self._searches_of: dict[Change, list[CauseSearch]] = defaultdict(list)
        self._candidates_for: dict[Change, list[Change]] = defaultdict(list)
        for search in searches:
            for change in search.build.changes:
                self._searches_of[change].append(search)
            for edit, effects in (*search.effects.items(), *search.suspected.items()):
                for effect in effects:
                    if len(self._candidates_for[effect]) < _MOST_CANDIDATES:
                        self._candidates_for[effect].extend(edit)

    def with_sources(self, changes: list[Change]) -> dict[Change, Change]:
        """Maps each change to a copy that has its source. A change that leads to no file is left out."""
        sources = {change: source for change in changes if (source := self._source_of(change, visited=set()))}
        return {
            change: replace(change, source=source, value_sources=self._value_sources(change) or None)
            for change, source in sources.items()
        }

    def _value_sources(self, creation: Change) -> dict[Path, Change]:
        """Returns the edit that sets each value of a created document.

        The result is empty for a document that is written as a whole, because its own source has all the values.
        """
        source = self._found.get(creation)
        if creation.operation != "create" or not source or source.operation != "change":
            return {}
        if creation not in self._of_values:
            # A parent may deploy itself, so the search can come back here. It then finds nothing.
            self._of_values[creation] = {}
            self._of_values[creation] = dict(self._sources_of_values(creation, self._searches_of[creation][0]))
        return self._of_values[creation]

    def _sources_of_values(self, creation: Change, search: CauseSearch) -> Iterator[tuple[Path, Change]]:
        proven = search.value_causes.get(creation, {})
        # If an edit's trial alters some values, the edit does not cause the other values, even if their text is the
        # same.
        tried = {change for edit in proven.values() for change in edit}
        untried = [edit for edit in self._candidates_for[creation] if edit not in tried]
        for path, _ in leaves(creation.doc.body):
            edits = proven.get(path, untried)
            part = search.origins.source_of_value(Place(creation.doc, path), edits)
            if not part and len(proven.get(path, ())) == 1:
                part = edits[0]
            if part and (written := self._as_written(part, search.origins.whole[part])):
                yield path, written

    def _as_written(self, part: Change, edit: Change) -> Change | None:
        if edit.doc.is_written:
            return part
        source = self._source_of(edit, visited=set())
        return self._value_sources(edit).get(part.path) if edit.operation == "create" else source

    def _source_of(self, change: Change, visited: set[Change]) -> Change | None:
        # A parent may deploy itself, as Flux's first Kustomization does, so a change may be among its own causes.
        if change in self._found or change in visited:
            return self._found.get(change)
        visited.add(change)
        for search in self._searches_of[change]:
            if source := self._source_by(search, change, visited):
                self._found[change] = source
                return source
        return None

    def _source_by(self, search: CauseSearch, change: Change, visited: set[Change]) -> Change | None:
        candidates = [edit for edit in self._candidates_for[change] if edit in search.origins.whole]
        part = search.certain_sources.get(change) or search.origins.source_of(change, candidates)
        if not part:
            return None
        edit = search.origins.whole[part]
        if edit.doc.is_written:
            return part
        source_of_parent = self._source_of(edit, visited)
        return source_through_parent(part, source_of_parent) if source_of_parent else None
