"""Makes the `fragile` warnings, which say that a change may not last or may not take effect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cache

from ...kube.configmaps import Use, is_reloaded, uses_by_config
from ...kube.workloads import (
    AUTOSCALER_MAXIMUM,
    REPLICAS,
    RESTARTED_AT,
    autoscalers,
    is_restart,
    template_path,
)
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc, Place
from ...model.findings import WARNING, Finding, FindingKind, Note
from ...model.reach import FOR_A_WARNING, NO_DOWNLOADS
from ...model.sync import Fate, Outcome
from ...values.data import ABSENT, same, text_of, value_at
from ...values.fields import path_text
from ...values.versions import parse_image
from ..wording import action
from .stalls import stalls


def fragile(diffs: Sequence[EnvironmentDiff], forbidden: Set[Change]) -> list[Finding]:
    """Returns the warnings. A deletion in `forbidden` already has a forbid's finding, so it gets no warning."""
    checks = (_autoscaled, _stalling, _old_digest, _unread)
    findings = [finding for diff in diffs for check in checks for finding in check(diff)]
    outcomes = (outcome for diff in diffs for outcome in diff.sync.outcomes)
    findings += [_of_outcome(outcome) for outcome in outcomes if forbidden.isdisjoint(outcome.deletions)]
    changes = [change for diff in diffs for change in diff.changes]
    if changes and all(is_restart(change.doc, change.path) for change in changes):
        message = f"{changes[0].doc.label} is only restarted, so whatever went wrong can come back"
        remedy = "change the setting that caused the fault; that restarts the pods too"
        findings.append(_warning(changes[0], message, remedy))
    return findings


def _warning(change: Change, message: str, remedy: str, *notes: Note) -> Finding:
    return Finding(
        FindingKind.FRAGILE, message, remedy, WARNING, environment=change.environment, change=change, notes=notes
    )


def _autoscaled(diff: EnvironmentDiff) -> Iterator[Finding]:
    for change in diff.changes:
        if change.path == REPLICAS and change.new is not ABSENT and change.doc.identity:
            for scaler in autoscalers(diff.after.limited_to(FOR_A_WARNING), change.doc)[:1]:
                if any(other.spot == change.spot for other in diff.index.of(scaler)):
                    continue  # one written value sets both the replicas and the autoscaler
                least = AUTOSCALER_MAXIMUM[scaler.kind].replace("max", "min")
                message = f"{scaler.label} drives {change.doc.label}, and will take spec.replicas back"
                note = ("the autoscaler", Place(scaler, ("spec", least)))
                yield _warning(change, message, f"set spec.{least} of {scaler.label} instead", note)


def _of_outcome(outcome: Outcome) -> Finding:
    message, mark = outcome.problem, outcome.mark
    if outcome.fate is Fate.SKIPPED:
        is_elsewhere = outcome.change.doc.identity and not outcome.change.doc.is_for_a_cluster
        message += f", so {action(outcome.change)} will not {'be applied' if is_elsewhere else 'reach the cluster'}"
    notes = [(f"see {path_text(mark.path)}", mark)] if mark and mark.path else []
    return _warning(outcome.change, message, outcome.cure, *notes)


def _stalling(diff: EnvironmentDiff) -> Iterator[Finding]:
    return (_of_outcome(outcome) for outcome in stalls(diff))


def _old_digest(diff: EnvironmentDiff) -> Iterator[Finding]:
    for change in diff.changes:
        key = str(change.path[-1]).lower() if change.path and ABSENT not in (change.old, change.new) else ""
        if not key.endswith(("image", "imagename", "tag")):
            continue
        if "@" not in text_of(change.new) and value_at(change.doc.body, (*change.path[:-1], "digest")) is ABSENT:
            continue
        old, new = (parse_image(text_of(value), may_be_tag=key.endswith("tag")) for value in (change.old, change.new))
        beside = [value_at(doc.body, (*change.path[:-1], "digest")) for doc in change.docs]
        is_pinned_beside = isinstance(beside[0], str) and ":" in beside[0] and beside[0] == beside[-1]
        is_pinned = old and new and old.digest == new.digest and (new.digest or is_pinned_beside)
        if is_pinned and old and new and old.tag and new.tag not in ("", old.tag):
            message = f"{change.doc.label} gets a new tag and keeps its old digest, so the old image still runs"
            yield _warning(change, message, "write the new tag's digest too")


def _unread(diff: EnvironmentDiff) -> Iterator[Finding]:
    # For each ConfigMap, the first change to each key. The key None means any key.
    edits: dict[Doc, dict[object, Change]] = defaultdict(dict)
    for change in diff.changes:
        is_data = change.doc.kind == "ConfigMap" and change.path[:1] in (("data",), ("binaryData",))
        if is_data and not _has_hashed_name(change.doc):
            for key in (None, *change.path[1:2]):
                edits[change.doc].setdefault(key, change)
    rolls = cache(lambda workload: _rolls(diff, workload))
    for config, uses in uses_by_config(diff.after.limited_to(FOR_A_WARNING), list(edits)).items():
        stale: dict[Doc, Use] = {}
        for use in uses:
            if use.needs_restart and use.key in edits[config]:
                stale.setdefault(use.workload, use)
        for workload, way, key in stale.values():
            if is_reloaded(workload, config) or rolls(workload):
                continue
            message = f"{workload.label} reads {config.label} through {way}, and keeps the old value until it restarts"
            remedy = f"in the same change, set the annotation {RESTARTED_AT} on the pod template of {workload.label}"
            yield _warning(edits[config][key], message, remedy)


def _has_hashed_name(config: Doc) -> bool:
    return config.deployed is not ABSENT and value_at(config.deployed, ("metadata", "name")) != config.name


def _rolls(diff: EnvironmentDiff, workload: Doc) -> bool:
    path = template_path(workload)
    before = diff.before.limited_to(NO_DOWNLOADS).same_as(workload)
    templates = [value_at(doc.body if doc.deployed is ABSENT else doc.deployed, path) for doc in (workload, *before)]
    return not any(same(templates[0], template) for template in templates[1:])
