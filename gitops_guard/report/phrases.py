"""Wording and grouping that the formats share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..values.plurals import count
from .view import ChangeView, EditView, FindingView, RepairView, Report

_MOST_NAMED = 3
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Returns untrusted text on one line, with everything that a terminal or a CI runner would obey escaped."""
    escaped = _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return escaped.replace("##[", "##\\[")


def location(item: FindingView | ChangeView) -> str:
    return f"{item.file}:{item.line}" if item.file and item.line else item.file or ""


class Merged(NamedTuple):
    finding: FindingView
    environments: list[str]


def merged(findings: Iterable[FindingView]) -> list[Merged]:
    """Merges the copies of a finding in several environments into one, which lists the environments."""
    groups: dict[object, Merged] = {}
    for finding in findings:
        message = finding.render_problem or finding.message
        namespace = None if finding.environment else finding.namespace
        place = (finding.resource, namespace, finding.field, finding.file, finding.line)
        new_value = finding.change and repr(finding.change.new)
        key = (finding.kind, finding.severity, finding.rule, place, message, new_value)
        group = groups.setdefault(key, Merged(finding, []))
        if finding.environment and finding.environment not in group.environments:
            group.environments.append(finding.environment)
    return list(groups.values())


def folded(findings: Iterable[FindingView]) -> list[Merged]:
    """Merges findings as `merged` does, and also combines blind spots that have the same edit and the same cure.

    The combined finding names the first few blind spots.
    """
    groups: dict[object, list[FindingView]] = {}
    for finding in findings:
        # In `lint` there is no edit, and each blind spot is reported at the line of its environment.
        edit = finding.change and (finding.file, finding.line)
        key = (edit, finding.severity, finding.group_help or finding.help, finding.detail.get("blinds"))
        groups.setdefault(key if finding.blind_spot else id(finding), []).append(finding)
    return merged(finding for members in groups.values() for finding in _as_one(members))


def _as_one(members: list[FindingView]) -> list[FindingView]:
    """Combines blind spots into one finding, and returns a copy for each environment, which `merged` then joins."""
    first, parents = members[0], dict.fromkeys(member.blind_spot for member in members if member.blind_spot)
    if len(parents) < 2:
        return members
    labels = Counter(label for label, _ in parents)
    names = [f"{label} in {namespace}" if labels[label] > 1 else label for label, namespace in parents]
    notes = [f"{len(names)} blind spots in all: {some(names)}"]
    addresses = list(dict.fromkeys(member.detail["unlisted"] for member in members if "unlisted" in member.detail))
    if addresses[1:]:
        notes.append(f"their addresses: {some(addresses)}")
    if len(names) > _MOST_NAMED:
        notes[-1] += "; --format json has each"
    one = replace(first, notes=(*first.notes, *notes), help=first.group_help if addresses[1:] else first.help)
    return [replace(one, environment=name) for name in dict.fromkeys(member.environment for member in members)]


def headline(report: Report) -> str:
    """Returns the counts that follow the verdict, such as `1 error and 2 warnings, 3 changes`."""
    findings = [each.finding for each in folded(report.findings)]
    errors = sum(finding.severity == "error" for finding in findings)
    numbers = {"error": errors, "warning": len(findings) - errors}
    counts = [count(number, noun) for noun, number in numbers.items() if number]
    changes = count(len(report.changes), "change") if report.changes else "no changes"
    return f"{' and '.join(counts)}, {changes}" if counts else changes


def trust_text(report: Report) -> str:
    """Returns a sentence on who the guard took the author to be, and why the author is or is not restricted."""
    who = f"The author, {report.author}," if report.author else "The author"
    if not report.held:
        return f"{who} {report.reason}, and answers to the invariants only."
    if report.is_author_reason:
        return f"{who} {report.reason}, and so is restricted to the list."
    return f"{who} is restricted to the list: {report.reason}."


def commit_lines(report: Report) -> list[str]:
    return [f"read {url} at {ref}, which is commit {commit}" for url, ref, commit in report.other_commits]


def repair_text(repair: RepairView) -> str:
    edits, them = ("this edit", "it") if len(repair.edits) == 1 else ("these edits together", "them")
    outcome = "the check passes" if repair.passes else "only what must be undone or asked for is left"
    return f"with {edits}, {outcome}; `gitops-guard fix` writes {them}"


def edit_lines(edits: Sequence[EditView]) -> list[str]:
    return columns([(f"{edit.file}:{edit.line}", edit.name, edit.step) for edit in edits], "  ")


def shortened(text: str, most: int, mark: str = "…(cut)") -> str:
    return text if len(text) <= most else text[: most - len(mark)] + mark


def some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def name_of(finding: FindingView) -> str:
    return finding.rule or finding.kind


def message_lines(finding: FindingView) -> list[str]:
    """Splits a finding's message into lines.

    Only a renderer's message is split: any other newline is untrusted text.
    """
    return finding.message.split("\n") if finding.kind == "unreadable" else [finding.message]


def credit(finding: FindingView) -> str:
    return ", ".join(filter(None, (finding.owner, finding.rule_source)))


def within(environments: list[str]) -> str:
    return f" (in {', '.join(dict.fromkeys(environments))})" if environments else ""


def explanation(each: Merged, most: int) -> str:
    """Returns a finding as text of at most `most` characters.

    The notes are cut first: the reason and cure matter more.
    """
    finding, environments = each
    message, *more = message_lines(finding)
    source = credit(finding)
    head = [message + within(environments)]
    tail = [
        *([f"why: {finding.why}" + (source and f" ({source})")] if finding.why else []),
        *([f"help: {finding.remedy}"] if finding.remedy else []),
    ]
    head, tail = ([shortened(printable(line), most // 4) for line in lines] for lines in (head, tail))
    workings = "\n".join(f"= {printable(line)}" for line in (*more, *finding.notes))
    room = most - sum(len(line) + 1 for line in (*head, *tail))
    return "\n".join(filter(None, (*head, shortened(workings, room), *tail)))


_WIDEST = 48


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Aligns the rows in columns. A very long cell overflows its column, and does not widen it for the other rows."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST), default=0) for column in zip(*cells, strict=True)
    ]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
