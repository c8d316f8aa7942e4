"""Lints the `environments` entries that have placeholders, and the rules that name their clusters."""

from collections.abc import Iterator

from ..compare.both_sides import listing_of
from ..compare.empty_sources import cure_for_empty, why_empty
from ..errors import nearest
from ..model.findings import WARNING, Finding, FindingKind, Source
from ..policy.placeholders import filled, placeholders_in
from ..policy.rules import Invariant, ListRule
from ..rules.changes.promotion import sources_of
from ..values.globs import Globs, is_literal
from ..workspace.workspace import Workspace
from .rules import flaw


def lint_fleets(workspace: Workspace) -> Iterator[Finding]:
    policy = workspace.policy
    if not policy.fleets:
        return
    yield from _unjudged_matches(workspace)
    for name, pair in workspace.membership.graphs.items():
        environment = policy.environments[name]
        if environment.fleet and (problem := why_empty(pair)):
            message = f"{name} finds nothing to build: {problem}"
            yield _warning("empty-cluster", message, cure_for_empty(environment), environment.source)
    rules: list[ListRule | Invariant] = [*policy.permits, *policy.forbids, *policy.invariants]
    for rule in rules:
        for name in dict.fromkeys(_names_in(rule)):
            if not any(map(Globs([name]).matches, policy.environments)):
                close = nearest(name, policy.environments) if is_literal(name) else None
                cure = f"did you mean `{close}`?" if close else "fix the name, unless that cluster will be added later"
                yield flaw(rule, "no-such-environment", f"no environment is named `{name}` today", cure)


def _unjudged_matches(workspace: Workspace) -> Iterator[Finding]:
    """Warns about unused placeholders, and about paths that look like a cluster's but belong to no environment."""
    policy = workspace.policy
    listing = listing_of(workspace.tree, policy, lambda: workspace.comparer.renderer)
    for fleet in policy.fleets:
        if unused := [name for name in placeholders_in(fleet.name) if name not in fleet.placeholders]:
            message = f"{{{unused[0]}}} is in none of the paths of {fleet.name}, so it is not replaced"
            yield _warning("unused-placeholder", message, "put it into a path, or take it out", fleet.source)
        partial = {filled(fleet.name, values): values for values in fleet.matches_of_one_source(listing)}
        for name, values in partial.items():
            if name not in policy.environments and not policy.leaves_out(name):
                message = f"{name} is not an environment, since it lacks one of {', '.join(fleet.paths(values))}"
                cure = f'give it an entry of its own; if it is not a cluster, add `"{name}": []` under `environments`'
                yield _warning("partial-cluster", message, cure, fleet.source)


def _names_in(rule: ListRule | Invariant) -> Iterator[str]:
    if isinstance(rule, Invariant):
        yield from _patterns(rule.environments)
        yield from (name for selector in rule.condition.selectors() for name in _patterns(selector.environment))
    else:
        yield from _patterns(rule.selector.environment)
        yield from (source.environment for source in sources_of(rule) if source.environment)


def _patterns(globs: Globs | None) -> list[str]:
    return [pattern.removeprefix("!") for pattern in globs.patterns] if globs else []


def _warning(name: str, message: str, cure: str, source: Source) -> Finding:
    return Finding(FindingKind.POLICY, message, cure, WARNING, source=source, detail={"lint": name})
