"""Finds the changes that point a source at another revision of this repository.

The guard reads this repository from the tree that it judges. A controller reads the revision that its source names. So
after such a change, the controller would deploy other files than the guard has judged.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc, Identity
from ..render.graph import Graph
from ..render.nodes import Node
from .file_state import ParseCache
from .graph_pair import relevant_builds
from .hidden_builds import written_builds
from .render_diff import RenderDiff

_HEAD = "HEAD"
_USUAL_BRANCHES = ("main", "master")
_NOT_NAMED = ""  # the revision of a source that is not in git


def other_revisions(render: RenderDiff, changes: Mapping[Identity | None, list[Change]]) -> Iterable[Unseen]:
    on_base = _BaseRevisions(render.graphs.old)
    found: dict[Hashable, Unseen] = {}
    for node in filter(relevant_builds(render.graphs.nodes), render.graphs.new.nodes):
        for revision in node.plan.revisions:
            if on_base.has(revision.name, node) or _is_usual_in_fleet(revision.name, render):
                continue
            doc, path = revision.place.doc, revision.place.path
            in_doc = changes.get(doc.identity, [])
            at_revision = [change for change in in_doc if change.path[: len(path)] == path]
            change = next(iter(at_revision or in_doc), None)
            problem, cure = _wording(doc, node, is_edited=bool(change))
            found.setdefault(doc.identity, Unseen(render.name, problem, cure, doc, change, is_blinding=True))
    return found.values()


def _wording(source: Doc, node: Node, is_edited: bool) -> tuple[str, str]:
    """Returns the problem and the cure. A revision includes the root folder, which an edit elsewhere can move."""
    if is_edited:
        problem = f"{source.label} would read another revision of this repository than the one that is judged"
        return problem, "keep the revision as it was, and merge the other revision's commits instead"
    reader = node.named_by.label if node.named_by else "the first build"
    problem = (
        f"{source.label} is not edited, but it would give {reader} another revision or another root folder of this "
        "repository than the one that is judged"
    )
    return problem, "undo the edit that causes this, such as one to a `sourceRef` or to a FluxInstance's `sync.path`"


def _is_usual_in_fleet(name: str, render: RenderDiff) -> bool:
    """Returns whether a new cluster may name this revision. It may name any that another cluster names on the base."""
    if not render.graphs.old.environment.is_absent:
        return False
    is_first = True
    for graph in render.other_clusters():
        if _BaseRevisions(graph).is_in_use(name):
            return True
        is_first = is_first and not any(map(_names_of, graph.nodes))
    # For the first cluster, the guard cannot check the address unless the policy has `repository`.
    return is_first and not render.graphs.new.environment.repository and name.partition(" ")[2] in _USUAL_BRANCHES


class _BaseRevisions:
    """The revisions that the base's builds name."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_key = {node.key: _names_of(node) for node in graph.nodes}
        self._planned = set[str]().union(*self._by_key.values())

    def has(self, name: str, node: Node) -> bool:
        """Returns whether a build may name this revision.

        An existing build must keep its own revision. A new build may name any that is in use, or the default branch.
        """
        if own := self._by_key.get(node.key) or self._as_written.get(_parent_of(node)):
            return self._is_among(name, own)
        return self.is_in_use(name)

    def is_in_use(self, name: str) -> bool:
        in_use = self._planned.union(*self._as_written.values())
        return self._is_among(name, {_NOT_NAMED, _HEAD, *(in_use or _USUAL_BRANCHES)})

    def _is_among(self, name: str, names: set[str]) -> bool:
        return name in names or self._without_head(name) in map(self._without_head, names)

    def _without_head(self, name: str) -> str:
        return " ".join(self._default_branch if word == _HEAD else word for word in name.split(" "))

    @cached_property
    def _default_branch(self) -> str:
        """The default branch.

        Without git, as between two folders, it is `main` or `master` if the sources name just one.
        """
        repository = self._graph.tree.blobs.repository
        if repository and repository.default_branch_name:
            return repository.default_branch_name
        named = [branch for branch in _USUAL_BRANCHES if branch in self._planned]
        return named[0] if len(named) == 1 else _HEAD

    @cached_property
    def _as_written(self) -> dict[str | None, set[str]]:
        """The revisions of the builds below a build with no output, by parent. A change may fix that build."""
        found: dict[str | None, set[str]] = defaultdict(set)
        for node in written_builds(self._graph, ParseCache()):
            found[_parent_of(node)] |= _names_of(node)
        return found


def _names_of(node: Node) -> set[str]:
    return {revision.name for revision in node.plan.revisions}


def _parent_of(node: Node) -> str | None:
    """Returns the parent's kind and name. The namespace is left out, because a build may add one."""
    return node.named_by.resource if node.named_by else None
