"""Decides which invariants a change touches, and reports an invariant that cannot be worked out."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import PLAIN, Doc, Place
from ...model.findings import Finding, FindingKind, Source
from ...policy.condition import Condition
from ...policy.rules import Invariant, Policy
from ...read.names import MANIFEST, syntax_of
from ...values.words import Word, either, word_in
from ..references import clauses_for
from .assessment import Assessment


def assess(
    invariant: Invariant, diff: EnvironmentDiff, now: datetime, is_restricted: bool, is_whole: bool = True
) -> Assessment[Any]:
    assessment: Assessment[Any] = invariant.condition.assessment(invariant, diff, now, is_restricted, is_whole)
    return assessment


def assess_if_touched(
    invariant: Invariant, diff: EnvironmentDiff, now: datetime, is_restricted: bool, is_new: bool
) -> Assessment[Any] | None:
    """Evaluates the invariant in one environment. Returns None if the change does not affect it there."""
    if not applies(invariant, diff.environment):
        return None
    selectors = invariant.condition.selectors()
    is_due = is_new or any(map(diff.touches, selectors))
    is_due = is_due or _alters_unparsed(invariant.condition, diff) or bool(_made_opaque(invariant.condition, diff))
    if not (is_due or _may_be_read(invariant.condition, diff.touched_kinds)):
        return None
    assessment = assess(invariant, diff, now, is_restricted, is_whole=is_new)
    read = {place.doc for reader in (assessment.before, assessment.after) for place in reader.reads}
    if not (is_due or read & diff.touched_set or _has_new_unknown(assessment)):
        return None
    if not read.isdisjoint(diff.lost):
        return None
    if diff.is_outside_environments and not any(map(diff.after.owns, assessment.subjects)):
        return None
    # If every document that was read belongs to another environment, the invariant is judged in that one.
    is_elsewhere = read and not any(map(diff.after.owns, read)) and not invariant.environments
    return None if is_elsewhere else assessment


def applies(invariant: Invariant, environment: str | None) -> bool:
    """Whether the invariant applies in the environment.

    It does not apply if its own `environment` excludes this one, or if the selectors of all its subjects do.
    """
    subjects = invariant.condition.subjects()
    is_about_others = subjects and all(subject and not subject.applies_in(environment) for subject in subjects)
    return invariant.applies_in(environment) and not is_about_others


def _may_be_read(condition: Condition, touched_kinds: frozenset[str]) -> bool:
    # A second copy of a resource may lack the labels that select the first copy, so any change may matter.
    by_labels = any(selector.labels for selector in condition.selectors())
    return bool(touched_kinds if by_labels else touched_kinds & condition.indirect_kinds())


def _has_new_unknown(assessment: Assessment[Any]) -> bool:
    existing = {unknown.cause for unknown in assessment.before.unknowns}
    return any(unknown.cause not in existing for unknown in assessment.after.unknowns)


def findings_of(assessment: Assessment[Any], is_new: bool = False) -> list[Finding]:
    unknowns = _unknown(assessment, is_new) or _no_longer_read(assessment)
    unknowns += [*_passed_over(assessment), *_unparsed(assessment)]
    return [*assessment.faults(), *unknowns, *_out_of_reach(assessment), *assessment.doubts()]


def _unknown(assessment: Assessment[Any], is_new: bool) -> list[Finding]:
    existing = {unknown.cause for unknown in assessment.before.unknowns}
    unknowns = sorted(
        {obstacle.cause: obstacle for obstacle in assessment.after.unknowns}.values(),
        key=lambda obstacle: obstacle.cause in existing,
    )
    if not unknowns:
        return []
    first, *others = unknowns
    suspects = assessment.altered
    if first.place and first.cause not in existing:
        suspects = [place for place in suspects if place.doc.key == first.place.doc.key] or [first.place, *suspects]
    finding = assessment.finding(
        FindingKind.UNKNOWN,
        f"it cannot be worked out: {first.cause}",
        first.cure,
        suspects,
        first.place,
        matches_nothing=first.matches_nothing,
        notes=tuple((f"also: {other.cause}",) for other in others[:5]),
    )
    if not finding.change and not finding.place:
        finding = replace(finding, source=assessment.invariant.source)
    if is_new or assessment.altered or first.cause not in existing:
        return [finding]
    return [finding.excused("the base cannot work it out either, and the change alters nothing that it reads")]


def _made_opaque(condition: Condition, diff: EnvironmentDiff) -> dict[Doc, Change]:
    """Returns the base's documents that can no longer be parsed, each with the change that causes this.

    For example, a new template action turns a file into plain text. Only the files that the condition selects count.
    """
    edits = (change for change in diff.changes if change.operation == "change" and change.doc.syntax == PLAIN)
    # A manifest that no longer parses already gets an `unreadable` finding.
    by_file = {file: edit for edit in edits if (file := edit.doc.file) and syntax_of(file) not in (None, MANIFEST)}
    found: dict[Doc, Change] = {}
    for files in (selector.file for selector in condition.selectors()):
        if files and any(map(files.matches, by_file)):
            kept = {doc.file for doc in diff.after.candidates(files, ())}
            lost = (doc for doc in diff.before.candidates(files, ()) if doc.file not in kept)
            found |= {doc: by_file[doc.file] for doc in lost if doc.file in by_file}
    return found


def _no_longer_read(assessment: Assessment[Any]) -> list[Finding]:
    """Reports a file that the invariant read on the base and that can no longer be parsed.

    Without this finding, the file's values would silently drop out of a total.
    """
    invariant, diff = assessment.invariant, assessment.diff
    opaque = _made_opaque(invariant.condition, diff)
    edit = next((opaque[place.doc] for place in assessment.before.reads if place.doc in opaque), None)
    if not edit:
        return []
    message = f"it cannot be worked out: {edit.doc.file} can no longer be read as fields"
    cure = "keep that file to plain settings, with no template action"
    return [invariant.finding(FindingKind.UNKNOWN, message, cure, environment=diff.environment, change=edit)]


def _passed_over(assessment: Assessment[Any]) -> list[Finding]:
    touched = assessment.diff.touched_set
    passed_over = assessment.after.passed_over
    entries = [(place, name) for place, name, is_overridden in passed_over if not is_overridden or place.doc in touched]
    if not entries:
        return []
    place, source = min(entries, key=lambda entry: entry[0].doc not in touched)
    more = f", nor are the sources of {len(entries) - 1} more envFrom entries" if len(entries) > 1 else ""
    message = f"{place.doc.label} takes variables from {source}, which is not in the repository{more}"
    remedy = "make sure that it does not set what this invariant reads"
    finding = assessment.finding(FindingKind.UNKNOWN, message, remedy, [], place, subject="envFrom")
    return [finding.excused("it is passed over")]


def _out_of_reach(assessment: Assessment[Any]) -> list[Finding]:
    """Warns of a resource that counts now, but that a later check would miss because it would not fetch the chart."""
    state, condition = assessment.diff.after, assessment.invariant.condition
    # A per-resource condition ignores the subjects that a change leaves alone, so missing one later does no harm.
    own = condition.subjects() if condition.is_per_resource else []
    selectors = [selector for selector in condition.selectors() if selector.namespace and selector not in own]
    read = dict.fromkeys(place.doc for place in assessment.after.reads) if selectors else {}
    for selector in selectors:
        for doc in read:
            if selector.matches(doc, state.environment) and state.is_out_of_reach(doc, selector.reach):
                message = f"{doc.label} comes from a remote chart that picks the namespace {doc.namespace} by itself"
                cure = f"name {doc.namespace} in that release's values, or leave `namespace` out of the selector"
                finding = assessment.finding(FindingKind.UNKNOWN, message, cure, [], Place(doc), subject="reach")
                return [finding.excused("it counts now, but not in a change that leaves its release alone")]
    return []


def _alters_unparsed(condition: Condition, diff: EnvironmentDiff) -> bool:
    edited = {change.doc.file for change in diff.changes if change.doc.syntax == PLAIN and change.doc.content}
    return bool(edited) and any(source.file in edited for source in _unparsed_sources(condition, diff))


def _unparsed_sources(condition: Condition, diff: EnvironmentDiff) -> list[Source]:
    """Returns the documents that do not parse and that may contain something that the condition reads."""
    by_reference = [reference for reference in condition.references() if reference.selector]
    searches = [
        (reference.selector.file, clauses_for(reference) + reference.selector.clauses())
        for reference in by_reference
        if reference.selector
    ]
    whole = set(condition.selectors()) - (
        set() if condition.is_per_resource else {reference.selector for reference in by_reference}
    )
    searches += [(selector.file, selector.clauses()) for selector in condition.selectors() if selector in whole]
    names = [word_in(variable.name) for reference in condition.references() for variable in reference.variables]
    for kind in sorted(condition.indirect_kinds()):
        words = either(names) if kind in ("ConfigMap", "Secret") else ()
        searches.append((None, words + either([Word(kind)])))
    return sorted({source for files, clauses in searches for source in diff.after.unparsed(files, clauses)}, key=str)


def _unparsed(assessment: Assessment[Any]) -> list[Finding]:
    diff, invariant = assessment.diff, assessment.invariant
    lost = {doc.file for doc in diff.lost}
    sources = [source for source in _unparsed_sources(invariant.condition, diff) if source.file not in lost]
    if not sources:
        return []
    more = f", and so do {len(sources) - 1} more files" if sources[1:] else ""
    message = f"{sources[0].file} has a document that does not parse, and that may hold what this reads{more}"
    cure = "fix its syntax; if it is not deployed, ask the policy's owner to list it under `ignore`"
    finding = invariant.finding(FindingKind.UNKNOWN, message, cure, environment=diff.environment, source=sources[0])
    return [finding.excused("it is passed over")]


def assess_all(
    policy: Policy, diff: EnvironmentDiff, now: datetime, is_restricted: bool = True
) -> list[Assessment[Any]]:
    return [
        assessment
        for invariant in policy.invariants
        if (assessment := assess_if_touched(invariant, diff, now, is_restricted, True))
    ]


def faults_today(assessment: Assessment[Any]) -> list[Finding]:
    """Returns the findings for a tree with no change. An existing fault is not excused, and has its full severity."""
    severity = assessment.invariant.severity
    return [
        replace(finding, severity=severity, excuse="") if finding.kind is FindingKind.INVARIANT else finding
        for finding in findings_of(assessment, is_new=True)
    ]
