"""A chart gets an unknown variable as the text `${NAME}`, and may branch on that text as it never would on a value.

The variable's default is one value that it can really have. So where a change puts such a variable into a chart's
values, the chart is rendered again with the default. If more differs than the places that print the variable, the
output that is judged cannot be trusted, and the change blinds the guard.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc, Identity
from ..render.flux.defaults import unknown_defaults, with_defaults
from ..render.graph import Graph
from ..render.nodes import Node, Result
from ..render.output import Output
from ..render.renderer import Renderer, TrialBuild
from ..values.data import as_unknown, fingerprint, leaves, text_of, value_at
from ..values.unknown import placeholders_of
from .build_diff import BuildDiff, Status
from .printed_places import differs_only_where_printed
from .render_diff import RenderDiff

_Swaps = dict[Identity, Doc | None]
_CURE = "write a plain value there, or give the variable's value under `variables` in the environment"


def behind_defaults(render: RenderDiff, renderer: Renderer) -> Iterator[Unseen]:
    """One for each chart that branches on an unknown variable with a default, which the change brings to it."""
    graphs = render.graphs
    builds = [build for build in render.with_status(Status.COMPARED) if build.differs or _is_edited(build, render)]
    suspects = [build.new for build in builds if build.new and _may_gain_default(build, render)]
    if not suspects:
        return
    # A place that moves to another build, as when a parent is renamed, is not new.
    on_base = Counter(place for build in builds if build.old for place, _ in _places(graphs.old, build.old, renderer))
    places = {node: list(_places(graphs.new, node, renderer)) for node in suspects}
    gained = Counter(place for found in places.values() for place, _ in found) - on_base
    for node, found in places.items():
        if names := frozenset(name for place, held in found if place in gained for name in held):
            swaps = _swaps(node.docs, _with_defaults(graphs.new, node, names, renderer))
            for chart in _branching_charts(graphs.new, swaps, names, renderer):
                yield _unseen(render, chart, names)


def _is_edited(build: BuildDiff, render: RenderDiff) -> bool:
    return any(map(build.reads_file_of, render.written_changes))


def _may_gain_default(build: BuildDiff, render: RenderDiff) -> bool:
    """Spares most changes another run of the build."""
    assert build.new
    uses = unknown_defaults(build.new.plan.finish, build.new.texts)
    if not uses or not build.old:
        return bool(uses)
    if Counter(uses) - Counter(unknown_defaults(build.old.plan.finish, build.old.texts)):
        return True
    return any(_writes_variable(edit, {use.name for use in uses}) for edit in render.written_changes)


def _writes_variable(edit: Change, names: set[str] | frozenset[str]) -> bool:
    text = text_of(edit.doc.body if edit.operation == "create" else edit.new)
    return any("${" + name in text for name in names)


def _places(graph: Graph, node: Node, renderer: Renderer) -> Iterator[tuple[Hashable, set[str]]]:
    """Each field of the output that a default would alter, with the names of the variables in it."""
    names = frozenset(use.name for use in unknown_defaults(node.plan.finish, node.texts))
    for doc, defaulted in zip(node.docs, _with_defaults(graph, node, names, renderer), strict=False):
        for path, value in leaves(doc.body) if doc.body != defaulted.body else ():
            unknown, default = as_unknown(value), value_at(defaulted.body, path)
            if unknown is not None and default != value:
                held = names.intersection(placeholder[2:-1] for placeholder in placeholders_of(unknown))
                yield (doc.kind, path, str(value), fingerprint(default)), set(held)


def _with_defaults(graph: Graph, node: Node, names: frozenset[str], renderer: Renderer) -> list[Doc]:
    """The documents of a Kustomization's build, in the same order. Empty if the defaults leave no valid YAML."""
    if not names:
        return []
    plan = replace(node.plan, finish=with_defaults(node.plan.finish, names))
    [result] = renderer.again([(graph, replace(node, plan=plan, result=None))])
    return result.docs if isinstance(result, Output) else []


def _swaps(docs: list[Doc], others: list[Doc]) -> _Swaps:
    pairs = zip(docs, others, strict=False)
    return {doc.identity: other for doc, other in pairs if doc.identity and doc.body != other.body}


def _branching_charts(graph: Graph, swaps: _Swaps, names: frozenset[str], renderer: Renderer) -> Iterator[Node]:
    """Follows the swapped objects down through the builds that read them."""
    for node in graph.nodes:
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
        f"{variables}, which cannot be known, and its output with the default is another"
    )
    writing = (edit for edit in render.written_changes if _writes_variable(edit, set(read) or names))
    reaching = (change for change in render.changes if change.doc in chart.reads)
    return Unseen(render.name, problem, _CURE, parent, next(writing, None) or next(reaching, None), is_blinding=True)
