"""The changes of a proposal, for each environment. A comparison is immutable."""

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
    winner: Place | None = None  # the place whose value overrides the edit
    cure: str = ""  # set if there is more advice than to edit the winner
    reason: str = ""  # why no build uses the value, if that is known
    is_overridden: bool = True  # False if the builds receive the value but do not use it
    works_elsewhere: bool = False  # the same line has an effect on another build, or in another environment
    meant_for: frozenset[Hashable] = frozenset()  # the keys of the resources that the edit could have altered
    is_guess: bool = False  # True if `cure` is a question that suggests another spelling


@dataclass(frozen=True, eq=False)
class EnvironmentDiff:
    """Both sides of one environment, and the changes between them. All other fields are optional."""

    before: State
    after: State
    changes: Sequence[Change]
    _: KW_ONLY
    # The subset of `changes` that edits the inputs of a build. The list judges these edits as they are written, and
    # neither state contains their documents.
    as_written: Set[Change] = frozenset()
    implied: Sequence[Change] = ()  # changes that forbids and invariants also see, but that need no permit
    inputs: Sequence[Change] = ()  # edits to other files, which a reference with `file` may read
    causes: Sequence[Cause] = ()
    # Documents that count as changed although no change names them, such as the output of a build that failed on the
    # base.
    also_touched: Sequence[Doc] = ()
    # The old and new version of each document whose file still exists, but is no longer read as a manifest.
    hidden: Sequence[tuple[Doc, Doc]] = ()
    lost: Sequence[Doc] = ()  # the base's documents in files that became unreadable
    idle: Sequence[IdleEdit] = ()
    chart_keys: Mapping[Place, str] = field(default_factory=dict)  # the chart's key for each limit of a new autoscaler
    sync: SyncAccount = field(default_factory=SyncAccount)  # the deletions of the sync are also in `implied`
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
        """The changed documents of both sides. An invariant is judged if it reads one of them."""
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
        """Returns the namespaces of the changed resources of these kinds."""
        return {namespace for kind in kinds for namespace in self._namespaces_by_kind.get(kind, ())}

    @cached_property
    def _namespaces_by_kind(self) -> dict[str, set[str]]:
        namespaces = defaultdict(set)
        for doc in self.touched:
            namespaces[doc.kind].add(doc.namespace)
        return namespaces

    def touches(self, selector: Selector) -> bool:
        # In a very large change the first document usually matches, and then the index need not be built.
        is_first = any(selector.matches(doc, self.environment) for doc in self.touched[:1])
        return is_first or bool(self._touched_index.select(selector, self.environment))

    @cached_property
    def _touched_index(self) -> DocIndex:
        return DocIndex(self.touched)

    @cached_property
    def replaced(self) -> tuple[tuple[Doc, Doc], ...]:
        """Both sides of each resource that loses its namespace, and of each workload that changes its kind."""
        created: dict[str, list[Doc]] = defaultdict(list)
        for change in self.changes:
            if change.operation == "create" and change.doc.identity:
                created[change.doc.name].append(change.doc)
        deleted = (change.doc for change in self.changes if change.operation == "delete")
        return tuple((old, new) for old in deleted for new in created.get(old.name, ()) if _replaces(new, old))

    def during(self, partial: PartialSync) -> "EnvironmentDiff":
        """Returns the diff as it is while only a part of the change has reached the cluster."""
        after = SwappedState(self.after, partial.removed, partial.added)
        return replace(self, after=after, changes=partial.changes, sync=SyncAccount())

    def for_one_reader(self) -> "EnvironmentDiff":
        """Returns the same diff, with states that record the build faults that one caller's queries meet."""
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
    is_blinding: bool = False  # after this change the guard would see less than before
    unlisted: str = ""  # the address to add under `remote`, if that is the cure


class Override(NamedTuple):
    """A setting that a Flux or Argo CD object applies on top of a source that the policy lists by hand."""

    environment: str
    source: str
    place: Place
    change: Change | None  # set if the proposal alters the setting
    rendered: frozenset[Doc]  # the output of that source, on both sides


class OtherCommit(NamedTuple):
    """The commit of another repository that a source was read from, on both sides."""

    url: str
    ref: str
    commit: str


class FileChange(NamedTuple):
    """An edit that only guardrails and forbids with `file` see.

    Such an edit alters only comments or layout, or it alters a build's input and is judged by the build's output.
    """

    change: Change
    environments: tuple[str, ...]  # the environments that read the file


@dataclass(frozen=True, eq=False)
class Comparison:
    outside: EnvironmentDiff  # the files outside every environment; if the policy names no environment, all files
    environments: Sequence[EnvironmentDiff] = ()
    _: KW_ONLY
    files: Sequence[str] = ()  # every edited file that is not ignored
    edits: Sequence[FileChange] = ()
    unreadable: Sequence[Unreadable] = ()
    unseen: Sequence[Unseen] = ()
    blind_spots: Sequence[Unseen] = ()  # the blind spots of the proposal, as far as it was rendered
    overrides: Sequence[Override] = ()
    empty_sources: Sequence[Unseen] = ()  # the sources that find nothing to build on either side
    other_commits: Sequence[OtherCommit] = ()
    added_environments: Sequence[str] = ()  # the clusters of fleets that only the proposal has
    removed_environments: Sequence[str] = ()
    secrets: Secrets = field(default_factory=Secrets)  # the secrets that were found while the comparison was made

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
        """Returns the same comparison, with states that record the build faults that one caller's queries meet."""
        environments = [diff.for_one_reader() for diff in self.environments]
        return replace(self, outside=self.outside.for_one_reader(), environments=environments)

    def faults_met(self) -> list[Unreadable]:
        """Returns the files and builds that could not be read, in the comparison or in the caller's later queries."""
        later = {fault for state in self.states for fault in state.faults_met()}.difference(self.unreadable)
        return [*self.unreadable, *sorted(later, key=lambda fault: (fault.environment or "", fault.problem))]

    def secrets_to_mask(self) -> Secrets:
        """Returns the secrets of the comparison, of the changed documents, and of the builds that have run since."""
        changes = (*self.changes, *(edit.change for edit in self.edits))
        changed = Secrets(holders=[doc for change in changes for doc in change.docs])
        return all_secrets([self.secrets, changed, *(state.secrets() for state in self.states)])

    def with_secrets(self, more: Secrets) -> "Comparison":
        return replace(self, secrets=all_secrets([self.secrets, more]))
