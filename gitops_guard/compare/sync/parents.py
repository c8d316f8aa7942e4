"""What the account of a sync needs to know about who deploys each resource."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...kube.cascades import Departure
from ...kube.skips import Skip
from ...model.changes import Change
from ...model.documents import Doc, is_related
from ...model.sync import Outcome


class Handover(NamedTuple):
    """Resources that one parent lets go of, although the proposal still deploys them."""

    reason: str
    edits: list[Change]  # the written ones that may cause it, the likeliest first
    departures: list[Departure]

    def edit_behind(self, departure: Departure) -> Change:
        return next((edit for edit in self.edits if is_related(edit.doc, departure.resource)), self.edits[0])


@dataclass(eq=False, slots=True)
class Hold:
    """One setting that keeps some changes from arriving."""

    skip: Skip
    changes: list[Change] = field(default_factory=list)
    # By key, what the cluster has in place of a proposed resource. None where it has nothing.
    docs: dict[Hashable, Doc | None] = field(default_factory=dict)


class Swap(NamedTuple):
    removed: list[Doc]
    added: list[Doc]


class Parents:
    """Nobody knows who deploys files as they are written. `FollowedParents` answers for builds."""

    def handovers(self) -> Iterable[Handover]:
        return ()

    def is_followed(self, parent: Doc) -> bool:
        """Whether the guard sees what this object of the base deploys."""
        return False

    def lost_with(self, parent: Doc, edit: Change) -> Iterable[Departure]:
        """What leaves a parent when the cluster deletes that parent."""
        return ()

    def note_deleted_namespace(self, namespace: Doc, edit: Change) -> None:
        """A blind spot may have resources in it."""

    def holds(self) -> Iterable[Hold]:
        """Those that keep back a whole build, or some of its inputs."""
        return ()

    def rendered_under(self, holds: Sequence[Hold], docs: Mapping[Hashable, Doc | None]) -> Swap:
        """How the rendered resources differ from the proposal's while these holds last. `docs` has those of all."""
        return Swap([], [])

    def possible_stops(self) -> Iterable[Outcome]:
        return ()
