"""Finds the charts that branch on an unknown Flux variable.

A chart receives an unknown variable as the text `${NAME}`, and may treat that text differently from any real value. The
variable's default is one value that it can really have. So if a change puts such a variable into a chart's values, the
chart is rendered again with the default. If more differs than the places that print the variable, the judged output
cannot be trusted, and the change blinds the guard.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc, Identity
from ..render.flux.defaults import unknown_defaults, values_with_variables, with_defaults
from ..render.graph import Graph
from ..render.nodes import Node, Result
from ..render.output import Output
from ..render.renderer import Renderer, TrialBuild
from ..values.data import as_unknown, fingerprint, leaves, value_at
from ..values.unknown import placeholders_of
from .build_diff import BuildDiff, Status
from .printed_places import differs_only_where_printed
from .render_diff import RenderDiff

_Swaps = dict[Identity, Doc | None]
_Branching = tuple[Node, frozenset[str]]  # a chart, and the variables that it uses for more than printing
_CURE = "write a plain value there, or give the variable's value under `variables` in the environment"
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class _Use(NamedTuple):
    """A field of a Kustomization's output that a default would alter."""

    doc: Doc
    place: Hashable  # a key that is the same on both sides of a change
    names: frozenset[str]  # the variables in the field


def behind_defaults(render: RenderDiff, renderer: Renderer) -> Iterator[Unseen]:
    """Yields one entry for each chart that branches on an unknown variable with a default, because of the change."""
    builds = [build for build in render.with_status(Status.COMPARED) if build.differs or _is_edited(build, render)]
    charts = dict(_behind_new_defaults(builds, render, renderer))
    charts |= dict(_behind_newly_read_defaults(builds, render.graphs.new, renderer, known=charts))
    return (_unseen(render, chart, names) for chart, names in charts.items())


def _behind_new_defaults(builds: list[BuildDiff], render: RenderDiff, renderer: Renderer) -> Iterator[_Branching]:
    """Yields the branching charts for which the change writes such a variable, or edits its default."""
    graphs = render.graphs
    suspects = [build.new for build in builds if build.new and _may_gain_default(build, render)]
    if not suspects:
        return
    # A use that only moves to another build is not new. That happens when a parent is renamed.
    on_base = Counter(use.place for build in builds if build.old for use in _uses(graphs.old, build.old, renderer))
    uses = {node: list(_uses(graphs.new, node, renderer)) for node in suspects}
    gained = Counter(use.place for found in uses.values() for use in found) - on_base
    for node, found in uses.items():
        new_uses = [use for use in found if use.place in gained]
        if names := frozenset(name for use in new_uses for name in use.names):
            # Another release may have branched on the same variable all along, so only these documents are swapped.
            swaps = _swaps(node.docs, _with_defaults(graphs.new, node, names, renderer))
            holders = {use.doc.identity for use in new_uses}
            swaps = {identity: doc for identity, doc in swaps.items() if identity in holders}
            for chart in _branching_charts(graphs.new, graphs.new.nodes, swaps, names, renderer):
                yield chart, names


def _behind_newly_read_defaults(
    builds: list[BuildDiff], graph: Graph, renderer: Renderer, known: Collection[Node]
) -> Iterator[_Branching]:
    """Yields the branching charts that now read an existing variable, or that no longer override it."""
    values = {build.new: set(values_with_variables(build.new.plan)) for build in builds if build.new}
    if not any(values.values()):
        return
    on_base = Counter(value for build in builds if build.old for value in values_with_variables(build.old.plan))
    gained = Counter(value for found in values.values() for value in found) - on_base
    for chart, found in values.items():
        names = frozenset(name for _, text in found & gained.keys() for name in _VARIABLE.findall(text))
        if names and chart not in known:
            lineage = list(chart.lineage())[::-1]
            swaps = _swaps_for_reads_of(lineage, graph, names, renderer)
            if chart in _branching_charts(graph, lineage, swaps, names, renderer):
                yield chart, names


def _swaps_for_reads_of(lineage: list[Node], graph: Graph, names: frozenset[str], renderer: Renderer) -> _Swaps:
    reads = {doc for node in lineage for doc in node.reads if b"${" in doc.content}
    swaps: _Swaps = {}
    for maker in (node for node in graph.nodes if not reads.isdisjoint(node.docs)):
        defaulted = names.intersection(use.name for use in unknown_defaults(maker.plan.finish, maker.texts))
        swaps |= _swaps(maker.docs, _with_defaults(graph, maker, defaulted, renderer))
    return swaps


