"""One build on both sides of a change."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, cast

from ..model.changes import Change
from ..model.documents import Doc, Identity
from ..render.inputs import BuildInputs, RenderFault
from ..render.nodes import Node, Result
from ..render.output import Output
from ..render.plans import BlindSpot
from ..repo.trees import Entry
from .graph_pair import GraphPair, deployed


class Status(Enum):
    COMPARED = auto()
    BLIND = auto()  # the proposed side cannot be rendered here. What the base held counts as it was
    BROKEN = auto()  # by the change
    REPAIRED = auto()  # only the base does not render


@dataclass(eq=False, slots=True)
class BuildDiff:
    old: Node | None
    new: Node | None
    before: list[Doc]
    after: list[Doc]
    status: Status = Status.COMPARED
    fault: RenderFault | BlindSpot | None = None  # None where the status is only its parent's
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
        """The objects that decide it."""
        return list(dict.fromkeys(doc.identity for node in self.nodes for doc in node.reads if doc.identity))

    @property
    def differs(self) -> bool:
        return not (self.old and self.new and self.old.signature == self.new.signature and self.before == self.after)


def pair_builds(graphs: GraphPair) -> dict[Hashable, BuildDiff]:
    """Those that have run, parents first."""
    leading = graphs.leading_objects()
    docs = deployed(graphs.old, leading) | deployed(graphs.new, leading)
    olds, news = ({node.key: node for node in g.nodes if node.result is not None} for g in (graphs.old, graphs.new))
    builds: dict[Hashable, BuildDiff] = {}
    for key in news | olds:
        old, new = olds.get(key), news.get(key)
        build = builds[key] = BuildDiff(old, new, docs[old] if old else [], docs[new] if new else [])
        parent = builds.get(build.node.parent.key) if build.node.parent else None
        build.status, build.fault = _status(old, new, parent.status if parent else Status.COMPARED)
        if build.status in (Status.BLIND, Status.BROKEN):
            build.after = build.before
    return builds


def _status(old: Node | None, new: Node | None, inherited: Status) -> tuple[Status, RenderFault | BlindSpot | None]:
    was, now = (node.result if node else None for node in (old, new))
    if old and not old.is_followed and isinstance(was, RenderFault) and _has_no_files(old):
        was = Output()
    if isinstance(was, Output) and isinstance(now, Output) and (ambiguity := now.new_ambiguity(was)):
        now = RenderFault(f"in its output, {ambiguity.problem}", ambiguity.cure)
    meets_limit = _is_past_limit(was) or _is_past_limit(now)
    if new and meets_limit and not isinstance(now, Output) and _is_reached(old, new):
        # A limit is the guard's own. The controller may well build this, and deploy what the change does to it.
        return Status.BROKEN, now if isinstance(now, RenderFault) else cast(RenderFault, was)
    if new and isinstance(now, RenderFault):
        failed_before = isinstance(was, RenderFault) or (not old and inherited is Status.REPAIRED)
        return Status.BLIND if new.is_followed and failed_before and not now.is_fetch else Status.BROKEN, now
    if isinstance(now, BlindSpot):
        return Status.BLIND, now
    if not new and inherited in (Status.BLIND, Status.BROKEN):
        return inherited, None
    if isinstance(was, RenderFault | BlindSpot):
        return Status.REPAIRED if new else Status.BLIND, was
    return inherited if not old and inherited is Status.REPAIRED else Status.COMPARED, None


def _is_past_limit(result: Result | None) -> bool:
    return isinstance(result, RenderFault) and result.is_past_limit


def _is_reached(old: Node | None, new: Node) -> bool:
    """Whether the change alters anything that decides a build."""
    if old is None or old.signature != new.signature:
        return True
    # A build that fails while it is planned has only its fault for a signature.
    return isinstance(new.plan.build, RenderFault) and _planned_from(old) != _planned_from(new)


def _planned_from(node: Node) -> tuple[list[Any], dict[str, Entry | None]]:
    tree = node.plan.layout.tree
    return [doc.body for doc in node.reads], {path: tree.entry(path) for path in node.plan.paths}


def _has_no_files(node: Node) -> bool:
    """A build that the change brings into being is all creations, and no base that fails."""
    return not node.inputs.faults and not any(map(node.plan.layout.tree.entry, node.inputs.paths))
