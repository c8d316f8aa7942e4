"""Pairs each old document with its new version, and lists the changes between them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

from ..model.changes import Change
from ..model.documents import PLAIN, Doc
from ..model.states import State
from ..values.data import fingerprint
from ..values.fields import Field
from .leaves import differences

# Given both versions of a document, returns the lists in it whose items some rule names by position.
OrderedLists = Callable[[Doc, Doc], Sequence[Field]]


@dataclass(slots=True)
class _Pairing:
    old: list[Doc]
    new: list[Doc]
    pairs: list[tuple[Doc, Doc]] = field(default_factory=list)

    def take(self, key: Callable[[Doc], Hashable], accept: Callable[[int, int], bool] = lambda old, new: True) -> None:
        """Pairs, in order, the unpaired documents that share a key other than None.

        `accept` receives the numbers of old and new documents that have the key, and may refuse to pair them.
        """
        if not self.old or not self.new:
            return
        groups: dict[Hashable, tuple[list[Doc], list[Doc]]] = defaultdict(lambda: ([], []))
        for side, docs in enumerate((self.old, self.new)):
            for doc in docs:
                groups[key(doc)][side].append(doc)
        groups.pop(None, None)
        taken = [
            pair for old, new in groups.values() if accept(len(old), len(new)) for pair in zip(old, new, strict=False)
        ]
        self._pair(taken)

    def take_moved(self) -> None:
        """Pairs each unpaired new document with the old resource that it takes over, as in Terraform's `moved`."""
        by_identity = {doc.identity: doc for doc in self.old} if any(doc.former for doc in self.new) else {}
        taken = []
        for doc in self.new if by_identity else ():
            if former := next((identity for identity in doc.former if identity in by_identity), None):
                taken.append((by_identity.pop(former), doc))
        self._pair(taken)

    def _pair(self, taken: list[tuple[Doc, Doc]]) -> None:
        paired = {doc for pair in taken for doc in pair}
        self.pairs += taken
        self.old, self.new = ([doc for doc in docs if doc not in paired] for docs in (self.old, self.new))


def _slot(doc: Doc) -> Hashable:
    return doc.file, doc.identity, doc.syntax == PLAIN


def _content(doc: Doc) -> Hashable:
    return doc.stamp or (doc.syntax, fingerprint(doc.body))


def _address(doc: Doc) -> str:
    return ".".join(filter(None, (doc.namespace, doc.kind, doc.name)))


def compare_docs(
    old: list[Doc], new: list[Doc], environment: str | None = None, ordered: OrderedLists | None = None
) -> list[Change]:
    pairing = _Pairing(old, new)
    # If a file has several copies of a resource, the last one wins, so copies are paired in order. Other documents may
    # be reordered freely.
    pairing.take(_slot, lambda before, after: before == after == 1)
    pairing.take(lambda doc: doc.identity and _slot(doc), lambda before, after: before == after)
    pairing.take(lambda doc: (_slot(doc), _content(doc)))
    pairing.take(_slot)
    pairing.take(lambda doc: doc.file and (doc.identity or _content(doc)), lambda before, after: before == after == 1)
    pairing.take_moved()
    changes = []
    for before, after in pairing.pairs:
        if before.file != after.file:
            changes.append(Change("move", before, after, (), before.file, after.file, environment=environment))
        elif before.identity != after.identity:
            changes.append(
                Change("move", before, after, (), _address(before), _address(after), environment=environment)
            )
        changes += edits_between(before, after, environment, ordered)
    changes += [Change("create", None, doc, environment=environment) for doc in pairing.new]
    changes += [Change("delete", doc, None, environment=environment) for doc in pairing.old]
    order = {doc: index for index, doc in enumerate([*new, *old])}
    return sorted(changes, key=lambda change: (change.doc.file or "", order[change.doc]))


def edits_between(before: Doc, after: Doc, environment: str | None, ordered: OrderedLists | None) -> list[Change]:
    if before.syntax == PLAIN:
        return [Change("change", before, after, environment=environment)] if before.stamp != after.stamp else []
    found = differences(before.body, after.body, (), ordered(before, after) if ordered else ())
    return [Change("change", before, after, *difference, environment) for difference in found]


def with_overwrites(changes: list[Change], base: State, ordered: OrderedLists | None) -> list[Change]:
    """Adds the changes that a newly created second copy of a resource would make by overwriting the first copy."""
    deleted = {change.doc.key for change in changes if change.operation == "delete"}
    base.expect(change.doc for change in changes if change.operation == "create" and change.doc.is_for_a_cluster)
    result = []
    for change in changes:
        result.append(change)
        copies: dict[Hashable, list[Doc]] = defaultdict(list)
        for copy in base.copies_of(change.doc) if change.operation == "create" else ():
            # The labels that an Application gives a Namespace are added to its manifest, and overwrite nothing else.
            if not copy.is_untracked and not change.doc.is_untracked:
                copies[copy.key].append(copy)
        for key, (first, *others) in copies.items():
            # If the other copy is deleted, the resource has only gained or lost a namespace.
            if not others and (key == change.doc.key or key not in deleted):
                edits = edits_between(first, change.doc, change.environment, ordered)
                edits = [edit for edit in edits if edit.path != ("metadata", "namespace")]
                # A rendered copy has no file, so a finding must point at what made the copy.
                result += [replace(edit, source=change.source, parents=change.parents) for edit in edits]
    return result
