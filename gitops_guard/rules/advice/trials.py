"""Tests whether a change would pass with other values. `help:`, the repair and `scope` all use this module.

A trial runs the code of `judge` on edited copies of the documents, and only on the documents that the values affect.
Nothing is parsed or rendered again.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc, Place
from ...model.findings import ERROR, Finding, FindingKind
from ...model.states import EditedState
from ...values.data import same, text_of, value_at
from ..changes.created import is_out_of_bounds
from ..changes.forbidden_env import altering_variables
from ..changes.forbids import binds, in_force
from ..changes.judge_changes import judge_changes
from ..changes.permits import PermitList
from ..invariants.assessment import Assessment
from .edited_values import Showing


@dataclass(frozen=True, eq=False)
class OtherValue:
    """A trial value for one place in a file, as it would appear in each place where the rules see it."""

    shown: Mapping[Showing, Any]
    # False if the value's causes are not known. Their permits then do not count, because their values would move too.
    has_every_showing: bool = True

    @cached_property
    def readers(self) -> list[Assessment[Any]]:
        """The invariants that could refuse this value."""
        found = (
            assessment
            for showing in self.shown
            for assessment in showing.rules.assessments
            if assessment.invariant.severity == ERROR and assessment.depends_on(showing.place)
        )
        return list(dict.fromkeys(found))


class Objection(NamedTuple):
    """An error that a trial would get, without its wording."""

    kind: FindingKind
    environment: str | None
    rule: str | None = None  # set for a forbid or an invariant
    where: Hashable = None  # set for a value that is out of bounds


def by_invariant(invariant_id: str | None, environment: str | None) -> Objection:
    return Objection(FindingKind.INVARIANT, environment, invariant_id)


def out_of_bounds(place: Place, environment: str | None) -> Objection:
    return Objection(FindingKind.OUT_OF_BOUNDS, environment, where=(place.doc.key, place.path))


class ValueTrials:
    """Runs trials and caches the answers, because a search moves one value at a time and repeats most questions."""

    def __init__(self) -> None:
        self._docs: dict[Hashable, Doc] = {}
        self._holding: dict[Hashable, bool] = {}
        self._of_list: dict[OtherValue, frozenset[Objection]] = {}
        self._whatever_the_value: dict[Hashable, list[Objection]] = {}

    def passes(self, edits: Sequence[OtherValue], apart_from: Collection[Objection] = ()) -> bool:
        return not any(self.objections(edits, apart_from))

    def objections(self, edits: Sequence[OtherValue], apart_from: Collection[Objection] = ()) -> Iterator[Objection]:
        """Yields the objections to the edits. The list's come first, because an invariant costs more to try."""
        for edit in edits:
            yield from (objection for objection in self.objections_of_list(edit) if objection not in apart_from)
        yield from self.objections_of_invariants(edits, apart_from)

    def objections_of_invariants(
        self, edits: Sequence[OtherValue], apart_from: Collection[Objection]
    ) -> Iterator[Objection]:
        readers: dict[Assessment[Any], list[OtherValue]] = defaultdict(list)
        for edit in edits:
            for assessment in edit.readers:
                readers[assessment].append(edit)
        for assessment, read in readers.items():
            objection = by_invariant(assessment.invariant.id, assessment.diff.environment)
            if objection not in apart_from and not self._holds(assessment, read):
                yield objection

    def objections_of_list(self, edit: OtherValue) -> frozenset[Objection]:
        """Returns the list's objections to one value.

        The list judges each value alone, so other edits do not matter.
        """
        if edit not in self._of_list:
            by_list: dict[tuple[EnvironmentDiff, PermitList], list[Showing]] = defaultdict(list)
            for showing in edit.shown:
                diff, permit_list, _ = showing.rules
                if permit_list and showing.change not in diff.inputs:
                    by_list[diff, permit_list].append(showing)
            found = (self._in_environment(edit, showings, *rules) for rules, showings in by_list.items())
            self._of_list[edit] = frozenset().union(*found)
        return self._of_list[edit]

    def docs(self, edits: Iterable[OtherValue]) -> dict[Doc, Doc]:
        """Maps each document that shows one of these values to its edited copy. Equal trials give the same copy."""
        by_doc: dict[Doc, list[tuple[OtherValue, Showing]]] = defaultdict(list)
        for edit in edits:
            for showing in edit.shown:
                by_doc[showing.place.doc].append((edit, showing))
        for doc, showings in by_doc.items():
            if (doc, *showings) not in self._docs:
                edited = doc
                for edit, showing in showings:
                    edited = edited.with_value(showing.place.path, edit.shown[showing])
                self._docs[doc, *showings] = edited
        return {doc: self._docs[doc, *showings] for doc, showings in by_doc.items()}

    def _holds(self, assessment: Assessment[Any], edits: list[OtherValue]) -> bool:
        if (key := (assessment, *edits)) not in self._holding:
            docs = self.docs(edits)
            places = (showing.place for edit in edits for showing in edit.shown)
            read = {place.doc: docs[place.doc] for place in places if assessment.depends_on(place)}
            self._holding[key] = assessment.holds_with_all(read)
        return self._holding[key]

    def _in_environment(
        self, edit: OtherValue, showings: list[Showing], diff: EnvironmentDiff, permit_list: PermitList
    ) -> list[Objection]:
        objections: list[Objection] = []
        trials: dict[Change, Change] = {}
        for showing in showings:
            change, (doc, path, _), value = showing.change, showing.place, edit.shown[showing]
            trial = replace(change, after=doc.with_value(path, value), environment=diff.environment)
            if change.operation == "create":
                objections += self._in_creation(showing, trial, diff, permit_list)
            elif not same(value, change.old):
                trials[change] = replace(trial, new=value_at(trial.doc.body, path))
                objections += self._by_forbidden_variables(showing, diff, permit_list)
        if trials:
            objections += _judged(_reduced_to(trials, diff, edit.has_every_showing), permit_list)
        return objections

    def _in_creation(
        self, showing: Showing, trial: Change, diff: EnvironmentDiff, permit_list: PermitList
    ) -> list[Objection]:
        """Returns the objections to a trial value in a created document.

        The value affects only its own bound, so the rest of the document is judged once for all trials.
        """
        creation = showing.change
        if (key := (creation, permit_list)) not in self._whatever_the_value:
            self._whatever_the_value[key] = _judged(_reduced_to({creation: creation}, diff, True), permit_list)
        own = out_of_bounds(showing.place, diff.environment)
        others = [objection for objection in self._whatever_the_value[key] if objection != own]
        return [*others, own] if is_out_of_bounds(trial, showing.place.path, permit_list) else others

    def _by_forbidden_variables(
        self, showing: Showing, diff: EnvironmentDiff, permit_list: PermitList
    ) -> list[Objection]:
        """Returns an objection for each forbid with `env` that the value reaches.

        A value that reaches a forbidden variable does so at any amount, so one trial answers for all amounts.
        """
        if (key := (showing.place, permit_list)) not in self._whatever_the_value:
            forbids = [forbid for forbid in permit_list.policy.forbids if forbid.variables]
            binding = [forbid for forbid in forbids if binds(forbid, permit_list) and in_force(forbid, permit_list)]
            probe = _with_any_other_value(showing, diff) if binding else diff
            self._whatever_the_value[key] = [
                Objection(FindingKind.FORBIDDEN, diff.environment, forbid.id)
                for forbid in binding
                if probe.changes[0] in altering_variables(forbid, probe)
            ]
        return self._whatever_the_value[key]


