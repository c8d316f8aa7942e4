"""Finds everything that the cluster deletes, besides the resources that the change removes from the repository.

One deletion leads to the next. Deleting a parent deletes its resources, deleting a Namespace deletes its contents, and
deleting a CustomResourceDefinition deletes every object of its kind.
"""

from collections import deque
from collections.abc import Hashable, Iterator

from ...kube.authority import is_parent
from ...kube.cascades import Departure, is_never_pruned
from ...kube.scopes import DEFINED_KIND
from ...model.changes import Change, Loss
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.sync import Fate, Outcome
from ...values.data import text_of, value_at
from ...values.words import KIND, either, word_at, word_in
from .parents import Handover, Parents

_NAMESPACE, _DEFINITION = ("", "Namespace"), ("apiextensions.k8s.io", "CustomResourceDefinition")
# Deleting and creating these kinds again is the normal way to run them.
_RUN_ONCE = ("Job", "Pod")


class Deletions:
    """Follows chains of deletions. If `follows` is False, only the first deletion of each chain is found."""

    def __init__(self, diff: EnvironmentDiff, parents: Parents, follows: bool) -> None:
        self._diff, self._parents, self._follows = diff, parents, follows
        changes = (*diff.changes, *diff.implied)
        self._written_out = [change for change in changes if change.operation == "delete"]
        self._created = {change.doc for change in changes if change.operation == "create"}
        self._gone: set[Hashable] = {change.doc.key for change in self._written_out}
        self.found: list[Change] = []

    def complete(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Returns the outcomes with their deletions, followed by the outcomes of handovers. Also fills `found`."""
        for deletion in self._written_out:
            if self._follows and self._takes_others_along(deletion.doc):
                self._follow(deletion, is_made_again=False)
        completed = [found for outcome in outcomes for found in self._with_deletions(outcome)]
        return completed + [found for handover in self._parents.handovers() for found in self._of_handover(handover)]

    def _takes_others_along(self, doc: Doc) -> bool:
        """Returns whether removing this resource from the repository deletes other resources.

        A parent does not count here. Its resources already appear as deleted, or another parent takes them over.
        """
        if not doc.identity or doc.identity[:2] not in (_NAMESPACE, _DEFINITION) or doc.is_chart_crd:
            return False
        copies = (copy for copy in self._diff.after.named(doc.kind, doc.name) if copy.cluster == doc.cluster)
        return not any(copy.identity and copy.identity.group == doc.identity.group for copy in copies)

    def _with_deletions(self, outcome: Outcome) -> Iterator[Outcome]:
        edit = outcome.change
        if outcome.fate is not Fate.REPLACED or not edit.before:
            yield outcome
            return
        deletions = self._delete(edit.before, edit, Loss(outcome.problem, outcome.cure), edit.parents)
        if edit.doc.kind not in _RUN_ONCE:
            yield outcome._replace(deletions=tuple(deletions))

    def _of_handover(self, handover: Handover) -> Iterator[Outcome]:
        reason = handover.reason
        departures = [departure for departure in handover.departures if not is_never_pruned(departure.resource)]
        lost = [departure for departure in departures if not departure.kept_by()]
        if lost:
            deletions = tuple(deletion for departure in lost for deletion in self._depart(departure, handover))
            problem = f"{reason}; that deletes {_named(lost)}"
            yield Outcome(Fate.DELETED, handover.edit_behind(lost[0]), problem, _cure(lost[0]), deletions=deletions)
        elif departures:
            setting = departures[0].kept_by()
            keeper = "a setting on the base" if setting and setting.path else "the lack of a finalizer"
            problem = f"{reason}; only {keeper} keeps {_named(departures)} from being deleted"
            cure = "leave that as it is until the change has been synced, then check that the new owner has taken over"
            yield Outcome(Fate.SPARED, handover.edit_behind(departures[0]), problem, cure, setting)

    def _depart(self, departure: Departure, handover: Handover) -> list[Change]:
        parents = (departure.parent,) if departure.parent else ()
        loss = Loss(handover.reason, _cure(departure))
        return self._delete(departure.resource, handover.edit_behind(departure), loss, parents)

    def _delete(self, doc: Doc, edit: Change, loss: Loss, parents: tuple[Doc, ...]) -> list[Change]:
        """Records and returns the deletion of a resource that the proposal still has, and all deletions that follow."""
        start = len(self.found)
        deletion = self._add(doc, edit, loss, parents)
        if deletion and self._follows:
            self._follow(deletion, is_made_again=True)
        return self.found[start:]

    def _add(self, doc: Doc, edit: Change, loss: Loss, parents: tuple[Doc, ...] = ()) -> Change | None:
        if doc.key in self._gone:
            return None
        self._gone.add(doc.key)
        environment, source = self._diff.environment, edit.written
        deletion = Change("delete", doc, None, environment=environment, source=source, parents=parents, loss=loss)
        self.found.append(deletion)
        return deletion

    def _follow(self, first: Change, is_made_again: bool) -> None:
        pending = deque([first])
        while pending:
            deletion = pending.popleft()
            for doc, reason, parents in self._taken_along(deletion):
                if is_made_again and doc in self._created:
                    continue
                loss = Loss(f"{deletion.loss.reason}; {reason}", deletion.loss.cure) if deletion.loss else Loss(reason)
                if next_deletion := self._add(doc, deletion, loss, parents):
                    pending.append(next_deletion)

    def _taken_along(self, deletion: Change) -> Iterator[tuple[Doc, str, tuple[Doc, ...]]]:
        """Yields each resource that this deletion also deletes, with the reason and the resource's parents."""
        doc = deletion.doc
        if doc.identity and doc.identity[:2] == _NAMESPACE:
            contents = self._in_namespace(doc)
            self._parents.note_deleted_namespace(doc, deletion)
            yield from ((other, f"deleting {doc.label} deletes every resource in it", ()) for other in contents)
        elif doc.identity and doc.identity[:2] == _DEFINITION:
            reason = f"deleting {doc.label} deletes every object of its kind"
            yield from ((other, reason, ()) for other in self._of_defined_kind(doc))
        elif is_parent(doc):
            for departure in self._parents.lost_with(doc, deletion):
                if not departure.kept_by() and not is_never_pruned(departure.resource):
                    yield (
                        departure.resource,
                        f"deleting {doc.label} deletes all that it deploys",
                        (*deletion.parents, doc),
                    )

    def _in_namespace(self, namespace: Doc) -> list[Doc]:
        candidates = self._diff.after.candidates(None, either([word_in(namespace.name)]))
        inside = (doc for doc in candidates if doc.namespace == namespace.name and not doc.is_cluster_scoped)
        return [doc for doc in inside if doc.cluster == namespace.cluster and doc.is_for_a_cluster]

    def _of_defined_kind(self, definition: Doc) -> list[Doc]:
        group, kind = (text_of(value_at(definition.body, path)) for path in (("spec", "group"), DEFINED_KIND))
        candidates = self._diff.after.candidates(None, either([word_at(KIND, kind)]))
        of_kind = (doc for doc in candidates if doc.identity and doc.identity[:2] == (group, kind))
        return [doc for doc in of_kind if doc.cluster == definition.cluster]


def _cure(departure: Departure) -> str:
    return f"to keep a resource that leaves its parent, first {departure.how_to_keep()}, in a change of its own"


def _named(departures: list[Departure]) -> str:
    others = len(departures) - 1
    return departures[0].resource.label + (f" and {others} more" if others else "")
