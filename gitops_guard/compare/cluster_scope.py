"""Marks the changed resources that a CustomResourceDefinition in the repository makes cluster-scoped."""

from collections import defaultdict
from collections.abc import Sequence

from ..kube.controllers import GROUPS, is_kind
from ..kube.scopes import DEFINED_KIND, DEFINITIONS, defines_cluster_scope, is_built_in
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.documents import Doc
from ..model.reach import NO_DOWNLOADS
from ..model.states import State
from ..model.unreadable import Unreadable
from ..repo.trees import EditedTree
from ..values.data import value_at
from .file_state import FileState, ParseCache


def mark_cluster_scoped(
    environments: Sequence[EnvironmentDiff], outside: EnvironmentDiff, tree: EditedTree, parse_cache: ParseCache
) -> list[Unreadable]:
    """Marks the resources, and returns the faults of the builds that were searched.

    One CustomResourceDefinition is enough, on either side and in any file.
    """
    comparison = Comparison(outside, environments).for_one_reader()
    rendered = [state for diff in comparison.environments for state in (diff.before, diff.after)]
    at_hand = [state.limited_to(NO_DOWNLOADS) for state in rendered]
    at_hand += [FileState(parse_cache, side) for side in (tree.base, tree)]
    for (group, kind), docs in _custom_resources(comparison).items():
        definitions = _definitions(at_hand, group, kind)
        # Every kind that the guard follows is namespaced, so no chart is fetched to find the definition of such a kind.
        if not definitions and not is_kind(docs[0], *GROUPS):
            definitions = _definitions(rendered, group, kind)
        if any(defines_cluster_scope(definition.body, group, kind) for definition in definitions):
            for doc in docs:
                doc.mark_cluster_scoped()
    return comparison.faults_met()


def _definitions(states: list[State], group: str, kind: str) -> list[Doc]:
    named = (
        doc for state in states for definition in DEFINITIONS for doc in state.where(definition, DEFINED_KIND, kind)
    )
    return [doc for doc in named if value_at(doc.body, ("spec", "group")) == group]


def _custom_resources(comparison: Comparison) -> dict[tuple[str, str], list[Doc]]:
    """Returns the changed custom resources that are not yet marked as cluster-scoped, by group and kind."""
    docs: dict[tuple[str, str], list[Doc]] = defaultdict(list)
    for diff in comparison.diffs:
        causing = (change for cause in diff.causes for change in cause.changes)
        for change in (*diff.changes, *diff.implied, *causing):
            for doc in change.docs:
                if (
                    doc.identity
                    and doc.is_for_a_cluster
                    and not doc.is_cluster_scoped
                    and not is_built_in(doc.identity.group)
                ):
                    docs[doc.identity.group, doc.kind].append(doc)
    return docs
