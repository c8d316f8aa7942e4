"""The secrets that a run has found, and where they are. A report masks all of them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from .documents import Doc
from .frozen import freeze_fields


@dataclass(frozen=True, slots=True)
class Secrets:
    files: Set[str] = frozenset()  # the files that a secretGenerator reads
    contents: Sequence[bytes] = ()  # the contents of those files, if a renderer's message might quote them
    carried: Set[str] = frozenset()  # the values that a controller puts into other resources
    holders: Sequence[Doc] = ()  # documents whose secrets must not be shown
    names: Set[str] = frozenset()  # kinds, names and namespaces, which are shown even if a Secret has the same word
    build_faults: Set[str] = frozenset()  # the error messages of renderers, in which any word may be a secret
    # The syntax of each file that a build has evaluated. The sensitive values of these files are in `carried`.
    syntaxes: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        freeze_fields(self)


def all_secrets(parts: Iterable[Secrets]) -> Secrets:
    parts = list(parts)
    return Secrets(
        {file for part in parts for file in part.files},
        [content for part in parts for content in part.contents],
        {text for part in parts for text in part.carried},
        [doc for part in parts for doc in part.holders],
        {name for part in parts for name in part.names},
        {fault for part in parts for fault in part.build_faults},
        {file: syntax for part in parts for file, syntax in part.syntaxes.items()},
    )


def names_of(docs: Iterable[Doc]) -> set[str]:
    return {name for doc in docs if doc.identity for name in (doc.kind, doc.name, doc.namespace)}
