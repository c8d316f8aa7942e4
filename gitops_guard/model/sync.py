"""What a sync does to a change, where that is more or less than applying it."""

from enum import Enum, auto
from typing import NamedTuple

from .changes import Change
from .documents import Doc, Place


class Fate(Enum):
    SKIPPED = auto()  # the edit is written, and does not arrive
    REPLACED = auto()  # the edited resource is deleted and made again
    DELETED = auto()  # a parent lets go of resources that the repository still has, and deletes them
    SPARED = auto()  # it would, but the base says to keep them
    STOPPED = auto()  # the controller or the API server refuses it, or may


class Outcome(NamedTuple):
    """What becomes of one edit that is not simply applied."""

    fate: Fate
    change: Change
    problem: str
    cure: str
    mark: Place | None = None  # the setting that decides it
    deletions: tuple[Change, ...] = ()


class PartialSync(NamedTuple):
    """The environment as it is while some edits have not arrived."""

    without: str  # names those edits
    removed: frozenset[Doc]  # of the proposed side
    added: tuple[Doc, ...]  # what the cluster has in their place
    changes: tuple[Change, ...]  # from the base to this state


class SyncAccount(NamedTuple):
    """Forbids read its deletions, invariants its partial syncs, and `fragile` its outcomes."""

    outcomes: tuple[Outcome, ...] = ()
    deletions: tuple[Change, ...] = ()
    partial_syncs: tuple[PartialSync, ...] = ()
