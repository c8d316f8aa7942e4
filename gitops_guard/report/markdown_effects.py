"""Writes Markdown tables of the resources that each changed parent creates, deletes and changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..values.plurals import count
from . import markdown_text as md
from .view import ChangeView

_VERBS = {"create": "creates", "delete": "deletes", "change": "changes"}
_HEADERS = ("Resource", "Change", "Value", "Rule")
_OPEN_ROWS = 10


def by_parent(effects: list[ChangeView], most: int) -> Iterator[str]:
    """Yields a summary and a table for each parent, with at most `most` rows in total."""
    groups: dict[tuple[str | None, tuple[str, ...]], list[ChangeView]] = defaultdict(list)
    for change in effects:
        groups[change.environment, change.chain].append(change)
    left_out = 0
    for (environment, chain), changes in groups.items():
        shown = sorted(
            (each for each in changes if not each.is_version_label), key=lambda each: list(_VERBS).index(each.operation)
        )
        if most <= 0:
            left_out += len(shown)
            continue
        summary = _summary(shown, len(changes) - len(shown))
        yield f"**{md.short_code(chain[-1])}** in {md.short_code(environment or '')} {summary}"
        rows = [
            (
                md.short_code(each.resource or ""),
                md.short_code(each.field) if each.field else each.operation,
                md.short_code(each.step),
                md.short_code(each.rule or ""),
            )
            for each in shown[:most]
        ]
        if len(rows) > _OPEN_ROWS:
            yield md.details(count(len(rows), "change"), md.table(_HEADERS, rows))
        elif rows:
            yield md.table(_HEADERS, rows)
        left_out, most = left_out + len(shown) - len(rows), most - max(1, len(rows))
    if left_out:
        yield f"**Cut to fit:** {count(left_out, 'more effect')}. The JSON report has them all."


def _summary(changes: list[ChangeView], labels: int) -> str:
    resources = Counter(
        operation for operation, *_ in {(each.operation, each.namespace, each.resource) for each in changes}
    )
    parts = [
        f"{verb} {count(resources[operation], 'resource')}"
        for operation, verb in _VERBS.items()
        if resources[operation]
    ]
    return ", ".join([*parts, *([f"updates {count(labels, 'version label')}"] if labels else [])]) + "."
