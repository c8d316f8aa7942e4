"""Detects a renamed cluster.

A fleet's cluster takes its name from a path, so a change that renames the path would escape the rules for that name.
"""

from collections.abc import Iterator, Sequence

from ..model.comparisons import Comparison
from ..model.findings import ERROR, WARNING, Finding, FindingKind
from ..policy.rules import Invariant, ListRule, Policy
from .invariants.judge_invariants import applies


def rules_left_behind(
    policy: Policy, invariants: Sequence[Invariant], comparison: Comparison, is_restricted: bool
) -> Iterator[Finding]:
    """Yields a finding for each forbid or invariant that applies in a removed cluster but not in an added one."""
    rules: list[ListRule | Invariant] = [*policy.forbids, *invariants]
    for rule in rules if comparison.removed_environments else ():
        removed = [name for name in comparison.removed_environments if _holds_in(rule, name)]
        added = [name for name in comparison.added_environments if not _holds_in(rule, name)]
        # If as many clusters come under the rule as leave it, the other added clusters are new and not renamed.
        if added and len(removed) > len(comparison.added_environments) - len(added):
            yield rule.finding(
                FindingKind.UNSEEN,
                f"the change removes {removed[0]} and adds {added[0]}, where {rule.id} does not apply",
                f"if the cluster is renamed, first have {added[0]} added to the rule's `environment`",
                severity=ERROR if is_restricted and rule.severity == ERROR else WARNING,
                environment=removed[0],
                source=rule.source,
                detail={"blinds": True},
            )


def _holds_in(rule: ListRule | Invariant, environment: str) -> bool:
    return applies(rule, environment) if isinstance(rule, Invariant) else rule.selector.applies_in(environment)
