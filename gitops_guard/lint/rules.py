"""Lints permits and forbids: finds rules that select nothing, and permits that can never allow a change."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ..model.changes import Change
from ..model.documents import Place
from ..model.findings import WARNING, Finding, FindingKind
from ..model.selectors import Selector, resource_globs
from ..policy.rules import ListRule, Policy, Rule
from ..rules.changes.coverage import bound_fault
from ..rules.changes.promotion import Promotions, sources_of
from ..rules.invariants.poolers import zero_cautions
from ..rules.wording import one_of
from ..values.bounds import Bound
from ..values.data import ABSENT, leaves
from ..values.fields import short_text
from ..values.globs import is_literal, path_globs
from ..workspace.guesses import Guess, guess_field, guess_selector, guess_variable, has_variable_elsewhere
from ..workspace.inventory import Inventory, Match
from ..workspace.rule_targets import covers_all_fields, edit_at, edits_under, paths_under, stopping

_SELECT_RENDERED = "select the rendered resources, with `resource` and `environment`"


def flaw(rule: Rule, name: str, message: str, remedy: str, is_error: bool = False) -> Finding:
    severity = rule.severity if is_error else WARNING
    return rule.finding(
        FindingKind.POLICY, message, remedy, severity=severity, source=rule.source, detail={"lint": name}
    )


def lint_forbid(rule: ListRule, inventory: Inventory) -> Iterator[Finding]:
    select = inventory.written if rule.selector.file else inventory.select
    if any(select(rule.selector)):
        yield from _dead_patterns(rule, inventory)
        docs = [match.doc for match in select(rule.selector)] if rule.has_target else []
        # A forbid often names a field that nothing has yet, so only a likely typo is reported.
        spelled_out = (field for field in rule.fields if is_literal(field.steps[-1]))
        for field in (field for field in spelled_out if not any(any(field.find(doc.body)) for doc in docs)):
            close = guess_field(field, docs)
            # A rule that lists both `image` and `images` means both, so neither is a typo.
            if close and _is_typo_in_a_step(close) and close.existing not in (other.text for other in rule.fields):
                yield flaw(rule, "no-such-field", f"nothing that it selects has {field}", str(close))
        for variable in (variable for variable in rule.variables if is_literal(variable.name)):
            if (close := guess_variable(variable.name, docs)) and close.is_typo:
                yield flaw(rule, "no-such-field", f"nothing that it selects has {variable}", str(close))
    elif inventory.is_whole and not _may_select_in_a_blind_spot(rule, inventory):
        close = guess_selector(rule.selector, inventory)
        is_typo = bool(close and close.is_typo)
        if "create" in rule.operations and not is_typo:
            return
        # A forbid with no `operation` also stops creation, so a glob that matches nothing today may be intended.
        is_for_new = "create" in rule.operations or ("any" in rule.operations and not is_typo and not _names_one(rule))
        remedy = (
            "fix the selector; if the rule is meant to stop new resources or files, add `create` to its `operation`"
        )
        yield _selects_nothing(rule, inventory, str(close or remedy), is_error=not is_for_new)


def _may_select_in_a_blind_spot(rule: ListRule, inventory: Inventory) -> bool:
    """Tells whether the rule may select files of a blind spot. Those are judged as written, though not rendered."""
    return bool(inventory.comparison.blind_spots) and any(inventory.written(rule.selector))


def lint_permit(rule: ListRule, policy: Policy, inventory: Inventory) -> Iterator[Finding]:
    yield from lint_bound(rule, rule.bound)
    if not any(inventory.select(rule.selector)):
        if inventory.is_whole and not {"create", "move"} & set(rule.operations):
            close = guess_selector(rule.selector, inventory)
            yield _selects_nothing(rule, inventory, str(close or "fix the selector, or remove the rule"))
        return
    yield from _dead_patterns(rule, inventory)
    yield from _dead_where_rendered(rule, policy, inventory)
    if "create" not in rule.operations and all(
        _is_guardrail(match, policy) for match in inventory.select(rule.selector)
    ):
        remedy = "remove the rule, or take the files out of `guardrails`"
        yield flaw(rule, "guardrail", "it can never apply: every file that it selects is a guardrail", remedy)
    if not covers_all_fields(rule) and inventory.is_whole:
        matches = list(inventory.select(rule.selector))
        yield from _missing_targets(rule, matches)
        yield from _incomparable(rule, matches)
        yield from _zero_passes(rule, matches)
        yield from _nothing_to_promote(rule, matches, inventory)
    yield from _shadowed(rule, policy, inventory)


def lint_bound(rule: Rule, bound: Bound | None, name: str = "its bound") -> Iterator[Finding]:
    if not bound:
        return
    # `m` means minutes or thousandths, depending on the field. A bound is empty only if it is empty both ways.
    ends = [(bound.limit(bound.min, milli), bound.limit(bound.max, milli)) for milli in (False, True)]
    if all(low and high and (low.number > high.number or not low.comparable(high)) for low, high in ends):
        is_crossed = any(low and high and low.comparable(high) for low, high in ends)
        problem = "is above" if is_crossed else "cannot be compared with"
        message = f"no value meets {name}: `min` ({bound.min}) {problem} `max` ({bound.max})"
        yield flaw(rule, "empty-bound", message, "swap them" if is_crossed else "give both the same kind of unit")
    elif bound.one_of and not any(part.promoted_from for part in bound.with_nested()):
        lone = replace(bound, extract=None)
        if all(lone.lone_fault(option, milli) for option in bound.one_of for milli in (False, True)):
            message = f"no value meets {name}: its other keys refuse every value in `one_of`"
            yield flaw(rule, "empty-bound", message, "keep `one_of` alone")
    for nested in filter(None, (*bound.any_of, bound.negated)):
        yield from lint_bound(rule, nested, "one of its nested bounds")


def _names_one(rule: ListRule) -> bool:
    named = [pattern for globs in (rule.selector.resource, rule.selector.file) if globs for pattern in globs.wanted]
    return any(map(is_literal, named))


def _is_typo_in_a_step(close: Guess) -> bool:
    written, existing = (text.split(".") for text in close)
    pairs = zip(written, existing, strict=False)
    return len(written) == len(existing) and all(Guess(*pair).is_typo for pair in pairs)


def _is_guardrail(match: Match, policy: Policy) -> bool:
    return bool(match.doc.file and policy.is_guardrail(match.doc.file))


def _selects_nothing(rule: ListRule, inventory: Inventory, remedy: str, is_error: bool = False) -> Finding:
    message = f"nothing matches {rule.selector}"
    files = inventory.files(rule.selector.file) if rule.selector.file else []
    if files and all(inventory.role_of(path).is_ignored for path in files):
        message, remedy = f"{rule.selector} is under `ignore`, where no rule applies", "take it out of `ignore`"
    elif files and any(inventory.written(rule.selector)):
        message = f"{rule.selector} is an input of an environment, and is judged by what it renders"
        remedy = _SELECT_RENDERED
    return flaw(rule, "selects-nothing", message, remedy, is_error)


def _dead_patterns(rule: ListRule, inventory: Inventory) -> Iterator[Finding]:
    """Checks each pattern of a list separately, because the patterns that match would hide a typo in another."""
    selector = rule.selector
    singles: list[tuple[str, Selector]] = []
    if selector.resource and len(selector.resource.wanted) > 1:
        singles += [
            (pattern, replace(selector, resource=resource_globs([pattern]))) for pattern in selector.resource.wanted
        ]
    if selector.file and len(selector.file.wanted) > 1:
        singles += [(pattern, replace(selector, file=path_globs([pattern]))) for pattern in selector.file.wanted]
    for pattern, single in singles if inventory.is_whole else ():
        if any(inventory.written(single) if single.file else inventory.select(single)):
            continue
        is_stale = is_literal(pattern) and not {"create", "move"} & set(rule.operations)
        close = guess_selector(single, inventory)
        if is_stale or (close and close.is_typo):
            yield flaw(rule, "selects-nothing", f"nothing matches {single}", str(close or "fix it, or take it out"))


def _dead_where_rendered(rule: ListRule, policy: Policy, inventory: Inventory) -> Iterator[Finding]:
    """Warns if the permit selects a build's input, which it cannot allow edits to.

    `_selects_nothing` misses this case when the permit also matches other files.
    """
    operations = {operation for other in policy.permits if not other.selector.file for operation in other.operations}
    if not rule.selector.file or "any" in operations or operations >= set(rule.operations):
        return
    inputs = (match for match in inventory.written(rule.selector) if inventory.is_source(match.doc))
    if dead := next((match for match in inputs if any(edits_under(rule, match))), None):
        message = f"it allows no edit to {dead.doc.file}: the file is judged by what it renders, which has no `file`"
        yield flaw(rule, "selects-nothing", message, _SELECT_RENDERED)


def _missing_targets(rule: ListRule, matches: list[Match]) -> Iterator[Finding]:
    docs = [match.doc for match in matches]
    may_be_unset = "add" in rule.operations or bool(rule.bound and rule.bound.default is not ABSENT)
    if_unset = "fix it; if the value is not set yet, give its default with `bound: {default: ...}`"
    missing = [
        (field.text, guess_field(field, docs))
        for field in rule.fields
        if not any(any(field.find(doc.body)) for doc in docs)
    ]
    for variable in rule.variables:
        if any(variable.covers(path) for doc in docs for path, _ in leaves(doc.body)):
            continue
        if has_variable_elsewhere(variable.name, docs):
            message = f"{variable} has no plain `value` in what it selects"
            yield flaw(rule, "no-such-field", message, "select the ConfigMap that sets it, with `field: data.KEY`")
        else:
            missing.append((variable.name, guess_variable(variable.name, docs)))
    for name, close in missing:
        if not may_be_unset or (close and _is_typo_in_a_step(close)):
            yield flaw(rule, "no-such-field", f"nothing that it selects has {name}", str(close or if_unset))
    adds_or_removes = {"add", "remove"} & set(rule.operations)
    if not rule.has_target and not adds_or_removes and not any(any(edits_under(rule, match)) for match in matches):
        message = f"nothing that it selects has a value for {one_of(f'`{operation}`' for operation in rule.operations)}"
        yield flaw(rule, "no-such-field", message, "name the value with `field`, under `change` or `image`")


def _incomparable(rule: ListRule, matches: list[Match]) -> Iterator[Finding]:
    """Warns if `step`, `direction` or `extract` cannot be applied to any of today's values."""
    bound = rule.bound
    if not bound or (bound.step is None and not bound.direction and not bound.extract):
        return
    edits = (edit_at(match, path) for match in matches for path in paths_under(rule, match.doc))
    own = Bound(step=bound.step, direction=bound.direction, extract=bound.extract)
    relative = replace(rule, bound=replace(own, unit=bound.unit, unlimited=bound.unlimited))
    faults = [bound_fault(relative, edit) for edit in edits if edit.old is not ABSENT]
    if faults and all(faults):
        message = f"it can never apply: today's value {faults[0]}"
        yield flaw(rule, "incomparable", message, "bound it with `one_of` or `matches`, or fix `extract`")


