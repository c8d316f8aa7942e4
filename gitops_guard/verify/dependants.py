"""Finds the workloads that a changed ConfigMap, Secret or autoscaler affects."""

from collections.abc import Iterator

from ..kube.configmaps import uses_of
from ..kube.workloads import AUTOSCALER_MAXIMUM, autoscalers, template_path
from ..model.documents import Doc
from ..model.states import ListedState
from ..values.data import leaves, value_at

AFFECTING = ("ConfigMap", "Secret", *AUTOSCALER_MAXIMUM)
_SECRET_NAMES = (("secretRef", "name"), ("secretKeyRef", "name"), ("secret", "secretName"), ("secret", "name"))


def affected_by(doc: Doc, workloads: list[Doc]) -> list[Doc]:
    """Returns the workloads that read the document or that it scales. `workloads` are those of its namespace."""
    if doc.kind == "ConfigMap":
        return list(dict.fromkeys(use.workload for use in uses_of(ListedState(workloads), doc)))
    if doc.kind == "Secret":
        return [workload for workload in workloads if doc.name in _secrets_of(workload)]
    return [workload for workload in workloads if autoscalers(ListedState([doc]), workload)]


def _secrets_of(workload: Doc) -> Iterator[object]:
    for path, value in leaves(value_at(workload.body, template_path(workload))):
        if path[-2:] in _SECRET_NAMES:
            yield value
