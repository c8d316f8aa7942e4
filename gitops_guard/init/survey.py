"""What a draft is made from: past commits with their changes, and the repository as it stands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..model.changes import Change
from ..model.context import Commit
from ..model.documents import Doc
from ..model.states import State
from ..values.data import ABSENT, value_at
from ..values.words import Word

# Each environment's builds, as the policy writes them.
Environments = dict[str, list[dict[str, Any]]]


class PastCommit(NamedTuple):
    commit: Commit  # its message is masked
    changes: list[Change]
    is_readable: bool = True
    is_by_agent: bool = False  # a coding agent, and not a bot that updates versions


class PastEdit(NamedTuple):
    commit: Commit
    change: Change


class DraftInvariant(NamedTuple):
    """An invariant to confirm."""

    row: dict[str, Any]
    note: str


class Entry(NamedTuple):
    """Of `environments`. One with placeholders comes with the empty entries that leave some of its matches out."""

    sources: Environments
    matches: Sequence[str] = ()  # the environments that its placeholders stand for

    @property
    def as_written(self) -> dict[str, Any]:
        return {name: sources[0] if len(sources) == 1 else sources for name, sources in self.sources.items()}


@dataclass(slots=True)
class Deployments:
    """What deploys the repository."""

    environments: Environments = field(default_factory=dict)  # those in force, each by its own name
    entries: list[Entry] = field(default_factory=list)  # the same, as the draft writes them
    fleet_names: set[str] = field(default_factory=set)  # of the entries with placeholders
    offered: list[Entry] = field(default_factory=list)  # in a comment
    left_out: dict[str, list[str]] = field(default_factory=dict)  # the names for each reason
    notes: list[str] = field(default_factory=list)
    has_controller: bool = False  # then rules select the files as written, which also allows what they render
    repository: str = ""
    remote: list[str] = field(default_factory=list)
    rendered: dict[str, State] = field(default_factory=dict)  # what a controller deploys, as far as it was built
    is_partly_rendered: bool = False
    charts: set[str] = field(default_factory=set)  # the repository's own that a controller renders
    values: set[str] = field(default_factory=set)  # their values files

    def leave_out(self, why: str, name: str, sources: list[dict[str, Any]] | None = None) -> None:
        self.left_out.setdefault(why, []).append(name)
        self.offered += [Entry({name: sources})] if sources else []

    def only_offered(self, why: str) -> "Deployments":
        offered, notes = [*self.entries, *self.offered], [*self.notes, why]
        return replace(self, environments={}, entries=[], offered=offered, notes=notes, charts=set())

    def is_chart_code(self, file: str) -> bool:
        is_values = file in self.values or file.rpartition("/")[2].startswith("values")
        return not is_values and any(file.startswith(chart) for chart in self.charts if chart[-1:] in ("", "/"))


@dataclass(slots=True)
class Survey:
    policy_file: str
    paths: Sequence[str]
    written: State  # every file, with no rendering
    states: dict[str | None, State]  # by environment; None holds the files outside them
    read_before: Callable[[Commit, str], list[Doc]]  # a file as a commit found it
    history: list[PastCommit] = field(default_factory=list)  # newest first
    secret_files: set[str] = field(default_factory=set)
    ignore: list[str] = field(default_factory=list)
    deployments: Deployments = field(default_factory=Deployments)
    written_edits: list[PastEdit] = field(default_factory=list)  # the history with no rendering
    code_owners: str = ""
    open: Sequence[str] = ()  # the globs of `--open`

    @property
    def environments(self) -> Environments:
        return self.deployments.environments

    @property
    def has_controller(self) -> bool:
        return self.deployments.has_controller

    @property
    def deployed(self) -> dict[str | None, State]:
        """What an invariant would be judged on."""
        if self.has_controller and self.environments:
            return dict(self.deployments.rendered.items())
        return self.states

    def edits(self) -> list[PastEdit]:
        return [PastEdit(landed.commit, change) for landed in self.history for change in landed.changes]

    def still_has(self, change: Change) -> bool:
        """Whether the changed value has a place in today's tree, so that a rule about it would select something."""
        state = self.states[change.environment]
        return any(value_at(doc.body, change.path) is not ABSENT for doc in state.same_as(change.doc))

    def mentioning(self, *words: Word) -> Iterator[tuple[State, Doc]]:
        """At least today's documents that hold one of the words."""
        return ((state, doc) for state in self.states.values() for doc in state.candidates(None, (words,)))

    def mentioning_or_rendered(self, *words: Word) -> Iterator[Doc]:
        yield from (doc for _, doc in self.mentioning(*words))
        for state in self.deployments.rendered.values() if self.environments else ():
            yield from state.candidates(None, (words,))


def commits_of(edits: Iterable[PastEdit]) -> list[Commit]:
    return list({each.commit.id: each.commit for each in edits}.values())


def recurs(edits: Iterable[PastEdit]) -> bool:
    return len(commits_of(edits)) > 1
