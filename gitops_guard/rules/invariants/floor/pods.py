"""Counts the fewest pods that a workload may have."""

from ....kube.workloads import REPLICAS, SCALE_TARGET, autoscalers, preferring
from ....model.documents import Doc, Place
from ....values.amounts import Number
from ....values.data import ABSENT, Path, text_of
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

_MINIMUM: dict[str, tuple[Path, int]] = {
    "HorizontalPodAutoscaler": (("spec", "minReplicas"), 1),
    "ScaledObject": (("spec", "minReplicaCount"), 0),
    "HTTPScaledObject": (("spec", "replicas", "min"), 0),
}
_ONLY_ROUTES: Path = ("metadata", "annotations", "httpscaledobject.keda.sh/skip-scaledobject-creation")
_IDLE: Path = ("spec", "idleReplicaCount")
_MIN_SCALE = knative_annotations("min-scale", "minScale")

_Counts = list[tuple[Number | None, Place | None]]


def fewest_pods(reader: Reader, workload: Doc) -> Count | None:
    if is_knative(workload):
        return _least(_written(reader, workload, _MIN_SCALE) or [(0, None)])
    if workload.kind == "ScaledJob":
        jobs = number_at(reader, workload, _MINIMUM["ScaledObject"][0], 0)
        pods_per_job = number_at(reader, workload, PARALLELISM[workload.kind], 1)
        return None if jobs is None or pods_per_job is None else Count(jobs * pods_per_job)
    if workload.kind in PARALLELISM:
        return Count(0)  # a job ends, and then has no pods
    targeting = preferring(reader.files, autoscalers(reader.state, workload, _MINIMUM))
    scalers = [scaler for scaler in targeting if not _only_routes(reader, scaler)]
    if reason := why_uncountable(reader, workload, bool(scalers)):
        return cannot_count(reader, workload, reason, "give `times` a number or a reference")
    own = number_at(reader, workload, REPLICAS, 1)
    # An autoscaler leaves a workload alone if it is scaled to 0, so `spec.replicas: 0` still counts.
    counts: _Counts = [] if scalers and own else [(own, None)]
    for scaler in scalers:
        reader.is_single_here(scaler)
        reader.at(scaler, SCALE_TARGET)
        path, default = _MINIMUM[scaler.kind]
        counts.append((number_at(reader, scaler, path, default), Place(scaler, path)))
        counts += _written(reader, scaler, [PAUSED_REPLICAS, _IDLE]) if scaler.kind == "ScaledObject" else []
    return _least(counts)


def _only_routes(reader: Reader, scaler: Doc) -> bool:
    """Whether KEDA's HTTP add-on only routes traffic, and leaves the scaling to a ScaledObject that the user writes."""
    return scaler.kind == "HTTPScaledObject" and text_of(reader.at(scaler, _ONLY_ROUTES)) == "true"


def _written(reader: Reader, doc: Doc, paths: list[Path]) -> _Counts:
    present = (path for path in paths if reader.at(doc, path) not in (ABSENT, None))
    return [(number_at(reader, doc, path, None), Place(doc, path)) for path in present]


def _least(counts: _Counts) -> Count | None:
    known = [Count(pods, 0, place) for pods, place in counts if pods is not None]
    return min(known, key=lambda count: count.pods) if len(known) == len(counts) else None
