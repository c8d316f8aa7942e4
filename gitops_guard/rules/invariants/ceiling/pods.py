"""Counts the most pods that a workload can have at once."""

import math

from ....kube.workloads import AUTOSCALER_MAXIMUM, REPLICAS, SCALE_TARGET, autoscalers, preferring
from ....model.documents import Doc, Place
from ....values.amounts import Number, parse_percent
from ....values.data import ABSENT, Path, text_of, value_at
from ...references import Reader
from ..totals.pods import (
    PARALLELISM,
    PAUSED_REPLICAS,
    Count,
    cannot_count,
    is_knative,
    knative_annotations,
    number_at,
    why_uncountable,
)

_KEDA_MAXIMUM = 100
_MAX_SCALE = knative_annotations("max-scale", "maxScale")
_HTTP_MAXIMUM: Path = ("spec", "replicas", "max")
_STRATEGY: Path = ("spec", "strategy")


def most_pods(reader: Reader, workload: Doc, surge: bool) -> Count | None:
    if is_knative(workload):
        return _knative(reader, workload)
    if workload.kind == "ScaledJob":
        jobs = number_at(reader, workload, ("spec", "maxReplicaCount"), _KEDA_MAXIMUM)
        pods_per_job = number_at(reader, workload, PARALLELISM[workload.kind], 1)
        return None if jobs is None or pods_per_job is None else Count(jobs * pods_per_job)
    scalers = preferring(reader.files, autoscalers(reader.state, workload))
    if reason := why_uncountable(reader, workload, bool(scalers)):
        return cannot_count(reader, workload, reason, "give `times` a number or a reference")
    counts: list[tuple[Number | None, Place | None]]
    counts = [(number_at(reader, workload, PARALLELISM.get(workload.kind, REPLICAS), 1), None)]
    for scaler in scalers:
        reader.is_single_here(scaler)
        reader.at(scaler, SCALE_TARGET)
        path = ("spec", AUTOSCALER_MAXIMUM[scaler.kind])
        limits = [(path, _KEDA_MAXIMUM), (PAUSED_REPLICAS, 0)] if scaler.kind == "ScaledObject" else [(path, None)]
        counts += [(number_at(reader, scaler, at, default), Place(scaler, at)) for at, default in limits]
    for scaler in reader.state.around(workload, "HTTPScaledObject", workload.name, (*SCALE_TARGET, "name")):
        reader.at(scaler, SCALE_TARGET)
        counts.append((number_at(reader, scaler, _HTTP_MAXIMUM, _KEDA_MAXIMUM), Place(scaler, _HTTP_MAXIMUM)))
    known = [(count, place) for count, place in counts if count is not None]
    if len(known) < len(counts):
        return None
    most, place = max(known, key=lambda pair: pair[0])
    extra = _surge(reader, workload, most) if surge else 0
    return None if extra is None else Count(most, extra, place)


def _knative(reader: Reader, service: Doc) -> Count | None:
    limits = [number_at(reader, service, path, 0) for path in _MAX_SCALE]
    if None in limits:
        return None
    if most := max(filter(None, limits), default=0):
        return Count(most)
    return cannot_count(
        reader, service, "it has no max-scale above 0", f"annotate its template with {_MAX_SCALE[0][-1]}"
    )


def _surge(reader: Reader, workload: Doc, pods: Number) -> Number | None:
    if workload.kind == "Rollout":
        if _runs_both_versions_whole(reader, workload):
            steps = reader.at(workload, (*_STRATEGY, "canary", "steps"))
            fixed = (value_at(step, ("setCanaryScale", "replicas")) for step in (steps if type(steps) is list else ()))
            return max([pods, *(count for count in fixed if type(count) is int)])
        path = (*_STRATEGY, "canary", "maxSurge")
    elif workload.kind == "Deployment" and reader.at(workload, (*_STRATEGY, "type")) != "Recreate":
        path = (*_STRATEGY, "rollingUpdate", "maxSurge")
    else:
        return 0
    value = reader.at(workload, path)
    share = parse_percent("25%" if value is ABSENT or value is None else value)
    return number_at(reader, workload, path, None) if share is None else math.ceil(pods * share)


def _runs_both_versions_whole(reader: Reader, rollout: Doc) -> bool:
    """Whether a Rollout may run the old and the new version at full size at the same time.

    A blue-green Rollout does. So does a canary that routes traffic: it ignores `maxSurge`, and keeps the stable version
    at its full size unless `dynamicStableScale` is set.
    """
    blue_green, routing, shrinks = (
        reader.at(rollout, (*_STRATEGY, *path))
        for path in (("blueGreen",), ("canary", "trafficRouting"), ("canary", "dynamicStableScale"))
    )
    return type(blue_green) is dict or (type(routing) is dict and text_of(shrinks) != "true")


def may_overlap(workload: Doc) -> bool:
    """Whether several runs of a CronJob may have pods at once. The ceiling counts only one run."""
    policy = value_at(workload.body, ("spec", "concurrencyPolicy"))
    return workload.kind == "CronJob" and policy not in ("Forbid", "Replace")
