"""The sentences that the text and the Markdown of a scope share."""

from collections import Counter
from datetime import datetime, timedelta

from ..model.documents import Source
from ..report.phrases import columns
from ..rules.wording import one_of
from ..values.data import text_of
from ..values.windows import DAY
from .view import InvariantView, ListRowView, PermitView, ScopeView, ValueView, WindowView
from .week import SLOT

HEADERS = ("Resource", "Operation", "Bound")


def three_columns(row: PermitView) -> tuple[str, str, str]:
    bound = row.bound or ("any tag of the same image" if row.operation == ["image"] else "none")
    return row.resource, operation(row), bound


def operation(row: ListRowView) -> str:
    verb = ", ".join(row.operation)
    targets = ", ".join((*row.field, *(f"env {name}" for name in row.env)))
    words = {"any": "any change to", "add": "add to", "remove": "remove from"}
    text = f"{words.get(verb, verb)} {targets}" if targets else verb
    return f"{text} that sets {row.value}" if row.value else text


def trust_text(view: ScopeView) -> str:
    if not view.held:
        return f"{view.author} is one of the people whom the policy trusts, and answers to the invariants only."
    return f"Anything that is not listed here is refused{f' to {view.author}' if view.author else ''}."


def budget(view: ScopeView) -> str:
    return "One proposal may hold at most " + " and ".join(f"{most} {what}" for what, most in view.budget.items()) + "."


def conditions(row: ListRowView) -> list[str]:
    lines = [f"only for {one_of(row.author)}"] if row.author else []
    if row.during:
        lines.append(f"only during {row.during['windows']}: {openness(row.during['open'], row.during['until'])}")
    if not isinstance(row, PermitView):
        return lines + waivers(row)
    lines += [f"needs an approval from {one_of(row.approvers)}"] if row.approvers else []
    lines += [f"{row.rate['max']} in {row.rate['per']} for each resource"] if row.rate else []
    return lines + ([f"may go back to any value of the last {row.revert}"] if row.revert else [])


def waivers(row: ListRowView | InvariantView) -> list[str]:
    lines = ["only warns"] if row.severity == "warning" else []
    return lines + ([f"in an emergency, {one_of(row.approvers)} may approve"] if row.approvers else [])


def openness(is_open: bool | None, until: str | None) -> str:
    if is_open is None:
        return "unknown"
    if is_open:
        return f"open now, until {until}" if until else "open now"
    return f"closed now, opens {until}" if until else "closed, and does not open within a year"


def value_lines(row: PermitView | InvariantView) -> list[tuple[str, str, str]]:
    """Whose value it is, how it stands, and where it is written. What reads alike in several environments is one."""
    duplicates = Counter((each.resource, each.environment, each.name) for each in row.values)
    places = Counter((each.resource, each.environment, each.field) for each in row.values)
    lines: dict[tuple[str, str, str], list[str]] = {}
    for each in row.values:
        subject = each.resource or each.file or ""
        shared = places[each.resource, each.environment, each.field]
        if each.resource and each.namespace and shared > 1:
            subject += f" ({each.namespace})"
        name = each.field or "" if duplicates[each.resource, each.environment, each.name] > shared else each.name
        where = str(Source(each.file, each.line)) if each.file else ""
        lines.setdefault((subject, _state_of(each, name), where), []).extend(filter(None, [each.environment]))
    listed = [
        (subject + (f" in {', '.join(names)}" if names else ""), text, where)
        for (subject, text, where), names in lines.items()
    ]
    more = "name a resource or a file to see its own"
    return listed + ([(f"and {row.values_left_out} more", more, "")] if row.values_left_out else [])


def _state_of(value: ValueView, name: str) -> str:
    parts = []
    if name:
        now = value.shown if value.shown == "not set" else f"{value.shown} now"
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


def window_name(window: WindowView) -> str:
    return window.name + (f" in {', '.join(window.environments)}" if window.environments else "")


def week(view: ScopeView) -> list[str]:
    per_day, today = DAY // SLOT, datetime.fromisoformat(view.now)
    days = "".join(f"{today + timedelta(days=day):%a %m-%d}".ljust(per_day + 1) for day in range(7))
    rows = [
        (window_name(each), "|".join(each.week[start : start + per_day] for start in range(0, 7 * per_day, per_day)))
        for each in view.windows
    ]
    return columns([("UTC, 2h a mark", days), *rows, ("", " " * (today.hour * 3600 // SLOT) + "^ now")])
