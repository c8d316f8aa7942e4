"""A state is one side of one environment. It may consist of files, of rendered output or of a live cluster."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from ..values.data import Path, value_at
from ..values.globs import Globs
from ..values.words import KIND, NAME, Clause, Word, either, word_at, word_in
from .documents import Doc, Source
from .indexes import DocIndex
from .reach import Reach, reach_of
from .secrets import Secrets
from .selectors import Selector
from .unreadable import Unreadable

_NAME = ("metadata", "name")
# After this many searches for one kind, it is cheaper to read all resources of that kind once.
_SEARCHES_BEFORE_INDEX = 32
# After this many different selections, it is cheaper to read and index all documents.
_SELECTIONS_BEFORE_INDEX = 256


class Uncounted(NamedTuple):
    """The number of builds that have no output, but may deploy the resources that a query looks for."""

    blind_spots: int = 0
    unfetched: int = 0  # the blind spots that `remote` lists, but that this run could not fetch


class State(ABC):
    # For more names than this in one search, it is cheaper to read all resources of their kind.
    most_names_in_a_search = _SEARCHES_BEFORE_INDEX

    def __init__(self, environment: str | None = None) -> None:
        self.environment = environment
        self.cache: dict[Hashable, Any] = {}  # results that callers compute from this state's documents
        self._searches: dict[tuple[str, Path], dict[str, list[Doc]]] = {}
        self._searches_made: Counter[tuple[str, Path]] = Counter()
        self._indexed: set[tuple[str, Path]] = set()
        self._grouped: dict[tuple[str, Path, str], tuple[list[Doc], dict[str, list[Doc]]]] = {}
        self._selections: dict[tuple[Selector, tuple[Clause, ...]], list[Doc]] = {}

    @abstractmethod
    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        """Returns the documents in these files whose text meets the clauses. It may return other documents too."""

    def limited_to(self, reach: Reach, beside: Doc | None = None) -> "State":
        """Returns this state without the builds that are out of reach.

        The build that yields `beside` is always kept.
        """
        return self

    def is_out_of_reach(self, doc: Doc, reach: Reach) -> bool:
        """Returns whether a query with this reach would miss the document, if a change left its build alone."""
        return False

    def near(self, doc: Doc) -> "State":
        """Returns this state, limited to the builds that may deploy to the document's namespace."""
        return self.limited_to(reach_of([doc.namespace]), doc)

    def uncounted(self, reach: Reach, may_render: bool) -> Uncounted:
        """Counts the builds within reach that have no output. Without `may_render`, only those that have run count."""
        return Uncounted()

    def owns(self, doc: Doc) -> bool:
        """Returns False for a document outside this environment, which a reference with `file` may reach."""
        return True

    def unparsed(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[Source]:
        """Returns the location of each document that does not parse and whose text meets the clauses."""
        return []

    def is_out_of_sight(self, doc: Doc, selector: Selector) -> bool:
        """Returns True if `select` returns the document only because the selector matched it on the base."""
        return False

    def parents_of(self, doc: Doc) -> tuple[Doc, ...]:
        """Returns the Flux or Argo CD objects that deploy the document, outermost first."""
        return ()

    def why_stale(self, doc: Doc, path: Path) -> str | None:
        """Returns why the running release may have another value for this field than the base renders, or None."""
        return None

    def manifest_of(self, resource: Doc, is_wanted: Callable[[str], bool]) -> str | None:
        """Returns the file that a rendered resource is written in on either side, if `is_wanted` accepts that file."""
        return None

    def for_one_reader(self) -> "State":
        """Returns the same state, which records the build faults that one caller's queries meet.

        `faults_met` returns these faults. Only a rendered state can have any.
        """
        return self

    def faults_met(self) -> frozenset[Unreadable]:
        return frozenset()

    def secrets(self) -> Secrets:
        """Returns the secrets of the builds that this state has run to answer queries."""
        return Secrets()

    def select(self, selector: Selector, clauses: tuple[Clause, ...] = ()) -> list[Doc]:
        """Returns the documents that the selector matches. Documents that do not meet `clauses` may be left out."""
        if (selector, clauses) not in self._selections:
            self._selections[selector, clauses] = self._select(selector, clauses)
        return list(self._selections[selector, clauses])

    def _select(self, selector: Selector, clauses: tuple[Clause, ...]) -> list[Doc]:
        if selector.file or len(self._selections) < _SELECTIONS_BEFORE_INDEX:
            found = self.limited_to(selector.reach).candidates(selector.file, clauses + selector.clauses())
            return [doc for doc in found if selector.matches(doc, self.environment)]
        return self._everything.select(selector, self.environment)

    @cached_property
    def _everything(self) -> DocIndex:
        return DocIndex(self.candidates(None, ()))

    def where(self, kind: str, path: Path, name: str) -> list[Doc]:
        """Returns the resources of a kind that have this name at this path."""
        known = self._searches.setdefault((kind, path), {})
        if name not in known and (kind, path) not in self._indexed:
            self._search(kind, path, {name})
        return known.get(name, [])

    def expect(self, docs: Iterable[Doc]) -> None:  # noqa: B027
        """Announces that `same_as` will be called for these documents, so that one search can serve them all."""

    def _search_names(self, docs: Iterable[Doc]) -> None:
        names: dict[str, set[str]] = {}
        for doc in docs:
            if doc.identity and doc.name not in self._searches.setdefault((doc.kind, _NAME), {}):
                names.setdefault(doc.kind, set()).add(doc.name)
        for kind in names:
            if (kind, _NAME) not in self._indexed:
                self._search(kind, _NAME, names[kind])

    def _search(self, kind: str, path: Path, names: set[str]) -> None:
        known = self._searches[kind, path]
        clauses = either([Word(kind, key=KIND) if kind.isalnum() and kind.isascii() else None])
        self._searches_made[kind, path] += 1
        reads_all = self._searches_made[kind, path] > _SEARCHES_BEFORE_INDEX or len(names) > self.most_names_in_a_search
        if reads_all:
            known.clear()
            self._indexed.add((kind, path))
        else:
            named = either(word_at(NAME, name) if path == _NAME else word_in(name) for name in sorted(names))
            clauses = named + clauses if path == _NAME else clauses + named
            known |= {name: [] for name in names}
        for doc in self.candidates(None, clauses):
            if doc.kind == kind:
                name = doc.name if path == _NAME else str(value_at(doc.body, path))
                if reads_all or name in names:
                    known.setdefault(name, []).append(doc)

    def named(self, kind: str, name: str) -> list[Doc]:
        return self.where(kind, _NAME, name)

    def around(self, doc: Doc, kind: str, name: str, path: Path = _NAME) -> list[Doc]:
        """Works like `where`, in the document's namespace. A namespace that is not written could be any namespace."""
        if not doc.namespace:
            return _nearest(doc, self.where(kind, path, name))
        namespaces = self.near(doc)._by_namespace(kind, path, name)
        return _nearest(doc, namespaces.get(doc.namespace, []) + namespaces.get("", []))

    def same_as(self, doc: Doc) -> list[Doc]:
        """Returns this state's documents that have the same key. There may be none, one or several."""
        if doc.identity:
            namesakes = self.near(doc)._by_namespace(doc.kind, _NAME, doc.name).get(doc.namespace, ())
            return _nearest(doc, [other for other in namesakes if other.identity == doc.identity])
        return self.same_in_file(doc)

    def copies_of(self, doc: Doc) -> list[Doc]:
        """Returns the resources that may be the same object in the cluster as this one, and so may overwrite it.

        A namespace that is not written could be any namespace.
        """
        if not doc.identity or not doc.is_for_a_cluster or doc.has_generated_name:
            return []
        namesakes = self.named(doc.kind, doc.name) if doc.is_cluster_scoped else self.around(doc, doc.kind, doc.name)
        alike = (other for other in namesakes if other.identity and other.identity.group == doc.identity.group)
        return [other for other in alike if other.cluster == doc.cluster]

    def same_in_file(self, doc: Doc) -> list[Doc]:
        """Works like `same_as`, but only in the document's own file. That file may be the input of a build."""
        only = Globs([doc.file or ""], lambda file: file.__eq__)
        return [other for other in self.candidates(only, ()) if other.key == doc.key and other.file == doc.file]

    def _by_namespace(self, kind: str, path: Path, name: str) -> dict[str, list[Doc]]:
        docs = self.where(kind, path, name)
        # The groups are valid only while `where` returns the same list. A live cluster's list grows as more namespaces
        # are read.
        known, namespaces = self._grouped.get((kind, path, name), (None, {}))
        if known is not docs:
            namespaces = {}
            for doc in docs:
                namespaces.setdefault(doc.namespace, []).append(doc)
            self._grouped[kind, path, name] = docs, namespaces
        return namespaces


def _nearest(doc: Doc, others: list[Doc]) -> list[Doc]:
    """Returns the documents on the same cluster as `doc`, or all if there are none: a cluster may have two names."""
    return [other for other in others if other.cluster == doc.cluster] or others if len(others) > 1 else others


class ListedState(State):
    """A state whose documents are all in one list."""

    def __init__(self, docs: Iterable[Doc], environment: str | None = None) -> None:
        super().__init__(environment)
        self.docs = list(docs)

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        return self.docs


class EditedState(State):
    """A view of another state in which one document has an edited value. The edit must not alter any name."""

    def __init__(self, state: State, doc: Doc, edited: Doc) -> None:
        super().__init__(state.environment)
        self._state, self._doc, self._edited = state, doc, edited

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        return self._swapped(self._state.candidates(files, clauses))

    def limited_to(self, reach: Reach, beside: Doc | None = None) -> State:
        state = self._state.limited_to(reach, self._doc if beside is self._edited else beside)
        return self if state is self._state else EditedState(state, self._doc, self._edited)

    def where(self, kind: str, path: Path, name: str) -> list[Doc]:
        return self._swapped(self._state.where(kind, path, name))

    def select(self, selector: Selector, clauses: tuple[Clause, ...] = ()) -> list[Doc]:
        return self._swapped(self._state.select(selector, clauses))

    def is_out_of_sight(self, doc: Doc, selector: Selector) -> bool:
        return self._state.is_out_of_sight(self._doc if doc is self._edited else doc, selector)

    def _swapped(self, docs: Iterable[Doc]) -> list[Doc]:
        return [self._edited if doc is self._doc else doc for doc in docs]


class SwappedState(State):
    """A view of another state, with some documents removed and others added."""

    def __init__(self, state: State, removed: frozenset[Doc], added: Iterable[Doc]) -> None:
        super().__init__(state.environment)
        self._state, self._removed, self._added = state, removed, list(added)

    def candidates(self, files: Globs | None, clauses: tuple[Clause, ...]) -> Iterable[Doc]:
        return [*(doc for doc in self._state.candidates(files, clauses) if doc not in self._removed), *self._added]

    def limited_to(self, reach: Reach, beside: Doc | None = None) -> State:
        state = self._state.limited_to(reach, beside)
        return self if state is self._state else SwappedState(state, self._removed, self._added)

    def uncounted(self, reach: Reach, may_render: bool) -> Uncounted:
        return self._state.uncounted(reach, may_render)

    def owns(self, doc: Doc) -> bool:
        return self._state.owns(doc)

    def unparsed(self, files: Globs | None, clauses: tuple[Clause, ...]) -> list[Source]:
        return self._state.unparsed(files, clauses)
