"""Builds the `SyncAccount` that forbids, invariants and `fragile` read."""

from collections import defaultdict

from ...diff.documents import OrderedLists
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.sync import Fate, Outcome, SyncAccount
from ...policy.rules import Policy
from .deletions import Deletions
from .parents import Parents
from .replacements import replacement_of
from .skipped_edits import holds_of, partial_syncs
from .unfollowed import of_unfollowed_parents


def account_of(diff: EnvironmentDiff, parents: Parents, policy: Policy, ordered: OrderedLists | None) -> SyncAccount:
    by_resource: dict[Doc, list[Change]] = defaultdict(list)
    for change in diff.changes:
        if change.doc.identity and change.operation != "move":
            by_resource[change.doc].append(change)
    holds = holds_of(by_resource, parents, ordered)
    # Permits and forbids judge a skipped edit as if it were applied, so a skipped edit may also replace its resource.
    outcomes = [outcome for edits in by_resource.values() for outcome in replacement_of(edits, diff.before)]
    outcomes += [*of_unfollowed_parents(diff.changes, parents), *parents.possible_stops()]
    outcomes += [Outcome(Fate.SKIPPED, hold.changes[0], *hold.skip) for hold in holds if hold.changes]

    # Following a deletion or taking edits back may run more builds, so both happen only if a rule needs them.
    is_judged = not diff.is_outside_environments
    deletions = Deletions(diff, parents, follows=is_judged and bool(policy.forbids or policy.invariants))
    outcomes = deletions.complete(outcomes)
    partial = partial_syncs(diff, holds, parents, ordered) if is_judged and policy.invariants else []
    return SyncAccount(tuple(outcomes), tuple(deletions.found if is_judged else ()), tuple(partial))
