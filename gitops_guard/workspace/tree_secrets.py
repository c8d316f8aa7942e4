"""Masks the secrets of a whole tree, for text that belongs to no change, such as a commit's subject."""

from collections.abc import Iterable

from ..compare.file_state import FileState, ParseCache
from ..model.comparisons import Comparison
from ..model.secrets import Secrets, all_secrets
from ..repo.trees import Tree
from ..report.masking import Mask
from ..values.words import Word

_MAY_HOLD_SECRETS = ((Word("Secret", whole=True), Word("secretGenerator"), Word("SecretGenerator")),)


def mask_of(tree: Tree, comparisons: Iterable[Comparison], parse_cache: ParseCache) -> Mask:
    """With the secrets of these comparisons too."""
    known = [comparison.secrets_to_mask() for comparison in comparisons]
    files = parse_cache.index(tree).secret_files.union(*(secrets.files for secrets in known))
    contents = [tree.blobs.get(entry) for entry in map(tree.entry, files) if entry and entry.is_file]
    holders = list(FileState(parse_cache, tree).candidates(None, _MAY_HOLD_SECRETS))
    return Mask(all_secrets([*known, Secrets(files, contents, holders=holders)]))
