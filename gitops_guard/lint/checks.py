"""Lints a policy's rules, windows and invariants against today's tree."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from ..model.findings import WARNING, Finding, FindingKind, Source
from ..policy.parts import WindowSpec
from ..policy.rules import Invariant, ListRule, Policy
from ..rules.invariants.judge_invariants import assess_all, faults_today
from ..rules.references import Reader
from ..rules.windows import has_passed, open_now, window_matches
from ..values.data import ABSENT
from ..workspace.guesses import Guess, guess_field, guess_selector, guess_variable
from ..workspace.inventory import Inventory
from .rules import flaw, lint_bound, lint_forbid, lint_permit


def lint(policy: Policy, inventory: Inventory, now: datetime) -> Iterator[Finding]:
    if not policy.people and not policy.approvers:
        message = "nobody could ever change this policy: it names no `people` and no `approvers`"
        remedy = (
            "add `approvers: [LOGIN]`, who may approve a change to it, or `people`, who are not restricted to the list"
        )
        source, detail = Source(policy.file), {"lint": "unchangeable"}
        yield Finding(FindingKind.POLICY, message, remedy, WARNING, owner=policy.owner, source=source, detail=detail)
    for rule in policy.permits:
        yield from lint_permit(rule, policy, inventory)
    for rule in policy.forbids:
        yield from lint_forbid(rule, inventory)
    for rule in (*policy.permits, *policy.forbids):
        yield from _during(rule, rule in policy.permits, inventory, now)
    for indicator in policy.verify.indicators:
        yield from lint_bound(indicator, indicator.bound)
    yield from _invariants(policy, inventory, now)


def _during(rule: ListRule, is_permit: bool, inventory: Inventory, now: datetime) -> Iterator[Finding]:
    # A rule's windows are read only in the environments in which the rule selects something.
    diffs = list(dict.fromkeys(match.diff for match in inventory.select(rule.selector))) if rule.during else []
    for spec in rule.during:
        states = [diff.after for diff in diffs or [inventory.comparison.outside]]
        answers = [open_now([spec], state, now) for state in states]
        if unknown := next((answer for answer in answers if answer.is_open is None), None):
            outcome = "never applies" if is_permit else "is always in force"
            yield flaw(rule, "unknown-window", f"it {outcome}: it depends on {unknown.names}", "fix the window")
        elif all(answer.is_open is False and answer.until is None for answer in answers):
            yield _dead_window(rule, spec, Reader(states[0]), now)


def _dead_window(rule: ListRule | Invariant, spec: WindowSpec, reader: Reader, now: datetime) -> Finding:
    is_past = all(has_passed(match.window, now) for match in window_matches(spec, reader))
    name = f"the window {spec.name}" if spec.name else "its window"
    message = f"{name} has passed" if is_past else f"{name} does not open within a year"
    return flaw(rule, "dead-window", message, "give it new dates, or remove it")


def _invariants(policy: Policy, inventory: Inventory, now: datetime) -> Iterator[Finding]:
    assessments = [assessment for diff in inventory.diffs for assessment in assess_all(policy, diff, now)]
    for invariant in policy.invariants:
        own = [assessment for assessment in assessments if assessment.invariant is invariant]
        for finding in (finding for assessment in own for finding in faults_today(assessment)):
            if finding.matches_nothing:
                guess = _guess_reference(invariant, inventory)
                yield replace(finding, remedy=str(guess or "fix the reference that matches nothing"))
            else:
                yield finding
        if not own and inventory.is_whole:
            remedy = str(_guess_reference(invariant, inventory) or "fix its selectors, or its `environment`")
            message = "it cannot be worked out: it finds nothing in any environment"
            yield invariant.finding(FindingKind.UNKNOWN, message, remedy, source=invariant.source)
        for caution in dict.fromkeys(caution for assessment in own for caution in assessment.cautions()):
            yield flaw(invariant, *caution)
        for bound in invariant.condition.bounds():
            yield from lint_bound(invariant, bound)
        for spec in invariant.condition.shown_windows(only_expiring=True) if own else ():
            matches = window_matches(spec, reader := Reader(own[0].diff.after))
            if matches and all(has_passed(match.window, now) for match in matches):
                yield _dead_window(invariant, spec, reader, now)


def _guess_reference(invariant: Invariant, inventory: Inventory) -> Guess | None:
    for selector in invariant.condition.selectors():
        if not any(inventory.written(selector) if selector.file else inventory.select(selector)):
            return guess_selector(selector, inventory)
    for part in invariant.condition.references():
        if not part.selector or part.default is not ABSENT:
            continue
        matches = inventory.written(part.selector) if part.selector.file else inventory.select(part.selector)
        docs = [match.doc for match in matches]
        guesses = [guess_variable(variable.name, docs) for variable in part.variables]
        guesses += [guess_field(field, docs) for field in part.fields if not any(any(field.find(d.body)) for d in docs)]
        if close := next(filter(None, guesses), None):
            return close
    return None
