"""Defines `Plan`, which describes a build that a source or a parent asks for, and the types that go with it."""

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
    """The reason why the guard cannot render something that the controller can render."""

    reason: str
    cure: str
    unlisted: str = ""  # the entry that `remote` would need, if that is the cure
    is_unfetched: bool = False  # `remote` lists it, but this run cannot fetch it: offline, or for an old commit


class Blind(Exception):
    def __init__(self, reason: str, cure: str, unlisted: str = "", is_unfetched: bool = False) -> None:
        super().__init__(reason)
        self.spot = BlindSpot(reason, cure, unlisted, is_unfetched)


@dataclass(frozen=True)
class Finish:
    """The steps that a controller applies to a program's output.

    Builds that differ only in these steps share one run of the program.
    """

    def text(self, text: bytes) -> bytes:
        """Returns the text of one document as the controller alters it. Raises Failed."""
        return text

    def marked_text(self, text: bytes) -> bytes | None:
        """Like `text`, with the marks of `unknown_fields.py`. Returns None if every value is known."""
        return None

    def docs(self, docs: list[Doc]) -> list[Doc]:
        """Returns the finished documents. The given ones must not be altered, because other builds share them."""
        return docs

    def stops(self, texts: list[bytes], docs: list[Doc], inputs: BuildInputs) -> list[Stop]:
        """Returns the controller's reasons to refuse the build. `texts` are as printed, and `docs` are finished."""
        return []

    def spelled(self, text: str) -> str:
        """Returns the text of a build's inputs, plus the words that these steps would add to the output."""
        return text

    def narrowed(self, text: str) -> "Finish":
        """Returns these steps without the parts that cannot alter the output of inputs with this text."""
        return self


class Job(ABC, Generic[_Result]):
    """Slow work that a plan needs, such as a download. A job is a frozen dataclass, and is done once in a run."""

    @abstractmethod
    def run(self, sandbox: Sandbox) -> _Result:
        """Does the work, and returns its result. Raises Blind and Failed."""


class Pending(Exception):
    """Raised by a plan that must be made again when these jobs are done."""

    def __init__(self, *jobs: Job[object]) -> None:
        super().__init__()
        self.jobs = jobs


class Revision(NamedTuple):
    """The revision that a source of this repository names. The files are still read from the tree that is judged."""

    name: str
    place: Place


@dataclass(frozen=True, slots=True)
class Artifact:
    """The files that a controller gets from one of its sources."""

    layout: Layout
    # maps a path of `layout` to the repository, if they differ.
    in_repository: Callable[[str], str | None] | None = None
    paths: frozenset[str] = frozenset()  # the repository's files that decide which files the artifact has
    revision: Revision | None = None
    commit: str = ""  # set if the files come from another repository

    def own_path(self, path: str) -> str | None:
        """Returns the file's path in this repository, or None for a file of another repository."""
        return self.in_repository(path) if self.in_repository else path


@dataclass(eq=False, slots=True)
class Plan:
    build: Hashable | BlindSpot | RenderFault
    layout: Layout  # the files as this build sees them
    finish: Finish = field(default_factory=Finish)
    part: Hashable = 0  # distinguishes the builds of one parent
    # maps a path of `layout` to the repository, if they differ.
    in_repository: Callable[[str], str | None] | None = None
    paths: set[str] = field(default_factory=set)  # more files of the repository that the build depends on
    # The repository's folders whose existence the build depends on, with a trailing slash.
    folders: frozenset[str] = frozenset()
    revisions: list[Revision] = field(default_factory=list)
    secrets: frozenset[str] = frozenset()  # the values that the build takes from Secrets
    unknowns: list[BlindSpot] = field(default_factory=list)  # the inputs that the build is rendered without
    stops: list[Stop] = field(default_factory=list)
    release: ReleaseTarget | None = None  # set for a HelmRelease
    is_bound: bool = True  # False if its output goes to a destination outside the environment
    shares_parent: bool = False  # if true, a later build of the same parent replaces this one's copy of a resource
    other_commit: OtherCommit | None = None  # for the first build of a source with `git`
    # If true, this plan represents all builds of a source with `git` whose repository could not be fetched.
    is_unfetched_start: bool = False

    def build_from(self, artifact: Artifact) -> None:
        self.layout, self.in_repository = artifact.layout, artifact.in_repository
        self.depend_on(artifact)

    def depend_on(self, artifact: Artifact, paths: Iterable[str] = ()) -> None:
        self.paths.update(artifact.paths, filter(None, map(artifact.own_path, paths)))
        if artifact.revision and artifact.revision not in self.revisions:
            self.revisions.append(artifact.revision)

    def made_by(self, make_build: Callable[["Plan"], Hashable]) -> "Plan":
        """Sets the build to the result of `make_build`, and returns the plan.

        Anything that `make_build` records in the plan is kept even if it fails, so that a blind spot has its inputs.
        """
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
    """Returns `work(item)` for every item. Raises one Pending with the jobs of all items, so they run in parallel."""
    results, jobs = [], list[Job[object]]()
    for item in items:
        try:
            results.append(work(item))
        except Pending as pending:
            jobs += pending.jobs
    if jobs:
        raise Pending(*jobs)
    return results