def _zero_passes(rule: ListRule, matches: list[Match]) -> Iterator[Finding]:
    names = (short_text(path) for match in matches for path in paths_under(rule, match.doc)) if rule.bound else ()
    for name in dict.fromkeys(names):
        yield from (flaw(rule, *caution) for caution in zero_cautions(name, rule.bound))


def _nothing_to_promote(rule: ListRule, matches: list[Match], inventory: Inventory) -> Iterator[Finding]:
    for source in sources_of(rule):
        found = [
            Promotions(match.diff.after, lambda _: inventory.comparison).at(rule, Place(match.doc, path))(source)
            for match in matches
            for path in paths_under(rule, match.doc)
        ]
        if found and not any(isinstance(values, list) and any(one is not ABSENT for one in values) for values in found):
            cure = "give the resource one name in both environments" if source.environment else "fix the folder"
            if source.folder and all(match.doc.is_rendered for match in matches):
                cure = "a rendered resource has no file; promote it from an `environment`"
            yield flaw(rule, "no-such-field", f"{source} has none of the values that it would promote", cure)


def _shadowed(rule: ListRule, policy: Policy, inventory: Inventory) -> Iterator[Finding]:
    authors = rule.authors.wanted if rule.authors else ()
    always = [
        forbid
        for forbid in policy.forbids
        if forbid.severity != WARNING and not forbid.approvers
        if not forbid.during or (rule.during and all(window in forbid.during for window in rule.during))
        if not forbid.authors or (authors and all(map(forbid.authors.matches, authors)))
    ]
    names: dict[str, None] = {}
    for edit in chain.from_iterable(_all_edits(rule, match) for match in inventory.select(rule.selector)):
        if not (forbid := stopping(always, edit)):
            return
        names[f"{forbid.id} ({forbid.source})"] = None
    # A permit for `create` may still allow names that do not exist yet.
    if names and ("create" not in rule.operations or _names_one(rule)):
        message = f"it can never apply: {one_of(names)} forbids everything that it permits"
        yield flaw(rule, "shadowed", message, "narrow the forbid, or remove this rule; a forbid always wins")


def _all_edits(rule: ListRule, match: Match) -> Iterator[Change]:
    """Yields sample edits that the permit covers. For `add` and `remove`, each existing field serves as a sample."""
    yield from edits_under(rule, match)
    for operation in (name for name in ("add", "remove") if name in rule.operations):
        for path in paths_under(replace(rule, operations=("change",)), match.doc):
            edit = edit_at(match, path)
            yield replace(edit, old=ABSENT) if operation == "add" else replace(edit, new=ABSENT)