def _is_edited(build: BuildDiff, render: RenderDiff) -> bool:
    return any(map(build.reads_file_of, render.written_changes))


def _may_gain_default(build: BuildDiff, render: RenderDiff) -> bool:
    """Returns whether a build may gain a default. This quick test saves most changes a second run of the build."""
    assert build.new
    uses = unknown_defaults(build.new.plan.finish, build.new.texts)
    if not uses or not build.old:
        return bool(uses)
    if Counter(uses) - Counter(unknown_defaults(build.old.plan.finish, build.old.texts)):
        return True
    return any(_writes_variable(edit, {use.name for use in uses}) for edit in render.written_changes)


def _writes_variable(edit: Change, names: set[str] | frozenset[str]) -> bool:
    text = edit.written_text
    return any("${" + name in text for name in names)


def _uses(graph: Graph, node: Node, renderer: Renderer) -> Iterator[_Use]:
    names = frozenset(use.name for use in unknown_defaults(node.plan.finish, node.texts))
    for doc, defaulted in zip(node.docs, _with_defaults(graph, node, names, renderer), strict=False):
        for path, value in leaves(doc.body) if doc.body != defaulted.body else ():
            unknown, default = as_unknown(value), value_at(defaulted.body, path)
            if unknown is not None and default != value:
                in_field = names.intersection(placeholder[2:-1] for placeholder in placeholders_of(unknown))
                yield _Use(doc, (doc.kind, path, str(value), fingerprint(default)), in_field)


def _with_defaults(graph: Graph, node: Node, names: frozenset[str], renderer: Renderer) -> list[Doc]:
    """Returns a Kustomization's documents with the defaults applied, in the same order.

    The list is empty if the defaults make the YAML invalid.
    """
    if not names:
        return []
    plan = replace(node.plan, finish=with_defaults(node.plan.finish, names))
    [result] = renderer.again([(graph, replace(node, plan=plan, result=None))])
    return result.docs if isinstance(result, Output) else []


def _swaps(docs: list[Doc], others: list[Doc]) -> _Swaps:
    pairs = zip(docs, others, strict=False)
    return {doc.identity: other for doc, other in pairs if doc.identity and doc.body != other.body}


def _branching_charts(
    graph: Graph, nodes: Iterable[Node], swaps: _Swaps, names: frozenset[str], renderer: Renderer
) -> Iterator[Node]:
    """Follows the swapped objects down through the builds that read them, and yields the charts that branch."""
    for node in nodes:
        if not any(doc.identity in swaps for doc in node.reads) or not node.plan.is_bound:
            continue
        as_judged, defaulted = renderer.trials([TrialBuild(graph, node, graph.tree, other) for other in ({}, swaps)])
        if not isinstance(as_judged, Output):
            continue
        if node.inputs.needs_helm and not _only_prints(graph, node, as_judged, defaulted, names, renderer):
            yield node
        elif isinstance(defaulted, Output) and len(defaulted.docs) == len(as_judged.docs):
            swaps = swaps | _swaps(as_judged.docs, defaulted.docs)


def _only_prints(
    graph: Graph, node: Node, as_judged: Output, defaulted: Result, names: frozenset[str], renderer: Renderer
) -> bool:
    if not isinstance(defaulted, Output):
        return False
    placeholders = ["${" + name + "}" for name in names]
    bodies: list[Any] = [[doc.body for doc in output.docs] for output in (as_judged, defaulted)]
    if differs_only_where_printed(bodies[0], bodies[0], bodies[1], placeholders):
        return True
    # A second render shows what the chart fills with random values.
    [again] = renderer.again([(graph, node)])
    repeated = [doc.body for doc in again.docs] if isinstance(again, Output) else bodies[0]
    return differs_only_where_printed(bodies[0], repeated, bodies[1], placeholders)


def _unseen(render: RenderDiff, chart: Node, names: frozenset[str]) -> Unseen:
    parent = chart.named_by
    read = [name for name in sorted(names) if any(f"${{{name}}}".encode() in doc.content for doc in chart.reads)]
    variables = ", ".join(f"${{{name}}}" for name in read or sorted(names))
    problem = (
        f"{parent.label if parent else 'a chart'} could no longer be rendered: its chart does more than print "
        f"{variables}, which cannot be known, and the default gives a different output"
    )
    writing = (edit for edit in render.written_changes if _writes_variable(edit, set(read) or names))
    reaching = (change for change in render.changes if change.doc in chart.reads)
    return Unseen(render.name, problem, _CURE, parent, next(writing, None) or next(reaching, None), is_blinding=True)
