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
    """Other people's text on one line, with nothing that a terminal or a CI runner would obey."""
    escaped = _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return escaped.replace("##[", "##\\[")


def location(item: FindingView | ChangeView) -> str:
    return f"{item.file}:{item.line}" if item.file and item.line else item.file or ""


class Merged(NamedTuple):
    finding: FindingView
    environments: list[str]


def merged(findings: Iterable[FindingView]) -> list[Merged]:
    """The same finding in several environments, once, with their names."""
    groups: dict[object, Merged] = {}
    for each in findings:
        message = each.render_problem or each.message
        namespace = None if each.environment else each.namespace
        key = (each.kind, each.severity, each.rule, each.resource, namespace, each.field, each.file, each.line, message)
        group = groups.setdefault((*key, each.change and repr(each.change.new)), Merged(each, []))
        if each.environment and each.environment not in group.environments:
            group.environments.append(each.environment)
    return list(groups.values())


def folded(findings: Iterable[FindingView]) -> list[Merged]:
    """As `merged`. Besides, the blind spots that share an edit and a cure are one, which names the first few."""
    groups: dict[object, list[FindingView]] = {}
    for finding in findings:
        # In `lint` there is no edit, and each blind spot stands at the line of its environment.
        edit = finding.change and (finding.file, finding.line)
        key = (edit, finding.severity, finding.group_help or finding.help, finding.detail.get("blinds"))
        groups.setdefault(key if finding.blind_spot else id(finding), []).append(finding)
    return merged(finding for members in groups.values() for finding in _as_one(members))


def _as_one(members: list[FindingView]) -> list[FindingView]:
    """One finding for each of their environments, which `merged` then puts together."""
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
    """What follows the verdict: `1 error, 2 warnings, in 3 changes`."""
    findings = [each.finding for each in folded(report.findings)]
    errors = sum(finding.severity == "error" for finding in findings)
    numbers = {"error": errors, "warning": len(findings) - errors}
    counts = [count(number, noun) for noun, number in numbers.items() if number]
    changes = count(len(report.changes), "change") if report.changes else "no changes"
    return f"{' and '.join(counts)}, {changes}" if counts else changes


def trust_text(report: Report) -> str:
    """Whom the guard took the author to be, and why the list does or does not bind them."""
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
    """Only a renderer's message has lines of its own; any other newline is somebody's text."""
    return finding.message.split("\n") if finding.kind == "unreadable" else [finding.message]


def credit(finding: FindingView) -> str:
    return ", ".join(filter(None, (finding.owner, finding.rule_source)))


def within(environments: list[str]) -> str:
    return f" (in {', '.join(dict.fromkeys(environments))})" if environments else ""


def explanation(each: Merged, most: int) -> str:
    """At most `most` characters. The workings are cut first, since the reason and the cure matter more."""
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
    """One long cell runs on, and does not push all the other rules aside."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST), default=0) for column in zip(*cells, strict=True)
    ]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
