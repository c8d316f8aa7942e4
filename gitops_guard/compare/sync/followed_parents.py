"""Finds the parent that deploys each resource, from an environment's builds on both sides of a change."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...kube.cascades import Departure, cascades
from ...kube.controllers import target_namespace
from ...model.changes import Change
from ...model.comparisons import Unseen
from ...model.documents import Doc
from ...model.sync import Fate, Outcome
from ...model.unreadable import Unreadable
from ...read.files import decode
from ...render.flux.first_build import FirstBuild, Rest
from ...render.nodes import Node
from ...render.output import Output
from ...render.release import Release
from ...render.renderer import Renderer
from ...repo.trees import EditedTree
from ...values.data import map_at, text_of
from ...values.words import KIND, Word
from ..build_diff import BuildDiff, Status
from ..render_diff import RenderDiff
from ..render_faults import edits_that_reach
from ..rendered_state import EnvironmentBuilds
from .held_builds import HeldBuilds
from .parents import Handover, Hold, Parents, Swap
from .releases import why_reinstalled


class FollowedParents(Parents):
    """Runs the builds that it needs, and collects their `faults` and the `unseen` changes for the comparison."""

    def __init__(self, render: RenderDiff, builds: EnvironmentBuilds, tree: EditedTree, renderer: Renderer) -> None:
        self._render, self._builds = render, builds
        self._held = HeldBuilds(render, tree, renderer)
        self._differing = [build for build in render.with_status(Status.COMPARED) if build.differs]
        self.faults: list[Unreadable] = []
        self.unseen: list[Unseen] = []

    def _run(self, is_wanted: Callable[[Node], bool]) -> list[BuildDiff]:
        builds, faults = self._builds.matching(is_wanted)
        self.faults += faults
        return builds

    def is_followed(self, parent: Doc) -> bool:
        builds = (node for node in self._render.graphs.old.nodes if _is_build_of(node, parent))
        return any(node.result is None or isinstance(node.result, Output) for node in builds)

    def handovers(self) -> Iterator[Handover]:
        builds = [build for build in self._differing if build.node.controller.has_children]
        owners: dict[Hashable, list[BuildDiff]] = defaultdict(list)
        for build in builds:
            for doc in build.lasting(build.after):
                owners[doc.key].append(build)
        let_go = {build: docs for build in builds if (docs := _let_go_by(build, owners))}
        shared = self._also_deployed_on_base([doc for docs in let_go.values() for doc in docs], builds)
        for build, docs in let_go.items():
            by_taker: dict[BuildDiff, list[Doc]] = defaultdict(list)
            for doc in docs:
                if doc.key not in shared:
                    by_taker[owners[doc.key][0]].append(doc)
            yield from (self._handover(build, taker, handed) for taker, handed in by_taker.items())
        yield from self._reinstalls()
        for build in builds:
            yield from self._moved_to_crds_folder(build)

    def _also_deployed_on_base(self, docs: list[Doc], differing: list[BuildDiff]) -> set[Hashable]:
        """Returns the keys of the resources that some build deploys on both sides. These are not handed over."""
        if not docs:
            return set()
        words = tuple({Word(doc.name) for doc in docs}), tuple({Word(doc.kind, key=KIND) for doc in docs})
        builds = {*differing, *self._run(lambda node: node.plan.is_bound and node.spells(words))}
        return {key for build in builds for key in {doc.key for doc in build.before} & {doc.key for doc in build.after}}

    def _handover(self, build: BuildDiff, taker: BuildDiff, docs: list[Doc]) -> Handover:
        parent = build.old.named_by if build.old else None
        remaining = (node.named_by for node in self._render.graphs.new.nodes if parent and _is_build_of(node, parent))
        parent_after = next(remaining, None)
        is_deleted = bool(parent) and not parent_after
        # The new release overwrites the annotations of the old one, and Helm reads `resource-policy` from the cluster.
        rewritten = {doc.key: doc for doc in taker.after} if isinstance(taker.node.plan.build, Release) else {}
        departures = [Departure(doc, parent, parent_after, is_deleted, rewritten.get(doc.key)) for doc in docs]
        old, new = _name_of(parent, taker.node.named_by), _name_of(taker.node.named_by, parent)
        reason = f"{old} may {'be deleted with' if is_deleted else 'prune'} its resources before {new} takes them over"
        return Handover(reason, self._edits_behind(taker, build), departures)

    def _reinstalls(self) -> Iterator[Handover]:
        """Yields the releases that Flux uninstalls and installs again.

        A new storage namespace alters no output, so the release's build may not have run yet.
        """
        graphs = self._render.graphs
        olds = {node.key: node for node in graphs.old.nodes}
        reasons = {new.key: why_reinstalled(olds[new.key], new) for new in graphs.new.nodes if new.key in olds}
        for build in self._run(lambda node: bool(reasons.get(node.key))) if any(reasons.values()) else ():
            kept = {doc.key for doc in build.after}
            docs = [doc for doc in build.lasting(build.before) if doc.key in kept]
            if docs and build.old and build.status is Status.COMPARED:
                departures = [Departure(doc, build.old.named_by) for doc in docs]
                yield Handover(reasons[build.old.key] or "", self._edits_behind(build), departures)

    def _moved_to_crds_folder(self, build: BuildDiff) -> Iterator[Handover]:
        """Yields the definitions that move to a chart's `crds` folder.

        The output is the same, but they leave the release.
        """
        moved = {doc.key for doc in build.after if doc.is_chart_crd}
        if build.old and (docs := [doc for doc in build.before if doc.key in moved and not doc.is_chart_crd]):
            reason = f"a template of {_name_of(build.old.named_by, None)} moves to the chart's crds folder"
            yield Handover(reason, self._edits_behind(build), [Departure(doc, build.old.named_by) for doc in docs])

    def _edits_behind(self, *builds: BuildDiff) -> list[Change]:
        """Returns the edits that may cause a handover.

        Edits to a resource or to a Chart.yaml say most, and come first.
        """
        render = self._render
        edits = [edit for build in builds for edit in edits_that_reach(build, render)] or render.written_changes
        edits = sorted(edits, key=lambda edit: not (edit.doc.identity or (edit.doc.file or "").endswith("Chart.yaml")))
        # A change to the policy alone can give an environment other parents.
        resource = builds[-1].before[0]
        return [replace(edit, environment=render.name) for edit in edits or [Change("change", resource, resource)]]

    def lost_with(self, parent: Doc, edit: Change) -> Iterator[Departure]:
        for build in self._run(lambda node: _is_build_of(node, parent)):
            on_base = build.old and build.old.named_by
            if not on_base:
                continue
            if build.status is Status.COMPARED:
                yield from (Departure(doc, on_base, is_parent_deleted=True) for doc in build.lasting(build.before))
            elif cascades(on_base):
                self._note_unseen(parent, edit, f"the cluster would delete {parent.label} with all that it deploys")

    def note_deleted_namespace(self, namespace: Doc, edit: Change) -> None:
        for node in self._render.graphs.new.nodes:
            parent = node.named_by
            is_blind = node.result is not None and not isinstance(node.result, Output)
            if parent and is_blind and node.plan.is_bound and self._deploys_into(node, parent, namespace.name):
                self._note_unseen(parent, edit, f"deleting {namespace.label} deletes what {parent.label} deploys there")

    def _deploys_into(self, node: Node, parent: Doc, namespace: str) -> bool:
        """Returns whether a blind spot deploys into a namespace. If the parent names none, its files are searched."""
        if target := target_namespace(parent):
            return target == namespace
        naming = re.compile(rf"""\bnamespace["']?\s*:\s*["']?{re.escape(namespace)}(?![\w.-])""")
        if parent.kind == "ResourceSet":
            return bool(naming.search(text_of(map_at(parent.body, "spec")).replace('\\"', '"')))
        tree = self._render.graphs.new.tree
        files = (path for path in node.files.paths if (entry := tree.entry(path)) and entry.is_file)
        return any(naming.search(decode(tree.read(path))) for path in files)

    def _note_unseen(self, parent: Doc, edit: Change, what: str) -> None:
        if all(found.doc and found.doc.key != parent.key for found in self.unseen):
            cure = f"undo it, or have a person check what {parent.label} deploys; `lint` says how to render it"
            self.unseen.append(
                Unseen(
                    self._render.name, f"{what}, and the guard cannot see which resources those are", cure, parent, edit
                )
            )

    def holds(self) -> Iterable[Hold]:
        return self._held.holds()

    def rendered_under(self, holds: Sequence[Hold], docs: Mapping[Hashable, Doc | None]) -> Swap:
        return self._held.rendered_under(holds, docs)

    def possible_stops(self) -> Iterator[Outcome]:
        for build in self._render.with_status(Status.COMPARED, Status.BLIND):
            edits = edits_that_reach(build, self._render) if build.stops else []
            for stop in build.stops if edits else ():
                quoting = (edit for edit in edits if stop.word and stop.word in text_of(edit.new or edit.doc.body))
                edit = replace(next(quoting, edits[0]), environment=self._render.name)
                problem = f"{_name_of(build.node.named_by, None)}: {stop.problem}"
                yield Outcome(Fate.STOPPED, edit, problem, stop.cure)


def _let_go_by(build: BuildDiff, owners: Mapping[Hashable, list[BuildDiff]]) -> list[Doc]:
    """Returns the resources that the build's parent deploys on the base, and only other parents deploy afterwards."""
    old = build.old
    if not old or not (old.named_by or _syncs_first_folder(old)):
        return []  # a person applies such a build, and nothing prunes it
    taken = (doc for doc in build.lasting(build.before) if doc.identity and doc.key in owners)
    return [doc for doc in taken if not any(_have_one_parent(old, taker.node) for taker in owners[doc.key])]


def _have_one_parent(old: Node, new: Node) -> bool:
    if old.named_by and new.named_by:
        return old.named_by.key == new.named_by.key
    # The Kustomization that syncs the first folder may not be in git.
    return _syncs_first_folder(old) and _syncs_first_folder(new)


def _syncs_first_folder(node: Node) -> bool:
    return isinstance(node.plan.finish, FirstBuild | Rest)


def _is_build_of(node: Node | None, parent: Doc) -> bool:
    return bool(node and node.named_by and node.named_by.key == parent.key)


def _name_of(parent: Doc | None, other: Doc | None) -> str:
    if not parent:
        return "the first build"
    return f"{parent.label} in {parent.namespace}" if other and other.label == parent.label else parent.label
