"""`fragile`: warnings that a repair may not last, or not take effect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from ...kube.cascades import RELEASE_IDENTITY, cascades, content_of, release_of
from ...kube.configmaps import Use, is_reloaded, uses_by_config
from ...kube.controllers import is_kind, suspension_of
from ...kube.immutable import CLAIM_SIZE, immutable_field, is_recreated
from ...kube.scopes import is_built_in
from ...kube.workloads import (
    AUTOSCALER_MAXIMUM,
    REPLICAS,
    RESTARTED_AT,
    autoscalers,
    container_of,
    is_restart,
    is_scale,
    template_path,
)
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc, Place
from ...model.findings import WARNING, Finding, FindingKind, Note
from ...values.amounts import parse_amount
from ...values.data import ABSENT, same, text_of, value_at
from ...values.fields import path_text, variable_at
from ...values.versions import parse_image
from ..wording import action


def fragile(diffs: Sequence[EnvironmentDiff]) -> list[Finding]:
    checks = (_autoscaled, _invalid, _immutable, _old_digest, _suspended, _overridden, _reinstalled, _renamed, _unread)
    findings = [each for diff in diffs for check in checks for each in check(diff)]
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
            for scaler in autoscalers(diff.after, change.doc)[:1]:
                least = AUTOSCALER_MAXIMUM[scaler.kind].replace("max", "min")
                message = f"{scaler.label} drives {change.doc.label}, and will take spec.replicas back"
                note = ("the autoscaler", Place(scaler, ("spec", least)))
                yield _warning(change, message, f"set spec.{least} of {scaler.label} instead", note)


def _invalid(diff: EnvironmentDiff) -> Iterator[Finding]:
    """A bound reads `25` and `"25"` alike. The API server does not, and then the whole sync stalls."""
    for change in diff.changes:
        if change.doc.identity and is_built_in(change.doc.identity.group) and (remedy := _to_be_valid(change)):
            yield _warning(change, f"after {action(change)}, the API server will refuse it", remedy)


def _to_be_valid(change: Change) -> str | None:
    path, old, new = change.path, change.old, change.new
    if container_of(path) and variable_at(path) and isinstance(old, str) and isinstance(new, int | float):
        return "put the value in quotes"
    if not is_scale(change.doc, path):
        return None
    if isinstance(old, int) and not isinstance(new, int) and parse_amount(new):
        return "write a whole number, without quotes"
    least, most = (value_at(change.doc.body, ("spec", key)) for key in ("minReplicas", "maxReplicas"))
    is_crossed = isinstance(least, int) and isinstance(most, int) and least > most
    return "keep spec.minReplicas at or below spec.maxReplicas" if is_crossed else None


def _immutable(diff: EnvironmentDiff) -> Iterator[Finding]:
    told = set[tuple[Doc, str]]()
    for change in diff.changes:
        doc, path = change.doc, change.path
        field = change.before and path and immutable_field(change.before, path, change.old, change.new)
        if not field or (doc, field) in told or is_recreated(doc, change.parents[-1] if change.parents else None):
            continue
        told.add((doc, field))
        verb = "shrink" if path == CLAIM_SIZE else "change"
        message = f"{field} of {doc.label} cannot {verb}: the API server will refuse it, and the sync will stall"
        yield _warning(change, message, f"put it back; to {verb} it, a person must replace the {doc.kind}")


def _old_digest(diff: EnvironmentDiff) -> Iterator[Finding]:
    for change in diff.changes:
        key = str(change.path[-1]).lower() if change.path and ABSENT not in (change.old, change.new) else ""
        if not key.endswith(("image", "imagename", "tag")):
            continue
        if "@" not in text_of(change.new) and value_at(change.doc.body, (*change.path[:-1], "digest")) is ABSENT:
            continue
        old, new = (parse_image(text_of(each), may_be_tag=key.endswith("tag")) for each in (change.old, change.new))
        beside = [value_at(doc.body, (*change.path[:-1], "digest")) for doc in change.docs]
        is_pinned_beside = isinstance(beside[0], str) and ":" in beside[0] and beside[0] == beside[-1]
        is_pinned = old and new and old.digest == new.digest and (new.digest or is_pinned_beside)
        if is_pinned and old and new and old.tag and new.tag not in ("", old.tag):
            message = f"{change.doc.label} gets a new tag and keeps its old digest, so the old image still runs"
            yield _warning(change, message, "write the new tag's digest too")


def _suspended(diff: EnvironmentDiff) -> Iterator[Finding]:
    told = set[Doc]()
    # The edit that suspends a parent does take effect.
    suspending = {each.doc for each in diff.changes if each.path and each.path == suspension_of(each.doc)}
    for change in sorted(diff.changes, key=lambda each: not each.parents):
        is_own = change.operation == "change" and change.path[:1] == ("spec",) and change.doc not in suspending
        for parent in (*change.parents[-1:], *([change.doc] if is_own else ())):
            if (path := suspension_of(parent)) and parent not in told:
                told.add(parent)
                message = f"{parent.label} is suspended, so {action(change)} will not reach the cluster"
                note = (f"it is suspended by {path_text(path)}", Place(parent, path))
                yield _warning(change, message, f"ask whoever suspended {parent.label} to resume it", note)


def _overridden(diff: EnvironmentDiff) -> Iterator[Finding]:
    for change, winner in diff.overridden:
        where = winner.doc.file if winner else "the overlay or values file that sets it last"
        message = f"{action(change)} has no effect on what is rendered"
        notes = [("it is overridden", winner)] if winner else []
        yield replace(_warning(change, message, f"make the edit in {where}", *notes), environment=diff.environment)


def _reinstalled(diff: EnvironmentDiff) -> Iterator[Finding]:
    for change in diff.changes:
        is_release = change.path in RELEASE_IDENTITY and is_kind(change.doc, "HelmRelease")
        if is_release and len({str(release_of(doc)) for doc in change.docs}) > 1:
            message = f"{action(change)} uninstalls the release, its volumes included, and installs another"
            yield _warning(change, message, "first annotate what must stay with helm.sh/resource-policy: keep")


def _renamed(diff: EnvironmentDiff) -> Iterator[Finding]:
    created = {content_of(each.doc): each.doc for each in diff.changes if each.operation == "create"}
    for change in (each for each in diff.changes if each.operation == "delete"):
        if (content := content_of(change.doc)) and content in created and cascades(change.doc):
            message = (
                f"deleting {change.doc.label} can delete its resources before {created[content].label} takes them over"
            )
            remedy = "first, in a change of its own, suspend the old one or take off its finalizer"
            yield _warning(change, message, remedy)


def _unread(diff: EnvironmentDiff) -> Iterator[Finding]:
    # For each ConfigMap, the first change to each key; None stands for any key.
    edits: dict[Doc, dict[object, Change]] = defaultdict(dict)
    for change in diff.changes:
        is_data = change.doc.kind == "ConfigMap" and change.path[:1] in (("data",), ("binaryData",))
        if is_data and not _has_hashed_name(change.doc):
            for key in (None, *change.path[1:2]):
                edits[change.doc].setdefault(key, change)
    rolls = cache(lambda workload: _rolls(diff, workload))
    for config, uses in uses_by_config(diff.after, list(edits)).items():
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
    before = diff.before.same_as(workload)
    templates = [value_at(doc.body if doc.deployed is ABSENT else doc.deployed, path) for doc in (workload, *before)]
    return not any(same(templates[0], template) for template in templates[1:])
