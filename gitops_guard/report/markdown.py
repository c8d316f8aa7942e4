"""Writes the report as Markdown for a reviewer: the verdict, a table of the changes, then each finding."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..model.findings import ERROR, WARNING
from ..values.plurals import count
from . import markdown_text as md
from .grouping import Group, grouped
from .manual import explain_hint, kinds_of
from .markdown_effects import by_parent
from .phrases import (
    Merged,
    commit_lines,
    credit,
    headline,
    location,
    message_lines,
    name_of,
    repair_text,
    shortened,
    trust_text,
)
from .view import ChangeView, FindingView, Report

MOST_SUMMARY_BYTES = 1024 * 1024
_MARKS = {ERROR: "❌", WARNING: "⚠️", "": "✅"}
_HEADERS = ("", "Resource", "Change", "Value", "Where", "Rule")
_OPEN_ROWS = 20
_OPEN_FINDINGS = 8
_MOST_SHOWN = 2048
_MOST_LINES = 30
_LONGEST_PROSE = 1000
_LONGEST_RULE = 8000

_Item = TypeVar("_Item")


def render(report: Report, colour: bool = False) -> str:
    return page(report, MOST_SUMMARY_BYTES)


def page(report: Report, most_bytes: int, notices: Sequence[str] = ()) -> str:
    """Returns the report in at most `most_bytes`. Leaves out changes and findings until it fits, and says how many."""
    faults = _faults(report)
    # A parent's effects on its resources get their own tables, except for the effects that have a finding.
    effects = {id(each): each for each in report.changes if each.is_effect and _spot(each) not in faults}
    own = [each for each in report.changes if id(each) not in effects]
    rows, findings = _rows(own, faults, report), grouped(report.findings)
    details = [_group(each) if isinstance(each, Group) else _finding(each) for each in findings[:_MOST_SHOWN]]
    most = _MOST_SHOWN
    while True:
        cut = [
            count(len(items) - most, f"more {noun}")
            for items, noun in ((rows, "change"), (findings, "finding"))
            if len(items) > most
        ]
        blocks = [
            f"## {_MARKS[ERROR if report.errors else '']} gitops-guard {report.verdict}ed: {headline(report)}",
            *_folded(rows[:most], _OPEN_ROWS, "change", lambda part: md.table(_HEADERS, part)),
            *_repair(report, most),
            *by_parent(list(effects.values()), most),
            *(f"> {_prose(notice)}" for notice in notices),
            *map(_prose, commit_lines(report)),
            *(_stages(report) if report.stages else [_prose(trust_text(report))]),
            *_folded(details[:most], _OPEN_FINDINGS, "finding", "\n\n".join),
            *_where_to_read_more(report),
            *([f"**Cut to fit:** {' and '.join(cut)}. The JSON report has them all."] if cut else []),
        ]
        text = "\n\n".join(blocks) + "\n"
        if len(text.encode()) <= most_bytes or not most:
            return text
        most = min(most, max(len(rows), len(details), len(effects))) * 3 // 4


def failure(cause: str, cure: str) -> str:
    """Returns the page for a check that could not be made."""
    lines = [shortened(line, _LONGEST_PROSE) for line in (f"error: {cause}", cure and f"help:  {cure}") if line]
    return f"## {_MARKS[ERROR]} gitops-guard could not check\n\n{md.block(lines)}\n"


def _where_to_read_more(report: Report) -> Iterator[str]:
    if report.findings and report.manual_url:
        kinds = kinds_of(report.findings)
        yield f"Examples and cures: {', '.join(f'[{kind}]({report.manual_url}#{kind})' for kind in kinds)}."
    elif report.findings:
        yield explain_hint(report.findings)


def _folded(items: list[_Item], open_count: int, noun: str, write: Callable[[list[_Item]], str]) -> Iterator[str]:
    if items:
        yield write(items[:open_count])
    if rest := items[open_count:]:
        yield md.details(count(len(rest), f"more {noun}"), write(rest))


def _faults(report: Report) -> dict[object, FindingView]:
    faults: dict[object, FindingView] = {}
    for finding in sorted(report.findings, key=lambda each: each.severity != ERROR):
        faults.setdefault(_spot(finding.change or finding), finding)
    return faults


def _rows(changes: list[ChangeView], faults: dict[object, FindingView], report: Report) -> list[tuple[str, ...]]:
    """Returns the table's rows, refused changes first. A change that several environments share gets one row."""
    environments: dict[tuple[str, ...], list[str]] = {}
    for change in changes:
        fault = faults.get(_spot(change))
        paths = f"{change.old} → {change.new}" if change.operation == "move" else ""
        row = (
            fault.severity if fault else "",
            md.short_code(change.resource or change.file or ""),
            md.short_code(change.field) if change.field else change.operation,
            md.short_code(change.step or paths),
            md.short_code(location(change)),
            _ruling(change, fault),
        )
        environments.setdefault(row, []).extend(filter(None, [change.environment]))
    ordered = sorted(environments.items(), key=lambda item: list(_MARKS).index(item[0][0]))
    # `verify` may never have reached a change that has no finding, so such a change gets no check mark.
    marks = _MARKS | {"": ""} if report.stages else _MARKS
    return [(marks[severity], subject + _within(names), *rest) for (severity, subject, *rest), names in ordered]


