"""What a proposal changes, environment by environment. A comparison is complete when it is made, and stays so."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..values.data import map_at
from .changes import Cause, Change, ChangeIndex
from .documents import PLAIN, Doc, Place
from .frozen import freeze_fields
from .indexes import DocIndex
from .secrets import Secrets, all_secrets
from .selectors import Selector
from .states import State, SwappedState
from .sync import PartialSync, SyncAccount
from .unreadable import Unreadable


class IdleEdit(NamedTuple):
    """An edit to a value that has no effect on what is rendered."""

    change: Change
    winner: Place | None = None  # what overrides it
    cure: str = ""  # where more can be said than that
    reason: str = ""  # why nothing reads it, where that is known
    is_overridden: bool = True  # False where its builds get the value, and make no use of it
    works_elsewhere: bool = False  # the same line has an effect on another build, or in another environment
    meant_for: frozenset[Hashable] = frozenset()  # the keys of the resources that it could have altered


@dataclass(frozen=True, eq=False)
class EnvironmentDiff:
    """Both sides of one environment, and the changes between them. These three are enough to judge it."""

    before: State
    after: State
    changes: Sequence[Change]
    _: KW_ONLY
    # Those of the changes that edit a build's input. The list judges them as written, and neither state holds them.
    as_written: Set[Change] = frozenset()
    implied: Sequence[Change] = ()  # forbids and invariants see these too, and they need no permit
    inputs: Sequence[Change] = ()  # edits to other files, which a reference with `file` may read
    causes: Sequence[Cause] = ()
    also_touched: Sequence[Doc] = ()  # no change names these, such as the output of a build that failed on the base
    # Both sides of the documents that are still there, in files that are no longer taken for manifests.
    hidden: Sequence[tuple[Doc, Doc]] = ()
    lost: Sequence[Doc] = ()  # the base's documents in files that became unreadable
    idle: Sequence[IdleEdit] = ()
    chart_keys: Mapping[Place, str] = field(default_factory=dict)  # the values that set a new autoscaler's limits
    sync: SyncAccount = field(default_factory=SyncAccount)  # its deletions are among `implied` too
    is_outside_environments: bool = False  # the policy names environments, and these files are in none of them

    def __post_init__(self) -> None:
        freeze_fields(self)

    @property
    def environment(self) -> str | None:
        return self.after.environment

    @cached_property
    def index(self) -> ChangeIndex:
        return ChangeIndex([*self.changes, *self.implied, *self.inputs])

    @cached_property
    def touched(self) -> tuple[Doc, ...]:
        """The changed documents of either side. Invariants that read them are judged."""
        changes = (change for change in (*self.changes, *self.inputs) if change not in self.as_written)
        changed = (doc for change in changes for doc in change.docs if doc.syntax != PLAIN)
        hidden = (doc for sides in self.hidden for doc in sides)
        return tuple(dict.fromkeys([*changed, *self.also_touched, *hidden]))

    @cached_property
    def touched_set(self) -> frozenset[Doc]:
        return frozenset(self.touched)

    @cached_property
    def touched_kinds(self) -> frozenset[str]:
        return frozenset(doc.kind for doc in self.touched if doc.identity)

    def touched_namespaces(self, kinds: Iterable[str]) -> set[str]:
        """Those of the changed resources of these kinds."""
        return {namespace for kind in kinds for namespace in self._namespaces_by_kind.get(kind, ())}

    @cached_property
    def _namespaces_by_kind(self) -> dict[str, set[str]]:
        namespaces = defaultdict(set)
        for doc in self.touched:
            namespaces[doc.kind].add(doc.namespace)
        return namespaces

    def touches(self, selector: Selector) -> bool:
        # In a sweeping change the first document most often matches, which spares the index.
        is_first = any(selector.matches(doc, self.environment) for doc in self.touched[:1])
        return is_first or bool(self._touched_index.select(selector, self.environment))

    @cached_property
    def _touched_index(self) -> DocIndex:
        return DocIndex(self.touched)

    @cached_property
    def replaced(self) -> tuple[tuple[Doc, Doc], ...]:
        """Both sides of each resource that loses its namespace, and of each workload that becomes another kind."""
        created: dict[str, list[Doc]] = defaultdict(list)
        for change in self.changes:
            if change.operation == "create" and change.doc.identity:
                created[change.doc.name].append(change.doc)
        deleted = (change.doc for change in self.changes if change.operation == "delete")
        return tuple((old, new) for old in deleted for new in created.get(old.name, ()) if _replaces(new, old))

    def during(self, partial: PartialSync) -> "EnvironmentDiff":
        """The change as far as it arrives."""
        after = SwappedState(self.after, partial.removed, partial.added)
        return replace(self, after=after, changes=partial.changes, sync=SyncAccount())

    def for_one_reader(self) -> "EnvironmentDiff":
        before, after = self.before.for_one_reader(), self.after.for_one_reader()
        return self if before is self.before and after is self.after else replace(self, before=before, after=after)


def _replaces(new: Doc, old: Doc) -> bool:
    if new.kind == old.kind:
        return bool(old.namespace) and not new.namespace
    are_workloads = all(map_at(doc.body, "spec", "template", "spec") for doc in (old, new))
    return are_workloads and new.namespace in (old.namespace, "")


class Unseen(NamedTuple):
    """A blind spot of an environment, or a change whose effect cannot be worked out."""

    environment: str | None
    problem: str
    cure: str
    doc: Doc | None = None
    change: Change | None = None
    is_blinding: bool = False  # from now on, the guard would see less
    unlisted: str = ""  # what `remote` would have to list, where that is the cure


class Override(NamedTuple):
    """What a Flux or Argo CD object does on top of a source that the policy lists by hand."""

    environment: str
    source: str
    place: Place
    change: Change | None  # if the proposal alters it
    rendered: frozenset[Doc]  # of that source, on either side


class OtherCommit(NamedTuple):
    """The commit of another repository that a source was read from, on both sides."""

    url: str
    ref: str
    commit: str


class FileChange(NamedTuple):
    """An edit that only guardrails and forbids with `file` see: a comment, or an input that its output stands for."""

    change: Change
    environments: tuple[str, ...]  # those that read the file


@dataclass(frozen=True, eq=False)
class Comparison:
    outside: EnvironmentDiff  # the files outside every environment: all of them, where the policy names none
    environments: Sequence[EnvironmentDiff] = ()
    _: KW_ONLY
    files: Sequence[str] = ()  # every edited file that is not ignored
    edits: Sequence[FileChange] = ()
    unreadable: Sequence[Unreadable] = ()
    unseen: Sequence[Unseen] = ()
    blind_spots: Sequence[Unseen] = ()  # of the proposed side, as far as it was rendered
    overrides: Sequence[Override] = ()
    empty_sources: Sequence[Unseen] = ()  # those that find nothing on either side
    other_commits: Sequence[OtherCommit] = ()
    added_environments: Sequence[str] = ()  # the clusters of fleets that only the proposed side has
    removed_environments: Sequence[str] = ()
    secrets: Secrets = field(default_factory=Secrets)  # those that were met in making it

    def __post_init__(self) -> None:
        freeze_fields(self)

    @property
    def diffs(self) -> tuple[EnvironmentDiff, ...]:
        return *self.environments, self.outside

    @property
    def changes(self) -> list[Change]:
        return [change for diff in self.diffs for change in diff.changes]

    @property
    def states(self) -> list[State]:
        return [state for diff in self.diffs for state in (diff.before, diff.after)]

    def for_one_reader(self) -> "Comparison":
        """The same comparison, with states that keep the faults which this reader's questions meet."""
        environments = [diff.for_one_reader() for diff in self.environments]
        return replace(self, outside=self.outside.for_one_reader(), environments=environments)

    def faults_met(self) -> list[Unreadable]:
        """What could not be read: in making the comparison, and in answering its reader since."""
        later = {fault for state in self.states for fault in state.faults_met()}.difference(self.unreadable)
        return [*self.unreadable, *sorted(later, key=lambda fault: (fault.environment or "", fault.problem))]

    def secrets_to_mask(self) -> Secrets:
        """With those of the changed documents, and of the builds that the states have run since."""
        changes = (*self.changes, *(edit.change for edit in self.edits))
        changed = Secrets(holders=[doc for change in changes for doc in change.docs])
        return all_secrets([self.secrets, changed, *(state.secrets() for state in self.states)])

    def with_secrets(self, more: Secrets) -> "Comparison":
        return replace(self, secrets=all_secrets([self.secrets, more]))
