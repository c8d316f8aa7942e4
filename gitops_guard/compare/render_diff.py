"""Works out how the edits to an environment's inputs change its output."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..diff.documents import OrderedLists
from ..model.changes import Cause, Change, Edit
from ..model.comparisons import IdleEdit
from ..model.documents import Doc
from ..render.graph import Graph
from ..render.inputs import RenderFault
from ..render.nodes import Node
from ..render.output import Output
from ..render.renderer import Renderer, Wanted
from ..values.data import fingerprint
from ..values.words import KIND, Word
from .build_diff import BuildDiff, Status, deployed_by, has_equal, pair_builds
from .graph_pair import GraphPair
from .makers import Makers
from .randomness import Renders, like_steady_names, noise, steady_names
from .rendered_changes import change_key, compare_renders

_ENDINGS_OF_KINDS_THAT_PARENTS_READ = (
    "ConfigMap",
    "Secret",
    "Repository",
    "Artifact",
    "HelmChart",
    "ArtifactGenerator",
)
# The builds that yield each document.
_Owners = dict[Doc, list[BuildDiff]]


class RenderDiff:
    """The builds, edits and rendered changes of one environment, while a comparison is being made."""

    def __init__(self, graphs: GraphPair, edited: list[str], edits: list[Edit], ordered: OrderedLists | None) -> None:
        self.graphs, self.name = graphs, graphs.name
        self.edited, self.edits = edited, edits  # the edited input files, and the edits in them
        self.compare = partial(compare_renders, environment=self.name, ordered=ordered)
        self.ordered = ordered
        self.builds: dict[Hashable, BuildDiff] = {}
        self.changes: list[Change] = []
        self.fault: RenderFault | None = None  # if set, nothing of the environment is judged
        self.effective: set[Edit] = set()  # the edits that alter the output, or break a build
        self.causes: list[Cause] = []
        self.other_clusters: Callable[[], Iterable[Graph]] = tuple  # the base's graphs of the other environments
        self.idle: list[IdleEdit] = []  # filled by `idle_edits.py`

    @property
    def written_changes(self) -> list[Change]:
        return [change for edit in self.edits for change in edit]

    @property
    def changes_without_effect(self) -> list[Change]:
        """The written changes whose edits alter no output and break no build."""
        return [change for edit in self.edits if edit not in self.effective for change in edit]

    def with_status(self, *statuses: Status) -> list[BuildDiff]:
        return [build for build in self.builds.values() if build.status in statuses]

    def proposed_docs(self) -> list[Doc]:
        return deployed_by(self.builds.values(), is_base=False)

    def find_changes(self) -> None:
        builds = self.with_status(Status.COMPARED)
        before = [doc for build in builds for doc in build.before]
        after = [doc for build in builds for doc in build.after]
        random = {key for build in builds for key in build.noise}
        self.changes = [change for change in self.compare(before, after) if change_key(change) not in random]
        owners: _Owners = defaultdict(list)
        for build in builds:
            build.changes = []
            if build.differs:
                for doc in {*build.before, *build.after}:
                    owners[doc].append(build)
        if any(controller.merges_copies for controller in self.graphs.controllers):
            self.changes = self._with_copies_merged(self.changes, owners)
        makers = Makers(self.graphs.old)
        self.changes = [makers.noted_in(_with_parents(change, _builds_of(change, owners))) for change in self.changes]
        for change in self.changes:
            for build in _builds_of(change, owners):
                build.changes.append(change)

    def _with_copies_merged(self, changes: list[Change], owners: _Owners) -> list[Change]:
        """Merges the changes to copies of one resource. Many builds may deploy a Namespace, but the cluster has one."""
        builds = self.with_status(Status.COMPARED, Status.BLIND, Status.BROKEN)
        old_copies = _by_key(doc for build in builds for doc in build.before)
        new_copies = _by_key(doc for build in builds for doc in build.after)
        kept: dict[Hashable, Change] = {}
        for change in changes:
            doc = change.doc
            if not owners[doc] or not owners[doc][0].may_share(doc):
                kept[change] = change
                continue
            is_still_deployed = change.operation == "delete" and bool(new_copies[doc.key])
            was_already_deployed = change.operation == "create" and has_equal(doc, old_copies[doc.key])
            if not is_still_deployed and not was_already_deployed:
                values = [doc.body] if change.operation == "create" else [change.old, change.new]
                kept.setdefault((change_key(change), fingerprint(values)), change)
        return list(kept.values())


def _builds_of(change: Change, owners: _Owners) -> list[BuildDiff]:
    return list(dict.fromkeys(build for doc in change.docs for build in owners[doc]))


def _with_parents(change: Change, builds: list[BuildDiff]) -> Change:
    """Adds the parents to a change. A resource that moves to another build gets the parents that the proposal has."""
    parents = next((build.node.parents for build in reversed(builds) if build.node.parents), ())
    return replace(change, parents=parents) if parents else change


def _by_key(docs: Iterable[Doc]) -> dict[Hashable, list[Doc]]:
    found: dict[Hashable, list[Doc]] = defaultdict(list)
    for doc in docs:
        found[doc.key].append(doc)
    return found


def work_out(renders: Sequence[RenderDiff], renderer: Renderer, everything: bool) -> None:
    """Runs the builds that the change reaches, and finds their changes. With `everything`, the others run too."""
    needs = {graph: render.graphs.differing() for render in renders for graph in (render.graphs.old, render.graphs.new)}

    def is_needed(graph: Graph, node: Node) -> bool:
        return (everything and node.plan.is_bound) or needs[graph](graph, node)

    renderer.settle(list(needs), is_needed)
    for render in renders:
        _pair(render, is_needed)
        while _run_builds_that_name_changes(render, renderer, is_needed):
            _pair(render, is_needed)
    _drop_random_changes(renders, renderer)


def _pair(render: RenderDiff, is_needed: Wanted) -> None:
    paired = pair_builds(render.graphs).items()
    render.builds = {key: build for key, build in paired if not _is_broken_aside(build, render.graphs, is_needed)}
    together = [build for build in render.builds.values() if build.node.controller.fails_as_a_whole]
    faults = (build.fault for build in together if build.status is Status.BROKEN)
    render.fault = next((fault for fault in faults if isinstance(fault, RenderFault)), None)
    if any(build.status is Status.REPAIRED for build in together):
        for build in together:
            build.status = Status.REPAIRED
    if not render.fault:
        render.find_changes()


def _is_broken_aside(build: BuildDiff, graphs: GraphPair, is_needed: Wanted) -> bool:
    """Returns whether a build is broken, but the change leaves it alone.

    Such a build ran for an earlier query. Its fault is reported only to a query that needs the build.
    """
    is_own_fault = build.status is Status.BROKEN and isinstance(build.fault, RenderFault) and not build.fault.is_fetch
    if not is_own_fault or not build.new or build.node.controller.has_blind_spots:
        return False
    return not is_needed(graphs.new, build.new)


def _run_builds_that_name_changes(render: RenderDiff, renderer: Renderer, is_needed: Wanted) -> bool:
    """Runs the builds whose inputs name a changed resource, and returns whether there were any.

    Such a build may have another copy of the resource, or a parent that reads it.
    """
    graphs = render.graphs
    docs = [change.doc for change in render.changes if _may_matter_to_other_builds(change)]
    if not docs:
        return False
    names = tuple({Word(doc.name) for doc in docs})
    kinds = tuple({Word(doc.kind, key=KIND) for doc in docs})
    waiting = [node for node in graphs.new.nodes if node.result is None and node.plan.is_bound]
    naming = {node.key for node in waiting if node.spells((names, kinds))}
    if naming:
        renderer.settle([graphs.old, graphs.new], lambda graph, node: node.key in naming or is_needed(graph, node))
    return bool(naming)


def _may_matter_to_other_builds(change: Change) -> bool:
    if not change.doc.is_for_a_cluster:
        return False
    return change.operation != "change" or change.doc.kind.endswith(_ENDINGS_OF_KINDS_THAT_PARENTS_READ)


def _drop_random_changes(renders: Sequence[RenderDiff], renderer: Renderer) -> None:
    """Renders both sides of each changed chart again, and drops the changes that differ between renders of one side."""
    charts = [(render, build) for render in renders for build in render.builds.values() if _is_changed_chart(build)]
    sides: list[tuple[Graph, Node]] = []
    for render, build in charts:
        old, new = build.nodes
        sides += [(render.graphs.old, old), (render.graphs.new, new)]
    results = iter(renderer.again(sides))
    for _, build in charts:
        old_again, new_again = next(results), next(results)
        if isinstance(old_again, Output) and isinstance(new_again, Output):
            _note_noise(build, old_again, new_again)
    for render in dict.fromkeys(render for render, _ in charts):
        render.find_changes()


def _is_changed_chart(build: BuildDiff) -> bool:
    return bool(build.changes and build.old and build.new and build.new.inputs.needs_helm)


def _note_noise(build: BuildDiff, old_again: Output, new_again: Output) -> None:
    old_node, new_node = build.nodes
    old, new = steady_names(old_node.docs, old_again.docs), steady_names(new_node.docs, new_again.docs)
    # A name with a time may look fixed on one side, if both renders of that side ran in the same second.
    old, new = _with_timed_names_of(new, old), _with_timed_names_of(old, new)
    renamed = dict(zip((*old_node.docs, *new_node.docs), (*old[0], *new[0]), strict=True))
    build.before = [renamed[doc] for doc in build.before]
    build.after = [renamed[doc] for doc in build.after]
    build.noise = noise(old, new)


def _with_timed_names_of(other_side: Renders, renders: Renders) -> Renders:
    first, second = (like_steady_names(docs, other_side[0], is_timed=True) for docs in renders)
    return first, second
