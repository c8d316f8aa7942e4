"""The data that a draft is made from: past commits with their changes, and the repository as it is today."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..model.changes import Change
from ..model.context import Commit
from ..model.documents import Doc
from ..model.states import State
from ..values.data import ABSENT, value_at
from ..values.words import Word

# Maps each environment's name to its sources, as the policy writes them.
Environments = dict[str, list[dict[str, Any]]]


class PastCommit(NamedTuple):
    commit: Commit  # with its message masked
    changes: list[Change]
    is_readable: bool = True
    is_by_agent: bool = False  # a coding agent, and not a bot that updates versions


class PastEdit(NamedTuple):
    commit: Commit
    change: Change


class DraftInvariant(NamedTuple):
    """A proposed invariant, with a note for the user who confirms it."""

    keys: dict[str, Any]
    note: str


class EnvironmentEntry(NamedTuple):
    """An entry of `environments`.

    If it has placeholders, it includes the empty entries that exclude unwanted matches.
    """

    sources: Environments
    matches: Sequence[str] = ()  # the environments that its placeholders match

    @property
    def as_written(self) -> dict[str, Any]:
        return {name: sources[0] if len(sources) == 1 else sources for name, sources in self.sources.items()}


@dataclass(slots=True)
class Deployments:
    """The environments that `init` found, and what it learnt by rendering them."""

    environments: Environments = field(default_factory=dict)  # the active environments, by name
    entries: list[EnvironmentEntry] = field(default_factory=list)  # the same environments, as the draft writes them
    fleet_names: set[str] = field(default_factory=set)  # the names of the entries with placeholders
    offered: list[EnvironmentEntry] = field(default_factory=list)  # entries that the draft shows commented out
    left_out: dict[str, list[str]] = field(default_factory=dict)  # maps a reason to the environments left out
    notes: list[str] = field(default_factory=list)
    has_controller: bool = False  # under Flux or Argo CD, a permit for a file also allows its effects
    repository: str = ""
    remote: list[str] = field(default_factory=list)
    rendered: dict[str, State] = field(default_factory=dict)  # what a controller deploys, as far as it was built
    is_partly_rendered: bool = False
    charts: set[str] = field(default_factory=set)  # the charts in this repository that a controller renders
    values: set[str] = field(default_factory=set)  # the values files of those charts

    def leave_out(self, why: str, name: str, sources: list[dict[str, Any]] | None = None) -> None:
        self.left_out.setdefault(why, []).append(name)
        self.offered += [EnvironmentEntry({name: sources})] if sources else []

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
    read_before: Callable[[Commit, str], list[Doc]]  # reads a file as it was before a commit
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
        """The states that an invariant would be judged on, by environment."""
        if self.has_controller and self.environments:
            return dict(self.deployments.rendered.items())
        return self.states

    def edits(self) -> list[PastEdit]:
        return [PastEdit(landed.commit, change) for landed in self.history for change in landed.changes]

    def still_has(self, change: Change) -> bool:
        """Tells whether the changed field still exists today, so that a rule about it would select something."""
        state = self.states[change.environment]
        return any(value_at(doc.body, change.path) is not ABSENT for doc in state.same_as(change.doc))

    def mentioning(self, *words: Word) -> Iterator[tuple[State, Doc]]:
        """Yields today's documents that hold one of the words. It may yield other documents too."""
        return ((state, doc) for state in self.states.values() for doc in state.candidates(None, (words,)))

    def mentioning_or_rendered(self, *words: Word) -> Iterator[Doc]:
        yield from (doc for _, doc in self.mentioning(*words))
        for state in self.deployments.rendered.values() if self.environments else ():
            yield from state.candidates(None, (words,))


def commits_of(edits: Iterable[PastEdit]) -> list[Commit]:
    return list({edit.commit.id: edit.commit for edit in edits}.values())


def recurs(edits: Iterable[PastEdit]) -> bool:
    return len(commits_of(edits)) > 1
