"""Marks the changed resources that a CustomResourceDefinition in the repository makes cluster-scoped."""

from collections import defaultdict
from collections.abc import Sequence

from ..kube.scopes import DEFINED_KIND, DEFINITIONS, defines_cluster_scope, is_built_in
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.documents import Doc
from ..model.unreadable import Unreadable
from ..repo.trees import EditedTree
from .file_state import FileState, ParseCache


def mark_cluster_scoped(
    environments: Sequence[EnvironmentDiff], outside: EnvironmentDiff, tree: EditedTree, parse_cache: ParseCache
) -> list[Unreadable]:
    """One definition is enough, on either side and in any file. Returns the faults of the builds that it searched."""
    comparison = Comparison(outside, environments).for_one_reader()
    states = [state for diff in comparison.environments for state in (diff.before, diff.after)]
    states += [FileState(parse_cache, side) for side in (tree.base, tree)]
    for (group, kind), docs in _custom_resources(comparison).items():
        definitions = (
            definition
            for state in states
            for definition_kind in DEFINITIONS
            for definition in state.where(definition_kind, DEFINED_KIND, kind)
        )
        if any(defines_cluster_scope(definition.body, group, kind) for definition in definitions):
            for doc in docs:
                doc.mark_cluster_scoped()
    return comparison.faults_met()


def _custom_resources(comparison: Comparison) -> dict[tuple[str, str], list[Doc]]:
    """The changed ones that are not yet known to be cluster-scoped, by their group and kind."""
    docs: dict[tuple[str, str], list[Doc]] = defaultdict(list)
    for diff in comparison.diffs:
        causing = (change for cause in diff.causes for change in cause.changes)
        for change in (*diff.changes, *diff.implied, *causing):
            for doc in change.docs:
                if doc.identity and not doc.is_cluster_scoped and not is_built_in(doc.identity.group):
                    docs[doc.identity.group, doc.kind].append(doc)
    return docs
