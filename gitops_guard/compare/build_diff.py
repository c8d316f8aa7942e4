"""Pairs each build of the base with the same build of the proposal, and decides whether they can be compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..kube.marks import is_dormant_hook
from ..model.changes import Change
from ..model.documents import Doc, Identity
from ..policy.rules import Helm
from ..render.graph import Graph
from ..render.inputs import BuildInputs, RenderFault, Stop
from ..render.nodes import Node, Result
from ..render.output import Output
from ..render.plans import BlindSpot
from ..repo.trees import Entry
from ..values.data import same
from .graph_pair import GraphPair, deployed
from .managed_namespaces import forget_unlabelled, with_labels_merged


class Status(Enum):
    COMPARED = auto()
    BLIND = auto()  # the proposal's build cannot be rendered here, so the base's output counts as unchanged
    BROKEN = auto()  # the change breaks the build
    REPAIRED = auto()  # the build renders in the proposal, but not on the base


_StatusAndFault = tuple[Status, RenderFault | BlindSpot | None]


@dataclass(eq=False, slots=True)
class BuildDiff:
    old: Node | None
    new: Node | None
    before: list[Doc]
    after: list[Doc]
    status: Status = Status.COMPARED
    fault: RenderFault | BlindSpot | None = None  # None if the status is inherited from the parent's build
    # The reasons for the controller to refuse the build that the change adds.
    stops: list[Stop] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    noise: set[tuple[Any, ...]] = field(default_factory=set)

    @property
    def node(self) -> Node:
        node = self.new or self.old
        assert node
        return node

    @property
    def nodes(self) -> list[Node]:
        return [node for node in (self.old, self.new) if node]

    @property
    def inputs(self) -> list[BuildInputs]:
        return [node.files for node in self.nodes]

    @property
    def reads(self) -> list[Identity]:
        """The objects that the build depends on, on both sides."""
        return list(dict.fromkeys(doc.identity for node in self.nodes for doc in node.reads if doc.identity))

    def reads_file_of(self, edit: Change) -> bool:
        return any(inputs.reads(edit.doc.file or "") for inputs in self.inputs)

    def is_dormant(self, doc: Doc) -> bool:
        """Returns whether the document is a test, delete or rollback hook. Only Helm and Argo CD have hooks."""
        parent = self.node.named_by
        return (bool(parent) or isinstance(self.node.plan.build, Helm)) and is_dormant_hook(doc, parent)

    def lasting(self, docs: list[Doc]) -> list[Doc]:
        """Returns the documents that are in the cluster after a sync."""
        return [doc for doc in docs if not self.is_dormant(doc)]

    def may_share(self, doc: Doc) -> bool:
        """Returns whether another build may deploy the same resource."""
        return self.node.controller.merges_copies and doc.identity is not None and not doc.has_generated_name

    @property
    def differs(self) -> bool:
        if self.old is None or self.new is None:
            return True
        return self.old.signature != self.new.signature or self.before != self.after


def deployed_by(builds: Iterable[BuildDiff], is_base: bool) -> list[Doc]:
    """Returns the documents of one side. If several builds deploy equal copies of a resource, it is listed once."""
    found: list[Doc] = []
    copies_by_key: dict[Hashable, list[Doc]] = defaultdict(list)
    for build in builds:
        if is_base and build.status is Status.REPAIRED:
            continue
        for doc in build.lasting(build.before if is_base else build.after):
            copies = copies_by_key[doc.key]
            if not (build.may_share(doc) and has_equal(doc, copies)):
                copies.append(doc)
                found.append(doc)
    return with_labels_merged(found)


def has_equal(doc: Doc, copies: list[Doc]) -> bool:
    return any(same(doc.body, copy.body) for copy in copies)


def pair_builds(graphs: GraphPair) -> dict[Hashable, BuildDiff]:
    """Pairs the builds that have run, parents first."""
    leading = graphs.leading_objects()
    docs = deployed(graphs.old, leading) | deployed(graphs.new, leading)
    olds, news = _finished(graphs.old), _finished(graphs.new)
    builds: dict[Hashable, BuildDiff] = {}
    base_stops = _BaseStops(graphs.old, news)
    for key in news | olds:
        old, new = olds.get(key), news.get(key)
        build = builds[key] = BuildDiff(old, new, docs[old] if old else [], docs[new] if new else [])
        parent = builds.get(build.node.parent.key) if build.node.parent else None
        build.status, build.fault = _status(old, new, parent.status if parent else Status.COMPARED)
        is_base_known = not parent or parent.status is not Status.REPAIRED
        may_stop = build.status is Status.COMPARED or (build.status is Status.BLIND and is_base_known)
        if new and may_stop and not new.controller.fails_as_a_whole:
            _note_new_stops(build, new, base_stops.known_to(old, new))
        if build.status in (Status.BLIND, Status.BROKEN):
            build.after = build.before
    forget_unlabelled([build for build in builds.values() if build.status is Status.COMPARED])
    return builds


class _BaseStops:
    """The stops that the base already has. A stop is a reason for the controller to refuse a build."""

    def __init__(self, base: Graph, proposed: dict[Hashable, Node]) -> None:
        self._of_removed = {stop.problem for node in base.nodes if node.key not in proposed for stop in node.stops}
        # These stops depend on a setting of the controller. If any build of the base needs that setting, the controller
        # must already have it.
        stops_of_inputs = (stop for node in base.nodes for stop in node.inputs.stops)
        self._of_settings = {stop.problem for stop in stops_of_inputs if not stop.is_certain}
        self._by_parent: dict[Hashable, set[str]] = defaultdict(set)
        for node in base.nodes:
            if node.named_by:
                self._by_parent[node.named_by.key].update(stop.problem for stop in node.plan.stops)

    def known_to(self, old: Node | None, new: Node) -> set[str]:
        """Returns the problems that are not new for this build.

        A renamed parent keeps its stops, and a parent's stop may appear in another build of the same parent.
        """
        own = {stop.problem for stop in old.stops} if old else self._of_removed
        return own | self._of_settings | self._by_parent[new.named_by and new.named_by.key]


def _note_new_stops(build: BuildDiff, new: Node, existing: set[str]) -> None:
    """Records the stops that the change adds, and marks the build as broken if one of them is certain.

    A stop that the base also has may not be real, because git does not show everything that the cluster has.
    """
    build.stops = [stop for stop in new.stops if stop.problem not in existing]
    if certain := next((stop for stop in build.stops if stop.is_certain), None):
        build.status, build.fault = Status.BROKEN, RenderFault(certain.problem, certain.cure, word=certain.word)


def _finished(graph: Graph) -> dict[Hashable, Node]:
    return {node.key: node for node in graph.nodes if node.result is not None}


def _status(old: Node | None, new: Node | None, parent_status: Status) -> _StatusAndFault:
    was, now = old and old.result, new and new.result
    # An outage on the base's side is not a broken base. If it counted as REPAIRED, the change's deletions would be
    # hidden.
    if isinstance(was, RenderFault) and was.is_outage and not isinstance(now, RenderFault):
        return Status.BROKEN, was
    if new is None:
        return _status_of_removed(_result_on_base(old), parent_status)
    if old is None:
        return _status_of_added(new, parent_status)
    return _status_of_kept(old, new)


def _status_of_removed(was: Result | None, parent_status: Status) -> _StatusAndFault:
    if parent_status in (Status.BLIND, Status.BROKEN):
        # The parent has no output, so nobody knows whether it still asks for this build.
        return parent_status, None
    if isinstance(was, RenderFault | BlindSpot):
        return Status.BLIND, was
    return Status.COMPARED, None


def _status_of_added(new: Node, parent_status: Status) -> _StatusAndFault:
    now = new.result
    # The parent had no output on the base, so this build may have existed there too.
    may_be_old = parent_status in (Status.REPAIRED, Status.BLIND)
    if isinstance(now, RenderFault) and now.is_missing_version and not may_be_old:
        return Status.BROKEN, _as_fault_of_change(now)
    if isinstance(now, RenderFault):
        is_excused = may_be_old and _may_be_blind_spot(new, now) and not now.is_past_limit
        return Status.BLIND if is_excused else Status.BROKEN, now
    if isinstance(now, BlindSpot):
        return Status.BLIND, now
    return Status.REPAIRED if may_be_old else Status.COMPARED, None


def _status_of_kept(old: Node, new: Node) -> _StatusAndFault:
    was, now = _result_on_base(old), new.result
    if isinstance(now, RenderFault) and now.is_missing_version and now != was:
        return Status.BROKEN, _as_fault_of_change(now)
    if isinstance(now, RenderFault):
        # Only the guard has this limit. The controller may still run the build, and deploy the change.
        meets_limit = (_is_past_limit(was) or now.is_past_limit) and _is_reached(old, new)
        is_excused = isinstance(was, RenderFault) and _may_be_blind_spot(new, now) and not meets_limit
        return Status.BLIND if is_excused else Status.BROKEN, now
    if isinstance(now, BlindSpot):
        if isinstance(was, RenderFault) and was.is_past_limit and _is_reached(old, new):
            return Status.BROKEN, was
        return Status.BLIND, now
    if isinstance(was, BlindSpot) and was.is_unfetched:
        # The base's side was only not fetched, so the change mends nothing. If all of the output counted as new, the
        # guard would refuse resources that the base also has.
        return Status.BLIND, was
    if isinstance(was, RenderFault | BlindSpot):
        return Status.REPAIRED, was
    if was and now and (ambiguity := now.new_ambiguity(was)):
        return Status.BROKEN, RenderFault(f"in its output, {ambiguity.problem}", ambiguity.cure)
    return Status.COMPARED, None


def _as_fault_of_change(fault: RenderFault) -> RenderFault:
    """Blames the change for a version that does not exist.

    If the base names the same version, a mirror may be at fault. This function is then not used, and the exit code is
    2.
    """
    return fault._replace(is_fetch=False, needs_ci=False)


def _result_on_base(old: Node | None) -> Result | None:
    """Returns the base's result, which is an empty output if the build has no files yet.

    A policy may list a build before its files exist. The change that adds the files then creates resources, and does
    not count as mending a broken build.
    """
    if old is None:
        return None
    if isinstance(old.result, RenderFault) and old.controller.fails_as_a_whole and _has_no_files(old):
        return Output()
    return old.result


def _may_be_blind_spot(node: Node, fault: RenderFault) -> bool:
    """Returns whether a fault can count as a blind spot.

    A failed fetch cannot, because the next attempt may succeed.
    """
    return node.controller.has_blind_spots and not fault.is_fetch


def _is_past_limit(result: Result | None) -> bool:
    return isinstance(result, RenderFault) and result.is_past_limit


def _is_reached(old: Node, new: Node) -> bool:
    """Returns whether the change alters anything that the build depends on."""
    if old.signature != new.signature:
        return True
    # If a build fails during planning, its signature is only its fault. So its inputs are compared directly.
    return isinstance(new.plan.build, RenderFault) and _planned_from(old) != _planned_from(new)


def _planned_from(node: Node) -> tuple[list[Any], dict[str, Entry | None]]:
    tree = node.plan.layout.tree
    return [doc.body for doc in node.reads], {path: tree.entry(path) for path in node.plan.paths}


def _has_no_files(node: Node) -> bool:
    return not node.inputs.faults and not any(map(node.plan.layout.tree.entry, node.inputs.paths))
