"""Groups an environment with its rules, for the searches for other values."""

from typing import Any, NamedTuple

from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ..changes.cause_and_effect import under_file_permits
from ..changes.permits import PermitList
from ..invariants.assessment import Assessment


class EnvironmentRules(NamedTuple):
    """One environment, with the rules that apply there. `permit_list` is None if the author is not restricted."""

    diff: EnvironmentDiff
    permit_list: PermitList | None
    assessments: list[Assessment[Any]]

    @property
    def changes(self) -> list[Change]:
        """All the changes that the list judges. Under Flux and Argo CD, this includes edits under a `file` permit."""
        return [
            *self.diff.changes,
            *(under_file_permits(self.diff.causes, self.permit_list) if self.permit_list else ()),
        ]

    def assessment_of(self, invariant_id: str | None) -> Assessment[Any] | None:
        return next((assessment for assessment in self.assessments if assessment.invariant.id == invariant_id), None)
