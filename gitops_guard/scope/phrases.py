"""Sentences that `scope` uses in both its text and its Markdown."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..model.documents import Source
from ..report.phrases import columns, some
from ..rules.wording import one_of
from ..values.data import text_of
from ..values.windows import DAY
from .view import (
    NOT_SET,
    AutoscaledView,
    InvariantView,
    ListRuleView,
    PermitView,
    ReaderView,
    ScopeView,
    ValueView,
    WindowView,
)
from .week import SLOT

HEADERS = ("Resource", "Operation", "Bound")
ONE_AT_A_TIME = "Each range assumes that no other value changes."


def names(listed: Sequence[str], most: int | None) -> str:
    return some(listed, len(listed) if most is None else most)


def title(view: ScopeView) -> str:
    return f"What may change{f' in {view.subject}' if view.subject else ''}"


def autoscaling(view: ScopeView, most_names: int | None = None) -> list[str]:
    alike: dict[tuple[str, str], list[AutoscaledView]] = {}
    for scaled in view.autoscaled:
        alike.setdefault((scaled.autoscaler, scaled.resource), []).append(scaled)
    return [
        f"{autoscaler} decides how many pods {workload} has{_in_environments(scaled, most_names)}. "
        "Do not edit spec.replicas there."
        for (autoscaler, workload), scaled in alike.items()
    ]


def closing(view: ScopeView, whom_to_ask: str) -> list[str]:
    return [*([budget(view)] if view.budget else []), f"For anything else, {whom_to_ask}."]


def three_columns(rule: PermitView, unbounded: str = "none") -> tuple[str, str, str]:
    bound = rule.bound or ("any tag of the same image" if rule.operation == ["image"] else unbounded)
    return rule.resource, operation(rule), bound


def operation(rule: ListRuleView) -> str:
    verb = ", ".join(rule.operation)
    targets = ", ".join((*rule.field, *(f"env {name}" for name in rule.env)))
    words = {"any": "any change to", "add": "add to", "remove": "remove from"}
    text = f"{words.get(verb, verb)} {targets}" if targets else verb
    return f"{text} that sets {rule.value}" if rule.value else text


def trust_text(view: ScopeView) -> str:
    if not view.held:
        return f"{view.author} is one of the people whom the policy trusts, and is subject to the invariants only."
    return f"Anything that is not listed here is refused{f' to {view.author}' if view.author else ''}."


def budget(view: ScopeView) -> str:
    return "One proposal may hold at most " + " and ".join(f"{most} {what}" for what, most in view.budget.items()) + "."


def conditions(rule: ListRuleView) -> list[str]:
    lines = [f"only for {one_of(rule.author)}"] if rule.author else []
    if rule.during:
        lines.append(f"only during {rule.during['windows']}: {openness(rule.during['open'], rule.during['until'])}")
    if not isinstance(rule, PermitView):
        return lines + waivers(rule)
    lines += [f"needs an approval from {one_of(rule.approvers)}"] if rule.approvers else []
    lines += [f"{rule.rate['max']} in {rule.rate['per']} for each resource"] if rule.rate else []
    return lines + ([f"may go back to any value of the last {rule.revert}"] if rule.revert else [])


def waivers(rule: ListRuleView | InvariantView) -> list[str]:
    lines = ["only warns"] if rule.severity == "warning" else []
    return lines + ([f"in an emergency, {one_of(rule.approvers)} may approve"] if rule.approvers else [])


def openness(is_open: bool | None, until: str | None) -> str:
    if is_open is None:
        return "unknown"
    if is_open:
        return f"open now, until {until}" if until else "open now"
    return f"closed now, opens {until}" if until else "closed, and does not open within a year"


class ValueLine(NamedTuple):
    subject: str  # the resource or file that holds the value
    state: str
    where: str  # the place to edit
    sharing: str = ""


def value_lines(rule: PermitView | InvariantView, most_names: int | None = None) -> list[ValueLine]:
    """Returns a line for each value of the rule. Values that read the same in several environments share a line."""
    duplicates = Counter((value.resource, value.environment, value.name) for value in rule.values)
    places = Counter((value.resource, value.environment, value.field) for value in rule.values)
    alike: dict[tuple[str, str, str], list[ValueView]] = {}
    for value in rule.values:
        subject = value.resource or value.file or ""
        shared = places[value.resource, value.environment, value.field]
        if value.resource and value.namespace and shared > 1:
            subject += f" ({value.namespace})"
        name = value.field or "" if duplicates[value.resource, value.environment, value.name] > shared else value.name
        alike.setdefault((subject, _state_of(value, name), _place_to_edit(value)), []).append(value)
    listed = [
        ValueLine(subject + _in_environments(values, most_names), state, where, _sharing(values, most_names))
        for (subject, state, where), values in alike.items()
    ]
    more = "name a resource or a file to see its values"
    return listed + ([ValueLine(f"and {rule.values_left_out} more", more, "")] if rule.values_left_out else [])


def _in_environments(items: Sequence[ValueView | ReaderView | AutoscaledView], most: int | None) -> str:
    environments = list(dict.fromkeys(item.environment for item in items if item.environment))
    return f" in {names(environments, most)}" if environments else ""


def _place_to_edit(value: ValueView) -> str:
    if value.decided_by or not value.file:
        return ""
    if not (own := value.own_place):
        return str(Source(value.file, value.line))
    if own.patch:
        return f"patch {own.patch['field']} of {own.patch['resource']} under {own.key} in {own.file}"
    if own.line:
        return str(Source(own.file, own.line))
    holder = f" of {own.resource}" if own.resource else ""
    return f"add {own.key}{holder} in {own.file}"


def _sharing(values: list[ValueView], most: int | None) -> str:
    """Says who else reads the source line of these values. The values must have the same place to edit."""
    first = values[0]
    readers: dict[str, list[ReaderView]] = {}
    for value in values:
        for reader in value.shared_with or ():
            is_namesake = (reader.resource, reader.environment) == (value.resource, value.environment)
            name = f"{reader.resource} ({reader.namespace})" if is_namesake and reader.namespace else reader.resource
            readers.setdefault(name, []).append(reader)
    if not readers or first.decided_by:
        return ""
    on_this_line = {(value.resource, value.environment) for value in values}
    sharers = {(reader.resource, reader.environment) for same in readers.values() for reader in same}
    if len(values) > 1 and sharers <= on_this_line and not first.own_place:
        return "these share that line; no way to set it for only one of them was found"
    listed = [name + _in_environments(same, most) for name, same in readers.items()]
    shown = listed[:most]
    others = "; ".join(shown) + (f"; and {len(listed) - len(shown)} more" if len(shown) < len(listed) else "")
    if not first.own_place:
        return f"that line is shared with {others}; no way to set it separately was found"
    whole = ", with the whole list" if first.own_place.whole_list else ""
    return f"set it there{whole}: today it comes from a line that is shared with {others}"


def _state_of(value: ValueView, name: str) -> str:
    if value.decided_by:
        return f"{name}: leave it alone, since {value.decided_by} decides the number of pods"
    parts = []
    if name:
        now = value.shown if value.shown == NOT_SET else f"{value.shown} now"
        room = "" if value.room is None else f", {' or '.join(map(_range, value.room)) or 'no room'}"
        limits = f" (subject to {', '.join(value.limited_by)})" if value.limited_by else ""
        parts.append(f"{name}: {now}{room}{limits}")
    if value.forbidden_by:
        parts.append(f"forbidden now by {value.forbidden_by}")
    if value.rate_left is not None:
        parts.append(
            f"rate: {value.rate_left} left" if value.rate_left else f"rate: none left until {value.rate_opens}"
        )
    if value.revert_to:
        parts.append(f"may go back to {one_of(map(text_of, value.revert_to))}")
    return "; ".join(parts)


def _range(span: dict[str, str | None]) -> str:
    low, high = span["min"], span["max"]
    if low is None or high is None:
        return f"up to {high}" if high else f"from {low} up" if low else "any amount"
    return f"only {low}" if low == high else f"{low} to {high}"


def window_name(window: WindowView, most_names: int | None = None) -> str:
    return window.name + (f" in {names(window.environments, most_names)}" if window.environments else "")


def week(view: ScopeView) -> list[str]:
    per_day, today = DAY // SLOT, datetime.fromisoformat(view.now)
    days = "".join(f"{today + timedelta(days=day):%a %m-%d}".ljust(per_day + 1) for day in range(7))
    rows = [
        (
            window_name(window),
            "|".join(window.week[start : start + per_day] for start in range(0, 7 * per_day, per_day)),
        )
        for window in view.windows
    ]
    return columns([("UTC, 2h per mark", days), *rows, ("", " " * (today.hour * 3600 // SLOT) + "^ now")])
