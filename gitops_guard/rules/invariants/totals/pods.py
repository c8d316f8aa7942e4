"""Turns a workload's number of pods into a factor. `ceiling` and `floor` each decide how a workload is counted."""

from collections.abc import Callable
from typing import NamedTuple

from ....kube.workloads import LONG_RUNNING, REPLICAS, WORKLOAD_REF, preferring, rollouts
from ....model.documents import Doc, Place
from ....values.amounts import Number
from ....values.data import ABSENT, Path, value_at
from ...references import Found, Reader

PAUSED_REPLICAS: Path = ("metadata", "annotations", "autoscaling.keda.sh/paused-replicas")
PARALLELISM: dict[str, Path] = {
    "Job": ("spec", "parallelism"),
    "CronJob": ("spec", "jobTemplate", "spec", "parallelism"),
    "ScaledJob": ("spec", "jobTargetRef", "parallelism"),
}
_ONE_BY_DEFAULT = (*LONG_RUNNING, *PARALLELISM, "Pod", "CloneSet", "DeploymentConfig")


class Factor(NamedTuple):
    number: Number
    text: str
    place: Place | None = None  # set if the number is written in another document


class Count(NamedTuple):
    pods: Number
    surge: Number = 0
    place: Place | None = None


CountOf = Callable[[Reader, Doc], Count | None]


def pods_of(reader: Reader, workload: Doc, count_of: CountOf) -> Factor | None:
    counts = [count_of(reader, workload)]
    is_scaled_down = []
    for rollout in preferring(reader.files, rollouts(reader.state, workload)):
        reader.is_single_here(rollout)
        # The name only links the two resources, so it is not an obstacle if both have the same placeholder in it.
        reader.reads.append(Place(rollout, (*WORKLOAD_REF, "name")))
        count = count_of(reader, rollout)
        counts.append(count and count._replace(place=count.place or Place(rollout, REPLICAS)))
        is_scaled_down.append(reader.at(rollout, (*WORKLOAD_REF, "scaleDown")) in ("onsuccess", "progressively"))
    known = [count for count in counts if count]
    if len(known) < len(counts):
        return None
    if any(is_scaled_down) or (is_scaled_down and not known[0].pods):
        del known[0]
    most, extra = sum(count.pods for count in known), sum(count.surge for count in known)
    text = f"{most + extra} pod{'' if most + extra == 1 else 's'}"
    return Factor(most + extra, f"{text} ({most} + {extra} surge)" if extra else text, known[-1].place)


def is_knative(workload: Doc) -> bool:
    return bool(workload.identity and workload.identity.group == "serving.knative.dev")


def knative_annotations(*names: str) -> list[Path]:
    return [("spec", "template", "metadata", "annotations", f"autoscaling.knative.dev/{name}") for name in names]


def cannot_count(reader: Reader, workload: Doc, reason: str, cure: str) -> Count | None:
    reader.give_up(f"the pods of {workload.label} cannot be counted ({reason})", Place(workload), cure)
    return None


def why_uncountable(reader: Reader, doc: Doc, is_autoscaled: bool) -> str | None:
    if doc.kind == "DaemonSet":
        return "one on each node"
    if is_autoscaled or doc.kind in _ONE_BY_DEFAULT or reader.at(doc, REPLICAS) is not ABSENT:
        return None
    return "it is not a workload" if value_at(doc.body, ("spec", "template")) is ABSENT else "it has no spec.replicas"


def number_at(reader: Reader, doc: Doc, path: Path, default: int | None) -> Number | None:
    value = reader.at(doc, path)
    if type(value) is int and value >= 0:
        return value
    if value is ABSENT or value is None:
        if default is None:
            reader.give_up(f"{doc.label} has no {path[-1]}", Place(doc), "set it")
        return default
    amount = reader.amount(Found(value, str(path[-1]), Place(doc, path)))
    return amount.number if amount else None
