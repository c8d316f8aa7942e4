"""Collects the secrets of a whole tree, to mask text that is not part of a change, such as a commit's subject."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from ..compare.comparer import Comparer
from ..compare.file_state import FileState, ParseCache
from ..errors import GuardError
from ..model.comparisons import Comparison
from ..model.documents import Doc, is_related
from ..model.secrets import Secrets, all_secrets
from ..policy.rules import Policy
from ..repo.trees import Tree
from ..report.masking import Mask
from ..values.words import Word

_MAY_HOLD_SECRETS = ((Word("Secret", whole=True), Word("secretGenerator"), Word("SecretGenerator")),)


def mask_of(tree: Tree, comparisons: Iterable[Comparison], parse_cache: ParseCache) -> Mask:
    """Returns a mask for the secrets of the tree and of these comparisons."""
    known = all_secrets(comparison.secrets_to_mask() for comparison in comparisons)
    return Mask(all_secrets([known, written_secrets(tree, parse_cache, known.files)]))


def written_secrets(tree: Tree, parse_cache: ParseCache, more_files: Iterable[str] = ()) -> Secrets:
    files = parse_cache.index(tree).secret_files.union(more_files)
    contents = [tree.blobs.get(entry) for entry in map(tree.entry, files) if entry and entry.is_file]
    return Secrets(files, contents, holders=list(FileState(parse_cache, tree).candidates(None, _MAY_HOLD_SECRETS)))


def mask_for_files(files: Collection[str], tree: Tree, policy: Policy, comparer: Comparer) -> Mask:
    """Returns a mask for any line of these files. An unchanged line may feed a Secret that `check` did not render."""
    docs = [doc for file in files for doc in comparer.parse_cache.docs(tree, file)]
    rendered = _secrets_made_from(files, docs, tree, policy, comparer)
    return Mask(all_secrets([written_secrets(tree, comparer.parse_cache), Secrets(holders=docs), rendered]))


def _secrets_made_from(
    files: Collection[str], docs: list[Doc], tree: Tree, policy: Policy, comparer: Comparer
) -> Secrets:
    policy = comparer.expanded(policy, tree)
    environments = [environment for environment in policy.environments.values() if environment.builds]
    if not environments:
        return Secrets()
    from ..compare.render_secrets import secrets_of_builds
    from ..render.nodes import Node

    def is_fed(node: Node) -> bool:
        objects = (read for ancestor in node.lineage() for read in ancestor.reads)
        return any(map(node.files.reads, files)) or any(is_related(doc, read) for read in objects for doc in docs)

    graphs = [comparer.renderer.graph(environment, tree) for environment in environments]
    # The verdict did not need these builds, so a failure here must not stop the command.
    with suppress(GuardError):
        comparer.renderer.settle(graphs, lambda graph, node: node.plan.is_bound and is_fed(node))
    return secrets_of_builds([node for graph in graphs for node in graph.nodes])
