"""Indexes that keep a check's time linear. One finds the rules for a document, and one the documents for a selector."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from ..values.globs import is_literal
from .documents import Doc
from .selectors import Selector

T = TypeVar("T")
_EVERYTHING = ()


def _keys_of_selector(selector: Selector) -> set[Hashable]:
    """Returns index keys for a selector. Every document that the selector matches has at least one of them."""
    names = [pattern.partition("/")[2] for pattern in selector.resource.wanted] if selector.resource else []
    namespaces = selector.namespace.wanted if selector.namespace else ()
    files = selector.file.wanted if selector.file else ()
    if files and all(is_literal(file) and not file.startswith(("/", "./")) and file[-1:] != "/" for file in files):
        return {("file", file) for file in files}
    has_names, has_namespaces = (bool(patterns) and all(map(is_literal, patterns)) for patterns in (names, namespaces))
    if has_names and has_namespaces:
        return {("both", namespace, name) for namespace in namespaces for name in names}
    if has_names:
        return {("name", name) for name in names}
    if selector.labels:
        return {("label", *selector.labels[0])}
    return {("namespace", namespace) for namespace in namespaces} if has_namespaces else {_EVERYTHING}


def _keys_of_doc(doc: Doc) -> list[Hashable]:
    keys: list[Hashable] = [_EVERYTHING, ("file", doc.file)]
    if doc.identity:
        keys += [("name", doc.name), ("namespace", doc.namespace), ("both", doc.namespace, doc.name)]
        keys += [("namespace", ""), ("both", "", doc.name)] if doc.is_cluster_scoped and doc.namespace else []
        keys += [("label", key, value) for key, value in doc.labels.items()]
    return keys


class RuleIndex(Generic[T]):
    def __init__(self, rules: Iterable[tuple[Selector, T]]) -> None:
        self._rules = list(rules)
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        for position, (selector, _) in enumerate(self._rules):
            for key in _keys_of_selector(selector):
                self._positions[key].append(position)
        self._has_keys = bool(self._positions.keys() - {_EVERYTHING})

    def selecting(self, docs: Iterable[Doc], environment: str | None) -> list[T]:
        """Returns the rules that select any of the documents, in the policy's order."""
        positions = {
            position
            for doc in (docs if self._rules else ())
            for key in (_keys_of_doc(doc) if self._has_keys else [_EVERYTHING])
            for position in self._positions.get(key, ())
            if self._rules[position][0].matches(doc, environment)
        }
        return [self._rules[position][1] for position in sorted(positions)]


class DocIndex:
    def __init__(self, docs: Iterable[Doc]) -> None:
        self._docs = list(docs)
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        for position, doc in enumerate(self._docs):
            for key in _keys_of_doc(doc):
                self._positions[key].append(position)

    def select(self, selector: Selector, environment: str | None) -> list[Doc]:
        positions = {position for key in _keys_of_selector(selector) for position in self._positions.get(key, ())}
        return [self._docs[at] for at in sorted(positions) if selector.matches(self._docs[at], environment)]
