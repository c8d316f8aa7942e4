"""Tells whether a live object is ready.

Workloads follow the rules of `kubectl rollout status`. Other objects are judged by their Ready condition.
"""

from typing import Any, NamedTuple

from ..model.documents import Doc
from ..values.data import list_at, map_at, text_of, value_at

ROLLED_OUT = ("Deployment", "StatefulSet", "DaemonSet")


class Delay(NamedTuple):
    reason: str
    is_given_up: bool = False  # True if the controller no longer expects the object to become ready


def has_rollout(doc: Doc) -> bool:
    return doc.identity is not None and doc.identity.group == "apps" and doc.kind in ROLLED_OUT


def has_readiness(doc: Doc) -> bool:
    return has_rollout(doc) or bool(_condition(doc, "Ready")) or delay_of(doc) is not None


def delay_of(doc: Doc) -> Delay | None:
    """Returns the reason why the object is not ready, or None if it is ready."""
    status, ready = map_at(doc.body, "status"), _condition(doc, "Ready")
    observed = ready.get("observedGeneration", status.get("observedGeneration", 0 if has_rollout(doc) else None))
    # An object that is new to its controller has no conditions yet.
    if (has_rollout(doc) or ready or not status.get("conditions")) and _is_behind(observed, doc):
        return Delay("its controller has not yet seen the current generation")
    if has_rollout(doc):
        return {"Deployment": _deployment, "StatefulSet": _stateful_set, "DaemonSet": _daemon_set}[doc.kind](doc)
    if ready and ready.get("status") != "True":
        # The condition's message is left out, because controllers quote values in it that may be secret.
        reason = f" ({text_of(ready['reason'])})" if ready.get("reason") else ""
        return Delay(f"its Ready condition is {text_of(ready.get('status'))}{reason}")
    return None


def _is_behind(observed: Any, doc: Doc) -> bool:
    return type(observed) is int and observed < _number(doc, "metadata", "generation")


def _condition(doc: Doc, name: str) -> dict[str, Any]:
    conditions = map(map_at, list_at(doc.body, "status", "conditions"))
    return next((condition for condition in conditions if condition.get("type") == name), {})


def _number(doc: Doc, *path: str) -> int:
    value = value_at(doc.body, path)
    return value if type(value) is int else 0


def _short_of(doc: Doc, count: str, wanted: int, state: str) -> Delay | None:
    have = _number(doc, "status", count)
    if have >= wanted:
        return None
    is_on_delete = map_at(doc.body, "spec", "updateStrategy").get("type") == "OnDelete"
    is_manual = is_on_delete and count in ("updatedReplicas", "updatedNumberScheduled")
    return Delay(f"{have} of {wanted} pods are {state}" + ("; with OnDelete, delete the others" if is_manual else ""))


def _deployment(doc: Doc) -> Delay | None:
    if _condition(doc, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        return Delay("it exceeded its progress deadline", is_given_up=True)
    updated = _number(doc, "status", "updatedReplicas")
    old = _number(doc, "status", "replicas") - updated
    return (
        _short_of(doc, "updatedReplicas", _number(doc, "spec", "replicas"), "updated")
        or (Delay(f"{old} of its old pods {'is' if old == 1 else 'are'} still there") if old > 0 else None)
        or _short_of(doc, "availableReplicas", updated, "available")
    )


def _stateful_set(doc: Doc) -> Delay | None:
    replicas, strategy = _number(doc, "spec", "replicas"), map_at(doc.body, "spec", "updateStrategy")
    if delay := _short_of(doc, "readyReplicas", replicas, "ready"):
        return delay
    if "rollingUpdate" in strategy or strategy.get("type") == "OnDelete":
        partition = _number(doc, "spec", "updateStrategy", "rollingUpdate", "partition")
        return _short_of(doc, "updatedReplicas", replicas - partition, "updated")
    status = map_at(doc.body, "status")
    is_current = status.get("updateRevision") == status.get("currentRevision")
    return None if is_current else Delay("its pods are not all at the new revision")


def _daemon_set(doc: Doc) -> Delay | None:
    wanted = _number(doc, "status", "desiredNumberScheduled")
    updated = _short_of(doc, "updatedNumberScheduled", wanted, "updated")
    return updated or _short_of(doc, "numberAvailable", wanted, "available")
