"""One environment with its rules, as a search for other values needs them."""

from typing import Any, NamedTuple

from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ..changes.cause_and_effect import under_file_rows
from ..changes.permits import PermitList
from ..invariants.assessment import Assessment


class EnvironmentRules(NamedTuple):
    """One environment, with the rules that apply there. An author who is not held has no permit list."""

    diff: EnvironmentDiff
    permit_list: PermitList | None
    assessments: list[Assessment[Any]]

    @property
    def changes(self) -> list[Change]:
        """All that the list sees: under Flux and Argo CD, also the edits that it judges as they are written."""
        return [*self.diff.changes, *(under_file_rows(self.diff.causes, self.permit_list) if self.permit_list else ())]

    def assessment_of(self, invariant_id: str | None) -> Assessment[Any] | None:
        return next((assessment for assessment in self.assessments if assessment.invariant.id == invariant_id), None)
