"""Finds the new autoscalers that let a workload drop `spec.replicas`.

A workload that gets an autoscaler should drop that field, or each sync would reset its number of pods.
"""

import posixpath
from functools import cached_property

from ...kube.workloads import AUTOSCALER_MAXIMUM, REPLICAS, autoscalers
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.states import ListedState
from ...values.data import ABSENT


class NewAutoscalers:
    def __init__(self, diff: EnvironmentDiff) -> None:
        self._diff = diff

    @cached_property
    def _creations(self) -> dict[Doc, Change]:
        created = (change for change in self._diff.changes if change.operation == "create")
        return {change.doc: change for change in created if change.doc.kind in AUTOSCALER_MAXIMUM}

    @cached_property
    def _created(self) -> ListedState:
        return ListedState(self._creations)

    def taking_over(self, change: Change) -> list[Change]:
        """If the change removes `spec.replicas`, returns the creations of the autoscalers for that workload."""
        if change.path != REPLICAS or change.new is not ABSENT or not change.doc.identity:
            return []
        scalers = autoscalers(self._created, change.doc)
        return [self._creations[scaler] for scaler in scalers if self._surely_drives(scaler, change.doc)]

    def _surely_drives(self, scaler: Doc, workload: Doc) -> bool:
        if (scaler.namespace, scaler.cluster, scaler.origin) != (workload.namespace, workload.cluster, workload.origin):
            return False
        is_in_same_folder = posixpath.dirname(scaler.file or "") == posixpath.dirname(workload.file or "")
        # The files may contain one workload several times, such as once for each cluster.
        return is_in_same_folder or len(self._diff.after.same_as(workload)) == 1