def _with_any_other_value(showing: Showing, diff: EnvironmentDiff) -> EnvironmentDiff:
    (doc, path, _), other = showing.place, text_of(showing.new) + "0"
    edited = doc.with_value(path, other)
    change = Change("change", doc, edited, path, showing.new, other, environment=diff.environment)
    after = EditedState(diff.after, doc, edited)
    return EnvironmentDiff(diff.after, after, [change])


def _reduced_to(trials: Mapping[Change, Change], diff: EnvironmentDiff, with_causes: bool) -> EnvironmentDiff:
    """Returns a diff that has only these changes, each replaced by its trial."""
    causes = [
        replace(
            cause,
            changes=tuple(trials.get(change, change) for change in cause.changes),
            effects=tuple(trials[effect] for effect in cause.effects if effect in trials),
        )
        for cause in (diff.causes if with_causes else ())
        if any(change in trials for change in (*cause.changes, *cause.effects))
    ]
    # An edit to a file is judged with its effects, and not a second time by itself.
    with_effects = {change for cause in causes if cause.is_written and cause.effects for change in cause.changes}
    changes = [trial for trial in trials.values() if trial not in with_effects]
    return EnvironmentDiff(diff.before, diff.after, changes, causes=causes)


def _judged(diff: EnvironmentDiff, permit_list: PermitList) -> list[Objection]:
    # The documents also contain the proposal's other edits. If variables were followed, this diff would be blamed for
    # the variables that those edits alter.
    findings = judge_changes(diff, permit_list, follows_variables=False).findings
    return [objection for finding in findings for objection in _objections_in(finding, permit_list)]


def _objections_in(finding: Finding, permit_list: PermitList) -> list[Objection]:
    if finding.kind is FindingKind.OUT_OF_BOUNDS:
        return [out_of_bounds(place, finding.environment) for place in finding.suspects]
    if finding.kind is FindingKind.FORBIDDEN:
        forbid = next(forbid for forbid in permit_list.policy.forbids if forbid.id == finding.rule)
        return [Objection(finding.kind, finding.environment, forbid.id)] if binds(forbid, permit_list) else []
    return [Objection(finding.kind, finding.environment)]
