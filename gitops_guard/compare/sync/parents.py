"""The interface through which a `SyncAccount` learns which parent deploys each resource."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...kube.cascades import Departure
from ...kube.skips import Skip
from ...model.changes import Change
from ...model.documents import Doc, is_related
from ...model.sync import Outcome


class Handover(NamedTuple):
    """Resources that one parent stops managing, although the proposal still deploys them."""

    reason: str
    edits: list[Change]  # the written edits that may cause the handover, most likely first
    departures: list[Departure]

    def edit_behind(self, departure: Departure) -> Change:
        return next((edit for edit in self.edits if is_related(edit.doc, departure.resource)), self.edits[0])


@dataclass(eq=False, slots=True)
class Hold:
    """One setting that keeps some changes from reaching the cluster, such as `suspend: true`."""

    skip: Skip
    changes: list[Change] = field(default_factory=list)
    # By key, the document that the cluster has instead of a proposed resource. None if the cluster has nothing.
    docs: dict[Hashable, Doc | None] = field(default_factory=dict)


class Swap(NamedTuple):
    removed: list[Doc]
    added: list[Doc]


class Parents:
    """The answers for files that are deployed as written, whose parents are unknown.

    `FollowedParents` overrides them.
    """

    def handovers(self) -> Iterable[Handover]:
        return ()

    def is_followed(self, parent: Doc) -> bool:
        """Returns whether the guard sees what this object of the base deploys."""
        return False

    def lost_with(self, parent: Doc, edit: Change) -> Iterable[Departure]:
        """Returns the resources that lose their parent when the cluster deletes that parent."""
        return ()

    def note_deleted_namespace(self, namespace: Doc, edit: Change) -> None:
        """Records the blind spots that may have resources in a deleted namespace."""

    def holds(self) -> Iterable[Hold]:
        """Returns the holds that delay a whole build, or some of its inputs."""
        return ()

    def rendered_under(self, holds: Sequence[Hold], docs: Mapping[Hashable, Doc | None]) -> Swap:
        """Returns how the rendered resources differ from the proposal's while these holds last.

        `docs` is the union of the holds' own `docs`.
        """
        return Swap([], [])

    def possible_stops(self) -> Iterable[Outcome]:
        return ()
