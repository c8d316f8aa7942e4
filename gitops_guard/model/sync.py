"""The results of a sync that does more or less than apply the change."""

from enum import Enum, auto
from typing import NamedTuple

from .changes import Change
from .documents import Doc, Place


class Fate(Enum):
    SKIPPED = auto()  # the edit is written, but does not reach the cluster
    REPLACED = auto()  # the edited resource is deleted and created again
    DELETED = auto()  # a parent stops managing resources that the repository still has, and deletes them
    SPARED = auto()  # the parent would delete those resources, but a setting on the base keeps them
    STOPPED = auto()  # the controller or the API server refuses the edit, or may refuse it


class Outcome(NamedTuple):
    """The result of one edit that the sync does not simply apply."""

    fate: Fate
    change: Change
    problem: str
    cure: str
    mark: Place | None = None  # the setting that causes this result
    deletions: tuple[Change, ...] = ()


class PartialSync(NamedTuple):
    """The environment as it is while some edits have not reached the cluster."""

    without: str  # says why those edits are missing
    removed: frozenset[Doc]  # the proposal's documents that the cluster does not have
    added: tuple[Doc, ...]  # the documents that the cluster has instead
    changes: tuple[Change, ...]  # from the base to this state


class SyncAccount(NamedTuple):
    """The results of one sync. Forbids read `deletions`, invariants `partial_syncs`, and `fragile` reads `outcomes`."""

    outcomes: tuple[Outcome, ...] = ()
    deletions: tuple[Change, ...] = ()
    partial_syncs: tuple[PartialSync, ...] = ()
