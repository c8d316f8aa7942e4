"""Defines the interface that every kind of source implements. `sources.py` lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from ..kube.controllers import is_kind
from ..kube.served_apis import DEFINITION, is_definition
from ..model.changes import Change, Edit
from ..model.comparisons import IdleEdit
from ..model.documents import Doc
from ..policy.rules import Environment, OtherRepository
from .inputs import Layout
from .output import deployed_name, hashed_references
from .plans import Blind, Job, Nothing, Pending, Plan
from .processes import Failed
from .upgrades import ReleaseHistory

if TYPE_CHECKING:
    from .nodes import Node

_Source = TypeVar("_Source")
_Result = TypeVar("_Result")
Query = tuple[str, str]  # a kind, and then a name, a label's key, or "" for all objects of that kind


class Sought(NamedTuple):
    """An object that a plan has looked for, and that a build which has not run yet may yield."""

    kind: str
    name: str
    namespace: str = ""


class UnseenEffect(NamedTuple):
    change: Change | None  # None if the effect is of the edit to `file` as a whole
    problem: str
    cure: str
    file: str = ""


@dataclass(eq=False, slots=True)
class View:
    """A plan's access to its environment.

    Every query is recorded, so that the plan is made again if an answer changes.
    """

    environment: Environment
    layout: Layout
    look_up: Callable[[Query], list[Doc]]
    results: Mapping[Job[Any], Any]
    parent: Doc | None = None  # the object that is being planned
    history: ReleaseHistory = field(default_factory=ReleaseHistory)
    git: OtherRepository | None = None  # set if the source starts in another repository
    first_folder: str = ""  # the folder that Flux syncs first
    asked: dict[Query, list[Doc]] = field(default_factory=dict)
    unanswered: set[Sought] = field(default_factory=set)
    reads: list[Doc] = field(default_factory=list)
    undone: set[Job[Any]] = field(default_factory=set)  # the jobs that the plan has not waited for

    def copies(self, kind: str, namespace: str, name: str) -> list[Doc]:
        """Returns all copies of one resource in the environment. A namespace that is not written matches any."""
        named = self._deployed_as(kind, name) if name and "/" not in name else []
        found = [doc for doc in named if doc.namespace == namespace]
        if not found and name:
            self.unanswered.add(Sought(kind, name, namespace))
        return found or [doc for doc in named if not doc.namespace or not namespace]

    def _deployed_as(self, kind: str, name: str) -> list[Doc]:
        """Returns the objects that a controller would find under this name.

        The guard removes a generator's hash from names, but a controller finds a generated object only by its full
        name.
        """
        named = self._ask((kind, name))
        rewritten = hashed_references(self.parent, name) if self.parent else set()
        hashed = [doc for doc in named if deployed_name(doc) != doc.name]
        if rewritten and hashed:
            # After a trial reverts an edit, the reference and the object may have different hashes.
            return [doc for doc in hashed if deployed_name(doc) in rewritten] or hashed
        return [doc for doc in named if deployed_name(doc) == name]

    def find(self, kind: str, namespace: str, name: str) -> Doc | None:
        """Returns one copy of a resource, and records that the build depends on it.

        A copy in the parent's own cluster is preferred.
        """
        copies, cluster = self.copies(kind, namespace, name), self.parent.cluster if self.parent else ""
        found = ([doc for doc in copies if doc.cluster == cluster] or copies)[-1:]
        self.reads += found
        return found[0] if found else None

    def every(self, kind: str, label: str = "") -> list[Doc]:
        """Returns all objects of a kind, or only those that have the label key `label`.

        The caller must add the objects that its build depends on to `reads`.
        """
        self.unanswered.add(Sought(kind, label))
        return self._ask((kind, label))

    def definitions(self, cluster: str) -> list[Doc]:
        """Returns the CustomResourceDefinitions written as manifests for a cluster, and adds them to `reads`."""
        query = (DEFINITION, "")
        self.unanswered.add(Sought(*query))
        self.asked[query] = self.look_up(query)
        found = [doc for doc in self.asked[query] if is_definition(doc) and doc.cluster == cluster]
        self.reads += found
        return found

    def _ask(self, query: Query) -> list[Doc]:
        self.asked[query] = self.look_up(query)
        return [doc for doc in self.asked[query] if is_kind(doc, query[0])]

    def result(self, job: Job[_Result]) -> _Result:
        """Returns a job's result. Raises Pending until the job is done, and Blind or Failed if the job has failed."""
        if job not in self.results:
            raise Pending(cast(Job[object], job))
        if isinstance(result := self.results[job], Blind | Failed):
            raise result
        return cast(_Result, result)

    def result_so_far(self, job: Job[_Result]) -> _Result | None:
        """Returns a job's result if it is already there, and does not start the job.

        If something else runs the job later, the plan is made again.
        """
        if job not in self.results:
            self.undone.add(job)
        result = self.results.get(job)
        return None if isinstance(result, Blind | Failed) else result


class Controller(ABC, Generic[_Source]):
    """Turns a source, and the objects that its builds yield, into plans. Each method may raise Pending.

    The attributes hold every way in which the guard treats one kind of source differently from another. Their defaults
    are those of a controller in a cluster, such as Flux or Argo CD. `Listed` has those of a build listed by hand.
    """

    # A build's output may ask for more builds, and may hold the variables or values that other builds read.
    has_children = True
    # The cluster may deploy what the guard cannot render. Such a build is a blind spot, and no error.
    has_blind_spots = True
    # Several builds may deploy one resource, as many do a Namespace. Equal copies then count as one.
    merges_copies = True
    # A rule may permit an edit as it is written, or as it appears in a parent. The rule then permits its effects too.
    permits_causes = True
    # The builds are applied together. If one fails on the base or the proposal, that side has no output at all.
    fails_as_a_whole = False
    # A comparison runs every build, and not only those that the change reaches.
    needs_every_build = False
    # With --allow-remote, the renderer itself may fetch what `remote` does not list.
    obeys_allow_remote = False
    # An edit to an evaluated file counts as a change only if it has an effect, or if `idle_edits` returns it.
    judges_only_effects = False

    @abstractmethod
    def roots(self, source: _Source, view: View) -> list[Plan]: ...

    def is_parent(self, source: _Source, doc: Doc) -> bool:
        return False

    def children(self, source: _Source, doc: Doc, view: View) -> list[Plan]:
        return []

    def finds_nothing(self, source: _Source, nodes: list["Node"]) -> str | None:
        """Returns a message if the source's builds deploy nothing that the policy can have meant, or else None."""
        return next((node.plan.build.problem for node in nodes if isinstance(node.plan.build, Nothing)), None)

    def may_name_parent(self, source: _Source, text: str, layout: Layout) -> bool:
        """Returns whether a build whose inputs have this text may yield a parent that reads the repository's files."""
        return False

    def may_name_chart(self, text: str) -> bool:
        """Returns whether a build whose inputs have this text may yield a parent that deploys a remote chart."""
        return False

    def idle_edits(self, edit: Edit, old: "Node | None", new: "Node | None") -> list[IdleEdit]:
        """Returns the parts of an edit that have no effect on a build, but are still judged as written."""
        return []

    def unseen_effects(self, changes: list[Change], old: "Node | None", new: "Node | None") -> Iterable[UnseenEffect]:
        """Returns those changes to a build's output that do more than the output shows."""
        return ()
