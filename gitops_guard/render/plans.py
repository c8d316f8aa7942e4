"""What a source, or a controller's object, asks to have built."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from ..model.comparisons import OtherCommit
from ..model.documents import Doc, Place
from .inputs import BuildInputs, Layout, RenderFault, Stop
from .processes import Failed
from .remote.failures import FetchFailed, NoSuchVersion, Unreachable
from .sandbox import Sandbox
from .upgrades import ReleaseTarget

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class BlindSpot(NamedTuple):
    """Why something cannot be rendered here, although the controller can render it."""

    reason: str
    cure: str
    unlisted: str = ""  # what `remote` would have to list, where that is the cure
    is_unfetched: bool = False  # it is listed, and this run cannot get it: offline, or for an old commit


class Blind(Exception):
    def __init__(self, reason: str, cure: str, unlisted: str = "", is_unfetched: bool = False) -> None:
        super().__init__(reason)
        self.spot = BlindSpot(reason, cure, unlisted, is_unfetched)


@dataclass(frozen=True)
class Finish:
    """What a controller does to a program's output. Builds that differ only in this share one run of the program."""

    def text(self, text: bytes) -> bytes:
        """For the text of each document. Raises Failed."""
        return text

    def marked_text(self, text: bytes) -> bytes | None:
        """As `text`, with the marks of `unknown_fields.py`. None if every value is known."""
        return None

    def docs(self, docs: list[Doc]) -> list[Doc]:
        """It alters none of them, since other builds share them."""
        return docs

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        """What the controller would refuse. `texts` are as the program printed them, and `docs` are finished."""
        return []

    def spelled(self, text: str) -> str:
        """The text of a build's inputs, with the words that this step would bring in."""
        return text

    def narrowed(self, text: str) -> "Finish":
        """Without what cannot alter the output of inputs with this text."""
        return self


class Job(ABC, Generic[_Result]):
    """Slow work that a plan needs, such as a download. Each is a frozen dataclass, and is done once a run."""

    @abstractmethod
    def run(self, sandbox: Sandbox) -> _Result:
        """Raises Blind and Failed."""


class Pending(Exception):
    """Plan again when these jobs are done."""

    def __init__(self, *jobs: Job[object]) -> None:
        super().__init__()
        self.jobs = jobs


class Revision(NamedTuple):
    """The one that a source of this repository names. Its files are read from the tree all the same."""

    name: str
    place: Place


@dataclass(frozen=True, slots=True)
class Artifact:
    """The files that a controller gets from one of its sources."""

    layout: Layout
    in_repository: Callable[[str], str | None] | None = None  # from a path of `layout`, where they are not the same
    paths: frozenset[str] = frozenset()  # the files of the repository that decide which files it has
    revision: Revision | None = None
    commit: str = ""  # of another repository

    def own_path(self, path: str) -> str | None:
        """None for a file of another repository."""
        return self.in_repository(path) if self.in_repository else path


@dataclass(eq=False, slots=True)
class Plan:
    build: Hashable | BlindSpot | RenderFault
    layout: Layout  # the files as this build sees them
    finish: Finish = field(default_factory=Finish)
    part: Hashable = 0  # which of its parent's builds it is
    in_repository: Callable[[str], str | None] | None = None  # from a path of `layout`, where they are not the same
    paths: set[str] = field(default_factory=set)  # more files of the repository that decide it
    folders: frozenset[str] = frozenset()  # those of the repository whose being there decides it, with a last slash
    revisions: list[Revision] = field(default_factory=list)
    secrets: frozenset[str] = frozenset()  # the values that it takes from Secrets
    unknowns: list[BlindSpot] = field(default_factory=list)  # what it is rendered without
    stops: list[Stop] = field(default_factory=list)
    release: ReleaseTarget | None = None  # of a HelmRelease
    is_bound: bool = True  # False if its output goes to a destination outside the environment
    shares_parent: bool = False  # then a later build of the same parent replaces its copy of a resource
    other_commit: OtherCommit | None = None  # for the first build of a source with `git`
    is_unfetched_start: bool = False  # it stands for all builds of such a source, whose repository is not at hand

    def build_from(self, artifact: Artifact) -> None:
        self.layout, self.in_repository = artifact.layout, artifact.in_repository
        self.depend_on(artifact)

    def depend_on(self, artifact: Artifact, paths: Iterable[str] = ()) -> None:
        self.paths.update(artifact.paths, filter(None, map(artifact.own_path, paths)))
        if artifact.revision and artifact.revision not in self.revisions:
            self.revisions.append(artifact.revision)

    def made_by(self, make_build: Callable[["Plan"], Hashable]) -> "Plan":
        """What `make_build` notes in the plan is kept even if it fails, so that a blind spot has its inputs."""
        try:
            self.build = make_build(self)
        except Blind as blind:
            self.build = blind.spot
        except Failed as error:
            self.build = fault_of(error)
        return self


@dataclass(frozen=True, slots=True)
class Nothing:
    """The build of a source that finds nothing."""

    problem: str


def fault_of(error: Failed) -> RenderFault:
    is_fetch = isinstance(error, FetchFailed)
    return RenderFault(
        str(error),
        error.cure,
        word=error.word if isinstance(error, NoSuchVersion) else "",
        needs_ci=is_fetch,
        is_fetch=is_fetch,
        is_outage=isinstance(error, Unreachable) and error.is_outage,
        is_missing_version=isinstance(error, NoSuchVersion),
        is_past_limit=error.is_past_limit,
    )


def all_of(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Raises Pending with the jobs of all the items, so that those run side by side."""
    results, jobs = [], list[Job[object]]()
    for item in items:
        try:
            results.append(work(item))
        except Pending as pending:
            jobs += pending.jobs
    if jobs:
        raise Pending(*jobs)
    return results
