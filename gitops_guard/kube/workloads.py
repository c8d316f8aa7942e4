"""Finds the containers and the autoscalers of workloads, and recognises their special fields."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..model.documents import Doc
from ..model.states import State
from ..values.data import ABSENT, Path, children, map_at, value_at
from ..values.fields import ENV_KEYS, Field
from ..values.globs import Globs

CONTAINER_LISTS = ("containers", "initContainers")
LONG_RUNNING = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Rollout")
AUTOSCALER_MAXIMUM = {"HorizontalPodAutoscaler": "maxReplicas", "ScaledObject": "maxReplicaCount"}
AUTOSCALERS = (*AUTOSCALER_MAXIMUM, "HTTPScaledObject")
REPLICA_KEYS = ("replicas", "replicacount")  # what manifests and charts call the number of pods, in lower case
REPLICAS: Path = ("spec", "replicas")
WORKLOAD_REF: Path = ("spec", "workloadRef")
# The kinds that decide how many pods another resource has.
SCALING_KINDS = frozenset({*AUTOSCALER_MAXIMUM, "Rollout", "HTTPScaledObject"})
SCALE_TARGET: Path = ("spec", "scaleTargetRef")
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_AUTOSCALER_FIELDS = {
    "HorizontalPodAutoscaler": ("minReplicas", "maxReplicas"),
    "ScaledObject": ("minReplicaCount", "maxReplicaCount"),
}
_CHART_KEYS = frozenset(ENV_KEYS) - {"env"}
_TEMPLATES: dict[str, Path] = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}


def is_workload(doc: Doc) -> bool:
    return doc.kind in (*LONG_RUNNING, "Job", *_TEMPLATES)


def template_path(doc: Doc) -> Path:
    return _TEMPLATES.get(doc.kind, ("spec", "template"))


def is_scale(doc: Doc, path: Path) -> bool:
    names = ("replicas", *_AUTOSCALER_FIELDS.get(doc.kind, ()))
    return len(path) == 2 and path[0] == "spec" and path[1] in names


def is_restart(doc: Doc, path: Path) -> bool:
    return path == (*template_path(doc), "metadata", "annotations", RESTARTED_AT)


def is_container_image(path: Path) -> bool:
    return len(path) > 2 and path[-1] == "image" and path[-3] in CONTAINER_LISTS


def container_of(path: Path) -> Path | None:
    """Returns the path of the container that a path is in, or None."""
    return next((path[: index + 2] for index, step in enumerate(path[:-2]) if step in CONTAINER_LISTS), None)


def in_each_container(field: Field, doc: Doc) -> list[tuple[Path, Field]]:
    """Splits a field like `containers[*].x` into each container's path and the rest of the field.

    Each container is then checked by itself, so one that lacks the field cannot hide behind the others.
    """
    for index, step in enumerate(field.steps[:-2]):
        if step in CONTAINER_LISTS and field.steps[index + 1] == "*":
            containers, rest = field.split(index + 2)
            found = [(path, rest) for path, _ in containers.find(doc.body)]
            if found or step == "initContainers":
                return found
    return [((), field)]


def is_checksum(path: Path) -> bool:
    """Returns whether a path is a `checksum/` pod annotation, which only restarts the pods when something changes."""
    return path[-4:-1] == ("template", "metadata", "annotations") and str(path[-1]).startswith("checksum/")


def containers(doc: Doc) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yields a workload's containers.

    For any other document, such as Helm values, yields each map that sets environment variables.
    """
    if not is_workload(doc):
        yield from _setters(doc.body, ())
        return
    path = (*template_path(doc), "spec")
    spec = map_at(doc.body, *path)
    for key in CONTAINER_LISTS:
        for step, container in children(spec.get(key)):
            if type(container) is dict:
                # The cluster ignores the keys with which only charts set variables, so they must not override `env`.
                yield (*path, key, step), {name: part for name, part in container.items() if name not in _CHART_KEYS}


def _setters(value: Any, path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    below = dict(children(value))
    if any(type(below.get(key)) in (dict, list) for key in (*ENV_KEYS, "envFrom")):
        yield path, {key: child for key, child in below.items() if isinstance(key, str)}
    for step, child in below.items():
        yield from _setters(child, (*path, step))


def beside(doc: Doc, others: list[Doc]) -> list[Doc]:
    """Returns those of `others` that are in the document's namespace. A namespace that is not written matches any."""
    return [other for other in others if other.namespace == doc.namespace or not (other.namespace and doc.namespace)]


def preferring(files: Globs | None, docs: list[Doc]) -> list[Doc]:
    """Returns the documents, but keeps only the copies in `files` of a resource that has a copy there.

    A resource may be written in several places, such as once for each cluster.
    """
    if not files or len(docs) < 2:
        return docs
    inside = {doc for doc in docs if doc.file and files.matches(doc.file)}
    settled = {doc.key for doc in inside}
    return [doc for doc in docs if doc in inside or doc.key not in settled]


def rollouts(state: State, workload: Doc) -> list[Doc]:
    """Returns the Argo Rollouts that run this workload's pod template."""
    found = state.around(workload, "Rollout", workload.name, (*WORKLOAD_REF, "name"))
    return [rollout for rollout in found if value_at(rollout.body, (*WORKLOAD_REF, "kind")) in (workload.kind, ABSENT)]


def autoscalers(state: State, workload: Doc, kinds: Iterable[str] = AUTOSCALER_MAXIMUM) -> list[Doc]:
    found = []
    for kind in kinds:
        for scaler in state.around(workload, kind, workload.name, (*SCALE_TARGET, "name")):
            target = value_at(scaler.body, (*SCALE_TARGET, "kind"))
            if (target if isinstance(target, str) else "Deployment").lower() == workload.kind.lower():
                found.append(scaler)
    return found
