"""A change to one document, and the link between an edit and its effects."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..values.data import ABSENT, Path, text_of
from .documents import Doc, Place


class Loss(NamedTuple):
    """Why the cluster deletes a resource that the repository still has."""

    reason: str
    cure: str = ""  # tells the author how to keep the resource


@dataclass(frozen=True, eq=False, slots=True)
class Change:
    """One operation on one document at one path."""

    operation: str  # create, delete, move or change
    before: Doc | None
    after: Doc | None
    path: Path = ()
    old: Any = ABSENT
    new: Any = ABSENT
    kept: int | None = None  # for a removed value: the number of path steps that the proposal still has
    is_reorder: bool = False  # if True, `old` and `new` list the names of the items
    item: int | None = None  # if a whole list item is added or removed: the number of path steps that lead to the item
    environment: str | None = None
    is_chart_code: bool = False
    source: "Change | None" = None  # for a rendered document, the edit to a file that caused this
    # For a rendered document that is created by edits to values: the edit that sets the value at each path, if any.
    value_sources: "Mapping[Path, Change] | None" = None
    parents: tuple[Doc, ...] = ()  # the Flux or Argo CD objects that deploy the document, outermost first
    # For a created parent, `maker` is the nearest of `parents` that the base also has. `siblings` are the parents that
    # the maker deployed on the base, at the same depth.
    maker: Doc | None = None
    siblings: tuple[Doc, ...] = ()
    loss: Loss | None = None  # set if the controller or the API server, and not the author, deletes the resource

    @property
    def chain(self) -> tuple[str, ...]:
        return tuple(parent.label for parent in self.parents)

    @property
    def doc(self) -> Doc:
        doc = self.after or self.before
        assert doc
        return doc

    @property
    def docs(self) -> list[Doc]:
        return [doc for doc in (self.before, self.after) if doc]

    @property
    def written(self) -> "Change":
        """The edit to a file that caused this change, or the change itself if no such edit is known."""
        return self.source or self

    @property
    def spot(self) -> Hashable:
        """The file, document and path at which the edit is written.

        A trial build parses its own `Doc` objects, so objects cannot be compared. This key is the same in both.
        """
        return self.written.doc.file, self.written.doc.key, self.written.path

    def source_at(self, path: Path) -> "Change | None":
        """Returns the edit that best explains one value of the rendered document."""
        return (self.value_sources or {}).get(path, self.source)

    @property
    def written_text(self) -> str:
        """The new value as text. For a created document, this is the whole document."""
        return text_of(self.doc.body if self.operation == "create" else self.new)

    @property
    def place(self) -> Place:
        return Place(self.doc, self.path[: self.kept], gone=self.after is None)


# An edit is the change to one field, or all the changes that add or remove one whole file, document or list item.
Edit = tuple[Change, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Cause:
    """An edit under Flux or Argo CD, and its effects on the next level of builds.

    The edit is either written in a file (`is_written`), or is itself a rendered change to an object that a build reads.
    """

    changes: Edit
    effects: tuple[Change, ...]
    is_written: bool = False
    has_unseen_effects: bool = False
    breaks_a_build: bool = False


ByPath = dict[Path, list[Change]]


def _by_path(changes: list[Change]) -> tuple[ByPath, ByPath]:
    """Returns two maps: the changes exactly at each path, and the changes at or below each path."""
    at: ByPath = defaultdict(list)
    under: ByPath = defaultdict(list)
    for change in changes:
        at[change.path].append(change)
        for length in range(len(change.path) + 1):
            under[change.path[:length]].append(change)
    return at, under


class ChangeIndex:
    """Finds changes by their document. The base's version and the proposal's version of a document both work."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self.by_doc: dict[Doc, list[Change]] = {}
        self._paths: dict[Doc, tuple[ByPath, ByPath]] = {}
        for change in changes:
            for doc in change.docs:
                self.by_doc.setdefault(doc, []).append(change)

    def of(self, doc: Doc) -> list[Change]:
        return self.by_doc.get(doc, [])

    def meeting(self, place: Place) -> list[Change]:
        """Returns the changes above a place, at the place and below it."""
        if place.doc not in self.by_doc:
            return []
        if place.doc not in self._paths:
            self._paths[place.doc] = _by_path(self.by_doc[place.doc])
        at, under = self._paths[place.doc]
        above = [change for length in range(len(place.path)) for change in at.get(place.path[:length], ())]
        return above + under.get(place.path, [])
