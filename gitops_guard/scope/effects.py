"""Works out which values would change if some files had other contents."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..diff.leaves import differences
from ..kube.controllers import only_feeds_a_build
from ..kube.workloads import is_checksum
from ..model.documents import Doc
from ..repo.trees import EditedTree
from ..values.data import ABSENT, Path, text_of
from ..workspace.workspace import Workspace
from .builds import Builds

if TYPE_CHECKING:
    from ..render.nodes import Node


class Effect(NamedTuple):
    environment: str | None
    doc: Doc  # the document before the edit, or the new document if the edit creates it
    path: Path
    old: Any
    new: Any

    @property
    def marks(self) -> list[int]:
        """The four-digit numbers that the new value has and the old one lacks.

        A template may print other digits just before a mark, so the matches may overlap.
        """
        found, own = (re.findall("(?=([0-9]{4}))", text_of(value)) for value in (self.new, self.old))
        return [int(digits) for digits in found if digits not in own]


class Outcome(NamedTuple):
    effects: list[Effect]
    is_whole: bool  # False if the edits break a build


def is_followed(effect: Effect, node: Node) -> bool:
    """Tells whether a build that reads the changed object should be rendered again."""
    # Imported here, so that a policy with no builds does not pay for loading the renderer.
    from ..render.output import Output

    return isinstance(node.result, Output) and is_a_value(effect)


def is_a_value(effect: Effect) -> bool:
    """Tells whether the effect only changes values for a build, and not a version or an address.

    A mark in a version or an address names something that does not exist, and no server should be asked for it.
    """
    return only_feeds_a_build(effect.doc, effect.path) or effect.doc.kind == "ApplicationSet"


def outcome_of(builds: Builds, contents: Mapping[str, bytes], only: Collection[Node] | None = None) -> Outcome:
    """Returns the effects of these file contents in every environment that deploys or reads the files.

    If `only` is given, no other build is rendered.
    """
    workspace = builds.workspace
    tree = with_contents(workspace, contents)
    effects: list[Effect] = []
    for file in contents:
        role = workspace.role_of(file)
        is_outside = not role.holders and not role.readers
        for name in [None] if is_outside else role.holders:
            effects += effects_in_file(workspace, file, tree, name)
    readers = dict.fromkeys(name for file in contents for name in workspace.role_of(file).readers)
    if not (graphs := [graph for name in readers if (graph := builds.graph_of(name))]):
        return Outcome(effects, is_whole=True)
    # Imported here, so that a policy with no builds does not pay for loading the renderer.
    from .spreads import outcome_in_builds

    rendered = outcome_in_builds(workspace, graphs, tree, only)
    return Outcome([*effects, *rendered.effects], rendered.is_whole)


def with_contents(workspace: Workspace, contents: Mapping[str, bytes]) -> EditedTree:
    return EditedTree(workspace.tree, {file: workspace.tree.blobs.add(content) for file, content in contents.items()})


def effects_in_file(workspace: Workspace, file: str, tree: EditedTree, environment: str | None) -> Iterator[Effect]:
    return effects_between(environment, list(workspace.read([file])), list(workspace.read([file], tree)))


def effects_between(environment: str | None, before: list[Doc], after: list[Doc]) -> Iterator[Effect]:
    old_docs, new_docs = ({doc.key: doc for doc in docs} for docs in (before, after))
    for key, doc in (new_docs | old_docs).items():
        if key in old_docs and key in new_docs:
            altered = (field for field in differences(doc.body, new_docs[key].body) if not is_checksum(field.path))
            yield from (Effect(environment, doc, field.path, field.old, field.new) for field in altered)
        else:
            yield Effect(environment, doc, (), ABSENT, ABSENT)