def _spot(item: ChangeView | FindingView) -> object:
    return item.environment, item.namespace, item.resource, item.field, item.file, item.line


def _ruling(change: ChangeView, fault: FindingView | None) -> str:
    if fault:
        return f"**{md.text(fault.kind)}** {md.short_code(fault.rule or '')}".rstrip()
    return md.short_code(change.rule or "")


def _finding(each: Merged) -> str:
    finding = each.finding
    message, *more = message_lines(finding)
    lines = [*(f"| {line}" for line in more), *(f"= {note}" for note in finding.notes)]
    if finding.snippet:
        lines.insert(0, f"{finding.line} | {finding.snippet.text.strip()}")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and {count(len(lines) - _MOST_LINES, 'more line')}"]
    return _section(each, location(finding), message, lines, _remedy(finding.help, finding.suggested_rule))


def _section(each: Merged, place: str, message: str, lines: list[str], remedy: str) -> str:
    finding, environments = each
    where, source = md.short_code(place) + _within(environments), credit(finding)
    blocks = (
        f"### {_MARKS[finding.severity]} {md.short_code(name_of(finding))}{where and ' · '}{where.strip()}",
        _prose(message),
        lines and md.block(shortened(line, md.LONGEST_CELL) for line in lines),
        finding.why and f"**Why:** {_prose(finding.why)}" + (source and f" ({_prose(source)})"),
        remedy and f"**Help:** {remedy}",
    )
    return "\n\n".join(block for block in blocks if isinstance(block, str) and block)


def _group(group: Group) -> str:
    lines = [f"{line} | {text}" if line else text for line, text in group.first_rows]
    return _section(group.first, group.location, group.message, lines, _remedy(group.help, group.suggested_rule))


def _remedy(remedy: str, suggested_rule: str) -> str:
    """Returns the help text, followed by the suggested rule as code so that it can be copied."""
    return f"{_prose(remedy)} {md.code(shortened(suggested_rule, _LONGEST_RULE))}".strip()


def _repair(report: Report, most: int) -> Iterator[str]:
    if report.repair and (edits := report.repair.edits[:most]):
        yield f"**Repair:** {repair_text(report.repair)}."
        rows = [
            (md.short_code(f"{edit.file}:{edit.line}"), md.short_code(edit.name), md.short_code(edit.step))
            for edit in edits
        ]
        yield md.table(("Where", "Field", "Proposed → repaired"), rows)


def _stages(report: Report) -> Iterator[str]:
    rows = [(md.text(stage.name), md.text(stage.outcome), _prose("; ".join(stage.lines))) for stage in report.stages]
    yield md.table(("Stage", "Outcome", "Seen"), rows)
    if report.undo:
        yield f"**Undo:**\n\n{md.block([report.undo])}"


def _within(environments: list[str]) -> str:
    return f" in {md.short_code(', '.join(dict.fromkeys(environments)))}" if environments else ""


def _prose(value: str) -> str:
    return md.text(shortened(value, _LONGEST_PROSE))
