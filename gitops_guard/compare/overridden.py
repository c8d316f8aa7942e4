"""Finds the edits to an environment's inputs that are overridden before they reach the output."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ..diff.leaves import differences
from ..diff.origins import RenderedResources, copies_of, overriding_values
from ..kube.chart_values import chart_value_at, value_in_file
from ..model.changes import Change
from ..model.comparisons import IdleEdit
from ..model.documents import Doc, Place
from ..render.nodes import Node
from ..repo.trees import EditedTree
from ..values.data import ABSENT, leaves, value_at
from .build_diff import Status
from .file_state import ParseCache
from .render_diff import RenderDiff
from .rendered_changes import change_key


def overridden(
    render: RenderDiff, tree: EditedTree, parse_cache: ParseCache, unread: Mapping[Change, list[Node]]
) -> Iterator[IdleEdit]:
    """Yields each overridden edit, with the place that sets the value last if that is known.

    `unread` maps each change that has no effect to the builds that receive its value.
    """
    builds = _ProposedBuilds(render, tree, parse_cache)
    yield from render.idle
    for edit in filter(_sets_a_value, render.changes_without_effect):
        if edit.doc.file in parse_cache.syntaxes:
            continue
        if winners := builds.winning_values_files(edit):
            if all(winners):
                yield IdleEdit(edit, winners[0])
        elif not builds.read_as_data(edit):
            continue
        elif edit.doc.identity:
            if builds.keep_another_value(edit):
                yield IdleEdit(edit, builds.winning_patch(edit))
        elif edit.old is not ABSENT and not chart_value_at(edit.doc, edit.path):
            # The edit changes an existing setting, such as a line of a generator's file, and the output stays the same.
            yield IdleEdit(edit)
    for change, nodes in unread.items():
        winners = [builds.winning_inline_value(change, node) for node in nodes]
        if _sets_a_value(change) and all(winners):
            yield IdleEdit(change, winners[0])


def _sets_a_value(edit: Change) -> bool:
    return edit.operation == "change" and edit.new is not ABSENT and not edit.is_reorder


class _ProposedBuilds:
    """The inputs and the output of an environment's builds. Most checks need neither, so both are read on demand."""

    def __init__(self, render: RenderDiff, tree: EditedTree, parse_cache: ParseCache) -> None:
        self._render = render
        self._tree = tree
        self._parse_cache = parse_cache
        self._inputs = [build.new.files for build in render.with_status(Status.COMPARED) if build.new]

    def winning_values_files(self, edit: Change) -> list[Place | None]:
        """Returns one entry for each build that takes the edited file as values. None means that the edit wins."""
        file = edit.doc.file or ""
        winners = []
        for inputs in self._inputs:
            if file in inputs.values:
                later_files = inputs.values[inputs.values.index(file) + 1 :]
                winners.append(overriding_values(edit, self._docs_in(later_files)))
        return winners

    def winning_inline_value(self, edit: Change, node: Node) -> Place | None:
        """Returns the inline value or the parameter of a build's parent that wins over an edit."""
        is_in_values_file = edit.doc.file in node.files.values
        own = value_in_file(edit.path) if is_in_values_file else chart_value_at(edit.doc, edit.path)
        if not own or not (parent := node.named_by):
            return None
        values = ((path, chart_value_at(parent, path)) for path, _ in leaves(parent.body))
        later = [(value.layer, path) for path, value in values if value and value.keys == own.keys and value > own]
        if not later:
            return None
        winner = Place(parent, max(later, key=lambda pair: pair[0])[1])
        return next(iter(copies_of(winner, self._input_docs)), winner)

    def read_as_data(self, edit: Change) -> bool:
        file = edit.doc.file or ""
        return any(inputs.reads(file) and not inputs.is_chart_code(file) for inputs in self._inputs)

    def keep_another_value(self, edit: Change) -> bool:
        """Returns whether the edited manifest is in the output, but none of its rendered resources shows the edit."""
        resources = self._output.made_from(edit.doc)
        return bool(resources) and not any(self._shows(resource, edit) for resource in resources)

    def winning_patch(self, edit: Change) -> Place | None:
        """Returns the place in another input that holds the value which the output keeps."""
        kept = Place(self._output.made_from(edit.doc)[0], edit.path)
        copies = copies_of(kept, (doc for doc in self._input_docs if doc is not edit.doc))
        return copies[0] if copies else None

    def _shows(self, resource: Doc, edit: Change) -> bool:
        is_changed_there = (resource.key, "change", edit.path) in self._change_keys
        return is_changed_there or not differences(value_at(resource.body, edit.path), edit.new, edit.path)

    def _docs_in(self, paths: list[str]) -> list[Doc]:
        return [doc for path in paths for doc in self._parse_cache.docs(self._tree, path)]

    @cached_property
    def _input_docs(self) -> list[Doc]:
        paths = sorted({path for inputs in self._inputs for path in inputs.paths})
        self._tree.load(paths)
        return self._docs_in(paths)

    @cached_property
    def _output(self) -> RenderedResources:
        return RenderedResources(self._render.proposed_docs())

    @cached_property
    def _change_keys(self) -> set[tuple[Any, ...]]:
        return {change_key(change) for change in self._render.changes}
