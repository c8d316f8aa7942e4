"""Finds the edited values that builds receive but do not use, such as a mistyped key or one that is switched off."""

import posixpath
from collections.abc import Hashable, Iterator
from functools import cache, cached_property

from ..kube.chart_values import chart_value_at, value_in_file
from ..kube.controllers import is_kind, only_feeds_a_build, target_namespace
from ..kube.workloads import AUTOSCALER_MAXIMUM
from ..model.changes import Cause, Change
from ..model.comparisons import IdleEdit
from ..model.documents import PLAIN, TERRAFORM, Place, is_related
from ..render.chart_keys import ChartKeys, chart_keys
from ..render.nodes import Node
from ..render.output import Output
from ..render.renderer import Renderer
from ..values.data import ABSENT, Path
from .idle_reasons import Explanation, of_chart_value, of_variable
from .render_diff import RenderDiff

# A parent may deploy itself, so effects can form a cycle.
_MOST_LEVELS = 6


class UnreadValues:
    """The unused values of one environment."""

    def __init__(self, render: RenderDiff, renderer: Renderer) -> None:
        self._render, self._renderer = render, renderer
        self._keys_of = cache(self._chart_keys)

    @cached_property
    def readers(self) -> dict[Change, list[Node]]:
        """For each change that has no effect, the builds that receive its value."""
        render = self._render
        with_effects = {change for cause in render.causes for change in cause.changes}
        with_effects.update(change for edit in render.effective for change in edit)
        changes = (change for change in (*render.written_changes, *render.changes) if change not in with_effects)
        found = {change: self._builds_given(change) for change in changes if _is_a_setting(change)}
        return {change: nodes for change, nodes in found.items() if nodes and all(map(_is_seen_whole, nodes))}

    def explained(self, change: Change) -> IdleEdit | None:
        """Returns the edit with the reason why it has no effect.

        Returns None if the edit may be a part of a refactoring, whose edits are meant to have no effect together.
        """
        nodes = self.readers[change]
        if any(_names_its_other_namespace(change, node) for node in nodes):
            return None
        reason, cure, is_guess = self._explanation(change, nodes)
        is_a_moved_value = (change.written.path[-1:], change.new is not ABSENT) in self._keys_and_removals
        has_same_output = not any(build.changes for node in nodes if (build := self._render.builds.get(node.key)))
        is_beside_a_move = any(edit.spot != change.spot for edit in self._reorganising)
        if (is_a_moved_value and has_same_output) or (is_beside_a_move and not reason):
            return None
        return IdleEdit(change, cure=cure, reason=reason, is_overridden=False, is_guess=is_guess)

    @cached_property
    def _keys_and_removals(self) -> set[tuple[Path, bool]]:
        """The last key of each written edit that adds or removes a value, and whether it removes it."""
        edits = (edit for edit in self._render.written_changes if ABSENT in (edit.old, edit.new))
        return {(edit.path[-1:], edit.new is ABSENT) for edit in edits}

    @cached_property
    def _reorganising(self) -> list[Change]:
        """The written edits that do more than set a value."""
        return [edit for edit in self._render.written_changes if edit.operation != "change" or edit.new is ABSENT]

    def is_a_default(self, change: Change) -> bool:
        """Returns whether the change edits a chart's own values.yaml."""
        file = change.doc.file or ""
        is_named_so = posixpath.basename(file) == "values.yaml"
        return is_named_so and any(node.files.is_chart_code(file) for node in self._render.graphs.new.nodes)

    def meant_for(self, change: Change) -> frozenset[Hashable]:
        """Returns the keys of the resources that an edit with no effect could have altered."""
        is_in_a_manifest = change.doc.is_written and change.doc.identity
        nodes = self.readers.get(change) or self._builds_given(change)
        builds = filter(None, (self._render.builds.get(node.key) for node in nodes))
        docs = (doc for build in builds for doc in build.before)
        return frozenset(doc.key for doc in docs if not is_in_a_manifest or is_related(change.doc, doc))

    def keys_of_new_autoscalers(self) -> Iterator[tuple[Place, str]]:
        """Yields the chart's key for each limit of an autoscaler that the change turns on, if it has just one."""
        for build in self._render.builds.values():
            created = (change.doc for change in build.changes if change.operation == "create")
            for doc in (doc for doc in created if doc.kind in AUTOSCALER_MAXIMUM and build.node.inputs.needs_helm):
                for field, keys in self._keys_of(build.node, True).pods.items():
                    if len(set(keys)) == 1:
                        yield Place(doc, ("spec", field)), ".".join(keys[0])

    def spots_with_effects(self) -> Iterator[Hashable]:
        """Yields the location of each edit that does more here than pass a value that a build ignores."""
        passed_on = {change for cause in self._render.causes if self._ends_unread(cause) for change in cause.changes}
        for cause in self._render.causes:
            yield from (change.spot for change in cause.changes if change not in passed_on)

    def _ends_unread(self, cause: Cause, depth: int = _MOST_LEVELS) -> bool:
        """Returns whether an edit only passes a value down through parents to a build that ignores it."""
        if not cause.effects or cause.has_unseen_effects or not depth:
            return False
        below = (self._as_cause.get(effect) for effect in cause.effects if effect not in self.readers)
        return all(effect and self._ends_unread(effect, depth - 1) for effect in below)

    @cached_property
    def _as_cause(self) -> dict[Change, Cause]:
        return {change: cause for cause in self._render.causes for change in cause.changes}

    def _builds_given(self, change: Change) -> list[Node]:
        nodes = self._render.graphs.new.nodes
        if change.doc.is_rendered:
            return [node for node in nodes if any(doc.identity == change.doc.identity for doc in node.reads)]
        file = change.doc.file or ""
        readers = [node for node in nodes if node.files.reads(file)]
        is_code = any(node.files.is_chart_code(file) and file not in node.files.values for node in readers)
        return [] if is_code else readers

    def _explanation(self, change: Change, nodes: list[Node]) -> Explanation:
        doc, path = change.doc, change.path
        if chart := next((node for node in nodes if node.inputs.needs_helm), None):
            value = value_in_file(path) if doc.file in chart.files.values else chart_value_at(doc, path)
            if value and value.keys:
                keys = self._keys_of(chart, not self.is_a_default(change))
                return of_chart_value(value.keys, change.new, keys, chart.docs)
        elif (is_kind(doc, "ConfigMap") and len(path) == 2) or path[:3] == ("spec", "postBuild", "substitute"):
            return of_variable(str(path[-1]), (text for node in nodes for text in node.texts))
        return Explanation()

    def _chart_keys(self, node: Node, with_own_defaults: bool) -> ChartKeys:
        return chart_keys(*self._renderer.laid_out(self._render.graphs.new, node), with_own_defaults)


def _is_a_setting(change: Change) -> bool:
    doc = change.doc
    if change.operation != "change" or change.is_reorder or not change.path or doc.syntax in (PLAIN, TERRAFORM):
        return False
    if doc.is_rendered:
        return doc.kind != "Secret" and only_feeds_a_build(doc, change.path)
    return not doc.identity


def _names_its_other_namespace(change: Change, node: Node) -> bool:
    """Returns whether the value names a namespace that the chart deploys to, other than the release's own.

    Such a value is a hint for the guard, which then fetches the chart for totals over that namespace.
    """
    is_the_target = not node.named_by or change.new == target_namespace(node.named_by)
    return not is_the_target and any(doc.namespace and doc.namespace == change.new for doc in node.docs)


def _is_seen_whole(node: Node) -> bool:
    """Returns whether the guard sees the build's whole output. If a build has not run, the change cannot alter it."""
    is_rendered = node.result is None or isinstance(node.result, Output)
    return is_rendered and node.plan.is_bound and not node.plan.unknowns
