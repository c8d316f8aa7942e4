"""Applies the forbids, which refuse a change even if a permit allows it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...diff.leaves import differences
from ...kube.served_apis import DEFINITION
from ...model.changes import Change, Loss
from ...model.documents import PLAIN, Doc
from ...model.findings import ERROR, Finding, FindingKind
from ...model.states import State
from ...policy.rules import ListRule
from ...read.files import decode
from ...read.names import MANIFEST, syntax_of
from ...values.data import ABSENT, Embedded, Item, Path, Step, fingerprint, leaves, shared_length, text_of
from ...values.fields import Field, Match, short_text, step_text
from ...values.words import word_in
from ..paths import without_positions
from ..wording import action, instant_text, one_of
from .coverage import operation_at
from .forbidden_values import giving_the_value, place_of_value, values_text
from .permits import PermitList
from .sides import covers_either, values_of

# For each path above a forbidden value: the next steps towards such values, grouped by `_series`.
Branches = dict[Path, dict[object, set[Step]]]


def in_force(rule: ListRule, permit_list: PermitList) -> bool:
    """Whether a forbid applies now. It does also if the author is unknown or its window cannot be worked out."""
    author = permit_list.trust.author
    if rule.authors and author and not rule.authors.matches(author):
        return False
    return not rule.during or permit_list.window_of(rule).is_open is not False


def binds(rule: ListRule, permit_list: PermitList) -> bool:
    """Whether the forbid gives an error. With `severity: warning` or an approval, it only warns."""
    return rule.severity == ERROR and not permit_list.trust.approver_among(rule.approvers)


def forbidden(rule: ListRule, change: Change, permit_list: PermitList) -> Finding:
    predicate, wait = "is forbidden", ""
    if rule.during:
        window = permit_list.window_of(rule)
        predicate += f" during {window.names}"
        wait = f"check again from {instant_text(window.until)}" if window.until else ""
    waiver = f"no approval waives this rule, and only {rule.owner or 'its owner'} can lift it"
    if rule.approvers:
        waiver = f"in an emergency, {one_of(rule.approvers.wanted or ['an approver'])} may approve it"
    loss = change.loss or Loss("")
    place = place_of_value(rule, change)
    value = f"{short_text(place.path) or 'it'} may not have {values_text(rule)}" if place else ""
    reasons = "; ".join(filter(None, (loss.reason, value, _where_written(rule, change, permit_list.base))))
    other_ways = "; ".join(filter(None, (loss.cure, waiver)))
    return rule.finding(
        FindingKind.FORBIDDEN,
        f"{action(change)} {predicate}" + (f": {reasons}" if reasons else ""),
        f"{wait or 'undo it'}; {other_ways}",
        environment=change.environment,
        change=change,
        place=place if change.operation == "create" else None,
        predicate=predicate,
        group_remedy=f"{wait or 'undo them'}; {other_ways}",
    )


def _where_written(rule: ListRule, change: Change, state: State) -> str:
    is_by_manifest = change.doc.is_rendered and rule.selector.named_files
    manifest = state.manifest_of(change.doc, rule.selector.names_file) if is_by_manifest else None
    return f"it is written in {manifest}" if manifest else ""


def by_forbid(
    changes: Iterable[Change], permit_list: PermitList, environment: str | None
) -> dict[ListRule, list[Change]]:
    """Returns, for each forbid, the changes that it selects on the base or in the proposal."""
    selected = defaultdict(list)
    for change in changes:
        for rule in permit_list.forbids.selecting(change.docs, environment or ""):
            selected[rule].append(change)
    return selected


def stopped(rule: ListRule, changes: list[Change], environment: str | None) -> Iterator[Change]:
    """Yields the changes that the forbid stops. The forbid needs to select only one side of a change."""
    groups: dict[tuple[Doc | None, Doc | None], list[Change]] = defaultdict(list)
    for change in changes:
        if any(rule.selector.matches(doc, environment or "") for doc in change.docs):
            groups[change.before, change.after].append(change)
    for (before, after), group in groups.items():
        if rule.selector.is_empty and not any(_may_set_fields(rule, doc) for doc in group[0].docs):
            continue
        if rule.values:
            yield from _giving_a_forbidden_value(rule, before, after, group, environment)
            continue
        shifted = _shifted(rule, before, after, group) if rule.fields and before and after else {}
        chosen = {edit for field in rule.fields if field.reads_content for edit in _altering_chosen(field, group)}
        yield from (change for change in group if _stops(rule, change, shifted, change in chosen))


def _may_set_fields(rule: ListRule, doc: Doc) -> bool:
    """Whether a forbid with no selector applies to the document.

    A CustomResourceDefinition only describes fields. The text of a template shows new values, but not which field is
    edited, so only a forbid with `value` applies to it.
    """
    if doc.syntax == PLAIN:
        return bool(rule.values) and syntax_of(doc.file or "") == MANIFEST
    return doc.kind != DEFINITION


def _giving_a_forbidden_value(
    rule: ListRule, before: Doc | None, after: Doc | None, changes: list[Change], environment: str | None
) -> list[Change]:
    if not after:
        return []
    # If the change brings a document into the rule's selection, all its values count as new.
    was_selected = before is not None and rule.selector.matches(before, environment or "")
    giving = giving_the_value(rule, before if was_selected else None, after, changes)
    return [change for change in giving if _is_named_operation(rule, change)]


def _is_named_operation(rule: ListRule, change: Change) -> bool:
    names = {"any", change.operation}
    if change.operation == "change":
        names |= {"image", "add"} if change.old is ABSENT or change.doc.syntax == PLAIN else {"image"}
    return not names.isdisjoint(rule.operations)


def stopped_by_manifest(rule: ListRule, rendered: list[Change], state: State) -> Iterator[Change]:
    """Yields the rendered changes to resources that are written in a manifest which the forbid names.

    So a forbid whose `file` has no wildcard also stops what patches and variables do to those resources.
    """
    if not rule.selector.named_files:
        return
    in_any_file = replace(rule, selector=replace(rule.selector, file=None))
    for change in stopped(in_any_file, rendered, state.environment):
        if not _is_stopped_as_written(rule, change) and state.manifest_of(change.doc, rule.selector.names_file):
            yield change


def _is_stopped_as_written(rule: ListRule, change: Change) -> bool:
    """Whether the forbid already stops the edit to the manifest itself. Its effect then needs no second finding."""
    edit = change.source
    if not edit or (edit.operation == "change" and not (edit.before and edit.path)):
        return False
    return any(stopped(rule, [edit], change.environment))


def _stops(rule: ListRule, change: Change, shifted: Branches, alters_chosen: bool) -> bool:
    if change.operation != "change":
        is_named = change.operation in rule.operations or "any" in rule.operations
        return is_named and (not rule.has_target or any(_has_target(rule, doc) for doc in change.docs))
    named = set(rule.operations)
    # A change to a file that is compared as text may add or remove anything.
    edits = {"add", "remove"} if change.doc.syntax == PLAIN else {values_of(rule.fields, change).edit}
    if not rule.has_target:
        return bool(named & edits) or operation_at(rule, change.doc, change.path) is not None
    stops_all = bool(named & {"change", "any", "image"})
    if not stops_all and not named & {"add", "remove"}:
        return False
    if change.doc.syntax == PLAIN:
        return any(_has_target(rule, doc) for doc in change.docs)
    return (
        ((stops_all or bool(named & edits)) and (alters_chosen or _covers(rule, change.path)))
        or (stops_all and _may_shift(change.path, shifted))
        or any(_may_hide_target(rule, change.path, value) for value in (change.old, change.new))
    )


def _covers(rule: ListRule, path: Path) -> bool:
    in_field = any(field.covers(path) for field in rule.fields if not field.reads_content)
    return in_field or any(variable.covers_entry(path) for variable in rule.variables)


def _altering_chosen(field: Field, changes: list[Change]) -> list[Change]:
    """Returns the changes that alter what a field with `[KEY=VALUE]` or `[--flag]` finds. Positions do not count."""
    edits = [change for change in changes if change.operation == "change"]
    if not edits:
        return []
    old, new = (list(field.matches(doc.body)) for doc in edits[0].docs)
    if _values_by_path(old) == _values_by_path(new):
        return []
    if direct := [change for change in edits if covers_either(field, change)]:
        return direct
    # Another edit altered the result, such as an edit to the key that picks the item. Blame the nearest edits.
    nearness = [max(shared_length(change.path, match.path) for match in (*old, *new)) for change in edits]
    return [change for change, near in zip(edits, nearness, strict=True) if near == max(nearness)]


def _values_by_path(found: list[Match]) -> dict[object, list[str]]:
    values = defaultdict[object, list[str]](list)
    for path, value, flag in found:
        key = without_positions(path), flag
        values[key].append(text_of(value) if flag else fingerprint(value))
    return values


def _has_target(rule: ListRule, doc: Doc) -> bool:
    if doc.syntax == PLAIN:
        return _is_spelled_in(rule, decode(doc.content))
    if any(any(True for _ in field.find(doc.body)) for field in rule.fields):
        return True
    return any(_covers(rule, path) or _may_hide_target(rule, path, value) for path, value in leaves(doc.body))


def _is_spelled_in(rule: ListRule, text: str) -> bool:
    """Whether a text mentions the forbidden field or variable. This is for text that cannot be parsed into fields."""
    words = [*(field.word for field in rule.fields), *(word_in(variable.name) for variable in rule.variables)]
    return any(word is None or word.text in text for word in words)


def _may_hide_target(rule: ListRule, path: Path, value: object) -> bool:
    """Whether a ConfigMap entry that is compared as text may contain the forbidden field."""
    if type(value) is not Embedded:
        return False
    fields = [field for field in rule.fields if _may_lead_through(field.steps, path)]
    return _is_spelled_in(replace(rule, fields=tuple(fields)), f"{step_text(path[-1])}\n{value}")


def _may_lead_through(steps: tuple[str, ...], path: Path) -> bool:
    """Whether a field's pattern may lead through the path. It may, unless a literal step of the pattern differs."""
    for pattern, step in zip(steps, path, strict=False):
        if pattern == "**":
            break
        if isinstance(step, str) and "*" not in pattern and pattern != step:
            return False
    return True


def _shifted(rule: ListRule, before: Doc, after: Doc, changes: list[Change]) -> Branches:
    """Returns the paths to forbidden fields whose values differ only because other list items moved them."""
    fields = [field for field in rule.fields if not field.reads_content]
    old, new = ({path: value for field in fields for path, value in field.find(doc.body)} for doc in (before, after))
    direct = {change.path[:length] for change in changes for length in range(len(change.path) + 1)}
    branches: Branches = {}
    for path in (old.keys() | new.keys()) - direct:
        if differences(old.get(path, ABSENT), new.get(path, ABSENT), path):
            for length, step in enumerate(path):
                branches.setdefault(path[:length], {}).setdefault(_series(step), set()).add(step)
    return branches


def _may_shift(path: Path, branches: Branches) -> bool:
    """Whether a change is to a parent of a shifted value, or to another list item that can shift its position."""
    return path in branches or any(
        any(other != step for other in branches.get(path[:length], {}).get(_series(step), ()))
        for length, step in enumerate(path)
    )


def _series(step: Step) -> object:
    """Returns a key for the steps that are numbered together: a list's nameless items, or its items with one name."""
    return (step.name,) if isinstance(step, Item) else int if type(step) is int else step
