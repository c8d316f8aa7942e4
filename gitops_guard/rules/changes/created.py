"""Checks a created document against the bounds of the permits that select its fields."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ...kube.workloads import AUTOSCALER_MAXIMUM, LONG_RUNNING, REPLICAS, containers, in_each_container
from ...model.changes import Change
from ...model.documents import Doc, Place
from ...model.findings import Finding, FindingKind
from ...policy.rules import ListRule
from ...values.data import ABSENT, Path, leaves, text_of, value_at
from ...values.fields import any_item_text, short_text
from ..wording import shown
from .coverage import created_fault, operation_at

if TYPE_CHECKING:
    from .permits import PermitList

_Fault = tuple[ListRule, Place, str]


def created_refusal(change: Change, permit_list: "PermitList") -> Finding | None:
    faults = _faults(change, permit_list)
    if not faults:
        return None
    (rule, place, message), *others = faults
    fault_with = partial(created_fault, rule, place.doc, place.path, value_at(place.doc.body, place.path))
    return rule.finding(
        FindingKind.OUT_OF_BOUNDS,
        message,
        environment=change.environment,
        change=change,
        place=place,
        suspects=tuple(place for _, place, _ in faults),
        detail={"bound": str(rule.bound)},
        first_step=None if others else permit_list.promotions.first_step(rule, place, fault_with),
        notes=tuple((f"also: {message}", place) for _, place, message in others[:5]),
    )


def places_out_of_bounds(change: Change, permit_list: "PermitList") -> list[Place]:
    return [place for _, place, _ in _faults(change, permit_list)]


def _faults(change: Change, permit_list: "PermitList") -> list[_Fault]:
    doc = change.doc
    rules = permit_list.permits_on(doc, change.environment)
    if doc.body is ABSENT or not any(map(_limits_a_lone_value, rules)):
        return []
    values = [(path, value) for path, value in leaves(doc.body) if path]
    values += [(path, ABSENT) for path in dict.fromkeys(path for rule in rules for path in _lacking(rule, doc))]
    return [fault for path, value in values if (fault := _fault(rules, doc, path, value, permit_list))]


def is_out_of_bounds(change: Change, path: Path, permit_list: "PermitList") -> bool:
    """Whether one value of the created document is out of bounds."""
    rules = permit_list.permits_on(change.doc, change.environment)
    return _fault(rules, change.doc, path, value_at(change.doc.body, path), permit_list) is not None


def _fault(rules: list[ListRule], doc: Doc, path: Path, value: Any, permit_list: "PermitList") -> _Fault | None:
    covering = [rule for rule in rules if _can_judge(rule, doc, path)]
    if value is ABSENT:
        covering = [rule for rule in covering if not rule.bound or rule.bound.default is not ABSENT]
    # A permit that does not apply to this author now counts only if no permit that does apply covers the value.
    counted = [rule for rule in covering if permit_list.is_for_author(rule) and permit_list.applies_now(rule)]
    counted = counted or list(filter(_limits_a_lone_value, covering))
    faults = [
        _default_fault(rule, doc, path)
        if value is ABSENT
        else created_fault(rule, doc, path, value, permit_list.promotions.at(rule, Place(doc, path)))
        for rule in counted
    ]
    if not faults or not all(faults):
        return None
    rule, place = counted[0], Place(doc, path)
    if value is ABSENT and rule.bound:
        lacks = f"the new {doc.label} lacks {any_item_text(path) if '**' in path else short_text(path)}"
        return rule, place, f"{lacks}, so that is {text_of(rule.bound.default)}, which {faults[0]}"
    return rule, place, f"{short_text(path)} of the new {doc.label} is {shown(place, value)}, which {faults[0]}"


def _can_judge(rule: ListRule, doc: Doc, path: Path) -> bool:
    # A bound that only limits the step cannot judge a new value, because there is no old value to compare.
    return bool(operation_at(rule, doc, path, "add")) and (not rule.bound or _limits_a_lone_value(rule))


def _default_fault(rule: ListRule, doc: Doc, path: Path) -> str | None:
    if not (bound := rule.bound):
        return None
    if bound.extract and not bound.extract.occurs_in(text_of(bound.default)):
        rule = replace(rule, bound=replace(bound, extract=None))
    return created_fault(rule, doc, path, bound.default)


def _lacking(rule: ListRule, doc: Doc) -> Iterator[Path]:
    """Yields the paths that the document lacks, where the bound's `default` is judged in place of a value.

    A glob in such a path stays as it is written.
    """
    if not rule.bound or rule.bound.default is ABSENT or not _limits_a_lone_value(rule):
        return
    extract = rule.bound.extract
    if "scale" in rule.operations and doc.kind in (*LONG_RUNNING, *AUTOSCALER_MAXIMUM) and doc.kind != "DaemonSet":
        path = ("spec", AUTOSCALER_MAXIMUM[doc.kind]) if doc.kind in AUTOSCALER_MAXIMUM else REPLICAS
        yield from [path] if value_at(doc.body, path) is ABSENT else []
    for field in rule.fields:
        for base, rest in in_each_container(field, doc):
            found = (value for _, match in rest.find(value_at(doc.body, base)) for _, value in leaves(match))
            if not any(not extract or extract.occurs_in(text_of(value)) for value in found):
                yield *base, *rest.steps
    for variable in rule.variables if any(containers(doc)) else ():
        if not any(variable.covers_entry(path) for path, _ in leaves(doc.body)):
            yield "env", variable.name


def _limits_a_lone_value(rule: ListRule) -> bool:
    return bool(rule.bound and rule.bound.limits_a_lone_value)
